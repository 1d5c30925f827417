// A CUDA runtime program that knows nothing of Reel, and prints checksums and statuses. Its argument is one of:
//   graphs      the scenarios that leave the process healthy
//   all         those, with child processes, and at last a kernel that traps; it exits with 3
//   background  the scenarios beside Reel's compiler
//   child       what `all` executes
#include "changes.cuh"
#include "launches.cuh"
#include "lifetimes.cuh"
#ifdef LINKS_DRIVER
#include "driver.cuh"
#endif

#include <cstring>

static bool has_failed;

// The others still run after one has failed, so that one log shows every fault.
static void run(const char *name, void (*body)()) {
    puts(scenario = name);
    try {
        body();
    } catch (Failure) {
        cudaGraph_t unfinished;
        cudaStreamEndCapture(stream, &unfinished);
        cudaGetLastError();
        has_failed = true;
    }
}

#define RUN(name) run(#name, name)

// Test runners take 77 for a skip. Before sm_90 no kernel starts early, so Reel would serve other graphs.
static void open_gpu() {
    int major = 0;
    cudaError_t status = cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
    bool is_absent =
        status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary;
    if (!is_absent) CHECK(status);
    if (major < 9) {
        fprintf(stderr, "no GPU from sm_90 on: %s", is_absent ? cudaGetErrorString(status) : "it is older");
        exit(77);
    }
    stream = new_stream();
}

static void run_graphs(bool has_children) {
    RUN(captured_line);
    if (has_children) RUN(start_children);
    RUN(kernel_patches);
    RUN(refused_patches);
    RUN(other_patches);
    RUN(disabling);
    RUN(updates);
    RUN(frequent_updates);
    RUN(destroyed_source);
    RUN(child_patch);
    RUN(alternating_streams);
    RUN(threads);
    RUN(inside_a_capture);
    RUN(beside_a_capture);
    RUN(while_node);
    RUN(allocation_nodes);
    RUN(launchable_by_the_device);
    RUN(nothing_to_gain);
    RUN(reallocation);
#ifdef LINKS_DRIVER
    RUN(module_loads);
    RUN(library_loads);
    RUN(other_context);
#endif
    RUN(device_reset);
    if (has_children) RUN(finish_children);
}

int main(int count, char **words) {
    const char *choice = count == 2 ? words[1] : "";
    bool is_all = strcmp(choice, "all") == 0;
    setvbuf(stdout, nullptr, _IOLBF, 0);
    open_gpu();
    if (is_all || strcmp(choice, "graphs") == 0) {
        run_graphs(is_all);
        if (is_all) RUN(trap);
    } else if (strcmp(choice, "background") == 0) {
        RUN(spinning_kernel);
        RUN(alternating_streams);
        RUN(exit_while_compiling);
    } else if (strcmp(choice, "child") == 0) {
        RUN(in_the_child);
    } else {
        fprintf(stderr, "usage: %s graphs|all|background|child\n", words[0]);
        return 2;
    }
    if (has_failed) return 1;
    puts("the end");
    return is_all ? 3 : 0;
}
