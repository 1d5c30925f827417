/* The search behind rl_ptx_find_witness. */
#ifndef REEL_PTX_FOOTPRINT_WITNESS_H
#define REEL_PTX_FOOTPRINT_WITNESS_H

#include "ptx/footprint/bases.h"

struct witness_query {
    const struct flow *flow;
    const struct ptx_kernel_facts *facts;
    const struct derivation *derivations; /* as for rl_flow_extents */
    const struct ptx_launch *launch;
    const struct ptx_allowance *allowed;
    size_t allowed_count;
};

reel_status rl_flow_find_witness(const struct witness_query *query, struct ptx_witness *out);

#endif
