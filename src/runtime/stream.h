/* Streams, and the way of work through one.
 *
 * Every submission takes a serial number from the device's clock, so a point in time is a stream and a number. A
 * thread takes a stream's turn before it submits, and marks it busy while it lets go to talk to the device. It waits
 * for other streams only before it has the turn, which is why streams cannot deadlock. */
#ifndef REEL_RUNTIME_STREAM_H
#define REEL_RUNTIME_STREAM_H

#include "plan/recording.h"
#include "runtime/memory.h"

enum stream_mode { STREAM_EAGER, STREAM_CAPTURE, STREAM_STEP };

struct capture {
    uint64_t number;
    reel_capture_options options;
    struct recording recording;
    bool driver_too;              /* the driver captures the shared stream alongside */
    size_t bytes_held;            /* in scratch and uploads made for it */
    ARRAY(struct memory *) spare; /* its released scratch, oldest first; held */
    size_t open_spans;
    pthread_t thread; /* that began the driver's capture */
};

struct steps {
    struct recording pending; /* ops that count as queued */
    size_t op_count;          /* since the step began */
    size_t open_spans;        /* that began in the latest step */
    size_t cache_limit, cache_bytes;
    ARRAY(struct kept *) kept;
    uint64_t *seen;     /* hashes of what has run eagerly */
    uint64_t recent[8]; /* hashes of the contents that lately took many patches */
    size_t recent_count;
};

struct stream {
    struct object object;
    struct queue *queue;
    uint32_t slot; /* in device->streams */
    uint64_t number;
    bool shared, wrapped, released;

    uint64_t last, queued, done; /* the latest serial that is taken; that the device has; that has finished */
    bool busy;
    size_t visitors;            /* threads that have let go while they wait for it, and may hold no reference */
    size_t awaited;             /* threads that wait for `queued`; the next submission lets them go first */
    ARRAY(struct mark *) marks; /* oldest first */
    bool wants_mark;            /* someone is likely to ask for the point after the work in hand */

    ARRAY(uint64_t) waited;        /* for each other stream's slot, the point that this one is already behind */
    uint64_t revocations, skipped; /* see order.c */

    enum stream_mode mode;
    struct failure failure; /* of the capture or step */
    struct capture capture;
    struct steps steps;
    struct pool scratch, staging;
    struct stamps *stamps;
    struct open_spans *open_spans; /* the observer's; freed with free() */
};

extern const struct object_class rl_stream_class;

/* The body of a public function that queues work. */
#define RETURN_OP(stream, work) RETURN_CALL((stream).id, &rl_stream_class, ENTER_STICKS, work)

/* ---- stream.c ---- */

/* Takes the queue over, also on failure. */
reel_status rl_stream_create(struct device *device, struct queue *queue, const reel_stream_options *options,
                             bool wrapped, reel_stream *out);
COLD reel_status rl_stream_refuse(const struct stream *stream);
/* Makes the failure stick, if a capture or a step is open. */
void rl_stream_break(struct stream *stream, const char *call, reel_status status);
/* REEL_CAPTURE_FAILED in a capture; `what` is as in "a sync". */
reel_status rl_stream_outside_capture(const struct stream *stream, const char *what);

static inline reel_status rl_stream_check(const struct stream *stream) {
    return stream->failure.status || stream->released ? rl_stream_refuse(stream) : REEL_OK;
}

/* ---- Points in time (points.c) ---- */

static inline uint64_t rl_take_serial(struct stream *stream) {
    uint64_t serial = ++stream->object.device->clock;
    /* An idle stream has passed all that came before, and must not hold up what was released meanwhile. */
    if (stream->done == stream->last) stream->done = stream->queued = serial - 1;
    return stream->last = serial;
}

/* A shared stream may have work that Reel has not seen; this gives it a serial. */
void rl_count_raw_work(struct stream *stream);
reel_status rl_stream_mark(struct stream *stream); /* records a fence behind what is queued, if there is none */
reel_status rl_stream_poll(struct stream *stream); /* brings `done` up to date, and sees that it will go on */
void rl_stream_passed(struct stream *stream, uint64_t serial);
/* Makes `stream` wait for a point of `other` that is queued. */
reel_status rl_stream_follow(struct stream *stream, struct stream *other, uint64_t serial);
void rl_stream_note_wait(struct stream *stream, const struct stream *other, uint64_t serial);
/* These let go. */
void rl_await_queued(struct stream *stream, uint64_t serial);
reel_status rl_await_done(struct stream *stream, uint64_t serial);
/* Waits for all streams. Without `patient` it passes over work that a busy stream has not queued yet. */
reel_status rl_device_drain(struct device *device, bool patient);
void rl_stream_abandon(struct stream *stream); /* counts all its work as done */
void rl_marks_free_spare(struct device *device);

/* ---- Order between streams (order.c) ---- */

struct work {
    const struct op *ops;
    size_t count;
    struct tracker *own; /* written besides the ops' ranges, or NULL */
};

/* No other stream has used it. */
static inline bool rl_is_private(const struct tracker *tracker, const struct stream *stream) {
    return tracker->uses.count == 1 && tracker->uses.items[0].slot == stream->slot;
}

/* Makes the stream wait for conflicting work on others. If some is not queued yet it lets go until it is, and sets
 * `again`. */
reel_status rl_order(struct stream *stream, const struct work *work, bool *again);
/* After rl_order, without letting go in between. A `standing` claim also covers later launches that skip both. */
void rl_claim(struct stream *stream, const struct work *work, uint64_t serial, bool standing);
reel_status rl_await_tracker(struct device *device, struct tracker *tracker); /* lets go */
bool rl_tracker_is_idle(const struct device *device, const struct tracker *tracker);
reel_status rl_tracker_merge(struct device *device, struct tracker *into, struct tracker *from);

/* ---- Submitting (submit.c) ---- */

/* Waits until no other thread uses the stream. True if it let go. */
bool rl_await_turn(struct stream *stream);
/* The same, and with an open step's ops queued, so that the caller may talk to the queue. Lets go. */
reel_status rl_stream_settle(struct stream *stream, const char *what);
reel_status rl_check_not_captured(struct stream *stream); /* by someone else, through the driver */
/* Whether ops are kept for a step's launch. */
bool rl_stream_defers(const struct stream *stream);
/* Ends a stretch of being busy, with everything up to `last` queued. Gives `status`, that of the work. */
reel_status rl_stream_finish(struct stream *stream, reel_status status);
/* Records or queues one op and its body. `runner` may be NULL. Lets go. */
reel_status rl_submit(struct stream *stream, const struct op *op, struct runner *runner);
reel_status rl_defer(struct stream *stream, const struct work *work); /* after rl_order */

/* ---- Running ops one by one, on a busy stream (run.c). These let go ---- */

reel_status rl_run_op(struct stream *stream, const struct op *op, struct runner *runner);
/* Conditionals are decided on the host. */
reel_status rl_run_ops(struct stream *stream, const struct op *ops, size_t count, struct runner *runner);
/* Waits for the stream, and copies. */
reel_status rl_read_back(struct stream *stream, void *to, const void *from, size_t size);

/* ---- Captures (capture.c) and steps (step.c) ---- */

reel_status rl_capture_add(struct stream *stream, const struct op *ops, size_t count);
void rl_capture_discard(struct stream *stream);
/* Wraps a graph of the driver, for a native op to keep. It is destroyed on failure. */
reel_status rl_native_graph_adopt(struct device *device, void *graph, struct resource **out);

/* Launches the pending ops of a stream that is not busy. Lets go. */
reel_status rl_step_flush(struct stream *stream);
void rl_steps_evict_all(struct stream *stream);
void rl_steps_forget(struct device *device, const struct resource *kept_alive);

static inline bool rl_step_is_full(const struct stream *stream, size_t more_ops) {
    enum { MAX_PENDING_OPS = 1 << 16, MAX_PENDING_BYTES = 64 << 20 };
    const struct recording *pending = &stream->steps.pending;
    return pending->ops.count + more_ops > MAX_PENDING_OPS || pending->bytes > MAX_PENDING_BYTES;
}

/* ---- Stamps (stamps.c) ---- */

/* A launch's stamps pair with each other, since a step may be cut in the middle of a span. Other values are the
 * observer's. */
enum { STAMP_END = 1, STAMP_LAUNCH_END = 2, FIRST_OBSERVER_STAMP = 3 };

reel_status rl_stamps_prepare(struct stream *stream); /* lets go */
struct stamp_job rl_stamp_job(const struct stream *stream);
struct op rl_stamp_op(const struct stream *stream, uint32_t what, struct stamp_job *job);
/* A stamp is announced before it is queued, and withdrawn if that fails. */
void rl_stamp_announce(struct stream *stream, uint32_t what);
void rl_stamps_withdraw(struct stream *stream, size_t count);
void rl_stamps_collect(struct stream *stream); /* hands those that are done to the observer */
void rl_stamps_free(struct stream *stream);

#endif
