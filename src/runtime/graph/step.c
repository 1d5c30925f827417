/* A step collects its ops in a batch, under one open ticket. Whatever closes the ticket cuts the step, and the next op
 * begins another batch. */
#include "runtime/graph/step.h"

#include "ir/compare.h"
#include "runtime/graph/step_parts.h"
#include "runtime/stream/reclaim.h"
#include "runtime/stream/submit.h"
#include "runtime/stream/tracker.h"

/* A step that grows without end is launched in parts, which bounds the backlog. */
enum { MAX_BATCH_OPS = 1 << 16, MAX_BATCH_BYTES = 64 << 20 };

struct steps {
    struct object object;
    struct recorder recorder; /* of the open step */
    struct step_parts parts;
    size_t ops_in_heads;   /* just before the next batch */
    struct batch *spare;   /* so that a round allocates nothing */
    uint64_t latest_batch; /* its serial */
};

struct batch {
    struct ticket ticket;
    struct steps *steps; /* held */
    struct recording recording;
    struct step_part part;
    struct failure *end_failure; /* that of the reel_step_end which waits for it, or NULL while its step is open */
};

static void free_batch(struct batch *batch) {
    if (batch) rl_recording_free(&batch->recording);
    free(batch);
}

static reel_status destroy(struct object *object) {
    rl_step_parts_free(&((struct steps *)object)->parts);
    free_batch(((struct steps *)object)->spare);
    return REEL_OK;
}

static reel_status get_steps(struct stream *stream, struct steps **out) {
    static const struct object_class class = {.destroy = destroy};
    *out = (struct steps *)stream->steps;
    if (*out) return REEL_OK;
    TRY(CREATE(stream->object.device, &class, *out));
    rl_step_cache_init(&(*out)->parts.cache, stream->timeline, stream->step_cache_bytes);
    stream->steps = &(*out)->object;
    return REEL_OK;
}

/* A failure is the step's, not that of the call which happened to need its ops. */
static UNLOCKS void launch_batch(struct ticket *ticket) {
    struct batch *batch = (struct batch *)ticket;
    struct steps *steps = batch->steps;
    reel_status status = rl_ticket_begin(ticket, REEL_OK);
    if (status == REEL_OK) status = rl_run_part(&steps->parts, ticket, batch->part, &batch->recording);
    if (batch->end_failure)
        rl_keep_failure(batch->end_failure, status);
    else
        rl_recorder_fail(&steps->recorder, "launching the step", status);
    (void)rl_ticket_finish(ticket, status);
    rl_recording_reset(&batch->recording);
    free_batch(steps->spare);
    steps->spare = batch;
    DROP(steps);
}

static reel_status open_batch(struct steps *steps, struct batch **out) {
    struct timeline *timeline = steps->parts.cache.timeline;
    struct batch *batch = steps->spare;
    if (!batch) TRY(NEW(batch, 1));
    steps->spare = NULL;
    HOLD(batch->steps = steps);
    batch->end_failure = NULL;
    batch->part = rl_begin_part(steps->ops_in_heads);
    steps->ops_in_heads = 0;
    rl_ticket_take(&batch->ticket, timeline, 1);
    batch->ticket.launch = launch_batch;
    timeline->open_ticket = &batch->ticket;
    steps->latest_batch = batch->ticket.last;
    *out = batch;
    return REEL_OK;
}

static UNLOCKS void launch_head(const struct batch *batch) {
    batch->steps->ops_in_heads = batch->part.before + batch->recording.ops.count;
    rl_await_queued(batch->ticket.timeline, batch->ticket.last);
}

static UNLOCKS reel_status record(struct stream *stream, const struct op *ops, size_t count, struct object *graph) {
    struct timeline *timeline = stream->timeline;
    struct batch *batch = (struct batch *)timeline->open_ticket;
    uint64_t previous = timeline->last;
    bool is_full =
        batch && (batch->recording.ops.count + count > MAX_BATCH_OPS || batch->recording.bytes > MAX_BATCH_BYTES);
    if (!batch || is_full) TRY(open_batch((struct steps *)stream->steps, &batch));
    if (graph) TRY(rl_claim_for_writing(&batch->ticket, graph));
    TRY(rl_claim_ops(&batch->ticket, ops, count));
    TRY(rl_recording_append(&batch->recording, ops, count));
    stream->recorder->op_count++;
    batch->part.hash = rl_extend_structure_hash(batch->part.hash, ops, count);
    if (rl_is_head(&batch->steps->parts, batch->part))
        launch_head(batch);
    else if (batch->ticket.waits_for_open)
        rl_launch_closed_steps(timeline);
    if (is_full) rl_await_queued(timeline, previous);
    rl_bound_unused_bytes(timeline);
    return REEL_OK;
}

/* The ops before a failure counted as queued, so they run. Another thread may begin the next step meanwhile. */
static UNLOCKS reel_status finish(struct stream *stream) {
    struct steps *steps = (struct steps *)stream->steps;
    struct failure failure;
    failure.status = REEL_OK;
    rl_keep_failure(&failure, rl_take_failure(&steps->recorder.failure));
    stream->recorder = NULL;
    if (steps->ops_in_heads) rl_count_round(&steps->parts);
    for (struct ticket *ticket = stream->timeline->first_ticket; ticket; ticket = ticket->next)
        if (ticket->launch && !((struct batch *)ticket)->end_failure) ((struct batch *)ticket)->end_failure = &failure;
    rl_await_queued(stream->timeline, steps->latest_batch);
    return rl_report(&failure);
}

/* Raw work must stay in its place between the ops, and check mode must see each op alone. */
static UNLOCKS reel_status begin(struct stream *stream) {
    struct steps *steps;
    TRY(rl_stream_admit(stream));
    TRY(rl_check_not_capturing(stream, "a step"));
    if (stream->recorder) return FAIL(REEL_INVALID, "%s is already in a step", rl_title(&stream->object).text);
    TRY(get_steps(stream, &steps));
    steps->recorder.record = stream->timeline->shared || stream->object.device->checking ? NULL : record;
    steps->recorder.on_release = finish;
    steps->recorder.op_count = steps->latest_batch = steps->ops_in_heads = 0;
    stream->recorder = &steps->recorder;
    stream->steps_begun++;
    return REEL_OK;
}

reel_status reel_step_begin(reel_stream stream) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? begin(self) : call.status);
}

static UNLOCKS reel_status end(struct stream *stream) {
    if (rl_is_in_step(stream)) return finish(stream);
    return FAIL(REEL_INVALID, "%s is not in a step", rl_title(&stream->object).text);
}

reel_status reel_step_end(reel_stream stream) {
    struct call call;
    struct stream *self = rl_enter(&call, __func__, stream.id, KIND_STREAM);
    return rl_leave(&call, self ? end(self) : call.status);
}

reel_status rl_submit_conditional(struct stream *stream, const struct recording *recording) {
    struct steps *steps;
    struct ticket ticket;
    TRY(rl_stream_admit(stream));
    if (rl_is_recording(stream))
        return stream->recorder->record(stream, recording->ops.items, recording->ops.count, NULL);
    TRY(get_steps(stream, &steps));
    reel_status status = rl_begin_turn(stream, &ticket, recording->ops.items, recording->ops.count);
    struct step_part part = {0, rl_extend_structure_hash(0, recording->ops.items, recording->ops.count)};
    return rl_end_turn(stream, &ticket,
                       status == REEL_OK ? rl_run_part(&steps->parts, &ticket, part, recording) : status);
}
