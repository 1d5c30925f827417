/* Makes a plan: lanes, then the fewest edges that keep both the conflicts and each lane's order, then early starts. */
#include "plan/plan.h"

#include "plan/lanes.h"

#include <reel/graph.h>

/* Each block pays a little for an early copy's first instructions, and each kernel gains a fixed time. */
enum { MOST_EARLY_WAVES = 4 };

/* For each lane, the latest node that a node follows or is, plus 1. */
struct reach {
    uint32_t latest[MAX_LANES];
};

struct planner {
    const struct op *ops;
    const struct conflicts *conflicts;
    struct traits traits;
    struct plan *plan;
    struct scheduler *scheduler;
    struct reach *reaches;
    ARRAY(uint32_t) edges;
};

/* Within a lane only the latest node needs an edge, and not even that if another of them already follows it. */
static reel_status connect_node(struct planner *planner, size_t index, struct reach needed, size_t lanes) {
    struct node *node = &planner->plan->nodes[index];
    struct reach *reach = &planner->reaches[index];
    for (size_t from = 0; from < lanes; from++)
        for (size_t lane = 0; needed.latest[from] && lane < lanes; lane++) {
            uint32_t implied = planner->reaches[needed.latest[from] - 1].latest[lane];
            if (lane != from) reach->latest[lane] = MAX(reach->latest[lane], implied);
        }
    node->first_edge = (uint32_t)planner->edges.count;
    for (size_t step = 0; step < lanes; step++) {
        size_t lane = (node->lane + step) % lanes;
        if (needed.latest[lane] <= reach->latest[lane]) continue;
        TRY(PUSH(planner->edges, needed.latest[lane] - 1));
        reach->latest[lane] = needed.latest[lane];
        node->edge_count++;
    }
    reach->latest[node->lane] = (uint32_t)index + 1;
    return REEL_OK;
}

static reel_status plan_body(struct planner *planner, size_t begin, size_t end) {
    struct node *nodes = planner->plan->nodes;
    size_t lanes = rl_assign_lanes(planner->scheduler, begin, end, nodes);
    planner->plan->lanes = MAX(planner->plan->lanes, lanes);
    struct reach tails = {{0}};
    for (size_t i = begin; i < end; i = rl_op_after(planner->ops, i)) {
        struct reach needed = {{0}};
        struct edge_list before = planner->conflicts->before[i];
        for (uint32_t at = before.first; at < before.first + before.count; at++) {
            uint32_t earlier = planner->conflicts->edges.items[at];
            needed.latest[nodes[earlier].lane] = MAX(needed.latest[nodes[earlier].lane], earlier + 1);
        }
        needed.latest[nodes[i].lane] = tails.latest[nodes[i].lane];
        tails.latest[nodes[i].lane] = (uint32_t)i + 1;
        TRY(connect_node(planner, i, needed, lanes));
    }
    return REEL_OK;
}

static bool is_plain_launch(const struct op *op) {
    return op->kind == OP_KERNEL && !(op->shape.flags & REEL_LAUNCH_COOPERATIVE) && !op->shape.cluster[0];
}

/* The assembler lifts loads of constants above the wait. */
static bool reads_written_constants(const struct planner *planner, const struct op *op) {
    const struct conflicts *conflicts = planner->conflicts;
    struct range written = {.address = conflicts->constants_begin,
                            .size = conflicts->constants_end - conflicts->constants_begin};
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        if ((range->flags & RANGE_CONSTANT) && (range->flags & RANGE_HIDDEN) && rl_ranges_overlap(range, &written))
            return true;
    return false;
}

/* Why the kernel's early copy cannot be used, or NULL. */
static const char *why_unchanged(const struct planner *planner, const struct op *op) {
    if (op->kernel->declined) return op->kernel->declined;
    if (!planner->traits.early_start) return "early start is switched off";
    if (!is_plain_launch(op)) return "it is a cooperative or cluster launch";
    if (rl_block_threads(&op->shape) > op->kernel->early_block_threads)
        return "its early copy needs too many registers for this block";
    if (reads_written_constants(planner, op)) return "it reads constants that the graph writes";
    return NULL;
}

static double waves_of(const struct traits *traits, const struct op *op) {
    return (double)rl_blocks(&op->shape) * (double)rl_block_threads(&op->shape) / (double)traits->resident_threads;
}

static const char *why_late(const struct planner *planner, const struct op *op, const struct node *node) {
    if (node->edge_count == 0) return "it waits for nothing";
    if (waves_of(&planner->traits, op) > MOST_EARLY_WAVES) return "its grid is too large to gain";
    for (uint32_t i = 0; i < node->edge_count; i++) {
        const struct op *earlier = &planner->ops[planner->edges.items[node->first_edge + i]];
        if (!is_plain_launch(earlier) && earlier->kind != OP_GEMM && earlier->kind != OP_FFT)
            return "it follows an op that is not an ordinary kernel";
    }
    return NULL;
}

/* A waiting block keeps its place. If kernels that wait crowd the device, the next one's blocks pile up on a few
 * multiprocessors, which can halve its speed. So only tiny grids let a whole line of kernels in at once, and a grid
 * that leaves too little room for one more like it lets none in. */
static enum trigger trigger_of(const struct traits *traits, const struct op *op, const struct node *node) {
    uint64_t blocks = rl_blocks(&op->shape);
    if (!node->feeds_early || blocks > 3 * (uint64_t)traits->multiprocessors || waves_of(traits, op) > 0.375)
        return TRIGGER_AT_END;
    return 8 * blocks <= traits->multiprocessors ? TRIGGER_AT_ONCE : TRIGGER_AFTER_WAIT;
}

/* Backwards, so that a node knows of its dependents. */
static void start_early(struct planner *planner) {
    struct plan *plan = planner->plan;
    for (size_t i = plan->count; i-- > 0;) {
        struct node *node = &plan->nodes[i];
        const struct op *op = &planner->ops[i];
        if (op->kind != OP_KERNEL) continue;
        node->late = why_unchanged(planner, op);
        node->feeds_early &= !node->late;
        node->trigger = trigger_of(&planner->traits, op, node);
        if (!node->late) node->late = why_late(planner, op, node);
        node->early = !node->late;
        plan->early_starts += node->early;
        for (uint32_t edge = 0; node->early && edge < node->edge_count; edge++)
            plan->nodes[planner->edges.items[node->first_edge + edge]].feeds_early = true;
    }
}

static reel_status plan_all(struct planner *planner, size_t count) {
    TRY(NEW(planner->plan->nodes, count));
    TRY(NEW(planner->reaches, count));
    TRY(RESERVE(planner->edges, count + 1));
    TRY(rl_scheduler_create(planner->ops, planner->conflicts, &planner->traits, &planner->scheduler));
    TRY(plan_body(planner, 0, count));
    for (size_t i = 0; i < count; i++)
        if (rl_op_has_own_graph(&planner->ops[i])) TRY(plan_body(planner, i + 1, rl_op_after(planner->ops, i)));
    start_early(planner);
    return REEL_OK;
}

reel_status rl_plan(const struct op *ops, const struct conflicts *conflicts, const struct traits *traits,
                    uint32_t switches, struct plan *out) {
    *out = (struct plan){.count = conflicts->count};
    struct planner planner = {.ops = ops, .conflicts = conflicts, .traits = *traits, .plan = out};
    if (switches & (REEL_PLAN_AS_WRITTEN | REEL_PLAN_NO_BRANCHES)) planner.traits.lanes = 1;
    if (switches & (REEL_PLAN_AS_WRITTEN | REEL_PLAN_NO_EARLY_START)) planner.traits.early_start = false;
    out->may_start_early = planner.traits.early_start;
    reel_status status = plan_all(&planner, conflicts->count);
    out->edges = planner.edges.items;
    rl_scheduler_free(planner.scheduler);
    free(planner.reaches);
    if (status != REEL_OK) rl_plan_free(out);
    return status;
}

bool rl_plan_refit(struct plan *plan, const struct traits *traits, size_t index, const struct op *op) {
    struct node *node = &plan->nodes[index];
    if (op->kind != OP_KERNEL || !(node->early || node->feeds_early)) return true;
    if (rl_block_threads(&op->shape) > op->kernel->early_block_threads) return false;
    node->trigger = trigger_of(traits, op, node);
    return true;
}

void rl_plan_free(struct plan *plan) {
    free(plan->nodes);
    free(plan->edges);
    *plan = (struct plan){0};
}
