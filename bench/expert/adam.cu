// Adam for all tensors in one launch, with the arithmetic of `decay` and `apply` in kernels.cu.
#include "expert/parameters.h"
#include "kernels.cuh"

// The compiler fuses the first product of `decay` with its sum, and left to itself would fuse the second one here.
__device__ void update(float gradient, float &first, float &second, float &weight) {
    first = fmaf(.9f, first, .1f * gradient);
    second = fmaf(.9f, second, .1f * (gradient * gradient));
    weight -= 1e-3f * first * rsqrtf(fabsf(second) + 1e-8f);
}

KERNEL adam(const adam_chunk *__restrict__ chunks) {
    adam_chunk chunk = chunks[blockIdx.x];
    int i = threadIdx.x;
    if (i >= chunk.quads) return;
    float4 *firsts = (float4 *)chunk.first, *seconds = (float4 *)chunk.second, *weights = (float4 *)chunk.weight;
    float4 gradient = ((const float4 *)chunk.gradient)[i], first = firsts[i], second = seconds[i], weight = weights[i];
    update(gradient.x, first.x, second.x, weight.x);
    update(gradient.y, first.y, second.y, weight.y);
    update(gradient.z, first.z, second.z, weight.z);
    update(gradient.w, first.w, second.w, weight.w);
    firsts[i] = first;
    seconds[i] = second;
    weights[i] = weight;
}
