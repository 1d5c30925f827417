/* What a flow graph shows of every launch of its kernel. */
#ifndef REEL_PTX_FOOTPRINT_FACTS_H
#define REEL_PTX_FOOTPRINT_FACTS_H

#include "ptx/footprint/flow.h"

/* `out` has its bases, and zeroed room for the uses of the parameters. */
reel_status rl_flow_find_facts(const struct flow *flow, struct ptx_kernel_facts *out);
/* A bit for each base of the kind. */
uint64_t rl_bases_of_kind(const struct ptx_kernel_facts *facts, unsigned kind);

#endif
