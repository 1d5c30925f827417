/* Loops. The compiler unrolls most of them by four and adds a loop for the remainder. */
#include "kernels.cuh"

#define COPY(name, type, loop)                                                                                         \
    KERNEL name(unsigned *out, const unsigned *in, type n) {                                                           \
        loop out[i] = in[i];                                                                                           \
    }

COPY(grid_stride, int, for (int i = THREAD; i < n; i += THREADS))
COPY(grid_stride_unsigned, unsigned, for (unsigned i = THREAD; i < n; i += THREADS))
COPY(grid_stride_64, i64, for (i64 i = THREAD_64; i < n; i += THREADS))
COPY(grid_stride_inclusive, int, for (int i = THREAD; i <= n; i += THREADS))
COPY(grid_stride_rolled, int, _Pragma("unroll 1") for (int i = THREAD; i < n; i += THREADS))
COPY(grid_stride_down, int, for (int i = n - 1 - THREAD; i >= 0; i -= THREADS))
COPY(down_until_it_wraps, unsigned, for (unsigned i = n - 1 - THREAD; i < n; i -= THREADS))
COPY(block_stride, int, for (int i = blockIdx.x * n + threadIdx.x; i < int(blockIdx.x + 1) * n; i += blockDim.x))
COPY(chunk_of_a_thread, int, for (int i = THREAD * 5; i < min(THREAD * 5 + 5, n); i++))

/* Each thread adds up what its loop reads. */
#define SUM(name, ...)                                                                                                 \
    KERNEL name(unsigned *out, const unsigned *in, int n, int step) {                                                  \
        unsigned sum = 0;                                                                                              \
        __VA_ARGS__;                                                                                                   \
        out[THREAD] = sum;                                                                                             \
    }

SUM(row_sum, for (int k = 0; k < n; k++) sum += in[THREAD / 4 * n + k])
SUM(column_sum, for (int k = 0; k < n; k++) sum += in[k * step + THREAD])
SUM(unrolled_by_eight, _Pragma("unroll 8") for (int k = 0; k < n; k++) sum += in[THREAD + k * step])
SUM(counts_down, for (int k = n; k-- > 0;) sum += in[THREAD - k * step])
SUM(until_equal, for (int k = -1; k != n; k++) sum += in[THREAD + k * step])
SUM(until_equal_by_threes, _Pragma("unroll 1") for (int k = 3 * n; k != -6; k -= 3) sum += in[THREAD + k])
SUM(runs_at_least_once, int k = THREAD; do sum += in[k += 50]; while (k < n * step))
SUM(uses_the_counter_afterwards, int k = 0; _Pragma("unroll 1") for (; k < n; k += 7) sum += in[k];
    sum += in[k + THREAD])
SUM(steps_past_the_bound, for (int k = 0; k < n; k += 4) sum += in[k + 3] + in[k + step])
SUM(two_counters, for (int k = 0, j = THREAD; k < n; k++, j += step) sum += in[j])
SUM(counters_that_meet, for (int k = -n, j = n; k < j; k += 2, j--) sum += in[k] ^ in[j + 100])
SUM(growing_step, for (int k = 0, j = THREAD; k < n; k++, j += k) sum += in[j])
SUM(conditional_step, for (int k = 0, j = 0; k < n; k++) sum += in[j += (in[k + THREAD] & 1) ? step : -3])
SUM(doubles, for (int k = 1; k <= n; k *= 2) sum += in[THREAD + k])
SUM(halves, for (int k = n; k > 0; k >>= 1) sum += in[THREAD - k])
SUM(narrow_counter, for (unsigned char k = 250; k != static_cast<unsigned char>(n + 1); k++) sum += in[k])
SUM(pointer_increment, for (const unsigned *p = in + THREAD, *end = p + n; p < end; p++) sum += *p)
SUM(pointer_until_equal, for (const unsigned *p = in + THREAD + n; p != in + THREAD - 1; p--) sum += *p)
SUM(pointer_by_parameter, const unsigned *p = in + THREAD; for (int k = 0; k < n; k++, p += step) sum += *p)
SUM(nested, for (int j = 0; j < n % 7; j++) for (int k = 0; k < n / 4; k++) sum += in[j * step * 9 + k + THREAD])
SUM(nested_triangle, for (int j = 0; j < n / 4; j++) for (int k = j; k >= 0; k--) sum += in[j * step - k])
SUM(nested_running_index, for (int j = 0, at = THREAD; j < n % 7; j++) for (int k = 0; k < n / 4; k++) sum += in[at++])
SUM(breaks_on_data, for (int k = 0; k < n; k++) {
    if (in[THREAD + k] % 16 == 0) break;
    sum += in[-k];
})
SUM(skips_on_data, for (int k = 0; k < n; k++) {
    if (in[k] & 1) continue;
    sum += in[THREAD + k * step];
})
SUM(ends_on_data_alone, for (int k = THREAD; in[k] % 4; k++) sum++)
SUM(searches, for (int low = 0, high = n * 50; low < high; sum++) {
    int middle = (low + high) / 2;
    if (in[middle] % 640 < THREAD)
        low = middle + 1;
    else
        high = middle;
})

KERNEL loaded_bounds(unsigned *out, const int *starts, const unsigned *in) {
    unsigned sum = 0;
    for (int k = starts[THREAD]; k < starts[THREAD + 1]; k++) sum += in[k];
    out[THREAD] = sum;
}

KERNEL counter_that_wraps(unsigned *out, const unsigned *in, unsigned start, int count) {
    unsigned sum = 0;
#pragma unroll 1
    for (unsigned k = start; k != start + count; k++) sum += in[static_cast<int>(k)];
    out[THREAD] = sum;
}

KERNEL tiled_product(unsigned *c, const unsigned *a, const unsigned *b, int n) {
    __shared__ unsigned left[8][8], right[8][8];
    int row = blockIdx.x * 8 + threadIdx.x / 8, column = threadIdx.x % 8, y = threadIdx.x / 8;
    unsigned sum = 0;
    for (int tile = 0; tile < n; tile += 8) {
        left[y][column] = tile + column < n ? a[row * n + tile + column] : 0;
        right[y][column] = tile + y < n ? b[(tile + y) * 8 + column] : 0;
        __syncthreads();
        for (int k = 0; k < 8; k++) sum += left[y][k] * right[k][column];
        __syncthreads();
    }
    c[row * 8 + column] = sum;
}
