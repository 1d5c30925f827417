/* The entry points that the stand-in has for plain programs, beyond those that Reel's core calls. */
#ifndef REEL_TESTS_STANDIN_MORE_API_H
#define REEL_TESTS_STANDIN_MORE_API_H

#include "cuda/driver_api.h"

/* In the form of DRIVER_FUNCTIONS. */
// clang-format off
#define MORE_DRIVER_FUNCTIONS(X)                                                                                       \
    X(DevicePrimaryCtxReset, 11000, CUdevice)                                                                          \
    X(ModuleLoad, 2000, CUmodule *, const char *)                                                                      \
    X(ModuleLoadData, 2000, CUmodule *, const void *)                                                                  \
    X(GraphAddKernelNode, 12000, CUgraphNode *, CUgraph, const CUgraphNode *, size_t, const CUDA_KERNEL_NODE_PARAMS *) \
    X(GraphAddMemsetNode, 10000, CUgraphNode *, CUgraph, const CUgraphNode *, size_t, const CUDA_MEMSET_NODE_PARAMS *, \
      CUcontext)                                                                                                       \
    X(GraphInstantiateWithParams, 12000, CUgraphExec *, CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS *)                      \
    X(GraphExecMemsetNodeSetParams, 10020, CUgraphExec, CUgraphNode, const CUDA_MEMSET_NODE_PARAMS *, CUcontext)       \
    X(GraphExecEventRecordNodeSetEvent, 11010, CUgraphExec, CUgraphNode, CUevent)                                      \
    X(GraphExecEventWaitNodeSetEvent, 11010, CUgraphExec, CUgraphNode, CUevent)                                        \
    X(GraphNodeGetEnabled, 11060, CUgraphExec, CUgraphNode, unsigned *)                                                \
    X(GraphExecGetFlags, 12000, CUgraphExec, cuuint64_t *)
// clang-format on

#endif
