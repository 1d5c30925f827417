/* An open GPU, and making its context current. Functions of the CUDA device that take no backend, queue or fence of the
 * device table expect the GPU's context to be current. */
#ifndef REEL_CUDA_CONTEXT_H
#define REEL_CUDA_CONTEXT_H

#include "base/file.h"
#include "cuda/driver.h"
#include "cuda/pinned.h"
#include "device.h"

#include <stdatomic.h>

enum { OLDEST_CHIP = 70, FIRST_EARLY_START_CHIP = 90, FIRST_CLUSTER_CHIP = 90 };

struct gpu {
    struct backend backend;
    CUdevice device;
    CUcontext context; /* the primary one */
    int ordinal, compute_capability, multiprocessors, driver_version;
    size_t memory_total;
    /* It was opened by `reel run`, inside a program that knows nothing of Reel. So it has no memory, holds no reference
     * to the context, and never gives the driver PTX to load, which would stop that program's launches until it is
     * compiled. */
    bool is_guest;
    CUstream service_stream;    /* allocates, zeroes and frees, so that none of it waits for the user's work */
    CUmemoryPool pool;          /* NULL where the GPU has none */
    atomic_bool pool_has_frees; /* since the service stream was last waited for */
    struct pinned_memory pinned;
    struct program *builtins;
    struct blob builtin_cubin;               /* only a guest has it */
    _Atomic(struct cuda_program *) unloaded; /* a list of programs whose modules the driver still has */
    struct kernel_set *program_kernels;      /* those that imports have found in the program's own fatbins */

    uint32_t forced_rewrites; /* from REEL_REWRITE */
    /* For tuning/threads.h. */
    pthread_rwlock_t code_lock;
    _Atomic uint64_t code_epoch;

    pthread_mutex_t vendor_lock; /* guards the rest */
    CUstream recorder;           /* captures library calls */
    void *blas;
    size_t default_blas_workspace;
    ARRAY(struct cuda_fft_plan *) fft_plans; /* the least recently used first */
    CUmodule conditions;
    CUfunction decide, repeat;
};

/* What to undo when a call leaves the context. */
struct context_guard {
    bool pushed, relaxed;
    CUstreamCaptureMode mode;
};

/* Someone's capture in the global or thread-local mode bars allocating and waiting, unless the thread is relaxed. */
enum capture_mode { QUEUES_ONLY, RELAXED };

reel_status rl_gpu_enter(const struct gpu *gpu, enum capture_mode mode, struct context_guard *guard);

/* The driver lets a green context be current on only one thread at a time, and Reel works from several. So it refuses
 * what would look as if it ran in one. The second function looks at the context that the caller has made current. */
bool rl_is_green(CUstream stream);
reel_status rl_check_not_in_partition(const struct gpu *gpu, const char *remedy);

#define LEAVES_PARTITION "but Reel works in the primary context of GPU %d, and its work would leave the partition"

/* The work's own result stands: whatever it made or queued is there. */
static inline reel_status rl_gpu_leave(struct context_guard *guard, reel_status status) {
    CUcontext popped;
    if (guard->relaxed) (void)rl_cu.ThreadExchangeStreamCaptureMode(&guard->mode);
    if (guard->pushed) (void)rl_cu.CtxPopCurrent(&popped);
    return status;
}

/* The body of a function that does `work` in the GPU's context, and leaves the thread as it was. */
#define RETURN_IN_CONTEXT(gpu, mode, work)                                                                             \
    struct context_guard guard;                                                                                        \
    TRY(rl_gpu_enter(gpu, mode, &guard));                                                                              \
    return rl_gpu_leave(&guard, work)

/* The same for work that frees something, which is done also if the context is out of reach. */
#define RETURN_FREED_IN_CONTEXT(gpu, work)                                                                             \
    struct context_guard guard;                                                                                        \
    (void)rl_gpu_enter(gpu, RELAXED, &guard);                                                                          \
    return rl_gpu_leave(&guard, work)

#endif
