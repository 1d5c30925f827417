/* A kernel op as the driver takes it, on a stream or in a node. */
#ifndef REEL_CUDA_LAUNCH_H
#define REEL_CUDA_LAUNCH_H

#include "cuda/program.h"

enum { INLINE_PARAMETERS = 32 };

/* A launch as the driver takes it. It points into the op and into itself. */
struct kernel_launch {
    CUDA_KERNEL_NODE_PARAMS parameters;
    CUlaunchAttribute attributes[2];
    unsigned attribute_count;
    uint32_t trigger;
    void *pointers[INLINE_PARAMETERS];
};

/* Without a node, it is the kernel as the user gave it. */
reel_status rl_launch_describe(const struct op *op, const struct node *node, struct kernel_launch *out);
/* Frees what the description took, and names the kernel in a failure. */
reel_status rl_launch_finish(struct kernel_launch *launch, const struct op *op, reel_status status);
reel_status rl_launch_op(CUstream stream, const struct op *op);
reel_status rl_launch_copy(const struct gpu *gpu, CUstream stream, void *to, const void *from, size_t size);

#endif
