/* Adding single nodes to a graph of the driver, for those that Reel builds and those that it imports. Each rl_add_
 * function moves the insertion point behind what it adds. The context is current. */
#ifndef REEL_CUDA_INSERTION_H
#define REEL_CUDA_INSERTION_H

#include "cuda/context.h"

enum { BYTES_FOR_A_NODE = 3 << 10 }; /* what the driver holds on the device, as measured */

/* Where an op's nodes end, for the next op to follow. */
struct tail {
    CUgraphNode node;
    bool is_kernel; /* an early start may follow it */
};

/* The graph being added to, and the nodes that the next one follows. */
struct insertion_point {
    CUgraph graph;
    CUgraphNode after[MAX_LANES];
    size_t count;
    bool after_other; /* one of them is not a kernel that an early start may follow */
};

static inline void rl_enter_after(struct insertion_point *entry, struct tail tail) {
    entry->after[entry->count++] = tail.node;
    entry->after_other |= !tail.is_kernel;
}

/* Moves the entry behind a node that was just added at it. */
static inline reel_status rl_move_behind(struct insertion_point *entry, CUgraphNode node, bool is_kernel) {
    entry->after[0] = node;
    entry->count = 1;
    entry->after_other = !is_kernel;
    return REEL_OK;
}

static inline CUgraphEdgeData rl_early_edge(void) {
    return (CUgraphEdgeData){.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                             .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
}

/* `waits` says that the kernel waits by itself, so that its edges may be programmatic. */
reel_status rl_add_kernel_node(struct insertion_point *entry, const CUDA_KERNEL_NODE_PARAMS *kernel, bool waits);
reel_status rl_add_child(struct insertion_point *entry, CUgraph child);
/* A kernel op that does nothing. */
struct op rl_empty_launch(const struct backend *backend);

#endif
