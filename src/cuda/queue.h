/* Queues are the driver's streams. */
#ifndef REEL_CUDA_QUEUE_H
#define REEL_CUDA_QUEUE_H

#include "cuda/backlog.h"
#include "cuda/workspace.h"

struct cuda_queue {
    struct gpu *gpu;
    CUstream stream;
    bool wrapped;
    bool needs_context; /* see rl_gpu_launch */
    struct backlog backlog;
    struct workspaces workspaces;
    struct workspace large;     /* for single calls that need more than those may have */
    struct pending_call *calls; /* host calls that have not run */
};

reel_status rl_gpu_queue_adopt(struct gpu *gpu, CUstream stream, bool wrapped, struct queue **out);
reel_status rl_gpu_queue_create(struct backend *backend, int priority, struct queue **out);
reel_status rl_gpu_queue_destroy(struct queue *handle);
void *rl_gpu_queue_take_work_area(struct queue *queue);
reel_status rl_gpu_queue_op(struct queue *handle, const struct op *op);
reel_status rl_gpu_queue_sync(struct queue *queue);
reel_status rl_gpu_queue_poll(struct queue *queue, bool *out_idle);
reel_status rl_gpu_queue_record(struct queue *queue, struct fence *fence);
reel_status rl_gpu_queue_wait(struct queue *queue, struct fence *fence);

/* Makes one launch, which queues nothing if it fails. */
typedef reel_status (*launcher)(CUstream stream, const void *what);
reel_status rl_gpu_launch(struct cuda_queue *queue, launcher launch, const void *what);

#endif
