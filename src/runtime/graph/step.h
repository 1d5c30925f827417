/* Steps. */
#ifndef REEL_RUNTIME_GRAPH_STEP_H
#define REEL_RUNTIME_GRAPH_STEP_H

#include "ir/recording.h"
#include "runtime/stream/stream.h"

/* Records or queues a conditional and its bodies. Only a graph can hold one, so eagerly it is a step of its own. */
UNLOCKS reel_status rl_submit_conditional(struct stream *stream, const struct recording *recording);

#endif
