/* A stream may be held up by something that waits for the caller. So this first records an event, and waits for the
 * stream only in a later launch, once that event has passed and so shown that the stream moves. */
#include "cuda/tuning/idle.h"

#include "base/clock.h"
#include "cuda/fence.h"
#include "cuda/launch.h"

enum {
    LINGER_NS = 200 * 1000,
    SHORTEST_DRAIN_NS = 5 * 1000 * 1000,
    LONGEST_DRAIN_NS = 1000 * 1000 * 1000,
    PAUSE_AFTER_WAITING = 10, /* times as long as the first wait in vain took. Each further one doubles the pause */
};

static reel_status drain(CUevent *event, CUstream stream, uint64_t timeout_ns, bool *out_is_idle) {
    uint64_t deadline = rl_deadline(timeout_ns);
    TRY(rl_record_event(event, 0, stream));
    return rl_poll_event_until(*event, deadline, out_is_idle);
}

/* Tells whether anyone else has a kernel running. Each call of the driver that would show it either stops launches or
 * breaks captures. So this launches as many blocks as the GPU can hold at once, each of which waits for a fixed time.
 * If another kernel has a block there, one of these must wait for another, and the launch takes twice as long. */
static reel_status has_no_kernel_running(struct idle_finder *finder, const struct gpu *gpu, CUstream stream,
                                         bool *out) {
    struct linger_job job = {LINGER_NS};
    struct op op = {
        .bytes = &job, .kernel = gpu->backend.builtins[BUILTIN_LINGER], .shape = {{1, 1, 1}, .block = {1, 1, 1}}};
    int blocks_each = 0;
    float milliseconds = 0;
    TRY(CU(DeviceGetAttribute, &blocks_each, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, gpu->device));
    op.shape.grid[0] = (uint32_t)(blocks_each * gpu->multiprocessors);
    TRY(rl_record_event(&finder->events[0], 0, stream));
    TRY(rl_launch_op(stream, &op));
    TRY(drain(&finder->events[1], stream, SHORTEST_DRAIN_NS, out));
    if (*out) TRY(CU(EventElapsedTime, &milliseconds, finder->events[0], finder->events[1]));
    *out &= (double)milliseconds * 1e6 < 1.75 * LINGER_NS;
    return REEL_OK;
}

reel_status rl_find_idle_moment(struct idle_finder *finder, const struct gpu *gpu, CUstream stream,
                                struct idle_test others, bool *out) {
    uint64_t start = rl_now_ns();
    *out = false;
    if (start < finder->no_load_before) return REEL_OK;
    if (!finder->marked_at) {
        finder->marked_at = start;
        return rl_record_event(&finder->events[0], 0, stream);
    }
    TRY(rl_event_has_passed(finder->events[0], out));
    if (!*out) return REEL_OK;
    /* What is queued now should take about as long as what was ahead of the marker. */
    uint64_t timeout_ns = MIN(SHORTEST_DRAIN_NS + 2 * (start - finder->marked_at), (uint64_t)LONGEST_DRAIN_NS);
    finder->marked_at = 0;
    TRY(drain(&finder->events[0], stream, timeout_ns, out));
    *out = *out && others.passes(others.user);
    if (*out && !gpu->is_guest) TRY(has_no_kernel_running(finder, gpu, stream, out));
    finder->pause_ns = *out ? 0 : MAX(2 * finder->pause_ns, PAUSE_AFTER_WAITING * (rl_now_ns() - start));
    finder->no_load_before = rl_deadline(finder->pause_ns);
    return REEL_OK;
}

void rl_idle_finder_free(struct idle_finder *finder) {
    for (size_t i = 0; i < COUNT_OF(finder->events); i++)
        if (finder->events[i]) (void)rl_cu.EventDestroy(finder->events[i]);
    *finder = (struct idle_finder){0};
}
