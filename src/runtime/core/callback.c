/* Each thread knows the callbacks that it is inside. */
#include "runtime/core/callback.h"

static _Thread_local struct callback_frame *innermost;

void rl_callback_begin(struct callback_frame *frame, struct device *device, enum callback_kind kind) {
    *frame = (struct callback_frame){.device = device, .kind = kind, .outer = innermost};
    innermost = frame;
    rl_unlock(device);
}

void rl_callback_end(struct callback_frame *frame) {
    rl_lock(frame->device);
    innermost = frame->outer;
}

bool rl_in_callback_of(const struct device *device) {
    const struct callback_frame *frame = innermost;
    while (frame && frame->device != device) frame = frame->outer;
    return frame;
}

bool rl_in_notification(void) {
    const struct callback_frame *frame = innermost;
    while (frame && frame->kind != CALLBACK_NOTIFICATION) frame = frame->outer;
    return frame;
}

static struct callback_frame *outermost_notification(const struct device *device) {
    struct callback_frame *found = NULL;
    for (struct callback_frame *frame = innermost; frame; frame = frame->outer)
        if (frame->device == device && frame->kind != CALLBACK_BODY) found = frame;
    return found;
}

void rl_defer(struct device *device, struct deferred *deferred) {
    if (deferred->is_listed) return;
    deferred->is_listed = true;
    deferred->next = device->deferred;
    device->deferred = deferred;
}

static UNLOCKS void run_listed(struct device *device) {
    struct deferred *next = device->deferred;
    device->deferred = NULL;
    while (next) {
        struct deferred *deferred = next;
        next = deferred->next;
        deferred->is_listed = false;
        deferred->run(device, deferred);
    }
}

/* What other threads defer meanwhile is left to them, or they could keep this call from ever returning. */
void rl_run_deferred(struct device *device) {
    struct callback_frame *outside = outermost_notification(device);
    if (outside) {
        outside->has_postponed = true;
        return;
    }
    struct callback_frame frame = {device, CALLBACK_DELIVERY, .has_postponed = true, .outer = innermost};
    innermost = &frame;
    while (frame.has_postponed) {
        frame.has_postponed = false;
        run_listed(device);
    }
    innermost = frame.outer;
}
