/* The shapes of launches. */
#ifndef REEL_IR_SHAPE_H
#define REEL_IR_SHAPE_H

#include "base/heap.h"
#include "ir/op.h"

enum { MAX_GRID_X = INT32_MAX, MAX_GRID_YZ = 65535 };

/* It has blocks, and no more than the driver allows. */
static inline bool rl_is_valid_grid(const uint32_t grid[3]) {
    return grid[0] - 1 < MAX_GRID_X && grid[1] - 1 < MAX_GRID_YZ && grid[2] - 1 < MAX_GRID_YZ;
}

static inline uint64_t rl_extent_size(const uint32_t extent[3]) {
    return (uint64_t)extent[0] * extent[1] * extent[2];
}

/* Whether their blocks have the same threads and the same dynamic shared memory. */
static inline bool rl_same_block(const reel_shape *a, const reel_shape *b) {
    return !memcmp(a->block, b->block, sizeof a->block) && a->shared_bytes == b->shared_bytes;
}

/* For the driver, a block of one thread stands for the one that the kernel requires. This spells that out. */
static inline void rl_fill_in_block(const struct kernel *kernel, reel_shape *shape) {
    if (kernel->required.block[0] && rl_extent_size(shape->block) == 1)
        memcpy(shape->block, kernel->required.block, sizeof shape->block);
}

/* Checks the block and the cluster against what the kernel requires, and the cluster against the grid and the chip. */
reel_status rl_check_required_shape(const struct kernel *kernel, const reel_shape *shape);
/* Checks all of a shape that has no name. Its grid may be empty. */
reel_status rl_check_shape(const reel_shape *shape, const struct kernel *kernel, uint32_t max_shared_bytes);
/* Leaves the shape as it was before reel_named_grid. `out` is NULL if it has no name. */
reel_status rl_take_grid_name(reel_shape *shape, const char **out);

#endif
