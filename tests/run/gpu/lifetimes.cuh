// Scenarios in which memory, the context or the process ends, or Reel's compiler is at work.
#pragma once

#include "rig.cuh"

#include <sys/wait.h>
#include <utility>

// The new arrays most likely take the addresses of the old ones, in another order.
inline void reallocation() {
    Line line;
    Replay replay(line.capture());
    replay.launch(2);
    line.print("before");
    for (unsigned *array : line.arrays) CHECK(cudaFree(array));
    for (int i : {3, 0, 2, 1}) line.arrays[i] = new_array(20 + i);
    line.point_at_arrays();
    for (const Step &step : line.steps) replay.patch(step);
    replay.launch(2);
    line.print("after");
    replay.finish();
}

// The first executable is still there, with launches queued and a patch that only Reel has seen.
inline void device_reset() {
    for (int life = 0; life < 2; life++) {
        Line line;
        Replay replay(line.capture());
        for (int round = 0; round < 3; round++) {
            replay.launch();
            line.steps[0].amount += 10 + life;
            replay.patch(line.steps[0]);
        }
        line.print(life ? "after the reset" : "before the reset");
        replay.launch();
        print_expectation(&replay.expected, scenario);
        if (life) return;
        CHECK(cudaDeviceReset());
        stream = new_stream();
    }
}

// ---- Children ----

static pid_t child;
static FILE *child_output;

inline void print_status(const char *what, pid_t process) {
    int status = -1;
    CHECK(waitpid(process, &status, 0) != process);
    printf("%s: %s has the status %#x\n", scenario, what, status);
}

// The second child starts CUDA anew, which takes a while, so the other scenarios run meanwhile.
inline void start_children() {
    pid_t plain = fork();
    if (plain == 0) _exit(5);
    print_status("a forked child", plain);
    CHECK(!(child_output = tmpfile()));
    child = fork();
    if (child != 0) return;
    alarm(20);
    if (dup2(fileno(child_output), STDOUT_FILENO) >= 0) execl("/proc/self/exe", "child", "child", (char *)nullptr);
    _exit(127);
}

// Its report and its parent's both have a graph 1, which the number of launches tells apart.
inline void in_the_child() {
    Line line;
    Replay replay(line.capture());
    replay.launch(37);
    line.print("all");
    replay.finish();
}

inline void finish_children() {
    print_status("the executed child", child);
    rewind(child_output);
    for (int byte; (byte = fgetc(child_output)) != EOF;) putchar(byte);
}

// ---- Faults ----

__global__ void trap_if(const unsigned *in, unsigned *out, unsigned amount, unsigned) {
    if (amount == 666) __trap();
    out[blockIdx.x * blockDim.x + threadIdx.x] += in[0];
}

inline void trap() {
    Line line;
    line.steps[4].kernel = trap_if;
    Replay replay(line.capture());
    replay.launch(2);
    line.print("before");
    line.steps[4].amount = 666;
    replay.patch(line.steps[4]);
    replay.launch();
    print_expectation(&replay.expected, scenario);
    show("the wait", cudaStreamSynchronize(stream));
    show("a patch", replay.try_patch(line.steps[4]));
    show("a launch", cudaGraphLaunch(replay.exec, stream));
    show("destroying it", cudaGraphExecDestroy(replay.exec));
}

// ---- Beside the compiler: these are for a cold cache, and no --wait ----

inline void give_reel_time(unsigned milliseconds) {
    if (getenv("REEL_RUN")) usleep(1000 * milliseconds);
}

__global__ void spin(const volatile unsigned *flag) {
    while (!*flag) __nanosleep(1000);
}

// Loading a module waits for the kernel that spins, which waits for this thread. So no call here may wait for a load.
inline void spinning_kernel() {
    Line line;
    Replay replay(line.capture());
    cudaStream_t other = new_stream();
    unsigned *flag;
    CHECK(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
    *flag = 0;
    replay.launch();
    line.print("before");
    spin<<<1, 1, 0, other>>>(flag);
    CHECK(cudaGetLastError());
    for (int round = 0; round < 60; round++) {
        line.steps[0].amount = round;
        replay.patch(line.steps[0]);
        replay.launch();
        give_reel_time(30);
    }
    printf("%s: the launches are queued\n", scenario);
    CHECK(cudaStreamSynchronize(stream));
    printf("%s: the launches are done\n", scenario);
    *(volatile unsigned *)flag = 1;
    CHECK(cudaStreamSynchronize(other));
    for (int round = 0; round < 30; round++) {
        replay.launch();
        give_reel_time(30);
    }
    line.print("after");
    replay.finish();
}

template <size_t... STEP> void give_new_kernels(Line &line, std::index_sequence<STEP...>) {
    Kernel kernels[] = {blend<101 + 2 * STEP>...};
    for (int i = 0; i < Line::STEPS; i++) line.steps[i].kernel = kernels[i];
}

// The second launch starts the compiler on ten kernels, and the program ends at once.
inline void exit_while_compiling() {
    Line line;
    give_new_kernels(line, std::make_index_sequence<Line::STEPS>());
    Replay replay(line.capture());
    replay.launch();
    line.print("once");
    replay.launch();
    usleep(5000);
}
