/* Adds a kernel node or a child graph at an insertion point. */
#include "cuda/insertion.h"

reel_status rl_add_kernel_node(struct insertion_point *entry, const CUDA_KERNEL_NODE_PARAMS *kernel, bool waits) {
    CUgraphNodeParams parameters;
    CUgraphEdgeData early[MAX_LANES];
    CUgraphNode node;
    memset(&parameters, 0, sizeof parameters);
    parameters.type = CU_GRAPH_NODE_TYPE_KERNEL;
    parameters.kernel = *kernel;
    for (size_t i = 0; i < entry->count; i++) early[i] = rl_early_edge();
    bool is_early = waits && entry->count && !entry->after_other;
    TRY(CU(GraphAddNode, &node, entry->graph, entry->after, is_early ? early : NULL, entry->count, &parameters));
    return rl_move_behind(entry, node, true);
}

reel_status rl_add_child(struct insertion_point *entry, CUgraph child) {
    CUgraphNode node;
    TRY(CU(GraphAddChildGraphNode, &node, entry->graph, entry->after, entry->count, child));
    return rl_move_behind(entry, node, false);
}

struct op rl_empty_launch(const struct backend *backend) {
    static _Alignas(16) struct copy_job nothing;
    return (struct op){
        .bytes = &nothing, .kernel = backend->builtins[BUILTIN_COPY], .shape = {.grid = {1, 1, 1}, .block = {1, 1, 1}}};
}
