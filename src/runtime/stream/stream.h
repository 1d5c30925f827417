/* Streams: a timeline, its pools, and the capture or step that is open on it. */
#ifndef REEL_RUNTIME_STREAM_STREAM_H
#define REEL_RUNTIME_STREAM_STREAM_H

#include "runtime/core/call.h"
#include "runtime/stream/pool.h"
#include "runtime/stream/timeline.h"

struct stream;

/* An open capture or step, as its stream sees it. They are made in runtime/graph. */
struct recorder {
    bool captures;
    /* Takes the ops in place of the device, without releasing the lock before it has them. `graph` is what they come
     * from, or NULL. This is NULL in a step whose ops are queued at once. */
    UNLOCKS reel_status (*record)(struct stream *stream, const struct op *ops, size_t count, struct object *graph);
    /* Takes in the raw work so far. NULL unless the driver captures too. */
    UNLOCKS reel_status (*take_raw_work)(struct stream *stream);
    UNLOCKS reel_status (*on_release)(struct stream *stream);
    struct failure failure;
    size_t op_count;
    /* For a capture. */
    struct block_pool *scratch;
    size_t upload_bytes, open_spans;
    struct strays *strays; /* check mode's notes on what other streams have touched meanwhile, or NULL */
};

struct stream {
    struct object object;
    struct timeline *timeline;
    struct block_pool *scratch, *staging;
    size_t ordinal; /* among its device's streams, from 1 */
    bool released;
    struct recorder *recorder; /* or NULL */
    struct object *steps;      /* what its steps keep; NULL before the first. Held */
    size_t step_cache_bytes;   /* as in its options */
    uint64_t steps_begun;
    /* On a shared stream, held while the driver is asked about its capture, or told to begin or end one. */
    struct fifo_lock capture_lock;
};

static inline bool rl_is_capturing(const struct stream *stream) {
    return stream->recorder && stream->recorder->captures;
}

static inline bool rl_is_in_step(const struct stream *stream) {
    return stream->recorder && !stream->recorder->captures;
}

/* rl_enter for a call that takes a stream to queue on. Its failure sticks to an open capture or step. */
WITHOUT_LOCK struct stream *rl_enter_op(struct call *call, const char *name, reel_stream handle);
/* Makes a failure stick, unless one has. `recorder` may be NULL. */
void rl_recorder_fail(struct recorder *recorder, const char *call, reel_status status);
/* Gives the failure that has stuck, or says that the stream was released. */
reel_status rl_stream_check(const struct stream *stream);
/* Gives the failure of an open step, for a call that has just made it launch its ops so far. */
reel_status rl_check_step(const struct stream *stream);
/* REEL_CAPTURE_FAILED in a capture; `what` is as in "a sync". */
reel_status rl_check_not_capturing(const struct stream *stream, const char *what);
/* The last step before work is recorded or takes its ticket. It releases the lock only on a shared stream. */
UNLOCKS reel_status rl_stream_admit(struct stream *stream);
/* Waits for the tickets of a shared stream whose capture_lock is held, and seals its timeline. */
UNLOCKS reel_status rl_stream_seal(struct stream *stream);

#endif
