/* What is observed of one device. The device's lock guards all of it. */
#ifndef REEL_OBSERVE_STATE_H
#define REEL_OBSERVE_STATE_H

#include "base/format.h"
#include "base/limits.h"
#include "runtime/stream.h"

/* ---- What stamps are of (names.c) ---- */

enum { MAX_NAMES = 4096 /* of spans, and again of launches */, NAME_BUCKETS = 256 };

/* Ends a span without a sample. */
enum { STAMP_ABANDONED = FIRST_OBSERVER_STAMP, FIRST_NAME_STAMP };

/* It stays at its address until the device is closed. Times are in nanoseconds. */
struct name {
    struct name *next; /* in its bucket */
    uint32_t stamp;
    const char *launch_kind; /* NULL for a span */
    uint64_t count, dropped, last, total, min, max;
    char text[];
};

struct names {
    ARRAY(struct name *) all; /* by stamp */
    struct name *buckets[NAME_BUCKETS];
    size_t spans, launches;
};

struct name *rl_name_find(const struct names *names, const char *launch_kind, const char *text);
reel_status rl_name_intern(struct names *names, const char *launch_kind, const char *text, struct name **out);
struct name *rl_name_of(const struct names *names, uint32_t stamp); /* NULL for a stamp that ends something */
void rl_names_free(struct names *names);

/* ---- Pairing stamps (samples.c) ---- */

/* Graphs that are launched inside spans nest further than a stream or a capture may by itself. */
enum { MAX_OPEN_SPANS = 128 };

struct interval {
    struct name *name;
    uint64_t begin, end; /* on the device's clock; 0 if lost */
};

struct open_spans {
    /* As the user queues them, outside captures. See spans.c for the last two. */
    size_t queued, refused, abandoned;
    /* NVTX's, for those and then for a capture's. */
    size_t range_count;
    uint64_t ranges[2 * MAX_NESTING];
    /* As the device passes them. */
    size_t depth;
    struct interval spans[MAX_OPEN_SPANS], launch;
    size_t depth_at_launch;
    bool launch_cuts_span;
};

void rl_stamp_arrived(struct stream *stream, uint32_t what, uint64_t time);
void rl_samples_poll(struct device *device); /* takes in what has finished, without waiting */

/* ---- Queueing spans (spans.c) ---- */

void rl_abandon_spans(struct stream *stream);

/* ---- The sink (sink.c) ---- */

struct sink {
    struct deferred deferred;
    bool is_deferred;
    void (*function)(const char *name, double seconds, void *user);
    void *user;
    ARRAY(struct interval) backlog;
    size_t next;              /* in the backlog */
    uint64_t offered, served; /* samples so far */
    bool running;
    pthread_t thread; /* that runs it */
};

static inline double rl_seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / 1e9;
}

bool rl_sink_offer(struct device *device, const struct interval *span); /* false if there is no room */
void rl_sink_catch_up(struct device *device);                           /* lets go */

/* ---- Traces (trace.c) ---- */

struct trace {
    bool active;
    struct text events; /* each begins with a comma */
    uint64_t began;     /* on the host's clock */
    uint64_t origin;    /* on the device's; 0 before the first event */
    uint64_t dropped;
    unsigned process;
    ARRAY(uint64_t) named_tracks; /* two for each stream's slot */
};

/* The trace that REEL_TRACE asks for. */
struct file_trace {
    struct deferred deferred;
    bool is_deferred;
    struct trace trace;
    struct failure failure;
};

reel_status rl_traces_open(struct device *device);
reel_status rl_traces_close(struct device *device);
/* An interval that overlaps others without nesting goes `aside`, to a second track. */
void rl_traces_add(struct stream *stream, const struct interval *interval, bool aside);
uint32_t rl_launch_stamp(struct device *device, const char *kind, const char *label);

/* ---- Check mode (check.c) ---- */

reel_status rl_check_op(struct runner *runner, struct stream *stream, const struct op *op);

struct observations {
    struct names names;
    struct sink sink;
    struct trace trace;
    struct file_trace file;
    struct runner checker;
};

/* Has `run` called at the end of the public call, unless it is due already. */
static inline void rl_defer_once(struct device *device, struct deferred *deferred, bool *is_deferred,
                                 void (*run)(struct device *device, struct deferred *deferred)) {
    if (*is_deferred) return;
    *is_deferred = true;
    *deferred = (struct deferred){device->deferred, run};
    device->deferred = deferred;
}

#endif
