/* What holds for every plan, however the planner is tuned. */
#include "recordings.h"

#include "plan/verify.h"

#include <reel/graph.h>

enum { SEEDS = 600 };

static struct sketch sketch;

static struct plan plan_with(const struct traits *traits, struct policy policy) {
    struct conflicts conflicts;
    struct plan plan;
    CHECK_OK(rl_conflicts_find(sketch.ops, sketch.count, &conflicts));
    CHECK_OK(rl_plan(sketch.ops, &conflicts, traits, &policy, &plan));
    rl_conflicts_free(&conflicts);
    return plan;
}

static struct plan plan_for(const struct traits *traits, uint32_t switches) {
    return plan_with(traits, rl_default_policy(traits, switches));
}

static const uint32_t *edges_of(const struct plan *plan, size_t op) {
    return plan->edges + plan->nodes[op].first_edge;
}

/* ---- Random recordings ---- */

struct trial {
    int seed;
    struct traits traits;
    struct plan plan;
    struct ancestors ancestors[MOST_OPS];
};

#define EXPECT(condition, op) CHECK_THAT(condition, "seed %d, op %zu: %s", trial->seed, op, #condition)

/* Verifies each seed's plan and calls `check` for each op, on devices with few lanes and many, cheap and dear. */
static void try_seeds(uint32_t switches, void (*check)(const struct trial *trial, size_t op)) {
    static struct trial the_trial, *const trial = &the_trial;
    size_t branched = 0, early = 0;
    for (trial->seed = 0; trial->seed < SEEDS; trial->seed++) {
        sketch_from_seed(&sketch, (uint64_t)trial->seed);
        trial->traits = gpu;
        trial->traits.lanes = 1 + below(&sketch, MAX_LANES);
        trial->traits.lane_ns = 1U << below(&sketch, 13);
        trial->traits.roots_ns = below(&sketch, 3000);
        trial->traits.early_start = below(&sketch, 4);
        trial->plan = plan_for(&trial->traits, switches);
        CHECK_THAT(rl_verify(sketch.ops, sketch.count, &trial->plan) == REEL_OK, "seed %d: %s", trial->seed,
                   rl_cause());
        CHECK(trial->plan.lanes <= trial->traits.lanes);
        size_t early_nodes = 0;
        for (size_t op = 0; op < sketch.count; op++) {
            const struct node *node = &trial->plan.nodes[op];
            trace_ancestors(trial->ancestors, op, edges_of(&trial->plan, op), node->edge_count);
            check(trial, op);
            early_nodes += node->early;
        }
        CHECK_EQUAL(trial->plan.early_starts, early_nodes);
        branched += trial->plan.lanes > 1;
        early += early_nodes > 0;
        rl_plan_free(&trial->plan);
    }
    CHECK_EQUAL(branched > 0, !(switches & (REEL_PLAN_AS_WRITTEN | REEL_PLAN_NO_BRANCHES)));
    CHECK_EQUAL(early > 0, !(switches & (REEL_PLAN_AS_WRITTEN | REEL_PLAN_NO_EARLY_START)));
}

static void check_edges(const struct trial *trial, size_t op) {
    const uint32_t *edges = edges_of(&trial->plan, op), count = trial->plan.nodes[op].edge_count;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < count; j++)
            EXPECT(i == j || (edges[i] != edges[j] && !is_among(&trial->ancestors[edges[j]], edges[i])), op);
}

TEST(no_edge_is_implied_by_others) {
    try_seeds(0, check_edges);
}

/* Whether the plan orders all that it must, by looking at every pair of ops. */
static bool keeps_order(const struct plan *plan) {
    struct ancestors ancestors[MOST_OPS];
    for (size_t op = 0; op < sketch.count; op++) {
        trace_ancestors(ancestors, op, edges_of(plan, op), plan->nodes[op].edge_count);
        FOR_EARLIER_PEERS(earlier, &sketch, op) {
            if (is_among(&ancestors[op], earlier)) continue;
            if (plan->nodes[earlier].lane == plan->nodes[op].lane) return false;
            if (ops_conflict(&sketch.ops[earlier], &sketch.ops[op])) return false;
        }
    }
    return true;
}

static size_t verdicts[2];

static void check_verdict(const struct trial *trial, size_t op) {
    bool is_right = keeps_order(&trial->plan);
    EXPECT(rl_verify(sketch.ops, sketch.count, &trial->plan) == (is_right ? REEL_OK : REEL_CHECK_FAILED), op);
    verdicts[is_right]++;
}

/* Drops the op's last edge, and then moves and lengthens one of its ranges. Only every eighth op is tried, for time. */
static void check_spoilt_plans(const struct trial *trial, size_t op) {
    struct node *node = &trial->plan.nodes[op];
    if (below(&sketch, 8)) return;
    if (node->edge_count) {
        node->edge_count--;
        check_verdict(trial, op);
        node->edge_count++;
    }
    if (sketch.ops[op].range_count) {
        struct range *range = &sketch.ops[op].ranges[0], before = *range;
        range->address -= below(&sketch, 16);
        range->size += below(&sketch, 32);
        check_verdict(trial, op);
        *range = before;
    }
}

TEST(the_verifier_refuses_just_the_plans_that_lose_some_order) {
    try_seeds(REEL_PLAN_NO_EARLY_START, check_spoilt_plans);
    CHECK(verdicts[false] > SEEDS && verdicts[true] > SEEDS);
}

static bool has_early_dependent(const struct plan *plan, size_t op) {
    for (size_t later = op + 1; later < plan->count; later++)
        for (size_t i = 0; plan->nodes[later].early && i < plan->nodes[later].edge_count; i++)
            if (edges_of(plan, later)[i] == op) return true;
    return false;
}

static void check_early_start(const struct trial *trial, size_t index) {
    const struct op *op = &sketch.ops[index];
    const struct node *node = &trial->plan.nodes[index];
    if (op->kind != OP_KERNEL) return;
    EXPECT(node->early == !node->late, index);
    EXPECT(!node->feeds_early || has_early_dependent(&trial->plan, index), index);
    EXPECT(trial->traits.early_start || !rl_needs_early_copy(op, node), index);
}

TEST(a_kernel_starts_early_only_where_that_is_safe_and_else_has_a_reason) {
    try_seeds(0, check_early_start);
}

static void check_one_line(const struct trial *trial, size_t op) {
    EXPECT(trial->plan.lanes == 1, op);
}

static void check_none_is_early(const struct trial *trial, size_t op) {
    const struct node *node = &trial->plan.nodes[op];
    EXPECT(!node->early && node->trigger == TRIGGER_AT_END && !node->feeds_early, op);
}

TEST(each_switch_turns_off_its_own_pass_and_as_written_both) {
    try_seeds(REEL_PLAN_NO_BRANCHES, check_one_line);
    try_seeds(REEL_PLAN_NO_EARLY_START, check_none_is_early);
    try_seeds(REEL_PLAN_AS_WRITTEN, check_one_line);
    try_seeds(REEL_PLAN_AS_WRITTEN, check_none_is_early);
}

/* ---- Known shapes ---- */

static void sketch_chains(size_t chains, size_t length, bool interleaved) {
    sketch.count = 0;
    for (size_t i = 0; i < chains * length; i++) {
        size_t chain = interleaved ? i % chains : i / length;
        add_move(&sketch, chain, chain);
    }
}

/* Each chain is in one lane, and no edge joins two lanes. */
static void check_chains(const struct plan *plan) {
    for (size_t op = 0; op < sketch.count; op++) {
        const struct node *node = &plan->nodes[op];
        for (size_t i = 0; i < node->edge_count; i++) CHECK_EQUAL(plan->nodes[edges_of(plan, op)[i]].lane, node->lane);
        for (size_t earlier = 0; earlier < op; earlier++)
            if (ops_conflict(&sketch.ops[earlier], &sketch.ops[op])) CHECK_EQUAL(plan->nodes[earlier].lane, node->lane);
    }
}

TEST(independent_chains_run_side_by_side_and_stay_whole) {
    for (size_t chains = 2; chains <= 20; chains++)
        for (int interleaved = 0; interleaved < 2; interleaved++) {
            sketch_chains(chains, MOST_OPS / chains, interleaved);
            struct plan plan = plan_for(&gpu, 0);
            CHECK(plan.lanes > 1);
            check_chains(&plan);
            rl_plan_free(&plan);
        }
}

TEST(in_a_chain_of_small_kernels_all_but_the_first_start_early) {
    sketch_chains(1, 50, false);
    struct plan plan = plan_for(&gpu, 0);
    CHECK_EQUAL(plan.lanes, 1);
    CHECK_EQUAL(plan.early_starts, 49);
    for (size_t op = 0; op < 50; op++) CHECK_EQUAL(plan.nodes[op].trigger != TRIGGER_AT_END, op < 49);
    rl_plan_free(&plan);

    sketch.ops[20].kernel = &declined_kernel;
    plan = plan_for(&gpu, 0);
    CHECK_EQUAL(plan.early_starts, 48);
    CHECK_CONTAINS(plan.nodes[20].late, "texture");
    rl_plan_free(&plan);
}

TEST(the_passes_follow_the_policy) {
    sketch_chains(4, 20, true);
    struct policy policy = rl_default_policy(&gpu, 0);
    policy.lanes = 2;
    policy.most_at_once_blocks = 0;
    struct plan plan = plan_with(&gpu, policy);
    CHECK(plan.lanes == 2 && plan.early_starts == 78 && plan.nodes[0].trigger == TRIGGER_AFTER_WAIT);
    CHECK(rl_plan_refit(&plan, &gpu, 0, sketch.ops) && plan.nodes[0].trigger == TRIGGER_AFTER_WAIT);
    rl_plan_free(&plan);

    policy.most_early_waves = 0;
    plan = plan_with(&gpu, policy);
    CHECK_EQUAL(plan.early_starts, 0);
    rl_plan_free(&plan);
}

TEST(a_new_shape_moves_the_trigger_or_asks_for_a_new_plan) {
    sketch_chains(1, 3, false);
    struct plan plan = plan_for(&gpu, 0);
    struct op *middle = &sketch.ops[1];
    middle->shape.grid[0] = 1 << 20;
    CHECK(rl_plan_refit(&plan, &gpu, 1, middle) && plan.nodes[1].trigger == TRIGGER_AT_END);
    middle->shape.grid[0] = 1;
    CHECK(rl_plan_refit(&plan, &gpu, 1, middle) && plan.nodes[1].trigger != TRIGGER_AT_END);
    middle->shape.block[0] = ordinary_kernel.early_block_threads + 1;
    CHECK(!rl_plan_refit(&plan, &gpu, 1, middle));
    rl_plan_free(&plan);
}
