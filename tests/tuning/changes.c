/* Changes under a plan that has settled, and values that never stop changing. */
#include "on_standin.h"

TEST(a_change_under_a_rewritten_plan_shows_at_the_next_launch) {
    for (enum loop_kind kind = 0; kind < LOOP_KINDS; kind++) {
        struct loop loop = loop_open(kind, 0);
        for (uint32_t amount = 20; amount < 22; amount++) {
            run_until_rewritten(&loop);
            loop_set(&loop, amount);
            loop_run(&loop, 1);
        }
        run_until_rewritten(&loop);
        loop_close(&loop);
    }
}

/* Row 2 belongs to the other chain, so the chains are then no longer independent. */
TEST(a_bind_under_a_rewritten_plan_shows_at_the_next_launch) {
    static const size_t rows[] = {SPARE_ROW, 2, 0};
    struct loop loop = loop_open(CAPTURED, 0);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        run_until_rewritten(&loop);
        loop_bind(&loop, rows[i]);
        loop_run(&loop, 1);
    }
    run_until_rewritten(&loop);
    loop_close(&loop);
}

static void check_changes_compile_nothing_more(struct loop *loop) {
    settle_with_new_values(loop);
    size_t links = links_begun();
    uint64_t tuned = counter_of(loop, "tuned_launches_total");
    for (int i = 0; i < 300; i++) run_with_a_new_value(loop);
    CHECK_EQUAL(links_begun(), links);
    CHECK_EQUAL(counter_of(loop, "tuned_launches_total") - tuned, 300);
    CHECK_EQUAL(fixture_graph_info(loop->graph).rebuilds, 0);
    loop_close(loop);
}

TEST(a_value_that_always_changes_is_no_constant) {
    struct loop loop = loop_open(CAPTURED, 0);
    check_changes_compile_nothing_more(&loop);
}

TEST(a_constant_that_begins_to_change_is_compiled_for_once_more) {
    struct loop loop = loop_open(CAPTURED, 0);
    run_until_settled(&loop);
    loop_set(&loop, loop.amount + 1);
    CHECK_EQUAL(tuned_among(&loop, 1), 0);
    check_changes_compile_nothing_more(&loop);
}

static size_t patches_so_far(void) {
    return shim->calls_of("cuGraphExecKernelNodeSetParams");
}

static size_t patches_for_a_new_value(struct loop *loop) {
    size_t before = patches_so_far();
    loop_set(loop, loop->amount + 1);
    CHECK_EQUAL(tuned_among(loop, 1), 1);
    return patches_so_far() - before;
}

/* The first plan takes a patch at once only to show that the driver accepts a new block. */
TEST(an_op_whose_block_has_stopped_changing_is_patched_in_one_plan) {
    struct loop loop = loop_open(STEPPED, 0);
    loop_run(&loop, QUIET_LAUNCHES / 2);
    loop.first_block *= 2;
    run_until_rewritten(&loop);
    run_to_mid_compile(&loop); /* so that no trial begins */
    CHECK_EQUAL(patches_for_a_new_value(&loop), 1);
    loop.first_block /= 2;
    CHECK_EQUAL(patches_for_a_new_value(&loop), 2);
    CHECK_EQUAL(patches_for_a_new_value(&loop), 1);
    resume_compiler(0);
    loop_close(&loop);
}

/* A search has about 8 candidates. Compiling for each value would take hundreds of links. */
TEST(a_step_or_an_import_that_always_changes_is_seldom_compiled_for) {
    enum { MOST_LINKS = 32 };
    for (enum loop_kind kind = STEPPED; kind <= IMPORTED; kind++) {
        struct loop loop = loop_open(kind, 0);
        run_until_rewritten(&loop);
        size_t links = links_begun();
        for (int i = 0; i < 1000; i++) run_with_a_new_value(&loop);
        CHECK_THAT(links_begun() - links <= MOST_LINKS, "kind %d took %zu links", kind, links_begun() - links);
        loop_close(&loop);
    }
}
