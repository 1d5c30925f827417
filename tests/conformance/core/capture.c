/* Captures, and launching the graphs that they give. */
#include "conformance/basics.h"

#include <malloc.h>

static reel_capture_state state_of(struct fixture f) {
    reel_capture_state state;
    CHECK_OK(reel_capture_get_state(f.stream, &state));
    return state;
}

struct counter {
    reel_kernel affine;
    reel_buffer word;
    reel_status returns;
};

static struct counter create_counter(struct fixture f) {
    return (struct counter){basic_kernel(f, "affine"), fixture_buffer(f, NULL, 4), REEL_OK};
}

static reel_status append_one(reel_stream stream, void *user) {
    const struct counter *counter = user;
    reel_status status = launch_affine(stream, counter->affine, counter->word, counter->word, 10, 1);
    return status == REEL_OK ? counter->returns : status;
}

TEST(a_capture_runs_nothing_and_each_launch_runs_it_once) {
    struct fixture f = fixture_open(), other = beside(f);
    struct counter counter = create_counter(f);
    CHECK_EQUAL(state_of(f), REEL_CAPTURE_NONE);
    CHECK_OK(reel_capture_begin(f.stream, NULL));
    CHECK_OK(append_one(f.stream, &counter));
    CHECK_OK(append_one(f.stream, &counter));
    CHECK(state_of(f) == REEL_CAPTURE_ACTIVE && state_of(other) == REEL_CAPTURE_NONE);
    CHECK_OK(reel_device_sync(f.device));
    CHECK_EQUAL(read_word(other, counter.word, 0), 0);
    reel_graph graph = end_capture(f);
    CHECK_EQUAL(state_of(f), REEL_CAPTURE_NONE);
    CHECK_OK(reel_graph_upload(f.stream, graph));
    CHECK_EQUAL(read_word(f, counter.word, 0), 0);
    for (int i = 0; i < 4; i++) CHECK_OK(reel_graph_launch(i % 2 ? other.stream : f.stream, graph));
    CHECK_EQUAL(read_word(f, counter.word, 0), 11111111);
    reel_graph_info info = fixture_graph_info(graph);
    CHECK(info.ops == 2 && info.nodes == 2 && info.lanes == 1);
    CHECK(info.launches == 4 && info.patches == 0 && info.rebuilds == 0);
    fixture_close(f);
}

TEST(an_empty_capture_gives_an_empty_graph) {
    struct fixture f = fixture_open();
    begin_ops(f, REPLAYED);
    reel_graph graph = end_capture(f);
    CHECK_OK(reel_graph_upload(f.stream, graph));
    IN_BOTH_MANNERS(manner) {
        begin_ops(f, manner);
        CHECK_OK(reel_graph_launch(f.stream, graph));
        end_ops(f, manner);
    }
    CHECK(fixture_graph_info(graph).ops == 0 && fixture_graph_info(graph).nodes == 0);
    CHECK_FAILS(reel_capture_end(f.stream, &graph), REEL_INVALID, "not capturing");
    fixture_close(f);
}

TEST(a_graph_that_is_launched_in_a_capture_is_taken_in) {
    struct fixture f = fixture_open();
    struct counter counter = create_counter(f);
    reel_graph inner;
    CHECK_OK(reel_capture(f.stream, NULL, append_one, &counter, &inner));
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_graph_launch(f.stream, inner));
    CHECK_OK(launch_affine(f.stream, counter.affine, counter.word, counter.word, 10, 2));
    CHECK_OK(reel_graph_launch(f.stream, inner));
    CHECK_OK(reel_release(inner.id));
    reel_graph outer = end_capture(f);
    CHECK_OK(reel_graph_launch(f.stream, outer));
    CHECK_EQUAL(read_word(f, counter.word, 0), 121);
    CHECK_EQUAL(fixture_graph_info(outer).ops, 3);
    fixture_close(f);
}

TEST(a_graph_counts_the_uploads_that_it_holds) {
    static const char data[100000];
    struct fixture f = fixture_open();
    reel_buffer buffer = fixture_buffer(f, NULL, sizeof data);
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_upload(f.stream, buffer, data, sizeof data));
    reel_graph graph = end_capture(f);
    CHECK(fixture_graph_info(graph).bytes_held >= sizeof data && fixture_info(f).memory_used >= 2 * sizeof data);
    CHECK_OK(reel_release(graph.id));
    CHECK_EQUAL(settled_info(f).memory_used, sizeof data);
    fixture_close(f);
}

TEST(the_first_failure_in_a_capture_sticks_until_its_end) {
    struct fixture f = fixture_open();
    struct counter counter = create_counter(f);
    reel_graph graph = {1};
    begin_ops(f, REPLAYED);
    CHECK_OK(append_one(f.stream, &counter));
    CHECK_STATUS(reel_fill(f.stream, counter.word, reel_u64(0)), REEL_INVALID);
    CHECK_EQUAL(state_of(f), REEL_CAPTURE_BROKEN);
    CHECK_FAILS(append_one(f.stream, &counter), REEL_INVALID, "reel_launch: op 2 (reel_fill) failed");
    CHECK_FAILS(reel_stream_sync(f.stream), REEL_INVALID, "op 2 (reel_fill) failed");
    CHECK_FAILS(reel_capture_end(f.stream, &graph), REEL_INVALID, "reel_capture_end: op 2 (reel_fill)", "8 bytes");
    CHECK(graph.id == 0 && state_of(f) == REEL_CAPTURE_NONE);
    CHECK_OK(append_one(f.stream, &counter));
    CHECK_EQUAL(read_word(f, counter.word, 0), 1);
    fixture_close(f);
}

static void check_broken_by(struct fixture f, reel_status status, const char *call) {
    reel_graph graph = {1};
    CHECK_FAILS(status, REEL_CAPTURE_FAILED, call);
    CHECK_FAILS(reel_capture_end(f.stream, &graph), REEL_CAPTURE_FAILED, call);
    CHECK(graph.id == 0);
    CHECK_OK(reel_stream_sync(f.stream));
}

TEST(a_sync_inside_a_capture) {
    struct fixture f = fixture_open();
    reel_buffer word = fixture_buffer(f, NULL, 4);
    begin_ops(f, REPLAYED);
    reel_graph graph = end_capture(f);
    begin_ops(f, REPLAYED);
    check_broken_by(f, reel_stream_sync(f.stream), "reel_stream_sync");
    begin_ops(f, REPLAYED);
    check_broken_by(f, reel_download(f.stream, &(uint32_t){0}, word, 4), "reel_download");
    begin_ops(f, REPLAYED);
    check_broken_by(f, reel_graph_upload(f.stream, graph), "reel_graph_upload");
    begin_ops(f, REPLAYED);
    check_broken_by(f, reel_capture_begin(f.stream, NULL), "reel_capture_begin");
    fixture_close(f);
}

static void waste_captures(struct fixture f, struct counter *counter, int count) {
    for (int round = 0; round < count; round++) {
        begin_ops(f, REPLAYED);
        CHECK_OK(append_one(f.stream, counter));
        if (round % 2)
            check_broken_by(f, reel_stream_sync(f.stream), "reel_stream_sync");
        else
            CHECK_OK(reel_capture_end(f.stream, NULL));
    }
}

TEST(a_thousand_failed_or_discarded_captures) {
    struct fixture f = fixture_open();
    struct counter counter = create_counter(f);
    waste_captures(f, &counter, 2);
    reel_device_info before = settled_info(f);
    size_t host_bytes = mallinfo2().uordblks;
    waste_captures(f, &counter, 1000);
    reel_device_info after = settled_info(f);
    CHECK(after.live_objects == before.live_objects && after.memory_used == before.memory_used);
    CHECK(mallinfo2().uordblks < host_bytes + 16000);
    CHECK_OK(append_one(f.stream, &counter));
    CHECK_EQUAL(read_word(f, counter.word, 0), 1);
    fixture_close(f);
}

TEST(the_body_of_a_capture_returns_an_error) {
    struct fixture f = fixture_open();
    struct counter counter = create_counter(f);
    reel_graph graph = {1};
    counter.returns = REEL_IO_FAILED;
    CHECK_FAILS(reel_capture(f.stream, NULL, append_one, &counter, &graph), REEL_IO_FAILED, "REEL_IO_FAILED");
    CHECK(graph.id == 0 && state_of(f) == REEL_CAPTURE_NONE);
    CHECK_EQUAL(read_word(f, counter.word, 0), 0);
    CHECK_OK(reel_release(counter.word.id));
    CHECK_FAILS(reel_capture(f.stream, NULL, append_one, &counter, &graph), REEL_STALE, "op 1 (reel_launch)");
    CHECK(state_of(f) == REEL_CAPTURE_NONE && settled_info(f).memory_used == 0);
    fixture_close(f);
}

TEST(forking_with_an_event_inside_a_capture) {
    struct fixture f = fixture_open();
    reel_event event = new_event(f, 0);
    begin_ops(f, REPLAYED);
    check_broken_by(f, reel_stream_record(f.stream, event), "side by side anyway");
    begin_ops(f, REPLAYED);
    check_broken_by(f, reel_stream_wait(f.stream, event), "side by side anyway");
    fixture_close(f);
}

TEST(an_open_capture_goes_with_its_stream_or_device) {
    struct fixture f = fixture_open(), other = beside(f);
    struct counter counter = create_counter(f);
    size_t live = settled_info(f).live_objects;
    begin_ops(other, REPLAYED);
    CHECK_OK(append_one(other.stream, &counter));
    CHECK_OK(reel_release(other.stream.id));
    CHECK_EQUAL(settled_info(f).live_objects, live - 1);
    CHECK_EQUAL(read_word(f, counter.word, 0), 0);
    begin_ops(f, REPLAYED);
    CHECK_OK(append_one(f.stream, &counter));
    fixture_close(f);
}

/* Records independent chains, checks a replay's result, and describes the plan. */
static reel_graph_info plan_of_chains(struct fixture f, uint32_t plan) {
    enum { CHAINS = 4, LINKS = 100 };
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer words = fixture_buffer(f, NULL, 4 * CHAINS);
    uint32_t wanted[CHAINS] = {0};
    CHECK_OK(reel_capture_begin(f.stream, &(reel_capture_options){.plan = plan}));
    for (uint32_t i = 0; i < CHAINS * LINKS; i++) {
        CHECK_OK(launch_affine(f.stream, affine, word_of(words, i % CHAINS), word_of(words, i % CHAINS), 3, i));
        wanted[i % CHAINS] = wanted[i % CHAINS] * 3 + i;
    }
    reel_graph graph = end_capture(f);
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK(holds(f, words, wanted));
    return fixture_graph_info(graph);
}

static void check_plan(struct fixture f, uint32_t given, uint32_t in_effect) {
    reel_graph_info info = plan_of_chains(f, given);
    bool can_start_early = fixture_info(f).compute_capability >= 90;
    CHECK_EQUAL(info.lanes > 1, !(in_effect & (REEL_PLAN_AS_WRITTEN | REEL_PLAN_NO_BRANCHES)));
    CHECK_EQUAL(info.early_starts > 0,
                can_start_early && !(in_effect & (REEL_PLAN_AS_WRITTEN | REEL_PLAN_NO_EARLY_START)));
}

TEST(the_tuned_plan_is_the_default_and_each_switch_turns_a_part_off) {
    struct fixture f = fixture_open();
    for (uint32_t plan = 0; plan < 8; plan++) check_plan(f, plan, plan);
    fixture_close(f);
}

TEST_ALONE(the_environment_adds_plan_switches) {
    const struct {
        const char *words;
        uint32_t plan;
    } cases[] = {{"as-written", REEL_PLAN_AS_WRITTEN},
                 {"no-branches", REEL_PLAN_NO_BRANCHES},
                 {"no-early-start,no-branches", REEL_PLAN_NO_EARLY_START | REEL_PLAN_NO_BRANCHES},
                 {"", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("REEL_PLAN", cases[i].words, 1);
        struct fixture f = fixture_open();
        check_plan(f, 0, cases[i].plan);
        fixture_close(f);
    }
}
