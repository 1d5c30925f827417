/* Describing and launching a kernel. */
#include "cuda/launch.h"

#include "ptx/early.h"

static unsigned describe_attributes(const reel_shape *shape, CUlaunchAttribute *attributes) {
    unsigned count = 0;
    if (shape->flags & REEL_LAUNCH_COOPERATIVE) {
        attributes[count] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
        attributes[count++].value.cooperative = 1;
    }
    if (shape->cluster[0]) {
        attributes[count] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
        memcpy(&attributes[count++].value.clusterDim, shape->cluster, sizeof shape->cluster);
    }
    return count;
}

static void count_clusters(const uint32_t cluster[3], CUDA_KERNEL_NODE_PARAMS *parameters) {
    parameters->gridDimX /= cluster[0];
    parameters->gridDimY /= cluster[1];
    parameters->gridDimZ /= cluster[2];
}

reel_status rl_launch_describe(const struct op *op, const struct node *node, struct kernel_launch *out) {
    const struct cuda_kernel *kernel = (const struct cuda_kernel *)op->kernel;
    const reel_shape *shape = &op->shape;
    uint32_t count = kernel->base.parameter_count;
    void **pointers = out->pointers;
    if (count >= COUNT_OF(out->pointers)) TRY(NEW(pointers, count + 1));
    for (uint32_t i = 0; i < count; i++) pointers[i] = (char *)op->bytes + kernel->base.parameters[i].offset;
    pointers[count] = &out->trigger; /* only the early copy has this parameter */
    out->trigger = node ? node->trigger | (node->keeps_wait ? PTX_KEEPS_WAIT : 0) : TRIGGER_AT_END;
    out->parameters =
        (CUDA_KERNEL_NODE_PARAMS){.func = node && rl_needs_early_copy(op, node) ? kernel->early : kernel->plain,
                                  .gridDimX = shape->grid[0],
                                  .gridDimY = shape->grid[1],
                                  .gridDimZ = shape->grid[2],
                                  .blockDimX = shape->block[0],
                                  .blockDimY = shape->block[1],
                                  .blockDimZ = shape->block[2],
                                  .sharedMemBytes = shape->shared_bytes,
                                  .kernelParams = pointers};
    if (kernel->base.required.grid_counts_clusters) count_clusters(kernel->base.required.cluster, &out->parameters);
    if (kernel->base.may_overflow_stack) rl_suspect_stack(kernel->base.name);
    out->attribute_count = describe_attributes(shape, out->attributes);
    return REEL_OK;
}

COLD static reel_status name_kernel(const struct op *op, reel_status status) {
    const uint32_t *grid = op->shape.grid, *block = op->shape.block;
    if (status == REEL_DEVICE_LOST) return status; /* a fault is earlier work's */
    return FAIL(status, "kernel \"%s\" with %u x %u x %u blocks of %u x %u x %u threads: %s", op->kernel->name, grid[0],
                grid[1], grid[2], block[0], block[1], block[2], rl_cause());
}

reel_status rl_launch_finish(struct kernel_launch *launch, const struct op *op, reel_status status) {
    if (launch->parameters.kernelParams != launch->pointers) free(launch->parameters.kernelParams);
    return status == REEL_OK ? status : name_kernel(op, status);
}

static reel_status launch_described(CUstream stream, struct kernel_launch *launch) {
    const CUDA_KERNEL_NODE_PARAMS *p = &launch->parameters;
    CUlaunchConfig config = {p->gridDimX,  p->gridDimY,       p->gridDimZ, p->blockDimX,       p->blockDimY,
                             p->blockDimZ, p->sharedMemBytes, stream,      launch->attributes, launch->attribute_count};
    return CU(LaunchKernelEx, &config, p->func, p->kernelParams, NULL);
}

reel_status rl_launch_op(CUstream stream, const struct op *op) {
    struct kernel_launch launch;
    TRY(rl_launch_describe(op, NULL, &launch));
    return rl_launch_finish(&launch, op, launch_described(stream, &launch));
}

reel_status rl_launch_copy(const struct gpu *gpu, CUstream stream, void *to, const void *from, size_t size) {
    enum { BLOCK = 256, BYTES_FOR_A_BLOCK = 16 * BLOCK };
    struct copy_job job = {to, from, size};
    size_t blocks = MIN(size / BYTES_FOR_A_BLOCK + 1, gpu->backend.traits.resident_threads / BLOCK);
    return rl_launch_op(stream, &(struct op){.bytes = &job,
                                             .kernel = gpu->backend.builtins[BUILTIN_COPY],
                                             .shape = {.grid = {(uint32_t)blocks, 1, 1}, .block = {BLOCK, 1, 1}}});
}
