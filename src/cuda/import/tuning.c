/* Tunes an imported graph. A rewritten plan is one more edit: of a clone of the graph as its first plan left it. */
#include "cuda/import/import.h"
#include "cuda/insertion.h"

struct rewritten_graph {
    struct given_graph graph; /* only its size, and its nodes' handles and `programmatic_predecessor` */
    CUgraphExec exec;
};

static void destroy(void *built) {
    struct rewritten_graph *rewritten = built;
    if (rewritten->exec) (void)rl_cu.GraphExecDestroy(rewritten->exec);
    if (rewritten->graph.graph) (void)rl_cu.GraphDestroy(rewritten->graph.graph);
    free(rewritten->graph.nodes);
    free(rewritten);
}

/* ---- Building ---- */

/* Leaves the clone with only the nodes that stay as they are, and only the special edges. */
static reel_status strip_clone(const struct given_graph *first, const struct rewriting *rewriting, CUgraph clone,
                               CUgraphNode *handles) {
    const struct plan *plan = &first->schedule.plan;
    CUgraphNode start = NULL;
    if (first->start) TRY(CU(GraphNodeFindInClone, &start, first->start, clone));
    for (size_t i = 0; i < first->count; i++)
        if (first->nodes[i].handle) TRY(CU(GraphNodeFindInClone, &handles[i], first->nodes[i].handle, clone));
    for (size_t to = 0; to < first->count; to++) {
        CUgraphEdgeData kind = rl_has_programmatic_edges(first, plan, to) ? rl_early_edge() : (CUgraphEdgeData){0};
        for (uint32_t i = 0; i < plan->nodes[to].edge_count; i++)
            TRY(CU(GraphRemoveDependencies, clone, &handles[plan->edges[plan->nodes[to].first_edge + i]], &handles[to],
                   &kind, 1));
    }
    for (size_t i = 0; i < first->count; i++)
        if (rewriting->placements[i].stage) TRY(CU(GraphDestroyNode, handles[i]));
    return start ? CU(GraphDestroyNode, start) : REEL_OK;
}

/* A patch has reached only the first plan's executable, not its graph. */
static bool has_other_parameters(const struct given_graph *first, size_t index, const struct op *op,
                                 const struct node *node) {
    return op->kind == OP_KERNEL && (first->nodes[index].is_patched || rl_needs_early_copy(op, node) ||
                                     rl_needs_early_copy(op, &first->schedule.plan.nodes[index]));
}

/* A fused or merged kernel holds other ops too, which the kernel behind it was never beside. */
static uint32_t find_programmatic_predecessor(const struct given_graph *first, const struct rewriting *rewriting,
                                              size_t op) {
    uint32_t given = first->nodes[op].programmatic_predecessor;
    if (!given || rewriting->placements[op].stage) return 0;
    if (rl_rewrites_of(rewriting, given - 1) & (REWRITE_FUSE | REWRITE_MERGE)) return 0;
    return rewriting->placements[given - 1].node + 1;
}

static reel_status add_rewritten_plan(struct import *import, const struct rewriting *rewriting,
                                      const struct lowered *lowered, const CUgraphNode *handles,
                                      struct given_graph *graph) {
    const struct op *ops = lowered->recording.ops.items;
    for (size_t i = 0; i < graph->count; i++) {
        const struct rewritten_node *node = &rewriting->nodes.items[i];
        const struct node *planned = &lowered->plan.nodes[i];
        graph->nodes[i].handle = handles[node->op];
        graph->nodes[i].programmatic_predecessor = find_programmatic_predecessor(&import->root, rewriting, node->op);
        if (node->group != NOWHERE)
            TRY(rl_add_own_kernel(graph->graph, &ops[i], planned, &graph->nodes[i].handle));
        else if (has_other_parameters(&import->root, node->op, &ops[i], planned))
            TRY(rl_set_kernel(NULL, graph->nodes[i].handle, &ops[i], planned));
    }
    return rl_add_planned_edges(import->allocations.gpu, graph, ops, &lowered->plan, true, &(uint64_t){0});
}

static reel_status edit_clone(struct import *import, const struct rewriting *rewriting, const struct lowered *lowered,
                              CUgraphNode *handles, struct rewritten_graph *out) {
    CUgraph clone = NULL;
    CUgraphExec exec = NULL;
    out->graph.count = rewriting->nodes.count;
    TRY(NEW(out->graph.nodes, out->graph.count));
    TRY(CU(GraphClone, &clone, import->root.graph));
    out->graph.graph = clone;
    TRY(strip_clone(&import->root, rewriting, clone, handles));
    TRY(add_rewritten_plan(import, rewriting, lowered, handles, &out->graph));
    TRY(CU(GraphInstantiateWithFlags, &exec, clone, import->flags));
    out->exec = exec;
    return REEL_OK;
}

static reel_status build(void *owner, const struct rewriting *rewriting, const struct lowered *lowered,
                         void **out_built, size_t *out_bytes) {
    struct rewritten_graph *rewritten;
    CUgraphNode *handles = NULL;
    TRY(NEW(rewritten, 1));
    reel_status status = NEW(handles, rewriting->op_count);
    if (status == REEL_OK) status = edit_clone(owner, rewriting, lowered, handles, rewritten);
    free((void *)handles);
    if (status != REEL_OK) destroy(rewritten);
    TRY(status);
    *out_built = rewritten;
    *out_bytes = rewriting->nodes.count * BYTES_FOR_A_NODE;
    return REEL_OK;
}

/* ---- Serving ---- */

static reel_status patch(void *owner, void *built, size_t index, const struct op *op, const struct node *node) {
    const struct import *import = owner;
    const struct given_graph *graph = built ? &((struct rewritten_graph *)built)->graph : &import->root;
    return rl_set_kernel(rl_import_exec(import, built), graph->nodes[index].handle, op, node);
}

CUgraphExec rl_import_exec(const struct import *import, const void *built) {
    return built ? ((const struct rewritten_graph *)built)->exec : import->exec;
}

reel_status rl_import_begin_tuning(struct import *import) {
    static const struct tuned_calls calls = {build, patch, destroy};
    bool may_tune = import->root.schedule.planning.policy.tunes && !import->obstacle.cause &&
                    !(import->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH);
    return may_tune ? rl_tuner_create(import->allocations.gpu, &calls, import, &import->tuner) : REEL_OK;
}

reel_status rl_import_launch(struct import *import, struct tuned_launch *launch, struct launch_target *target) {
    launch->ops = import->root.traced.ops;
    launch->schedule = &import->root.schedule;
    return import->tuner ? rl_tuner_launch(import->tuner, launch, target) : target->launch(target, NULL);
}
