/* Tracing each value of a flow graph back to the pointers that it is made from. */
#ifndef REEL_PTX_FOOTPRINT_BASES_H
#define REEL_PTX_FOOTPRINT_BASES_H

#include "ptx/footprint/flow.h"

/* The bit after those of the bases stands for shared and local memory, and for the arguments themselves. */
#define PRIVATE_BASE ((uint64_t)1 << PTX_MAX_BASES)

struct derivation {
    uint64_t bases; /* those that enter it unscaled, pointers or not */
    /* How many pointers are summed in it, at least and at most. One that is subtracted counts as -1, so an offset has 0
     * and an address has 1. */
    int8_t fewest, most;
    bool is_reached;
    const char *why; /* an unknown value enters it unscaled, and may be the real base; or NULL */
};

static inline bool rl_has_base(const struct derivation *derivation) {
    return !derivation->why && derivation->fewest == 1 && derivation->most == 1;
}

/* Numbers the flow's bases, and lists them in the facts. */
void rl_flow_list_bases(struct flow *flow, struct ptx_kernel_facts *facts);
/* `pointers` has a bit for each base that is one. `derivations` has room for each op. */
void rl_flow_trace(const struct flow *flow, uint64_t pointers, struct derivation *derivations);

#endif
