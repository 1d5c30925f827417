/* Hands PTX, cubins and fatbins to the driver, and says in the user's terms why one does not load. */
#include "cuda/image.h"

#include "base/utf8.h"
#include "cuda/assemble.h"
#include "cuda/toolkit.h"
#include "image/image.h"

#include <stdio.h>

struct jit_log {
    char text[4096];
};

static CUresult load(const void *image, struct jit_log *log, CUmodule *out) {
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log->text, rl_address(sizeof log->text - 1)};
    memset(log, 0, sizeof *log);
    return rl_cu.ModuleLoadDataEx(out, image, COUNT_OF(options), options, values);
}

/* PTX that is newer than the driver may still load as a cubin from its toolkit's own assembler. */
static CUresult load_any_version(const struct gpu *gpu, const char *text, struct jit_log *log, CUmodule *out) {
    CUresult result = load(text, log, out);
    if (!rl_is_too_new(gpu, text, result)) return result;
    struct blob cubin;
    struct jit_log unused;
    reel_status status = rl_assemble_in_toolkit(gpu, text, 0, &cubin);
    if (status == REEL_COMPILE_FAILED) {
        rl_utf8_copy(log->text, sizeof log->text, rl_cause());
        return CUDA_ERROR_INVALID_PTX;
    }
    if (status != REEL_OK) return status == REEL_OUT_OF_MEMORY ? CUDA_ERROR_OUT_OF_MEMORY : result;
    CUresult second = load(cubin.bytes, &unused, out);
    free(cubin.bytes);
    return second == CUDA_SUCCESS || second == CUDA_ERROR_OUT_OF_MEMORY ? second : result;
}

static reel_status explain_ptx(const struct gpu *gpu, const struct ptx_module *ptx, CUresult result, const char *log) {
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION || strstr(log, "Unsupported .version"))
        return FAIL(REEL_UNSUPPORTED,
                    "the PTX has version %d.%d, which is too new for this driver, made for CUDA %d.%d; "
                    "install a newer driver, or use a toolkit of the driver's major version: %s",
                    ptx->version / 10, ptx->version % 10, gpu->driver_version / 1000, gpu->driver_version % 1000 / 10,
                    log);
    if (ptx->target > gpu->compute_capability || result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        return FAIL(REEL_UNSUPPORTED, "the PTX is for sm_%d, but this GPU is an sm_%d: %s", ptx->target,
                    gpu->compute_capability, log);
    if (strstr(log, "not supported on .target"))
        return FAIL(REEL_COMPILE_FAILED,
                    "the PTX has an instruction that its target lacks; if this GPU has it, build for sm_%d%s: %s",
                    gpu->compute_capability, rl_chip_suffix(gpu->compute_capability), log);
    if (result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_INVALID_SOURCE)
        return FAIL(REEL_COMPILE_FAILED, "the driver cannot compile the PTX: %s", log);
    return rl_driver_failed("cuModuleLoadDataEx", result);
}

static reel_status load_text(const struct gpu *gpu, const char *text, struct loaded *out) {
    const char *assembled = gpu->builtin_cubin.bytes; /* a guest loads no other PTX */
    struct jit_log log;
    TRY(rl_ptx_read(text, &out->ptx));
    out->understood = !out->ptx.declined;
    out->opaque = !out->understood;
    out->declined = gpu->backend.traits.early_start ? out->ptx.declined : "the GPU is older than sm_90";
    if (!out->declined && out->ptx.rewritten) {
        CUresult result = load_any_version(gpu, assembled ? assembled : out->ptx.rewritten, &log, &out->module);
        if (result == CUDA_SUCCESS) return REEL_OK;
        /* A shortage that passes must not cost the module its speed for good. */
        if (result == CUDA_ERROR_OUT_OF_MEMORY) return rl_driver_failed("cuModuleLoadDataEx", result);
        out->declined = "its early copy did not load";
    }
    CUresult result = load_any_version(gpu, assembled ? assembled : text, &log, &out->module);
    return result == CUDA_SUCCESS ? REEL_OK : explain_ptx(gpu, &out->ptx, result, log.text);
}

static reel_status load_ptx(const struct gpu *gpu, const void *image, size_t size, struct loaded *out) {
    char *text;
    TRY(rl_ptx_clean(image, size, &text));
    reel_status status = load_text(gpu, text, out);
    free(text);
    return status;
}

static reel_status explain_binary(const struct gpu *gpu, const char *kind, const struct binary_facts *facts,
                                  CUresult result, const char *log) {
    char chips[COUNT_OF(facts->chips) * 16] = "no chip";
    for (size_t i = 0, at = 0; i < facts->chip_count; i++)
        at += (size_t)snprintf(chips + at, 16, "%ssm_%d", i ? ", " : "", facts->chips[i] % 10000);
    bool has_this_chip = false;
    for (size_t i = 0; i < facts->chip_count; i++) has_this_chip |= facts->chips[i] == gpu->compute_capability;
    bool is_bad =
        result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_INVALID_SOURCE || result == CUDA_ERROR_INVALID_PTX;
    if (facts->has_lto && !has_this_chip && result != CUDA_ERROR_OUT_OF_MEMORY)
        return FAIL(
            REEL_UNSUPPORTED,
            "the fatbin holds LTO code, which must be linked, and no other code for this GPU, an sm_%d; build it "
            "without -dlto, or link it into a cubin with \"nvcc -arch=native -dlto -dlink -cubin FILES\"",
            gpu->compute_capability);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || (is_bad && facts->chip_count && !has_this_chip))
        return FAIL(REEL_UNSUPPORTED, "the %s has code for %s, but this GPU is an sm_%d%s%s", kind, chips,
                    gpu->compute_capability, *log ? ": " : "", log);
    reel_status status = rl_driver_failed("cuModuleLoadDataEx", result);
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) status = REEL_UNSUPPORTED;
    return FAIL(is_bad ? REEL_INVALID : status, "the driver refuses the %s: %s%s%s", kind, rl_cause(), *log ? ": " : "",
                log);
}

static reel_status load_binary(const struct gpu *gpu, const void *image, size_t size, bool is_cubin,
                               struct loaded *out) {
    struct binary_facts facts;
    struct jit_log log;
    TRY(rl_image_check(image, size, &facts));
    out->opaque = facts.may_have_variables;
    out->declined = is_cubin ? "it comes from a cubin" : "it comes from a fatbin";
    /* The driver reads the image's headers in place, so it must be aligned. */
    char *aligned = rl_copy_text(image, size);
    if (!aligned) return REEL_OUT_OF_MEMORY;
    CUresult result = load(aligned, &log, &out->module);
    free(aligned);
    return result == CUDA_SUCCESS ? REEL_OK
                                  : explain_binary(gpu, is_cubin ? "cubin" : "fatbin", &facts, result, log.text);
}

reel_status rl_image_load(const struct gpu *gpu, const void *image, size_t size, struct loaded *out) {
    *out = (struct loaded){0};
    enum image_kind kind = rl_image_kind(image, size);
    if (kind == IMAGE_CUBIN || kind == IMAGE_FATBIN) return load_binary(gpu, image, size, kind == IMAGE_CUBIN, out);
    return load_ptx(gpu, image, size, out);
}
