/* What holds for every plan, however the planner is tuned. */
#include "recordings.h"

#include <reel/graph.h>

enum { SEEDS = 600 };

static const struct traits gpu = {.lanes = 8,
                                  .early_start = true,
                                  .multiprocessors = 128,
                                  .resident_threads = 1 << 18,
                                  .op_ns = 900,
                                  .wave_ns = 900,
                                  .lane_ns = 400};

static struct sketch sketch;

static struct plan plan_for(const struct traits *traits, uint32_t switches) {
    struct conflicts conflicts;
    struct plan plan;
    CHECK_OK(rl_conflicts_find(sketch.ops, sketch.count, &conflicts));
    struct policy policy = rl_default_policy(traits, switches);
    CHECK_OK(rl_plan(sketch.ops, &conflicts, traits, &policy, &plan));
    CHECK_EQUAL(plan.count, sketch.count);
    rl_conflicts_free(&conflicts);
    return plan;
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

/* Calls `check` for each op of each seed's plan, on devices with few lanes and many, cheap and dear. */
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
        size_t early_nodes = 0;
        for (size_t op = 0; op < sketch.count; op++) {
            const struct node *node = &trial->plan.nodes[op];
            for (size_t i = 0; i < node->edge_count; i++)
                EXPECT(are_peers(&sketch, edges_of(&trial->plan, op)[i], op), op);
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

static void check_conflicts(const struct trial *trial, size_t op) {
    FOR_EARLIER_PEERS(earlier, &sketch, op) {
        EXPECT(is_among(&trial->ancestors[op], earlier) || !ops_conflict(&sketch.ops[earlier], &sketch.ops[op]), op);
    }
}

TEST(every_conflicting_pair_is_ordered_by_the_edges) {
    try_seeds(0, check_conflicts);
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

static void check_lanes(const struct trial *trial, size_t op) {
    const struct node *nodes = trial->plan.nodes;
    EXPECT(nodes[op].lane < trial->plan.lanes && trial->plan.lanes <= trial->traits.lanes, op);
    FOR_EARLIER_PEERS(earlier, &sketch, op) {
        EXPECT(nodes[earlier].lane != nodes[op].lane || is_among(&trial->ancestors[op], earlier), op);
    }
}

TEST(the_nodes_of_a_lane_never_run_together) {
    try_seeds(0, check_lanes);
}

static bool is_plain_launch(const struct op *op) {
    return op->kind == OP_KERNEL && !op->shape.flags && !op->shape.cluster[0];
}

static bool reads_written_constants(const struct op *op) {
    for (const struct range *read = op->ranges; read < op->ranges + op->range_count; read++)
        for (size_t i = 0; i < sketch.count && read->flags & RANGE_HIDDEN; i++)
            for (uint32_t j = 0; j < sketch.ops[i].range_count; j++)
                if (ranges_conflict(read, &sketch.ops[i].ranges[j])) return true;
    return false;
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
    if (op->kind != OP_KERNEL) {
        EXPECT(!rl_needs_early_copy(node), index);
        return;
    }
    EXPECT(node->early == !node->late, index);
    EXPECT(node->trigger == TRIGGER_AT_END || node->feeds_early, index);
    EXPECT(!node->feeds_early || has_early_dependent(&trial->plan, index), index);
    if (!node->early && !node->feeds_early) return;

    /* The device may run the kernel's early copy. */
    EXPECT(trial->traits.early_start && is_plain_launch(op) && !op->kernel->declined, index);
    EXPECT(rl_block_threads(&op->shape) <= op->kernel->early_block_threads && !reads_written_constants(op), index);
    EXPECT(!node->early || node->edge_count > 0, index);
    for (size_t i = 0; node->early && i < node->edge_count; i++) {
        const struct op *earlier = &sketch.ops[edges_of(&trial->plan, index)[i]];
        EXPECT(is_plain_launch(earlier) || earlier->kind == OP_GEMM || earlier->kind == OP_FFT, index);
    }
}

TEST(a_kernel_starts_early_only_where_that_is_safe_and_else_has_a_reason) {
    try_seeds(0, check_early_start);
}

static void check_one_line(const struct trial *trial, size_t op) {
    EXPECT(trial->plan.lanes == 1, op);
    check_lanes(trial, op);
}

static void check_none_is_early(const struct trial *trial, size_t op) {
    const struct node *node = &trial->plan.nodes[op];
    EXPECT(!rl_needs_early_copy(node) && !node->feeds_early, op);
    check_conflicts(trial, op);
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
