// Scenarios about what a graph holds, and where it is launched.
#pragma once

#include "rig.cuh"

#include <mutex>
#include <thread>
#include <vector>

__device__ unsigned total = 11;
__constant__ unsigned table[4] = {1, 2, 3, 4};

__global__ void look_up(unsigned *out) {
    out[threadIdx.x] += table[threadIdx.x % 4] * total;
}

__global__ void count_and_print(const unsigned *in) {
    total = total * 3 + in[5];
    printf("the device has %08x\n", total);
}

inline void captured_line() {
    Line line;
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync((char *)line.arrays[0] + 3, 0x5A, 1001, stream));
    CHECK(cudaMemset2DAsync(line.arrays[2], 256, 0x21, 100, 7, stream));
    look_up<<<1, WORDS, 0, stream>>>(line.arrays[0]);
    line.queue();
    count_and_print<<<1, 1, 0, stream>>>(line.arrays[1]);
    look_up<<<1, WORDS, 0, stream>>>(line.arrays[3]);
    CHECK(cudaStreamEndCapture(stream, &graph));
    Replay replay(graph);
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphUpload(replay.exec, stream));
    for (cudaStream_t on : {stream, cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread}) {
        unsigned seen = 0;
        CHECK(cudaDeviceSynchronize());
        replay.launch(1, on);
        CHECK(cudaStreamSynchronize(on));
        CHECK(cudaMemcpyFromSymbol(&seen, total, sizeof seen));
        printf("%s: the host has %08x\n", scenario, seen);
        line.print("a launch");
        CHECK(cudaMemcpyToSymbol(table, &seen, sizeof seen, sizeof seen));
    }
    CHECK(cudaDeviceSynchronize());
    replay.finish();
}

// Only the driver's order among the launches of one executable keeps these apart. The graph moves to Reel's executable,
// to a second one of Reel's, and back to the program's.
inline void alternating_streams() {
    Line line(SLOW);
    Replay replay(line.capture());
    cudaStream_t streams[3] = {stream, new_stream(), new_stream()};
    for (int round = 0; round < 64; round++) {
        if (round == 20) line.steps[0].kernel = blend<5>;
        if (round == 20) replay.patch(line.steps[0]);
        if (round == 58) replay.make_unfollowed_call();
        replay.launch(1, streams[round % 3]);
    }
    CHECK(cudaDeviceSynchronize());
    line.print("all");
    replay.finish();
}

// Each thread patches and launches a graph of its own, and takes turns at one that all share.
inline void threads() {
    constexpr int THREADS = 4;
    std::vector<Line> lines(THREADS + 1);
    std::vector<Replay> replays;
    std::vector<std::thread> crew;
    std::mutex turn;
    for (Line &line : lines) replays.emplace_back(line.capture());
    for (int i = 0; i < THREADS; i++)
        crew.emplace_back([&, i] {
            CHECK(cudaSetDevice(0));
            for (int round = 0; round < 24; round++) {
                lines[i].steps[i].amount = round;
                replays[i].patch(lines[i].steps[i]);
                replays[i].launch(1, cudaStreamPerThread);
                std::lock_guard<std::mutex> held(turn);
                replays[THREADS].launch(1, cudaStreamPerThread);
            }
            CHECK(cudaStreamSynchronize(cudaStreamPerThread));
        });
    for (std::thread &thread : crew) thread.join();
    for (Line &line : lines) line.print("all");
    for (Replay &replay : replays) replay.finish();
}

// Whether the driver takes this depends on its version.
inline void inside_a_capture() {
    Line line;
    Replay replay(line.capture());
    cudaGraph_t outer = nullptr;
    for (int round = 0; round < 3; round++) {
        replay.launch();
        line.steps[0].amount += 10;
        replay.patch(line.steps[0]);
    }
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    bool is_taken = show("the launch", cudaGraphLaunch(replay.exec, stream));
    if (show("the end of the capture", cudaStreamEndCapture(stream, &outer)) && is_taken) {
        Replay around(outer);
        around.expected.server = BY_EITHER;
        around.launch();
        around.finish();
    }
    replay.launch();
    line.print("afterwards");
    replay.finish();
}

// Reel compiles, loads and instantiates while a capture in the global mode is open, which must stay valid.
inline void beside_a_capture() {
    Line line(QUICK, blend<7>), captured;
    Replay replay(line.capture());
    cudaStream_t other = new_stream();
    cudaGraph_t graph;
    replay.expected.server = BY_EITHER; // Reel cannot load the new kernel during the capture, and then pauses.
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    captured.queue();
    show("the launch", replay.try_launch(other));
    show("the end of the capture", cudaStreamEndCapture(stream, &graph));
    CHECK(cudaStreamSynchronize(other));
    replay.launch();
    line.print("afterwards");
    replay.finish();
}

__global__ void count_down(unsigned *left, cudaGraphConditionalHandle handle) {
    cudaGraphSetConditional(handle, ++*left % 5 != 0);
}

inline void while_node() {
    Line line;
    unsigned *left = new_array(0);
    cudaGraph_t graph, body;
    cudaGraphNode_t node;
    cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
    CHECK(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
    CHECK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                        cudaStreamCaptureModeGlobal));
    line.queue();
    count_down<<<1, 1, 0, stream>>>(left, loop.conditional.handle);
    CHECK(cudaStreamEndCapture(stream, &body));
    Replay replay(graph);
    expect_hand_back(&replay.expected, "conditional");
    replay.launch(3);
    line.print("all");
    replay.finish();
}

inline void allocation_nodes() {
    Line line;
    unsigned *scratch;
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&scratch, BYTES, stream));
    seed<<<1, WORDS, 0, stream>>>(scratch, 5);
    line.steps[0].in = scratch;
    line.queue();
    CHECK(cudaFreeAsync(scratch, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    Replay replay(graph);
    expect_hand_back(&replay.expected, "alloc");
    replay.launch(3);
    line.print("all");
    replay.finish();
}

inline void launchable_by_the_device() {
    Line line;
    Replay replay(line.capture(), cudaGraphInstantiateFlagDeviceLaunch);
    expect_hand_back(&replay.expected, "the device may launch it");
    CHECK(cudaGraphUpload(replay.exec, stream));
    replay.launch(2);
    line.print("all");
    replay.finish();
}

inline void nothing_to_gain() {
    Line line;
    Replay replay(line.capture(1));
    expect_hand_back(&replay.expected, "nothing to gain");
    replay.launch(2);
    line.print("all");
    replay.finish();
}
