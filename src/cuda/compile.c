/* Chooses the target and the compiler, keeps the product in the cache, and explains a refusal. */
#include "cuda/compile.h"

#include "base/cache.h"
#include "base/tool.h"
#include "base/utf8.h"
#include "cuda/flags.h"
#include "cuda/nvcc.h"
#include "cuda/nvrtc.h"
#include "cuda/toolkit.h"

#include <stdio.h>

struct compile_job {
    struct gpu_compilation base;
    const struct nvrtc *nvrtc;
    struct toolkit_headers headers;
    ARRAY(const char *) folders;
    char nvcc[PATH_MAX]; /* empty if there is none */
    char why_no_nvcc[512];
    char nvrtc_log[MESSAGE_BYTES]; /* once NVRTC has refused the source */
    struct text product;
};

/* ---- Preparing ---- */

static reel_status place_source(struct gpu_compilation *job) {
    const char *folder = job->source->folder, *name = job->source->name, *slash = strrchr(name, '/');
    int length = folder && *folder ? snprintf(job->path, sizeof job->path, "%s%s/%s", rl_compiler_path_prefix(folder),
                                              folder, slash ? slash + 1 : name)
                                   : snprintf(job->path, sizeof job->path, "%s%s", rl_compiler_path_prefix(name), name);
    return length < PATH_MAX ? REEL_OK : FAIL(REEL_INVALID, "the source's path is longer than %d bytes", PATH_MAX - 1);
}

/* The PTX is only ever run on this GPU, so it may use all that the chip has. PTX for an older chip must not. */
static reel_status choose_target(struct compile_job *job, int capability) {
    struct gpu_compilation *base = &job->base;
    if (rl_has_flag(base->source->flags, "-arch", "--gpu-architecture") ||
        rl_has_flag(base->source->flags, "-gencode", "--generate-code"))
        return REEL_OK;
    TRY(rl_nvrtc_choose_chip(job->nvrtc, capability, &base->chip));
    snprintf(base->target, sizeof base->target, "-arch=compute_%d%s", base->chip,
             base->chip == capability ? rl_chip_suffix(capability) : "");
    return REEL_OK;
}

static reel_status add_named_folders(struct compile_job *job, bool of_system) {
    for (const char *const *flag = job->base.source->flags; *flag; flag++) {
        const char *folder = rl_flag_value(*flag, "-I", "--include-path");
        if (folder && *folder && rl_is_system_folder(folder) == of_system) TRY(PUSH(job->folders, folder));
    }
    return REEL_OK;
}

static reel_status list_folders(struct compile_job *job) {
    struct include_search *includes = &job->base.includes;
    TRY(add_named_folders(job, false));
    includes->user_folder_count = job->folders.count;
    TRY(add_named_folders(job, true));
    rl_find_toolkit_headers(job->nvrtc->library->path, rl_nvrtc_version(job->nvrtc), &job->headers);
    for (size_t i = 0; i < job->headers.count; i++) TRY(PUSH(job->folders, job->headers.folders[i]));
    includes->folders = job->folders.items;
    includes->folder_count = job->folders.count;
    return REEL_OK;
}

static void follow_includes(struct gpu_compilation *job) {
    for (const char *const *flag = job->source->flags; *flag; flag++) {
        const char *header = rl_flag_value(*flag, "-include", "--pre-include");
        if (rl_flag_value(*flag, "-use-pch", "--use-pch") || rl_flag_value(*flag, "-optf", "--options-file"))
            job->includes.incomplete = true;
        if (!header) continue;
        char line[PATH_MAX + 16];
        snprintf(line, sizeof line, "#include \"%s\"", header);
        rl_includes_follow(&job->includes, line, "");
        rl_includes_follow(&job->includes, line, job->path);
    }
    rl_includes_follow(&job->includes, job->source->text, job->path);
}

/* ---- The cache ---- */

/* nvcc's key covers NVRTC too, since its entry also records that NVRTC refused the source. */
static struct digest key_of(const struct compile_job *job, bool of_nvcc) {
    const struct source *source = job->base.source;
    const char *const texts[] = {of_nvcc ? "nvcc" : "NVRTC", REEL_VERSION_TEXT, source->text, job->base.path,
                                 job->base.target};
    const char *const *const lists[] = {source->flags, source->kernels};
    struct digester digester;
    rl_digest_begin(&digester);
    for (size_t i = 0; i < COUNT_OF(texts); i++) rl_digest_add_text(&digester, texts[i]);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const char *const *text = lists[i]; *text; text++) rl_digest_add_text(&digester, *text);
        rl_digest_add_text(&digester, NULL);
    }
    rl_nvrtc_identify(job->nvrtc, &digester);
    if (of_nvcc) rl_nvcc_identify(job->nvcc, &digester);
    for (size_t i = 0; i < job->folders.count; i++) rl_digest_add_text(&digester, job->folders.items[i]);
    return rl_digest_end(&digester);
}

static bool fetch(const struct compile_job *job, bool of_nvcc, struct blob *out) {
    struct digest key = key_of(job, of_nvcc);
    return rl_cache_get(&key, out);
}

static void store(const struct compile_job *job, bool of_nvcc, const struct blob *product, uint64_t started) {
    const struct include_search *includes = &job->base.includes;
    struct digest key = key_of(job, of_nvcc);
    if (!includes->incomplete)
        rl_cache_put(&key, product->bytes, product->size, (const char *const *)includes->paths.items,
                     includes->paths.count, started);
}

/* ---- Refusals ---- */

static const char *why_nvrtc_refuses(const struct compile_job *job) {
    const char *log = job->nvrtc_log;
    if (job->base.includes.with_bare_returns) return "NVRTC cannot read a header. Save it again, or use nvcc";
    if (strstr(log, "\xef\xbb\xbf"))
        return "a header begins with a byte-order mark, which NVRTC does not take. Save it as UTF-8 without one, or "
               "use nvcc";
    if (strstr(log, "JIT mode"))
        return "it has host code, which NVRTC does not take. Put that under #ifndef __CUDACC_RTC__, or use nvcc";
    if (!job->headers.count && (strstr(log, "open source file") || strstr(log, "\"CU")))
        return "NVRTC found no headers of its own toolkit. Install them, as with the wheels nvidia-cuda-runtime and "
               "nvidia-cuda-cccl, or use nvcc";
    if (strstr(log, "open source file"))
        return "a header is missing, and NVRTC has few of the standard ones. Name its folder with -I, include "
               "<cuda/std/...> for the C++ library, or use nvcc";
    return "NVRTC refuses it. If it needs the host's headers or a flag of nvcc's, use nvcc";
}

/* The advice comes first, since a long log is cut. */
static reel_status refuse_without_nvcc(const struct compile_job *job) {
    return FAIL(REEL_COMPILE_FAILED, "\"%s\" does not compile: %s (%s):\n%s", job->base.source->name,
                why_nvrtc_refuses(job), job->why_no_nvcc, job->nvrtc_log);
}

/* nvcc's log has no complaints of host code, so it goes first. NVRTC's is the one to read for a source that was written
 * for NVRTC, or if nvcc cannot work here. */
static reel_status refuse_with_both(const struct compile_job *job) {
    const char *name = job->base.source->name, *log = rl_cause();
    if (!strncmp(log, job->nvrtc_log, strcspn(log, "\n")))
        return FAIL(REEL_COMPILE_FAILED, "\"%s\" does not compile:\n%s", name, log);
    return FAIL(REEL_COMPILE_FAILED,
                "\"%s\" does not compile:\n%.*s\n\nThat was nvcc. NVRTC, which was tried first, said:\n%s", name,
                rl_utf8_cut(log, MESSAGE_BYTES / 2), log, job->nvrtc_log);
}

/* ---- Compiling ---- */

static bool product_has(const struct compile_job *job, const char *word) {
    return job->product.bytes.count && memmem(job->product.bytes.items, job->product.bytes.count, word, strlen(word));
}

/* NVRTC does not define __NVCC__, so it finds nothing wrong with a source that has all its code under that test. */
static bool is_only_for_nvcc(const struct compile_job *job) {
    return strstr(job->base.source->text, "__NVCC__") && !product_has(job, ".entry") && !product_has(job, ".global") &&
           !product_has(job, ".const");
}

static reel_status try_nvrtc(struct compile_job *job) {
    const char *unreadable = job->base.includes.with_bare_returns;
    if (unreadable)
        return FAIL(REEL_COMPILE_FAILED,
                    "%s: error: lines end in a carriage return alone, which NVRTC takes for a space; save it with "
                    "line feeds",
                    unreadable);
    TRY(rl_nvrtc_compile(job->nvrtc, &job->base, &job->product));
    if (!is_only_for_nvcc(job)) return REEL_OK;
    return FAIL(REEL_COMPILE_FAILED, "%s: error: it has no kernel where __NVCC__ is not defined; test for __CUDACC__",
                job->base.path);
}

static reel_status try_nvcc(struct compile_job *job) {
    rl_utf8_copy(job->nvrtc_log, sizeof job->nvrtc_log, rl_cause());
    if (!*job->nvcc) return refuse_without_nvcc(job);
    job->product.bytes.count = 0;
    reel_status status = rl_nvcc_compile(job->nvcc, &job->base, &job->product);
    return status == REEL_COMPILE_FAILED || status == REEL_UNSUPPORTED ? refuse_with_both(job) : status;
}

static reel_status compile(struct compile_job *job, struct blob *product) {
    uint64_t started = rl_cache_now();
    follow_includes(&job->base);
    reel_status status = try_nvrtc(job);
    bool needs_nvcc = status == REEL_COMPILE_FAILED;
    TRY(needs_nvcc ? try_nvcc(job) : status);
    product->size = job->product.bytes.count;
    TRY(rl_text_finish(&job->product, &product->bytes));
    if (!product->size || !product->bytes[product->size - 1])
        return FAIL(REEL_COMPILE_FAILED, "the flags for \"%s\" ask for no PTX", job->base.source->name);
    store(job, needs_nvcc, product, started);
    return REEL_OK;
}

static reel_status produce(struct compile_job *job, int capability, int driver_version, struct blob *product) {
    TRY(rl_nvrtc_load(capability, driver_version, &job->nvrtc));
    TRY(place_source(&job->base));
    TRY(choose_target(job, capability));
    TRY(list_folders(job));
    if (fetch(job, false, product)) return REEL_OK;
    if (rl_find_nvcc(job->nvrtc->library->path, rl_nvrtc_version(job->nvrtc), job->nvcc) != REEL_OK) {
        *job->nvcc = '\0';
        rl_utf8_copy(job->why_no_nvcc, sizeof job->why_no_nvcc, rl_cause());
    }
    return *job->nvcc && fetch(job, true, product) ? REEL_OK : compile(job, product);
}

/* Moves the symbols out of the product in `out->image`. */
static reel_status split(const struct source *source, struct compiled *out) {
    size_t count = 0, used = 0;
    while (source->kernels[count]) count++;
    TRY(NEW(out->symbols, count));
    for (; out->symbol_count < count; out->symbol_count++) {
        size_t length = strlen(out->image.bytes + used);
        out->symbols[out->symbol_count] = rl_copy_text(out->image.bytes + used, length);
        if (!out->symbols[out->symbol_count]) return REEL_OUT_OF_MEMORY;
        used = MIN(used + length + 1, out->image.size);
    }
    out->image.size -= used;
    memmove(out->image.bytes, out->image.bytes + used, out->image.size + 1);
    return REEL_OK;
}

reel_status rl_compile_to_ptx(const struct source *source, int compute_capability, int driver_version,
                              struct compiled *out) {
    struct compile_job *job;
    *out = (struct compiled){0};
    TRY(NEW(job, 1));
    job->base.source = source;
    reel_status status = produce(job, compute_capability, driver_version, &out->image);
    rl_includes_free(&job->base.includes);
    free(job->product.bytes.items);
    free(job->folders.items);
    free(job);
    if (status == REEL_OK) status = split(source, out);
    if (status != REEL_OK) rl_compiled_free(out);
    return status;
}

void rl_compiled_free(struct compiled *compiled) {
    for (size_t i = 0; i < compiled->symbol_count; i++) free(compiled->symbols[i]);
    free(compiled->symbols);
    free(compiled->image.bytes);
    *compiled = (struct compiled){0};
}
