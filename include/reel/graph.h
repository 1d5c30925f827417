/* Capture and graphs.
 * A capture covers one stream and runs nothing. Reel finds the branches itself, so a sync, a download or an event on
 * that stream is REEL_CAPTURE_FAILED. Of these calls only reel_graph_profile waits for the ops to run, though
 * while a graph is tuned a few of its launches wait a bounded time for the earlier ones. */
#ifndef REEL_GRAPH_H
#define REEL_GRAPH_H

#include "argument.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum reel_capture_state { REEL_CAPTURE_NONE = 0, REEL_CAPTURE_ACTIVE, REEL_CAPTURE_BROKEN } reel_capture_state;
typedef enum reel_native_mode {
    REEL_NATIVE_RELAXED = 0,
    REEL_NATIVE_THREAD_LOCAL,
    REEL_NATIVE_GLOBAL
} reel_native_mode;
/* Each turns off a pass: ops side by side, kernels that start early, or tuning. The first turns off all three.
 * Without early start no kernel's code is changed, so there is no tuning either. */
enum { REEL_PLAN_AS_WRITTEN = 1, REEL_PLAN_NO_BRANCHES = 2, REEL_PLAN_NO_EARLY_START = 4, REEL_PLAN_NO_TUNING = 8 };
/* Raw launches, wrapped kernels and raw work are ordered by what they touch, where Reel can tell. Without it they keep
 * their order. */
enum { REEL_PLAN_INFER = 16 };

typedef struct reel_capture_options {
    uint32_t plan;                /* REEL_PLAN flags; REEL_PLAN=as-written sets the first for a whole process */
    reel_native_mode native_mode; /* how the driver captures native work */
    uint64_t native_flags;        /* for cuGraphInstantiate */
    uint64_t reserved[4];
} reel_capture_options;

typedef struct reel_graph_info {
    size_t ops, nodes, lanes, early_starts; /* of its first plan, which tuning leaves as it is */
    size_t bytes_held;                      /* in scratch, uploads, workspaces and nodes */
    uint64_t launches, patches, rebuilds;   /* so far; a patch is one op's node changed in place */
    uint64_t reserved[4];
} reel_graph_info;

typedef enum reel_tuning_state {
    REEL_TUNING_WAITING = 0, /* for more launches */
    REEL_TUNING_TRYING,      /* compiling or timing other plans */
    REEL_TUNING_SETTLED,     /* also if tuning is off, or there is nothing to try */
} reel_tuning_state;

typedef struct reel_tuning {
    reel_tuning_state state;
    double first_seconds, best_seconds; /* device time of a launch under the first plan and the best; 0 if not timed */
    uint64_t reserved[4];
} reel_tuning;

/* Queues ops on the stream. It may call Reel. */
typedef reel_status (*reel_body)(reel_stream stream, void *user);

/* From here on the stream's ops are recorded. Refused inside a capture or a step. */
reel_status reel_capture_begin(reel_stream stream, const reel_capture_options *options);
/* Always ends the capture. Gives its first failure, or else a graph, which may be empty; a NULL `out` discards it. */
reel_status reel_capture_end(reel_stream stream, reel_graph *out);
/* Begins, calls `body`, and ends. If `body` fails, that is the status, and there is no graph. */
reel_status reel_capture(reel_stream stream, const reel_capture_options *options, reel_body body, void *user,
                         reel_graph *out);
/* Whether the stream is capturing, and whether a failure has stuck to that capture. */
reel_status reel_capture_get_state(reel_stream stream, reel_capture_state *out);

/* Queues the graph's ops. Launches of one graph run one after another, also on different streams. In a capture or a
 * step its ops are taken in as they stand now, names included. */
reel_status reel_graph_launch(reel_stream stream, reel_graph graph);
/* Prepares the next launch with the changes so far, and runs nothing. In a capture it is REEL_CAPTURE_FAILED. */
reel_status reel_graph_upload(reel_stream stream, reel_graph graph);

/* The next three hold from the next launch on; those already queued are unchanged. No capture records them, and after a
 * failure the graph is as it was. */

/* Changes every reel_named value of that name to one of the same size. An unknown name is REEL_NOT_FOUND. */
reel_status reel_graph_set(reel_graph graph, const char *name, reel_arg value);
/* Changes every reel_named_grid of that name. It counts blocks, and must have one at least. */
reel_status reel_graph_set_grid(reel_graph graph, const char *name, uint32_t x, uint32_t y, uint32_t z);
/* Puts `replacement` in the place of `captured`, which is always the range as recorded; slices of it follow. The launch
 * checks all bindings together. A buffer that a host call, a native op or reel_also names cannot be bound. */
reel_status reel_graph_bind(reel_graph graph, reel_buffer captured, reel_buffer replacement);

/* Its sizes and counts. A set or a bind shows after the next launch. */
reel_status reel_graph_get_info(reel_graph graph, reel_graph_info *out);
/* How far Reel has come in rewriting its kernels. Only launches take that further. */
reel_status reel_graph_get_tuning(reel_graph graph, reel_tuning *out);
/* Its plan for Graphviz, as text to free(). */
reel_status reel_graph_dot(reel_graph graph, char **out_text);
/* What Reel did to the graph, what it left alone and why, and what you could change, as text to free(). */
reel_status reel_graph_explain(reel_graph graph, char **out_text);
/* Has the effect of one launch, run op by op, and blocks for it. Gives their times as text to free(). In a capture it
 * is REEL_CAPTURE_FAILED. */
reel_status reel_graph_profile(reel_stream stream, reel_graph graph, char **out_text);

#ifdef __cplusplus
}
#endif

#endif
