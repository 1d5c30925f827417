/* A stream's life, and the failure that sticks to its capture or step. */
#include "runtime/stream/stream.h"

#include "runtime/core/observer.h"
#include "runtime/stream/reclaim.h"
#include "runtime/stream/tracker.h"

reel_status rl_stream_seal(struct stream *stream) {
    rl_await_queued(stream->timeline, stream->timeline->last);
    return rl_timeline_seal(stream->timeline);
}

/* The owner of a wrapped stream may destroy it next, so this is the last time that Reel touches it. If other code is
 * capturing it, nothing can be recorded or waited for, and the work before that capture is that code's to finish. */
static UNLOCKS void hand_back(struct stream *stream) {
    struct device *device = stream->object.device;
    struct timeline *timeline = stream->timeline;
    reel_status status = rl_stream_seal(stream);
    timeline->sealed = true;
    if (status != REEL_OK && status != REEL_CAPTURE_FAILED)
        (void)UNLOCKED(device, device->calls->queue_sync(timeline->queue));
    if (status != REEL_OK) rl_timeline_advance(timeline, timeline->last);
}

static UNLOCKS reel_status released(struct object *object) {
    struct stream *stream = (struct stream *)object;
    stream->released = stream->timeline->is_released = true;
    object->device->bytes_behind_released += stream->timeline->unused_bytes;
    rl_fifo_lock(object->device, &stream->capture_lock);
    reel_status status = stream->recorder ? stream->recorder->on_release(stream) : REEL_OK;
    if (stream->timeline->wrapped) hand_back(stream);
    rl_fifo_unlock(object->device, &stream->capture_lock);
    return object->device->lost.status ? REEL_OK : status;
}

static reel_status note_own_work(struct stream *stream) {
    return rl_note_use(&stream->object,
                       (struct timepoint){rl_timeline_number(stream->timeline), stream->timeline->last});
}

static bool unused(struct object *object) {
    struct stream *stream = (struct stream *)object;
    rl_pool_close(stream->scratch);
    rl_pool_close(stream->staging);
    if (stream->ordinal) (void)note_own_work(stream); /* its creation made the room */
    return true;
}

static reel_status destroy(struct object *object) {
    struct stream *stream = (struct stream *)object;
    DROP(stream->steps);
    if (stream->timeline) rl_timeline_close(stream->timeline);
    return REEL_OK;
}

/* Takes the queue over, also on failure. */
static UNLOCKS reel_status adopt(struct device *device, struct queue *queue, const reel_stream_options *options,
                                 bool wrapped, reel_stream *out) {
    static const struct object_class class = {KIND_STREAM, released, unused, .destroy = destroy};
    struct stream *stream;
    if (CREATE(device, &class, stream) != REEL_OK) {
        (void)UNLOCKED(device, device->calls->queue_destroy(queue));
        return REEL_OUT_OF_MEMORY;
    }
    reel_status status = rl_timeline_create(&stream->object, queue, options->shared, wrapped, &stream->timeline);
    if (status == REEL_OK) status = rl_pool_create(device, POOL_SCRATCH, &stream->scratch);
    if (status == REEL_OK) status = rl_pool_create(device, POOL_STAGING, &stream->staging);
    if (status == REEL_OK) status = note_own_work(stream);
    if (status == REEL_OK) status = RESERVE(device->handles, device->handles.count + 1);
    if (status != REEL_OK) DROP(stream);
    TRY(status);
    stream->ordinal = ++device->streams_created;
    stream->step_cache_bytes = options->step_cache_bytes;
    return rl_handle_create(&stream->object, &out->id);
}

static UNLOCKS reel_status create(struct device *device, const reel_stream_options *options, reel_stream *out) {
    reel_stream_options chosen = options ? *options : (reel_stream_options){0};
    struct queue *queue;
    TRY(NOT_NULL(out));
    TRY(rl_check_reserved(chosen.reserved));
    rl_reclaim(device);
    TRY(UNLOCKED(device, device->calls->queue_create(device->backend, chosen.priority, &queue)));
    return adopt(device, queue, &chosen, false, out);
}

reel_status reel_stream_create(reel_device device, const reel_stream_options *options, reel_stream *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? create(self, options, out) : call.status);
}

static UNLOCKS reel_status wrap(struct device *device, void *native_stream, reel_stream *out) {
    struct queue *queue;
    TRY(NOT_NULL(out));
    TRY(rl_check_native(device));
    rl_reclaim(device);
    TRY(UNLOCKED(device, device->backend->native->wrap_queue(device->backend, native_stream, &queue)));
    return adopt(device, queue, &(reel_stream_options){.shared = true}, true, out);
}

reel_status reel_stream_wrap(reel_device device, void *native_stream, reel_stream *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? wrap(self, native_stream, out) : call.status);
}

/* ---- Getting in ---- */

void rl_recorder_fail(struct recorder *recorder, const char *call, reel_status status) {
    if (!recorder || recorder->failure.status || status == REEL_OK) return;
    recorder->failure.status = status;
    snprintf(recorder->failure.cause, sizeof recorder->failure.cause, "op %zu (%s) failed: %s", recorder->op_count + 1,
             call, rl_cause());
}

reel_status rl_stream_check(const struct stream *stream) {
    if (stream->released) return FAIL(REEL_STALE, "the stream was released during the call");
    return stream->recorder ? rl_report(&stream->recorder->failure) : REEL_OK;
}

reel_status rl_check_step(const struct stream *stream) {
    return rl_is_in_step(stream) ? rl_report(&stream->recorder->failure) : REEL_OK;
}

reel_status rl_check_not_capturing(const struct stream *stream, const char *what) {
    if (!rl_is_capturing(stream)) return REEL_OK;
    return FAIL(REEL_CAPTURE_FAILED, "%s is capturing, and a capture cannot hold %s", rl_title(&stream->object).text,
                what);
}

static void stick(const struct call *call, reel_status status) {
    rl_recorder_fail(((struct stream *)call->object)->recorder, call->name, status);
}

struct stream *rl_enter_op(struct call *call, const char *name, reel_stream handle) {
    struct stream *stream = rl_enter(call, name, handle.id, KIND_STREAM);
    if (!stream) return NULL;
    call->on_failure = stick;
    call->status = rl_stream_check(stream);
    return call->status == REEL_OK ? stream : NULL;
}

static UNLOCKS reel_status ask_driver(struct stream *stream) {
    TRY(rl_stream_check(stream));
    if (stream->recorder && stream->recorder->take_raw_work) return stream->recorder->take_raw_work(stream);
    return rl_check_not_captured(stream->timeline);
}

reel_status rl_stream_admit(struct stream *stream) {
    if (stream->timeline->shared) {
        rl_fifo_lock(stream->object.device, &stream->capture_lock);
        reel_status status = ask_driver(stream);
        rl_fifo_unlock(stream->object.device, &stream->capture_lock);
        TRY(status);
    }
    return rl_stream_check(stream);
}

static UNLOCKS reel_status sync_stream(struct stream *stream) {
    struct device *device = stream->object.device;
    struct timeline *timeline = stream->timeline;
    TRY(rl_stream_admit(stream));
    TRY(rl_check_not_capturing(stream, "a sync"));
    TRY(rl_await_done(device, (struct timepoint){rl_timeline_number(timeline), rl_count_raw_work(timeline)}));
    rl_reclaim_and_trim(device, TRIM_WITHOUT_WAITING);
    device->observer->synced(device);
    return rl_check_step(stream);
}

reel_status reel_stream_sync(reel_stream stream) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? sync_stream(self) : call.status);
}

static UNLOCKS reel_status take_scratch(struct stream *stream, size_t size, reel_buffer *out) {
    TRY(NOT_NULL(out));
    return rl_scratch_take(rl_is_capturing(stream) ? stream->recorder->scratch : stream->scratch, stream->timeline,
                           size, out);
}

reel_status reel_buffer_scratch(reel_stream stream, size_t size, reel_buffer *out) {
    CLEAR(out);
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? take_scratch(self, size, out) : call.status);
}
