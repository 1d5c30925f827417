/* Reads a graph and its children from the driver. */
#include "cuda/import/import.h"

static reel_status read_attributes(const struct gpu *gpu, struct given_node *node) {
    CUlaunchAttributeValue cooperative = {0}, cluster = {0};
    TRY(CU(GraphKernelNodeGetAttribute, node->handle, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative));
    if (gpu->compute_capability >= FIRST_CLUSTER_CHIP)
        TRY(CU(GraphKernelNodeGetAttribute, node->handle, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &cluster));
    memcpy(node->shape.cluster, &cluster.clusterDim, sizeof node->shape.cluster);
    if (!cooperative.cooperative) return REEL_OK;
    node->shape.flags = REEL_LAUNCH_COOPERATIVE;
    node->why_unchanged = "it is a cooperative launch";
    return REEL_OK;
}

static reel_status read_kernel(struct kernel_set *set, struct given_node *node) {
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    TRY(CU(GraphKernelNodeGetParams, node->handle, &parameters));
    TRY(read_attributes(set->gpu, node));
    if (parameters.ctx && parameters.ctx != set->gpu->context) {
        node->why_unchanged = "it runs in another context";
        return REEL_OK;
    }
    if (!parameters.func) TRY(CU(KernelGetFunction, &parameters.func, parameters.kern));
    return rl_kernel_set_add(set, parameters.func, parameters.kern, &node->kernel);
}

/* The driver does not tell a memset's or a copy's context. Beside a kernel of a green context it is likely to be that
 * one, and a kernel of Reel's in its place would run outside the partition. */
static void leave_transfers_unchanged(struct given_graph *graph) {
    for (struct given_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (node->type == CU_GRAPH_NODE_TYPE_MEMSET || node->type == CU_GRAPH_NODE_TYPE_MEMCPY)
            node->why_unchanged = "its graph has kernels of another context";
        if (node->child) leave_transfers_unchanged(node->child);
    }
}

static bool has_other_context(const struct given_graph *graph) {
    for (const struct given_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        if (node->child ? has_other_context(node->child) : node->type == CU_GRAPH_NODE_TYPE_KERNEL && !node->kernel)
            return true;
    return false;
}

static reel_status read_graph(struct kernel_set *set, struct given_graph *graph) {
    TRY(rl_read_order(graph));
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
    if (has_other_context(&out->root)) leave_transfers_unchanged(&out->root);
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
