// Scenarios on the driver API, whose symbols the program links to.
#pragma once

#include "rig.cuh"

#include <cuda.h>

#include <string>

// The same names and length for every operation.
inline std::string ptx_with(const char *operation) {
    return std::string(R"(.version 7.8
.target sm_90
.address_size 64
.visible .entry step(.param .u64 in, .param .u64 out)
{
    .reg .b64 %in, %out, %at;
    .reg .b32 %i, %a, %b;
    ld.param.u64 %in, [in];
    ld.param.u64 %out, [out];
    mov.u32 %i, %tid.x;
    mul.wide.u32 %at, %i, 4;
    add.u64 %in, %in, %at;
    add.u64 %out, %out, %at;
    ld.global.u32 %a, [%in];
    ld.global.u32 %b, [%out];
    mad.lo.u32 %b, %b, 3, 1;
    )") + operation + R"( %b, %b, %a;
    st.global.u32 [%out], %b;
    ret;
}
)";
}

// All on the driver API, so it works in any context. `reason` is null if Reel should serve.
inline void replay_function(const char *what, CUfunction function, const char *reason = nullptr) {
    CUstream own;
    CUdeviceptr arrays[2];
    CUgraph graph;
    CUgraphExec exec;
    CUDA_GRAPH_INSTANTIATE_PARAMS options = {};
    unsigned words[WORDS];
    CHECK(cuStreamCreate(&own, CU_STREAM_NON_BLOCKING));
    for (int i = 0; i < 2; i++) {
        CHECK(cuMemAlloc(&arrays[i], BYTES));
        CHECK(cuMemsetD32Async(arrays[i], 0x1234567 * (i + 1), WORDS, own));
    }
    CHECK(cuStreamBeginCapture(own, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < 6; i++) {
        void *arguments[] = {&arrays[i % 2], &arrays[1 - i % 2]};
        CHECK(cuLaunchKernel(function, 1, 1, 1, WORDS, 1, 1, 0, own, arguments, nullptr));
    }
    CHECK(cuStreamEndCapture(own, &graph));
    CHECK(cuGraphInstantiateWithParams(&exec, graph, &options));
    expectation expected = {++executables};
    if (reason) expect_hand_back(&expected, reason);
    for (int i = 0; i < 3; i++) {
        CHECK(cuGraphLaunch(exec, own));
        count_launch(&expected);
    }
    CHECK(cuMemcpyDtoHAsync(words, arrays[0], BYTES, own));
    CHECK(cuStreamSynchronize(own));
    printf("%s: %s: %08x\n", scenario, what, hash_words(1, words, WORDS));
    print_expectation(&expected, what);
    CHECK(cuGraphExecDestroy(exec));
    CHECK(cuGraphDestroy(graph));
    for (CUdeviceptr array : arrays) CHECK(cuMemFree(array));
    CHECK(cuStreamDestroy(own));
}

// Other valid code takes the place of what was loaded, so reading the buffer later gives wrong results.
inline void overwrite(std::string &text) {
    std::string other = ptx_with("and.b32");
    other.copy(&text[0], other.size());
}

inline void replay_module(const char *what, const char *operation, const char *reason = nullptr) {
    std::string text = ptx_with(operation);
    CUmodule module;
    CUfunction function;
    CHECK(cuModuleLoadData(&module, text.c_str()));
    overwrite(text);
    CHECK(cuModuleGetFunction(&function, module, "step"));
    replay_function(what, function, reason);
    CHECK(cuModuleUnload(module));
}

// A graph of the runtime's lives through the unloading.
inline void module_loads() {
    Line line;
    Replay replay(line.capture());
    replay.launch();
    replay_module("a module", "add.u32");
    replay.launch();
    replay_module("another module under the same names", "xor.b32");
    replay.launch();
    line.print("the bystander");
    replay.finish();
}

inline void library_loads() {
    const char *ways[] = {"a library's kernel", "a library's module", "the function of a library's kernel"};
    const char *operations[] = {"sub.u32", "add.u32", "xor.b32"};
    for (int way = 0; way < 3; way++) {
        std::string text = ptx_with(operations[way]);
        CUlibrary library;
        CUkernel kernel;
        CUmodule module;
        CHECK(cuLibraryLoadData(&library, text.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
        overwrite(text);
        CHECK(cuLibraryGetKernel(&kernel, library, "step"));
        CUfunction function = (CUfunction)kernel;
        if (way == 1) CHECK(cuLibraryGetModule(&module, library));
        if (way == 1) CHECK(cuModuleGetFunction(&function, module, "step"));
        if (way == 2) CHECK(cuKernelGetFunction(&function, kernel));
        replay_function(ways[way], function);
        CHECK(cuLibraryUnload(library));
    }
}

// Creating a context pushes it, and destroying it pops it.
inline void other_context() {
    CUdevice device;
    CUcontext context;
    CHECK(cuCtxGetDevice(&device));
#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&context, nullptr, 0, device));
#else
    CHECK(cuCtxCreate(&context, 0, device));
#endif
    replay_module("a context of its own", "add.u32", "a context other than the primary one");
    CHECK(cuCtxDestroy(context));
    replay_module("the primary context again", "sub.u32");
}
