// The benchmark's kernels, written as users write them. All are launched with blocks of 256 threads.
#include "kernels.cuh"

typedef const float *__restrict__ Input;
typedef float *__restrict__ Output;

// Chains. Reading the mirrored element makes every kernel depend on other blocks of the one before.

KERNEL mirror(const unsigned *in, unsigned *out, int n) {
    int i = thread_index();
    if (i < n) out[i] = in[n - 1 - i] * 3u + i;
}

KERNEL twist(const unsigned *in, unsigned *out, int n) {
    int i = thread_index();
    if (i < n) out[i] = in[n - 1 - i] * 5u ^ i;
}

// A loop's test. Like a real one it is given the round's result, so it cannot run beside the round.
KERNEL countdown(const unsigned *, int *left) {
    if (thread_index() == 0) --*left;
}

// A transformer decoder with heads of 64.

KERNEL rmsnorm(Input x, Input weight, Output y, int n) {
    float squares = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) squares += x[i] * x[i];
    float scale = rsqrtf(block_sum(squares) / n + 1e-5f);
    for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = x[i] * scale * (1 + weight[i]);
}

KERNEL gemv(Input matrix, Input x, Output y, int rows, int columns) {
    int row = (unsigned)thread_index() >> 5;
    if (row >= rows) return;
    float sum = 0;
    for (int quad = threadIdx.x & 31; quad < columns / 4; quad += 32) {
        float4 a = ((const float4 *)matrix)[(size_t)row * columns / 4 + quad], b = ((const float4 *)x)[quad];
        sum += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    }
    sum = warp_sum(sum);
    if ((threadIdx.x & 31) == 0) y[row] = sum;
}

KERNEL rope(Input x, Output y, int n, int position) {
    int i = 2 * thread_index();
    if (i >= n) return;
    float sine, cosine;
    __sincosf(position * __powf(1e4f, -(i % 64) / 64.f), &sine, &cosine);
    y[i] = x[i] * cosine - x[i + 1] * sine;
    y[i + 1] = x[i] * sine + x[i + 1] * cosine;
}

KERNEL attend(Input query, Input keys, Input values, Output y, int kv_width, int group, int length) {
    __shared__ float weights[256];
    int head = blockIdx.x, kv_head = head / group * 64, t = threadIdx.x;
    float weight = 0;
    if (t < length) {
        for (int d = 0; d < 64; d++) weight += query[head * 64 + d] * keys[t * kv_width + kv_head + d];
        weight = __expf(fminf(weight / 8, 20.f));
    }
    weights[t] = weight;
    float all = block_sum(weight);
    if (t >= 64) return;
    float sum = 0;
    for (int j = 0; j < length; j++) sum += weights[j] * values[j * kv_width + kv_head + t];
    y[head * 64 + t] = sum / all;
}

KERNEL swiglu(Input gate, Input up, Output y, int n) {
    int i = thread_index();
    if (i < n) y[i] = gate[i] / (1 + __expf(-gate[i])) * up[i];
}

KERNEL add(Input a, Output x, int n) {
    int i = thread_index();
    if (i < n) x[i] += a[i];
}

// Conjugate gradients on a square grid.

KERNEL laplace(Input p, Output q, int side) {
    int i = thread_index(), x = i % side, y = i / side;
    if (y >= side) return;
    q[i] = 4 * p[i] - (x ? p[i - 1] : 0) - (x < side - 1 ? p[i + 1] : 0) - (y ? p[i - side] : 0) -
           (y < side - 1 ? p[i + side] : 0);
}

KERNEL dot(Input a, Input b, Output parts, int n) {
    int i = thread_index();
    float sum = block_sum(i < n ? a[i] * b[i] : 0);
    if (threadIdx.x == 0) parts[blockIdx.x] = sum;
}

KERNEL total(Input parts, Output out, int n) {
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) sum += parts[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) *out = sum;
}

KERNEL axpy(Input above, Input below, Input x, Output y, int n, int sign) {
    int i = thread_index();
    if (i < n) y[i] += sign * *above / (*below + 1e-30f) * x[i];
}

KERNEL xpay(Input above, Input below, Input x, Output y, int n) {
    int i = thread_index();
    if (i < n) y[i] = x[i] + *above / (*below + 1e-30f) * y[i];
}

// Adam.

KERNEL decay(Input gradient, Output moment, int n, int square) {
    int i = thread_index();
    if (i < n) moment[i] = .9f * moment[i] + .1f * (square ? gradient[i] * gradient[i] : gradient[i]);
}

KERNEL apply(Input first, Input second, Output weight, int n) {
    int i = thread_index();
    if (i < n) weight[i] -= 1e-3f * first[i] * rsqrtf(fabsf(second[i]) + 1e-8f);
}

// Random programs. Their values are the whole numbers from -4 to 4 without 0, so that a GEMM's sums are exact.

__device__ unsigned scramble(unsigned x) {
    x = (x ^ x >> 16) * 0x9e3779b1u;
    return (x ^ x >> 13) * 0x85ebca77u;
}

__device__ float signed_size(unsigned bits, unsigned sizes) {
    float size = (bits >> 8 & 0x7fffff) % sizes + 1;
    return bits >> 31 ? -size : size;
}

KERNEL mix(Input a, Input b, Output out, int n, int b_count, int rounds) {
    int i = thread_index();
    if (i >= n) return;
    unsigned bits = i + 31 * (int)a[n - 1 - i] + 977 * (int)b[i % b_count];
    for (int round = 0; round < rounds; round++) bits = scramble(bits + 1);
    out[i] = signed_size(bits, 4);
}

// Reads memory as fast as it can, 64 bytes in each thread. The store only keeps the compiler from dropping the loads.

KERNEL sweep(const uint4 *__restrict__ data, unsigned *sink) {
    unsigned bits = 0;
    for (int k = 0; k < 4; k++) {
        uint4 quad = data[(4 * blockIdx.x + k) * blockDim.x + threadIdx.x];
        bits ^= quad.x ^ quad.y ^ quad.z ^ quad.w;
    }
    if (bits == 1) *sink = bits;
}

// The data that every variant starts from, and the comparison of what they leave.

KERNEL pristine(Output data, int n, int whole_numbers) {
    int i = thread_index();
    unsigned bits = scramble(scramble(i + 1));
    if (i < n) data[i] = whole_numbers ? signed_size(bits, 4) : signed_size(bits, 1000) * 5e-5f;
}

// Adds to `tally` the words that differ, are zero and are not finite.
KERNEL inspect(const unsigned *data, const unsigned *expected, unsigned *tally, int n) {
    unsigned mine[3] = {0, 0, 0};
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) {
        mine[0] += data[i] != expected[i];
        mine[1] += data[i] == 0;
        mine[2] += (data[i] >> 23 & 255) == 255;
    }
    for (int k = 0; k < 3; k++)
        if (mine[k]) atomicAdd(&tally[k], mine[k]);
}
