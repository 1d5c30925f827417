/* Fences are the driver's events. */
#ifndef REEL_CUDA_FENCE_H
#define REEL_CUDA_FENCE_H

#include "cuda/context.h"

struct cuda_fence {
    struct gpu *gpu;
    CUevent event;
    bool wrapped, timed;
};

reel_status rl_fence_adopt(struct gpu *gpu, CUevent event, bool wrapped, bool timed, struct fence **out);
reel_status rl_fence_create(struct backend *backend, bool timed, struct fence **out);
reel_status rl_fence_destroy(struct fence *fence);
reel_status rl_fence_sync(struct fence *fence);
reel_status rl_fence_poll(struct fence *fence, bool *out_passed);
reel_status rl_fence_elapsed(struct fence *start, struct fence *end, double *out_seconds);

/* For bare events. The second makes the event if it is NULL. */
reel_status rl_event_has_passed(CUevent event, bool *out_passed);
reel_status rl_record_event(CUevent *event, unsigned flags, CUstream stream);
/* Asks once at least, and then until the event has passed or rl_now_ns() reaches the deadline. */
reel_status rl_poll_event_until(CUevent event, uint64_t deadline, bool *out_passed);

#endif
