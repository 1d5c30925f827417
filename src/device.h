/* What a device must do. It sees plain data with checked arguments, never a handle, and never calls upward.
 *
 * Any thread may call any function, several at once. An executable is given to one call at a time. So is a queue,
 * except that others may meanwhile sync it, poll it, or record a fence without a time on it. Nothing but a fence is
 * freed, unloaded or destroyed while queued work uses it, unless the device was lost. No function waits for the work of
 * a queue that it was not given, except where its comment says so. The ops and plans passed in are good only during the
 * call. A failure states its cause and leaves nothing behind. */
#ifndef REEL_DEVICE_TABLE_H
#define REEL_DEVICE_TABLE_H

#include "kernels/builtin.h"
#include "plan/dot.h"
#include "plan/explain.h"
#include "plan/rewrite/report.h"
#include "plan/schedule.h"

#include <reel/device.h>
#include <reel/graph.h>
#include <reel/native.h>

/* Each device defines these for itself, under its own names, and casts. */
struct queue;      /* runs work in order, without the host waiting */
struct fence;      /* a place in a queue. One that was never recorded counts as passed */
struct executable; /* a built plan */

struct source {
    const char *text;           /* without a byte-order mark */
    const char *name;           /* the file name for messages */
    const char *folder;         /* where quoted includes are looked for first, or NULL */
    const char *const *flags;   /* as in reel_compile_options; never NULL. Each is one of -Dx, -Ux, -Ix, -std=x, */
                                /* --use_fast_math, or a flag for NVRTC that a device may not know */
    const char *const *kernels; /* as in reel_compile_options; never NULL */
};

/* Those of cuGraphInstantiate: free on launch, upload, device launch, node priority. */
enum { KNOWN_NATIVE_FLAGS = 0xF };

enum { MEMORY_HOST = 1, MEMORY_ZEROED = 2 };

/* How far to go in giving freed memory and unloaded programs back to the system. */
enum trim {
    TRIM_WITHOUT_WAITING,
    TRIM_WHILE_IDLE, /* as far as Reel knows, no queue has work */
    TRIM_ALL,        /* it may wait for the whole device */
};

/* What an executable is built from. There is at least one op. */
struct build_input {
    const struct op *ops;
    const struct plan *plan;
    uint64_t native_flags;
    struct queue *only_on; /* if it is launched on no other, it may share that queue's work areas; else NULL */
};

struct backend;

/* Tells whether the work of the device's streams ends soon, so that loading a module will not wait for long. */
struct idle_test {
    bool (*passes)(void *user);
    void *user;
};

/* A setback is a change to a graph that undoes the work of tuning. After each, tuning waits for twice as many launches,
 * so that a graph which keeps changing is not compiled again and again. */
static inline uint64_t rl_launches_before_tuning(uint32_t setbacks) {
    return (uint64_t)50 << setbacks;
}

/* Gives the count after a change that came `launches` after the one before. A change before tuning began undoes
 * nothing, and one long after it costs so little that the count starts again. */
static inline uint32_t rl_count_setback(uint32_t setbacks, uint64_t launches) {
    if (launches < rl_launches_before_tuning(setbacks)) return setbacks;
    return launches / 256 > rl_launches_before_tuning(setbacks) ? 0 : MIN(setbacks + 1, 16U);
}

/* What tuning needs of a launch, and tells of it. */
struct tuned_launch {
    const struct op *ops; /* as the executable has them now */
    const struct schedule *schedule;
    uint32_t setbacks; /* of the graph's earlier executables, from rl_count_setback */
    size_t room;       /* the most bytes that rewritten plans may hold */
    struct idle_test idle;
    bool only_uploads; /* the plan that has the next turn, which does not advance tuning */

    size_t bytes; /* that they do hold */
    bool was_rewritten, report_changed;
    size_t saved_nodes;
    double saved_seconds;
};

/* An executable whose policy tunes may put rewritten plans in its own place. */
struct tuning_calls {
    /* In the place of `launch` and `upload`. Now and then a launch waits up to a second for the queue's work, to load a
     * module. */
    reel_status (*launch)(struct queue *queue, struct executable *executable, struct tuned_launch *launch);
    /* Any thread may ask at any time. Free the outcomes afterwards. */
    reel_status (*report)(struct executable *executable, bool with_outcomes, struct tuning_report *out);
};

/* Working with other CUDA code. */
struct native_calls {
    reel_status (*make_current)(struct backend *backend);
    reel_status (*wrap_queue)(struct backend *backend, void *native, struct queue **out);
    reel_status (*wrap_fence)(struct backend *backend, void *native, struct fence **out);
    /* Gives a program of one kernel. It loads an early copy only if the test passes. */
    reel_status (*wrap_kernel)(struct backend *backend, void *native, struct idle_test idle, struct program **out);
    reel_status (*check_memory)(struct backend *backend, void *address, size_t size);
    void *(*context)(struct backend *backend);
    void *(*of_queue)(struct queue *queue);
    void *(*of_fence)(struct fence *fence);
    void *(*of_program)(struct program *program);
    void *(*of_kernel)(const struct kernel *kernel);
    /* It ends the executable's tuning, since the user may change what it gives. */
    reel_status (*of_executable)(struct executable *executable, void **out_graph, void **out_exec);
    bool (*has_shut_down)(void); /* the process is exiting, and the driver has taken everything with it */
    /* Calls `body` with the device's context current. */
    reel_status (*run)(struct backend *backend, reel_status (*body)(void *user), void *user);
    reel_status (*is_capturing)(struct queue *queue, bool *out);
    reel_status (*capture_begin)(struct queue *queue, reel_native_mode mode);
    reel_status (*capture_has_work)(struct queue *queue, bool *out);
    reel_status (*capture_end)(struct queue *queue, void **out_graph); /* always ends it; NULL if it was empty */
    reel_status (*graph_destroy)(struct backend *backend, void *graph);

    /* The next three plan the driver's nodes, and may wait for the whole device to load early copies. The first gives
     * a graph for a native op, which stays the same one through updates. `out_patches` is SIZE_MAX after a rebuild. */
    reel_status (*graph_import)(struct backend *backend, void *native, const reel_import_options *options,
                                const struct planning *planning, void **out_graph);
    reel_status (*graph_update)(struct backend *backend, void *graph, void *native, const struct planning *planning,
                                size_t *out_patches);
    /* For a graph from capture_end that nothing has used yet. It loads only if the test passes. */
    reel_status (*graph_improve)(struct backend *backend, void *graph, const struct planning *planning,
                                 struct idle_test idle);
    /* An imported graph as it stands now. */
    reel_status (*graph_copy)(struct backend *backend, void *graph, void **out_graph);
    /* Adds its nodes, if they were planned. The names live as long as the graph. It waits for nothing. */
    void (*graph_explain)(void *graph, struct explanation *explanation);
    /* Draws an imported graph's ops and plan in the place of the picture's. */
    reel_status (*graph_draw)(void *graph, struct picture picture, char **out_text);
};

struct backend_calls {
    void (*close)(struct backend *backend);
    /* Fills what the hardware says: all but memory_used, memory_peak and live_objects. */
    reel_status (*describe)(struct backend *backend, reel_device_info *out);

    /* `size` is at least 1. The memory is aligned to 256 bytes and ready for every queue on return. */
    reel_status (*allocate)(struct backend *backend, size_t size, uint32_t flags, void **out);
    reel_status (*free)(struct backend *backend, void *address, uint32_t flags);
    /* As in struct allocation_finder, for anyone's memory. NULL on a device whose kernels have no PTX. */
    reel_status (*find_allocation)(void *backend, uintptr_t address, struct allocation *out);
    /* NULL on a device whose `free` and `unload` give everything back at once. */
    reel_status (*trim)(struct backend *backend, enum trim depth);

    /* The next two may wait for the whole device. */
    reel_status (*compile)(struct backend *backend, const struct source *source, struct program **out);
    reel_status (*load)(struct backend *backend, const void *image, size_t size, struct program **out);
    /* For an opaque program only; NULL on a device that has none. Sets the address and the size. */
    reel_status (*find_variable)(struct backend *backend, struct program *program, const char *name,
                                 struct variable *out);
    reel_status (*unload)(struct backend *backend, struct program *program);

    reel_status (*queue_create)(struct backend *backend, int priority, struct queue **out);
    reel_status (*queue_destroy)(struct queue *queue);
    /* Gives up one of the work areas that it keeps, for the caller to free once the work so far is done, or NULL. No
     * other call uses the queue meanwhile, and no executable that was built `only_on` it is launched again. NULL on a
     * device whose queues keep none. */
    void *(*queue_take_work_area)(struct queue *queue);
    /* Any op without a body. It may wait for room in the queue. */
    reel_status (*queue_op)(struct queue *queue, const struct op *op);
    reel_status (*queue_sync)(struct queue *queue);                 /* for the work queued so far */
    reel_status (*queue_poll)(struct queue *queue, bool *out_idle); /* waits for nothing */
    /* These two wait for no work, only for room in the queue, and a fence without a time needs none. A wait is for the
     * fence as it was last recorded, whatever becomes of it afterwards. */
    reel_status (*queue_record)(struct queue *queue, struct fence *fence);
    reel_status (*queue_wait)(struct queue *queue, struct fence *fence);

    reel_status (*fence_create)(struct backend *backend, bool timed, struct fence **out);
    reel_status (*fence_destroy)(struct fence *fence);
    reel_status (*fence_sync)(struct fence *fence);
    reel_status (*fence_poll)(struct fence *fence, bool *out_passed);
    reel_status (*fence_elapsed)(struct fence *start, struct fence *end, double *out_seconds); /* both have passed */

    /* `out_bytes` is the device memory that the executable holds. */
    reel_status (*build)(struct backend *backend, const struct build_input *input, struct executable **out,
                         size_t *out_bytes);
    /* Gives a node new bytes and a new shape, for later launches only; kind, kernel and byte count are the same.
     * After a failure that node is undefined until it is patched again, and the others are as they were. */
    reel_status (*patch)(struct executable *executable, size_t index, const struct op *op, const struct node *node);
    /* Launches of one executable never overlap: the caller orders them. It may wait for room in the queue. */
    reel_status (*launch)(struct queue *queue, struct executable *executable);
    reel_status (*upload)(struct queue *queue, struct executable *executable);
    reel_status (*executable_destroy)(struct executable *executable);
};

/* Across the bus, a copy engine soon beats a kernel, and leaves the multiprocessors free. */
enum { HOST_COPY_KERNEL_BYTES = 16 << 10 };

/* The first member of a device's own struct. */
struct backend {
    const struct backend_calls *calls;
    const struct native_calls *native; /* NULL on the CPU */
    const struct tuning_calls *tuning; /* NULL on a device that rewrites no kernels */
    struct traits traits;
    const struct kernel *builtins[BUILTIN_COUNT];
    uint32_t max_shared_bytes; /* static and dynamic together, for one block */
    size_t copy_kernel_bytes;  /* a recorded copy up to this size is cheaper as BUILTIN_COPY than as OP_COPY */
    size_t draw_threads;       /* more would only slow a draw of bits or uniform numbers; 0 for no such bound */
};

/* For one of Reel's own kernels: a thread for each item, up to two waves. */
static inline reel_shape rl_builtin_shape(const struct backend *backend, size_t items) {
    enum { BLOCK = 256, WAVES = 2 };
    size_t blocks = MIN((items + BLOCK - 1) / BLOCK, WAVES * backend->traits.resident_threads / BLOCK);
    return (reel_shape){.grid = {(uint32_t)MAX(blocks, (size_t)1), 1, 1}, .block = {BLOCK, 1, 1}};
}

#endif
