/* Creating queues, and queueing ops and fences on them. */
#include "cuda/queue.h"

#include "base/callback.h"
#include "cuda/fence.h"
#include "cuda/foreign.h"
#include "cuda/launch.h"
#include "cuda/memory.h"
#include "cuda/vendor.h"

/* The driver skips host functions after a fault, so the queue keeps a list from which to free those that never ran. */
struct pending_call {
    struct call_op call;
    struct pending_call *next, **link; /* `link` is NULL once the queue is gone */
};

static pthread_mutex_t calls_lock = PTHREAD_MUTEX_INITIALIZER;

static struct cuda_queue *own(struct queue *queue) {
    return (struct cuda_queue *)queue;
}

reel_status rl_gpu_queue_adopt(struct gpu *gpu, CUstream stream, bool wrapped, struct queue **out) {
    struct cuda_queue *queue;
    TRY(NEW(queue, 1));
    *queue = (struct cuda_queue){.gpu = gpu, .stream = stream, .wrapped = wrapped};
    *out = (struct queue *)queue;
    return REEL_OK;
}

/* The driver's more urgent priorities are the lower numbers, and it clamps what is out of its range. */
static reel_status create(struct gpu *gpu, int priority, struct queue **out) {
    CUstream stream;
    TRY(CU(StreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, priority > 0 ? -priority : 0));
    reel_status status = rl_gpu_queue_adopt(gpu, stream, false, out);
    if (status != REEL_OK) (void)rl_cu.StreamDestroy(stream);
    return status;
}

reel_status rl_gpu_queue_create(struct backend *backend, int priority, struct queue **out) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, create((struct gpu *)backend, priority, out));
}

static reel_status destroy_in_context(struct cuda_queue *queue) {
    reel_status status = rl_backlog_free(&queue->backlog);
    if (!queue->wrapped) rl_keep_last(&status, CU(StreamDestroy, queue->stream));
    return status;
}

static reel_status destroy_stream(struct cuda_queue *queue) {
    RETURN_FREED_IN_CONTEXT(queue->gpu, destroy_in_context(queue));
}

/* A wrapped stream that other code captures cannot be waited for, so its calls may yet run, and free themselves. */
static void drop_calls(struct cuda_queue *queue) {
    pthread_mutex_lock(&calls_lock);
    for (struct pending_call *call = queue->calls, *next; call; call = next) {
        next = call->next;
        call->link = NULL;
        if (!queue->wrapped) free(call);
    }
    pthread_mutex_unlock(&calls_lock);
}

reel_status rl_gpu_queue_destroy(struct queue *handle) {
    struct cuda_queue *queue = own(handle);
    reel_status status = destroy_stream(queue);
    if (queue->large.address) rl_keep_last(&status, rl_gpu_free(&queue->gpu->backend, queue->large.address, 0));
    rl_keep_last(&status, rl_workspaces_free(queue->gpu, &queue->workspaces));
    drop_calls(queue);
    free(queue);
    return status;
}

void *rl_gpu_queue_take_work_area(struct queue *queue) {
    void *large = own(queue)->large.address;
    own(queue)->large = (struct workspace){0};
    return large ? large : rl_workspaces_give_up(&own(queue)->workspaces);
}

static void forget_call(struct pending_call *pending) {
    pthread_mutex_lock(&calls_lock);
    if (pending->link) {
        *pending->link = pending->next;
        if (pending->next) pending->next->link = pending->link;
    }
    pthread_mutex_unlock(&calls_lock);
    free(pending);
}

static void run_call(void *user) {
    struct call_op call = ((struct pending_call *)user)->call;
    forget_call(user);
    rl_run_host_call(call.function, call.user);
}

static reel_status queue_call(struct cuda_queue *queue, const struct call_op *call) {
    struct pending_call *pending;
    TRY(NEW(pending, 1));
    pthread_mutex_lock(&calls_lock);
    *pending = (struct pending_call){*call, queue->calls, &queue->calls};
    if (queue->calls) queue->calls->link = &pending->next;
    queue->calls = pending;
    pthread_mutex_unlock(&calls_lock);
    reel_status status = CU(LaunchHostFunc, queue->stream, run_call, pending);
    if (status != REEL_OK) forget_call(pending);
    return status;
}

/* A recorded native op that runs alone, as in a profile. */
static reel_status queue_foreign(const struct cuda_queue *queue, struct foreign *foreign) {
    TRY(rl_foreign_instantiate(foreign, 0));
    return WITH_FOREIGN(foreign, CU(GraphLaunch, foreign->exec, queue->stream));
}

static reel_status queue_op(struct cuda_queue *queue, const struct op *op) {
    const struct copy_op *copy = op->bytes;
    switch (op->kind) {
    case OP_COPY:
        return CU(MemcpyAsync, rl_device_pointer(copy->to), rl_device_pointer(copy->from), copy->size, queue->stream);
    case OP_GEMM:
    case OP_FFT: return rl_vendor_queue(queue, op);
    case OP_CALL: return queue_call(queue, op->bytes);
    case OP_NATIVE: return queue_foreign(queue, rl_foreign_of(op));
    default: return FAIL(REEL_UNSUPPORTED, "a %s runs only in a graph", rl_op_name(op));
    }
}

static reel_status launch_in_context(const struct cuda_queue *queue, launcher launch, const void *what) {
    RETURN_IN_CONTEXT(queue->gpu, QUEUES_ONLY, launch(queue->stream, what));
}

/* The driver launches in the stream's context, whatever the thread's is, and pushing a context takes a lock that all
 * threads share. So this first tries without one. Drivers do not promise that it works, so after a refusal it launches
 * again in the context, and does so from then on. It does the same after a fault, which may be that of the thread's own
 * context. A wrapped stream may be a default one, which has no context of its own. */
reel_status rl_gpu_launch(struct cuda_queue *queue, launcher launch, const void *what) {
    if (queue->wrapped || queue->needs_context) return launch_in_context(queue, launch, what);
    reel_status status = launch(queue->stream, what);
    if (status == REEL_OK) return status;
    CUresult reason = status == REEL_DRIVER_FAILED ? rl_driver_last_failure() : CUDA_SUCCESS;
    queue->needs_context = status == REEL_DEVICE_LOST || reason == CUDA_ERROR_INVALID_CONTEXT ||
                           reason == CUDA_ERROR_INVALID_HANDLE || reason == CUDA_ERROR_INVALID_VALUE;
    return queue->needs_context ? launch_in_context(queue, launch, what) : status;
}

static reel_status launch_kernel(CUstream stream, const void *op) {
    return rl_launch_op(stream, op);
}

reel_status rl_gpu_queue_op(struct queue *handle, const struct op *op) {
    struct cuda_queue *queue = own(handle);
    TRY(rl_backlog_add(queue->gpu, queue->stream, &queue->backlog, rl_entries_of_op(op)));
    if (op->kind == OP_KERNEL) return rl_gpu_launch(queue, launch_kernel, op);
    RETURN_IN_CONTEXT(queue->gpu, RELAXED, queue_op(queue, op));
}

static reel_status poll(CUstream stream, bool *out_idle) {
    CUresult result = rl_cu.StreamQuery(stream);
    *out_idle = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY ? REEL_OK : rl_driver_said("cuStreamQuery", result);
}

reel_status rl_gpu_queue_poll(struct queue *queue, bool *out_idle) {
    RETURN_IN_CONTEXT(own(queue)->gpu, RELAXED, poll(own(queue)->stream, out_idle));
}

reel_status rl_gpu_queue_sync(struct queue *queue) {
    RETURN_IN_CONTEXT(own(queue)->gpu, RELAXED, CU(StreamSynchronize, own(queue)->stream));
}

/* Only an event with a time takes an entry in the driver's queue. */
reel_status rl_gpu_queue_record(struct queue *queue, struct fence *fence) {
    if (((struct cuda_fence *)fence)->timed)
        TRY(rl_backlog_add(own(queue)->gpu, own(queue)->stream, &own(queue)->backlog, 1));
    RETURN_IN_CONTEXT(own(queue)->gpu, QUEUES_ONLY,
                      CU(EventRecord, ((struct cuda_fence *)fence)->event, own(queue)->stream));
}

reel_status rl_gpu_queue_wait(struct queue *queue, struct fence *fence) {
    RETURN_IN_CONTEXT(own(queue)->gpu, QUEUES_ONLY,
                      CU(StreamWaitEvent, own(queue)->stream, ((struct cuda_fence *)fence)->event, 0));
}
