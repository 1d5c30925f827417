/* Submitting an op. */
#include "runtime/stream/submit.h"

#include "runtime/stream/reclaim.h"
#include "runtime/stream/tracker.h"

reel_status rl_begin_turn(struct stream *stream, struct ticket *ticket, const struct op *ops, size_t count) {
    rl_ticket_take(ticket, stream->timeline, 1);
    return rl_ticket_begin(ticket, rl_claim_ops(ticket, ops, count));
}

reel_status rl_end_turn(struct stream *stream, struct ticket *ticket, reel_status status) {
    TRY(rl_ticket_finish(ticket, status));
    if (rl_is_in_step(stream)) stream->recorder->op_count++;
    rl_bound_unused_bytes(stream->timeline);
    return REEL_OK;
}

reel_status rl_queue_admitted(struct stream *stream, const struct op *op) {
    struct ticket ticket;
    reel_status status = rl_begin_turn(stream, &ticket, op, 1);
    return rl_end_turn(stream, &ticket, status == REEL_OK ? rl_run_op(&ticket, op) : status);
}

reel_status rl_submit_admitted(struct stream *stream, const struct op *op) {
    return rl_is_recording(stream) ? stream->recorder->record(stream, op, 1, NULL) : rl_queue_admitted(stream, op);
}

/* Once an op is recorded or has claimed what it uses, that cannot be destroyed. Until then it needs references only
 * if the lock is released. */
reel_status rl_submit(struct stream *stream, const struct op *op) {
    bool unlocks = stream->timeline->shared;
    if (unlocks) rl_op_hold(op);
    reel_status status = rl_stream_admit(stream);
    if (status == REEL_OK) status = rl_submit_admitted(stream, op);
    if (unlocks) rl_op_drop(op);
    return status;
}
