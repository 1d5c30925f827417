/* Finds the nodes that keep a graph from being cloned and edited. */
#include "base/limits.h"
#include "cuda/import/import.h"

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
