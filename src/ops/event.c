/* Creating, recording and waiting for events. */
#include "ops/event.h"

#include "base/clock.h"
#include "runtime/stream/reclaim.h"
#include "runtime/stream/stream.h"
#include "runtime/stream/ticket.h"

/* A poll with a timeout spins at first, and then sleeps for a fraction of the time that it has waited. */
enum { SPIN_NS = 50000, LONGEST_NAP_NS = 1000000 };

static UNLOCKS reel_status destroy(struct object *object) {
    return UNLOCKED(object->device, object->device->calls->fence_destroy(((struct event *)object)->fence));
}

/* Takes the fence over, also on failure. */
static UNLOCKS reel_status adopt(struct device *device, struct fence *fence, bool timed, bool exposed,
                                 reel_event *out) {
    static const struct object_class class = {KIND_EVENT, .destroy = destroy};
    struct event *event;
    if (CREATE(device, &class, event) != REEL_OK) {
        (void)UNLOCKED(device, device->calls->fence_destroy(fence));
        return REEL_OUT_OF_MEMORY;
    }
    event->fence = fence;
    event->timed = timed;
    event->exposed = exposed;
    return rl_handle_create(&event->object, &out->id);
}

static UNLOCKS reel_status create(struct device *device, uint32_t flags, reel_event *out) {
    struct fence *fence;
    TRY(NOT_NULL(out));
    TRY(rl_check_flags("flags", flags, REEL_EVENT_TIMED));
    rl_reclaim(device);
    TRY(UNLOCKED(device, device->calls->fence_create(device->backend, flags & REEL_EVENT_TIMED, &fence)));
    return adopt(device, fence, flags & REEL_EVENT_TIMED, false, out);
}

reel_status reel_event_create(reel_device device, uint32_t flags, reel_event *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? create(self, flags, out) : call.status);
}

/* A wrapped event may be timed and recorded, for all that Reel knows. */
static UNLOCKS reel_status wrap(struct device *device, void *native_event, reel_event *out) {
    struct fence *fence;
    TRY(NOT_NULL(out));
    TRY(rl_check_native(device));
    TRY(NOT_NULL(native_event));
    rl_reclaim(device);
    TRY(device->backend->native->wrap_fence(device->backend, native_event, &fence));
    return adopt(device, fence, true, true, out);
}

reel_status reel_event_wrap(reel_device device, void *native_event, reel_event *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? wrap(self, native_event, out) : call.status);
}

/* Where the fence has stood all the time since `records_ended` was read, if that is known. */
static struct timepoint point_since(const struct event *event, uint64_t records_ended) {
    return !event->exposed && event->records_begun == records_ended ? event->point : (struct timepoint){0};
}

static UNLOCKS reel_status record(struct ticket *ticket, struct event *event) {
    struct device *device = event->object.device;
    uint64_t ended = event->records_ended;
    event->records_begun++;
    reel_status status = UNLOCKED(device, device->calls->queue_record(ticket->timeline->queue, event->fence));
    bool alone = status == REEL_OK && event->records_begun == ended + 1;
    event->point = (struct timepoint){rl_timeline_number(ticket->timeline), alone ? ticket->last : 0};
    event->records_ended++;
    event->recorded |= status == REEL_OK;
    return status;
}

static UNLOCKS reel_status wait(struct ticket *ticket, struct event *event) {
    struct device *device = event->object.device;
    uint64_t ended = event->records_ended;
    TRY(UNLOCKED(device, device->calls->queue_wait(ticket->timeline->queue, event->fence)));
    /* Forgetting a wait only costs another. */
    struct timepoint point = point_since(event, ended);
    if (rl_unfinished(device, point)) (void)rl_timepoints_add(device, &ticket->timeline->waited, point);
    return REEL_OK;
}

static UNLOCKS reel_status use_event(struct stream *stream, reel_event handle,
                                     reel_status (*use)(struct ticket *ticket, struct event *event)) {
    struct event *event;
    struct ticket ticket;
    TRY(rl_stream_admit(stream));
    TRY(rl_check_not_capturing(stream, "an event: write the ops of every branch on this one stream, and Reel runs "
                                       "those that do not conflict side by side anyway"));
    TRY(FIND(stream->object.device, handle, KIND_EVENT, "the event", event));
    HOLD(event);
    rl_ticket_take(&ticket, stream->timeline, 1);
    reel_status status = rl_ticket_begin(&ticket, REEL_OK);
    status = rl_ticket_finish(&ticket, status == REEL_OK ? use(&ticket, event) : status);
    DROP(event);
    return status;
}

reel_status reel_stream_record(reel_stream stream, reel_event event) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? use_event(self, event, record) : call.status);
}

reel_status reel_stream_wait(reel_stream stream, reel_event event) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? use_event(self, event, wait) : call.status);
}

static UNLOCKS reel_status poll_fence(struct event *event, uint64_t timeout_ns) {
    struct device *device = event->object.device;
    uint64_t start = rl_now_ns(), deadline = rl_deadline(timeout_ns);
    for (;;) {
        bool passed = false;
        TRY(UNLOCKED(device, device->calls->fence_poll(event->fence, &passed)));
        if (passed) return REEL_OK;
        if (device->closing) return FAIL(REEL_STALE, "the device was closed during the wait");
        uint64_t now = rl_now_ns(), waited = now - start;
        if (now >= deadline)
            return FAIL(REEL_NOT_READY, "the work before %s has not finished", rl_title(&event->object).text);
        if (waited > SPIN_NS) rl_wait_until(device, MIN(deadline, now + MIN(waited / 8, (uint64_t)LONGEST_NAP_NS)));
    }
}

static UNLOCKS reel_status await_event(struct event *event, uint64_t timeout_ns) {
    struct device *device = event->object.device;
    uint64_t ended = event->records_ended;
    TRY(timeout_ns == REEL_FOREVER ? UNLOCKED(device, device->calls->fence_sync(event->fence))
                                   : poll_fence(event, timeout_ns));
    struct timeline *timeline = rl_unfinished(device, point_since(event, ended));
    if (timeline) rl_timeline_advance(timeline, event->point.serial);
    /* Giving pinned memory back waits for the whole GPU, which a call with a timeout must not. */
    if (timeout_ns == REEL_FOREVER)
        rl_reclaim_and_trim(device, TRIM_WITHOUT_WAITING);
    else
        rl_reclaim(device);
    return REEL_OK;
}

reel_status reel_event_sync(reel_event event) {
    struct call call;
    struct event *self = rl_enter(&call, __func__, event.id, KIND_EVENT);
    return rl_leave(&call, self ? await_event(self, REEL_FOREVER) : call.status);
}

reel_status reel_event_poll(reel_event event, uint64_t timeout_ns) {
    struct call call;
    struct event *self = rl_enter(&call, __func__, event.id, KIND_EVENT);
    return rl_leave(&call, self ? await_event(self, timeout_ns) : call.status);
}

static reel_status check_has_time(const struct event *event, const char *role) {
    struct title title = rl_title(&event->object);
    if (!event->timed) return FAIL(REEL_INVALID, "%s, %s, was created without REEL_EVENT_TIMED", role, title.text);
    if (!event->recorded && !event->exposed) return FAIL(REEL_INVALID, "%s, %s, was never recorded", role, title.text);
    return REEL_OK;
}

static UNLOCKS reel_status check_passed(const struct event *event, const char *role) {
    struct device *device = event->object.device;
    bool passed = false;
    TRY(UNLOCKED(device, device->calls->fence_poll(event->fence, &passed)));
    return passed ? REEL_OK : FAIL(REEL_NOT_READY, "%s, %s, is still pending", role, rl_title(&event->object).text);
}

static UNLOCKS reel_status elapsed(const struct event *start, reel_event handle, double *out_seconds) {
    struct device *device = start->object.device;
    struct event *end;
    TRY(NOT_NULL(out_seconds));
    TRY(FIND(device, handle, KIND_EVENT, "the end", end));
    TRY(check_has_time(start, "the start"));
    TRY(check_has_time(end, "the end"));
    HOLD(end);
    reel_status status = check_passed(start, "the start");
    if (status == REEL_OK) status = check_passed(end, "the end");
    if (status == REEL_OK)
        status = UNLOCKED(device, device->calls->fence_elapsed(start->fence, end->fence, out_seconds));
    DROP(end);
    return status;
}

reel_status reel_event_elapsed(reel_event start, reel_event end, double *out_seconds) {
    CLEAR(out_seconds);
    struct call call;
    struct event *self = rl_enter(&call, __func__, start.id, KIND_EVENT);
    return rl_leave(&call, self ? elapsed(self, end, out_seconds) : call.status);
}
