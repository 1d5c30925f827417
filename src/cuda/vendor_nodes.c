/* Library calls and native ops in a graph. Each call is captured alone, so that a capture broken from outside costs
 * only that call. Nearly all come out as a line of kernels, which is copied into the graph so that the next kernel can
 * start early; anything else becomes a child graph. */
#include "base/hash.h"
#include "cuda/executable.h"
#include "cuda/import/import.h"

enum { LONGEST_LINE = 16 };

struct captured {
    CUgraph graph;
    CUgraphNode nodes[LONGEST_LINE];
    size_t count;
    bool is_line;
    uint64_t signature; /* see struct node_state */
};

static reel_status take_workspace(const struct builder *builder, uint32_t lane, struct workspace *workspace) {
    struct gpu *gpu = builder->executable->gpu;
    struct line line = rl_line_within(builder->line, lane);
    if (!builder->only_on || workspace->size > LARGEST_SHARED_WORKSPACE)
        return rl_workspace_take(gpu, &builder->executable->workspaces, line, workspace->size, workspace);
    pthread_mutex_lock(&gpu->vendor_lock);
    reel_status status = rl_workspace_share(builder->only_on, line, workspace->size, workspace);
    pthread_mutex_unlock(&gpu->vendor_lock);
    return status;
}

reel_status rl_prepare_calls(const struct builder *builder, size_t begin, size_t end) {
    struct cuda_executable *executable = builder->executable;
    struct workspace workspaces[MAX_LANES] = {{0}};
    if (builder->first) return REEL_OK;
    for (size_t i = begin; i < end; i = rl_op_after(builder->ops, i)) {
        if (!rl_op_is_library_call(&builder->ops[i])) continue;
        struct vendor_call *call = &executable->states[i].call;
        struct workspace *workspace = &workspaces[builder->plan->nodes[i].lane];
        reel_status status = rl_vendor_prepare(executable->gpu, &builder->ops[i], call);
        if (status != REEL_OK) return rl_name_failed_op(builder, i, status);
        workspace->size = MAX(workspace->size, call->workspace_bytes);
    }
    for (uint32_t lane = 0; lane < MAX_LANES; lane++)
        if (workspaces[lane].size) TRY(take_workspace(builder, lane, &workspaces[lane]));
    for (size_t i = begin; i < end; i = rl_op_after(builder->ops, i))
        executable->states[i].workspace = workspaces[builder->plan->nodes[i].lane];
    return REEL_OK;
}

static size_t place_of(const struct captured *captured, CUgraphNode node) {
    size_t at = 0;
    while (at < captured->count && captured->nodes[at] != node) at++;
    return at;
}

static reel_status look_at_kernel(const struct gpu *gpu, CUgraphNode node, struct captured *captured) {
    CUDA_KERNEL_NODE_PARAMS parameters;
    CUlaunchAttributeValue cluster = {0}, cooperative = {0};
    TRY(CU(GraphKernelNodeGetParams, node, &parameters));
    TRY(CU(GraphKernelNodeGetAttribute, node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative));
    if (gpu->compute_capability >= FIRST_CLUSTER_CHIP)
        TRY(CU(GraphKernelNodeGetAttribute, node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &cluster));
    captured->is_line &= !cooperative.cooperative; /* nothing starts early behind a child */
    captured->signature = rl_mix(rl_mix(captured->signature, (uintptr_t)parameters.func), (uintptr_t)parameters.kern);
    captured->signature = rl_mix_bytes(captured->signature, &cluster.clusterDim, sizeof cluster.clusterDim);
    return REEL_OK;
}

static reel_status look_at_nodes(const struct gpu *gpu, const CUgraphNode *nodes, struct captured *captured) {
    bool has_children = false;
    for (size_t i = 0; i < captured->count; i++) {
        CUgraphNodeType type;
        TRY(CU(GraphNodeGetType, nodes[i], &type));
        if (type == CU_GRAPH_NODE_TYPE_KERNEL) TRY(look_at_kernel(gpu, nodes[i], captured));
        captured->is_line &= type == CU_GRAPH_NODE_TYPE_KERNEL;
        captured->signature = rl_mix(captured->signature, type + 1);
        has_children |= type == CU_GRAPH_NODE_TYPE_GRAPH;
    }
    captured->signature = has_children ? 0 : rl_mix(captured->signature, captured->is_line) | 1;
    return REEL_OK;
}

/* Kernels listed in an order that every edge follows are right as a line, also if they were captured side by side. */
static reel_status look_at(const struct gpu *gpu, struct captured *captured) {
    CUgraphNode from[LONGEST_LINE], to[LONGEST_LINE];
    CUgraphEdgeData kinds[LONGEST_LINE];
    size_t edges = 0;
    TRY(CU(GraphGetNodes, captured->graph, NULL, &captured->count));
    if (captured->count > 1) TRY(CU(GraphGetEdges, captured->graph, NULL, NULL, NULL, &edges));
    if (captured->count > LONGEST_LINE || edges > LONGEST_LINE) return REEL_OK;
    if (captured->count) TRY(CU(GraphGetNodes, captured->graph, captured->nodes, &captured->count));
    if (edges) TRY(CU(GraphGetEdges, captured->graph, from, to, kinds, &edges));
    captured->is_line = true;
    /* The library's own early starts would be lost in a line. */
    for (size_t i = 0; i < edges; i++)
        captured->is_line &= !kinds[i].type && place_of(captured, from[i]) < place_of(captured, to[i]);
    return look_at_nodes(gpu, captured->nodes, captured);
}

static reel_status add_line(struct node_state *state, const struct captured *captured, struct insertion_point *entry) {
    CUgraphNode node;
    TRY(RESERVE(state->nodes, captured->count));
    for (size_t i = 0; i < captured->count; i++) {
        CUDA_KERNEL_NODE_PARAMS parameters;
        TRY(CU(GraphKernelNodeGetParams, captured->nodes[i], &parameters));
        TRY(rl_add_kernel_node(entry, &parameters, false));
        TRY(CU(GraphKernelNodeCopyAttributes, entry->after[0], captured->nodes[i]));
        state->nodes.items[state->nodes.count++] = entry->after[0];
    }
    if (captured->count) return REEL_OK;
    TRY(CU(GraphAddEmptyNode, &node, entry->graph, entry->after, entry->count));
    return rl_move_behind(entry, node, false);
}

/* A graph that allocates, as cuBLAS's emulated f64 GEMM does, can be neither copied nor a child. So the call is
 * captured once more, straight into the graph. It is never patched. */
static reel_status add_in_place(const struct builder *builder, size_t index, struct insertion_point *entry) {
    struct node_state *state = &builder->executable->states[index];
    CUgraphNode begin, end = NULL;
    if (builder->line.depth)
        return FAIL(REEL_UNSUPPORTED,
                    "the library allocates memory in this call, which the body of a conditional cannot "
                    "hold; for a GEMM, unset CUBLAS_EMULATE_DOUBLE_PRECISION");
    if (builder->first) return FAIL(REEL_UNSUPPORTED, "the library allocates memory in this call");
    state->signature = 0;
    TRY(CU(GraphAddEmptyNode, &begin, entry->graph, entry->after, entry->count));
    TRY(rl_vendor_capture_into(builder->executable->gpu, &builder->ops[index], &state->call, state->workspace.address,
                               (struct capture_target){entry->graph, begin, &end}));
    return rl_move_behind(entry, end, false);
}

static reel_status add_captured(const struct builder *builder, size_t index, struct captured *captured,
                                struct insertion_point *entry) {
    struct node_state *state = &builder->executable->states[index];
    struct obstacle obstacle;
    TRY(look_at(builder->executable->gpu, captured));
    state->signature = captured->signature;
    if (captured->is_line) return add_line(state, captured, entry);
    TRY(rl_find_import_obstacle(captured->graph, &obstacle));
    return obstacle.cause ? add_in_place(builder, index, entry) : rl_add_child(entry, captured->graph);
}

reel_status rl_add_call(const struct builder *builder, size_t index, struct insertion_point *entry) {
    struct gpu *gpu = builder->executable->gpu;
    struct node_state *state = &builder->executable->states[index];
    struct captured captured = {0};
    if (builder->first) {
        state->original = &builder->first->states[builder->rewriting->nodes.items[index].op];
        return add_captured(builder, index, &(struct captured){.graph = state->original->captured}, entry);
    }
    TRY(rl_vendor_capture(gpu, &builder->ops[index], &state->call, state->workspace.address, &captured.graph));
    reel_status status = add_captured(builder, index, &captured, entry);
    if (builder->plan->policy.tunes)
        state->captured = captured.graph;
    else
        (void)rl_cu.GraphDestroy(captured.graph);
    return status;
}

static reel_status does_not_fit(void) {
    return FAIL(REEL_UNSUPPORTED, "the library needs other nodes for this call");
}

static reel_status patch_from(const struct gpu *gpu, const struct node_state *state, struct captured *captured) {
    TRY(look_at(gpu, captured));
    if (captured->signature != state->signature) return does_not_fit();
    if (!captured->is_line) return CU(GraphExecChildGraphNodeSetParams, state->exec, state->tail.node, captured->graph);
    for (size_t i = 0; i < MIN(captured->count, state->nodes.count); i++) {
        CUDA_KERNEL_NODE_PARAMS parameters;
        TRY(CU(GraphKernelNodeGetParams, captured->nodes[i], &parameters));
        TRY(CU(GraphExecKernelNodeSetParams, state->exec, state->nodes.items[i], &parameters));
    }
    return REEL_OK;
}

reel_status rl_patch_call(struct cuda_executable *executable, struct node_state *state, const struct op *op) {
    struct vendor_call call;
    struct captured captured = {0};
    if (state->original)
        return patch_from(executable->gpu, state, &(struct captured){.graph = state->original->captured});
    TRY(rl_vendor_prepare(executable->gpu, op, &call));
    /* Queued launches need the node's plan, so it can take no other. */
    bool fits = state->signature && call.plan == state->call.plan && call.workspace_bytes <= state->workspace.size;
    reel_status status = fits ? rl_vendor_capture(executable->gpu, op, &call, state->workspace.address, &captured.graph)
                              : does_not_fit();
    if (status == REEL_OK) status = patch_from(executable->gpu, state, &captured);
    CUgraph unused = status == REEL_OK && state->captured ? state->captured : captured.graph;
    if (unused != captured.graph) state->captured = captured.graph;
    if (unused) (void)rl_cu.GraphDestroy(unused);
    rl_vendor_finish(executable->gpu, &call);
    return status;
}

/* ---- Native ops ---- */

static reel_status look_at_child(const struct gpu *gpu, struct captured *captured) {
    CUgraphNode *nodes = NULL;
    reel_status status = rl_list_nodes(captured->graph, &nodes, &captured->count);
    if (status == REEL_OK) status = look_at_nodes(gpu, nodes, captured);
    free(nodes);
    return status;
}

/* It is always a child graph, which also holds the user objects that its library may have attached. */
reel_status rl_add_native(const struct builder *builder, size_t index, struct insertion_point *entry) {
    struct captured captured = {.graph = rl_foreign_of(&builder->ops[index])->graph};
    if (builder->only_on) TRY(look_at_child(builder->executable->gpu, &captured));
    builder->executable->states[index].signature = captured.signature;
    return rl_add_child(entry, captured.graph);
}

reel_status rl_patch_native(const struct cuda_executable *executable, const struct node_state *state,
                            const struct op *op) {
    struct captured captured = {.graph = rl_foreign_of(op)->graph};
    TRY(look_at_child(executable->gpu, &captured));
    if (!captured.signature || captured.signature != state->signature) return does_not_fit();
    return CU(GraphExecChildGraphNodeSetParams, state->exec, state->tail.node, captured.graph);
}
