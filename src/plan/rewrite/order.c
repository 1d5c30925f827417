/* The order that a rewriting must keep between its ops, and the order that this gives its nodes. */
#include "plan/rewrite/rewriting.h"

static bool holds_library_call(const struct op *op) {
    for (size_t i = 0; i <= op->inner; i++)
        if (rl_op_is_library_call(&op[i])) return true;
    return false;
}

/* The cases of a switch have no edges. */
static reel_status keep_order_in_body(const struct op *ops, const struct schedule *first, size_t begin, size_t end,
                                      bool has_lanes, struct conflicts *out) {
    const struct conflicts *conflicts = &first->guards.conflicts;
    uint32_t last_call[MAX_LANES] = {0}; /* plus 1 */
    for (size_t op = begin; op < end; op = rl_op_after(ops, op)) {
        uint32_t start = (uint32_t)out->edges.count, *last = &last_call[first->plan.nodes[op].lane];
        for (uint32_t i = 0; i < conflicts->before[op].count; i++)
            TRY(PUSH(out->edges, conflicts->edges.items[conflicts->before[op].first + i]));
        if (has_lanes && holds_library_call(&ops[op])) {
            if (*last) TRY(PUSH(out->edges, *last - 1));
            *last = (uint32_t)op + 1;
        }
        out->before[op] = (struct edge_list){start, (uint32_t)out->edges.count - start};
        TRY(keep_order_in_body(ops, first, op + 1, rl_op_after(ops, op), rl_op_has_own_graph(&ops[op]), out));
    }
    return REEL_OK;
}

reel_status rl_find_order_to_keep(const struct op *ops, const struct schedule *first, struct conflicts *out) {
    const struct conflicts *conflicts = &first->guards.conflicts;
    *out = (struct conflicts){conflicts->count, .constants_begin = conflicts->constants_begin,
                              .constants_end = conflicts->constants_end};
    TRY(NEW(out->before, out->count));
    return keep_order_in_body(ops, first, 0, out->count, true, out);
}

struct edge {
    uint32_t to, from;
};

struct edges {
    ARRAY(struct edge) all;
};

/* Grouping may turn an edge around only if it is a given one that no conflict needs. */
static reel_status add_edges(const struct rewriting *rewriting, const struct conflicts *of_ops, struct edges *out) {
    for (size_t op = 0; op < of_ops->count; op++)
        for (uint32_t i = 0; i < of_ops->before[op].count; i++) {
            uint32_t earlier = of_ops->edges.items[of_ops->before[op].first + i];
            struct edge edge = {rewriting->placements[op].node, rewriting->placements[earlier].node};
            if (edge.from < edge.to) TRY(PUSH(out->all, edge));
        }
    return REEL_OK;
}

/* The edges into a node stand in falling order, as plan/given.c wants them. */
static int by_ends(const void *a, const void *b) {
    const struct edge *x = a, *y = b;
    if (x->to != y->to) return x->to < y->to ? -1 : 1;
    return (x->from < y->from) - (x->from > y->from);
}

static reel_status list_edges(struct edges *edges, size_t nodes, struct conflicts *out) {
    out->count = nodes;
    TRY(NEW(out->before, nodes));
    if (edges->all.count) qsort(edges->all.items, edges->all.count, sizeof *edges->all.items, by_ends);
    for (size_t i = 0; i < edges->all.count; i++) {
        struct edge edge = edges->all.items[i];
        if (i && !by_ends(&edge, &edges->all.items[i - 1])) continue;
        if (!out->before[edge.to].count++) out->before[edge.to].first = (uint32_t)out->edges.count;
        TRY(PUSH(out->edges, edge.from));
    }
    return REEL_OK;
}

static reel_status order_nodes(const struct rewrite_input *input, struct rewriting *rewriting, struct edges *edges) {
    rewriting->conflicts.constants_begin = input->conflicts->constants_begin;
    rewriting->conflicts.constants_end = input->conflicts->constants_end;
    TRY(add_edges(rewriting, input->conflicts, edges));
    TRY(list_edges(edges, rewriting->nodes.count, &rewriting->conflicts));
    if (!input->given) return REEL_OK;
    TRY(add_edges(rewriting, input->given, edges));
    return list_edges(edges, rewriting->nodes.count, &rewriting->given);
}

reel_status rl_order_nodes(const struct rewrite_input *input, struct rewriting *rewriting) {
    struct edges edges = {0};
    reel_status status = order_nodes(input, rewriting, &edges);
    free(edges.all.items);
    return status;
}
