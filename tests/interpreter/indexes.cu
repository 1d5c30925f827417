/* Bounds tests, grids, and the arithmetic of indexes. */
#include "kernels.cuh"

/* Each comparison copies a range of its own, so that no range hides a mistake in another. */
#define BOUNDED(name, type, test)                                                                                      \
    KERNEL name(unsigned *out, const unsigned *in, type n) {                                                           \
        type i = static_cast<type>(THREAD_64 - 8);                                                                     \
        if (test) out[static_cast<int>(i)] = in[static_cast<int>(i)];                                                  \
    }
#define BOUNDED_BY_ALL(suffix, type)                                                                                   \
    BOUNDED(less_##suffix, type, i < n)                                                                                \
    BOUNDED(at_most_##suffix, type, i <= n)                                                                            \
    BOUNDED(greater_##suffix, type, i > n)                                                                             \
    BOUNDED(at_least_##suffix, type, i >= n)                                                                           \
    BOUNDED(equal_##suffix, type, i == n)                                                                              \
    BOUNDED(unequal_##suffix, type, i != n)

BOUNDED_BY_ALL(s32, int)
BOUNDED_BY_ALL(u32, unsigned)
BOUNDED_BY_ALL(s64, i64)
BOUNDED_BY_ALL(u64, u64)

KERNEL saxpy(float *__restrict__ y, const float *__restrict__ x, int n) {
    if (THREAD < n) y[THREAD] = __fmaf_rn(2.5F, x[THREAD], y[THREAD]);
}

KERNEL long_index(unsigned *out, const unsigned *in, size_t n) {
    size_t i = THREAD_64;
    if (i < n) out[i] = in[n - 1 - i];
}

KERNEL between(unsigned *out, const unsigned *in, int low, int high) {
    if (THREAD >= low && THREAD < high) out[THREAD] = in[THREAD - low];
}

KERNEL outside(unsigned *out, const unsigned *in, int low, int high) {
    if (THREAD < low || THREAD >= high) out[THREAD] = in[THREAD];
}

KERNEL not_both(unsigned *out, const unsigned *in, int low, int high) {
    if (!((THREAD > low) & (THREAD <= high))) out[THREAD] = in[THREAD];
}

KERNEL one_of_two(unsigned *out, const unsigned *in, int low, int high) {
    if ((THREAD < low) != (THREAD < high)) out[THREAD] = in[THREAD];
}

KERNEL range_in_one_test(unsigned *out, const unsigned *in, int low, int count) {
    if (static_cast<unsigned>(THREAD - low) < static_cast<unsigned>(count)) out[THREAD] = in[THREAD - low];
}

KERNEL early_returns(unsigned *out, const unsigned *in, int low, int high) {
    if (THREAD >= high) return;
    unsigned value = in[THREAD];
    if (THREAD < low || (value & 1)) return;
    out[THREAD] = value;
}

KERNEL both_branches(unsigned *out, const unsigned *in, int n) {
    if (THREAD < n)
        out[THREAD] = in[THREAD + 1000];
    else
        atomicAdd(&out[-1 - THREAD], in[2 * THREAD]);
}

KERNEL after_the_branch(unsigned *out, const unsigned *in, int n) {
    unsigned value = 0;
    if (THREAD < n) value = in[THREAD];
    out[THREAD] = value;
}

KERNEL tests_another_value(unsigned *out, const unsigned *in, int n) {
    if (static_cast<int>(threadIdx.x) < n) out[THREAD] = in[3 * THREAD];
}

KERNEL tests_a_multiple(unsigned *out, const unsigned *in, int n) {
    if (4 * THREAD + 3 < n) out[4 * THREAD + 3] = in[THREAD];
    if (n - 3 * THREAD > 0) out[-1 - THREAD] = in[-THREAD];
}

KERNEL tests_a_float(unsigned *out, const unsigned *in, int n) {
    if (!(THREAD * 0.5F >= static_cast<float>(n))) out[THREAD] = in[static_cast<int>(THREAD * 1.5F)];
}

KERNEL tests_a_narrowed_index(unsigned *out, const unsigned *in, int n) {
    if (static_cast<unsigned char>(THREAD) < n) out[THREAD] = in[static_cast<signed char>(THREAD)];
}

KERNEL one_thread_of_the_last_block(unsigned *out, const unsigned *in, int n) {
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) out[n] = in[blockIdx.x];
}

KERNEL stencil(unsigned *out, const unsigned *in, int n) {
    int i = THREAD;
    if (i < n) out[i] = (i > 0 ? in[i - 1] : 0) + in[i] + (i + 1 < n ? in[i + 1] : 0);
}

KERNEL switches(unsigned *out, const unsigned *in, int n) {
    switch ((THREAD + n) & 7) {
    case 0: out[THREAD] = in[THREAD]; break;
    case 1: out[THREAD] = in[-THREAD] + 1; break;
    case 2: atomicAdd(&out[-1], 1); break;
    case 3: out[THREAD + 1000] = 3; break;
    case 5: atomicOr(&out[-2], in[n]); break;
    }
}

/* ---- Grids ---- */

KERNEL transpose(unsigned *out, const unsigned *in, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) out[x * height + y] = in[y * width + x];
}

KERNEL pitched(unsigned *out, const unsigned *in, int width, i64 pitch) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned *row = reinterpret_cast<const unsigned *>(reinterpret_cast<const char *>(in) + y * pitch * 4);
    if (x < width) out[y * width + x] = row[x];
}

KERNEL volume(unsigned *out, const unsigned *in, int width, int height, int depth) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= width || y >= height || z >= depth) return;
    out[(z * height + y) * width + x] = in[(x * height + y) * depth + z];
}

KERNEL flattened(unsigned *out, const unsigned *in, int n) {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[block];
}

KERNEL triangle(unsigned *out, const unsigned *in, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x <= y && y < n) out[y * (y + 1) / 2 + x] = in[blockIdx.x * blockIdx.y];
}

KERNEL blocks_backwards(unsigned *out, const unsigned *in, int n) {
    int i = (gridDim.x - 1 - blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[THREAD];
}

/* ---- Arithmetic ---- */

#define GATHER(name, type, index)                                                                                      \
    KERNEL name(unsigned *out, const unsigned *in, type a, type b) {                                                   \
        type i = THREAD;                                                                                               \
        out[THREAD] = in[index];                                                                                       \
    }

GATHER(strided, int, a + i * b)
GATHER(strided_64, i64, a - i * b)
GATHER(squared, int, (i - a) * (i - b) / 128)
GATHER(divided_by_constant, int, (i + a) / 7 + b)
GATHER(divided_by_constant_unsigned, unsigned, (i + a) / 7 + b)
GATHER(divided_by_constant_64, i64, (i + a) / 10 + b)
GATHER(divided_by_power_of_two, int, (i + a) / 8 * 8 + (i + b) % 4)
GATHER(remainder_by_constant, int, (i + a) % 13 + b)
GATHER(remainder_by_constant_unsigned, unsigned, (i + a) % 1000 + b)
GATHER(divided_by_parameter, int, b ? (i + a) / b : 0)
GATHER(remainder_by_parameter, int, b ? (i + a) % b : 0)
GATHER(rows_and_columns, unsigned, (i + a) % b * 40 + (i + a) / b)
GATHER(rows_and_columns_64, u64, (i + a) % b * 40 + (i + a) / b)
GATHER(high_product, unsigned, __umulhi(i + a, b))
GATHER(shifted_right, int, (i + a) >> b)
GATHER(shifted_right_unsigned, unsigned, (i + a) >> (20 + b))
GATHER(shifted_left, int, static_cast<int>(static_cast<unsigned>(i + a) << b))
GATHER(masked, int, (i + a) & b)
GATHER(masked_by_constant, int, ((i + a) & 255) + ((i + b) & ~31))
GATHER(with_bits_set, int, (i + a) | b)
GATHER(with_bits_flipped, int, (i + a) ^ b)
GATHER(complemented, int, ~(i + a) - b)
GATHER(clamped, int, min(max(i + a, 0), b - 1))
GATHER(clamped_unsigned, unsigned, min(i + a, b))
GATHER(mirrored, int, abs(i + a) - b)
GATHER(selected, int, i < a ? i + b : -i)
GATHER(counted_bits, int, __popc(i + a) + __clz(i + b) + (__brev(i) >> 22))
GATHER(narrowed, int, static_cast<short>(i + a) / 8 + static_cast<unsigned char>(i + b))

KERNEL narrow_parameters(unsigned *out, const unsigned *in, signed char a, unsigned char b, short c) {
    out[THREAD + a] = in[THREAD + b] + in[THREAD + c];
}

/* ---- Wrap. Sums are unsigned, so that the compiler must keep it. ---- */

GATHER(wraps_back_unsigned, unsigned, i + a + b)
GATHER(wraps_back_signed, unsigned, static_cast<int>(i + a + b))
GATHER(wraps_back_64, u64, i + a + b)
GATHER(wraps_in_a_product, unsigned, static_cast<int>((i + a) * 0x40000000U * 4U + i * 0xFFFFFFFFU + b))
GATHER(wraps_midway_unsigned, unsigned, i + a)
GATHER(wraps_midway_signed, unsigned, static_cast<int>(i + a))
GATHER(overflows_signed, int, i * b + a)

KERNEL wraps_under_a_bound(unsigned *out, const unsigned *in, unsigned start, unsigned n) {
    unsigned i = start + THREAD;
    if (i < n) out[i] = in[THREAD];
}

KERNEL wraps_into_a_signed_bound(unsigned *out, const unsigned *in, unsigned start, int n) {
    if (static_cast<int>(start + THREAD) < n) out[THREAD] = in[THREAD];
}

KERNEL wraps_by_block(unsigned *out, const unsigned *in, unsigned stride) {
    out[THREAD] = in[blockIdx.x * stride + threadIdx.x];
}

KERNEL bound_that_wraps(unsigned *out, const unsigned *in, unsigned n) {
    if (static_cast<unsigned>(THREAD) < n - 1) out[THREAD] = in[THREAD + 1];
}
