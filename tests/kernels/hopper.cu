/* Kernels with the instructions of sm_90a, all of which start early. They take blocks of 128 threads. */
#include "tiles.h"

#include <cuda/barrier>

constexpr int BLOCK = 128, TILE_BYTES = BLOCK * sizeof(float);

static __device__ const float *far_tile(const float *in) {
    return in + (blockIdx.x + 3) % gridDim.x * BLOCK;
}

static __device__ void publish_shared_memory() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
}

static __device__ void await_bulk_stores() {
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

KERNEL copies_with_the_library(float *out, const float *in, int n) {
    __shared__ alignas(16) float tile[BLOCK];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> done;
    if (threadIdx.x == 0) {
        init(&done, BLOCK);
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        cuda::memcpy_async(tile, far_tile(in), cuda::aligned_size_t<16>(TILE_BYTES), done);
    }
    __syncthreads();
    done.arrive_and_wait();
    out[item()] = tile[threadIdx.x] * 0.5f + 1;
}

KERNEL copies_in_bulk(float *out, const float *in, int n) {
    __shared__ alignas(16) float tile[BLOCK];
    __shared__ unsigned long long barrier;
    load_tile(tile, far_tile(in), TILE_BYTES, &barrier);
    tile[threadIdx.x] = tile[threadIdx.x] * 0.5f + 1;
    publish_shared_memory();
    if (threadIdx.x != 0) return;
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(__cvta_generic_to_global(out + item())),
        "r"(shared_address(tile)), "n"(TILE_BYTES)
        : "memory");
    await_bulk_stores();
}

KERNEL reduces_in_bulk(float *out, const float *in, int n) {
    __shared__ alignas(16) float tile[BLOCK];
    tile[threadIdx.x] = in[far_item(n)] * 0.5f;
    out[item()] = 1;
    asm volatile("fence.proxy.async.global;" ::: "memory");
    publish_shared_memory();
    if (threadIdx.x != 0) return;
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], %2;" ::"l"(
                     __cvta_generic_to_global(out + item())),
                 "r"(shared_address(tile)), "n"(TILE_BYTES)
                 : "memory");
    await_bulk_stores();
}

/* Both matrices are read from one tile of 64 by 16 halves, with no swizzle. */
KERNEL multiplies_by_warpgroup(float *out, const float *in, int n) {
    __shared__ alignas(128) unsigned short halves[64 * 16];
    for (int i = threadIdx.x; i < 64 * 16; i += BLOCK) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(halves[i]) : "f"(in[i % n]));
    publish_shared_memory();
    unsigned long long matrix = (shared_address(halves) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32;
    float sums[4] = {};
    asm volatile("wgmma.fence.sync.aligned;\n"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;\n"
                 "wgmma.commit_group.sync.aligned;\n"
                 "wgmma.wait_group.sync.aligned 0;"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "l"(matrix)
                 : "memory");
    out[item()] = in[far_item(n)] * 0.5f + (sums[0] + sums[1] + sums[2] + sums[3]) * 1e-6f;
}

KERNEL waits_itself(float *out, const float *in, int n) {
    asm volatile("griddepcontrol.wait;" ::: "memory");
    out[item()] = in[far_item(n)] * 0.5f + 1;
}

/* On its own, this would let a whole chain run at once. */
KERNEL triggers_and_never_waits(float *out, const float *in, int n) {
    asm volatile("griddepcontrol.launch_dependents;");
    out[item()] = in[far_item(n)] * 0.5f + 1;
}

KERNEL loads_before_its_wait(float *__restrict__ out, const float *__restrict__ in, int n) {
    asm volatile("griddepcontrol.launch_dependents;");
    float value = in[far_item(n)];
    asm volatile("griddepcontrol.wait;" ::: "memory");
    out[item()] = value * 0.5f + 1;
}
