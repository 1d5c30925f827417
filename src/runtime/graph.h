/* Graphs: a finished recording, its replay, and the changes that the next launch makes to both. */
#ifndef REEL_RUNTIME_GRAPH_H
#define REEL_RUNTIME_GRAPH_H

#include "runtime/replay.h"

struct binding {
    uintptr_t captured;
    size_t size;
    struct place replacement; /* held */
};

struct name_use {
    const struct named *named;
    uint32_t op;
};

struct graph {
    struct object object;
    struct recording recording; /* as it stands: set and bind change it in place */
    reel_capture_options options;
    struct replay *replay;
    struct tracker *tracker; /* orders its launches */
    bool busy;               /* a thread has let go while it uses the ops or the replay */
    bool has_native;
    size_t bytes_held;
    uint64_t launches, patches, rebuilds;

    /* Its buffers are claimed for good while that stream's count of revocations stays at this. */
    uint64_t claimed_on, claimed_revocations;

    ARRAY(uint32_t) stamps;
    uint64_t stamps_aimed_at; /* a stream's number */
    struct replay *unstamped; /* see rl_graph_lend; or NULL */
    bool unstamped_is_current;

    ARRAY(struct name_use) names; /* sorted */
    ARRAY(uint32_t) changed;      /* the ops with OP_UNKNOWN, whose nodes are behind; has room for all */
    ARRAY(struct binding) bindings;
    ARRAY(struct range) recorded; /* from the first bind on: all ranges as recorded, held */
    bool bindings_pending, ranges_changed;
    bool patched; /* since the replay's build: a patch reaches the driver's executable, but not its source graph */
};

extern const struct object_class rl_graph_class;

/* ---- graph.c ---- */

/* Takes the recording over, also on failure. Lets go. */
reel_status rl_graph_create(struct device *device, struct recording recording, const reel_capture_options *options,
                            size_t bytes_held, reel_graph *out);
/* Waits until no other thread uses it. True if it let go. */
bool rl_graph_await(struct graph *graph);
/* Has the effect of one launch, with each op given to `runner`. Lets go. */
reel_status rl_graph_run(struct stream *stream, reel_graph handle, struct runner *runner);

/* ---- change.c ---- */

reel_status rl_graph_index(struct graph *graph);
/* Puts the bindings into the ops, if they hold together. */
reel_status rl_graph_apply_bindings(struct graph *graph);
void rl_graph_aim_stamps(struct graph *graph, const struct stream *stream);
void rl_graph_free_changes(struct graph *graph);

/* ---- refresh.c ---- */

/* Brings the replay of a busy graph into line with its ops. Lets go. */
reel_status rl_graph_refresh(struct graph *graph);
/* Waits for the graph, applies its bindings and refreshes it. Lets go. */
reel_status rl_graph_bring_up_to_date(struct graph *graph);
/* For other code to look at and launch: a replay that is up to date and was never patched. A stamp writes to a stream,
 * which would not expect it and may be gone, so a graph with stamps lends a second build, in which they do nothing.
 * Lets go. */
reel_status rl_graph_lend(struct graph *graph, const struct replay **out);

#endif
