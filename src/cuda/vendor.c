/* What cuBLAS and cuFFT calls have in common: one lock, a workspace that nothing concurrent shares, and a private
 * capture that turns a call into a graph. */
#include "cuda/vendor.h"

#include "base/clock.h"
#include "cuda/memory.h"

enum { RETRY_FOR_MILLISECONDS = 5000 };

/* Closing a library waits for the whole GPU, and the driver can crash if that meets the beginning or the end of a
 * capture. Several devices may be open on one GPU, so their captures hold this for reading and closing for writing. */
static pthread_rwlock_t captures = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static atomic_bool libraries_have_left;

static void note_leaving(void) {
    libraries_have_left = true;
}

/* Handlers run in reverse, so this one runs just before those that the library has registered so far. */
void rl_vendor_watch_exit(atomic_flag *watched) {
    if (!atomic_flag_test_and_set(watched) && atexit(note_leaving) != 0) atomic_flag_clear(watched);
}

/* A plan's tables may be several times as large as one transform. */
static reel_status blame_memory(const struct op *op, reel_status status) {
    size_t bytes = 0;
    if (status == REEL_OK) return status;
    const struct fft_op *fft = op->bytes;
    if (op->kind == OP_FFT && rl_fft_bytes(&fft->shape, true, &bytes)) bytes = 8 * (bytes / fft->shape.batch);
    return rl_gpu_blame_memory(status, bytes);
}

static reel_status prepare(struct gpu *gpu, const struct op *op, struct vendor_call *out) {
    *out = (struct vendor_call){0};
    return blame_memory(op, op->kind == OP_GEMM ? rl_blas_prepare(gpu, op->bytes, out)
                                                : rl_fft_prepare(gpu, op->bytes, out));
}

static reel_status run(struct gpu *gpu, CUstream stream, const struct op *op, const struct vendor_call *call,
                       void *workspace) {
    if (op->kind == OP_FFT) return blame_memory(op, rl_fft_run(gpu, stream, op->bytes, call->plan, workspace));
    return blame_memory(op, rl_blas_run(gpu, stream, op->bytes, (struct workspace){workspace, call->workspace_bytes}));
}

reel_status rl_vendor_prepare(struct gpu *gpu, const struct op *op, struct vendor_call *out) {
    pthread_mutex_lock(&gpu->vendor_lock);
    reel_status status = prepare(gpu, op, out);
    pthread_mutex_unlock(&gpu->vendor_lock);
    return status;
}

void rl_vendor_finish(struct gpu *gpu, struct vendor_call *call) {
    if (!call->plan) return;
    pthread_mutex_lock(&gpu->vendor_lock);
    rl_fft_let_go(call->plan);
    pthread_mutex_unlock(&gpu->vendor_lock);
    call->plan = NULL;
}

reel_status rl_vendor_queue(struct cuda_queue *queue, const struct op *op) {
    struct gpu *gpu = queue->gpu;
    struct vendor_call call;
    struct workspace workspace;
    pthread_mutex_lock(&gpu->vendor_lock);
    reel_status status = prepare(gpu, op, &call);
    if (status == REEL_OK) status = rl_workspace_for_call(queue, call.workspace_bytes, &workspace);
    if (status == REEL_OK) status = run(gpu, queue->stream, op, &call, workspace.address);
    if (call.plan) rl_fft_let_go(call.plan);
    pthread_mutex_unlock(&gpu->vendor_lock);
    return status;
}

/* REEL_CAPTURE_FAILED if the capture was broken, whatever the library made of that. */
static reel_status capture_once(struct gpu *gpu, const struct op *op, const struct vendor_call *call, void *workspace,
                                CUgraph *out) {
    CUgraph graph = NULL;
    if (!gpu->recorder) TRY(CU(StreamCreateWithPriority, &gpu->recorder, CU_STREAM_NON_BLOCKING, 0));
    TRY(CU(StreamBeginCapture, gpu->recorder, CU_STREAM_CAPTURE_MODE_RELAXED));
    reel_status status = run(gpu, gpu->recorder, op, call, workspace);
    TRY(CU(StreamEndCapture, gpu->recorder, &graph));
    if (status == REEL_OK)
        *out = graph;
    else
        (void)rl_cu.GraphDestroy(graph);
    return status;
}

static reel_status join_tails(const struct gpu *gpu, struct capture_target target) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphNode *tails = NULL;
    const CUgraphEdgeData *edges = NULL;
    size_t count = 0;
    TRY(CU(StreamGetCaptureInfo, gpu->recorder, &state, NULL, NULL, &tails, &edges, &count));
    return CU(GraphAddEmptyNode, target.out_end, target.graph, tails, count);
}

reel_status rl_vendor_capture_into(struct gpu *gpu, const struct op *op, const struct vendor_call *call,
                                   void *workspace, struct capture_target target) {
    CUgraph graph = NULL;
    pthread_mutex_lock(&gpu->vendor_lock);
    pthread_rwlock_rdlock(&captures);
    reel_status status = CU(StreamBeginCaptureToGraph, gpu->recorder, target.graph, &target.after, NULL, 1,
                            CU_STREAM_CAPTURE_MODE_RELAXED);
    if (status == REEL_OK) {
        status = run(gpu, gpu->recorder, op, call, workspace);
        if (status == REEL_OK) status = join_tails(gpu, target);
        rl_keep_last(&status, CU(StreamEndCapture, gpu->recorder, &graph));
    }
    pthread_rwlock_unlock(&captures);
    pthread_mutex_unlock(&gpu->vendor_lock);
    return status;
}

/* Another thread that waits for the whole device breaks any capture, and may do so again and again. The library may
 * also report that break once more, in its next call. */
reel_status rl_vendor_capture(struct gpu *gpu, const struct op *op, const struct vendor_call *call, void *workspace,
                              CUgraph *out) {
    uint64_t deadline = rl_deadline((uint64_t)RETRY_FOR_MILLISECONDS * 1000000);
    for (bool was_broken = false;;) {
        pthread_mutex_lock(&gpu->vendor_lock);
        pthread_rwlock_rdlock(&captures);
        reel_status status = capture_once(gpu, op, call, workspace, out);
        pthread_rwlock_unlock(&captures);
        pthread_mutex_unlock(&gpu->vendor_lock);
        if (status == REEL_OK || (status != REEL_CAPTURE_FAILED && !was_broken)) return status;
        was_broken = status == REEL_CAPTURE_FAILED;
        if (rl_now_ns() > deadline)
            return FAIL(status,
                        "other code kept breaking the capture of a %s from outside, by waiting for the whole "
                        "device: %s",
                        rl_op_name(op), rl_cause());
    }
}

void rl_vendor_stop(struct gpu *gpu, bool exiting) {
    exiting |= libraries_have_left;
    pthread_rwlock_wrlock(&captures);
    if (!exiting) rl_blas_stop(gpu);
    rl_fft_stop(gpu, exiting);
    pthread_rwlock_unlock(&captures);
    if (gpu->recorder) (void)rl_cu.StreamDestroy(gpu->recorder);
}
