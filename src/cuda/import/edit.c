/* Plans an imported graph, and edits it to match: all its ordinary edges go, its nodes get their new forms, and then
 * the plan's edges come. */
#include "base/hash.h"
#include "cuda/import/import.h"
#include "cuda/insertion.h"
#include "cuda/launch.h"
#include "plan/given.h"

struct editor {
    struct import *import;
    struct given_graph *graph;
    const struct plan *plan;
};

static void add_to_signature(struct editor *editor, uint64_t fact) {
    editor->import->signature = rl_mix(editor->import->signature, fact);
}

static reel_status remove_given_edges(const struct given_graph *graph) {
    for (size_t to = 0; to < graph->count; to++) {
        CUgraphEdgeData kind = graph->nodes[to].programmatic_predecessor ? rl_early_edge() : (CUgraphEdgeData){0};
        struct edge_list list = graph->order.before[to];
        for (uint32_t i = list.first; i < list.first + list.count; i++)
            TRY(CU(GraphRemoveDependencies, graph->graph, &graph->nodes[graph->order.edges.items[i]].handle,
                   &graph->nodes[to].handle, &kind, 1));
    }
    return REEL_OK;
}

/* ---- Nodes ---- */

reel_status rl_add_own_kernel(CUgraph graph, const struct op *op, const struct node *planned, CUgraphNode *out) {
    struct insertion_point entry = {.graph = graph};
    struct kernel_launch launch;
    TRY(rl_launch_describe(op, planned, &launch));
    TRY(rl_launch_finish(&launch, op, rl_add_kernel_node(&entry, &launch.parameters, false)));
    *out = entry.after[0];
    return REEL_OK;
}

reel_status rl_set_kernel(CUgraphExec exec, CUgraphNode node, const struct op *op, const struct node *planned) {
    struct kernel_launch launch;
    TRY(rl_launch_describe(op, planned, &launch));
    return rl_launch_finish(&launch, op,
                            exec ? CU(GraphExecKernelNodeSetParams, exec, node, &launch.parameters)
                                 : CU(GraphKernelNodeSetParams, node, &launch.parameters));
}

static reel_status edit_node(struct editor *editor, size_t index) {
    struct given_node *node = &editor->graph->nodes[index];
    const struct op *op = &editor->graph->recording.ops.items[index];
    const struct node *planned = &editor->plan->nodes[index];
    /* cuGraphExecUpdate would silently leave these as they were, so a change in one must give another signature. */
    add_to_signature(editor,
                     rl_mix_bytes((uint64_t)node->type << 8 | (uint64_t)node->is_lowered << 4 | node->shape.flags,
                                  node->shape.cluster, sizeof node->shape.cluster));
    if (node->is_lowered || (op->kind == OP_EMPTY && rl_may_reorder(editor->plan->count, &editor->plan->policy))) {
        TRY(CU(GraphDestroyNode, node->handle));
        node->handle = NULL;
        return node->is_lowered ? rl_add_own_kernel(editor->graph->graph, op, planned, &node->handle) : REEL_OK;
    }
    return op->kind == OP_KERNEL && rl_needs_early_copy(op, planned) ? rl_set_kernel(NULL, node->handle, op, planned)
                                                                     : REEL_OK;
}

/* ---- Edges ---- */

/* Edges go in one at a time, since driver 580 gives all those of one call the kind of the first. */
static reel_status add_edge(CUgraph graph, CUgraphNode from, CUgraphNode to, bool is_early) {
    CUgraphEdgeData kind = is_early ? rl_early_edge() : (CUgraphEdgeData){0};
    return CU(GraphAddDependencies, graph, &from, &to, &kind, 1);
}

static bool is_kernel_root(const struct op *ops, const struct plan *plan, size_t index) {
    return ops[index].kind == OP_KERNEL && !plan->nodes[index].edge_count;
}

/* The driver starts each root from the host, which costs more than an empty kernel that they all follow. */
static reel_status add_start(const struct gpu *gpu, struct given_graph *graph, const struct op *ops,
                             const struct plan *plan, uint64_t *signature) {
    struct op nothing = rl_empty_launch(&gpu->backend);
    size_t roots = 0;
    for (size_t i = 0; i < graph->count; i++) roots += is_kernel_root(ops, plan, i);
    if (roots < 2) return REEL_OK;
    *signature = rl_mix(*signature, roots);
    TRY(rl_add_own_kernel(graph->graph, &nothing, NULL, &graph->start));
    for (size_t i = 0; i < graph->count; i++)
        if (is_kernel_root(ops, plan, i)) TRY(add_edge(graph->graph, graph->start, graph->nodes[i].handle, false));
    return REEL_OK;
}

/* The edge from a node's own lane goes first, as in the graphs that Reel builds. */
static reel_status add_edges_into(const struct given_graph *graph, const struct plan *plan, size_t index,
                                  uint64_t *signature) {
    const struct node *node = &plan->nodes[index];
    bool is_early = rl_has_programmatic_edges(graph, plan, index);
    for (int is_other_lane = 0; is_other_lane < 2; is_other_lane++)
        for (uint32_t i = node->first_edge; i < node->first_edge + node->edge_count; i++) {
            uint32_t from = plan->edges[i];
            if ((plan->nodes[from].lane != node->lane) != is_other_lane) continue;
            *signature = rl_mix(*signature, (uint64_t)from << 32 | index << 1 | is_early);
            TRY(add_edge(graph->graph, graph->nodes[from].handle, graph->nodes[index].handle, is_early));
        }
    return REEL_OK;
}

reel_status rl_add_planned_edges(const struct gpu *gpu, struct given_graph *graph, const struct op *ops,
                                 const struct plan *plan, bool may_add_start, uint64_t *signature) {
    if (may_add_start) TRY(add_start(gpu, graph, ops, plan, signature));
    for (size_t i = 0; i < graph->count; i++) TRY(add_edges_into(graph, plan, i, signature));
    return REEL_OK;
}

/* A start is added only where the plan has made more roots than there were. */
static reel_status edit(struct editor *editor) {
    struct given_graph *graph = editor->graph;
    const struct op *ops = graph->recording.ops.items;
    bool has_new_root = false;
    add_to_signature(editor, graph->special_edges_hash + graph->count);
    TRY(remove_given_edges(graph));
    for (size_t i = 0; i < graph->count; i++) {
        TRY(edit_node(editor, i));
        has_new_root |= is_kernel_root(ops, editor->plan, i) && graph->order.before[i].count;
    }
    return rl_add_planned_edges(editor->import->allocations.gpu, graph, ops, editor->plan, has_new_root,
                                &editor->import->signature);
}

/* ---- The whole ---- */

static reel_status improve(struct import *import, struct given_graph *graph, struct planning planning) {
    struct editor editor = {import, graph, .plan = &graph->schedule.plan};
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].child) TRY(improve(import, graph->nodes[i].child, planning));
    TRY(rl_settle_special_edges(graph));
    planning.given = &graph->order;
    planning.finder = (struct allocation_finder){&import->allocations, rl_find_known_allocation};
    if (!rl_may_reorder(graph->count, &planning.policy)) planning.finder.find = NULL;
    TRY(rl_record_nodes(import, graph, &planning.policy));
    TRY(rl_schedule_given(graph->recording.ops.items, &planning, &graph->schedule, &graph->traced));
    return edit(&editor);
}

reel_status rl_import_improve(struct import *import, const struct planning *planning) {
    rl_mark_watched_nodes(&import->root);
    return improve(import, &import->root, *planning);
}
