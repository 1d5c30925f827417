// What the programs share: error checks, device memory, seeded data, reductions, and the checksum and time they print.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

// Errors.

[[noreturn]] __attribute__((format(printf, 1, 2))) inline void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

inline void check_cuda(cudaError_t error, const char *call, const char *file, int line) {
    if (error != cudaSuccess) fail("%s:%d: %s: %s", file, line, call, cudaGetErrorString(error));
}

#define CHECK(call) check_cuda(call, #call, __FILE__, __LINE__)

// Starting up.

[[noreturn]] inline void usage(const char *program, const char *arguments) {
    fprintf(stderr, "usage: %s %s\n", program, arguments);
    exit(2);
}

// Whether the command line is of the form `program [--check]` and has the option.
inline bool parse_check_option(int argc, char **argv) {
    bool check = argc == 2 && strcmp(argv[1], "--check") == 0;
    if (argc != 1 && !check) usage(argv[0], "[--check]");
    return check;
}

// Gives the stream for all of a program's work. Without a GPU it exits with 77, which test runners take for a skip.
inline cudaStream_t open_gpu() {
    int count = 0;
    cudaError_t found = cudaGetDeviceCount(&count);
    if (found == cudaErrorNoDevice || found == cudaErrorInsufficientDriver || found == cudaErrorStubLibrary) {
        fprintf(stderr, "no GPU: %s\n", cudaGetErrorString(found));
        exit(77);
    }
    CHECK(found);
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// Device memory. It lives until the program exits.

template <typename T> T *device_array(size_t count) {
    T *array;
    CHECK(cudaMalloc(&array, count * sizeof(T)));
    return array;
}

template <typename T> std::vector<T> download(const T *array, size_t count, cudaStream_t stream) {
    std::vector<T> copy(count);
    CHECK(cudaMemcpyAsync(copy.data(), array, count * sizeof(T), cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    return copy;
}

// Launches and graphs.

constexpr int WARP = 32;
constexpr int BLOCK = 256;

inline unsigned blocks_for(size_t threads) {
    return (unsigned)((threads + BLOCK - 1) / BLOCK);
}

// How a run queues its steps. Plain launches are only there to check the graph's results.
enum class Launch { graph, plain };

// The node that the latest launch on a capturing stream made.
inline cudaGraphNode_t last_captured_node(cudaStream_t stream) {
    cudaStreamCaptureStatus status;
    const cudaGraphNode_t *nodes = nullptr;
    size_t count = 0;
#if CUDART_VERSION >= 13000
    CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, nullptr, &count));
#else
    CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &count));
#endif
    if (status != cudaStreamCaptureStatusActive || count != 1)
        fail("the capture has status %d and ends in %zu nodes", (int)status, count);
    return nodes[0];
}

// Seeded data. Each number is a hash of its seed and index, so any thread can make any of them.

__host__ __device__ inline uint32_t random_bits(uint32_t seed, uint32_t index) {
    uint64_t bits = (uint64_t)seed << 32 | index;
    for (int pass = 0; pass < 3; pass++) {
        bits = (bits + 1) * 0x9E3779B97F4A7C15ull;
        bits ^= bits >> 29;
    }
    return (uint32_t)(bits >> 32);
}

// Uniform in [-1, 1), so the variance is 1/3.
__host__ __device__ inline float random_signed(uint32_t seed, uint32_t index) {
    return (float)(random_bits(seed, index) >> 8) / (1 << 23) - 1.0f;
}

template <typename T> __global__ void fill_uniform(T *out, int count, uint32_t seed, float mean, float radius) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = T(mean + radius * random_signed(seed, i));
}

template <typename T>
void fill_seeded(T *out, int count, uint32_t seed, float mean, float radius, cudaStream_t stream) {
    fill_uniform<<<blocks_for(count), BLOCK, 0, stream>>>(out, count, seed, mean, radius);
    CHECK(cudaGetLastError());
}

// Reductions. They add in a fixed order, so every run gives the same bits. All threads call them and get the result.

__device__ inline float warp_sum(float value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(0xFFFFFFFF, value, distance);
    return value;
}

__device__ inline float warp_max(float value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(0xFFFFFFFF, value, distance));
    return value;
}

// Given one value for each warp of the block, returns that of warp n in lane n, and `padding` in the remaining lanes.
__device__ inline float gather_warps(float value, float padding) {
    __shared__ float values[WARP];
    int lane = threadIdx.x % WARP;
    if (lane == 0) values[threadIdx.x / WARP] = value;
    __syncthreads();
    float gathered = lane < blockDim.x / WARP ? values[lane] : padding;
    __syncthreads(); // The next call writes the same array.
    return gathered;
}

__device__ inline float block_sum(float value) {
    return warp_sum(gather_warps(warp_sum(value), 0.0f));
}

__device__ inline float block_max(float value) {
    return warp_max(gather_warps(warp_max(value), -INFINITY));
}

// Results.

inline double microseconds() {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A hash of the bits of arrays of 32-bit values. Each round is invertible, so a change to one value always shows.
struct Checksum {
    uint64_t hash = 1;

    template <typename T> Checksum &add(const std::vector<T> &values) {
        static_assert(sizeof(T) == sizeof(uint32_t), "the hash takes 32 bits at a time");
        for (const T *value = values.data(), *end = value + values.size(); value != end; value++) {
            uint32_t bits;
            memcpy(&bits, value, sizeof bits);
            hash = (hash ^ bits) * 0x9E3779B97F4A7C15ull;
            hash ^= hash >> 29;
        }
        return *this;
    }
};

inline void report(const Checksum &checksum, std::vector<double> step_times) {
    std::sort(step_times.begin(), step_times.end());
    printf("checksum %016llx\n", (unsigned long long)checksum.hash);
    printf("step %.1f us\n", step_times[step_times.size() / 2]);
}

template <typename T>
void expect_same_bits(const char *what, const std::vector<T> &graph, const std::vector<T> &plain) {
    if (graph.size() != plain.size()) fail("%s: %zu from the graph, but %zu plainly", what, graph.size(), plain.size());
    const T *a = graph.data(), *b = plain.data();
    for (size_t i = 0, count = graph.size(); i < count; i++)
        if (memcmp(a + i, b + i, sizeof(T)) != 0)
            fail("%s[%zu] is %.9g from the graph, but %.9g from plain launches", what, i, (double)a[i], (double)b[i]);
    printf("check %s: the graph gives the bits of plain launches\n", what);
}

// The tolerance is for the largest error, as a fraction of the reference's largest magnitude.
inline void expect_close(const char *what, const std::vector<float> &values, const std::vector<double> &reference,
                         double tolerance) {
    if (values.size() != reference.size()) fail("%s: %zu, but %zu in float64", what, values.size(), reference.size());
    double scale = 0, worst = 0;
    for (double value : reference) scale = std::max(scale, std::fabs(value));
    for (size_t i = 0; i < values.size(); i++) {
        double error = std::fabs(values[i] - reference[i]) / scale;
        if (!(error <= tolerance)) fail("%s[%zu] is %.9g, but %.9g in float64", what, i, values[i], reference[i]);
        worst = std::max(worst, error);
    }
    printf("check %s: within %.1e of float64 at a tiny size\n", what, worst);
}
