/* Plans an imported graph, and edits it to match: all its ordinary edges go, its nodes get their new forms, and then
 * the plan's edges come. */
#include "base/hash.h"
#include "cuda/executable.h"
#include "cuda/import/import.h"
#include "plan/given.h"

struct editor {
    struct import *import;
    struct given_graph *graph;
    const struct plan *plan;
};

/* Edges go in one at a time, since driver 580 gives all those of one call the kind of the first. */
static reel_status add_edge(const struct editor *editor, CUgraphNode from, CUgraphNode to, bool is_early) {
    CUgraphEdgeData kind = is_early ? rl_early_edge() : (CUgraphEdgeData){0};
    return CU(GraphAddDependencies, editor->graph->graph, &from, &to, &kind, 1);
}

static void sign(struct editor *editor, uint64_t fact) {
    editor->import->signature = rl_mix(editor->import->signature, fact);
}

static reel_status remove_given_edges(const struct given_graph *graph) {
    static const CUgraphEdgeData ordinary;
    for (size_t to = 0; to < graph->count; to++) {
        struct edge_list list = graph->order.before[to];
        for (uint32_t i = list.first; i < list.first + list.count; i++)
            TRY(CU(GraphRemoveDependencies, graph->graph, &graph->nodes[graph->order.edges.items[i]].handle,
                   &graph->nodes[to].handle, &ordinary, 1));
    }
    return REEL_OK;
}

/* ---- Nodes ---- */

static reel_status add_own_kernel(CUgraph graph, const struct op *op, const struct node *planned, CUgraphNode *out) {
    struct insertion_point entry = {.graph = graph};
    struct kernel_launch launch;
    TRY(rl_launch_describe(op, planned, &launch));
    TRY(rl_launch_finish(&launch, op, rl_add_kernel_node(&entry, &launch.parameters, false)));
    *out = entry.after[0];
    return REEL_OK;
}

static reel_status edit_node(struct editor *editor, size_t index) {
    struct given_node *node = &editor->graph->nodes[index];
    const struct op *op = &editor->graph->recording.ops.items[index];
    const struct node *planned = &editor->plan->nodes[index];
    struct kernel_launch launch;
    /* An update would leave these as they were, without a word. */
    sign(editor, rl_mix_bytes((uint64_t)node->type << 8 | (uint64_t)node->is_lowered << 4 | node->shape.flags,
                              node->shape.cluster, sizeof node->shape.cluster));
    if (node->is_lowered || (op->kind == OP_EMPTY && rl_may_reorder(editor->plan->count, &editor->plan->policy))) {
        TRY(CU(GraphDestroyNode, node->handle));
        node->handle = NULL;
        return node->is_lowered ? add_own_kernel(editor->graph->graph, op, planned, &node->handle) : REEL_OK;
    }
    if (op->kind != OP_KERNEL || !rl_needs_early_copy(op, planned)) return REEL_OK;
    TRY(rl_launch_describe(op, planned, &launch));
    return rl_launch_finish(&launch, op, CU(GraphKernelNodeSetParams, node->handle, &launch.parameters));
}

/* ---- Edges ---- */

static bool is_kernel_root(const struct editor *editor, size_t index) {
    return editor->graph->recording.ops.items[index].kind == OP_KERNEL && !editor->plan->nodes[index].edge_count;
}

/* As in rl_add_start, but only where the plan has made more roots than there were. */
static reel_status add_start(struct editor *editor) {
    const struct given_graph *graph = editor->graph;
    struct op nothing = rl_empty_launch(&editor->import->allocations.gpu->backend);
    size_t roots = 0, new_roots = 0;
    CUgraphNode start;
    for (size_t i = 0; i < graph->count; i++) {
        roots += is_kernel_root(editor, i);
        new_roots += is_kernel_root(editor, i) && graph->order.before[i].count;
    }
    if (roots < 2 || !new_roots) return REEL_OK;
    sign(editor, roots);
    TRY(add_own_kernel(graph->graph, &nothing, NULL, &start));
    for (size_t i = 0; i < graph->count; i++)
        if (is_kernel_root(editor, i)) TRY(add_edge(editor, start, graph->nodes[i].handle, false));
    return REEL_OK;
}

/* The edge from a node's own lane goes first, as in the graphs that Reel builds. */
static reel_status add_edges_into(struct editor *editor, size_t index) {
    const struct node *nodes = editor->plan->nodes, *node = &nodes[index];
    for (int is_other_lane = 0; is_other_lane < 2; is_other_lane++)
        for (uint32_t i = node->first_edge; i < node->first_edge + node->edge_count; i++) {
            uint32_t from = editor->plan->edges[i];
            if ((nodes[from].lane != node->lane) != is_other_lane) continue;
            sign(editor, (uint64_t)from << 32 | index << 1 | node->early);
            TRY(add_edge(editor, editor->graph->nodes[from].handle, editor->graph->nodes[index].handle, node->early));
        }
    return REEL_OK;
}

static reel_status edit(struct editor *editor) {
    sign(editor, editor->graph->special_edges_hash + editor->graph->count);
    TRY(remove_given_edges(editor->graph));
    for (size_t i = 0; i < editor->graph->count; i++) TRY(edit_node(editor, i));
    TRY(add_start(editor));
    for (size_t i = 0; i < editor->graph->count; i++) TRY(add_edges_into(editor, i));
    return REEL_OK;
}

/* ---- The whole ---- */

static reel_status improve(struct import *import, struct given_graph *graph, struct planning planning) {
    struct editor editor = {import, graph, .plan = &graph->schedule.plan};
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].child) TRY(improve(import, graph->nodes[i].child, planning));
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
