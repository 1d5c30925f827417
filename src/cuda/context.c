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
