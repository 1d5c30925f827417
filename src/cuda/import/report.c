/* Says what became of an imported graph's nodes. */
#include "cuda/import/import.h"
#include "plan/given.h"

static struct obstacle obstacle_of(const struct given_node *node) {
    static const char unknown_memory[] = "it touches memory that is not this GPU's own, such as the host's";
    if (node->why_unchanged) return (struct obstacle){node->why_unchanged, NULL};
    if (node->is_watched && !node->child && !(node->kernel && node->kernel->may_signal))
        return (struct obstacle){"it runs beside a node that has no PTX or may wait for what it writes", NULL};
    if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY || node->type == CU_GRAPH_NODE_TYPE_MEMSET)
        return (struct obstacle){unknown_memory, NULL};
    if (node->child) return (struct obstacle){"its nodes are planned among themselves", "add them to the graph itself"};
    if (node->kernel && node->leeway == LEEWAY_ARGUMENTS)
        return (struct obstacle){"the program moves its pointers from one allocation to another",
                                 "make a graph for each set of buffers"};
    return (struct obstacle){node->kernel ? NULL : "Reel cannot tell what it touches or waits for", NULL};
}

static void explain_graph(const struct given_graph *graph, struct explanation *explanation) {
    const struct plan *plan = &graph->schedule.plan;
    if (graph->count > MOST_REORDERED_OPS)
        rl_explain_finding(explanation, FINDING_IN_PLACE, "every node",
                           (struct obstacle){"the graph has more than 16,384 nodes", "split it into child graphs"});
    explanation->has_special_edges |= graph->has_special_edges;
    rl_explain_plan(explanation, plan, &graph->order);
    for (size_t i = 0; i < graph->count; i++) {
        const struct given_node *node = &graph->nodes[i];
        explanation->lowered += node->is_lowered;
        rl_explain_op(explanation, &graph->traced.ops[i], plan, i, obstacle_of(node));
        if (node->child) explain_graph(node->child, explanation);
    }
}

void rl_import_explain(const struct import *import, struct explanation *explanation) {
    if (import->obstacle.cause)
        rl_explain_finding(explanation, FINDING_UNCHANGED, "the whole graph", import->obstacle);
    else
        explain_graph(&import->root, explanation);
}
