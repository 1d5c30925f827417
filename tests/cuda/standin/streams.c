/* The stand-in's streams, events and captures. */
#include "base/clock.h"
#include "parts.h"

struct CUevent_st {
    bool timed;
    uint64_t time;
    _Atomic unsigned hold;
};

static _Atomic uint64_t clock_of_tests = 1;

void pass_time(uint64_t ns) {
    clock_of_tests += ns;
}

static bool is_held(unsigned hold) {
    return hold && hold == standin.hold;
}

static CUgraph capture_of(CUstream stream) {
    return (uintptr_t)stream > 2 ? stream->capture : NULL;
}

CUresult cuStreamCreateWithPriority(CUstream *out, unsigned flags, int priority) {
    ENTER();
    REQUIRE(flags == CU_STREAM_NON_BLOCKING && priority <= 0);
    *out = zeroed(sizeof **out);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    REQUIRE(!capture_of(stream));
    free(stream);
    return standin.fault;
}

CUresult cuStreamSynchronize(CUstream stream) {
    ENTER();
    REQUIRE(!capture_of(stream));
    if (stream == CU_STREAM_LEGACY) standin.default_stream_is_busy = false;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
    PASS_ON(cuStreamSynchronize(stream));
    return (uintptr_t)stream > 2 && is_held(stream->hold) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *out) {
    ENTER();
    *out = (uintptr_t)stream > 2 && stream->is_green ? standin.green : primary_context();
    return CUDA_SUCCESS;
}

/* ---- Events ---- */

CUresult cuEventCreate(CUevent *out, unsigned flags) {
    ENTER();
    *out = zeroed(sizeof **out);
    (*out)->timed = !(flags & CU_EVENT_DISABLE_TIMING);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    free(event);
    return standin.fault;
}

void record_event(CUevent event) {
    event->time = standin.node_ns || standin.launch_ns ? clock_of_tests : rl_now_ns();
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    record_event(event);
    event->hold = !standin.held_stream || standin.held_stream == stream ? standin.hold : 0;
    if ((uintptr_t)stream > 2) stream->hold = event->hold;
    return cuStreamSynchronize(stream);
}

CUresult cuEventSynchronize(CUevent event) {
    ENTER();
    REQUIRE(event->time <= MAX(rl_now_ns(), (uint64_t)clock_of_tests));
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
    PASS_ON(cuEventSynchronize(event));
    return is_held(event->hold) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    REQUIRE(!capture_of(stream) && !flags);
    return cuEventSynchronize(event);
}

CUresult cuEventElapsedTime(float *out, CUevent start, CUevent end) {
    ENTER();
    if (!start->timed || !end->timed || !start->time || !end->time) return CUDA_ERROR_INVALID_HANDLE;
    if (is_held(start->hold) || is_held(end->hold)) return CUDA_ERROR_NOT_READY;
    *out = 1e-6F * (float)(int64_t)(end->time - start->time);
    return CUDA_SUCCESS;
}

/* ---- Captures ---- */

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    REQUIRE((uintptr_t)stream > 2 && !stream->capture && mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    return cuGraphCreate(&stream->capture, 0);
}

/* Captured work always follows the graph's last node. */
CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode *after,
                                     const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode) {
    REQUIRE((uintptr_t)stream > 2 && !stream->capture && mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    REQUIRE(!graph->is_body && count == 1 && *after == graph->last && !edges);
    stream->capture = graph;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *out) {
    REQUIRE(capture_of(stream));
    *out = stream->capture;
    stream->capture = NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *out) {
    ENTER();
    *out = capture_of(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *out, cuuint64_t *out_id, CUgraph *out_graph,
                                const CUgraphNode **out_tails, const CUgraphEdgeData **out_edges, size_t *out_count) {
    static const CUgraphEdgeData plain;
    CUgraph graph = capture_of(stream);
    REQUIRE(!out_id && !out_graph && out_tails && out_edges);
    if (graph) stream->tail = graph->last;
    *out_tails = graph ? &stream->tail : NULL;
    *out_edges = &plain;
    *out_count = graph && graph->last;
    return cuStreamIsCapturing(stream, out);
}

/* ---- Work ---- */

static CUresult enter_launch(CUstream stream) {
    if (!primary_is_current() && (uintptr_t)stream > 2)
        return standin.launches_need_context ? CUDA_ERROR_INVALID_CONTEXT : standin.fault;
    ENTER();
    return CUDA_SUCCESS;
}

/* A fault shows only in the calls after this one. */
static CUresult submit(CUstream stream, const struct CUgraphNode_st *node) {
    REQUIRE(node->kind == KERNEL_NODE || primary_is_current());
    PASS_ON(enter_launch(stream));
    CUgraph graph = capture_of(stream);
    if (!graph) {
        run_node(node);
        return CUDA_SUCCESS;
    }
    CUgraphNode before = graph->last, added = append(graph, node);
    return before ? cuGraphAddDependencies(graph, &before, &added, NULL, 1) : CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra) {
    DRAFT(node, KERNEL_NODE);
    PASS_ON(set_kernel(&node, &(CUDA_KERNEL_NODE_PARAMS){function, config->gridDimX, config->gridDimY, config->gridDimZ,
                                                         config->blockDimX, config->blockDimY, config->blockDimZ,
                                                         config->sharedMemBytes, arguments, extra, NULL, NULL}));
    for (unsigned i = 0; i < config->numAttrs; i++)
        PASS_ON(set_attribute(&node, config->attrs[i].id, &config->attrs[i].value));
    return submit(config->hStream, &node);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = from,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = to,
                          .WidthInBytes = size,
                          .Height = 1,
                          .Depth = 1};
    return submit(stream, &(struct CUgraphNode_st){.kind = COPY_NODE, .copy = copy});
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *user) {
    return submit(stream, &(struct CUgraphNode_st){.kind = HOST_NODE, .host = {function, user}});
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
    REQUIRE(!capture_of(stream));
    PASS_ON(enter_launch(stream));
    if (standin.launch_ns) pass_time(standin.launch_ns(exec));
    run_graph(exec->graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec exec, CUstream stream) {
    REQUIRE(exec->graph);
    standin.last_upload = exec;
    return cuStreamSynchronize(stream);
}
