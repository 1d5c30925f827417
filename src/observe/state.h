/* What is observed of one device. The device's lock guards all of it. */
#ifndef REEL_OBSERVE_STATE_H
#define REEL_OBSERVE_STATE_H

#include "base/format.h"
#include "base/limits.h"
#include "base/map.h"
#include "runtime/core/callback.h"
#include "runtime/core/observer.h"
#include "runtime/graph/replay.h"
#include "runtime/stream/submit.h"

/* ---- What stamps are of (names.c) ---- */

enum { MAX_NAMES = 4096 /* of spans, and again of launches */ };

/* Ends a span without a sample. */
enum { STAMP_ABANDONED = FIRST_OBSERVER_STAMP, FIRST_NAME_STAMP };

/* It stays at its address until the device is closed. Times are in nanoseconds. */
struct name {
    struct name *next; /* with the same hash */
    uint32_t stamp;
    const char *launch_kind; /* NULL for a span */
    uint64_t count, dropped, last, total, min, max;
    char text[];
};

struct names {
    ARRAY(struct name *) all; /* by stamp */
    struct map by_hash;
    size_t spans, launches;
};

struct name *rl_name_find(const struct names *names, const char *launch_kind, const char *text);
reel_status rl_name_intern(struct names *names, const char *launch_kind, const char *text, struct name **out);
struct name *rl_name_of(const struct names *names, uint32_t stamp); /* NULL for a stamp that ends something */
void rl_names_free(struct names *names);

/* ---- Pairing stamps (samples.c) ---- */

/* Graphs that are launched inside spans nest further than a stream or a capture may by itself. */
enum { MAX_OPEN_SPANS = 128 };

struct sample {
    struct name *name;
    uint64_t begin, end; /* on the device's clock; 0 if lost */
};

struct open_spans {
    /* As the user queues them, outside captures. See spans.c for the last two. */
    size_t queued, refused, abandoned;
    /* How many of the first began in the step with this number. */
    size_t in_step;
    uint64_t step;
    /* NVTX's, for those and then for a capture's. */
    size_t range_count;
    uint64_t ranges[2 * MAX_NESTING];
    /* As the device passes them. */
    size_t depth;
    struct sample spans[MAX_OPEN_SPANS], launch;
    size_t depth_at_launch;
    bool launch_cuts_span;
};

struct stamps {
    struct buffer *count, *ring;
    uint64_t announced, collected;
    struct expected_stamp {
        uint64_t serial;
        uint32_t what;
    } expected[STAMP_RING];
};

/* A stream has these from its first span or traced launch on. */
struct stream_observations {
    struct stream *stream;
    struct open_spans spans;
    uint64_t tracks_named[2][2]; /* for each kind of trace and track, the `began` of the trace that has its name */
    struct stamps stamps;
};

/* The stream's next stamp, in order. `time` is 0 if it was lost. */
void rl_stamp_arrived(struct stream_observations *observations, uint32_t what, uint64_t time);
UNLOCKS void rl_samples_poll(struct device *device); /* takes in what has finished, without waiting */

/* ---- Stamps (stamps.c) ---- */

/* This also gives the stream its observations, which the rest need. */
UNLOCKS reel_status rl_get_stamp_job(struct timeline *timeline, struct stamp_job *out);
struct op rl_stamp_op(const struct timeline *timeline, uint32_t what, struct stamp_job *job);
UNLOCKS reel_status rl_queue_stamp(struct ticket *ticket, uint32_t what);
UNLOCKS reel_status rl_launch_with_stamps(struct ticket *ticket, const struct replay *replay,
                                          const struct object *graph);
void rl_collect_stamps(struct timeline *timeline);
void rl_forget_stream(struct timeline *timeline);

/* ---- Queueing spans (spans.c) ---- */

void rl_abandon_spans(struct stream *stream);

/* ---- The sink (sink.c) ---- */

struct sink {
    struct deferred deferred;
    void (*function)(const char *name, double seconds, void *user);
    void *user;
    ARRAY(struct sample) backlog;
    size_t next;              /* in the backlog */
    uint64_t offered, served; /* samples so far */
    struct fifo_lock turn;
    bool running;
    pthread_t thread; /* that runs it */
};

static inline double rl_seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / 1e9;
}

bool rl_sink_offer(struct device *device, const struct sample *sample); /* false if there is no room */
UNLOCKS void rl_sink_catch_up(struct device *device);

/* ---- Traces (trace.c) ---- */

struct trace {
    bool active;
    struct text events; /* each begins with a comma */
    uint64_t began;     /* on the host's clock */
    uint64_t origin;    /* on the device's; 0 before the first event */
    uint64_t dropped;
    unsigned process;
};

/* The trace that REEL_TRACE asks for. */
struct file_trace {
    struct deferred deferred;
    struct trace trace;
    struct failure failure;
};

reel_status rl_traces_open(struct device *device);
reel_status rl_traces_close(struct device *device);
/* A sample that overlaps others without nesting goes `aside`, to a second track. */
void rl_traces_add(struct stream_observations *observations, const struct sample *sample, bool aside);
uint32_t rl_launch_stamp(struct device *device, const char *kind, const char *label);

/* ---- Check mode (check.c) ---- */

/* The host's copies of buffers that no op is using now; the latest comes last. See check_mirror.c. */
struct mirrors {
    ARRAY(struct mirror *) idle;
    size_t bytes; /* of those */
    size_t taken; /* how many more are in use */
};

void rl_mirrors_free(struct mirrors *mirrors);

UNLOCKS reel_status rl_check_op(struct timeline *timeline, const struct op *op);
/* Has the effect of a launch. `runner` may be NULL. A failure names the op by its number in the graph. */
UNLOCKS reel_status rl_run_op_by_op(struct ticket *ticket, const struct replay *replay, const struct object *graph,
                                    struct op_runner *runner);

/* As in struct observer (check_strays.c). */
reel_status rl_note_stray(const struct timeline *timeline, const struct op *op);
reel_status rl_check_strays(struct strays *strays, const struct op *ops, size_t count);

struct observations {
    struct names names;
    struct sink sink;
    struct trace trace;
    struct file_trace file;
    struct mirrors mirrors;
};

#endif
