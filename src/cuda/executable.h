/* A plan as a graph of the driver. */
#ifndef REEL_CUDA_EXECUTABLE_H
#define REEL_CUDA_EXECUTABLE_H

#include "cuda/foreign.h"
#include "cuda/insertion.h"
#include "cuda/launch.h"
#include "cuda/memory.h"
#include "cuda/tuning/tuner.h"
#include "cuda/vendor.h"

/* What is kept of an op, to patch it. */
struct node_state {
    struct tail tail;
    CUgraphExec exec;         /* of its part */
    ARRAY(CUgraphNode) nodes; /* a library call's line of kernels, or the kernels that decide a conditional */
    /* A hash of what a patch must keep: a cooperative kernel's shape, or a library call's kernels and their clusters,
     * which the driver would silently leave as they were. 0 for a library call that cannot be compared. */
    uint64_t signature;
    struct vendor_call call;
    struct workspace workspace;
    /* A library call's latest capture. Beginning one can fail another thread's wait, so tuning makes none: a rewritten
     * plan reuses the capture and the workspace of the same op in the first plan, which is its `original`. */
    CUgraph captured;
    const struct node_state *original;
    void *condition; /* the parameters of those deciding kernels */
};

/* A stretch of the ops as one graph. There are several only around native work that must stand alone. */
struct part {
    CUgraph graph; /* patches name its nodes, so it stays */
    CUgraphExec exec;
    struct foreign *owner; /* whose graph and executable serve in the place of those, or NULL */
};

struct cuda_executable {
    struct gpu *gpu;
    ARRAY(struct part) parts;
    struct node_state *states;
    size_t node_count;
    struct workspaces workspaces;
    ARRAY(void *) allocations;     /* on the device */
    ARRAY(struct call_op *) calls; /* all that its host nodes have ever had, since queued launches keep theirs */
    size_t bytes;
    size_t node_entries, patches; /* for the backlog. The second counts those since its last launch */

    struct tuner *tuner; /* NULL if it is not tuned, or is an imported graph, which has its own */
    uint64_t native_flags;
    struct cuda_queue *only_on;
};

struct builder {
    struct cuda_executable *executable;
    const struct op *ops;
    const struct plan *plan;
    struct cuda_queue *only_on; /* or NULL */
    struct line line;           /* of the conditional whose body is being added */
    /* For a rewritten plan; else NULL. */
    const struct cuda_executable *first;
    const struct rewriting *rewriting;
};

static inline reel_status rl_name_failed_op(const struct builder *builder, size_t index, reel_status status) {
    return FAIL(status, "op %zu (%s) failed: %s", index + 1, builder->ops[index].call, rl_cause());
}

/* ---- executable.c ---- */

reel_status rl_executable_build(struct backend *backend, const struct build_input *input, struct executable **out,
                                size_t *out_bytes);
reel_status rl_executable_patch(struct executable *executable, size_t index, const struct op *op,
                                const struct node *node);
reel_status rl_executable_launch(struct queue *queue, struct executable *executable);
reel_status rl_executable_launch_tuned(struct queue *queue, struct executable *executable, struct tuned_launch *launch);
reel_status rl_executable_report(struct executable *executable, bool with_outcomes, struct tuning_report *out);
reel_status rl_executable_upload(struct queue *queue, struct executable *executable);
reel_status rl_executable_destroy(struct executable *executable);
reel_status rl_executable_get_native(struct executable *executable, void **out_graph, void **out_exec);

/* ---- nodes.c ---- */

/* Adds the ops from `begin` to `end` behind the entry, and leaves it behind all of them. */
reel_status rl_add_body(const struct builder *builder, size_t begin, size_t end, struct insertion_point *entry);
/* Gives a graph of these ops a single root, if it would have several. */
reel_status rl_add_start(const struct builder *builder, size_t begin, size_t end, struct insertion_point *entry);
reel_status rl_patch_node(struct cuda_executable *executable, size_t index, const struct op *op,
                          const struct node *node);

/* ---- vendor_nodes.c ---- */

/* Gives each lane of the body one workspace for its library calls. */
reel_status rl_prepare_calls(const struct builder *builder, size_t begin, size_t end);
reel_status rl_add_call(const struct builder *builder, size_t index, struct insertion_point *entry);
reel_status rl_patch_call(struct cuda_executable *executable, struct node_state *state, const struct op *op);
/* These are called under the lock of the op's graph. Only a step patches one. */
reel_status rl_add_native(const struct builder *builder, size_t index, struct insertion_point *entry);
reel_status rl_patch_native(const struct cuda_executable *executable, const struct node_state *state,
                            const struct op *op);

/* ---- conditions.c ---- */

reel_status rl_add_switch(const struct builder *builder, size_t index, struct insertion_point *entry);
reel_status rl_add_while(const struct builder *builder, size_t index, struct insertion_point *entry);
reel_status rl_patch_condition(struct cuda_executable *executable, struct node_state *state, const struct op *op);

#endif
