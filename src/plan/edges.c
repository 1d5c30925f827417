/* The nodes of a lane are in order, so one number for each lane says all that a node follows. */
#include "plan/edges.h"

/* For each lane, the latest node that a node follows or is, plus 1. */
struct reach {
    uint32_t latest[MAX_LANES];
};

struct connector {
    const struct op *ops;
    const struct conflicts *conflicts;
    struct plan *plan;
    struct reach *reaches;
    ARRAY(uint32_t) edges;
};

/* Within a lane only the latest node needs an edge, and not even that if another of them already follows it. */
static reel_status connect_node(struct connector *connector, size_t index, struct reach needed) {
    size_t lanes = connector->plan->lanes;
    struct node *node = &connector->plan->nodes[index];
    struct reach *reach = &connector->reaches[index];
    for (size_t from = 0; from < lanes; from++)
        for (size_t lane = 0; needed.latest[from] && lane < lanes; lane++) {
            uint32_t implied = connector->reaches[needed.latest[from] - 1].latest[lane];
            if (lane != from) reach->latest[lane] = MAX(reach->latest[lane], implied);
        }
    node->first_edge = (uint32_t)connector->edges.count;
    for (size_t step = 0; step < lanes; step++) {
        size_t lane = (node->lane + step) % lanes;
        if (needed.latest[lane] <= reach->latest[lane]) continue;
        TRY(PUSH(connector->edges, needed.latest[lane] - 1));
        reach->latest[lane] = needed.latest[lane];
        node->edge_count++;
    }
    reach->latest[node->lane] = (uint32_t)index + 1;
    return REEL_OK;
}

static reel_status connect_body(struct connector *connector, size_t begin, size_t end) {
    const struct node *nodes = connector->plan->nodes;
    struct reach tails = {{0}};
    for (size_t i = begin; i < end; i = rl_op_after(connector->ops, i)) {
        struct reach needed = {{0}};
        struct edge_list before = connector->conflicts->before[i];
        for (uint32_t at = before.first; at < before.first + before.count; at++) {
            uint32_t earlier = connector->conflicts->edges.items[at];
            needed.latest[nodes[earlier].lane] = MAX(needed.latest[nodes[earlier].lane], earlier + 1);
        }
        needed.latest[nodes[i].lane] = tails.latest[nodes[i].lane];
        tails.latest[nodes[i].lane] = (uint32_t)i + 1;
        TRY(connect_node(connector, i, needed));
    }
    return REEL_OK;
}

static reel_status connect_all(struct connector *connector, size_t count) {
    TRY(NEW(connector->reaches, count));
    TRY(RESERVE(connector->edges, count + 1));
    TRY(connect_body(connector, 0, count));
    for (size_t i = 0; i < count; i++)
        if (rl_op_has_own_graph(&connector->ops[i]))
            TRY(connect_body(connector, i + 1, rl_op_after(connector->ops, i)));
    return REEL_OK;
}

reel_status rl_draw_edges(const struct op *ops, const struct conflicts *conflicts, struct plan *plan) {
    struct connector connector = {.ops = ops, .conflicts = conflicts, .plan = plan};
    reel_status status = connect_all(&connector, plan->count);
    plan->edges = connector.edges.items;
    free(connector.reaches);
    return status;
}
