/* Where a checked op goes: into a capture, into a step, or to the device at once. */
#include "runtime/stream.h"

HOT bool rl_await_turn(struct stream *stream) {
    bool waited = false;
    for (; stream->busy || stream->awaited; waited = true) rl_wait_until(stream->object.device, REEL_FOREVER);
    return waited;
}

reel_status rl_check_not_captured(struct stream *stream) {
    const struct native_calls *native = stream->object.device->backend->native;
    bool capturing = false;
    /* The owner of a released stream may have destroyed it. */
    if (!stream->shared || !native || stream->capture.driver_too || stream->released) return REEL_OK;
    TRY(native->is_capturing(stream->queue, &capturing));
    if (!capturing) return REEL_OK;
    return FAIL(REEL_CAPTURE_FAILED,
                "other code is capturing %s through the driver; Reel's work cannot be part of "
                "that graph, so capture with reel_capture_begin instead",
                rl_title(&stream->object).text);
}

reel_status rl_stream_settle(struct stream *stream, const char *what) {
    for (;;) {
        rl_await_turn(stream);
        TRY(rl_stream_check(stream));
        TRY(rl_stream_outside_capture(stream, what));
        if (!stream->steps.pending.ops.count) return rl_check_not_captured(stream);
        TRY(rl_step_flush(stream));
    }
}

bool rl_stream_defers(const struct stream *stream) {
    return stream->mode == STREAM_STEP && !stream->shared && !stream->object.device->checker;
}

/* The work is queued whatever comes of this, and a missing mark is made up for when it is needed. */
OUT_OF_LINE static void mark_after(struct stream *stream, reel_status status) {
    struct failure of_work;
    of_work.status = REEL_OK;
    rl_keep_failure(&of_work, status);
    if (rl_stream_mark(stream) != REEL_OK) (void)rl_report(&of_work);
    stream->wants_mark = false;
}

HOT reel_status rl_stream_finish(struct stream *stream, reel_status status) {
    stream->queued = stream->last;
    stream->busy = false;
    if (stream->wants_mark) mark_after(stream, status);
    rl_announce(stream->object.device);
    return status;
}

reel_status rl_defer(struct stream *stream, const struct work *work) {
    TRY(rl_recording_append(&stream->steps.pending, work->ops, work->count));
    rl_claim(stream, work, rl_take_serial(stream), false);
    return REEL_OK;
}

/* A step that grows without end is launched in parts, which bounds the backlog. */
static bool must_cut_step(const struct stream *stream, const struct op *op) {
    const struct recording *pending = &stream->steps.pending;
    return pending->ops.count && (op->kind == OP_NATIVE || rl_step_is_full(stream, 1 + op->inner));
}

/* Returns with the turn, and with the stream behind all that the op conflicts with, unless it captures. */
static reel_status take_turn(struct stream *stream, const struct work *work) {
    for (bool again = true; again;) {
        again = false;
        if (stream->busy || stream->awaited) rl_await_turn(stream);
        TRY(rl_stream_check(stream));
        if (stream->mode == STREAM_CAPTURE) break;
        if (stream->shared) TRY(rl_check_not_captured(stream));
        again = must_cut_step(stream, work->ops);
        TRY(again ? rl_step_flush(stream) : rl_order(stream, work, &again));
    }
    return REEL_OK;
}

static reel_status run_claimed(struct stream *stream, const struct op *op, struct runner *runner) {
    stream->busy = true;
    return rl_stream_finish(stream, rl_run_op(stream, op, runner));
}

static reel_status submit_held(struct stream *stream, const struct work *work, struct runner *runner) {
    const struct op *op = work->ops;
    TRY(take_turn(stream, work));
    if (stream->mode == STREAM_CAPTURE) return rl_capture_add(stream, op, work->count);
    if (rl_stream_defers(stream) && op->kind != OP_NATIVE) return rl_defer(stream, work);
    if (op->inner) { /* only a graph can hold a conditional, so it makes a step of its own */
        TRY(rl_defer(stream, work));
        return rl_step_flush(stream);
    }
    rl_claim(stream, work, rl_take_serial(stream), false);
    return run_claimed(stream, op, runner);
}

/* A library call makes its plan and its work area before it queues anything, and nothing is freed while its turn lasts.
 * Where ops are deferred the failure is that of earlier ones, and in check mode it may be of the wait behind the op. */
static bool make_room_to_try_again(struct stream *stream, const struct op *op) {
    struct device *device = stream->object.device;
    return rl_op_is_library_call(op) && !rl_stream_defers(stream) && rl_make_room(device) && !device->checker;
}

OUT_OF_LINE static reel_status submit_any(struct stream *stream, const struct op *op, struct runner *runner) {
    struct work work = {op, 1 + (size_t)op->inner, NULL};
    for (size_t i = 0; i < work.count; i++) rl_op_hold(&op[i]);
    reel_status status = submit_held(stream, &work, runner);
    if (status == REEL_OUT_OF_MEMORY && make_room_to_try_again(stream, op)) status = submit_held(stream, &work, runner);
    for (size_t i = 0; i < work.count; i++) rl_op_drop(&op[i]);
    return status;
}

/* ---- The short way: an op that has nothing to wait for. Nothing lets go before it has its serial, and from then on
 * what it uses outlives it anyway, so it holds nothing. ---- */

static bool is_everyday(const struct stream *stream, const struct op *op) {
    if (op->inner || op->kind == OP_NATIVE || rl_op_is_library_call(op)) return false;
    if (stream->shared || stream->object.device->checker) return false;
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++) {
        const struct memory *memory = (const struct memory *)range->owner;
        if (memory && (!rl_is_private(memory->tracker, stream) || memory->tracker->contended)) return false;
    }
    return !rl_step_is_full(stream, 1);
}

static reel_status submit_everyday(struct stream *stream, const struct op *op, struct runner *runner) {
    if (stream->mode == STREAM_STEP) TRY(rl_recording_append(&stream->steps.pending, op, 1));
    uint64_t serial = rl_take_serial(stream);
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++) {
        if (!range->owner) continue;
        struct use *use = ((struct memory *)range->owner)->tracker->uses.items;
        use->touched = serial;
        if (range->flags & RANGE_WRITE) use->written = serial;
    }
    return stream->mode == STREAM_STEP ? REEL_OK : run_claimed(stream, op, runner);
}

HOT reel_status rl_submit(struct stream *stream, const struct op *op, struct runner *runner) {
    bool has_turn = !stream->busy && !stream->awaited && !stream->failure.status && !stream->released;
    if (has_turn && stream->mode == STREAM_CAPTURE) return rl_capture_add(stream, op, 1 + (size_t)op->inner);
    reel_status status =
        has_turn && is_everyday(stream, op) ? submit_everyday(stream, op, runner) : submit_any(stream, op, runner);
    stream->steps.op_count += status == REEL_OK;
    return status;
}
