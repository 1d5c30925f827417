// The kernels of the chains, decoders and solvers, with programmatic dependent launch placed by hand. Each does the
// arithmetic of its namesake in kernels.cu in the same order, and takes an enum trigger before the same parameters.
//
// Whatever needs no earlier kernel comes before the wait: indices, angles, and the loads of weights and of the cache's
// past positions, which no kernel writes. No pointer is __restrict__, since a load through one may move above the wait.
#include "expert/parameters.h"
#include "kernels.cuh"

enum { THREADS = 256, HEAD = 64, LINE_FLOATS = 32 };

__device__ void trigger_if(bool now) {
    if (now) asm volatile("griddepcontrol.launch_dependents;");
}

__device__ void begin(int trigger) {
    trigger_if(trigger == TRIGGER_AT_ONCE);
}

// Every thread must come here, so that the end of a kernel implies the end of all those before it.
__device__ void wait(int trigger) {
    asm volatile("griddepcontrol.wait;" ::: "memory");
    trigger_if(trigger == TRIGGER_AFTER_WAIT);
}

__device__ void prefetch(const float *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

// The compiler moves arithmetic and loads down to their first use: past the wait, or past a division, which costs a
// second trip to memory. Storing a result keeps its work here.
__device__ void compute_now(float result) {
    __shared__ volatile float stored[THREADS];
    stored[threadIdx.x] = result;
}

KERNEL mirror(int trigger, const unsigned *in, unsigned *out, int n) {
    begin(trigger);
    int i = thread_index();
    wait(trigger);
    if (i < n) out[i] = in[n - 1 - i] * 3u + i;
}

// For widths up to HELD * THREADS.
KERNEL rmsnorm(int trigger, const float *x, const float *weight, float *y, int n) {
    enum { HELD = 6 };
    begin(trigger);
    int t = threadIdx.x;
    float weights[HELD], values[HELD], squares = 0;
#pragma unroll
    for (int k = 0; k < HELD; k++) weights[k] = t + k * THREADS < n ? weight[t + k * THREADS] : 0;
    wait(trigger);
#pragma unroll
    for (int k = 0; k < HELD; k++) values[k] = t + k * THREADS < n ? x[t + k * THREADS] : 0;
#pragma unroll
    for (int k = 0; k < HELD; k++) squares += values[k] * values[k];
    float scale = rsqrtf(block_sum(squares) / n + 1e-5f);
#pragma unroll
    for (int k = 0; k < HELD; k++)
        if (t + k * THREADS < n) y[t + k * THREADS] = values[k] * scale * (1 + weights[k]);
}

__device__ float dot4(float4 a, float4 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

// Before the wait each lane loads its first HELD quads of the row into registers, and the rest goes to the L2 cache.
template <int HELD>
__device__ void multiply(int trigger, const float *matrix, const float *x, float *y, int rows, int columns) {
    begin(trigger);
    int row = (unsigned)thread_index() >> 5, lane = threadIdx.x & 31, quads = row < rows ? columns / 4 : 0;
    const float *weights = matrix + (size_t)row * columns;
    const float4 *a = (const float4 *)weights, *b = (const float4 *)x, none = {0, 0, 0, 0};
    float4 held[HELD], inputs[HELD];
#pragma unroll
    for (int k = 0; k < HELD; k++) held[k] = lane + 32 * k < quads ? a[lane + 32 * k] : none;
#pragma unroll 1
    for (int i = 4 * 32 * HELD + lane * LINE_FLOATS; i < 4 * quads; i += 32 * LINE_FLOATS) prefetch(weights + i);
    wait(trigger);
#pragma unroll
    for (int k = 0; k < HELD; k++) inputs[k] = lane + 32 * k < quads ? b[lane + 32 * k] : none;
    float sum = 0;
#pragma unroll
    for (int k = 0; k < HELD; k++) sum += dot4(held[k], inputs[k]);
#pragma unroll 4
    for (int quad = lane + 32 * HELD; quad < quads; quad += 32) sum += dot4(a[quad], b[quad]);
    sum = warp_sum(sum);
    if (lane == 0 && row < rows) y[row] = sum;
}

// The first leaves room for more waiting blocks, and the second has less to do after the wait.
KERNEL gemv(int trigger, const float *matrix, const float *x, float *y, int rows, int columns) {
    multiply<3>(trigger, matrix, x, y, rows, columns);
}

KERNEL gemv_in_registers(int trigger, const float *matrix, const float *x, float *y, int rows, int columns) {
    multiply<12>(trigger, matrix, x, y, rows, columns);
}

KERNEL rope(int trigger, const float *x, float *y, int n, int position) {
    begin(trigger);
    int i = 2 * thread_index();
    float sine, cosine;
    __sincosf(position * __powf(1e4f, -(i % 64) / 64.f), &sine, &cosine);
    compute_now(sine + cosine);
    wait(trigger);
    if (i >= n) return;
    float even = x[i], odd = x[i + 1];
    y[i] = even * cosine - odd * sine;
    y[i + 1] = even * sine + odd * cosine;
}

__device__ void load_key(float4 (&key)[HEAD / 4], const float *from) {
#pragma unroll
    for (int quad = 0; quad < HEAD / 4; quad++) key[quad] = ((const float4 *)from)[quad];
}

// For at most PAST positions before the newest, which is the only one that this token writes.
KERNEL attend(int trigger, const float *query, const float *keys, const float *values, float *y, int kv_width,
              int group, int length) {
    enum { PAST = 63 };
    __shared__ float weights[THREADS];
    begin(trigger);
    int head = blockIdx.x, kv_head = head / group * HEAD, t = threadIdx.x, newest = length - 1;
    float4 key[HEAD / 4] = {};
    float past[PAST], weight = 0;
    if (t < newest) load_key(key, keys + t * kv_width + kv_head);
#pragma unroll
    for (int j = 0; j < PAST; j++) past[j] = t < HEAD && j < newest ? values[j * kv_width + kv_head + t] : 0;
    wait(trigger);
    if (t == newest) load_key(key, keys + t * kv_width + kv_head);
    float latest = t < HEAD ? values[newest * kv_width + kv_head + t] : 0;
    if (t < length) {
#pragma unroll
        for (int quad = 0; quad < HEAD / 4; quad++) {
            float4 q = ((const float4 *)query)[head * (HEAD / 4) + quad];
            weight += q.x * key[quad].x;
            weight += q.y * key[quad].y;
            weight += q.z * key[quad].z;
            weight += q.w * key[quad].w;
        }
        weight = __expf(fminf(weight / 8, 20.f));
    }
    weights[t] = weight;
    float all = block_sum(weight);
    if (t >= HEAD) return;
    float sum = 0;
#pragma unroll
    for (int j = 0; j < PAST; j++) sum += weights[j] * past[j];
    sum += weights[newest] * latest;
    y[head * HEAD + t] = sum / all;
}

KERNEL swiglu(int trigger, const float *gate, const float *up, float *y, int n) {
    begin(trigger);
    int i = thread_index();
    wait(trigger);
    if (i >= n) return;
    float g = gate[i], u = up[i];
    compute_now(u);
    y[i] = g / (1 + __expf(-g)) * u;
}

KERNEL add(int trigger, const float *a, float *x, int n) {
    begin(trigger);
    int i = thread_index();
    wait(trigger);
    if (i < n) x[i] += a[i];
}

KERNEL laplace(int trigger, const float *p, float *q, int side) {
    begin(trigger);
    int i = thread_index(), x = i % side, y = i / side;
    compute_now(x + y);
    wait(trigger);
    if (y >= side) return;
    q[i] = 4 * p[i] - (x ? p[i - 1] : 0) - (x < side - 1 ? p[i + 1] : 0) - (y ? p[i - side] : 0) -
           (y < side - 1 ? p[i + side] : 0);
}

KERNEL dot(int trigger, const float *a, const float *b, float *parts, int n) {
    begin(trigger);
    int i = thread_index();
    wait(trigger);
    float sum = block_sum(i < n ? a[i] * b[i] : 0);
    if (threadIdx.x == 0) parts[blockIdx.x] = sum;
}

KERNEL total(int trigger, const float *parts, float *out, int n) {
    begin(trigger);
    float sum = 0;
    wait(trigger);
#pragma unroll 4
    for (int i = threadIdx.x; i < n; i += THREADS) sum += parts[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) *out = sum;
}

KERNEL axpy(int trigger, const float *above, const float *below, const float *x, float *y, int n, int sign) {
    begin(trigger);
    int i = thread_index();
    wait(trigger);
    if (i >= n) return;
    float top = *above, bottom = *below, from = x[i], to = y[i];
    compute_now(from + to);
    y[i] = to + sign * top / (bottom + 1e-30f) * from;
}

KERNEL xpay(int trigger, const float *above, const float *below, const float *x, float *y, int n) {
    begin(trigger);
    int i = thread_index();
    wait(trigger);
    if (i >= n) return;
    float top = *above, bottom = *below, from = x[i], to = y[i];
    compute_now(from + to);
    y[i] = from + top / (bottom + 1e-30f) * to;
}
