/* Kernels that must be declined, each for its own reason. */
#include "portable.h"

#include <cooperative_groups.h>

KERNEL whole_grid(float *out, const float *in, int n) {
    out[item()] = in[far_item(n)] * 0.5f;
    cooperative_groups::this_grid().sync();
    float other = out[far_item(n)];
    cooperative_groups::this_grid().sync();
    out[item()] += other * 0.25f + 1;
}

KERNEL __cluster_dims__(2, 1, 1) clustered(float *out, const float *in, int n) {
    out[item()] = in[far_item(n)] * 0.5f + cooperative_groups::this_cluster().block_rank();
}

static __device__ float half_of(const float *at) {
    return __ldg(at) * 0.5f;
}

static __device__ float quarter_of(const float *at) {
    return __ldg(at) * 0.25f;
}

__device__ float (*fractions[2])(const float *) = {half_of, quarter_of};

KERNEL through_pointer(float *out, const float *in, int n) {
    out[item()] = fractions[item() % 2](in + far_item(n)) + 1;
}
