/* Queues the two stamps of a span.
 *
 * A step that has failed refuses every later call, and its user need not look before the end. So that the spans of
 * later steps still pair, a span whose end was refused counts as abandoned, and is closed before the stream's next one.
 */
#include "observe/nvtx.h"
#include "observe/state.h"

static reel_status submit_stamp(struct stream *stream, uint32_t what) {
    struct stamp_job job;
    struct op op = rl_stamp_op(stream, what, &job);
    return rl_submit(stream, &op, NULL);
}

/* Ends the NVTX ranges of the spans that are no longer open, which includes those of a discarded capture. */
static void end_ranges(struct stream *stream) {
    struct open_spans *open = stream->open_spans;
    while (open->range_count > open->queued + stream->capture.open_spans)
        rl_nvtx_end(open->ranges[--open->range_count]);
}

/* The count changes before the lock is let go, so that two threads cannot end one span. */
static reel_status submit_end(struct stream *stream, uint32_t what, size_t *count) {
    bool capturing = stream->mode == STREAM_CAPTURE;
    --*count;
    reel_status status = submit_stamp(stream, what);
    if (status != REEL_OK && !capturing) ++*count;
    end_ranges(stream);
    return status;
}

/* Gives the count of the open spans that the next stamp belongs with. Lets go. */
static reel_status get_ready(struct stream *stream, size_t **out_open) {
    TRY(rl_stamps_prepare(stream));
    if (!stream->open_spans) TRY(NEW(stream->open_spans, 1));
    struct open_spans *open = stream->open_spans;
    open->refused = 0;
    while (open->abandoned && stream->mode != STREAM_CAPTURE)
        TRY(submit_end(stream, STAMP_ABANDONED, &open->abandoned));
    rl_await_turn(stream);
    end_ranges(stream);
    *out_open = stream->mode == STREAM_CAPTURE ? &stream->capture.open_spans : &open->queued;
    return REEL_OK;
}

static reel_status begin(struct stream *stream, const char *text) {
    size_t *open;
    struct name *name;
    TRY(rl_check_name("name", text));
    TRY(get_ready(stream, &open));
    if (*open >= MAX_NESTING)
        return FAIL(REEL_INVALID, "spans may nest %d deep, and \"%.64s\" is one more", MAX_NESTING, text);
    TRY(rl_name_intern(&stream->object.device->observations->names, NULL, text, &name));
    TRY(submit_stamp(stream, name->stamp));
    ++*open;
    stream->steps.open_spans += stream->mode == STREAM_STEP;
    struct open_spans *spans = stream->open_spans;
    if (spans->range_count < COUNT_OF(spans->ranges)) spans->ranges[spans->range_count++] = rl_nvtx_start(text);
    return REEL_OK;
}

static void note_closed(struct stream *stream) {
    if (stream->steps.open_spans) stream->steps.open_spans--;
}

static reel_status end(struct stream *stream) {
    size_t *open;
    TRY(get_ready(stream, &open));
    if (!*open)
        return FAIL(REEL_INVALID, "%s has no open span%s", rl_title(&stream->object).text,
                    stream->mode == STREAM_CAPTURE ? " that began in its capture" : "");
    TRY(submit_end(stream, STAMP_END, open));
    note_closed(stream);
    return REEL_OK;
}

/* The spans of the call's stream, if the call failed in a step. */
static struct open_spans *of_failed_step(const struct call *call, reel_status status) {
    return status != REEL_OK && call->sticks && call->stream->mode == STREAM_STEP ? call->stream->open_spans : NULL;
}

/* The refused end belongs to the latest refused beginning, or else to an open span. */
static void abandon(struct stream *stream, struct open_spans *open) {
    if (open->refused) {
        open->refused--;
    } else if (open->queued) {
        open->queued--;
        open->abandoned++;
        note_closed(stream);
        end_ranges(stream);
    }
}

void rl_abandon_spans(struct stream *stream) {
    while (stream->steps.open_spans && stream->open_spans->queued) abandon(stream, stream->open_spans);
}

reel_status reel_span_begin(reel_stream stream, const char *name) {
    struct call call;
    rl_nvtx_load();
    reel_status status =
        rl_enter(&call, __func__, stream.id, &rl_stream_class, ENTER_STICKS) ? begin(call.stream, name) : call.status;
    struct open_spans *failed = of_failed_step(&call, status);
    if (failed) failed->refused++;
    return rl_leave(&call, status);
}

reel_status reel_span_end(reel_stream stream) {
    struct call call;
    reel_status status =
        rl_enter(&call, __func__, stream.id, &rl_stream_class, ENTER_STICKS) ? end(call.stream) : call.status;
    struct open_spans *failed = of_failed_step(&call, status);
    if (failed) abandon(call.stream, failed);
    return rl_leave(&call, status);
}
