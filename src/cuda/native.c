/* The table of calls for other people's CUDA code. */
#include "cuda/native.h"

#include "cuda/executable.h"
#include "cuda/fence.h"
#include "cuda/import/calls.h"
#include "cuda/memory.h"

static struct cuda_queue *own(struct queue *queue) {
    return (struct cuda_queue *)queue;
}

static reel_status make_current(struct backend *backend) {
    return CU(CtxSetCurrent, ((struct gpu *)backend)->context);
}

static bool is_default(CUstream stream) {
    return !stream || stream == CU_STREAM_LEGACY;
}

static reel_status check_stream(const struct gpu *gpu, CUstream stream) {
    CUcontext context = NULL;
    if (stream == CU_STREAM_PER_THREAD)
        return FAIL(REEL_UNSUPPORTED,
                    "the per-thread default stream is another stream on each thread, so it cannot be wrapped");
    if (!is_default(stream) && rl_is_green(stream))
        return FAIL(REEL_INVALID,
                    "the stream belongs to a green context, " LEAVES_PARTITION "; wrap a stream of the primary context",
                    gpu->ordinal);
    CUresult result = rl_cu.StreamGetCtx(stream, &context);
    if (result == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) return REEL_OK; /* some drivers do not tell during a capture */
    TRY(rl_driver_said("cuStreamGetCtx", result));
    if (context == gpu->context) return REEL_OK;
    return FAIL(REEL_INVALID, "the stream belongs to context %p, but the device uses the primary one of GPU %d, %p",
                (void *)context, gpu->ordinal, (void *)gpu->context);
}

static reel_status wrap_in_context(struct gpu *gpu, CUstream stream, struct queue **out) {
    TRY(check_stream(gpu, stream));
    return rl_gpu_queue_adopt(gpu, stream, true, out);
}

static reel_status wrap_queue(struct backend *backend, void *native, struct queue **out) {
    if (is_default(native))
        TRY(rl_check_not_in_partition((struct gpu *)backend,
                                      "make the primary context current to wrap its default stream"));
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, wrap_in_context((struct gpu *)backend, native, out));
}

static reel_status wrap_fence(struct backend *backend, void *native, struct fence **out) {
    return rl_fence_adopt((struct gpu *)backend, native, true, true, out);
}

static void *context(struct backend *backend) {
    return ((struct gpu *)backend)->context;
}

static void *of_queue(struct queue *queue) {
    return own(queue)->stream;
}

static void *of_fence(struct fence *fence) {
    return ((struct cuda_fence *)fence)->event;
}

static void *of_kernel(const struct kernel *kernel) {
    return ((const struct cuda_kernel *)kernel)->plain;
}

/* The driver shuts down in an exit handler of its own. */
static bool has_shut_down(void) {
    CUcontext current;
    return rl_cu.CtxGetCurrent(&current) == CUDA_ERROR_DEINITIALIZED;
}

static reel_status run(struct backend *backend, reel_status (*body)(void *user), void *user) {
    RETURN_IN_CONTEXT((struct gpu *)backend, QUEUES_ONLY, body(user));
}

static reel_status ask_capturing(CUstream stream, bool *out) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = rl_cu.StreamIsCapturing(stream, &state);
    /* The default stream would join the capture of any blocking stream. */
    *out = result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || state != CU_STREAM_CAPTURE_STATUS_NONE;
    return *out ? REEL_OK : rl_driver_said("cuStreamIsCapturing", result);
}

static reel_status is_capturing(struct queue *queue, bool *out) {
    RETURN_IN_CONTEXT(own(queue)->gpu, QUEUES_ONLY, ask_capturing(own(queue)->stream, out));
}

static reel_status capture_begin(struct queue *queue, reel_native_mode mode) {
    static const CUstreamCaptureMode modes[] = {[REEL_NATIVE_RELAXED] = CU_STREAM_CAPTURE_MODE_RELAXED,
                                                [REEL_NATIVE_THREAD_LOCAL] = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                                                [REEL_NATIVE_GLOBAL] = CU_STREAM_CAPTURE_MODE_GLOBAL};
    if (is_default(own(queue)->stream))
        return FAIL(REEL_CAPTURE_FAILED, "the default stream cannot be captured; create a stream, or wrap another");
    RETURN_IN_CONTEXT(own(queue)->gpu, QUEUES_ONLY, CU(StreamBeginCapture, own(queue)->stream, modes[mode]));
}

static reel_status broken_from_outside(void) {
    return FAIL(REEL_CAPTURE_FAILED,
                "the driver's capture of the native work was broken from outside Reel, by a call that "
                "it cannot hold, such as a wait for the stream or, in any thread, for the whole device");
}

static reel_status ask_has_work(CUstream stream, bool *out) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphNode *tails;
    const CUgraphEdgeData *edges;
    size_t count = 0;
    TRY(CU(StreamGetCaptureInfo, stream, &state, NULL, NULL, &tails, &edges, &count));
    if (state == CU_STREAM_CAPTURE_STATUS_INVALIDATED) return broken_from_outside();
    if (state == CU_STREAM_CAPTURE_STATUS_NONE)
        return FAIL(REEL_CAPTURE_FAILED, "other code ended the driver's capture from outside Reel");
    *out = count > 0;
    return REEL_OK;
}

static reel_status capture_has_work(struct queue *queue, bool *out) {
    RETURN_IN_CONTEXT(own(queue)->gpu, QUEUES_ONLY, ask_has_work(own(queue)->stream, out));
}

static reel_status end_capture(CUstream stream, void **out_graph) {
    CUgraph graph = NULL;
    struct foreign *foreign;
    CUresult result = rl_cu.StreamEndCapture(stream, &graph);
    if (result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) return broken_from_outside();
    if (result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        return FAIL(REEL_CAPTURE_FAILED,
                    "the native work forked to another stream and did not join it again; a fork must be "
                    "joined before Reel's next op and before the end of the capture");
    TRY(rl_driver_said("cuStreamEndCapture", result));
    TRY(rl_foreign_adopt(graph, &foreign));
    *out_graph = foreign;
    return REEL_OK;
}

static reel_status capture_end(struct queue *queue, void **out_graph) {
    struct context_guard guard;
    *out_graph = NULL;
    (void)rl_gpu_enter(own(queue)->gpu, QUEUES_ONLY, &guard); /* the capture must end in any case */
    return rl_gpu_leave(&guard, end_capture(own(queue)->stream, out_graph));
}

static reel_status graph_destroy(struct backend *backend, void *graph) {
    RETURN_FREED_IN_CONTEXT((struct gpu *)backend, rl_foreign_destroy(graph));
}

const struct native_calls rl_gpu_native_calls = {
    .make_current = make_current,
    .wrap_queue = wrap_queue,
    .wrap_fence = wrap_fence,
    .wrap_kernel = rl_gpu_import_kernel,
    .check_memory = rl_gpu_check_memory,
    .context = context,
    .of_queue = of_queue,
    .of_fence = of_fence,
    .of_program = rl_gpu_module_of,
    .of_kernel = of_kernel,
    .of_executable = rl_executable_get_native,
    .has_shut_down = has_shut_down,
    .run = run,
    .is_capturing = is_capturing,
    .capture_begin = capture_begin,
    .capture_has_work = capture_has_work,
    .capture_end = capture_end,
    .graph_destroy = graph_destroy,
    .graph_import = rl_gpu_import_graph,
    .graph_update = rl_gpu_update_graph,
    .graph_improve = rl_gpu_improve_graph,
    .graph_copy = rl_gpu_copy_graph,
    .graph_explain = rl_gpu_explain_graph,
    .graph_draw = rl_gpu_draw_graph,
};
