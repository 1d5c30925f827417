/* Queues the two stamps of a span.
 *
 * A step that has failed refuses every later call, and its user need not look before the end. So that the spans of
 * later steps still pair, a span whose end was refused counts as abandoned, and is closed before the stream's next one.
 */
#include "observe/nvtx.h"
#include "observe/state.h"

static struct open_spans *spans_of(const struct stream *stream) {
    struct open_spans *open = stream->timeline->observations ? &stream->timeline->observations->spans : NULL;
    if (open && open->step != stream->steps_begun) {
        open->step = stream->steps_begun;
        open->in_step = 0;
    }
    return open;
}

/* A capture counts the spans that it records by itself. */
static size_t open_in_capture(const struct stream *stream) {
    return rl_is_capturing(stream) ? stream->recorder->open_spans : 0;
}

/* Ends the NVTX ranges of the spans that are no longer open, which includes those of a discarded capture. */
static void end_ranges(const struct stream *stream, struct open_spans *open) {
    while (open->range_count > open->queued + open_in_capture(stream)) rl_nvtx_end(open->ranges[--open->range_count]);
}

/* The stream has just been admitted. Outside a capture, `count` changes before the lock is released, so that two
 * threads cannot end one span. */
static UNLOCKS reel_status submit_stamp(struct stream *stream, uint32_t what, size_t *count) {
    struct stamp_job job;
    struct op op = rl_stamp_op(stream->timeline, what, &job);
    size_t change = rl_is_capturing(stream) ? 0 : what >= FIRST_NAME_STAMP ? 1 : (size_t)-1;
    *count += change;
    reel_status status = rl_submit_admitted(stream, &op);
    if (status != REEL_OK) *count -= change;
    return status;
}

/* Admits the stream, and gives the count of the open spans that the next stamp belongs with. */
static UNLOCKS reel_status get_ready(struct stream *stream, size_t *out_open) {
    TRY(rl_get_stamp_job(stream->timeline, &(struct stamp_job){0}));
    struct open_spans *open = spans_of(stream);
    open->refused = 0;
    TRY(rl_stream_admit(stream));
    while (open->abandoned && !rl_is_capturing(stream)) {
        TRY(submit_stamp(stream, STAMP_ABANDONED, &open->abandoned));
        TRY(rl_stream_admit(stream));
    }
    end_ranges(stream, open);
    *out_open = rl_is_capturing(stream) ? open_in_capture(stream) : open->queued;
    return REEL_OK;
}

static UNLOCKS reel_status begin(struct stream *stream, const char *text) {
    size_t depth;
    struct name *name;
    TRY(rl_check_name("name", text));
    TRY(get_ready(stream, &depth));
    struct open_spans *open = spans_of(stream);
    if (depth >= MAX_NESTING)
        return FAIL(REEL_INVALID, "spans may nest %d deep, and \"%.64s\" is one more", MAX_NESTING, text);
    TRY(rl_name_intern(&stream->object.device->observations->names, NULL, text, &name));
    TRY(submit_stamp(stream, name->stamp, &open->queued));
    open->in_step += rl_is_in_step(stream);
    if (open->range_count < COUNT_OF(open->ranges)) open->ranges[open->range_count++] = rl_nvtx_start(text);
    return REEL_OK;
}

static void note_closed(const struct stream *stream, struct open_spans *open) {
    if (open->in_step) open->in_step--;
    end_ranges(stream, open);
}

static UNLOCKS reel_status end(struct stream *stream) {
    size_t depth;
    TRY(get_ready(stream, &depth));
    if (!depth)
        return FAIL(REEL_INVALID, "%s has no open span%s", rl_title(&stream->object).text,
                    rl_is_capturing(stream) ? " that began in its capture" : "");
    TRY(submit_stamp(stream, STAMP_END, &spans_of(stream)->queued));
    note_closed(stream, spans_of(stream));
    return REEL_OK;
}

/* The spans of the call's stream, if the call failed in a step. */
static struct open_spans *of_failed_step(const struct call *call, reel_status status) {
    const struct stream *stream = (const struct stream *)call->object;
    return status != REEL_OK && call->on_failure && rl_is_in_step(stream) ? spans_of(stream) : NULL;
}

/* The refused end belongs to the latest refused beginning, or else to an open span. */
static void abandon(const struct stream *stream, struct open_spans *open) {
    if (open->refused) {
        open->refused--;
    } else if (open->queued) {
        open->queued--;
        open->abandoned++;
        note_closed(stream, open);
    }
}

void rl_abandon_spans(struct stream *stream) {
    struct open_spans *open = spans_of(stream);
    while (open && open->in_step && open->queued) abandon(stream, open);
}

reel_status reel_span_begin(reel_stream stream, const char *name) {
    struct call call;
    rl_nvtx_load();
    struct stream *self = rl_enter_op(&call, __func__, stream);
    reel_status status = self ? begin(self, name) : call.status;
    struct open_spans *failed = of_failed_step(&call, status);
    if (failed) failed->refused++;
    return rl_leave(&call, status);
}

reel_status reel_span_end(reel_stream stream) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    reel_status status = self ? end(self) : call.status;
    struct open_spans *failed = of_failed_step(&call, status);
    if (failed) abandon((const struct stream *)call.object, failed);
    return rl_leave(&call, status);
}
