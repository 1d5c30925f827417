/* An open GPU, and what the parts of the CUDA device share. Functions here that take no backend, queue or fence of the
 * device table expect the GPU's context to be current. */
#ifndef REEL_CUDA_CONTEXT_H
#define REEL_CUDA_CONTEXT_H

#include "cuda/driver.h"
#include "cuda/workspace.h"
#include "device.h"

#include <pthread.h>

enum { OLDEST_CHIP = 70, FIRST_EARLY_START_CHIP = 90, FIRST_CLUSTER_CHIP = 90 };

struct gpu {
    struct backend backend;
    CUdevice device;
    CUcontext context; /* the primary one */
    int ordinal, compute_capability, multiprocessors, driver_version;
    size_t memory_total;
    CUstream chores;   /* allocates, zeroes and frees, so that none of it waits for the user's work */
    CUmemoryPool pool; /* NULL where the GPU has none */
    struct program *builtins;

    pthread_mutex_t vendor_lock; /* guards the rest */
    CUstream recorder;           /* captures library calls */
    void *blas;
    ARRAY(struct fft_plan *) fft_plans; /* the least recently used first */
    CUmodule conditions;
    CUfunction decide, repeat;
};

struct cuda_queue {
    struct gpu *gpu;
    CUstream stream;
    bool wrapped;
    bool needs_context; /* see rl_gpu_launch */
    struct workspaces workspaces;
    struct workspace large;     /* for single calls that need more than those may have */
    struct pending_call *calls; /* host calls that have not run */
};

struct cuda_fence {
    struct gpu *gpu;
    CUevent event;
    bool wrapped;
};

struct cuda_kernel {
    struct kernel base;
    CUfunction plain, early;
};

/* ---- context.c ---- */

struct stay {
    bool pushed, relaxed;
    CUstreamCaptureMode mode;
};

/* Someone's capture in the global or thread-local mode bars allocating and waiting, unless the thread is relaxed. */
enum manners { QUEUES_ONLY, RELAXED };

reel_status rl_gpu_enter(const struct gpu *gpu, enum manners manners, struct stay *stay);

/* The work's own result stands: whatever it made or queued is there. */
static inline reel_status rl_gpu_leave(struct stay *stay, reel_status status) {
    CUcontext popped;
    if (stay->relaxed) (void)rl_cu.ThreadExchangeStreamCaptureMode(&stay->mode);
    if (stay->pushed) (void)rl_cu.CtxPopCurrent(&popped);
    return status;
}

/* The body of a function that does `work` in the GPU's context, and leaves the thread as it was. */
#define RETURN_IN_CONTEXT(gpu, manners, work)                                                                          \
    struct stay stay;                                                                                                  \
    TRY(rl_gpu_enter(gpu, manners, &stay));                                                                            \
    return rl_gpu_leave(&stay, work)

/* The same for work that frees something, which is done also if the context is out of reach. */
#define RETURN_FREED_IN_CONTEXT(gpu, work)                                                                             \
    struct stay stay;                                                                                                  \
    (void)rl_gpu_enter(gpu, RELAXED, &stay);                                                                           \
    return rl_gpu_leave(&stay, work)

typedef reel_status (*launcher)(CUstream stream, const void *what);
reel_status rl_gpu_launch_inside(const struct cuda_queue *queue, launcher launch, const void *what);
COLD reel_status rl_gpu_launch_again(struct cuda_queue *queue, launcher launch, const void *what, reel_status failure);

/* For one launch, which queues nothing if it fails. A launch goes by its stream's context, whatever the thread's is,
 * and pushing one takes a lock that all threads share. Drivers do not promise that, so a refusal is made up for and
 * remembered. A wrapped stream may be a default one, which has no context of its own. */
static inline reel_status rl_gpu_launch(struct cuda_queue *queue, launcher launch, const void *what) {
    if (queue->wrapped || queue->needs_context) return rl_gpu_launch_inside(queue, launch, what);
    reel_status status = launch(queue->stream, what);
    return status == REEL_OK ? status : rl_gpu_launch_again(queue, launch, what, status);
}

/* ---- memory.c ---- */

reel_status rl_gpu_start_memory(struct gpu *gpu);
void rl_gpu_stop_memory(struct gpu *gpu);
reel_status rl_gpu_allocate(struct backend *backend, size_t size, uint32_t flags, void **out);
reel_status rl_gpu_free(struct backend *backend, void *address, uint32_t flags);

/* ---- program.c, image.c ---- */

reel_status rl_gpu_compile(struct backend *backend, const struct source *source, struct program **out);
reel_status rl_gpu_load(struct backend *backend, const void *image, size_t size, struct program **out);
reel_status rl_gpu_load_builtins(struct gpu *gpu);
reel_status rl_gpu_find_variable(struct backend *backend, struct program *program, const char *name,
                                 struct variable *out);
reel_status rl_gpu_unload(struct backend *backend, struct program *program);
reel_status rl_gpu_wrap_kernel(struct backend *backend, void *native, struct program **out);
void *rl_gpu_module_of(struct program *program);

/* ---- launch.c ---- */

enum { EVERYDAY_PARAMETERS = 32 };

/* A launch as the driver takes it. It points into the op and into itself. */
struct launch {
    CUDA_KERNEL_NODE_PARAMS parameters;
    CUlaunchAttribute attributes[2];
    unsigned attribute_count;
    uint32_t trigger;
    void *pointers[EVERYDAY_PARAMETERS];
};

/* Without a node, it is the kernel as the user gave it. */
reel_status rl_launch_describe(const struct op *op, const struct node *node, struct launch *out);
/* Frees what the description took, and names the kernel in a failure. */
reel_status rl_launch_finish(struct launch *launch, const struct op *op, reel_status status);
reel_status rl_launch_op(CUstream stream, const struct op *op);
reel_status rl_launch_copy(const struct gpu *gpu, CUstream stream, void *to, const void *from, size_t size);

/* ---- queue.c ---- */

reel_status rl_queue_adopt(struct gpu *gpu, CUstream stream, bool wrapped, struct queue **out);
reel_status rl_queue_create(struct backend *backend, int priority, struct queue **out);
reel_status rl_queue_destroy(struct queue *handle);
void *rl_queue_take_work_area(struct queue *queue);
reel_status rl_queue_op(struct queue *queue, const struct op *op);
reel_status rl_queue_sync(struct queue *queue);
reel_status rl_queue_record(struct queue *queue, struct fence *fence);
reel_status rl_queue_wait(struct queue *queue, struct fence *fence);

/* ---- fence.c ---- */

reel_status rl_fence_adopt(struct gpu *gpu, CUevent event, bool wrapped, struct fence **out);
reel_status rl_fence_create(struct backend *backend, bool timed, struct fence **out);
reel_status rl_fence_destroy(struct fence *fence);
reel_status rl_fence_sync(struct fence *fence);
reel_status rl_fence_poll(struct fence *fence, bool *out_passed);
reel_status rl_fence_elapsed(struct fence *start, struct fence *end, double *out_seconds);

/* ---- native.c ---- */

extern const struct native_calls rl_gpu_native_calls;

#endif
