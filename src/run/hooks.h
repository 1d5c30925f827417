/* The driver's functions that `reel run` takes the place of. A program reaches them by their symbols, or through
 * cuGetProcAddress by their names and versions. Any other leads straight to the driver. */
#ifndef REEL_RUN_HOOKS_H
#define REEL_RUN_HOOKS_H

#include "cuda/driver.h"

/* What to do when a program asks for a form of the function that is newer than these. */
enum newer_form {
    PASS,      /* nothing: Reel only misses a gain */
    HAND_BACK, /* its first argument is an executable, which must serve from then on */
    TURN_OFF,  /* Reel would miss the end of something that it uses */
};

/* X(symbol, name, version, is for the per-thread stream, enum newer_form, parameters...) */
// clang-format off
#define HOOKS(X)                                                                                                       \
    X(cuGetProcAddress, GetProcAddress, 11030, false, TURN_OFF, const char *, void **, int, cuuint64_t)                \
    X(cuGetProcAddress_v2, GetProcAddress, 12000, false, TURN_OFF, const char *, void **, int, cuuint64_t, void *)     \
    X(cuModuleLoad, ModuleLoad, 2000, false, PASS, CUmodule *, const char *)                                           \
    X(cuModuleLoadData, ModuleLoadData, 2000, false, PASS, CUmodule *, const void *)                                   \
    X(cuModuleLoadDataEx, ModuleLoadDataEx, 2010, false, PASS, CUmodule *, const void *, unsigned, CUjit_option *,     \
      void **)                                                                                                         \
    X(cuModuleLoadFatBinary, ModuleLoadFatBinary, 2000, false, PASS, CUmodule *, const void *)                         \
    X(cuLibraryLoadData, LibraryLoadData, 12000, false, PASS, CUlibrary *, const void *, CUjit_option *, void **,      \
      unsigned, void *, void **, unsigned)                                                                             \
    X(cuLibraryLoadFromFile, LibraryLoadFromFile, 12000, false, PASS, CUlibrary *, const char *, CUjit_option *,       \
      void **, unsigned, void *, void **, unsigned)                                                                    \
    X(cuLibraryGetModule, LibraryGetModule, 12000, false, PASS, CUmodule *, CUlibrary)                                 \
    X(cuModuleUnload, ModuleUnload, 2000, false, TURN_OFF, CUmodule)                                                   \
    X(cuLibraryUnload, LibraryUnload, 12000, false, TURN_OFF, CUlibrary)                                               \
    X(cuDevicePrimaryCtxRetain, DevicePrimaryCtxRetain, 7000, false, PASS, CUcontext *, CUdevice)                      \
    X(cuDevicePrimaryCtxReset, DevicePrimaryCtxReset, 7000, false, TURN_OFF, CUdevice)                                 \
    X(cuDevicePrimaryCtxReset_v2, DevicePrimaryCtxReset, 11000, false, TURN_OFF, CUdevice)                             \
    X(cuDevicePrimaryCtxRelease, DevicePrimaryCtxRelease, 7000, false, TURN_OFF, CUdevice)                             \
    X(cuDevicePrimaryCtxRelease_v2, DevicePrimaryCtxRelease, 11000, false, TURN_OFF, CUdevice)                         \
    X(cuMemFree_v2, MemFree, 3020, false, TURN_OFF, CUdeviceptr)                                                       \
    X(cuMemFreeAsync, MemFreeAsync, 11020, false, TURN_OFF, CUdeviceptr, CUstream)                                     \
    X(cuMemFreeAsync_ptsz, MemFreeAsync, 11020, true, TURN_OFF, CUdeviceptr, CUstream)                                 \
    X(cuMemFreeHost, MemFreeHost, 2000, false, TURN_OFF, void *)                                                       \
    X(cuMemHostUnregister, MemHostUnregister, 4000, false, TURN_OFF, void *)                                           \
    X(cuStreamBeginCapture_v2, StreamBeginCapture, 10010, false, TURN_OFF, CUstream, CUstreamCaptureMode)              \
    X(cuStreamBeginCapture_v2_ptsz, StreamBeginCapture, 10010, true, TURN_OFF, CUstream, CUstreamCaptureMode)          \
    X(cuStreamBeginCaptureToGraph, StreamBeginCaptureToGraph, 12030, false, TURN_OFF, CUstream, CUgraph,               \
      const CUgraphNode *, const CUgraphEdgeData *, size_t, CUstreamCaptureMode)                                       \
    X(cuStreamBeginCaptureToGraph_ptsz, StreamBeginCaptureToGraph, 12030, true, TURN_OFF, CUstream, CUgraph,           \
      const CUgraphNode *, const CUgraphEdgeData *, size_t, CUstreamCaptureMode)                                       \
    X(cuStreamEndCapture, StreamEndCapture, 10000, false, PASS, CUstream, CUgraph *)                                   \
    X(cuStreamEndCapture_ptsz, StreamEndCapture, 10000, true, PASS, CUstream, CUgraph *)                               \
    X(cuGraphDestroy, GraphDestroy, 10000, false, TURN_OFF, CUgraph)                                                   \
    X(cuGraphDestroyNode, GraphDestroyNode, 10000, false, TURN_OFF, CUgraphNode)                                       \
    X(cuGraphInstantiate, GraphInstantiate, 10000, false, PASS, CUgraphExec *, CUgraph, CUgraphNode *, char *, size_t) \
    X(cuGraphInstantiate_v2, GraphInstantiate, 11000, false, PASS, CUgraphExec *, CUgraph, CUgraphNode *, char *,      \
      size_t)                                                                                                          \
    X(cuGraphInstantiateWithFlags, GraphInstantiateWithFlags, 11040, false, PASS, CUgraphExec *, CUgraph,              \
      unsigned long long)                                                                                              \
    X(cuGraphInstantiateWithParams, GraphInstantiateWithParams, 12000, false, PASS, CUgraphExec *, CUgraph,            \
      CUDA_GRAPH_INSTANTIATE_PARAMS *)                                                                                 \
    X(cuGraphInstantiateWithParams_ptsz, GraphInstantiateWithParams, 12000, true, PASS, CUgraphExec *, CUgraph,        \
      CUDA_GRAPH_INSTANTIATE_PARAMS *)                                                                                 \
    X(cuGraphExecDestroy, GraphExecDestroy, 10000, false, TURN_OFF, CUgraphExec)                                       \
    X(cuGraphLaunch, GraphLaunch, 10000, false, TURN_OFF, CUgraphExec, CUstream)                                       \
    X(cuGraphLaunch_ptsz, GraphLaunch, 10000, true, TURN_OFF, CUgraphExec, CUstream)                                   \
    X(cuGraphExecUpdate, GraphExecUpdate, 10020, false, HAND_BACK, CUgraphExec, CUgraph, CUgraphNode *, void *)        \
    X(cuGraphExecUpdate_v2, GraphExecUpdate, 12000, false, HAND_BACK, CUgraphExec, CUgraph,                            \
      CUgraphExecUpdateResultInfo *)                                                                                   \
    X(cuGraphNodeSetEnabled, GraphNodeSetEnabled, 11060, false, HAND_BACK, CUgraphExec, CUgraphNode, unsigned)         \
    X(cuGraphExecNodeSetParams, GraphExecNodeSetParams, 12020, false, HAND_BACK, CUgraphExec, CUgraphNode,             \
      CUgraphNodeParams *)                                                                                             \
    X(cuGraphExecKernelNodeSetParams, GraphExecKernelNodeSetParams, 10010, false, HAND_BACK, CUgraphExec, CUgraphNode, \
      const void *)                                                                                                    \
    X(cuGraphExecKernelNodeSetParams_v2, GraphExecKernelNodeSetParams, 12000, false, HAND_BACK, CUgraphExec,           \
      CUgraphNode, const CUDA_KERNEL_NODE_PARAMS *)                                                                    \
    X(cuGraphExecMemcpyNodeSetParams, GraphExecMemcpyNodeSetParams, 10020, false, HAND_BACK, CUgraphExec, CUgraphNode, \
      const CUDA_MEMCPY3D *, CUcontext)                                                                                \
    X(cuGraphExecMemsetNodeSetParams, GraphExecMemsetNodeSetParams, 10020, false, HAND_BACK, CUgraphExec, CUgraphNode, \
      const CUDA_MEMSET_NODE_PARAMS *, CUcontext)                                                                      \
    X(cuGraphExecHostNodeSetParams, GraphExecHostNodeSetParams, 10020, false, HAND_BACK, CUgraphExec, CUgraphNode,     \
      const CUDA_HOST_NODE_PARAMS *)                                                                                   \
    X(cuGraphExecEventRecordNodeSetEvent, GraphExecEventRecordNodeSetEvent, 11010, false, HAND_BACK, CUgraphExec,      \
      CUgraphNode, CUevent)                                                                                            \
    X(cuGraphExecEventWaitNodeSetEvent, GraphExecEventWaitNodeSetEvent, 11010, false, HAND_BACK, CUgraphExec,          \
      CUgraphNode, CUevent)                                                                                            \
    UNFOLLOWED_HOOKS(X)

/* The program's executable serves after one of these. */
#define UNFOLLOWED_HOOKS(X)                                                                                            \
    X(cuGraphExecChildGraphNodeSetParams, GraphExecChildGraphNodeSetParams, 11010, false, HAND_BACK, CUgraphExec,      \
      CUgraphNode, const void *)                                                                                       \
    X(cuGraphExecBatchMemOpNodeSetParams, GraphExecBatchMemOpNodeSetParams, 11070, false, HAND_BACK, CUgraphExec,      \
      CUgraphNode, const void *)                                                                                       \
    X(cuGraphExecExternalSemaphoresSignalNodeSetParams, GraphExecExternalSemaphoresSignalNodeSetParams, 11020, false,  \
      HAND_BACK, CUgraphExec, CUgraphNode, const void *)                                                               \
    X(cuGraphExecExternalSemaphoresWaitNodeSetParams, GraphExecExternalSemaphoresWaitNodeSetParams, 11020, false,      \
      HAND_BACK, CUgraphExec, CUgraphNode, const void *)
// clang-format on

#define X(symbol, name, version, is_per_thread, newer, ...) CUresult symbol(__VA_ARGS__);
HOOKS(X)
#undef X

/* Before a call on the executable that Reel does not follow. */
void rl_stop_following(CUgraphExec exec);

#endif
