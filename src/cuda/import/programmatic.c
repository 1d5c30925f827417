/* The edges of a given graph that are not ordinary ones. The kernel behind a programmatic edge may read, before its
 * wait, whatever the ancestors of both ends wrote. So both ends stay as they are, with all their order.
 *
 * Kernels whose accesses are declared are the exception. It is known what they touch, so such an edge between two of
 * them counts as an ordinary one, which is always right. Where the plan still has that edge, and nothing else overlaps
 * the later kernel, it becomes programmatic again. cuBLAS gives most of its kernels such an edge. */
#include "base/hash.h"
#include "cuda/import/import.h"
#include "cuda/insertion.h"

/* A kernel that never waits may end before the one that it follows. That shows nowhere if every path from the earlier
 * one led through the later. */
static bool may_count_as_ordinary(const struct given_graph *graph, const struct special_edge *edge) {
    const struct given_node *from = &graph->nodes[edge->from], *to = &graph->nodes[edge->to];
    CUgraphEdgeData early = rl_early_edge();
    return from->declared && to->declared && from->successors == 1 && to->predecessors == 1 &&
           memcmp(&edge->data, &early, sizeof early) == 0;
}

static reel_status count_as_ordinary(struct given_graph *graph, const struct special_edge *edge) {
    graph->order.before[edge->to] = (struct edge_list){(uint32_t)graph->order.edges.count, 1};
    graph->nodes[edge->to].programmatic_predecessor = edge->from + 1;
    return PUSH(graph->order.edges, edge->from);
}

static void leave_ends_unchanged(struct given_graph *graph, const struct special_edge *edge) {
    graph->nodes[edge->from].why_unchanged = graph->nodes[edge->to].why_unchanged = "it came with a programmatic edge";
    graph->has_special_edges = true;
    graph->special_edges_hash = rl_mix_bytes(graph->special_edges_hash, edge, sizeof *edge);
}

reel_status rl_settle_special_edges(struct given_graph *graph) {
    for (size_t i = 0; i < graph->special_edges.count; i++) {
        const struct special_edge *edge = &graph->special_edges.items[i];
        if (may_count_as_ordinary(graph, edge))
            TRY(count_as_ordinary(graph, edge));
        else
            leave_ends_unchanged(graph, edge);
    }
    return REEL_OK;
}

/* The earlier kernel may start early itself. If it waits first and is given no trigger, all that it follows has ended
 * before the later one begins. */
static bool keeps_given_early_start(const struct given_graph *graph, const struct plan *plan, size_t index) {
    const struct node *node = &plan->nodes[index];
    if (node->edge_count != 1) return false;
    uint32_t from = plan->edges[node->first_edge];
    return graph->nodes[index].programmatic_predecessor == from + 1 && !plan->nodes[from].feeds_early &&
           !plan->nodes[from].keeps_wait;
}

bool rl_has_programmatic_edges(const struct given_graph *graph, const struct plan *plan, size_t index) {
    return plan->nodes[index].early || keeps_given_early_start(graph, plan, index);
}
