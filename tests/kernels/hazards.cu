/* Slow producers, and consumers that would see stale data if they ran or loaded too early. */
#include "tiles.h"

static __device__ void dawdle() {
    for (long long start = clock64(); clock64() - start < 10000;) __nanosleep(100);
}

KERNEL produce(unsigned *data) {
    dawdle();
    data[item()] = data[item()] * 1664525 + 1013904223;
}

static __device__ void fold(unsigned *sums, unsigned value) {
    sums[item()] = sums[item()] * 31 + value;
}

KERNEL consume_restricted(unsigned *__restrict__ sums, const unsigned *__restrict__ data) {
    fold(sums, data[item()]);
}

KERNEL consume_ldg(unsigned *sums, const unsigned *data) {
    fold(sums, __ldg(data + item()));
}

static __device__ __noinline__ unsigned fetch(const unsigned *data) {
    return __ldg(data + item());
}

KERNEL consume_in_callee(unsigned *sums, const unsigned *data) {
    fold(sums, fetch(data));
}

KERNEL consume_texture(unsigned *sums, cudaTextureObject_t data) {
    fold(sums, tex1Dfetch<unsigned>(data, item()));
}

__constant__ unsigned table[256];

/* The load from a fixed place depends on nothing, so ptxas is free to move it. */
KERNEL consume_constant(unsigned *sums) {
    unsigned first;
    asm("ld.const.u32 %0, [table];" : "=r"(first));
    fold(sums, item() == 0 ? first : table[item()]);
}

__device__ unsigned tally;
__device__ unsigned *tally_address = &tally;

KERNEL raise_tally() {
    dawdle();
    tally = tally * 3 + 1;
}

KERNEL read_tally(unsigned *out) {
    *out = tally;
}

KERNEL read_tally_through_pointer(unsigned *out) {
    *out = *tally_address;
}

#if __CUDA_ARCH__ >= 900

KERNEL produce_after_own_trigger(unsigned *data) {
    asm volatile("griddepcontrol.launch_dependents;");
    dawdle();
    data[item()] = data[item()] * 1664525 + 1013904223;
}

KERNEL consume_before_own_wait(unsigned *__restrict__ sums, const unsigned *__restrict__ data) {
    unsigned value = data[item()];
    asm volatile("griddepcontrol.wait;" ::: "memory");
    fold(sums, value);
}

enum { BLOCK = 64 };

KERNEL consume_bulk(unsigned *sums, const unsigned *data) {
    __shared__ alignas(16) unsigned tile[BLOCK];
    __shared__ unsigned long long barrier;
    load_tile(tile, data + blockIdx.x * BLOCK, sizeof tile, &barrier);
    fold(sums, tile[threadIdx.x]);
}

struct alignas(64) tensor_map {
    char opaque[128];
};

static __device__ __forceinline__ void fold_box(unsigned *sums, const tensor_map *map) {
    __shared__ alignas(128) unsigned tile[BLOCK];
    __shared__ unsigned long long barrier;
    load_box(tile, map, blockIdx.x * BLOCK, sizeof tile, &barrier);
    fold(sums, tile[threadIdx.x]);
}

KERNEL consume_map_in_parameter(unsigned *sums, const __grid_constant__ tensor_map map) {
    fold_box(sums, &map);
}

KERNEL consume_fenced_map(unsigned *sums, const tensor_map *map) {
    asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(map) : "memory");
    fold_box(sums, map);
}

KERNEL consume_unfenced_map(unsigned *sums, const tensor_map *map) {
    fold_box(sums, map);
}

#endif
