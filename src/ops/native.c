/* A user's own op. Eagerly its body queues on the stream itself. In a capture, and in a step if it is pure, it
 * queues on a private stream that the driver captures, and the op keeps that graph. */
#include "runtime/graph/native.h"
#include "base/callback.h"
#include "ops/draft.h"
#include "runtime/core/observer.h"
#include "runtime/graph/capture.h"

struct native_call {
    reel_native_body body;
    void *user, *native_stream;
    void **addresses;
    bool is_pure;
};

static reel_status call_body(void *user) {
    struct native_call *call = user;
    const char *outer = rl_bar_calls("the body of a reel_native");
    reel_status status = call->body(call->native_stream, call->addresses, call->user);
    rl_unbar_calls(outer);
    return status == REEL_OK ? status : FAIL(status, "the body returned %s", reel_status_name(status));
}

static WITHOUT_LOCK reel_status call_on_queue(struct backend *backend, struct queue *queue, struct native_call *call) {
    call->native_stream = backend->native->of_queue(queue);
    return backend->native->run(backend, call_body, call);
}

static WITHOUT_LOCK reel_status capture_body(struct backend *backend, reel_native_mode mode, struct native_call *call,
                                             void **out_graph) {
    struct queue *queue;
    struct failure failure = {0};
    TRY(backend->calls->queue_create(backend, 0, &queue));
    rl_keep_failure(&failure, backend->native->capture_begin(queue, mode));
    if (!failure.status) {
        rl_keep_failure(&failure, call_on_queue(backend, queue, call));
        reel_status ended = backend->native->capture_end(queue, out_graph);
        /* A body whose capture was broken fails too, and the driver says better why. */
        if (ended != REEL_OK) failure.status = REEL_OK;
        rl_keep_failure(&failure, ended);
    }
    (void)backend->calls->queue_destroy(queue);
    if (!failure.status) return REEL_OK;
    if (*out_graph) (void)backend->native->graph_destroy(backend, *out_graph);
    return rl_report(&failure);
}

static UNLOCKS reel_status run_eagerly(struct stream *stream, const struct op *op, struct native_call *call) {
    struct device *device = stream->object.device;
    struct ticket ticket;
    reel_status status = rl_begin_turn(stream, &ticket, op, 1);
    if (status == REEL_OK && device->checking) status = device->observer->note_stray(stream->timeline, op);
    if (status == REEL_OK) status = UNLOCKED(device, call_on_queue(device->backend, stream->timeline->queue, call));
    device->counters.eager_ops += status == REEL_OK;
    return rl_end_turn(stream, &ticket, status);
}

static bool records(const struct stream *stream, const struct native_call *call) {
    return rl_is_capturing(stream) || (call->is_pure && rl_is_recording(stream));
}

/* A body that declares accesses and writes no byte has no result to lose. */
static reel_status check_may_be_empty(const struct op *op) {
    bool has_effect = op->flags & OP_BARRIER;
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        has_effect |= range->argument && range->size && range->flags & RANGE_WRITE;
    if (!has_effect) return REEL_OK;
    return FAIL(REEL_CHECK_FAILED,
                "the body queued nothing on the stream that it was given, so no replay would have its work; pass that "
                "stream to each launch and library call, as with cublasSetStream, in place of the default stream");
}

static UNLOCKS reel_status record(struct stream *stream, struct op *op, struct native_call *call) {
    struct device *device = stream->object.device;
    struct native_op *native = op->bytes;
    reel_native_mode mode = rl_capture_native_mode(stream);
    TRY(UNLOCKED(device, capture_body(device->backend, mode, call, &native->graph)));
    if (!native->graph) return device->checking ? check_may_be_empty(op) : REEL_OK;
    struct resource *kept;
    TRY(rl_native_graph_adopt(device, native, &kept));
    op->keeps = kept;
    native->is_new = true;
    /* Another thread may have ended the capture or the step meanwhile. */
    reel_status status = rl_stream_admit(stream);
    if (status == REEL_OK)
        status = records(stream, call) ? rl_submit_admitted(stream, op) : rl_queue_admitted(stream, op);
    op->keeps = NULL;
    rl_drop(kept);
    return status;
}

static UNLOCKS reel_status queue_or_record(struct stream *stream, struct op *op, struct native_call *call) {
    TRY(rl_stream_admit(stream));
    return records(stream, call) ? record(stream, op, call) : run_eagerly(stream, op, call);
}

static UNLOCKS reel_status submit(struct stream *stream, struct op *op, struct native_call *call) {
    size_t count = 0;
    TRY(NEW(call->addresses, op->range_count));
    for (uint32_t i = 0; i < op->range_count; i++)
        if (op->ranges[i].argument) memcpy(&call->addresses[count++], &op->ranges[i].address, sizeof(void *));
    rl_op_hold(op);
    reel_status status = queue_or_record(stream, op, call);
    rl_op_drop(op);
    free(call->addresses);
    return status;
}

static UNLOCKS reel_status native(struct stream *stream, const char *name, struct native_call call,
                                  const reel_arg *accesses, size_t count) {
    reel_native_body body = call.body;
    TRY(NOT_NULL(body));
    TRY(rl_check_native(stream->object.device));
    struct draft draft;
    reel_status status = rl_draft_listed(&draft, stream->object.device, OP_NATIVE, name, accesses, count);
    if (status == REEL_OK && !call.is_pure) rl_draft_token(&draft, TOKEN_HOST_ORDER);
    if (status == REEL_OK) status = submit(stream, &draft.op, &call);
    free(draft.spill);
    return status;
}

reel_status reel_native(reel_stream stream, reel_native_body body, void *user, const reel_arg *accesses, size_t count) {
    struct native_call what = {body, .user = user};
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? native(self, __func__, what, accesses, count) : call.status);
}

reel_status reel_native_pure(reel_stream stream, reel_native_body body, void *user, const reel_arg *accesses,
                             size_t count) {
    struct native_call what = {body, user, .is_pure = true};
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? native(self, __func__, what, accesses, count) : call.status);
}
