/* Queues are the driver's streams. */
#include "base/callback.h"
#include "cuda/foreign.h"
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

reel_status rl_queue_adopt(struct gpu *gpu, CUstream stream, bool wrapped, struct queue **out) {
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
    reel_status status = rl_queue_adopt(gpu, stream, false, out);
    if (status != REEL_OK) (void)rl_cu.StreamDestroy(stream);
    return status;
}

reel_status rl_queue_create(struct backend *backend, int priority, struct queue **out) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, create((struct gpu *)backend, priority, out));
}

static reel_status destroy_stream(const struct cuda_queue *queue) {
    RETURN_FREED_IN_CONTEXT(queue->gpu, CU(StreamDestroy, queue->stream));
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

reel_status rl_queue_destroy(struct queue *handle) {
    struct cuda_queue *queue = own(handle);
    reel_status status = queue->wrapped ? REEL_OK : destroy_stream(queue);
    if (queue->large.address) rl_keep_last(&status, rl_gpu_free(&queue->gpu->backend, queue->large.address, 0));
    rl_keep_last(&status, rl_workspaces_free(queue->gpu, &queue->workspaces));
    drop_calls(queue);
    free(queue);
    return status;
}

void *rl_queue_take_work_area(struct queue *queue) {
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

OUT_OF_LINE static reel_status queue_other_op(struct cuda_queue *queue, const struct op *op) {
    RETURN_IN_CONTEXT(queue->gpu, RELAXED, queue_op(queue, op));
}

HOT static reel_status launch_kernel(CUstream stream, const void *op) {
    return rl_launch_op(stream, op);
}

HOT reel_status rl_queue_op(struct queue *queue, const struct op *op) {
    return op->kind == OP_KERNEL ? rl_gpu_launch(own(queue), launch_kernel, op) : queue_other_op(own(queue), op);
}

reel_status rl_queue_sync(struct queue *queue) {
    RETURN_IN_CONTEXT(own(queue)->gpu, RELAXED, CU(StreamSynchronize, own(queue)->stream));
}

reel_status rl_queue_record(struct queue *queue, struct fence *fence) {
    RETURN_IN_CONTEXT(own(queue)->gpu, QUEUES_ONLY,
                      CU(EventRecord, ((struct cuda_fence *)fence)->event, own(queue)->stream));
}

reel_status rl_queue_wait(struct queue *queue, struct fence *fence) {
    RETURN_IN_CONTEXT(own(queue)->gpu, QUEUES_ONLY,
                      CU(StreamWaitEvent, own(queue)->stream, ((struct cuda_fence *)fence)->event, 0));
}
