/* Named values and bindings, which edit a graph's recording in place. */
#ifndef REEL_RUNTIME_GRAPH_CHANGE_H
#define REEL_RUNTIME_GRAPH_CHANGE_H

#include "runtime/graph/state.h"

/* Checks the bindings together. Whoever takes the graph's ops calls this first. */
reel_status rl_graph_check_bindings(struct graph *graph);
/* Makes its stamps write to a stream's ring. */
reel_status rl_graph_set_stamp_job(struct graph *graph, struct stamp_job job);
void rl_graph_free_changes(struct graph *graph);

#endif
