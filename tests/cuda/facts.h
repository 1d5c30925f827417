/* The values, sizes and offsets that Reel's declarations must share with the toolkit's. Each list is expanded once
 * against each. */
#ifndef REEL_TESTS_CUDA_FACTS_H
#define REEL_TESTS_CUDA_FACTS_H

#include <stddef.h>
#include <stdint.h>

struct fact {
    const char *name;
    long long value;
};

extern const struct fact own_constants[], own_layouts[];

// NOLINTBEGIN(bugprone-macro-parentheses)
#define VALUE(expression) {#expression, (long long)(intptr_t)(expression)},
#define TYPE(type) VALUE(sizeof(type)) VALUE(_Alignof(type))
#define FIELD(type, field) VALUE(offsetof(type, field)) VALUE(sizeof(((type *)0)->field))
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
#define GRID_FIELDS(type)                                                                                              \
    FIELD(type, gridDimX) FIELD(type, gridDimY) FIELD(type, gridDimZ)                                                  \
    FIELD(type, blockDimX) FIELD(type, blockDimY) FIELD(type, blockDimZ) FIELD(type, sharedMemBytes)

#define COPY_FIELDS(side)                                                                                              \
    FIELD(CUDA_MEMCPY3D, side##XInBytes) FIELD(CUDA_MEMCPY3D, side##Y) FIELD(CUDA_MEMCPY3D, side##Z)                   \
    FIELD(CUDA_MEMCPY3D, side##LOD) FIELD(CUDA_MEMCPY3D, side##MemoryType) FIELD(CUDA_MEMCPY3D, side##Host)            \
    FIELD(CUDA_MEMCPY3D, side##Device) FIELD(CUDA_MEMCPY3D, side##Array) FIELD(CUDA_MEMCPY3D, side##Pitch)             \
    FIELD(CUDA_MEMCPY3D, side##Height)

#define LAYOUTS                                                                                                        \
    VALUE(CU_STREAM_LEGACY) VALUE(CU_STREAM_PER_THREAD)                                                                \
    TYPE(CUresult) TYPE(CUdevice) TYPE(CUdeviceptr) TYPE(cuuint64_t) TYPE(CUgraphConditionalHandle)                    \
    TYPE(CUjit_option) TYPE(CUgraphNodeType) TYPE(CUstreamCaptureMode) TYPE(CUstreamCaptureStatus) TYPE(cufftHandle)   \
    TYPE(CUmemPoolProps) FIELD(CUmemPoolProps, allocType) FIELD(CUmemPoolProps, handleTypes)                           \
        FIELD(CUmemPoolProps, location.type) FIELD(CUmemPoolProps, location.id)                                        \
    TYPE(CUlaunchAttributeValue) TYPE(CUlaunchAttribute) FIELD(CUlaunchAttribute, id)                                  \
        FIELD(CUlaunchAttribute, value.cooperative) FIELD(CUlaunchAttribute, value.clusterDim.x)                       \
        FIELD(CUlaunchAttribute, value.clusterDim.y) FIELD(CUlaunchAttribute, value.clusterDim.z)                      \
    TYPE(CUlaunchConfig) GRID_FIELDS(CUlaunchConfig) FIELD(CUlaunchConfig, hStream) FIELD(CUlaunchConfig, attrs)       \
        FIELD(CUlaunchConfig, numAttrs)                                                                                \
    TYPE(CUDA_KERNEL_NODE_PARAMS) GRID_FIELDS(CUDA_KERNEL_NODE_PARAMS) FIELD(CUDA_KERNEL_NODE_PARAMS, func)            \
        FIELD(CUDA_KERNEL_NODE_PARAMS, kernelParams) FIELD(CUDA_KERNEL_NODE_PARAMS, extra)                             \
        FIELD(CUDA_KERNEL_NODE_PARAMS, kern) FIELD(CUDA_KERNEL_NODE_PARAMS, ctx)                                       \
    TYPE(CUDA_MEMCPY3D) COPY_FIELDS(src) COPY_FIELDS(dst) FIELD(CUDA_MEMCPY3D, WidthInBytes)                           \
        FIELD(CUDA_MEMCPY3D, Height) FIELD(CUDA_MEMCPY3D, Depth)                                                       \
    TYPE(CUDA_HOST_NODE_PARAMS) FIELD(CUDA_HOST_NODE_PARAMS, fn) FIELD(CUDA_HOST_NODE_PARAMS, userData)                \
    TYPE(CUDA_CONDITIONAL_NODE_PARAMS) TYPE(CUgraphNodeParams) FIELD(CUgraphNodeParams, type)                          \
        FIELD(CUgraphNodeParams, conditional.handle) FIELD(CUgraphNodeParams, conditional.type)                        \
        FIELD(CUgraphNodeParams, conditional.size) FIELD(CUgraphNodeParams, conditional.phGraph_out)                   \
        FIELD(CUgraphNodeParams, conditional.ctx)                                                                      \
        FIELD(CUgraphNodeParams, memcpy.copyCtx) FIELD(CUgraphNodeParams, memcpy.copyParams)                           \
        FIELD(CUgraphNodeParams, memset.height) FIELD(CUgraphNodeParams, memset.ctx)                                   \
        FIELD(CUgraphNodeParams, host.userData) FIELD(CUgraphNodeParams, eventWait.event)                              \
    TYPE(CUDA_MEMSET_NODE_PARAMS) FIELD(CUDA_MEMSET_NODE_PARAMS, pitch) FIELD(CUDA_MEMSET_NODE_PARAMS, value)          \
        FIELD(CUDA_MEMSET_NODE_PARAMS, elementSize) FIELD(CUDA_MEMSET_NODE_PARAMS, width)                              \
        FIELD(CUDA_MEMSET_NODE_PARAMS, height)                                                                         \
    TYPE(CUgraphExecUpdateResultInfo) TYPE(CUDA_GRAPH_INSTANTIATE_PARAMS) FIELD(CUDA_GRAPH_INSTANTIATE_PARAMS, flags)  \
    TYPE(CUgraphEdgeData) FIELD(CUgraphEdgeData, from_port) FIELD(CUgraphEdgeData, to_port)                            \
        FIELD(CUgraphEdgeData, type)
// clang-format on

#endif
