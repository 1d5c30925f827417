/* The footprint of one launch, from its kernel's flow graph. */
#ifndef REEL_PTX_FOOTPRINT_EXTENTS_H
#define REEL_PTX_FOOTPRINT_EXTENTS_H

#include "ptx/footprint/bases.h"

/* Some of a launch's blocks: those from `first` to `last` along each axis. */
struct block_box {
    uint32_t first[3], last[3];
};

static inline struct block_box rl_whole_grid(const struct ptx_launch *launch) {
    return (struct block_box){.last = {launch->grid[0] - 1, launch->grid[1] - 1, launch->grid[2] - 1}};
}

/* For one footprint, or for one end of a search for a witness. It takes some tenths of a second. */
enum { FLOW_MAX_WORK = 1 << 22 };

/* `derivations` are those for the launch's pointers, which include the variables. Each op and each use of a constraint
 * takes 1 from `work_left`. Once that is 0, conditions no longer narrow the extents. */
reel_status rl_flow_extents(const struct flow *flow, const struct derivation *derivations,
                            const struct ptx_launch *launch, struct block_box box, size_t *work_left,
                            struct ptx_footprint *out);

#endif
