/* A driver that refuses to patch a graph. */
#include "sweep.h"

struct changing {
    struct fixture fixture;
    reel_buffer words;
    reel_kernel add;
    reel_graph graph;
};

static struct changing changing_open(void) {
    if (use_target() == ON_CPU) test_skip("for CUDA only");
    struct changing made = {.fixture = rig_open()};
    reel_stream stream = made.fixture.stream;
    made.words = fixture_buffer(made.fixture, NULL, 16);
    made.add = rig_kernel(made.fixture, "add");
    CHECK_OK(reel_capture_begin(stream, NULL));
    for (size_t i = 0; i < 2; i++)
        CHECK_OK(launch_add(stream, made.add, word_of(made.words, i + 1), word_of(made.words, i),
                            reel_named("amount", reel_u32(1))));
    made.graph = end_capture(made.fixture);
    shim->error = DRIVER_ERROR_UNKNOWN;
    return made;
}

static uint32_t result_of_launch(const struct changing *changing) {
    CHECK_OK(reel_graph_launch(changing->fixture.stream, changing->graph));
    return read_word(changing->fixture, changing->words, 2);
}

static void refuse(const char *one, const char *another) {
    shim->refused[0] = one;
    shim->refused[1] = another;
}

static void fail_second_patch(void) {
    shim->only = "cuGraphExecKernelNodeSetParams";
    shim->countdown = 2;
}

TEST(a_refused_patch_gives_a_rebuild_and_leaves_no_error) {
    struct changing changing = changing_open();
    CHECK_STATUS(reel_retain(0), REEL_INVALID);
    char before[256];
    snprintf(before, sizeof before, "%s", reel_error());
    CHECK_EQUAL(result_of_launch(&changing), 2);
    refuse("cuGraphExecKernelNodeSetParams", NULL);
    CHECK_OK(reel_graph_set(changing.graph, "amount", reel_u32(5)));
    CHECK_EQUAL(result_of_launch(&changing), 10);
    refuse(NULL, NULL);
    CHECK_OK(reel_device_sync(changing.fixture.device));
    CHECK_THAT(!strcmp(reel_error(), before), "the last error has become: %s", reel_error());
    CHECK_EQUAL(fixture_graph_info(changing.graph).rebuilds, 1);
    CHECK_EQUAL(shim->live("executables"), 1);
    rig_close(changing.fixture);
}

/* One node has taken the new value and the other has not. No launch may ever show that mixture. */
TEST(if_the_rebuild_fails_too_the_old_graph_is_whole) {
    struct changing changing = changing_open();
    CHECK_EQUAL(result_of_launch(&changing), 2);
    fail_second_patch();
    refuse("cuGraphInstantiateWithFlags", NULL);
    CHECK_OK(reel_graph_set(changing.graph, "amount", reel_u32(5)));
    CHECK_FAILS(reel_graph_launch(changing.fixture.stream, changing.graph), REEL_DRIVER_FAILED, "cuGraphInstantiate");
    shim->only = NULL;
    CHECK_EQUAL(read_word(changing.fixture, changing.words, 1), 1);
    /* No build can succeed yet, so these run the old executable. */
    CHECK_OK(reel_graph_set(changing.graph, "amount", reel_u32(1)));
    CHECK_OK(reel_fill(changing.fixture.stream, changing.words, reel_u32(0)));
    CHECK_EQUAL(result_of_launch(&changing), 2);
    CHECK_OK(reel_graph_set(changing.graph, "amount", reel_u32(7)));
    CHECK_EQUAL(result_of_launch(&changing), 14);
    refuse(NULL, NULL);
    CHECK_EQUAL(fixture_graph_info(changing.graph).rebuilds, 0);
    rig_close(changing.fixture);
}

TEST(a_step_is_right_while_the_driver_neither_patches_nor_builds) {
    struct changing changing = changing_open();
    reel_stream stream = changing.fixture.stream;
    uint32_t sum = 0;
    shim->failed = NULL;
    for (uint32_t round = 1; round <= 12; round++) {
        if (round == 5) refuse("cuGraphExecKernelNodeSetParams", "cuGraphInstantiateWithFlags");
        if (round == 9) refuse(NULL, NULL);
        CHECK_OK(reel_step_begin(stream));
        for (int i = 0; i < 8; i++, sum += round)
            CHECK_OK(launch_add(stream, changing.add, changing.words, changing.words, reel_u32(round)));
        CHECK_OK(reel_step_end(stream));
        CHECK_EQUAL(read_word(changing.fixture, changing.words, 0), sum);
    }
    CHECK(shim->failed);
    rig_close(changing.fixture);
}
