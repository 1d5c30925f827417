/* The verifier names each kind of fault. Every test here spoils a plan that was right, or changes the ops under it. */
#include "saved.h"

#include "plan/verify.h"
#include "support/test.h"

#define HEAD                                                                                                           \
    "traits lanes=8 early_start=1 multiprocessors=132 resident_threads=270336 op_ns=900\n"                             \
    "kernel a\nkernel b early_block_threads=64\nkernel texture declined: it reads a texture\n"

/* Ops 1 and 2 are in one lane, and 3 and 4 in another. */
#define TWO_CHAINS HEAD "1 kernel a w:1:8\n2 kernel b r:1:8 r:3:8\n3 kernel a w:2:8\n4 kernel b r:2:8 r:4:8\n"
#define BODIES                                                                                                         \
    HEAD "1 kernel a w:1:8\n2 switch r:2:4 {\n3 case {\n4 kernel a w:3:8\n5 kernel b r:3:8\n}\n}\n6 kernel b r:1:8\n"

static struct input *input;
static struct plan plan;

static void plan_text(const char *text) {
    if (input) free_input(input);
    rl_plan_free(&plan);
    input = read_input("the text", text);
    plan = plan_of(input);
}

/* These count from 1, as the text and the messages do. */
static struct op *op(size_t number) {
    return &input->recording.ops.items[number - 1];
}

static struct node *node(size_t number) {
    return &plan.nodes[number - 1];
}

static void redirect_edge(size_t of, uint32_t from) {
    CHECK_EQUAL(node(of)->edge_count, 1);
    plan.edges[node(of)->first_edge] = from - 1;
}

/* Plans the text, makes the change, and wants a refusal that holds each of the given words. */
#define CHECK_CAUGHT(text, change, ...)                                                                                \
    do {                                                                                                               \
        plan_text(text);                                                                                               \
        change;                                                                                                        \
        CHECK_FAILS(rl_publish("rl_verify", rl_verify(op(1), input->recording.ops.count, &plan)), REEL_CHECK_FAILED,   \
                    __VA_ARGS__);                                                                                      \
    } while (0)

TEST(a_conflict_without_a_path_is_caught) {
    CHECK_CAUGHT(TWO_CHAINS, op(4)->ranges[1].address = op(1)->ranges[0].address + 7,
                 "op 4 (b) does not wait for op 1 (a), which writes bytes that it reads");
    CHECK_CAUGHT(TWO_CHAINS, op(3)->ranges[0].address = op(2)->ranges[1].address - 7,
                 "op 3 (a) does not wait for op 2 (b), which reads bytes that it writes");
    CHECK_CAUGHT(HEAD "1 kernel a w:1:8\n2 kernel b w:1+8:8\n", op(1)->ranges[0].size++,
                 "op 2 (b) does not wait for op 1 (a), which writes bytes that it writes");
}

TEST(a_dropped_edge_is_caught) {
    CHECK_CAUGHT(TWO_CHAINS, node(4)->edge_count = 0, "op 4 (b) does not wait for op 3 (a)", "in its lane");
    CHECK_CAUGHT(BODIES, node(5)->edge_count = 0, "op 5 (b) does not wait for op 4 (a)");
    CHECK_CAUGHT(HEAD "1 kernel a w:1:8\n2 kernel a w:2:8\n3 kernel b r:1:8 r:2:8\n", node(3)->edge_count--,
                 "op 3 (b) does not wait for op 2 (a), which writes");
}

TEST(an_op_that_passes_a_barrier_is_caught) {
    CHECK_CAUGHT(TWO_CHAINS, op(2)->flags = OP_BARRIER, "op 3 (a) does not wait for op 2 (b)", "barrier");
    CHECK_CAUGHT(TWO_CHAINS, op(4)->flags = OP_BARRIER, "op 4 (b) does not wait for op 2 (b)", "barrier");
}

TEST(an_op_stands_for_all_in_its_body) {
    CHECK_CAUGHT(BODIES, op(5)->ranges[0].address = op(1)->ranges[0].address, "op 2 (switch) does not wait for op 1");
    CHECK_CAUGHT(BODIES, op(5)->flags = OP_BARRIER, "op 2 (switch) does not wait for op 1", "barrier");
}

TEST(edges_and_lanes_that_cannot_be_are_caught) {
    CHECK_CAUGHT(TWO_CHAINS, redirect_edge(2, 3), "op 2 (b) has an edge from op 3 (a), which is not earlier");
    CHECK_CAUGHT(TWO_CHAINS, redirect_edge(2, 2), "not earlier");
    CHECK_CAUGHT(TWO_CHAINS, redirect_edge(2, 5), "op 2 (b) has an edge from no op");
    CHECK_CAUGHT(BODIES, redirect_edge(5, 1), "op 5 (b) has an edge from op 1 (a), which is in another body");
    CHECK_CAUGHT(BODIES, redirect_edge(6, 4), "op 6 (b) has an edge from op 4 (a), which is in another body");
    CHECK_CAUGHT(BODIES, node(3)->edge_count = 1, "op 3 (case) has edges");
    CHECK_CAUGHT(TWO_CHAINS, node(3)->lane = 0, "op 3 (a) does not wait for op 2 (b)", "in its lane");
    CHECK_CAUGHT(TWO_CHAINS, node(3)->lane = 2, "op 3 (a) is in a lane that the plan does not have");
    CHECK_CAUGHT(TWO_CHAINS, plan.count--, "3 nodes in 2 lanes, for 4 ops");
}

TEST(an_early_start_that_is_not_safe_is_caught) {
    CHECK_CAUGHT(TWO_CHAINS, plan.policy.early_start = false, "op 1 (a)", "switched off");
    CHECK_CAUGHT(TWO_CHAINS, op(2)->kernel = &input->kernels[2], "op 2 (texture)", "no early copy");
    CHECK_CAUGHT(TWO_CHAINS, op(1)->kernel = &input->kernels[2], "op 1 (texture)", "no early copy");
    CHECK_CAUGHT(TWO_CHAINS, op(2)->shape.block[0] = 65, "op 2 (b)", "block is too large");
    CHECK_CAUGHT(TWO_CHAINS, op(2)->shape.flags = REEL_LAUNCH_COOPERATIVE, "op 2 (b)", "not an ordinary kernel");
    CHECK_CAUGHT(TWO_CHAINS, op(2)->shape.cluster[0] = 1, "op 2 (b)", "not an ordinary kernel");
    CHECK_CAUGHT(TWO_CHAINS, node(1)->early = true, "op 1 (a) starts early, but waits for nothing");
    CHECK_CAUGHT(TWO_CHAINS, node(2)->trigger = TRIGGER_AT_ONCE, "op 2 (b) triggers, but feeds no early kernel");
    CHECK_CAUGHT(HEAD "1 kernel a w:1:8\n2 copy r:1:8\n", node(2)->early = true, "op 2 (copy)", "not an ordinary");
    CHECK_CAUGHT(HEAD "1 copy w:1:8\n2 kernel a r:1:8\n", node(2)->early = true,
                 "op 2 (a) starts early behind op 1 (copy)");
    CHECK_CAUGHT(HEAD "1 kernel a wc:1+4:4\n2 kernel b rch:1:8\n", node(2)->early = true, "op 2 (b)",
                 "reads constants from op 1 (a)");
}

/* Eight chains write words of their own, and every op reads the many words that all the others read, each from another
 * place. A method that looks at pairs of ranges, or at every piece that a range covers, would take 10^10 steps. */
TEST(a_hundred_thousand_ops_with_wide_ranges_are_checked_to_the_last) {
    enum { OPS = 100000, CHAINS = 8 };
    static struct op ops[OPS];
    static struct range ranges[OPS][2];
    static struct node nodes[OPS];
    static uint32_t edges[OPS];
    for (uint32_t i = 0; i < OPS; i++) {
        ranges[i][0] = (struct range){.address = 4 * (i % CHAINS), .size = 4, .flags = RANGE_WRITE};
        ranges[i][1] = (struct range){.address = 4096 + i, .size = OPS, .flags = RANGE_READ};
        ops[i] = (struct op){.kind = OP_NATIVE, .ranges = ranges[i], .range_count = 2};
        nodes[i] = (struct node){.first_edge = i, .edge_count = i >= CHAINS, .lane = i % CHAINS};
        edges[i] = i - CHAINS;
    }
    struct plan wide = {.nodes = nodes, .count = OPS, .edges = edges, .lanes = CHAINS};
    CHECK_OK(rl_verify(ops, OPS, &wide));
    ranges[OPS - 1][0] = (struct range){.address = 4096, .size = 1, .flags = RANGE_WRITE};
    CHECK_FAILS(rl_publish("rl_verify", rl_verify(ops, OPS, &wide)), REEL_CHECK_FAILED,
                "op 100000 (native) does not wait for op 1 (native)");
}
