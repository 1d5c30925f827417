#include "runtime/stream/idle.h"

#include "base/clock.h"
#include "runtime/stream/timeline.h"

enum { TIMEOUT_NS = 250 * 1000 * 1000, BRIEF_TIMEOUT_NS = 20 * 1000 * 1000, PAUSE_NS = 50 * 1000 };

static UNLOCKS bool finishes_by(struct timeline *timeline, uint64_t deadline, bool with_raw_work) {
    struct device *device = timeline->object.device;
    if (with_raw_work) rl_count_raw_work(timeline);
    uint64_t serial = timeline->queued;
    for (rl_timeline_poll(timeline); timeline->done < serial && rl_now_ns() < deadline; rl_timeline_poll(timeline)) {
        rl_unlock(device);
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        rl_lock(device);
    }
    return timeline->done >= serial;
}

static WITHOUT_LOCK bool is_idle_by(struct device *device, uint64_t deadline, bool with_raw_work) {
    bool is_idle = true;
    rl_lock(device);
    for (size_t i = device->timelines.count; i > 0 && is_idle; i = MIN(i - 1, (size_t)device->timelines.count)) {
        struct timeline *timeline = rl_map_pointer(device->timelines.entries[i - 1].value);
        HOLD(timeline);
        is_idle = finishes_by(timeline, deadline, with_raw_work);
        DROP(timeline);
    }
    rl_unlock(device);
    return is_idle;
}

static WITHOUT_LOCK bool becomes_idle(void *device) {
    return is_idle_by(device, rl_deadline(TIMEOUT_NS), true);
}

static WITHOUT_LOCK bool becomes_idle_soon(void *device) {
    return is_idle_by(device, rl_deadline(BRIEF_TIMEOUT_NS), false);
}

struct idle_test rl_brief_idle_test(struct device *device) {
    return (struct idle_test){becomes_idle_soon, device};
}

struct idle_test rl_idle_test(struct device *device) {
    return (struct idle_test){becomes_idle, device};
}
