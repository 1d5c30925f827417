/* Submitting a graph to a stream. */
#ifndef REEL_RUNTIME_GRAPH_LAUNCH_H
#define REEL_RUNTIME_GRAPH_LAUNCH_H

#include "runtime/graph/state.h"
#include "runtime/stream/stream.h"

/* What is done with a graph in its turn, once its replay is up to date. It may begin a caller's own struct. */
struct graph_action {
    UNLOCKS reel_status (*run)(const struct graph_action *action, struct ticket *ticket, struct graph *graph);
    bool runs_ops; /* so it claims their buffers, and counts as a launch */
    bool may_be_recorded;
};

UNLOCKS reel_status rl_graph_submit(struct stream *stream, reel_graph handle, const struct graph_action *action);

#endif
