/* Native ops keep graphs of the driver. */
#ifndef REEL_RUNTIME_GRAPH_NATIVE_H
#define REEL_RUNTIME_GRAPH_NATIVE_H

#include "runtime/core/state.h"

/* Makes an object of a graph of the driver, for a native op to keep. It takes the graph over, also on failure. */
UNLOCKS reel_status rl_native_graph_adopt(struct device *device, struct native_op *native, struct resource **out);
/* The same, with an op that declares nothing. Drop its `keeps` afterwards. */
UNLOCKS reel_status rl_native_barrier(struct device *device, struct native_op *native, const char *call,
                                      struct op *out);

#endif
