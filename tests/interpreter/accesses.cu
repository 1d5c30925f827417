/* The kinds of access: vectors, atomics, polling and asynchronous copies, and indexes that come from collectives. */
#include "kernels.cuh"

#define COPY(name, type)                                                                                               \
    KERNEL name(type *out, const type *__restrict__ in, int n) {                                                       \
        if (THREAD < n) out[THREAD] = in[-THREAD];                                                                     \
    }

COPY(copies_bytes, char)
COPY(copies_shorts, short)
COPY(copies_char4, char4)
COPY(copies_float2, float2)
COPY(copies_int3, int3)
COPY(copies_int4, int4)
COPY(copies_double2, double2)

KERNEL vectors_with_a_tail(unsigned *out, const unsigned *in, int n) {
    if (THREAD < n / 4) reinterpret_cast<uint4 *>(out)[THREAD] = reinterpret_cast<const uint4 *>(in)[THREAD];
    if (THREAD < n % 4) out[n / 4 * 4 + THREAD] = in[n / 4 * 4 + THREAD];
}

KERNEL cache_hints(unsigned *out, const unsigned *in, int n) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(in + 3000));
    if (THREAD < n) __stcs(out + THREAD, __ldg(in + THREAD) + __ldcs(in - THREAD) + __ldcv(in + 2 * THREAD));
}

/* ---- Atomics and polling ---- */

KERNEL histogram(unsigned *bins, const unsigned char *in, int n) {
    if (THREAD < n) atomicAdd(&bins[in[THREAD]], 1);
}

KERNEL all_atomics(unsigned *out, const unsigned *in, int n) {
    if (THREAD >= n) return;
    unsigned value = in[THREAD];
    atomicMin(reinterpret_cast<int *>(out), value), atomicMax(out + 1, value), atomicSub(out + 2, value);
    atomicAnd(out + 3, value | 0x0FFFFFF0), atomicOr(out + 4, value & 0xF0), atomicXor(out + 5, value);
    atomicInc(out + 6, 17), atomicDec(out + 7, 23);
    atomicAdd(reinterpret_cast<u64 *>(out - 2), static_cast<u64>(value) << 8);
    out[1000 + THREAD] = atomicExch(out + 8 + THREAD, value);
    atomicCAS(reinterpret_cast<u64 *>(out - 4) - THREAD, 0, value);
}

KERNEL float_atomics(float *out, const float *in, int n) {
    if (THREAD >= n) return;
    atomicAdd(out + THREAD, in[THREAD]);
    atomicAdd(reinterpret_cast<float4 *>(out) - 1 - THREAD, reinterpret_cast<const float4 *>(in)[THREAD]);
}

KERNEL retries_a_swap(unsigned *out, const unsigned *in, int n) {
    if (THREAD >= n) return;
    unsigned *sum = out + THREAD / 4, seen = *sum, old;
    do seen = atomicCAS(sum, old = seen, seen + in[THREAD]);
    while (seen != old);
}

KERNEL appends(unsigned *out, unsigned *count, int n) {
    if (THREAD >= n) return;
    unsigned slot = atomicAdd(count, 1);
    out[slot] = slot;
}

KERNEL last_block_sums(unsigned *partial, unsigned *count, const unsigned *in) {
    if (threadIdx.x) return;
    partial[blockIdx.x] = in[blockIdx.x];
    __threadfence();
    if (atomicAdd(count, 1) != gridDim.x - 1) return;
    for (unsigned i = 0; i < gridDim.x; i++) partial[-1] += static_cast<volatile unsigned *>(partial)[i];
}

KERNEL polls(volatile unsigned *out, volatile unsigned *flags, int n) {
    if (threadIdx.x == blockDim.x - 1) {
        out[-1 - static_cast<int>(blockIdx.x)] = n;
        __threadfence();
        flags[blockIdx.x] = 1;
    } else if (threadIdx.x == 0) {
        while (!flags[blockIdx.x]) continue;
        __threadfence();
        out[blockIdx.x] = out[-1 - static_cast<int>(blockIdx.x)];
    }
}

KERNEL waits_for_its_producer(unsigned *out, const unsigned *in, int n) {
    unsigned early = in[-1];
    asm volatile("griddepcontrol.wait;" ::: "memory");
    if (THREAD < n) out[THREAD] = in[THREAD] + early;
    asm volatile("griddepcontrol.launch_dependents;");
}

/* ---- Collectives ---- */

KERNEL block_sum(unsigned *out, const unsigned *in, int n) {
    __shared__ unsigned sums[32];
    unsigned sum = THREAD < n ? in[THREAD] : 0;
    for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    sum = __reduce_add_sync(~0U, threadIdx.x < blockDim.x / 32 ? sums[threadIdx.x] : 0);
    if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

KERNEL shuffles_an_index(unsigned *out, const unsigned *in, int n) {
    int above = __shfl_down_sync(~0U, THREAD, 5, 16), below = __shfl_up_sync(~0U, THREAD, 3, 8);
    int chosen = __shfl_sync(~0U, THREAD, n & 31, 16);
    if (THREAD < n) out[THREAD] = in[above] + in[-below] + in[1000 + chosen];
}

KERNEL bound_of_another_lane(unsigned *out, const unsigned *in, int n) {
    if (__any_sync(~0U, THREAD < n)) out[THREAD] = in[THREAD];
    if (__syncthreads_or(THREAD < n)) out[-1 - THREAD] = in[-THREAD];
}

KERNEL compacts(unsigned *out, const unsigned *in, int n) {
    unsigned value = in[THREAD], lane = threadIdx.x % 32, kept = __ballot_sync(~0U, value & 1);
    if (value & 1) out[THREAD - lane + __popc(kept & ((1U << lane) - 1))] = __match_any_sync(kept, value & 6);
    unsigned votes = __syncthreads_and(THREAD < n) + __all_sync(~0U, THREAD < n);
    out[-1 - THREAD] = in[__syncthreads_count(THREAD < n)] + votes;
}

/* ---- Asynchronous copies ---- */

#define SHARED(pointer) static_cast<unsigned>(__cvta_generic_to_shared(pointer))
#define GLOBAL(pointer) __cvta_generic_to_global(pointer)

KERNEL copies_asynchronously(uint4 *out, const uint4 *in, int n) {
    __shared__ uint4 tile[128];
    if (THREAD >= n) return;
    uint4 *slot = tile + threadIdx.x;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(SHARED(slot)), "l"(GLOBAL(in + THREAD)) : "memory");
    asm volatile("cp.async.wait_all;" ::: "memory");
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(SHARED(slot)), "l"(GLOBAL(in - THREAD)) : "memory");
    asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
    out[THREAD] = *slot;
}

KERNEL copies_and_fills_with_zeros(uint4 *out, const uint4 *in, int bytes) {
    __shared__ uint4 tile[128];
    int size = min(max(bytes * 4 - THREAD * 16, 0), 16);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2; cp.async.wait_all;" ::"r"(SHARED(tile + threadIdx.x)),
                 "l"(GLOBAL(in + THREAD)), "r"(size)
                 : "memory");
    out[THREAD] = tile[threadIdx.x];
}

__device__ __forceinline__ void load_in_bulk(uint4 *tile, const uint4 *from, int count) {
    __shared__ u64 barrier;
    unsigned is_done = 0;
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::"r"(
                     SHARED(&barrier)),
                 "r"(SHARED(tile)), "l"(GLOBAL(from)), "r"(16 * count)
                 : "memory");
    while (!is_done)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                     : "=r"(is_done)
                     : "r"(SHARED(&barrier))
                     : "memory");
}

#define IN_BULK(name, instruction)                                                                                     \
    KERNEL name(uint4 *out, const uint4 *in, int count) {                                                              \
        __shared__ uint4 tile[64];                                                                                     \
        if (threadIdx.x) return;                                                                                       \
        load_in_bulk(tile, in + blockIdx.x * count, count);                                                            \
        asm volatile("fence.proxy.async;" instruction " [%0], [%1], %2;"                                               \
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(GLOBAL(out + blockIdx.x * 64)),   \
                     "r"(SHARED(tile)), "r"(16 * count)                                                                \
                     : "memory");                                                                                      \
    }

IN_BULK(copies_in_bulk, "cp.async.bulk.global.shared::cta.bulk_group")
IN_BULK(reduces_in_bulk, "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32")
