/* CUDA source to PTX or a cubin, through NVRTC and the disk cache. What is compiled and what is cached have one form,
 * the product: each symbol with its NUL, and then the image. */
#include "cuda/compile.h"

#include "base/cache.h"
#include "base/text.h"
#include "cuda/gpu.h"
#include "cuda/includes.h"
#include "cuda/nvrtc_api.h"
#include "cuda/standard_headers.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct nvrtc_api nvrtc;

static const struct library_symbol symbols[] = {
#define X(result, name, ...) {"nvrtc" #name, offsetof(struct nvrtc_api, name), false},
    NVRTC_FUNCTIONS(X)
#undef X
};

struct library rl_nvrtc_library = {
    .title = "NVRTC",
    .advice = "install the CUDA toolkit 12 or 13, or set CUDA_HOME to its folder",
    .variable = "REEL_NVRTC",
    .files = (const char *const[]){"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so", NULL},
    .in_toolkit = true,
    .companion = "libnvrtc-builtins.so.*",
    .symbols = symbols,
    .symbol_count = COUNT_OF(symbols),
    .table = &nvrtc,
};

enum { MAX_OWN_OPTIONS = 8 };

struct compile_job {
    const struct source *source;
    int version; /* NVRTC's, written like the driver's */
    bool wants_cubin;
    char path[PATH_MAX]; /* NVRTC looks for quoted includes beside the name that it is given */
    char target[32];
    char toolkit[2][PATH_MAX + 32]; /* -I options, or empty */
    ARRAY(const char *) options;
};

static reel_status checked(nvrtcResult result) {
    if (result == NVRTC_SUCCESS) return REEL_OK;
    return FAIL(result == NVRTC_ERROR_OUT_OF_MEMORY ? REEL_OUT_OF_MEMORY : REEL_DRIVER_FAILED, "NVRTC failed with %s",
                nvrtc.GetErrorString(result));
}

/* What follows either spelling of an option in `flag`, or NULL if it is another option. */
static const char *value_of(const char *flag, const char *brief, const char *full) {
    const char *name = strncmp(flag, brief, strlen(brief)) == 0 ? brief : full;
    if (strncmp(flag, name, strlen(name)) != 0) return NULL;
    return flag + strlen(name) + strspn(flag + strlen(name), "= ");
}

static bool user_gave(const struct compile_job *job, const char *brief, const char *full) {
    for (const char *const *flag = job->source->flags; *flag; flag++)
        if (value_of(*flag, brief, full)) return true;
    return false;
}

static reel_status choose_target(struct compile_job *job, int capability) {
    int count = 0, *known, best = 0;
    TRY(checked(nvrtc.GetNumSupportedArchs(&count)));
    TRY(NEW(known, (size_t)count));
    reel_status status = checked(nvrtc.GetSupportedArchs(known));
    for (int i = 0; i < count; i++)
        if (known[i] <= capability) best = MAX(best, known[i]);
    free(known);
    TRY(status);
    if (!best)
        return FAIL(REEL_UNSUPPORTED,
                    "NVRTC %d.%d does not compile for compute capability %d.%d; set CUDA_HOME to an older toolkit",
                    job->version / 1000, job->version % 1000 / 10, capability / 10, capability % 10);
    snprintf(job->target, sizeof job->target, "-arch=%s_%d", job->wants_cubin ? "sm" : "compute", best);
    return REEL_OK;
}

static bool use_headers_under(struct compile_job *job, const char *root) {
    char sample[PATH_MAX + 32];
    snprintf(sample, sizeof sample, "%s/include/cuda_fp16.h", root);
    if (access(sample, R_OK) != 0) return false;
    snprintf(job->toolkit[0], sizeof job->toolkit[0], "-I%s/include", root);
    snprintf(job->toolkit[1], sizeof job->toolkit[1], "-I%s/include/cccl", root);
    return true;
}

/* Those that came with this NVRTC are best. Debian's package puts them among the system's. */
static void find_toolkit_headers(struct compile_job *job) {
    char root[PATH_MAX];
    if (realpath(rl_nvrtc_library.path, root)) {
        for (int level = 0; level < 2; level++) {
            char *slash = strrchr(root, '/');
            if (slash) *slash = '\0';
        }
        if (use_headers_under(job, root)) return;
    }
    for (size_t i = 0; rl_toolkit_root(i, root, sizeof root); i++)
        if (use_headers_under(job, root)) return;
    use_headers_under(job, "/usr");
}

static reel_status place_source(struct compile_job *job) {
    const char *folder = job->source->folder, *name = job->source->name, *slash = strrchr(name, '/');
    int length = folder && *folder ? snprintf(job->path, sizeof job->path, "%s%s/%s", rl_compiler_path_prefix(folder),
                                              folder, slash ? slash + 1 : name)
                                   : snprintf(job->path, sizeof job->path, "%s%s", rl_compiler_path_prefix(name), name);
    return length < PATH_MAX ? REEL_OK : FAIL(REEL_INVALID, "the source's path is longer than %d bytes", PATH_MAX - 1);
}

static reel_status gather_options(struct compile_job *job, int capability) {
    const char *own[MAX_OWN_OPTIONS], **next = own;
    if (!user_gave(job, "-arch", "--gpu-architecture")) {
        TRY(choose_target(job, capability));
        *next++ = job->target;
    }
    if (!user_gave(job, "-std", "--std")) *next++ = "-std=c++17";
    /* Only a failure's log is shown, and warnings would push the errors out of it. */
    *next++ = "--disable-warnings";
    /* The limit belongs to the whole process. */
    if (job->version >= 12000 && !user_gave(job, "-modify-stack-limit", "--modify-stack-limit"))
        *next++ = "--modify-stack-limit=false";
    /* NVRTC's own cache would start the driver, and keep a second copy. */
    if (job->version >= 12090 && !user_gave(job, "-no-cache", "--no-cache")) *next++ = "--no-cache";
    find_toolkit_headers(job);
    for (size_t i = 0; i < COUNT_OF(job->toolkit); i++)
        if (job->toolkit[i][0]) *next++ = job->toolkit[i];

    TRY(PUSH(job->options, "--pre-include=" IMPLICIT_HEADER));
    for (const char *const *flag = job->source->flags; *flag; flag++) TRY(PUSH(job->options, *flag));
    for (const char **option = own; option < next; option++) TRY(PUSH(job->options, *option));
    return REEL_OK;
}

static struct digest key_of(const struct compile_job *job) {
    struct digester digester;
    rl_digest_begin(&digester);
    /* The version leaves out the patch level, which the file shows. */
    struct stat file;
    if (stat(rl_nvrtc_library.path, &file) != 0) file = (struct stat){0};
    const int64_t compiler[] = {job->version, job->wants_cubin, file.st_size, file.st_mtime};
    rl_digest_add_text(&digester, "NVRTC " REEL_VERSION_TEXT);
    rl_digest_add(&digester, compiler, sizeof compiler);
    for (size_t i = 0; i < STANDARD_HEADER_COUNT; i++) rl_digest_add_text(&digester, rl_standard_headers[i].text);
    rl_digest_add_text(&digester, job->source->text);
    rl_digest_add_text(&digester, job->path);
    for (size_t i = 0; i < job->options.count; i++) rl_digest_add_text(&digester, job->options.items[i]);
    rl_digest_add_text(&digester, NULL);
    for (const char *const *kernel = job->source->kernels; *kernel; kernel++) rl_digest_add_text(&digester, *kernel);
    return rl_digest_end(&digester);
}

static reel_status report(const struct compile_job *job, nvrtcProgram program, nvrtcResult result) {
    if (result == NVRTC_ERROR_OUT_OF_MEMORY) return checked(result);
    size_t size = 0;
    char *log;
    TRY(checked(nvrtc.GetProgramLogSize(program, &size)));
    TRY(NEW(log, size + 1));
    reel_status status = checked(nvrtc.GetProgramLog(program, log));
    if (status == REEL_OK)
        status = FAIL(REEL_COMPILE_FAILED, "\"%s\" does not compile:\n%s", job->source->name,
                      *log ? log : nvrtc.GetErrorString(result));
    free(log);
    return status;
}

/* A virtual architecture of the user's has no cubin. */
static reel_status add_image(const struct compile_job *job, nvrtcProgram program, struct text *product) {
    size_t size = 0;
    if (job->wants_cubin) TRY(checked(nvrtc.GetCUBINSize(program, &size)));
    bool is_cubin = size > 0;
    if (!is_cubin) TRY(checked(nvrtc.GetPTXSize(program, &size)));
    if (size <= 1)
        return FAIL(REEL_COMPILE_FAILED, "the flags for \"%s\" ask for neither PTX nor a cubin", job->source->name);
    char *image;
    TRY(NEW(image, size));
    reel_status status = checked(is_cubin ? nvrtc.GetCUBIN(program, image) : nvrtc.GetPTX(program, image));
    if (status == REEL_OK) rl_text_add(product, image, is_cubin ? size : strnlen(image, size));
    free(image);
    return status;
}

static reel_status run(const struct compile_job *job, nvrtcProgram program, struct text *product) {
    for (const char *const *kernel = job->source->kernels; *kernel; kernel++)
        TRY(checked(nvrtc.AddNameExpression(program, *kernel)));
    nvrtcResult result = nvrtc.CompileProgram(program, (int)job->options.count, job->options.items);
    if (result != NVRTC_SUCCESS) return report(job, program, result);
    for (const char *const *kernel = job->source->kernels; *kernel; kernel++) {
        const char *symbol = NULL;
        if (nvrtc.GetLoweredName(program, *kernel, &symbol) != NVRTC_SUCCESS || !symbol)
            return FAIL(REEL_COMPILE_FAILED, "\"%s\" names no kernel of \"%s\"", *kernel, job->source->name);
        rl_text_add(product, symbol, strlen(symbol) + 1);
    }
    return add_image(job, program, product);
}

static reel_status compile(const struct compile_job *job, struct blob *out) {
    const char *names[STANDARD_HEADER_COUNT], *texts[STANDARD_HEADER_COUNT];
    for (size_t i = 0; i < STANDARD_HEADER_COUNT; i++) {
        names[i] = rl_standard_headers[i].name;
        texts[i] = rl_standard_headers[i].text;
    }
    nvrtcProgram program;
    TRY(checked(nvrtc.CreateProgram(&program, job->source->text, job->path, STANDARD_HEADER_COUNT, texts, names)));
    struct text product = {0};
    reel_status status = run(job, program, &product);
    nvrtc.DestroyProgram(&program);
    if (status != REEL_OK) {
        free(product.bytes.items);
        return status;
    }
    out->size = product.bytes.count;
    return rl_text_finish(&product, &out->bytes);
}

static void follow_forced_includes(const struct compile_job *job, struct include_search *search) {
    for (const char *const *flag = job->source->flags; *flag; flag++) {
        const char *header = value_of(*flag, "-include", "--pre-include");
        if (value_of(*flag, "-use-pch", "--use-pch")) search->incomplete = true;
        if (!header) continue;
        char line[PATH_MAX + 16];
        snprintf(line, sizeof line, "#include \"%s\"", header);
        rl_includes_follow(search, line, "");
        rl_includes_follow(search, line, job->path);
    }
}

static void store(const struct compile_job *job, const struct digest *key, const struct blob *product,
                  uint64_t started) {
    const char **folders;
    if (NEW(folders, job->options.count) != REEL_OK) return;
    struct include_search search = {.folders = folders};
    for (size_t i = 0; i < job->options.count; i++) {
        const char *option = job->options.items[i], *folder = value_of(option, "-I", "--include-path");
        if (!folder) continue;
        folders[search.folder_count++] = folder;
        if (option != job->toolkit[0] && option != job->toolkit[1]) search.user_folder_count++;
    }
    follow_forced_includes(job, &search);
    rl_includes_follow(&search, job->source->text, job->path);
    if (!search.incomplete)
        rl_cache_put(key, product->bytes, product->size, (const char *const *)search.paths.items, search.paths.count,
                     started);
    rl_includes_free(&search);
    free(folders);
}

static reel_status produce(struct compile_job *job, int capability, int driver_version, struct blob *product) {
    int major = 0, minor = 0;
    TRY(checked(nvrtc.Version(&major, &minor)));
    job->version = major * 1000 + minor * 10;
    job->wants_cubin = job->version > driver_version;
    TRY(place_source(job));
    TRY(gather_options(job, capability));
    struct digest key = key_of(job);
    if (rl_cache_get(&key, product)) return REEL_OK;
    uint64_t started = rl_cache_now();
    TRY(compile(job, product));
    store(job, &key, product, started);
    return REEL_OK;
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

/* A newer one is still better than none: the driver may take its cubins. */
reel_status rl_nvrtc_load(int compute_capability, int driver_version) {
    size_t first = rl_first_toolkit_file(compute_capability, driver_version);
    if (first && rl_library_load_from(&rl_nvrtc_library, first) == REEL_OK) return REEL_OK;
    return rl_library_load(&rl_nvrtc_library);
}

reel_status rl_nvrtc_compile(const struct source *source, int compute_capability, int driver_version,
                             struct compiled *out) {
    *out = (struct compiled){0};
    TRY(rl_nvrtc_load(compute_capability, driver_version));
    struct compile_job job = {.source = source};
    reel_status status = produce(&job, compute_capability, driver_version, &out->image);
    free(job.options.items);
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
