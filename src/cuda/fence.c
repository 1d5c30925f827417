/* Creating, asking and waiting for fences. */
#include "cuda/fence.h"

#include "base/clock.h"

#include <sched.h>

static struct cuda_fence *own(struct fence *fence) {
    return (struct cuda_fence *)fence;
}

reel_status rl_fence_adopt(struct gpu *gpu, CUevent event, bool wrapped, bool timed, struct fence **out) {
    struct cuda_fence *fence;
    TRY(NEW(fence, 1));
    *fence = (struct cuda_fence){gpu, event, wrapped, timed};
    *out = (struct fence *)fence;
    return REEL_OK;
}

static reel_status create(struct gpu *gpu, bool timed, struct fence **out) {
    CUevent event;
    TRY(CU(EventCreate, &event, timed ? 0 : CU_EVENT_DISABLE_TIMING));
    reel_status status = rl_fence_adopt(gpu, event, false, timed, out);
    if (status != REEL_OK) (void)rl_cu.EventDestroy(event);
    return status;
}

reel_status rl_fence_create(struct backend *backend, bool timed, struct fence **out) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, create((struct gpu *)backend, timed, out));
}

reel_status rl_fence_destroy(struct fence *fence) {
    struct cuda_fence gone = *own(fence);
    free(fence);
    if (gone.wrapped) return REEL_OK;
    RETURN_FREED_IN_CONTEXT(gone.gpu, CU(EventDestroy, gone.event));
}

reel_status rl_fence_sync(struct fence *fence) {
    RETURN_IN_CONTEXT(own(fence)->gpu, RELAXED, CU(EventSynchronize, own(fence)->event));
}

reel_status rl_event_has_passed(CUevent event, bool *out_passed) {
    CUresult result = rl_cu.EventQuery(event);
    *out_passed = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY ? REEL_OK : rl_driver_said("cuEventQuery", result);
}

reel_status rl_poll_event_until(CUevent event, uint64_t deadline, bool *out_passed) {
    do TRY(rl_event_has_passed(event, out_passed));
    while (!*out_passed && rl_now_ns() < deadline && sched_yield() == 0);
    return REEL_OK;
}

reel_status rl_fence_poll(struct fence *fence, bool *out_passed) {
    RETURN_IN_CONTEXT(own(fence)->gpu, RELAXED, rl_event_has_passed(own(fence)->event, out_passed));
}

static reel_status elapsed(CUevent start, CUevent end, double *out_seconds) {
    float milliseconds = 0;
    CUresult result = rl_cu.EventElapsedTime(&milliseconds, start, end);
    if (result == CUDA_ERROR_INVALID_HANDLE)
        return FAIL(REEL_INVALID, "a wrapped event was never recorded, or was created without timing");
    TRY(rl_driver_said("cuEventElapsedTime", result));
    *out_seconds = 1e-3 * (double)milliseconds;
    return REEL_OK;
}

reel_status rl_fence_elapsed(struct fence *start, struct fence *end, double *out_seconds) {
    RETURN_IN_CONTEXT(own(start)->gpu, RELAXED, elapsed(own(start)->event, own(end)->event, out_seconds));
}

reel_status rl_record_event(CUevent *event, unsigned flags, CUstream stream) {
    CUevent made = NULL;
    if (!*event) TRY(CU(EventCreate, &made, flags));
    if (made) *event = made;
    return CU(EventRecord, *event, stream);
}
