/* The two ways to find the stand-in's entry points: cuGetProcAddress, and the names that the real library exports. */
#include "../shim/parameters.h"
#include "parts.h"

enum { PER_THREAD_DEFAULT_STREAM = 2, SYMBOL_NOT_FOUND = 1 };

CUresult cuGetProcAddress(const char *symbol, void **out, int wanted, cuuint64_t flags) {
    return cuGetProcAddress_v2(symbol, out, wanted, flags, NULL);
}

static void *address_of(const char *symbol, int wanted) {
    static const struct {
        const char *name;
        void *address;
    } entries[] = {{"cuInit", (void *)cuInit},
                   {"cuDriverGetVersion", (void *)cuDriverGetVersion},
#define X(name, version, ...) {"cu" #name, (void *)cu##name},
                   DRIVER_FUNCTIONS(X) MORE_DRIVER_FUNCTIONS(X)
#undef X
    };
    if (standin.lacks && !strcmp(standin.lacks, symbol)) return NULL;
    if (!strcmp(symbol, "cuGetProcAddress"))
        return wanted >= 12000 ? (void *)cuGetProcAddress_v2 : (void *)cuGetProcAddress;
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (!strcmp(entries[i].name, symbol)) return entries[i].address;
    return NULL;
}

CUresult cuGetProcAddress_v2(const char *symbol, void **out, int wanted, cuuint64_t flags, void *out_result) {
    REQUIRE(wanted <= standin.version && flags <= PER_THREAD_DEFAULT_STREAM);
    *out = address_of(symbol, wanted);
    if (out_result) *(int *)out_result = *out ? 0 : SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

/* Reel never calls this name, and a plain program need not relax its capture mode to allocate. */
CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t size) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuThreadExchangeStreamCaptureMode(&mode);
    CUresult result = cuMemAlloc(out, size);
    cuThreadExchangeStreamCaptureMode(&mode);
    return result;
}

/* An alias needs its target in the same file. */
#define X(name, version, ...)                                                                                          \
    __attribute__((unused)) static CUresult call_##name(PARAMETERS(__VA_ARGS__)) {                                     \
        return cu##name(ARGUMENTS(__VA_ARGS__));                                                                       \
    }
DRIVER_FUNCTIONS(X)
MORE_DRIVER_FUNCTIONS(X)
#undef X

#define EXPORT(name, suffix) extern __typeof__(call_##name) cu##name##suffix __attribute__((alias("call_" #name)))

EXPORT(DevicePrimaryCtxRelease, _v2);
EXPORT(DevicePrimaryCtxReset, _v2);
EXPORT(CtxPushCurrent, _v2);
EXPORT(CtxPopCurrent, _v2);
EXPORT(MemGetInfo, _v2);
EXPORT(MemFree, _v2);
EXPORT(MemGetAddressRange, _v2);
EXPORT(LinkCreate, _v2);
EXPORT(LinkAddData, _v2);
EXPORT(ModuleGetGlobal, _v2);
EXPORT(StreamDestroy, _v2);
EXPORT(StreamBeginCapture, _v2);
EXPORT(EventDestroy, _v2);
EXPORT(EventElapsedTime, _v2);
EXPORT(GraphAddDependencies, _v2);
EXPORT(GraphRemoveDependencies, _v2);
EXPORT(GraphGetEdges, _v2);
EXPORT(GraphAddNode, _v2);
EXPORT(GraphAddKernelNode, _v2);
EXPORT(GraphKernelNodeGetParams, _v2);
EXPORT(GraphKernelNodeSetParams, _v2);
EXPORT(GraphExecUpdate, _v2);
EXPORT(GraphExecKernelNodeSetParams, _v2);
EXPORT(StreamGetCaptureInfo, _v3);
EXPORT(StreamSynchronize, _ptsz);
EXPORT(MemcpyAsync, _ptsz);
EXPORT(LaunchKernelEx, _ptsz);
EXPORT(GraphInstantiateWithParams, _ptsz);
EXPORT(GraphUpload, _ptsz);
EXPORT(GraphLaunch, _ptsz);
EXPORT(StreamBeginCapture, _v2_ptsz);
EXPORT(StreamEndCapture, _ptsz);
