/* Walks a graph of the driver, and keeps nothing of it. */
#include "run/survey.h"

#include "base/hash.h"
#include "run/origins.h"

static uint64_t mix_nodes(uint64_t hash, const CUgraphNode *nodes, size_t count) {
    return rl_mix_bytes(hash, nodes, count * sizeof(CUgraphNode));
}

reel_status rl_hash_topology(CUgraph graph, uint64_t *out) {
    struct listed_edges edges = {0};
    CUgraphNode *nodes = NULL;
    size_t count = 0;
    reel_status status = rl_list_nodes(graph, &nodes, &count);
    if (status == REEL_OK) status = rl_list_edges(graph, &edges);
    if (status == REEL_OK)
        *out = mix_nodes(mix_nodes(mix_nodes(0, nodes, count), edges.from, edges.count), edges.to, edges.count);
    rl_listed_edges_free(&edges);
    free(nodes);
    return status;
}

/* ---- Kernels ---- */

typedef reel_status kernel_visitor(CUgraphNode node, void *user);

static reel_status visit_kernels(CUgraph graph, kernel_visitor *visit, void *user);

static reel_status visit_node(CUgraphNode node, kernel_visitor *visit, void *user) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = NULL;
    TRY(CU(GraphNodeGetType, node, &type));
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) return visit(node, user);
    if (type != CU_GRAPH_NODE_TYPE_GRAPH) return REEL_OK;
    TRY(CU(GraphChildGraphNodeGetGraph, node, &child));
    return visit_kernels(child, visit, user);
}

static reel_status visit_kernels(CUgraph graph, kernel_visitor *visit, void *user) {
    CUgraphNode *nodes = NULL;
    size_t count = 0;
    reel_status status = rl_list_nodes(graph, &nodes, &count);
    for (size_t i = 0; i < count && status == REEL_OK; i++) status = visit_node(nodes[i], visit, user);
    free(nodes);
    return status;
}

/* A chip without clusters may refuse the attribute. */
static reel_status look_for_cluster(CUgraphNode node, void *is_found) {
    CUlaunchAttributeValue value = {0};
    (void)rl_cu.GraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value);
    *(bool *)is_found |= value.clusterDim.x > 1 || value.clusterDim.y > 1 || value.clusterDim.z > 1;
    return REEL_OK;
}

reel_status rl_has_clusters(CUgraph graph, bool *out) {
    *out = false;
    return visit_kernels(graph, look_for_cluster, out);
}

struct origin_search {
    const void *handle;
    bool is_found;
};

static reel_status compare_origin(CUgraphNode node, void *user) {
    struct origin_search *search = user;
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    struct module_origin origin;
    TRY(CU(GraphKernelNodeGetParams, node, &parameters));
    struct foreign_kernel kernel = {.handle = parameters.kern};
    if (parameters.func) TRY(CU(FuncGetModule, &kernel.module, parameters.func));
    rl_find_origin(&kernel, &origin);
    search->is_found |= kernel.module == search->handle || origin.handle == search->handle;
    return REEL_OK;
}

reel_status rl_has_kernel_from(CUgraph graph, const void *handle, bool *out) {
    struct origin_search search = {handle, false};
    reel_status status = visit_kernels(graph, compare_origin, &search);
    *out = search.is_found;
    return status;
}
