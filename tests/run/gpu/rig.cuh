// What the scenarios share: kernels, a line of them as a graph, executables that count their launches, and checksums.
// Nothing that is printed may differ between two runs, so no address and no time is.
#pragma once

#include "../expectation.h"

#include <cuda_runtime.h>

#include <cstdlib>
#include <unistd.h>

constexpr unsigned WORDS = 1024, BLOCK = 256, BYTES = WORDS * sizeof(unsigned);
constexpr unsigned QUICK = 200, SLOW = 10000; // rounds of a kernel: some microseconds, and some hundred

static const char *scenario = "the start";
static cudaStream_t stream;
static int executables;

struct Failure {};

inline void check(int status, const char *call, const char *file, int line) {
    if (status == 0) return;
    fprintf(stderr, "%s: %s:%d: %s gave %d\n", scenario, file, line, call, status);
    throw Failure();
}

#define CHECK(call) check(call, #call, __FILE__, __LINE__)

// For a call that may fail. Gives whether it worked.
inline bool show(const char *what, cudaError_t status) {
    printf("%s: %s: %s, and then %s\n", scenario, what, cudaGetErrorName(status), cudaGetErrorName(cudaGetLastError()));
    return status == cudaSuccess;
}

inline cudaStream_t new_stream() {
    cudaStream_t made;
    CHECK(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    return made;
}

// ---- Kernels ----

__device__ inline unsigned churn(unsigned word, unsigned rounds) {
    for (unsigned round = 0; round < rounds; round++) word = (word ^ word >> 15) * 0x2C1B3C6Du + round;
    return word;
}

// Each word depends on its past and on another block's word, so a launch that is lost or out of order always shows.
template <unsigned FACTOR> __global__ void blend(const unsigned *in, unsigned *out, unsigned amount, unsigned rounds) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = churn(out[i] * FACTOR + in[WORDS - 1 - i] + amount, rounds);
}

using Kernel = void (*)(const unsigned *, unsigned *, unsigned, unsigned);

__global__ void seed(unsigned *out, unsigned value) {
    out[threadIdx.x] = churn(value * WORDS + threadIdx.x, 2);
}

// ---- Data ----

inline unsigned *new_array(unsigned value) {
    unsigned *array;
    CHECK(cudaMalloc(&array, BYTES));
    seed<<<1, WORDS, 0, stream>>>(array, value);
    CHECK(cudaGetLastError());
    return array;
}

inline unsigned hash_words(unsigned hash, const unsigned *words, size_t count) {
    for (size_t i = 0; i < count; i++) hash = ((hash ^ hash >> 13) + words[i]) * 0x9E3779B1u;
    return hash;
}

// It waits for `stream` alone.
inline void print_checksum(const char *what, unsigned *const *arrays, size_t count) {
    static unsigned copies[8][WORDS];
    for (size_t i = 0; i < count; i++) CHECK(cudaMemcpyAsync(copies[i], arrays[i], BYTES, cudaMemcpyDefault, stream));
    CHECK(cudaStreamSynchronize(stream));
    printf("%s: %s: %08x\n", scenario, what, hash_words(1, copies[0], count * WORDS));
}

// ---- Graphs ----

inline cudaGraphNode_t last_captured_node() {
    cudaStreamCaptureStatus status;
    const cudaGraphNode_t *nodes = nullptr;
    size_t count = 0;
#if CUDART_VERSION >= 13000
    CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, nullptr, &count));
#else
    CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &count));
#endif
    CHECK(count != 1);
    return nodes[0];
}

struct Step {
    Kernel kernel;
    unsigned *in, *out;
    unsigned amount, rounds;
    dim3 grid = dim3(WORDS / BLOCK), block = dim3(BLOCK);
    unsigned shared_bytes = 0;
    cudaGraphNode_t node = nullptr;
    void *arguments[4] = {};

    cudaKernelNodeParams parameters() {
        arguments[0] = &in, arguments[1] = &out, arguments[2] = &amount, arguments[3] = &rounds;
        return {(void *)kernel, grid, block, shared_bytes, arguments, nullptr};
    }
};

// Two independent chains, dealt out in turn: one between arrays 0 and 1, and one between arrays 2 and 3. The scenarios
// change only the first steps, so there is always something to gain in the others.
struct Line {
    static constexpr int ARRAYS = 4, STEPS = 10;
    unsigned *arrays[ARRAYS];
    Step steps[STEPS];

    explicit Line(unsigned rounds = QUICK, Kernel kernel = blend<3>) {
        for (int i = 0; i < ARRAYS; i++) arrays[i] = new_array(i);
        for (int i = 0; i < STEPS; i++) {
            steps[i].kernel = kernel;
            steps[i].amount = i;
            steps[i].rounds = rounds;
        }
        point_at_arrays();
        CHECK(cudaStreamSynchronize(stream));
    }

    void point_at_arrays() {
        for (int i = 0; i < STEPS; i++) {
            int from = i % 2 * 2 + i / 2 % 2;
            steps[i].in = arrays[from];
            steps[i].out = arrays[from ^ 1];
        }
    }

    void queue(int count = STEPS) {
        for (Step *step = steps; step < steps + count; step++) {
            step->kernel<<<step->grid, step->block, 0, stream>>>(step->in, step->out, step->amount, step->rounds);
            step->node = last_captured_node();
        }
    }

    cudaGraph_t capture(int count = STEPS) {
        cudaGraph_t graph;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        queue(count);
        CHECK(cudaStreamEndCapture(stream, &graph));
        return graph;
    }

    void print(const char *what) { print_checksum(what, arrays, ARRAYS); }
};

struct Replay {
    cudaGraphExec_t exec = nullptr;
    expectation expected = {};

    explicit Replay(cudaGraph_t graph, unsigned long long flags = 0) {
        CHECK(cudaGraphInstantiateWithFlags(&exec, graph, flags));
        expected.number = ++executables;
    }

    cudaError_t try_launch(cudaStream_t on) {
        cudaError_t status = cudaGraphLaunch(exec, on);
        if (status == cudaSuccess) count_launch(&expected);
        return status;
    }

    void launch(int times = 1, cudaStream_t on = stream) {
        for (int i = 0; i < times; i++) CHECK(try_launch(on));
    }

    cudaError_t try_patch(Step step) {
        cudaKernelNodeParams parameters = step.parameters();
        return cudaGraphExecKernelNodeSetParams(exec, step.node, &parameters);
    }

    void patch(const Step &step) { CHECK(try_patch(step)); }

    // The driver refuses this call, whose node is of another graph. Reel has handed the graph back by then.
    void make_unfollowed_call() {
        cudaGraph_t outer, inner;
        cudaGraphNode_t node;
        CHECK(cudaGraphCreate(&outer, 0));
        CHECK(cudaGraphCreate(&inner, 0));
        CHECK(cudaGraphAddEmptyNode(&node, inner, nullptr, 0));
        CHECK(cudaGraphAddChildGraphNode(&node, outer, nullptr, 0, inner));
        show("a child of another graph", cudaGraphExecChildGraphNodeSetParams(exec, node, inner));
        expect_hand_back(&expected, "a call that Reel does not follow");
    }

    void finish() {
        print_expectation(&expected, scenario);
        CHECK(cudaGraphExecDestroy(exec));
    }
};
