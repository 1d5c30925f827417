/* The kernels of the random graphs. Each waits before it touches memory, so that lost order shows on a GPU.
 * With WITHHELD this is a second module, whose PTX Reel is not given. */
#include "kernels.h"

#define KERNEL(name, qualifier)                                                                                        \
    extern "C" __global__ void name(uint32_t *qualifier to, const uint32_t *qualifier from, const uint32_t *extra,     \
                                    uint32_t count, uint32_t salt, uint32_t delay, uint32_t first)
#define FOR_EACH_WORD(i, count)                                                                                        \
    _Pragma("unroll 1") for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (count); i += gridDim.x * blockDim.x)

/* Arithmetic takes the time, since Reel treats a kernel that reads a clock as one that may wait for others. */
__device__ __forceinline__ uint32_t delayed(uint32_t salt, uint32_t rounds) {
#pragma unroll 1
    for (uint32_t i = 0; i < rounds; i++) salt = (salt ^ salt >> 15) * 0x2C1B3C6DU + i;
    return salt;
}

#ifdef WITHHELD
#define mix withheld_mix
#define layer withheld_layer
#endif

/* Its loads are non-coherent ones. */
KERNEL(mix, __restrict__) {
    salt = delayed(salt, delay);
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) to[i] = from[i] * 3 + salt;
}

/* It reads `extra` before its wait, as a layer of a network reads its weights. */
KERNEL(layer, ) {
    asm volatile("griddepcontrol.launch_dependents;");
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, weight = i < count ? extra[i] : 0;
    salt = delayed(salt + weight, delay / 4);
    asm volatile("griddepcontrol.wait;" : "+r"(salt)::"memory");
    salt = delayed(salt, delay);
    if (i < count) to[i] = from[i] * 5 + salt;
}

#ifndef WITHHELD

__device__ uint32_t state[AREA_WORDS];
__constant__ uint32_t weights[AREA_WORDS];

KERNEL(stir, ) {
    salt = delayed(salt, delay);
    FOR_EACH_WORD(i, count) to[i] = to[i] * 7 + salt;
}

KERNEL(gather, ) {
    salt = delayed(salt, delay);
    FOR_EACH_WORD(i, count) to[i] = from[extra[i] % count] + salt;
}

extern "C" __global__ void bundle(struct operands job) {
    uint32_t salt = delayed(job.salt, job.delay);
    FOR_EACH_WORD(i, job.count) job.to[i] = (job.from[i] ^ job.extra[i] * 9) + salt;
}

/* It writes where the pointer at `extra` leads. */
KERNEL(chase, ) {
    salt = delayed(salt, delay);
    uint32_t *target = *(uint32_t *const *)extra;
    FOR_EACH_WORD(i, count) target[i] = target[i] * 11 + from[i] + salt;
}

KERNEL(tally, ) {
    salt = delayed(salt, delay);
    FOR_EACH_WORD(i, count) atomicAdd(&to[i % TALLY_WORDS], from[i] ^ salt);
}

KERNEL(keep, ) {
    salt = delayed(salt, delay);
    FOR_EACH_WORD(i, count) state[first + i] = state[first + i] * 13 + from[i] + salt;
}

KERNEL(weigh, ) {
    salt = delayed(salt, delay);
    FOR_EACH_WORD(i, count) to[i] = (from[i] ^ weights[first + i]) + salt;
}

__device__ __noinline__ void blend(uint32_t *to, const uint32_t *from, uint32_t salt) {
    *to = *to * 15 + *from + salt;
}

KERNEL(delegate, ) {
    salt = delayed(salt, delay);
    FOR_EACH_WORD(i, count) blend(to + i, from + i, salt);
}

/* It has one block, so `to` may overlap `from` in any way. It stages from word `first` of its shared memory on. */
KERNEL(reverse, ) {
    extern __shared__ uint32_t staged[];
    salt = delayed(salt, delay);
    FOR_EACH_WORD(i, count) staged[first + i] = from[i];
    __syncthreads();
    FOR_EACH_WORD(i, count) to[i] = staged[first + count - 1 - i] + salt;
}

#endif
