/* The rules of a step, and the graphs that steps keep. */
#include "conformance/rounds.h"

/* A step of `ops` ops, each of which adds 1. */
static void count_in_step(reel_stream stream, reel_kernel affine, reel_buffer word, size_t ops) {
    CHECK_OK(reel_step_begin(stream));
    for (size_t i = 0; i < ops; i++) CHECK_OK(launch_affine(stream, affine, word, word, 1, 1));
    CHECK_OK(reel_step_end(stream));
}

static reel_stream stream_that_keeps(struct fixture f, size_t bytes) {
    reel_stream stream;
    CHECK_OK(reel_stream_create(f.device, &(reel_stream_options){.step_cache_bytes = bytes}, &stream));
    return stream;
}

TEST(steps_and_captures_do_not_nest) {
    struct fixture f = fixture_open();
    CHECK_FAILS(reel_step_end(f.stream), REEL_INVALID, "not in a step");
    CHECK_OK(reel_step_begin(f.stream));
    CHECK_FAILS(reel_step_begin(f.stream), REEL_INVALID, "already in a step");
    CHECK_FAILS(reel_step_end(f.stream), REEL_INVALID, "already in a step");
    CHECK_OK(reel_step_begin(f.stream));
    CHECK_FAILS(reel_capture_begin(f.stream, NULL), REEL_INVALID, "is in a step");
    CHECK_STATUS(reel_step_end(f.stream), REEL_INVALID);
    CHECK_OK(reel_capture_begin(f.stream, NULL));
    CHECK_FAILS(reel_step_begin(f.stream), REEL_CAPTURE_FAILED, "a step");
    CHECK_STATUS(reel_capture_end(f.stream, NULL), REEL_CAPTURE_FAILED);
    CHECK_OK(reel_step_begin(f.stream));
    CHECK_OK(reel_step_end(f.stream));
    fixture_close(f);
}

TEST(a_failure_in_a_step_sticks_and_the_ops_before_it_run) {
    struct fixture f = fixture_open();
    reel_buffer word = new_word(f, 0), pair = fixture_buffer(f, NULL, 8);
    for (uint32_t round = 1; round <= 4; round++) {
        CHECK_OK(reel_step_begin(f.stream));
        CHECK_OK(reel_fill(f.stream, word, reel_u32(round)));
        CHECK_STATUS(reel_copy(f.stream, word, pair), REEL_INVALID);
        CHECK_FAILS(reel_fill(f.stream, word, reel_u32(99)), REEL_INVALID, "op 2 (reel_copy) failed");
        CHECK_FAILS(reel_stream_sync(f.stream), REEL_INVALID, "op 2 (reel_copy) failed");
        CHECK_FAILS(reel_step_end(f.stream), REEL_INVALID, "reel_step_end", "op 2 (reel_copy) failed");
        CHECK_EQUAL(read_word(f, word, 0), round);
    }
    fixture_close(f);
}

TEST(the_ops_of_an_open_step_count_as_queued) {
    struct fixture f = fixture_open();
    reel_buffer word = host_buffer(f, 4);
    const uint32_t *value = address_of(word);
    CHECK_OK(reel_step_begin(f.stream));
    CHECK_OK(reel_fill(f.stream, word, reel_u32(1)));
    CHECK_OK(reel_buffer_sync(word));
    CHECK_EQUAL(*value, 1);
    CHECK_OK(reel_fill(f.stream, word, reel_u32(2)));
    CHECK_OK(reel_device_sync(f.device));
    CHECK_EQUAL(*value, 2);
    CHECK_OK(reel_fill(f.stream, word, reel_u32(3)));
    CHECK_OK(reel_release(f.stream.id));
    CHECK_OK(reel_buffer_sync(word));
    CHECK_EQUAL(*value, 3);
    fixture_close(f);
}

static void count_call(void *count) {
    ++*(int *)count;
}

TEST(a_host_call_in_a_step_gets_each_rounds_argument_and_a_close_finishes_an_open_step) {
    struct fixture f = fixture_open();
    int counts[8] = {0};
    hold_up(f.stream);
    for (size_t round = 0; round < COUNT_OF(counts); round++) {
        if (round) CHECK_OK(reel_step_end(f.stream));
        CHECK_OK(reel_step_begin(f.stream));
        CHECK_OK(reel_call(f.stream, count_call, &counts[round], NULL, 0));
    }
    fixture_close(f);
    for (size_t round = 0; round < COUNT_OF(counts); round++) CHECK_EQUAL(counts[round], 1);
}

TEST(a_graph_counts_its_launches_in_a_step_too) {
    struct fixture f = fixture_open();
    reel_buffer word = fixture_buffer(f, NULL, 4);
    CHECK_OK(reel_capture_begin(f.stream, NULL));
    CHECK_OK(reel_fill(f.stream, word, reel_u32(1)));
    reel_graph graph = end_capture(f);
    for (int round = 0; round < 3; round++) {
        CHECK_OK(reel_step_begin(f.stream));
        CHECK_OK(reel_graph_launch(f.stream, graph));
        CHECK_OK(reel_step_end(f.stream));
    }
    CHECK_EQUAL(fixture_graph_info(graph).launches, 3);
    fixture_close(f);
}

TEST(a_kept_graph_holds_neither_buffers_nor_modules) {
    struct fixture f = fixture_open();
    reel_device_info before = settled_info(f);
    for (int life = 0; life < 3; life++) {
        reel_module module = basic_module(f);
        reel_buffer large = fixture_buffer(f, NULL, 8 << 20);
        for (int round = 0; round < 3; round++)
            count_in_step(f.stream, fixture_kernel(module, "affine"), word_of(large, 0), 2);
        CHECK_EQUAL(read_word(f, large, 0), 6);
        CHECK_OK(reel_release(large.id));
        CHECK(settled_info(f).memory_used < before.memory_used + (1 << 20));
        CHECK_EQUAL(tally_now(f).evictions, life);
        CHECK_OK(reel_release(module.id));
        CHECK_EQUAL(settled_info(f).live_objects, before.live_objects);
    }
    CHECK_EQUAL(tally_now(f).hits, 3);
    fixture_close(f);
}

TEST(a_module_may_be_released_inside_the_step_that_uses_it) {
    struct fixture f = fixture_open();
    reel_buffer word = new_word(f, 0);
    for (int life = 0; life < 3; life++) {
        reel_module module = basic_module(f);
        reel_kernel affine = fixture_kernel(module, "affine");
        count_in_step(f.stream, affine, word, 1);
        CHECK_OK(reel_step_begin(f.stream));
        CHECK_OK(launch_affine(f.stream, affine, word, word, 1, 1));
        CHECK_OK(reel_release(module.id));
        CHECK_OK(reel_step_end(f.stream));
        CHECK_EQUAL(read_word(f, word, 0), 2 * life + 2);
    }
    fixture_close(f);
}

TEST(kept_graphs_are_evicted_by_bytes_also_while_they_are_queued) {
    enum { LIMIT = 256 << 10, SHAPES = 60 };
    struct fixture f = fixture_open();
    reel_stream stream = stream_that_keeps(f, LIMIT);
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = new_word(f, 0);
    size_t before = settled_info(f).memory_used, total = 0;
    for (size_t ops = 1; ops <= SHAPES; ops++) {
        if (ops % 10 == 1) hold_up(stream);
        for (int round = 0; round < 3; round++, total += ops) count_in_step(stream, affine, word, ops);
    }
    CHECK_EQUAL(read_word(f, word, 0), total);
    struct tally tally = tally_now(f);
    CHECK_EQUAL(tally.hits, SHAPES);
    CHECK(tally.evictions > 0 && tally.evictions < SHAPES);
    CHECK(settled_info(f).memory_used <= before + LIMIT);
    count_in_step(stream, affine, word, 1);
    CHECK_EQUAL(tally_since(f, tally).eager_ops, 1); /* the oldest is among those that went */
    fixture_close(f);
}

TEST(a_step_too_large_to_keep_is_not_built_again_and_again) {
    struct fixture f = fixture_open();
    reel_stream stream = stream_that_keeps(f, 1);
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = new_word(f, 0);
    for (int round = 0; round < 20; round++) count_in_step(stream, affine, word, 3);
    CHECK_EQUAL(read_word(f, word, 0), 60);
    CHECK(tally_now(f).builds <= 1);
    fixture_close(f);
}

TEST(a_step_too_large_to_keep_evicts_no_other) {
    struct fixture f = fixture_open();
    reel_stream stream = stream_that_keeps(f, 32 << 10);
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = new_word(f, 0);
    for (int round = 0; round < 2; round++) count_in_step(stream, affine, word, 1);
    for (int round = 0; round < 2; round++) count_in_step(stream, affine, word, 300);
    count_in_step(stream, affine, word, 1);
    CHECK_EQUAL(tally_now(f).hits, 1);
    CHECK_EQUAL(read_word(f, word, 0), 603);
    fixture_close(f);
}

TEST(a_step_on_a_shared_stream_queues_each_op_at_once) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = fixture_buffer(f, NULL, 4);
    reel_stream shared;
    CHECK_OK(reel_stream_create(f.device, &(reel_stream_options){.shared = true}, &shared));
    for (int round = 0; round < 4; round++) count_in_step(shared, affine, word, 2);
    CHECK_EQUAL(tally_now(f).eager_ops, 8);
    CHECK_EQUAL(read_word(f, word, 0), 8);
    fixture_close(f);
}
