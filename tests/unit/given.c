/* Plans for ops that come with an order of their own, and the verifier of those plans. */
#include "recordings.h"

#include "plan/given.h"
#include "plan/schedule.h"
#include "plan/verify.h"

#include <reel/graph.h>

enum { SEEDS = 300 };

static struct sketch sketch;

static struct conflicts no_order(size_t count) {
    struct conflicts order = {.count = count};
    CHECK_OK(NEW(order.before, count));
    return order;
}

/* The edges into one op must be given one after another. */
static void give_edge(struct conflicts *order, size_t from, size_t to) {
    if (!order->before[to].count++) order->before[to].first = (uint32_t)order->edges.count;
    CHECK_OK(PUSH(order->edges, (uint32_t)from));
}

static struct conflicts line_of(size_t count) {
    struct conflicts order = no_order(count);
    for (size_t i = 1; i < count; i++) give_edge(&order, i - 1, i);
    return order;
}

static struct schedule verified_schedule(const struct op *ops, const struct conflicts *given, uint32_t switches) {
    struct planning planning = {&gpu, rl_default_policy(&gpu, switches), .verifies = true, .given = given};
    struct schedule schedule;
    struct traced_ops traced;
    CHECK_THAT(rl_schedule_given(ops, &planning, &schedule, &traced) == REEL_OK, "%s", rl_cause());
    rl_traced_ops_free(&traced);
    return schedule;
}

/* ---- Random graphs ---- */

/* Lines, forks and tangles, with redundant edges. */
static struct conflicts graph_from_seed(uint64_t seed) {
    sketch.count = 0;
    sketch.random = seed * 0x9E3779B97F4A7C15U;
    uint32_t room = 8U << below(&sketch, 9), reach = 1U << below(&sketch, 8), most_edges = 1 + below(&sketch, 4);
    add_random_ops(&sketch, below(&sketch, 150), room, 3); /* so deep that no op has a body */
    struct conflicts given = no_order(sketch.count);
    for (size_t op = 1; op < sketch.count; op++) {
        if (!below(&sketch, 12)) sketch.ops[op] = (struct op){.kind = OP_EMPTY};
        if (!below(&sketch, 30) && sketch.ops[op].kind == OP_KERNEL) sketch.ops[op].flags = OP_BARRIER | OP_MAY_SIGNAL;
        uint32_t distance = 0;
        for (uint32_t left = below(&sketch, 10) ? most_edges : 0; left; left--)
            if ((distance += 1 + below(&sketch, reach)) <= op) give_edge(&given, op - distance, op);
    }
    return given;
}

struct orders {
    int seed;
    struct ancestors given[MOST_OPS], planned[MOST_OPS];
};

#define EXPECT(condition) CHECK_THAT(condition, "seed %d, op %zu: %s", orders->seed, op, #condition)

/* Gives how many of the op's given ancestors it no longer follows. */
static size_t check_order(const struct orders *orders, const struct plan *plan, size_t op) {
    size_t freed = 0;
    for (size_t earlier = 0; earlier < op; earlier++) {
        bool is_given = is_among(&orders->given[op], earlier), is_planned = is_among(&orders->planned[op], earlier);
        bool has_empty = sketch.ops[op].kind == OP_EMPTY || sketch.ops[earlier].kind == OP_EMPTY;
        bool shares_lane = plan->nodes[op].lane == plan->nodes[earlier].lane;
        EXPECT(is_given || !is_planned);
        if (is_given && !has_empty && (shares_lane || ops_conflict(&sketch.ops[earlier], &sketch.ops[op])))
            EXPECT(is_planned);
        if (has_empty && plan->policy.lanes > 1) EXPECT(!is_planned);
        freed += is_given && !is_planned;
    }
    return freed;
}

static void check_no_edge_is_implied(const struct orders *orders, const struct plan *plan, size_t op) {
    const struct node *node = &plan->nodes[op];
    for (uint32_t i = node->first_edge; i < node->first_edge + node->edge_count; i++)
        for (uint32_t j = node->first_edge; j < node->first_edge + node->edge_count; j++)
            EXPECT(i == j ||
                   (plan->edges[i] != plan->edges[j] && !is_among(&orders->planned[plan->edges[i]], plan->edges[j])));
}

struct gains {
    size_t freed_pairs, early_starts;
};

static struct gains try_seeds(uint32_t switches) {
    static struct orders orders;
    struct gains gains = {0};
    for (orders.seed = 0; orders.seed < SEEDS; orders.seed++) {
        struct conflicts given = graph_from_seed((uint64_t)orders.seed);
        struct schedule schedule = verified_schedule(sketch.ops, &given, switches);
        const struct plan *plan = &schedule.plan;
        for (size_t op = 0; op < sketch.count; op++) {
            struct edge_list list = given.before[op];
            const struct node *node = &plan->nodes[op];
            trace_ancestors(orders.given, op, list.count ? &given.edges.items[list.first] : NULL, list.count);
            trace_ancestors(orders.planned, op, node->edge_count ? &plan->edges[node->first_edge] : NULL,
                            node->edge_count);
            gains.freed_pairs += check_order(&orders, plan, op);
            if (plan->policy.lanes > 1) check_no_edge_is_implied(&orders, plan, op);
        }
        gains.early_starts += plan->early_starts;
        rl_schedule_free(&schedule);
        rl_conflicts_free(&given);
    }
    return gains;
}

TEST(plans_of_random_graphs_keep_every_conflict_and_add_no_order) {
    struct gains gains = try_seeds(0);
    CHECK(gains.freed_pairs > SEEDS && gains.early_starts > SEEDS);
}

TEST(without_branches_the_given_order_stays) {
    struct gains gains = try_seeds(REEL_PLAN_NO_BRANCHES);
    CHECK(gains.freed_pairs == 0 && gains.early_starts > SEEDS);
}

TEST(without_early_start_only_order_is_taken_away) {
    struct gains gains = try_seeds(REEL_PLAN_NO_EARLY_START);
    CHECK(gains.freed_pairs > SEEDS && gains.early_starts == 0);
}

/* ---- Limits ---- */

/* Kernels that all read the same ranges, so that none conflicts with another. */
static struct op *readers(size_t count, struct range *ranges, uint32_t range_count) {
    struct op *ops;
    CHECK_OK(NEW(ops, count));
    for (uint32_t i = 0; i < range_count; i++) ranges[i] = (struct range){MEMORY + 8 * i, 4, .flags = RANGE_READ};
    for (size_t i = 0; i < count; i++)
        ops[i] = (struct op){OP_KERNEL, .ranges = ranges, .range_count = range_count, .kernel = &ordinary_kernel,
                             .shape = reel_cover(256, 256)};
    return ops;
}

/* A pair of these ops takes more than half of the budget, which is charged before the pair is compared. */
TEST(once_the_comparisons_are_used_up_all_ops_conflict) {
    enum { OPS = 5, RANGES = 5800 };
    static struct range ranges[RANGES];
    struct op *ops = readers(OPS, ranges, RANGES);
    struct policy policy = rl_default_policy(&gpu, 0);
    struct conflicts given = line_of(OPS), found;
    CHECK_OK(rl_given_conflicts(ops, &given, &policy, &found));
    CHECK_EQUAL(found.before[1].count, 0);
    CHECK(found.before[2].count == 1 && found.edges.items[found.before[2].first] == 0);
    CHECK_EQUAL(found.before[3].count, 2);
    CHECK(found.before[4].count == 1 && found.edges.items[found.before[4].first] == 3);
    rl_conflicts_free(&found);
    rl_conflicts_free(&given);
    free(ops);
}

/* The edges that are left of a graph in which each odd op follows the one before it, and shares nothing with it. */
static size_t conflicts_among_pairs(size_t count) {
    struct range range;
    struct op *ops = readers(count, &range, 1);
    struct policy policy = rl_default_policy(&gpu, 0);
    struct conflicts given = no_order(count), found;
    for (size_t i = 1; i < count; i += 2) give_edge(&given, i - 1, i);
    CHECK_OK(rl_given_conflicts(ops, &given, &policy, &found));
    size_t edges = found.edges.count;
    rl_conflicts_free(&found);
    rl_conflicts_free(&given);
    free(ops);
    return edges;
}

TEST(the_largest_graph_that_is_reordered_has_the_stated_size) {
    CHECK_EQUAL(conflicts_among_pairs(MOST_REORDERED_OPS), 0);
    CHECK_EQUAL(conflicts_among_pairs(MOST_REORDERED_OPS + 1), MOST_REORDERED_OPS / 2);
}

TEST(a_larger_graph_keeps_its_edges_and_still_starts_early) {
    enum { OPS = MOST_REORDERED_OPS + 1 };
    struct range range;
    struct op *ops = readers(OPS, &range, 1);
    struct conflicts given = line_of(OPS);
    struct planning planning = {&gpu, rl_default_policy(&gpu, 0), .given = &given};
    struct schedule schedule;
    struct traced_ops traced;
    CHECK_OK(rl_schedule_given(ops, &planning, &schedule, &traced));
    for (size_t i = 1; i < OPS; i++) {
        const struct node *node = &schedule.plan.nodes[i];
        CHECK(node->edge_count == 1 && schedule.plan.edges[node->first_edge] == i - 1);
    }
    CHECK_EQUAL(schedule.plan.early_starts, OPS - 1);
    rl_traced_ops_free(&traced);
    rl_schedule_free(&schedule);
    rl_conflicts_free(&given);
    free(ops);
}

/* ---- The verifier ---- */

/* Three kernels in a line, of which the last reads what the first writes. The plan has only that edge. */
struct trio {
    struct op *ops;
    struct edge_list before[3];
    uint32_t given_edges[2], edges[1];
    struct node nodes[3];
    bool is_switched_off;
};

static struct trio right_trio(void) {
    sketch.count = 0;
    add_move(&sketch, 1, 0);
    add_move(&sketch, 3, 2);
    add_move(&sketch, 4, 1);
    return (struct trio){sketch.ops, {{0, 0}, {0, 1}, {1, 1}}, {0, 1}, {0}, .nodes[2].edge_count = 1};
}

static reel_status verify(struct trio *trio) {
    struct conflicts given = {3, trio->before, .edges = {.items = trio->given_edges, .count = 2}};
    struct plan plan = {trio->nodes, 3, trio->edges, .policy.early_start = !trio->is_switched_off};
    return rl_verify_given(trio->ops, &given, &plan);
}

/* The right plan passes, and after the damage it does not. */
#define CHECK_REFUSES(damage, message)                                                                                 \
    do {                                                                                                               \
        struct trio t = right_trio();                                                                                  \
        t.nodes[2].early = starts_early;                                                                               \
        CHECK_OK(verify(&t));                                                                                          \
        (void)(damage);                                                                                                \
        CHECK_STATUS(verify(&t), REEL_CHECK_FAILED);                                                                   \
        CHECK_CONTAINS(rl_cause(), message);                                                                           \
    } while (0)

TEST(the_verifier_refuses_order_that_is_lost_or_added) {
    const bool starts_early = false;
    static const char lost[] = "op 2 (ordinary) does not wait for op 1 (ordinary), with which it may conflict";
    CHECK_REFUSES(t.nodes[2].edge_count = 0, "op 3 (ordinary) does not wait for op 1 (ordinary)");
    CHECK_REFUSES(add_range(&t.ops[1], MEMORY + 7, 1, RANGE_READ), lost);
    CHECK_REFUSES(add_range(&t.ops[1], MEMORY + 7, 1, RANGE_WRITE), lost);
    CHECK_REFUSES(add_range(&t.ops[1], MEMORY + 3, 1, RANGE_WRITE), lost);
    CHECK_REFUSES(t.ops[0].flags = OP_BARRIER, lost);
    CHECK_REFUSES(t.ops[1].flags = OP_BARRIER, lost);
    CHECK_REFUSES(t.before[1].count = 0, "op 3 (ordinary) waits for op 1 (ordinary), which it did not");
}

TEST(the_verifier_wants_the_order_that_an_empty_op_passed_on) {
    struct trio trio = right_trio();
    trio.ops[1] = (struct op){.kind = OP_EMPTY};
    trio.ops[0].flags = OP_BARRIER;
    CHECK_OK(verify(&trio));
    trio.nodes[2].edge_count = 0;
    CHECK_STATUS(verify(&trio), REEL_CHECK_FAILED);
}

TEST(the_verifier_refuses_each_wrong_early_start) {
    const bool starts_early = true;
    CHECK_REFUSES(t.is_switched_off = true, "which is switched off");
    CHECK_REFUSES(t.ops[2].shape.flags = REEL_LAUNCH_COOPERATIVE, "but is not an ordinary kernel");
    CHECK_REFUSES(t.ops[2].kernel = &declined_kernel, "but has no early copy");
    CHECK_REFUSES(t.ops[2].shape = reel_cover(1024, 1024), "too large for its early copy");
    CHECK_REFUSES(t.nodes[1].trigger = TRIGGER_AT_ONCE, "triggers, but feeds no early kernel");
    CHECK_REFUSES(t.nodes[2].keeps_wait = true, "not known to be harmless");
    CHECK_REFUSES(t.nodes[1].early = true, "starts early, but waits for nothing");
    CHECK_REFUSES(t.ops[0].shape.flags = REEL_LAUNCH_COOPERATIVE, "which is not an ordinary kernel");
    CHECK_REFUSES(t.ops[0].flags = OP_MAY_SIGNAL, "which may signal");
}
