/* What a follower must know of a graph without importing it. The graph has no obstacle to an import, and its context is
 * current. */
#ifndef REEL_RUN_SURVEY_H
#define REEL_RUN_SURVEY_H

#include "cuda/driver.h"

/* Of the handles of its nodes, and of its edges. */
reel_status rl_hash_topology(CUgraph graph, uint64_t *out);
/* These two look into child graphs too. `handle` is a CUmodule or a CUlibrary. */
reel_status rl_has_clusters(CUgraph graph, bool *out);
reel_status rl_has_kernel_from(CUgraph graph, const void *handle, bool *out);

#endif
