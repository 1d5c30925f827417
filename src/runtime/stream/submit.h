/* Where a checked op goes: into the stream's capture or step, or to the device at once. */
#ifndef REEL_RUNTIME_STREAM_SUBMIT_H
#define REEL_RUNTIME_STREAM_SUBMIT_H

#include "runtime/stream/run.h"
#include "runtime/stream/stream.h"

/* Admits the stream, and records or queues an op without a body. */
UNLOCKS reel_status rl_submit(struct stream *stream, const struct op *op);
/* The same for a stream that has just been admitted. */
UNLOCKS reel_status rl_submit_admitted(struct stream *stream, const struct op *op);
/* Queues it at once, which cuts an open step. The stream has just been admitted, and is not capturing. */
UNLOCKS reel_status rl_queue_admitted(struct stream *stream, const struct op *op);

/* For work that does more in its turn than queue one op, and may not be recorded. The stream has just been admitted,
 * and is not capturing. Whatever the first gives, the second must follow. */
UNLOCKS reel_status rl_begin_turn(struct stream *stream, struct ticket *ticket, const struct op *ops, size_t count);
UNLOCKS reel_status rl_end_turn(struct stream *stream, struct ticket *ticket, reel_status status);

static inline bool rl_is_recording(const struct stream *stream) {
    return stream->recorder && stream->recorder->record;
}

#endif
