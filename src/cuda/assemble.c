/* The driver offers its assembler only as part of its linker. A toolkit has one inside NVRTC, and another in ptxas. */
#include "cuda/assemble.h"

#include "base/cache.h"
#include "base/failure.h"
#include "base/tool.h"
#include "cuda/nvrtc.h"
#include "cuda/toolkit.h"
#include "image/directives.h"

#include <stdio.h>

/* `assembler` is the file of the toolkit's, or NULL for the driver's. */
static struct digest key_of(const struct gpu *gpu, const char *assembler, const char *text, unsigned max_registers) {
    const int facts[] = {gpu->compute_capability, gpu->driver_version, (int)max_registers};
    struct digester digester;
    rl_digest_begin(&digester);
    rl_digest_add_text(&digester, assembler ? "a toolkit's assembler" : "the driver's assembler");
    if (assembler) rl_tool_identify(assembler, &digester);
    rl_digest_add(&digester, facts, sizeof facts);
    rl_digest_add_text(&digester, text);
    return rl_digest_end(&digester);
}

/* The linker gives CUDA_ERROR_UNKNOWN for a symbol that it cannot resolve. */
static bool is_refusal(CUresult result) {
    return result == CUDA_ERROR_UNKNOWN || result == CUDA_ERROR_INVALID_PTX ||
           result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION || result == CUDA_ERROR_NO_BINARY_FOR_GPU ||
           result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_INVALID_SOURCE ||
           result == CUDA_ERROR_JIT_COMPILER_NOT_FOUND || result == CUDA_ERROR_JIT_COMPILATION_DISABLED;
}

/* ---- The toolkit's assemblers ---- */

/* No older toolkit has this version of PTX. Some versions came a release or two later. */
static int first_toolkit_of(struct target_directive head) {
    return (head.version / 10 + 4) * 1000 + head.version % 10 * 10;
}

static struct target_directive head_of(const char *text) {
    return rl_scan_target((struct bytes){text, strlen(text)});
}

bool rl_is_too_new(const struct gpu *gpu, const char *text, CUresult result) {
    return result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
           (is_refusal(result) && first_toolkit_of(head_of(text)) > gpu->driver_version);
}

struct toolkit_assembly {
    const struct gpu *gpu;
    const char *text;
    struct target_directive head;
    unsigned max_registers;
    const char *flags[3];      /* which both assemblers take; NULL-terminated */
    const struct nvrtc *nvrtc; /* or NULL for ptxas */
};

static reel_status run_ptxas(const struct toolkit_assembly *job, const char *ptxas, struct blob *out) {
    struct work_folder folder;
    TRY(rl_work_folder_make(false, &folder));
    struct work_path input = rl_work_path(&folder, "reel.ptx");
    const char *const *const arguments[] = {job->flags, (const char *const[]){input.text, NULL}, NULL};
    reel_status status = rl_work_write(&folder, "reel.ptx", job->text);
    if (status == REEL_OK)
        status = rl_tool_run(&(struct tool_run){ptxas, NULL, arguments, &folder, "reel.ptx", "reel.cubin"}, out);
    rl_work_folder_remove(&folder);
    return status;
}

static reel_status fetch_or_assemble(const struct toolkit_assembly *job, const char *assembler, struct blob *out) {
    struct digest key = key_of(job->gpu, assembler, job->text, job->max_registers);
    if (rl_cache_get(&key, out)) return REEL_OK;
    TRY(job->nvrtc ? rl_nvrtc_assemble(job->nvrtc, job->head, job->flags, out) : run_ptxas(job, assembler, out));
    rl_cache_put(&key, out->bytes, out->size, NULL, 0, rl_cache_now());
    return REEL_OK;
}

/* NVRTC goes first, since it starts no process and NVIDIA's wheels may come without ptxas. It replaces the PTX's
 * target, so it is not given PTX that means something else, or nothing, on this chip. */
static reel_status try_assemblers(struct toolkit_assembly *job, struct blob *out) {
    const struct gpu *gpu = job->gpu;
    const struct nvrtc *nvrtc = NULL;
    int needed = first_toolkit_of(job->head);
    reel_status status = rl_nvrtc_load(gpu->compute_capability, gpu->driver_version, &nvrtc);
    if (status == REEL_OUT_OF_MEMORY) return status;
    status = REEL_UNSUPPORTED;
    if (nvrtc && rl_nvrtc_version(nvrtc) >= needed && job->head.chip >= OLDEST_CHIP &&
        job->head.chip <= gpu->compute_capability) {
        job->nvrtc = nvrtc;
        status = fetch_or_assemble(job, nvrtc->library->path, out);
        if (status != REEL_COMPILE_FAILED) return status;
    }
    char ptxas[PATH_MAX];
    job->nvrtc = NULL;
    if (rl_find_ptxas(nvrtc ? nvrtc->library->path : NULL, needed, ptxas)) return fetch_or_assemble(job, ptxas, out);
    return status == REEL_COMPILE_FAILED ? status : FAIL(status, "no toolkit here has an assembler for this PTX");
}

reel_status rl_assemble_in_toolkit(const struct gpu *gpu, const char *text, unsigned max_registers, struct blob *out) {
    char target[32], registers[32];
    snprintf(target, sizeof target, "-arch=sm_%d%s", gpu->compute_capability, rl_chip_suffix(gpu->compute_capability));
    snprintf(registers, sizeof registers, "-maxrregcount=%u", max_registers);
    struct toolkit_assembly job = {gpu, text, head_of(text), max_registers,
                                   .flags = {target, max_registers ? registers : NULL}};
    *out = (struct blob){0};
    return try_assemblers(&job, out);
}

/* ---- The driver's assembler ---- */

static reel_status link_text(CUlinkState link, const char *text, CUresult *out_result, struct blob *out) {
    void *cubin = NULL;
    size_t size = 0;
    CUresult result = rl_cu.LinkAddData(link, CU_JIT_INPUT_PTX, (void *)text, strlen(text) + 1, "reel", 0, NULL, NULL);
    const char *call = result == CUDA_SUCCESS ? "cuLinkComplete" : "cuLinkAddData";
    if (result == CUDA_SUCCESS) result = rl_cu.LinkComplete(link, &cubin, &size);
    *out_result = result;
    if (is_refusal(result)) return REEL_OK;
    TRY(rl_driver_said(call, result));
    *out = (struct blob){rl_copy_text(cubin, size), size};
    return out->bytes ? REEL_OK : REEL_OUT_OF_MEMORY;
}

reel_status rl_assemble(const struct gpu *gpu, const char *text, unsigned max_registers, struct blob *out) {
    struct digest key = key_of(gpu, NULL, text, max_registers);
    CUjit_option option = CU_JIT_MAX_REGISTERS;
    void *value = rl_address(max_registers);
    CUlinkState link = NULL;
    CUresult result = CUDA_SUCCESS;
    if (rl_cache_get(&key, out)) return REEL_OK;
    *out = (struct blob){0};
    TRY(CU(LinkCreate, max_registers ? 1 : 0, &option, &value, &link));
    reel_status status = link_text(link, text, &result, out);
    (void)rl_cu.LinkDestroy(link);
    if (out->bytes) rl_cache_put(&key, out->bytes, out->size, NULL, 0, rl_cache_now());
    if (!rl_is_too_new(gpu, text, result)) return status;
    status = rl_assemble_in_toolkit(gpu, text, max_registers, out);
    return status == REEL_OUT_OF_MEMORY ? status : REEL_OK;
}

/* ---- Several texts ---- */

struct assembly_batch {
    const struct gpu *gpu;
    const atomic_bool *gives_up;
    char *const *texts;
    struct blob *cubins;
    size_t count;
    atomic_size_t next;
};

struct batch_worker {
    struct assembly_batch *batch;
    pthread_t thread;
    struct failure failure;
};

static reel_status take_texts(struct assembly_batch *batch) {
    for (size_t i; (i = batch->next++) < batch->count;) {
        if (*batch->gives_up) return FAIL(REEL_UNSUPPORTED, "the cubins are no longer wanted");
        if (batch->texts[i]) TRY(rl_assemble(batch->gpu, batch->texts[i], 0, &batch->cubins[i]));
    }
    return REEL_OK;
}

static reel_status take_texts_in_context(struct assembly_batch *batch) {
    RETURN_IN_CONTEXT(batch->gpu, RELAXED, take_texts(batch));
}

static void *help(void *user) {
    struct batch_worker *worker = user;
    rl_keep_failure(&worker->failure, take_texts_in_context(worker->batch));
    return NULL;
}

reel_status rl_assemble_all(const struct gpu *gpu, char *const *texts, size_t count, const atomic_bool *gives_up,
                            struct blob *out) {
    struct assembly_batch batch = {gpu, gives_up, texts, memset(out, 0, count * sizeof *out), .count = count};
    struct batch_worker helpers[] = {{.batch = &batch}, {.batch = &batch}, {.batch = &batch}};
    size_t started = 0;
    while (started < COUNT_OF(helpers) && started + 1 < count &&
           !pthread_create(&helpers[started].thread, NULL, help, &helpers[started]))
        started++;
    reel_status status = take_texts(&batch);
    for (size_t i = 0; i < started; i++) {
        pthread_join(helpers[i].thread, NULL);
        rl_keep_last(&status, rl_report(&helpers[i].failure));
    }
    return status;
}
