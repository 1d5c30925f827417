/* Making shapes, and checking them against a kernel. */
#include "ir/shape.h"

#include "base/arguments.h"

enum { MAX_BLOCK_Z = 64 };

reel_shape reel_cover(size_t items, uint32_t block_threads) {
    size_t blocks = block_threads ? items / block_threads + (items % block_threads != 0) : 1;
    return reel_grid((uint32_t)MIN(blocks, (size_t)UINT32_MAX), 1, 1, block_threads, 1, 1);
}

reel_shape reel_grid(uint32_t grid_x, uint32_t grid_y, uint32_t grid_z, uint32_t block_x, uint32_t block_y,
                     uint32_t block_z) {
    return (reel_shape){.grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}};
}

/* A shape with a named grid has the name's address in its first two reserved words, and this in the third. */
enum { NAMED_GRID_MARK = 0x64697267 };

reel_shape reel_named_grid(const char *name, reel_shape shape) {
    memcpy(shape.reserved, (const void *)&name, sizeof name);
    shape.reserved[2] = NAMED_GRID_MARK;
    return shape;
}

reel_status rl_take_grid_name(reel_shape *shape, const char **out) {
    *out = NULL;
    if (shape->reserved[2] != NAMED_GRID_MARK) return REEL_OK;
    memcpy((void *)out, shape->reserved, sizeof *out);
    memset(shape->reserved, 0, sizeof shape->reserved);
    return rl_check_name("the grid's name", *out);
}

static bool differs(const uint32_t required[3], const uint32_t given[3]) {
    return required[0] && memcmp(required, given, 3 * sizeof *given) != 0;
}

reel_status rl_check_required_shape(const struct kernel *kernel, const reel_shape *shape) {
    const uint32_t *block = kernel->required.block, *cluster = kernel->required.cluster, *grid = shape->grid;
    bool has_cluster = shape->cluster[0] | shape->cluster[1] | shape->cluster[2];
    if (differs(block, shape->block) && rl_extent_size(shape->block) != 1)
        return FAIL(
            REEL_INVALID,
            "kernel \"%s\" requires blocks of %u x %u x %u threads, by __block_size__ or .reqntid, but was given "
            "%u x %u x %u",
            kernel->name, block[0], block[1], block[2], shape->block[0], shape->block[1], shape->block[2]);
    if (has_cluster && differs(cluster, shape->cluster))
        return FAIL(REEL_INVALID,
                    "kernel \"%s\" requires clusters of %u x %u x %u blocks, but was given %u x %u x %u; the shape's "
                    "cluster may be left 0",
                    kernel->name, cluster[0], cluster[1], cluster[2], shape->cluster[0], shape->cluster[1],
                    shape->cluster[2]);
    if (!has_cluster && !cluster[0]) return REEL_OK;
    if (has_cluster) cluster = shape->cluster;
    for (int i = 0; i < 3; i++)
        if (!cluster[i] || grid[i] % cluster[i])
            return FAIL(REEL_INVALID,
                        "kernel \"%s\": a cluster of %u x %u x %u blocks must divide the grid of %u x %u x %u blocks",
                        kernel->name, cluster[0], cluster[1], cluster[2], grid[0], grid[1], grid[2]);
    if (kernel->max_cluster_blocks && rl_extent_size(cluster) > kernel->max_cluster_blocks)
        return FAIL(REEL_INVALID,
                    "kernel \"%s\": a cluster on this GPU has at most %u blocks, but %u x %u x %u were given",
                    kernel->name, kernel->max_cluster_blocks, cluster[0], cluster[1], cluster[2]);
    return REEL_OK;
}

reel_status rl_check_shape(const reel_shape *shape, const struct kernel *kernel, uint32_t max_shared_bytes) {
    const uint32_t *grid = shape->grid, *block = shape->block;
    if (grid[0] > MAX_GRID_X || grid[1] - 1 >= MAX_GRID_YZ || grid[2] - 1 >= MAX_GRID_YZ)
        return FAIL(REEL_INVALID,
                    "kernel \"%s\" takes a grid from 0 x 1 x 1 to %d x %d x %d, but was given %u x %u x %u",
                    kernel->name, MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ, grid[0], grid[1], grid[2]);
    if (kernel->required.block[0] | kernel->required.cluster[0] | shape->cluster[0] | shape->cluster[1] |
        shape->cluster[2])
        TRY(rl_check_required_shape(kernel, shape));
    uint32_t most = kernel->max_block_threads;
    if (block[0] - 1 >= most || block[1] - 1 >= most || block[2] - 1 >= MAX_BLOCK_Z || rl_block_threads(shape) > most)
        return FAIL(REEL_INVALID,
                    "kernel \"%s\" takes blocks of 1 to %u threads, at most %d of them along z, but was "
                    "given %u x %u x %u",
                    kernel->name, most, MAX_BLOCK_Z, block[0], block[1], block[2]);
    if ((uint64_t)shape->shared_bytes + kernel->static_shared_bytes > max_shared_bytes)
        return FAIL(REEL_INVALID,
                    "kernel \"%s\" has %u bytes of static shared memory and was given %u of dynamic, but "
                    "the limit for both is %u",
                    kernel->name, kernel->static_shared_bytes, shape->shared_bytes, max_shared_bytes);
    if (shape->reserved[0] | shape->reserved[1] | shape->reserved[2])
        return FAIL(REEL_INVALID, "the shape's reserved words must be 0, but are %u, %u and %u", shape->reserved[0],
                    shape->reserved[1], shape->reserved[2]);
    if (shape->flags)
        TRY(rl_check_flags("the shape's flags", shape->flags, REEL_LAUNCH_COOPERATIVE | REEL_LAUNCH_DEPENDENT));
    return REEL_OK;
}
