/* The driver's entry points that Reel calls. Each is asked for at the version of its own signature, never the
 * driver's, and none is newer than OLDEST_DRIVER. */
#ifndef REEL_CUDA_DRIVER_API_H
#define REEL_CUDA_DRIVER_API_H

/* A test includes cuda.h first, and so holds the list against the real types. */
#ifndef CUDA_VERSION
#include "cuda/driver_types.h"
#endif

enum { OLDEST_DRIVER = 12040 };

/* X(name without "cu", version, parameters...) */
// clang-format off
#define DRIVER_FUNCTIONS(X)                                                                                            \
    X(GetErrorName, 6000, CUresult, const char **)                                                                     \
    X(GetErrorString, 6000, CUresult, const char **)                                                                   \
    X(DeviceGetCount, 2000, int *)                                                                                     \
    X(DeviceGet, 2000, CUdevice *, int)                                                                                \
    X(DeviceGetName, 2000, char *, int, CUdevice)                                                                      \
    X(DeviceGetAttribute, 2000, int *, CUdevice_attribute, CUdevice)                                                   \
    X(DevicePrimaryCtxRetain, 7000, CUcontext *, CUdevice)                                                             \
    X(DevicePrimaryCtxRelease, 11000, CUdevice)                                                                        \
    X(DevicePrimaryCtxGetState, 7000, CUdevice, unsigned *, int *)                                                     \
    X(CtxGetCurrent, 4000, CUcontext *)                                                                                \
    X(CtxSetCurrent, 4000, CUcontext)                                                                                  \
    X(CtxGetDevice, 2000, CUdevice *)                                                                                  \
    X(CtxPushCurrent, 4000, CUcontext)                                                                                 \
    X(CtxPopCurrent, 4000, CUcontext *)                                                                                \
    X(ThreadExchangeStreamCaptureMode, 10010, CUstreamCaptureMode *)                                                   \
    X(MemGetInfo, 3020, size_t *, size_t *)                                                                            \
    X(MemAlloc, 3020, CUdeviceptr *, size_t)                                                                           \
    X(MemFree, 3020, CUdeviceptr)                                                                                      \
    X(MemHostAlloc, 2020, void **, size_t, unsigned)                                                                   \
    X(MemFreeHost, 2000, void *)                                                                                       \
    X(MemPoolCreate, 11020, CUmemoryPool *, const CUmemPoolProps *)                                                    \
    X(MemPoolDestroy, 11020, CUmemoryPool)                                                                             \
    X(MemPoolSetAttribute, 11020, CUmemoryPool, CUmemPool_attribute, void *)                                           \
    X(MemAllocFromPoolAsync, 11020, CUdeviceptr *, size_t, CUmemoryPool, CUstream)                                     \
    X(MemFreeAsync, 11020, CUdeviceptr, CUstream)                                                                      \
    X(MemsetD8Async, 3020, CUdeviceptr, unsigned char, size_t, CUstream)                                               \
    X(MemcpyAsync, 4000, CUdeviceptr, CUdeviceptr, size_t, CUstream)                                                   \
    X(MemGetAddressRange, 3020, CUdeviceptr *, size_t *, CUdeviceptr)                                                  \
    X(PointerGetAttribute, 4000, void *, CUpointer_attribute, CUdeviceptr)                                             \
    X(LinkCreate, 6050, unsigned, CUjit_option *, void **, CUlinkState *)                                              \
    X(LinkAddData, 6050, CUlinkState, CUjitInputType, void *, size_t, const char *, unsigned, CUjit_option *, void **) \
    X(LinkComplete, 5050, CUlinkState, void **, size_t *)                                                              \
    X(LinkDestroy, 5050, CUlinkState)                                                                                  \
    X(ModuleLoadDataEx, 2010, CUmodule *, const void *, unsigned, CUjit_option *, void **)                             \
    X(ModuleUnload, 2000, CUmodule)                                                                                    \
    X(ModuleGetFunction, 2000, CUfunction *, CUmodule, const char *)                                                   \
    X(ModuleGetGlobal, 3020, CUdeviceptr *, size_t *, CUmodule, const char *)                                          \
    X(ModuleGetFunctionCount, 12040, unsigned *, CUmodule)                                                             \
    X(ModuleEnumerateFunctions, 12040, CUfunction *, unsigned, CUmodule)                                               \
    X(KernelGetFunction, 12000, CUfunction *, CUkernel)                                                                \
    X(FuncGetModule, 11000, CUmodule *, CUfunction)                                                                    \
    X(FuncLoad, 12040, CUfunction)                                                                                     \
    X(FuncGetName, 12030, const char **, CUfunction)                                                                   \
    X(FuncGetParamInfo, 12040, CUfunction, size_t, size_t *, size_t *)                                                 \
    X(FuncGetAttribute, 2020, int *, CUfunction_attribute, CUfunction)                                                 \
    X(FuncSetAttribute, 9000, CUfunction, CUfunction_attribute, int)                                                   \
    X(OccupancyMaxPotentialBlockSize, 6050, int *, int *, CUfunction, CUoccupancyB2DSize, size_t, int)                 \
    X(OccupancyMaxPotentialClusterSize, 11070, int *, CUfunction, const CUlaunchConfig *)                              \
    X(StreamCreateWithPriority, 5050, CUstream *, unsigned, int)                                                       \
    X(StreamDestroy, 4000, CUstream)                                                                                   \
    X(StreamSynchronize, 2000, CUstream)                                                                               \
    X(StreamQuery, 2000, CUstream)                                                                                     \
    X(StreamWaitEvent, 3020, CUstream, CUevent, unsigned)                                                              \
    X(StreamGetCtx, 9020, CUstream, CUcontext *)                                                                       \
    X(StreamGetGreenCtx, 12040, CUstream, CUgreenCtx *)                                                                \
    X(StreamIsCapturing, 10000, CUstream, CUstreamCaptureStatus *)                                                     \
    X(StreamBeginCapture, 10010, CUstream, CUstreamCaptureMode)                                                        \
    X(StreamBeginCaptureToGraph, 12030, CUstream, CUgraph, const CUgraphNode *, const CUgraphEdgeData *, size_t,       \
      CUstreamCaptureMode)                                                                                             \
    X(StreamEndCapture, 10000, CUstream, CUgraph *)                                                                    \
    X(StreamGetCaptureInfo, 12030, CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, const CUgraphNode **,   \
      const CUgraphEdgeData **, size_t *)                                                                              \
    X(EventCreate, 2000, CUevent *, unsigned)                                                                          \
    X(EventDestroy, 4000, CUevent)                                                                                     \
    X(EventRecord, 2000, CUevent, CUstream)                                                                            \
    X(EventSynchronize, 2000, CUevent)                                                                                 \
    X(EventQuery, 2000, CUevent)                                                                                       \
    X(EventElapsedTime, 2000, float *, CUevent, CUevent)                                                               \
    X(LaunchKernelEx, 11060, const CUlaunchConfig *, CUfunction, void **, void **)                                     \
    X(LaunchHostFunc, 10000, CUstream, CUhostFn, void *)                                                               \
    X(GraphCreate, 10000, CUgraph *, unsigned)                                                                         \
    X(GraphDestroy, 10000, CUgraph)                                                                                    \
    X(GraphClone, 10000, CUgraph *, CUgraph)                                                                           \
    X(GraphNodeFindInClone, 10000, CUgraphNode *, CUgraphNode, CUgraph)                                                \
    X(GraphDestroyNode, 10000, CUgraphNode)                                                                            \
    X(GraphAddDependencies, 12030, CUgraph, const CUgraphNode *, const CUgraphNode *, const CUgraphEdgeData *, size_t) \
    X(GraphRemoveDependencies, 12030, CUgraph, const CUgraphNode *, const CUgraphNode *, const CUgraphEdgeData *,      \
      size_t)                                                                                                          \
    X(GraphGetNodes, 10000, CUgraph, CUgraphNode *, size_t *)                                                          \
    X(GraphGetEdges, 12030, CUgraph, CUgraphNode *, CUgraphNode *, CUgraphEdgeData *, size_t *)                        \
    X(GraphNodeGetType, 10000, CUgraphNode, CUgraphNodeType *)                                                         \
    X(GraphAddMemcpyNode, 10000, CUgraphNode *, CUgraph, const CUgraphNode *, size_t, const CUDA_MEMCPY3D *,           \
      CUcontext)                                                                                                       \
    X(GraphAddHostNode, 10000, CUgraphNode *, CUgraph, const CUgraphNode *, size_t, const CUDA_HOST_NODE_PARAMS *)     \
    X(GraphAddChildGraphNode, 10000, CUgraphNode *, CUgraph, const CUgraphNode *, size_t, CUgraph)                     \
    X(GraphAddEmptyNode, 10000, CUgraphNode *, CUgraph, const CUgraphNode *, size_t)                                   \
    X(GraphAddNode, 12030, CUgraphNode *, CUgraph, const CUgraphNode *, const CUgraphEdgeData *, size_t,               \
      CUgraphNodeParams *)                                                                                             \
    X(GraphConditionalHandleCreate, 12030, CUgraphConditionalHandle *, CUgraph, CUcontext, unsigned, unsigned)         \
    X(GraphKernelNodeGetParams, 12000, CUgraphNode, CUDA_KERNEL_NODE_PARAMS *)                                         \
    X(GraphKernelNodeSetParams, 12000, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *)                                   \
    X(GraphMemcpyNodeGetParams, 10000, CUgraphNode, CUDA_MEMCPY3D *)                                                   \
    X(GraphMemsetNodeGetParams, 10000, CUgraphNode, CUDA_MEMSET_NODE_PARAMS *)                                         \
    X(GraphChildGraphNodeGetGraph, 10000, CUgraphNode, CUgraph *)                                                      \
    X(GraphNodeSetParams, 12020, CUgraphNode, CUgraphNodeParams *)                                                     \
    X(GraphKernelNodeGetAttribute, 11000, CUgraphNode, CUlaunchAttributeID, CUlaunchAttributeValue *)                  \
    X(GraphKernelNodeSetAttribute, 11000, CUgraphNode, CUlaunchAttributeID, const CUlaunchAttributeValue *)            \
    X(GraphKernelNodeCopyAttributes, 11000, CUgraphNode, CUgraphNode)                                                  \
    X(GraphInstantiateWithFlags, 11040, CUgraphExec *, CUgraph, unsigned long long)                                    \
    X(GraphUpload, 11010, CUgraphExec, CUstream)                                                                       \
    X(GraphLaunch, 10000, CUgraphExec, CUstream)                                                                       \
    X(GraphExecDestroy, 10000, CUgraphExec)                                                                            \
    X(GraphExecUpdate, 12000, CUgraphExec, CUgraph, CUgraphExecUpdateResultInfo *)                                     \
    X(GraphExecNodeSetParams, 12020, CUgraphExec, CUgraphNode, CUgraphNodeParams *)                                    \
    X(GraphNodeSetEnabled, 11060, CUgraphExec, CUgraphNode, unsigned)                                                  \
    X(GraphExecKernelNodeSetParams, 12000, CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *)                  \
    X(GraphExecMemcpyNodeSetParams, 10020, CUgraphExec, CUgraphNode, const CUDA_MEMCPY3D *, CUcontext)                 \
    X(GraphExecHostNodeSetParams, 10020, CUgraphExec, CUgraphNode, const CUDA_HOST_NODE_PARAMS *)                      \
    X(GraphExecChildGraphNodeSetParams, 11010, CUgraphExec, CUgraphNode, CUgraph)
// clang-format on

struct driver_api {
#define X(name, version, ...) CUresult (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    DRIVER_FUNCTIONS(X)
#undef X
};

#endif
