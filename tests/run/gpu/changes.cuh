// Scenarios that patch, disable and update.
#pragma once

#include "rig.cuh"

inline void kernel_patches() {
    Line line;
    Replay replay(line.capture());
    Step *steps = line.steps;
    auto patch_and_print = [&](const Step &step, const char *what) {
        replay.patch(step);
        replay.launch(2);
        line.print(what);
    };
    for (unsigned round = 0; round < 6; round++) {
        replay.launch();
        steps[round % 2].amount = 100 + round;
        replay.patch(steps[round % 2]);
    }
    patch_and_print(steps[2], "values");
    steps[0].rounds = SLOW;
    replay.patch(steps[0]);
    steps[1].in = steps[0].out;
    patch_and_print(steps[1], "a pointer into the other chain");
    steps[2].in = new_array(9);
    patch_and_print(steps[2], "a pointer into a new allocation");
    steps[3].grid.x /= 2;
    patch_and_print(steps[3], "a smaller grid");
    steps[3].grid.x *= 4, steps[3].block.x /= 2;
    patch_and_print(steps[3], "a larger grid of smaller blocks");
    steps[2].kernel = blend<5>;
    patch_and_print(steps[2], "another function");

    steps[4].amount = 7;
    cudaKernelNodeParams given = steps[4].parameters();
    cudaGraphNodeParams general = {cudaGraphNodeTypeKernel};
    general.kernel.func = given.func;
    general.kernel.gridDim = given.gridDim;
    general.kernel.blockDim = given.blockDim;
    general.kernel.kernelParams = given.kernelParams;
    CHECK(cudaGraphExecNodeSetParams(replay.exec, steps[4].node, &general));
    replay.launch();
    line.print("the general setter");
    replay.finish();
}

inline void refused_patches() {
    Line line, other = line;
    Replay replay(line.capture());
    other.capture();
    replay.launch();
    for (unsigned amount : {50, 51}) {
        line.steps[0].amount = amount;
        replay.patch(line.steps[0]);
        replay.launch();
    }
    Step bad[5] = {line.steps[0], line.steps[0], line.steps[0], line.steps[0], other.steps[0]};
    const char *names[5] = {"too many threads", "no blocks", "too tall a grid", "too much shared memory", "a stranger"};
    bad[0].block.x = 2048;
    bad[1].grid.x = 0;
    bad[2].grid.y = 70000;
    bad[3].shared_bytes = 1 << 20;
    for (int i = 0; i < 5; i++) show(names[i], replay.try_patch(bad[i]));
    cudaMemsetParams fill = {line.arrays[0], 0, 1, 4, WORDS, 1};
    show("a kernel as a memset", cudaGraphExecMemsetNodeSetParams(replay.exec, line.steps[0].node, &fill));
    line.steps[0].amount = 52;
    replay.patch(line.steps[0]);
    replay.launch();
    line.print("afterwards");
    replay.finish();
}

struct HostSum {
    const unsigned *words;
    volatile unsigned sum;
};

inline void CUDART_CB add_up(void *user) {
    HostSum *job = (HostSum *)user;
    job->sum = hash_words(job->sum, job->words, WORDS);
}

// The graph waits for an event, fills, copies, runs the line, downloads, adds up on the host and records an event.
inline void other_patches() {
    Line line;
    unsigned *spare = new_array(8), *pinned, half = WORDS / 2;
    cudaEvent_t events[4];
    cudaGraph_t graph;
    cudaGraphNode_t wait, memset, copy, last, host, record;
    CHECK(cudaMallocHost(&pinned, BYTES));
    for (cudaEvent_t &event : events) CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(cudaEventRecord(events[0], stream));
    HostSum sums[2] = {{pinned, 1}, {pinned, 2}};
    cudaMemsetParams fill = {line.arrays[0], 0, 5, 4, half, 1};
    cudaHostNodeParams call = {add_up, &sums[0]};
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddEventWaitNode(&wait, graph, nullptr, 0, events[0]));
    CHECK(cudaGraphAddMemsetNode(&memset, graph, &wait, 1, &fill));
    CHECK(cudaGraphAddMemcpyNode1D(&copy, graph, &memset, 1, line.arrays[2], spare, BYTES / 2,
                                   cudaMemcpyDeviceToDevice));
    last = copy;
    for (Step &step : line.steps) {
        cudaKernelNodeParams parameters = step.parameters();
        CHECK(cudaGraphAddKernelNode(&step.node, graph, &last, 1, &parameters));
        last = step.node;
    }
    cudaGraphNode_t download;
    CHECK(cudaGraphAddMemcpyNode1D(&download, graph, &last, 1, pinned, line.arrays[1], BYTES, cudaMemcpyDeviceToHost));
    CHECK(cudaGraphAddHostNode(&host, graph, &download, 1, &call));
    CHECK(cudaGraphAddEventRecordNode(&record, graph, &host, 1, events[1]));

    Replay replay(graph);
    auto launch_and_print = [&](const char *what, cudaEvent_t recorded) {
        replay.launch();
        CHECK(cudaEventSynchronize(recorded));
        printf("%s: %s: the host has %08x and %08x\n", scenario, what, sums[0].sum, sums[1].sum);
        line.print(what);
    };
    launch_and_print("as made", events[1]);
    for (unsigned value : {6, 7}) {
        fill.dst = line.arrays[value - 5] + half, fill.value = value;
        CHECK(cudaGraphExecMemsetNodeSetParams(replay.exec, memset, &fill));
        launch_and_print("the memset", events[1]);
    }
    for (unsigned *from : {line.arrays[1], spare + half}) {
        CHECK(cudaGraphExecMemcpyNodeSetParams1D(replay.exec, copy, line.arrays[3], from, BYTES / 2,
                                                 cudaMemcpyDeviceToDevice));
        launch_and_print("the copy", events[1]);
    }
    call.userData = &sums[1];
    CHECK(cudaGraphExecHostNodeSetParams(replay.exec, host, &call));
    launch_and_print("the host node", events[1]);
    CHECK(cudaGraphExecEventRecordNodeSetEvent(replay.exec, record, events[2]));
    launch_and_print("the recorded event", events[2]);

    cudaStream_t producer = new_stream();
    CHECK(cudaGraphExecEventWaitNodeSetEvent(replay.exec, wait, events[3]));
    blend<3><<<WORDS / BLOCK, BLOCK, 0, producer>>>(line.arrays[0], spare, 1, 20 * SLOW);
    CHECK(cudaEventRecord(events[3], producer));
    launch_and_print("the awaited event", events[2]);
    replay.finish();
}

inline void disabling() {
    Line line;
    Replay replay(line.capture());
    Step &step = line.steps[2];
    replay.launch();
    for (unsigned round = 0; round < 4; round++) {
        unsigned is_enabled = 9;
        CHECK(cudaGraphNodeSetEnabled(replay.exec, step.node, round % 2));
        step.amount += 10;
        replay.patch(step);
        replay.launch();
        CHECK(cudaGraphNodeGetEnabled(replay.exec, step.node, &is_enabled));
        line.print(is_enabled ? "enabled" : "disabled");
    }
    replay.finish();
}

inline cudaError_t update(Replay &replay, cudaGraph_t graph) {
    cudaGraphExecUpdateResultInfo info = {};
    cudaError_t status = cudaGraphExecUpdate(replay.exec, graph, &info);
    if (status != cudaSuccess) printf("%s: the update's result is %d\n", scenario, (int)info.result);
    return status;
}

inline void updates() {
    Line line, other = line;
    cudaGraph_t graph = line.capture();
    Replay replay(graph);
    auto patch_twice = [&](Step &step) {
        for (int i = 0; i < 2; i++) {
            step.amount += 10;
            replay.patch(step);
            replay.launch();
        }
    };
    replay.launch();
    patch_twice(line.steps[0]);
    line.steps[1].in = line.steps[0].out;
    cudaKernelNodeParams changed = line.steps[1].parameters();
    CHECK(cudaGraphKernelNodeSetParams(line.steps[1].node, &changed));
    replay.launch();
    line.print("a change to the source alone");
    CHECK(update(replay, graph));
    replay.launch();
    line.print("the same graph, changed");

    patch_twice(line.steps[2]);
    show("a shorter graph", update(replay, other.capture(Line::STEPS - 1)));
    replay.launch();
    line.print("a refused update");

    other.steps[3].kernel = blend<5>;
    cudaGraph_t fresh = other.capture();
    CHECK(update(replay, fresh));
    CHECK(cudaGraphDestroy(fresh));
    replay.launch(2);
    line.print("a new capture");

    if (show("a patch after it", replay.try_patch(line.steps[0])))
        expect_hand_back(&replay.expected, "after updating it from another graph");
    replay.launch();
    line.print("a patch after it");
    replay.finish();
}

inline void frequent_updates() {
    Line line;
    Replay replay(line.capture());
    replay.launch();
    replay.expected.server = BY_EITHER;
    for (unsigned round = 0; round < 24; round++) {
        if (round == 16) expect_hand_back(&replay.expected, "updates it too often");
        line.steps[0].amount = round;
        cudaGraph_t graph = line.capture();
        CHECK(update(replay, graph));
        CHECK(cudaGraphDestroy(graph));
        replay.launch();
    }
    line.print("all");
    replay.finish();
}

inline void destroyed_source() {
    Line line;
    cudaGraph_t graph = line.capture();
    Replay replay(graph);
    for (unsigned round = 0; round < 6; round++) {
        replay.launch();
        line.steps[round % 2].amount += 10;
        replay.patch(line.steps[round % 2]);
    }
    CHECK(cudaGraphDestroy(graph));
    replay.launch();
    line.print("without the source");
    replay.make_unfollowed_call();
    replay.launch(2);
    line.print("handed back");
    replay.finish();
}

inline void child_patch() {
    Line line, inner = line;
    cudaGraph_t graph = line.capture();
    cudaGraphNode_t child;
    CHECK(cudaGraphAddChildGraphNode(&child, graph, &line.steps[Line::STEPS - 1].node, 1, inner.capture(3)));
    Replay replay(graph);
    for (unsigned round = 0; round < 3; round++) {
        replay.launch();
        line.steps[0].amount += 10;
        replay.patch(line.steps[0]);
    }
    line.print("as made");
    inner.steps[1].amount = 77;
    CHECK(cudaGraphExecChildGraphNodeSetParams(replay.exec, child, inner.capture(3)));
    expect_hand_back(&replay.expected, "a call that Reel does not follow");
    replay.launch(2);
    line.print("another child");
    replay.finish();
}
