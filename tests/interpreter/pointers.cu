/* Where a base comes from: selects, structs, memory, variables and calls. */
#include "kernels.cuh"

KERNEL selects_by_parameter(unsigned *out, const unsigned *a, const unsigned *b, int which) {
    out[THREAD] = (which > 0 ? a : b)[THREAD];
}

KERNEL selects_by_thread(unsigned *a, unsigned *b, const unsigned *in, int n) {
    *(THREAD < n ? a + THREAD : b + (THREAD - n)) = in[THREAD];
}

KERNEL selects_by_data(unsigned *a, unsigned *b, const unsigned *in, int n) {
    (in[THREAD] & 1 ? a : b)[THREAD] = n;
}

KERNEL selects_by_arithmetic(unsigned *out, const unsigned *a, const unsigned *b, int which) {
    u64 mask = static_cast<u64>(static_cast<i64>(which - THREAD) >> 63);
    out[THREAD] = *reinterpret_cast<unsigned *>((reinterpret_cast<u64>(a) & mask) | (reinterpret_cast<u64>(b) & ~mask));
}

KERNEL selects_the_lower(unsigned *out, const unsigned *a, const unsigned *b, int n) {
    out[THREAD] = (a < b ? a : b)[THREAD + n];
}

KERNEL swaps_in_a_loop(unsigned *a, unsigned *b, int rounds) {
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        b[THREAD] = a[THREAD] * 3 + round;
        unsigned *other = a;
        a = b, b = other;
    }
}

KERNEL optional_pointer(unsigned *out, const unsigned *in, const unsigned *bias) {
    out[THREAD] = in[THREAD] + (bias ? bias[threadIdx.x] : 0);
}

KERNEL same_buffer_twice(unsigned *out, const unsigned *in, int n) {
    if (THREAD < n) out[1000 + THREAD] = in[-1000 - THREAD];
}

/* ---- Structs ---- */

struct view {
    unsigned *data;
    int count, stride;
};

struct table {
    const unsigned *rows[3];
    int counts[4];
};

KERNEL in_structs(int offset, view to, view from) {
    if (THREAD < to.count && THREAD < from.count)
        to.data[THREAD * to.stride] = from.data[THREAD * from.stride + offset];
}

KERNEL indexes_a_struct(unsigned *out, table from) {
    if (THREAD < from.counts[blockIdx.x % 4]) out[THREAD] = from.rows[THREAD % 3][THREAD];
}

__device__ __noinline__ unsigned from_table(const table &from, int i) {
    return from.rows[i % 3][from.counts[i % 4]];
}

KERNEL grid_constant(unsigned *out, const __grid_constant__ table from) {
    out[THREAD] = from_table(from, THREAD);
}

/* ---- Integers that are addresses, and the reverse ---- */

KERNEL address_as_integer(u64 out, i64 offset, u64 in) {
    *reinterpret_cast<unsigned *>(out + 4 * THREAD) = *reinterpret_cast<unsigned *>(offset * 4 + in);
}

KERNEL offset_to_another_buffer(char *base, i64 offset) {
    base[offset + THREAD] = base[THREAD];
}

KERNEL offset_before_the_base(i64 offset, char *base) {
    base[offset + THREAD] = 1;
}

KERNEL loaded_offset(unsigned *out, const i64 *offsets, const char *base) {
    out[THREAD] = base[offsets[THREAD]];
}

KERNEL rebased(unsigned *out, const unsigned *a, const unsigned *b, int n) {
    i64 distance = reinterpret_cast<i64>(b) - reinterpret_cast<i64>(a);
    asm("" : "+l"(distance));
    out[THREAD] = *reinterpret_cast<const unsigned *>(reinterpret_cast<i64>(a + THREAD + n) + distance);
}

KERNEL length_from_two_pointers(unsigned *out, const unsigned *begin, const unsigned *end) {
    if (THREAD < end - begin) out[THREAD] = end[-1 - THREAD];
}

KERNEL aligned_by_masks(unsigned *out, const char *in, int offset) {
    u64 at = reinterpret_cast<u64>(in + offset + THREAD);
    out[THREAD] = *reinterpret_cast<unsigned *>(at & ~63ULL) + *reinterpret_cast<unsigned *>((at + 127) & ~127ULL);
}

KERNEL aligned_by_remainder(unsigned *out, const char *in, int offset) {
    u64 at = reinterpret_cast<u64>(in + offset + THREAD);
    out[THREAD] = *reinterpret_cast<unsigned *>(at - at % 48) + *reinterpret_cast<unsigned char *>(at | 255);
}

KERNEL address_in_halves(unsigned *out, unsigned low, unsigned high) {
    out[THREAD] = reinterpret_cast<unsigned *>(static_cast<u64>(high) << 32 | low)[THREAD];
}

/* ---- Loaded indexes and pointers ---- */

#define LOADED_INDEX(name, type)                                                                                       \
    KERNEL name(unsigned *out, const type *indexes, const unsigned *in) {                                              \
        out[THREAD] = in[indexes[THREAD]];                                                                             \
    }

LOADED_INDEX(loaded_s8, signed char)
LOADED_INDEX(loaded_u8, unsigned char)
LOADED_INDEX(loaded_s16, short)
LOADED_INDEX(loaded_u16, unsigned short)
LOADED_INDEX(loaded_s32, int)
LOADED_INDEX(loaded_u32, unsigned)
LOADED_INDEX(loaded_s64, i64)

KERNEL scatters_within_a_bound(unsigned *out, const int *indexes, int n) {
    int index = indexes[THREAD];
    if (index < n) out[index] = index;
}

KERNEL loaded_length(unsigned *out, const int *length, const unsigned *in) {
    if (THREAD < *length) out[THREAD] = in[THREAD];
}

KERNEL loads_twice(unsigned *out, volatile int *indexes, const unsigned *in) {
    if (indexes[THREAD] >= 10) return;
    indexes[THREAD] = 2000 + THREAD;
    out[THREAD] = in[indexes[THREAD]];
}

KERNEL loaded_pointer(unsigned *const *pointers, const unsigned *in) {
    atomicAdd(pointers[blockIdx.x] + threadIdx.x, in[THREAD]);
}

KERNEL loaded_or_given_pointer(unsigned *out, const unsigned *const *pointers, const unsigned *in) {
    out[THREAD] = *(THREAD & 1 ? pointers[THREAD] : in + THREAD);
}

KERNEL follows_a_list(unsigned *out, void *const *node, int hops) {
    node += THREAD;
    for (int hop = 0; hop < hops; hop++) node = static_cast<void *const *>(*node);
    out[THREAD] = *node != nullptr;
}

KERNEL stores_a_pointer_and_loads_it(unsigned *volatile *slots, unsigned *out) {
    slots[THREAD] = out + THREAD;
    *slots[THREAD] = THREAD;
}

KERNEL pointers_in_local_memory(unsigned *out, const unsigned *a, const unsigned *b, int n) {
    const unsigned *volatile spilled[4] = {a, b, a - 700, b + 900};
    out[THREAD] = spilled[(THREAD + n) & 3][THREAD];
}

KERNEL pointers_in_shared_memory(unsigned *out, const unsigned *a, const unsigned *b, int n) {
    __shared__ const unsigned *base;
    __shared__ int offset;
    if (threadIdx.x == 0) base = blockIdx.x & 1 ? a : b, offset = n;
    __syncthreads();
    out[THREAD] = base[offset + static_cast<int>(threadIdx.x)];
}

KERNEL shuffles_a_pointer(unsigned *out, const unsigned *a, const unsigned *b, int n) {
    u64 own = reinterpret_cast<u64>(THREAD & 1 ? a + THREAD : b + n);
    out[THREAD] = *reinterpret_cast<unsigned *>(__shfl_xor_sync(~0U, own, 1));
}

/* ---- Generic addresses ---- */

KERNEL shared_or_global(unsigned *out, unsigned *scratch, int n) {
    extern __shared__ unsigned dynamic[];
    volatile unsigned *slot = THREAD < n ? dynamic + threadIdx.x : scratch + THREAD;
    *slot = THREAD;
    out[THREAD] = *slot + __isShared(const_cast<unsigned *>(slot));
}

KERNEL local_or_global(unsigned *out, const unsigned *in, int n) {
    unsigned own[4] = {1, 2, 3, threadIdx.x};
    out[THREAD] = (THREAD < n ? own : in + THREAD)[THREAD & 3];
}

/* ---- Variables ---- */

extern "C" {
__device__ unsigned counts[700];
__device__ unsigned primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ unsigned *inner_primes = primes + 2;
__device__ unsigned *target;
__constant__ int offsets[16];
__constant__ const unsigned *sources[2];
}

KERNEL uses_variables(unsigned *out, int n) {
    if (THREAD < n) counts[THREAD] += primes[THREAD & 7];
    out[THREAD] = inner_primes[THREAD % 3 - 1];
}

KERNEL variable_or_parameter(unsigned *out, int n) {
    (THREAD < n ? counts : out)[THREAD] = n;
}

KERNEL pointer_in_a_variable(const unsigned *in) {
    target[THREAD] = in[THREAD];
}

KERNEL index_in_a_constant(unsigned *out, const unsigned *in) {
    out[THREAD] = in[offsets[threadIdx.x & 15] + offsets[3]];
}

KERNEL pointer_in_a_constant(unsigned *out) {
    out[THREAD] = sources[blockIdx.x & 1][THREAD];
}

/* ---- Calls ---- */

__device__ __forceinline__ void put_inlined(unsigned *to, int i, int n) {
    if (i < n) to[i] = i;
}

__device__ __noinline__ void put(unsigned *to, int i, int n) {
    if (i < n) to[i] = i;
}

__device__ __noinline__ unsigned *advance(unsigned *from, int by) {
    return from + by;
}

__device__ __noinline__ view narrow(view whole, int skipped) {
    return {whole.data + skipped, whole.count - skipped, whole.stride};
}

__device__ __noinline__ void redirect(unsigned **pointer, unsigned *to) {
    if (threadIdx.x & 1) *pointer = to;
}

__device__ __noinline__ void count_own() {
    counts[THREAD]++;
}

__device__ __noinline__ unsigned descend(const unsigned *a, const unsigned *b, int depth) {
    return depth <= 0 ? *a : descend(b + 3, a - 5, depth - 1) * 3 + descend(a, b, depth - 3);
}

KERNEL calls_inlined(unsigned *a, unsigned *b, int n) {
    put_inlined(a, THREAD, n);
    put_inlined(b, -THREAD, n);
}

KERNEL calls_twice(unsigned *a, unsigned *b, int n) {
    put(a, THREAD, n);
    put(b + 100, 2 * THREAD, 2 * n);
}

KERNEL callee_gives_a_pointer(unsigned *a, unsigned *b, int n) {
    *advance(a, THREAD + n) = *advance(b, -THREAD);
}

KERNEL callee_gives_a_struct(unsigned *a, unsigned *b, int n) {
    view part = narrow({b, n, 2}, THREAD);
    if (part.count > 0) a[THREAD] = part.data[part.stride];
}

KERNEL callee_changes_a_pointer(unsigned *a, unsigned *b, int n) {
    redirect(&a, b + n);
    a[THREAD] = 1;
}

KERNEL callee_uses_a_variable(int n) {
    if (THREAD < n) count_own();
}

KERNEL recurses(unsigned *out, const unsigned *a, const unsigned *b, int depth) {
    out[THREAD] = descend(a + THREAD, b, depth);
}

__device__ void put_ahead(unsigned *to, int i) {
    to[i + 1000] = 1;
}

__device__ void put_behind(unsigned *to, int i) {
    to[-i] = 2;
}

__device__ void (*actions[2])(unsigned *, int) = {put_ahead, put_behind};

KERNEL calls_through_a_pointer(unsigned *out, int n) {
    actions[(THREAD + n) & 1](out, THREAD);
}
