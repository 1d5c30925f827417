/* A node that may wait, as one does that polls a flag, can see in which order the nodes beside it write. Those nodes
 * need no volatile access for that: a memset can set the flag. So they keep their order, and a copy among them stays on
 * its copy engine, since the waiting node may fill the GPU.
 *
 * The nodes that every path passes through cut the graph into sections. Only nodes of one section run side by side. */
#include "cuda/import/import.h"

static bool may_wait(const struct given_node *node) {
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: /* With all leeway, it may be given any other function. */
        return !node->declared && (!node->kernel || node->kernel->may_signal || node->leeway == LEEWAY_ALL);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        for (size_t i = 0; i < node->child->count; i++)
            if (may_wait(&node->child->nodes[i])) return true;
        return false;
    default: return node->type > CU_GRAPH_NODE_TYPE_EVENT_RECORD; /* such as a wait for a value */
    }
}

/* Leaves `is_watched` set for each node that some later node does not follow. */
static void mark_passed_by_later(struct given_graph *graph) {
    uint32_t lowest = UINT32_MAX; /* of the later nodes' last predecessors */
    for (size_t i = graph->count; i-- > 0;) {
        graph->nodes[i].is_watched = lowest <= i;
        lowest = MIN(lowest, graph->nodes[i].last_predecessor);
    }
}

static void mark_section(struct given_node *nodes, size_t count) {
    bool has_watcher = false;
    for (size_t i = 0; i < count; i++) has_watcher |= may_wait(&nodes[i]);
    for (size_t i = 0; i < count; i++) nodes[i].is_watched = has_watcher;
}

static void mark_sections(struct given_graph *graph) {
    uint32_t highest = 0; /* of the earlier nodes' first successors */
    size_t begin = 0;
    mark_passed_by_later(graph);
    for (size_t i = 0; i < graph->count; i++) {
        if (!graph->nodes[i].is_watched && highest <= i) {
            mark_section(graph->nodes + begin, i - begin);
            begin = i + 1;
        }
        highest = MAX(highest, graph->nodes[i].first_successor);
    }
    mark_section(graph->nodes + begin, graph->count - begin);
}

static void mark(struct given_graph *graph, bool is_all_watched) {
    mark_sections(graph);
    for (size_t i = 0; i < graph->count; i++) {
        graph->nodes[i].is_watched |= is_all_watched;
        if (graph->nodes[i].child) mark(graph->nodes[i].child, graph->nodes[i].is_watched);
    }
}

void rl_mark_watched_nodes(struct given_graph *graph) {
    mark(graph, false);
}
