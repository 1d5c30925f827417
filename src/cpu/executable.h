/* A built plan on the CPU device. Patches are set aside, travel through the queue with the next launch, and take
 * effect when it runs, so launches already queued keep their values. */
#ifndef REEL_CPU_EXECUTABLE_H
#define REEL_CPU_EXECUTABLE_H

#include "cpu/task.h"

struct cpu_node {
    struct job_ticket ticket;
    struct task task;
    unsigned char *bytes;
    uint32_t after;                            /* the node after this one and its body */
    uint32_t first_dependent, dependent_count; /* in `dependents`: the nodes that wait for it */
    uint32_t edge_count;
    _Atomic uint32_t waiting; /* of its edges, in this run */
    bool branches;            /* it opens a body that has several lanes */
};

struct cpu_executable {
    struct cpu_device *device;
    /* For the threads that run a launch. */
    struct cpu_node *nodes;
    uint32_t count;
    uint32_t *dependents;
    unsigned char *bytes;
    /* For the caller. */
    size_t lanes, work_bytes;     /* the most of any body, and of any node */
    ARRAY(unsigned char) patches; /* since the last launch; at most one for each node */
    size_t *patch_ends;           /* for each node, where its patch ends; 0 if it has none */
};

reel_status rl_cpu_executable_build(struct cpu_device *device, const struct op *ops, const struct plan *plan,
                                    struct cpu_executable **out);
reel_status rl_cpu_executable_patch(struct cpu_executable *executable, size_t index, const struct op *op);
/* Moves the `patches` to `to`, which is aligned to 16. They must then be applied. */
void rl_cpu_executable_take_patches(struct cpu_executable *executable, unsigned char *to);
void rl_cpu_executable_apply(struct cpu_executable *executable, const unsigned char *patches, size_t size);
void rl_cpu_executable_destroy(struct cpu_executable *executable);

/* `crew` has a helper for each lane but one, and `work` has `work_bytes` for each of its workers. */
void rl_cpu_executable_run(struct cpu_executable *executable, struct pool *crew, unsigned char *work,
                           size_t work_bytes);

#endif
