/* An upload prepares the plan that the next launch runs. */
#include "on_standin.h"

static void upload(const struct loop *loop) {
    CHECK_OK(reel_graph_upload(loop->fixture.stream, loop->graph));
}

/* Gives whether a rewritten plan ran. */
static bool upload_and_launch(struct loop *loop) {
    upload(loop);
    size_t patches = shim->calls_of("cuGraphExecKernelNodeSetParams");
    loop_run(loop, 1);
    CHECK(last_plan_was_uploaded());
    CHECK_EQUAL(shim->calls_of("cuGraphExecKernelNodeSetParams"), patches);
    return last_plan() != 0;
}

static bool change_upload_and_launch(struct loop *loop) {
    loop_set(loop, loop->amount + 1);
    return upload_and_launch(loop);
}

TEST(an_upload_patches_the_plan_that_the_next_launch_runs_in_each_phase) {
    enum { TRIAL_TURNS = 8 };
    struct loop loop = loop_open(CAPTURED, 0);
    size_t challengers_turns = 0;
    CHECK(!change_upload_and_launch(&loop));
    while (plans_seen() == 1) run_with_a_new_value(&loop);
    for (int i = 0; i < TRIAL_TURNS; i++) challengers_turns += change_upload_and_launch(&loop);
    CHECK_EQUAL(challengers_turns, TRIAL_TURNS / 2);
    settle_with_new_values(&loop);
    CHECK(change_upload_and_launch(&loop));
    loop_close(&loop);
}

TEST(an_upload_prepares_the_first_plan_after_a_constant_has_changed) {
    struct loop loop = loop_open(CAPTURED, 0);
    run_until_settled(&loop);
    CHECK(!change_upload_and_launch(&loop));
    loop_close(&loop);
}

TEST(an_upload_prepares_the_rewritten_plan_until_the_native_handles_are_taken) {
    static const enum loop_kind kinds[] = {CAPTURED, IMPORTED};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct loop loop = loop_open(kinds[i], 0);
        void *exec = NULL;
        run_until_settled(&loop);
        CHECK(upload_and_launch(&loop));
        CHECK_OK(reel_graph_get_native(loop.graph, NULL, &exec));
        CHECK(!upload_and_launch(&loop));
        CHECK(standin->last_upload == exec);
        loop_close(&loop);
    }
}

TEST(uploads_do_not_start_tuning) {
    struct loop loop = loop_open(CAPTURED, 0);
    size_t links = links_begun();
    for (int i = 0; i < QUIET_LAUNCHES; i++) CHECK(!upload_and_launch(&loop));
    CHECK(tuning_of(&loop).state == REEL_TUNING_WAITING && links_begun() == links);
    loop_close(&loop);
}

TEST_ALONE(the_first_plan_is_uploaded_if_the_driver_refuses_a_rewritten_one) {
    struct loop loop = loop_open(CAPTURED, 0);
    run_until_settled(&loop);
    shim->only = "cuGraphUpload";
    shim->error = CUDA_ERROR_OUT_OF_MEMORY;
    shim->countdown = 1;
    CHECK(!upload_and_launch(&loop));
    CHECK(shim->failed);
    loop_close(&loop);
}
