/* Making a graph. */
#ifndef REEL_RUNTIME_GRAPH_GRAPH_H
#define REEL_RUNTIME_GRAPH_GRAPH_H

#include "runtime/graph/state.h"

/* Takes the recording over, also on failure. */
UNLOCKS reel_status rl_graph_create(struct device *device, struct recording recording,
                                    const reel_capture_options *options, size_t bytes_held, reel_graph *out);

#endif
