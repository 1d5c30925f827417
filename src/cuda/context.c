/* Makes a GPU's context current for the length of a call. */
#include "cuda/context.h"

reel_status rl_gpu_enter(const struct gpu *gpu, enum capture_mode mode, struct context_guard *guard) {
    CUcontext current = NULL;
    *guard = (struct context_guard){.mode = CU_STREAM_CAPTURE_MODE_RELAXED};
    TRY(CU(CtxGetCurrent, &current));
    if (current != gpu->context) {
        TRY(CU(CtxPushCurrent, gpu->context));
        guard->pushed = true;
    }
    /* It fails only on a lost device, and then the work itself says so. */
    if (mode == RELAXED) guard->relaxed = rl_cu.ThreadExchangeStreamCaptureMode(&guard->mode) == CUDA_SUCCESS;
    return REEL_OK;
}

/* A failure means a driver without green contexts, or a broken context that the device does not use. */
bool rl_is_green(CUstream stream) {
    CUgreenCtx green = NULL;
    return rl_cu.StreamGetGreenCtx(stream, &green) == CUDA_SUCCESS && green;
}

reel_status rl_check_not_in_partition(const struct gpu *gpu, const char *remedy) {
    CUcontext current = NULL;
    CUdevice device;
    TRY(CU(CtxGetCurrent, &current));
    if (!current || current == gpu->context || !rl_is_green(NULL)) return REEL_OK;
    TRY(CU(CtxGetDevice, &device));
    if (device != gpu->device) return REEL_OK;
    return FAIL(REEL_UNSUPPORTED, "a green context is current on this thread, " LEAVES_PARTITION "; %s", gpu->ordinal,
                remedy);
}
