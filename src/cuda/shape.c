/* The driver tells a kernel's required cluster, but neither its required block nor whether its grid counts clusters.
 * Without PTX, Reel learns those from the nodes that the driver refuses, which takes microseconds and runs nothing. */
#include "cuda/shape.h"

#include "base/limits.h"
#include "ir/shape.h"

enum { WARP = 32, FIRST_DRIVER_WITH_GRIDS_OF_CLUSTERS = 13000 };

struct required_shape rl_shape_in_ptx(const struct ptx_function *function) {
    struct required_shape required = {.grid_counts_clusters =
                                          function->blocks_are_clusters && function->required_cluster[0]};
    memcpy(required.block, function->required_threads, sizeof required.block);
    memcpy(required.cluster, function->required_cluster, sizeof required.cluster);
    return required;
}

/* ---- Clusters ---- */

/* The limit is the chip's. The driver does not tell it for every kernel, so Reel's own stand for the others. */
static uint32_t max_cluster_blocks(const struct gpu *gpu, CUfunction function) {
    const struct kernel *builtin = gpu->backend.builtins[BUILTIN_COPY];
    CUlaunchConfig smallest = {1, 1, 1, 1, 1, .blockDimZ = 1};
    int most = 0;
    if (builtin) return builtin->max_cluster_blocks;
    return rl_cu.OccupancyMaxPotentialClusterSize(&most, function, &smallest) == CUDA_SUCCESS ? (uint32_t)most : 0;
}

/* Clusters of more than 8 blocks are not portable, and take an opt-in that costs other launches nothing. */
static reel_status read_clusters(const struct gpu *gpu, struct cuda_kernel *kernel) {
    static const CUfunction_attribute extents[] = {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                                                   CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                                   CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH};
    TRY(CU(FuncSetAttribute, kernel->plain, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    for (size_t i = 0; i < COUNT_OF(extents); i++) {
        int blocks = 0;
        TRY(CU(FuncGetAttribute, &blocks, extents[i], kernel->plain));
        if (blocks > 0) kernel->base.required.cluster[i] = (uint32_t)blocks;
    }
    kernel->base.max_cluster_blocks = max_cluster_blocks(gpu, kernel->plain);
    return REEL_OK;
}

/* ---- Trying nodes ---- */

struct node_probe {
    CUgraph graph;
    CUfunction function;
    void **arguments;
    uint32_t grid[3];
};

static reel_status try_node(const struct node_probe *probe, const uint32_t block[3], bool *out_is_taken) {
    const uint32_t *grid = probe->grid;
    CUgraphNodeParams parameters;
    CUgraphNode node;
    memset(&parameters, 0, sizeof parameters);
    parameters.type = CU_GRAPH_NODE_TYPE_KERNEL;
    parameters.kernel = (CUDA_KERNEL_NODE_PARAMS){
        probe->function, grid[0], grid[1], grid[2], block[0], block[1], block[2], .kernelParams = probe->arguments};
    CUresult result = rl_cu.GraphAddNode(&node, probe->graph, NULL, NULL, 0, &parameters);
    *out_is_taken = result == CUDA_SUCCESS;
    bool is_refusal = result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_CLUSTER_SIZE ||
                      result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES || result == CUDA_ERROR_NOT_SUPPORTED;
    return is_refusal ? REEL_OK : rl_driver_said("cuGraphAddNode", result);
}

/* Sets `out` to a block of that many threads that the driver takes, if there is one. Rows come first. */
static reel_status try_blocks_of(const struct node_probe *probe, uint32_t threads, uint32_t out[3]) {
    bool is_taken = false;
    for (uint32_t z = 1; z <= threads && !is_taken; z++)
        for (uint32_t y = 1; threads % z == 0 && y <= threads / z && !is_taken; y++) {
            uint32_t block[] = {threads / z / y, y, z};
            if (threads / z % y == 0) TRY(try_node(probe, block, &is_taken));
            if (is_taken) memcpy(out, block, sizeof block);
        }
    return REEL_OK;
}

/* Any kernel takes a block of one thread, which stands for the required one. Most require whole warps. */
static reel_status find_block(const struct node_probe *probe, uint32_t most, uint32_t out[3]) {
    bool takes_one = false, takes_row = false, takes_column = false;
    TRY(try_node(probe, (uint32_t[]){1, 1, 1}, &takes_one));
    TRY(try_node(probe, (uint32_t[]){2, 1, 1}, &takes_row));
    TRY(try_node(probe, (uint32_t[]){1, 2, 1}, &takes_column));
    if (!takes_one || (takes_row && takes_column)) return REEL_OK;
    for (uint32_t threads = WARP; threads <= most && !out[0]; threads += WARP) TRY(try_blocks_of(probe, threads, out));
    for (uint32_t threads = 2; threads <= most && !out[0]; threads++) TRY(try_blocks_of(probe, threads, out));
    return out[0] ? REEL_OK : try_blocks_of(probe, 1, out);
}

/* A grid of 1 is no multiple of a larger cluster, unless it counts clusters. */
static reel_status probe_shape(const struct gpu *gpu, struct node_probe *probe, struct kernel *kernel) {
    struct required_shape *required = &kernel->required;
    for (int i = 0; i < 3; i++) probe->grid[i] = MAX(required->cluster[i], 1U);
    TRY(find_block(probe, kernel->max_block_threads, required->block));
    if (!required->block[0] || rl_extent_size(required->cluster) <= 1 ||
        gpu->driver_version < FIRST_DRIVER_WITH_GRIDS_OF_CLUSTERS)
        return REEL_OK;
    probe->grid[0] = probe->grid[1] = probe->grid[2] = 1;
    return try_node(probe, required->block, &required->grid_counts_clusters);
}

static reel_status ask_driver(const struct gpu *gpu, struct cuda_kernel *kernel) {
    static const unsigned char zeros[MAX_PARAMETER_BYTES];
    struct node_probe probe = {.function = kernel->plain};
    TRY(NEW(probe.arguments, kernel->base.parameter_count + 1));
    for (uint32_t i = 0; i < kernel->base.parameter_count; i++) probe.arguments[i] = (void *)zeros;
    reel_status status = CU(GraphCreate, &probe.graph, 0);
    if (status == REEL_OK) {
        status = probe_shape(gpu, &probe, &kernel->base);
        (void)rl_cu.GraphDestroy(probe.graph);
    }
    free((void *)probe.arguments);
    return status;
}

/* ---- All of it ---- */

static void advise_block(struct cuda_kernel *kernel) {
    struct kernel *base = &kernel->base;
    int blocks = 0, best = 0;
    if (base->required.block[0]) {
        base->max_block_threads = base->best_block_threads = (uint32_t)rl_extent_size(base->required.block);
        return;
    }
    /* The driver has no advice for some kernels. */
    bool advised = rl_cu.OccupancyMaxPotentialBlockSize(&blocks, &best, kernel->plain, NULL, 0, 0) == CUDA_SUCCESS;
    base->best_block_threads = advised && best > 0 ? (uint32_t)best : base->max_block_threads;
}

reel_status rl_kernel_read_shape(const struct gpu *gpu, struct cuda_kernel *kernel, bool has_ptx) {
    if (gpu->compute_capability >= FIRST_CLUSTER_CHIP) TRY(read_clusters(gpu, kernel));
    if (!has_ptx && !kernel->base.required.block[0]) TRY(ask_driver(gpu, kernel));
    advise_block(kernel);
    return REEL_OK;
}
