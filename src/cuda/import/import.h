/* Importing: Reel reads a graph of the driver as ops with a given order, plans those, and edits the graph to match the
 * plan. It edits and does not build anew, so whatever it does not know of a node stays as it was. The context is
 * current.
 *
 *     rl_import_read -> rl_compile_kernels -> rl_load_kernels -> rl_import_improve
 */
#ifndef REEL_CUDA_IMPORT_IMPORT_H
#define REEL_CUDA_IMPORT_IMPORT_H

#include "cuda/import/allocations.h"
#include "cuda/import/kernels.h"
#include "cuda/tuning/tuner.h"
#include "ir/recording.h"
#include "ir/shape.h"
#include "plan/explain.h"

/* A node's leeway is how much of it may change without a new import. The more may, the less Reel can do with it. */
enum leeway {
    LEEWAY_NONE,
    LEEWAY_VALUES,    /* a kernel's shape and arguments, while its pointers stay in their allocations */
    LEEWAY_ARGUMENTS, /* its pointers too */
    LEEWAY_ALL,       /* anything: the node stays as it was given, with all its order */
};

struct given_node {
    CUgraphNode handle;
    CUgraphNodeType type;
    struct foreign_kernel *kernel; /* NULL unless it is a kernel in this GPU's primary context */
    reel_shape shape;              /* of a kernel */
    struct given_graph *child;
    const char *why_unchanged; /* why it must stay as it was given, or NULL */
    /* Over edges of all kinds. The first is an index plus 1, or 0 for a root; the second is `count` for a sink. */
    uint32_t last_predecessor, first_successor;
    uint32_t predecessors, successors;
    uint32_t programmatic_predecessor; /* the index plus 1 of a node whose programmatic edge counts as ordinary, or 0 */
    bool is_watched;                   /* a node that may wait runs beside it, and may take what it writes for a flag */
    bool is_lowered;                   /* a kernel of Reel's takes its place */
    bool is_patched;

    /* The caller may set these between reading and improving. */
    enum leeway leeway;
    const reel_node_accesses *declared;
};

/* An edge with a type or a port, such as a programmatic one. */
struct special_edge {
    uint32_t from, to;
    CUgraphEdgeData data;
};

struct given_graph {
    CUgraph graph;
    size_t count;
    struct given_node *nodes; /* in an order that every edge follows */
    struct map indices;       /* of the nodes as they were given, by their handles; each is the index plus 1 */
    struct conflicts order;   /* the ordinary edges, and those that count as such */
    ARRAY(struct special_edge) special_edges;
    bool has_special_edges; /* that are left where they are */
    uint64_t special_edges_hash;
    CUgraphNode start; /* the empty kernel that Reel put before the roots, or NULL */

    struct recording recording; /* an op for each node */
    struct traced_ops traced;
    struct schedule schedule;
};

struct import {
    struct given_graph root;
    struct known_allocations allocations;
    struct obstacle obstacle; /* why it cannot be improved at all; no cause if it can */
    /* Equal for two imports if cuGraphExecUpdate can carry all that differs between their graphs. */
    uint64_t signature;

    /* The caller sets these two. The executable is made from the edited graph, and stays the caller's. */
    CUgraphExec exec;
    uint64_t flags;
    struct tuner *tuner; /* or NULL */
};

/* ---- obstacles.c ---- */

/* Says why a graph can be neither cloned nor edited. `out` has no cause if it can. */
reel_status rl_find_import_obstacle(CUgraph graph, struct obstacle *out);

/* ---- order.c ---- */

/* For one that has only its `graph`. Fills in the nodes' handles and all that follows from the edges. */
reel_status rl_read_order(struct given_graph *graph);

/* ---- read.c ---- */

/* Adds the graph's kernels to the set. The graph stays the caller's, and must have no obstacle. Free `out` afterwards,
 * also on failure. */
reel_status rl_import_read(struct kernel_set *set, CUgraph graph, struct import *out);
/* NULL if it is no node of the graph itself. */
struct given_node *rl_import_find(const struct import *import, CUgraphNode handle);
bool rl_import_is_ready(const struct given_graph *graph); /* all its kernels are */
void rl_import_free(struct import *import);

/* ---- programmatic.c ---- */

/* Adds each special edge to the order, or else has both its ends stay as they are. The declarations are in place. */
reel_status rl_settle_special_edges(struct given_graph *graph);
/* Whether the plan's edges into a node are programmatic. */
bool rl_has_programmatic_edges(const struct given_graph *graph, const struct plan *plan, size_t index);

/* ---- watchers.c ---- */

/* Sets `is_watched`, in children too. The kernels are ready. */
void rl_mark_watched_nodes(struct given_graph *graph);

/* ---- ops.c ---- */

reel_status rl_record_nodes(struct import *import, struct given_graph *graph, const struct policy *policy);
/* Takes a kernel's arguments in either of the driver's forms. False if they are in neither. */
bool rl_read_arguments(const struct kernel *kernel, const CUDA_KERNEL_NODE_PARAMS *parameters, void *out);

static inline void rl_read_shape(const CUDA_KERNEL_NODE_PARAMS *parameters, reel_shape *shape) {
    memcpy(shape->grid, (uint32_t[]){parameters->gridDimX, parameters->gridDimY, parameters->gridDimZ},
           sizeof shape->grid);
    memcpy(shape->block, (uint32_t[]){parameters->blockDimX, parameters->blockDimY, parameters->blockDimZ},
           sizeof shape->block);
    shape->shared_bytes = parameters->sharedMemBytes;
}

/* The shape in which the kernel runs, where the driver's has a placeholder for the block or counts clusters. */
static inline void rl_read_launch(const struct kernel *kernel, const CUDA_KERNEL_NODE_PARAMS *parameters,
                                  reel_shape *shape) {
    const struct required_shape *required = &kernel->required;
    rl_read_shape(parameters, shape);
    rl_fill_in_block(kernel, shape);
    if (!required->grid_counts_clusters) return;
    for (int i = 0; i < 3; i++) shape->grid[i] *= required->cluster[i];
    /* __block_size__ without a cluster gives the node one of a single block, which is no reason to leave it alone. */
    if (rl_extent_size(required->cluster) == 1) memset(shape->cluster, 0, sizeof shape->cluster);
}

/* ---- edit.c ---- */

/* Plans the graph and its children, and edits them. After a failure they are good only for destroying. */
reel_status rl_import_improve(struct import *import, const struct planning *planning);

/* The parts of an edit, which tuning.c uses too. */
reel_status rl_add_own_kernel(CUgraph graph, const struct op *op, const struct node *planned, CUgraphNode *out);
/* Patches `exec`, or without one the node itself. */
reel_status rl_set_kernel(CUgraphExec exec, CUgraphNode node, const struct op *op, const struct node *planned);
/* Mixes each edge into `signature`. */
reel_status rl_add_planned_edges(const struct gpu *gpu, struct given_graph *graph, const struct op *ops,
                                 const struct plan *plan, bool may_add_start, uint64_t *signature);

/* ---- tuning.c ---- */

/* For an improved one with its `flags`. Unless its policy or those forbid that, it gets a tuner. */
reel_status rl_import_begin_tuning(struct import *import);
/* Fills in the launch's ops and schedule. The target must launch what rl_import_exec gives. */
reel_status rl_import_launch(struct import *import, struct tuned_launch *launch, struct launch_target *target);
CUgraphExec rl_import_exec(const struct import *import, const void *built);

/* ---- patch.c ---- */

/* Whether the parameters name that function, by either of its handles. */
bool rl_names_function(const CUDA_KERNEL_NODE_PARAMS *parameters, CUfunction function, CUkernel handle,
                       CUcontext context);
/* The op of a node of the graph itself. */
const struct op *rl_import_op(const struct import *import, const struct given_node *node);
/* Gives a kernel node new parameters in the executable. If the plan does not allow them,
 * nothing changes, and `out_needed` has more leeway than the node. */
reel_status rl_import_patch(struct import *import, const struct given_node *node,
                            const CUDA_KERNEL_NODE_PARAMS *parameters, enum leeway *out_needed);

/* ---- report.c ---- */

void rl_import_explain(const struct import *import, struct explanation *explanation);

#endif
