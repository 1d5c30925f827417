/* Reads a graph's nodes and edges from the driver, and puts the nodes in an order that every edge follows. */
#include "base/limits.h"
#include "cuda/import/import.h"

/* ---- Graphs that cannot be edited ---- */

static reel_status find_obstacle(CUgraph graph, size_t depth, struct obstacle *out);

static reel_status find_node_obstacle(CUgraphNode node, size_t depth, struct obstacle *out) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUlaunchAttributeValue value = {0};
    CUgraph child = NULL;
    TRY(CU(GraphNodeGetType, node, &type));
    switch (type) {
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        *out = (struct obstacle){"it has a conditional node, so the driver cannot clone it", NULL};
        return REEL_OK;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        *out = (struct obstacle){"it allocates or frees memory, so the driver cannot clone it",
                                 "allocate before the capture, and give cuBLAS a workspace with cublasSetWorkspace"};
        return REEL_OK;
    case CU_GRAPH_NODE_TYPE_KERNEL:
        /* A driver that does not know the attribute has no such nodes. */
        if (rl_cu.GraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value) ==
                CUDA_SUCCESS &&
            value.deviceUpdatableKernelNode.deviceUpdatable)
            *out = (struct obstacle){"the device may update one of its nodes", NULL};
        return REEL_OK;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        TRY(CU(GraphChildGraphNodeGetGraph, node, &child));
        return find_obstacle(child, depth + 1, out);
    default: return REEL_OK;
    }
}

static reel_status find_obstacle(CUgraph graph, size_t depth, struct obstacle *out) {
    CUgraphNode *nodes = NULL;
    size_t count = 0;
    reel_status status = rl_list_nodes(graph, &nodes, &count);
    if (depth > MAX_NESTING || count > MAX_RECORDED_OPS)
        *out = (struct obstacle){"it has more nodes, or deeper child graphs, than Reel takes", NULL};
    for (size_t i = 0; i < count && status == REEL_OK && !out->cause; i++)
        status = find_node_obstacle(nodes[i], depth, out);
    free(nodes);
    return status;
}

reel_status rl_find_import_obstacle(CUgraph graph, struct obstacle *out) {
    *out = (struct obstacle){0};
    return find_obstacle(graph, 0, out);
}

/* ---- Order ---- */

/* The graph as the driver lists it. */
struct listing {
    CUgraphNode *nodes, *from, *to;
    CUgraphEdgeData *data;
    size_t node_count, edge_count;
    /* The edges into a node form a list. Both hold an edge's index plus 1, or 0 at the end. */
    uint32_t *first_edge, *next_edge;
    uint32_t *stack, *cursors, *places; /* for the search; a place is the node's new index plus 1 */
};

static reel_status list_edges(CUgraph graph, struct listing *listing) {
    size_t count = 0;
    TRY(CU(GraphGetEdges, graph, NULL, NULL, NULL, &count));
    TRY(NEW(listing->from, count));
    TRY(NEW(listing->to, count));
    TRY(NEW(listing->data, count));
    TRY(NEW(listing->next_edge, count));
    listing->edge_count = count;
    return count ? CU(GraphGetEdges, graph, listing->from, listing->to, listing->data, &count) : REEL_OK;
}

static uint32_t index_of(const struct given_graph *graph, CUgraphNode node) {
    return (uint32_t)rl_map_get(&graph->indices, (uintptr_t)node) - 1;
}

/* Each node goes behind its ancestors, so a graph that was captured keeps the order in which it was written. */
static void place_nodes(const struct given_graph *graph, struct listing *listing) {
    uint32_t placed = 0;
    memcpy(listing->cursors, listing->first_edge, listing->node_count * sizeof *listing->cursors);
    for (uint32_t start = 0; start < listing->node_count; start++) {
        listing->stack[0] = start;
        for (size_t height = !listing->places[start]; height;) {
            uint32_t node = listing->stack[height - 1], edge = listing->cursors[node];
            if (!edge) {
                listing->places[node] = ++placed;
                height--;
                continue;
            }
            listing->cursors[node] = listing->next_edge[edge - 1];
            uint32_t earlier = index_of(graph, listing->from[edge - 1]);
            if (!listing->places[earlier] && height < listing->node_count) listing->stack[height++] = earlier;
        }
    }
}

static reel_status take_edges_into(struct given_graph *graph, const struct listing *listing, uint32_t listed) {
    static const CUgraphEdgeData ordinary;
    uint32_t to = listing->places[listed] - 1;
    graph->order.before[to].first = (uint32_t)graph->order.edges.count;
    for (uint32_t edge = listing->first_edge[listed]; edge; edge = listing->next_edge[edge - 1]) {
        uint32_t from = index_of(graph, listing->from[edge - 1]);
        if (from >= to) return FAIL(REEL_INVALID, "the graph's edges form a cycle");
        graph->nodes[to].last_predecessor = MAX(graph->nodes[to].last_predecessor, from + 1);
        graph->nodes[from].first_successor = MIN(graph->nodes[from].first_successor, to);
        graph->nodes[to].predecessors++;
        graph->nodes[from].successors++;
        if (memcmp(&listing->data[edge - 1], &ordinary, sizeof ordinary) != 0) {
            TRY(PUSH(graph->special_edges, (struct special_edge){from, to, listing->data[edge - 1]}));
            continue;
        }
        TRY(PUSH(graph->order.edges, from));
        graph->order.before[to].count++;
    }
    return REEL_OK;
}

static reel_status sort_nodes(struct given_graph *graph, struct listing *listing) {
    size_t count = listing->node_count;
    TRY(NEW(listing->first_edge, 4 * count));
    listing->stack = listing->first_edge + count;
    listing->cursors = listing->stack + count;
    listing->places = listing->cursors + count;
    for (uint32_t i = 0; i < count; i++) TRY(rl_map_put(&graph->indices, (uintptr_t)listing->nodes[i], i + 1));
    for (size_t i = listing->edge_count; i-- > 0;) {
        uint32_t *first = &listing->first_edge[index_of(graph, listing->to[i])];
        listing->next_edge[i] = *first;
        *first = (uint32_t)i + 1;
    }
    place_nodes(graph, listing);
    TRY(NEW(graph->nodes, count));
    TRY(NEW(graph->order.before, count));
    graph->count = graph->order.count = count;
    for (uint32_t i = 0; i < count; i++) {
        graph->nodes[listing->places[i] - 1] =
            (struct given_node){listing->nodes[i], .first_successor = (uint32_t)count};
        rl_map_find(&graph->indices, (uintptr_t)listing->nodes[i])->value = listing->places[i];
    }
    for (uint32_t i = 0; i < count; i++) TRY(take_edges_into(graph, listing, i));
    return REEL_OK;
}

static reel_status read_order(struct given_graph *graph) {
    struct listing listing = {0};
    reel_status status = rl_list_nodes(graph->graph, &listing.nodes, &listing.node_count);
    if (status == REEL_OK) status = list_edges(graph->graph, &listing);
    if (status == REEL_OK) status = sort_nodes(graph, &listing);
    free(listing.nodes);
    free(listing.from);
    free(listing.to);
    free(listing.data);
    free(listing.first_edge);
    free(listing.next_edge);
    return status;
}

/* ---- Nodes ---- */

static reel_status read_attributes(const struct gpu *gpu, struct given_node *node) {
    CUlaunchAttributeValue cooperative = {0}, cluster = {0};
    TRY(CU(GraphKernelNodeGetAttribute, node->handle, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative));
    if (gpu->compute_capability >= FIRST_CLUSTER_CHIP)
        TRY(CU(GraphKernelNodeGetAttribute, node->handle, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &cluster));
    memcpy(node->shape.cluster, &cluster.clusterDim, sizeof node->shape.cluster);
    if (!cooperative.cooperative) return REEL_OK;
    node->shape.flags = REEL_LAUNCH_COOPERATIVE;
    node->why_pinned = "it is a cooperative launch";
    return REEL_OK;
}

static reel_status read_kernel(struct kernel_set *set, struct given_node *node) {
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    TRY(CU(GraphKernelNodeGetParams, node->handle, &parameters));
    TRY(read_attributes(set->gpu, node));
    if (parameters.ctx && parameters.ctx != set->gpu->context) {
        node->why_pinned = "it runs in another context";
        return REEL_OK;
    }
    if (!parameters.func) TRY(CU(KernelGetFunction, &parameters.func, parameters.kern));
    return rl_kernel_set_add(set, parameters.func, parameters.kern, &node->kernel);
}

/* The driver does not tell a memset's or a copy's context. Beside a kernel of a green context it is likely to be that
 * one, and a kernel of Reel's in its place would run outside the partition. */
static void pin_transfers(struct given_graph *graph) {
    for (struct given_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (node->type == CU_GRAPH_NODE_TYPE_MEMSET || node->type == CU_GRAPH_NODE_TYPE_MEMCPY)
            node->why_pinned = "its graph has kernels of another context";
        if (node->child) pin_transfers(node->child);
    }
}

static bool has_other_context(const struct given_graph *graph) {
    for (const struct given_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        if (node->child ? has_other_context(node->child) : node->type == CU_GRAPH_NODE_TYPE_KERNEL && !node->kernel)
            return true;
    return false;
}

static reel_status read_graph(struct kernel_set *set, struct given_graph *graph) {
    TRY(read_order(graph));
    for (struct given_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        TRY(CU(GraphNodeGetType, node->handle, &node->type));
        if (node->type == CU_GRAPH_NODE_TYPE_KERNEL) TRY(read_kernel(set, node));
        if (node->type != CU_GRAPH_NODE_TYPE_GRAPH) continue;
        TRY(NEW(node->child, 1));
        TRY(CU(GraphChildGraphNodeGetGraph, node->handle, &node->child->graph));
        TRY(read_graph(set, node->child));
    }
    return REEL_OK;
}

reel_status rl_import_read(struct kernel_set *set, CUgraph graph, struct import *out) {
    *out = (struct import){.root.graph = graph, .allocations.gpu = set->gpu};
    TRY(read_graph(set, &out->root));
    if (has_other_context(&out->root)) pin_transfers(&out->root);
    return REEL_OK;
}

struct given_node *rl_import_find(const struct import *import, CUgraphNode handle) {
    uint64_t place = rl_map_get(&import->root.indices, (uintptr_t)handle);
    return place ? &import->root.nodes[place - 1] : NULL;
}

bool rl_import_is_ready(const struct given_graph *graph) {
    for (size_t i = 0; i < graph->count; i++) {
        const struct given_node *node = &graph->nodes[i];
        if ((node->kernel && !node->kernel->is_ready) || (node->child && !rl_import_is_ready(node->child)))
            return false;
    }
    return true;
}

static void free_graph(struct given_graph *graph) {
    for (size_t i = 0; i < graph->count; i++) {
        if (graph->nodes[i].child) free_graph(graph->nodes[i].child);
        free(graph->nodes[i].child);
    }
    free(graph->nodes);
    free(graph->special_edges.items);
    rl_map_free(&graph->indices);
    rl_conflicts_free(&graph->order);
    rl_recording_free(&graph->recording);
    rl_traced_ops_free(&graph->traced);
    rl_schedule_free(&graph->schedule);
}

void rl_import_free(struct import *import) {
    rl_tuner_destroy(import->tuner);
    free_graph(&import->root);
    rl_known_allocations_free(&import->allocations);
    *import = (struct import){0};
}
