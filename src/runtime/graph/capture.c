/* Beginning, filling and ending a capture. */
#include "runtime/graph/capture.h"

#include "runtime/core/callback.h"
#include "runtime/core/observer.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/native.h"
#include "runtime/stream/idle.h"
#include "runtime/stream/reclaim.h"

struct capture {
    struct recorder recorder;
    uint64_t number;
    reel_capture_options options;
    struct recording recording;
    pthread_t thread; /* that began the driver's capture */
};

static struct capture *capture_of(const struct stream *stream) {
    return rl_is_capturing(stream) ? (struct capture *)stream->recorder : NULL;
}

reel_native_mode rl_capture_native_mode(const struct stream *stream) {
    return capture_of(stream) ? capture_of(stream)->options.native_mode : REEL_NATIVE_RELAXED;
}

static reel_status record(struct stream *stream, const struct op *ops, size_t count, struct object *graph) {
    struct capture *capture = capture_of(stream);
    (void)graph;
    TRY(rl_recording_append(&capture->recording, ops, count));
    capture->recorder.op_count = capture->recording.ops.count;
    for (const struct op *op = ops; op < ops + count; op++) {
        if (op->stamp) capture->recorder.open_spans += op->stamp == STAMP_END ? (size_t)-1 : 1;
        for (uint32_t i = 0; i < op->range_count; i++)
            rl_scratch_note_holder(op->ranges[i].owner, capture->recorder.scratch);
    }
    return REEL_OK;
}

/* ---- Raw work. All of this runs under the stream's capture_lock, which keeps the capture from ending. ---- */

static UNLOCKS reel_status begin_raw_work(struct stream *stream, struct capture *capture) {
    struct device *device = stream->object.device;
    capture->thread = pthread_self();
    return UNLOCKED(device,
                    device->backend->native->capture_begin(stream->timeline->queue, capture->options.native_mode));
}

static reel_status check_thread_can_end_raw_work(const struct stream *stream) {
    const struct capture *capture = capture_of(stream);
    if (!capture->recorder.take_raw_work || capture->options.native_mode == REEL_NATIVE_RELAXED ||
        pthread_equal(capture->thread, pthread_self()))
        return REEL_OK;
    return FAIL(REEL_CAPTURE_FAILED,
                "%s is shared and captures in native_mode %d, which the driver ties to the thread that began it; "
                "call from that thread, or use REEL_NATIVE_RELAXED",
                rl_title(&stream->object).text, (int)capture->options.native_mode);
}

/* Raw work declares nothing, so nothing moves past it. */
static UNLOCKS reel_status end_raw_work(struct stream *stream) {
    struct device *device = stream->object.device;
    struct native_op raw = {.is_new = true};
    TRY(UNLOCKED(device, device->backend->native->capture_end(stream->timeline->queue, &raw.graph)));
    if (!raw.graph) return REEL_OK;
    struct op op;
    TRY(rl_native_barrier(device, &raw, "raw work", &op));
    reel_status status = record(stream, &op, 1, NULL);
    rl_drop(op.keeps);
    return status;
}

static UNLOCKS reel_status has_raw_work(const struct stream *stream, bool *out) {
    struct device *device = stream->object.device;
    return UNLOCKED(device, device->backend->native->capture_has_work(stream->timeline->queue, out));
}

/* The driver goes on capturing after a failure too, or later raw work would run at once. */
static UNLOCKS reel_status take_raw_work(struct stream *stream) {
    struct failure failure = {0};
    bool has_work = false;
    TRY(has_raw_work(stream, &has_work));
    if (!has_work) return REEL_OK;
    TRY(check_thread_can_end_raw_work(stream));
    rl_keep_failure(&failure, end_raw_work(stream));
    reel_status begun = begin_raw_work(stream, capture_of(stream));
    if (begun != REEL_OK) stream->recorder->take_raw_work = NULL;
    rl_keep_failure(&failure, begun);
    return rl_report(&failure);
}

/* No fence can be recorded while the driver captures, so the work before gets its fence now. */
static UNLOCKS reel_status begin_in_driver(struct stream *stream, struct capture *capture) {
    TRY(rl_stream_seal(stream));
    reel_status status = begin_raw_work(stream, capture);
    stream->timeline->sealed = status == REEL_OK;
    capture->recorder.take_raw_work = take_raw_work;
    return status;
}

/* ---- Beginning and ending ---- */

static void free_capture(struct capture *capture) {
    rl_pool_close(capture->recorder.scratch);
    rl_recording_free(&capture->recording);
    free(capture);
}

/* The caller holds the capture_lock, and frees the capture. */
static UNLOCKS struct capture *detach(struct stream *stream) {
    struct capture *capture = capture_of(stream);
    if (capture->recorder.take_raw_work) rl_recorder_fail(&capture->recorder, "raw work", end_raw_work(stream));
    if (capture->recorder.strays)
        rl_keep_failure(&capture->recorder.failure,
                        stream->object.device->observer->check_strays(
                            capture->recorder.strays, capture->recording.ops.items, capture->recording.ops.count));
    stream->recorder = NULL;
    stream->timeline->sealed = false;
    return capture;
}

static UNLOCKS reel_status discard(struct stream *stream) {
    free_capture(detach(stream));
    return REEL_OK;
}

static reel_status check_options(const reel_capture_options *options) {
    TRY(rl_check_reserved(options->reserved));
    TRY(rl_check_flags("plan", options->plan, KNOWN_PLAN_FLAGS));
    if ((unsigned)options->native_mode > REEL_NATIVE_GLOBAL)
        return FAIL(REEL_INVALID, "native_mode must be from 0 to %d, but is %d", REEL_NATIVE_GLOBAL,
                    (int)options->native_mode);
    return rl_check_flags("native_flags", options->native_flags, KNOWN_NATIVE_FLAGS);
}

static UNLOCKS reel_status attach(struct stream *stream, const reel_capture_options *options) {
    struct device *device = stream->object.device;
    struct capture *capture;
    TRY(rl_stream_check(stream));
    TRY(rl_check_not_capturing(stream, "another capture"));
    if (stream->recorder)
        return FAIL(REEL_INVALID, "%s is in a step; capture before it, or on another stream",
                    rl_title(&stream->object).text);
    TRY(NEW(capture, 1));
    capture->recorder = (struct recorder){.captures = true, .record = record, .on_release = discard};
    capture->number = ++device->numbers;
    capture->options = *options;
    capture->recording.holds = true;
    reel_status status = rl_pool_create(device, POOL_CAPTURE, &capture->recorder.scratch);
    if (status == REEL_OK && stream->timeline->shared && device->backend->native)
        status = begin_in_driver(stream, capture);
    if (status == REEL_OK)
        stream->recorder = &capture->recorder;
    else
        free_capture(capture);
    return status;
}

static UNLOCKS reel_status begin(struct stream *stream, const reel_capture_options *options) {
    reel_capture_options chosen = options ? *options : (reel_capture_options){0};
    TRY(check_options(&chosen));
    rl_reclaim(stream->object.device);
    rl_fifo_lock(stream->object.device, &stream->capture_lock);
    reel_status status = attach(stream, &chosen);
    rl_fifo_unlock(stream->object.device, &stream->capture_lock);
    return status;
}

reel_status reel_capture_begin(reel_stream stream, const reel_capture_options *options) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? begin(self, options) : call.status);
}

static reel_status check_can_end(const struct stream *stream) {
    if (rl_is_capturing(stream)) return check_thread_can_end_raw_work(stream);
    TRY(rl_report(&stream->object.device->lost));
    return FAIL(REEL_INVALID, "%s is not capturing", rl_title(&stream->object).text);
}

/* Without REEL_PLAN_INFER its nodes keep their order, and only start early. */
static UNLOCKS reel_status plan_native_work(struct device *device, const struct capture *capture) {
    uint32_t switches = capture->options.plan;
    struct planning planning = rl_planning(device, switches | (switches & REEL_PLAN_INFER ? 0 : REEL_PLAN_NO_BRANCHES));
    for (size_t i = 0; i < capture->recording.ops.count; i++) {
        const struct op *op = &capture->recording.ops.items[i];
        struct native_op *native = op->bytes;
        if (op->kind != OP_NATIVE || !native->is_new) continue;
        native->is_new = false;
        if (planning.policy.early_start || planning.policy.lanes > 1)
            TRY(UNLOCKED(device, device->backend->native->graph_improve(device->backend, native->graph, &planning,
                                                                        rl_idle_test(device))));
    }
    return REEL_OK;
}

static UNLOCKS reel_status make_graph(struct stream *stream, struct capture *capture, reel_graph *out) {
    struct recorder *recorder = &capture->recorder;
    TRY(rl_report(&stream->object.device->lost));
    TRY(rl_report(&recorder->failure));
    if (!out) return REEL_OK;
    if (recorder->open_spans)
        return FAIL(REEL_CAPTURE_FAILED, "%zu of the capture's spans were not ended on %s", recorder->open_spans,
                    rl_title(&stream->object).text);
    TRY(plan_native_work(stream->object.device, capture));
    struct recording recording = capture->recording;
    capture->recording = (struct recording){0};
    struct graph_origin origin = {.bytes_held = rl_pool_bytes(recorder->scratch) + recorder->upload_bytes};
    return rl_graph_create(stream->object.device, recording, &capture->options, origin, out);
}

static UNLOCKS reel_status end(struct stream *stream, reel_graph *out) {
    rl_fifo_lock(stream->object.device, &stream->capture_lock);
    reel_status status = check_can_end(stream);
    struct capture *capture = status == REEL_OK ? detach(stream) : NULL;
    rl_fifo_unlock(stream->object.device, &stream->capture_lock);
    if (!capture) return status;
    status = make_graph(stream, capture, out);
    free_capture(capture);
    return status;
}

reel_status reel_capture_end(reel_stream stream, reel_graph *out) {
    CLEAR(out);
    struct call call;
    struct stream *self = rl_enter_even_if_lost(&call, __func__, stream.id, KIND_STREAM);
    return rl_leave(&call, self ? end(self, out) : call.status);
}

static UNLOCKS reel_status capture_body(struct call *call, struct stream *stream, const reel_capture_options *options,
                                        reel_body body, void *user, reel_graph *out) {
    reel_stream handle = {stream->object.id};
    struct callback_frame frame;
    TRY(NOT_NULL(body));
    TRY(begin(stream, options));
    uint64_t number = capture_of(stream)->number;
    rl_callback_begin(&frame, call->device, CALLBACK_BODY);
    reel_status returned = body(handle, user);
    rl_callback_end(&frame);
    if (stream->released) return rl_stream_check(stream);
    if (call->device->closing) return FAIL(REEL_STALE, "the device was closed while the body ran");
    if (!rl_is_capturing(stream) || capture_of(stream)->number != number)
        return FAIL(REEL_INVALID, "the body ended the capture of %s itself", rl_title(&stream->object).text);
    if (returned == REEL_OK) return end(stream, out);
    if (end(stream, NULL) == returned) return returned;
    call->is_users_status = true;
    return FAIL(returned, "the body returned %s", reel_status_name(returned));
}

reel_status reel_capture(reel_stream stream, const reel_capture_options *options, reel_body body, void *user,
                         reel_graph *out) {
    CLEAR(out);
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? capture_body(&call, self, options, body, user, out) : call.status);
}

static UNLOCKS reel_status get_state(struct stream *stream, reel_capture_state *out) {
    TRY(NOT_NULL(out));
    if (!rl_is_capturing(stream)) return REEL_OK;
    rl_fifo_lock(stream->object.device, &stream->capture_lock);
    struct capture *capture = capture_of(stream);
    if (capture && capture->recorder.take_raw_work)
        rl_recorder_fail(&capture->recorder, "raw work", has_raw_work(stream, &(bool){false}));
    if (capture) *out = capture->recorder.failure.status ? REEL_CAPTURE_BROKEN : REEL_CAPTURE_ACTIVE;
    rl_fifo_unlock(stream->object.device, &stream->capture_lock);
    return REEL_OK;
}

reel_status reel_capture_get_state(reel_stream stream, reel_capture_state *out) {
    CLEAR(out);
    struct call call;
    struct stream *self = rl_enter(&call, __func__, stream.id, KIND_STREAM);
    return rl_leave(&call, self ? get_state(self, out) : call.status);
}
