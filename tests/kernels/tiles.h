/* Bulk copies between global and shared memory, for sm_90 and later. */
#pragma once

#include "portable.h"

static __device__ inline unsigned shared_address(const void *pointer) {
    return (unsigned)__cvta_generic_to_shared(pointer);
}

/* One thread calls this before it starts the copy. */
static __device__ inline void expect_bytes(unsigned long long *barrier, unsigned bytes) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;\n"
                 "fence.mbarrier_init.release.cluster;\n"
                 "fence.proxy.async.shared::cta;\n"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
                 "r"(bytes)
                 : "memory");
}

/* The whole block calls this. */
static __device__ inline void await_bytes(unsigned long long *barrier) {
    __syncthreads();
    asm volatile("{\n"
                 ".reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0;\n"
                 "@!done bra again;\n"
                 "}" ::"r"(shared_address(barrier))
                 : "memory");
}

static __device__ inline void load_tile(void *tile, const void *from, unsigned bytes, unsigned long long *barrier) {
    if (threadIdx.x == 0) {
        expect_bytes(barrier, bytes);
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                         shared_address(tile)),
                     "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(shared_address(barrier))
                     : "memory");
    }
    await_bytes(barrier);
}

/* The map has one dimension, and a box of `bytes`. */
static __device__ inline void load_box(void *tile, const void *map, int first, unsigned bytes,
                                       unsigned long long *barrier) {
    if (threadIdx.x == 0) {
        expect_bytes(barrier, bytes);
        asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%0], [%1, {%2}], [%3];" ::"r"(shared_address(tile)),
                     "l"(map), "r"(first), "r"(shared_address(barrier))
                     : "memory");
    }
    await_bytes(barrier);
}
