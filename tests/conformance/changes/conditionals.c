/* Branches and loops on the device: eager, captured and in steps. */
#include "conformance/rounds.h"

enum way { AT_ONCE, CAPTURED, IN_A_STEP };

#define IN_EVERY_WAY(way) for (enum way way = AT_ONCE; (way) <= IN_A_STEP; (way)++)

static const reel_graph NOTHING = {0};

struct bench {
    struct fixture f;
    reel_kernel affine;
    reel_buffer selector, result;
};

static struct bench open_bench(void) {
    struct fixture f = fixture_open();
    return (struct bench){f, basic_kernel(f, "affine"), new_word(f, 0), new_word(f, 0)};
}

/* The selector is written among the same ops, so only the device can know it. */
static void begin_with(struct bench b, enum way way, uint32_t selector) {
    if (way == IN_A_STEP) CHECK_OK(reel_step_begin(b.f.stream));
    if (way == CAPTURED) begin_ops(b.f, REPLAYED);
    CHECK_OK(reel_fill(b.f.stream, b.selector, reel_u32(selector)));
    CHECK_OK(reel_fill(b.f.stream, b.result, reel_u32(0)));
}

static uint32_t result_of(struct bench b, enum way way) {
    if (way == IN_A_STEP) CHECK_OK(reel_step_end(b.f.stream));
    if (way == CAPTURED) end_ops(b.f, REPLAYED);
    return read_word(b.f, b.result, 0);
}

static void add_to(struct bench b, reel_buffer word, uint32_t amount) {
    CHECK_OK(launch_affine(b.f.stream, b.affine, word, word, 1, amount));
}

static reel_graph adder(struct bench b, uint32_t amount) {
    return affine_graph(b.f, b.affine, b.result, b.result, 1, amount);
}

/* Adds to the result and takes 1 from the selector. */
static reel_graph countdown(struct bench b, reel_buffer selector, uint32_t amount) {
    begin_ops(b.f, REPLAYED);
    CHECK_OK(REEL_LAUNCH(b.f.stream, b.affine, ONE_THREAD, reel_out(b.result), reel_in(b.result), reel_u32(1),
                         reel_named("amount", reel_u32(amount)), reel_u32(1)));
    add_to(b, selector, UINT32_MAX);
    return end_capture(b.f);
}

TEST(if_takes_one_branch_and_either_may_be_missing) {
    static const uint32_t selectors[] = {0, 1, UINT32_MAX};
    struct bench b = open_bench();
    reel_graph then = adder(b, 1), otherwise = adder(b, 10);
    begin_ops(b.f, REPLAYED);
    reel_graph empty = end_capture(b.f);
    IN_EVERY_WAY(way) {
        for (size_t i = 0; i < 4 * COUNT_OF(selectors); i++) {
            bool has_then = i & 1, has_otherwise = i & 2;
            begin_with(b, way, selectors[i / 4]);
            CHECK_OK(reel_if(b.f.stream, b.selector, has_then ? then : NOTHING, has_otherwise ? otherwise : empty));
            CHECK_EQUAL(result_of(b, way), selectors[i / 4] ? has_then : 10 * has_otherwise);
        }
    }
    fixture_close(b.f);
}

TEST(a_branch_that_changes_the_selector_does_not_lead_into_the_other) {
    struct bench b = open_bench();
    reel_graph cases[] = {countdown(b, b.selector, 1), countdown(b, b.selector, 10)};
    IN_EVERY_WAY(way) {
        for (uint32_t selector = 0; selector < 2; selector++) {
            begin_with(b, way, selector);
            CHECK_OK(reel_if(b.f.stream, b.selector, cases[1], cases[0]));
            CHECK_EQUAL(result_of(b, way), selector ? 10 : 1);
        }
    }
    fixture_close(b.f);
}

TEST(switch_runs_its_case_and_nothing_for_a_gap_or_out_of_range) {
    enum { CASES = 20, GAP = 3 };
    static const uint32_t selectors[] = {0, 2, GAP, 16, 17, CASES - 1, CASES, UINT32_MAX};
    struct bench b = open_bench();
    reel_graph cases[CASES];
    for (uint32_t i = 0; i < CASES; i++) cases[i] = i == GAP ? NOTHING : adder(b, 100 + i);
    IN_EVERY_WAY(way) {
        for (size_t i = 0; i < COUNT_OF(selectors); i++) {
            begin_with(b, way, selectors[i]);
            CHECK_OK(reel_switch(b.f.stream, b.selector, cases, CASES));
            CHECK_OK(reel_switch(b.f.stream, b.selector, NULL, 0));
            CHECK_EQUAL(result_of(b, way), selectors[i] < CASES && selectors[i] != GAP ? 100 + selectors[i] : 0);
        }
    }
    fixture_close(b.f);
}

TEST(while_tests_before_each_round_and_leaves_the_selector_set_if_it_runs_out) {
    static const struct {
        uint32_t selector, rounds;
        uint64_t max_rounds;
    } loops[] = {{0, 0, 9}, {1, 1, 9}, {9, 9, 9}, {12, 9, 9}, {5, 0, 0}, {300, 300, UINT64_MAX}, {7, 7, 1ULL << 32}};
    struct bench b = open_bench();
    reel_graph body = countdown(b, b.selector, 1);
    IN_EVERY_WAY(way) {
        for (size_t i = 0; i < COUNT_OF(loops); i++) {
            begin_with(b, way, loops[i].selector);
            CHECK_OK(reel_while(b.f.stream, b.selector, body, loops[i].max_rounds));
            CHECK_OK(reel_while(b.f.stream, b.selector, NOTHING, UINT64_MAX));
            CHECK_EQUAL(result_of(b, way), loops[i].rounds);
            CHECK_EQUAL(read_word(b.f, b.selector, 0), loops[i].selector - loops[i].rounds);
        }
    }
    fixture_close(b.f);
}

TEST(loops_and_branches_nest_and_an_inner_loop_counts_its_rounds_afresh) {
    struct bench b = open_bench();
    reel_buffer inner = new_word(b.f, 0);
    reel_graph inner_body = countdown(b, inner, 1), ran_out = adder(b, 100);
    begin_ops(b.f, REPLAYED);
    CHECK_OK(reel_copy(b.f.stream, inner, b.selector));
    CHECK_OK(reel_while(b.f.stream, inner, inner_body, 3));
    CHECK_OK(reel_if(b.f.stream, inner, ran_out, NOTHING));
    add_to(b, b.selector, UINT32_MAX);
    reel_graph outer_body = end_capture(b.f);
    IN_EVERY_WAY(way) {
        for (int round = 0; round < 2; round++) {
            begin_with(b, way, 5);
            CHECK_OK(reel_while(b.f.stream, b.selector, outer_body, 50));
            CHECK_EQUAL(result_of(b, way), 103 + 103 + 3 + 2 + 1);
        }
    }
    fixture_close(b.f);
}

TEST(a_conditional_does_not_go_back_to_the_host) {
    struct bench b = open_bench();
    reel_graph body = countdown(b, b.selector, 1);
    reel_event after = new_event(b.f, 0);
    CHECK_OK(reel_while(b.f.stream, b.selector, body, 9));
    CHECK_OK(reel_if(b.f.stream, b.result, body, NOTHING));
    CHECK_OK(reel_device_sync(b.f.device));
    uint32_t *barrier = lower_barrier(b.f);
    begin_with(b, AT_ONCE, 4);
    struct tally start = tally_now(b.f);
    CHECK_OK(reel_while(b.f.stream, b.selector, body, 9));
    CHECK_OK(reel_if(b.f.stream, b.result, body, NOTHING));
    CHECK_OK(reel_stream_record(b.f.stream, after));
    CHECK_STATUS(reel_event_poll(after, 0), REEL_NOT_READY);
    struct tally tally = tally_since(b.f, start);
    CHECK(tally.hits == 2 && tally.eager_ops == 0);
    lift_barrier(barrier);
    CHECK_EQUAL(result_of(b, AT_ONCE), 5);
    fixture_close(b.f);
}

TEST(a_body_is_taken_as_it_stands_and_the_graph_around_it_can_be_set_and_bound) {
    struct bench b = open_bench();
    reel_buffer selector = new_word(b.f, 4), result = new_word(b.f, 0);
    reel_graph body = countdown(b, b.selector, 1);
    CHECK_OK(reel_graph_set(body, "amount", reel_u32(10)));
    begin_ops(b.f, REPLAYED);
    CHECK_OK(reel_while(b.f.stream, b.selector, body, 100));
    reel_graph loop = end_capture(b.f);
    CHECK_OK(reel_graph_set(body, "amount", reel_u32(7)));
    CHECK_OK(reel_release(body.id));
    hold_up(b.f.stream);
    begin_with(b, AT_ONCE, 3);
    CHECK_OK(reel_graph_launch(b.f.stream, loop));
    CHECK_OK(reel_graph_set(loop, "amount", reel_u32(100)));
    CHECK_OK(reel_graph_bind(loop, b.selector, selector));
    CHECK_OK(reel_graph_bind(loop, b.result, result));
    CHECK_OK(reel_graph_launch(b.f.stream, loop));
    CHECK_EQUAL(read_word(b.f, b.result, 0), 30);
    CHECK_EQUAL(read_word(b.f, result, 0), 400);
    fixture_close(b.f);
}

enum { SIDE = 16, MATRIX_BYTES = 4 * SIDE * SIDE };

/* Draws a matrix, adds its square to a sum, and transforms that. */
static void queue_round(struct bench b, reel_rng rng, reel_buffer matrices) {
    reel_buffer drawn = reel_slice(matrices, 0, MATRIX_BYTES), sum = reel_slice(matrices, MATRIX_BYTES, MATRIX_BYTES);
    reel_gemm_layout product = {.m = SIDE, .n = SIDE, .k = SIDE, .type = REEL_F32};
    reel_fft_layout transform = {.kind = REEL_FFT_FORWARD, .type = REEL_F32, .size = {SIDE * SIDE / 2}};
    CHECK_OK(reel_rng_uniform(b.f.stream, rng, REEL_F32, drawn));
    CHECK_OK(reel_gemm(b.f.stream, &product, 1, drawn, drawn, 1, sum));
    CHECK_OK(reel_fft(b.f.stream, &transform, drawn, sum));
    for (int i = 0; i < 3; i++) add_to(b, b.result, 1);
    add_to(b, b.selector, UINT32_MAX);
}

TEST(a_body_with_gemm_fft_random_numbers_and_early_starts_gives_the_eager_bits) {
    enum { ROUNDS = 6 };
    struct bench b = open_bench();
    reel_buffer matrices = fixture_buffer(b.f, NULL, 2 * MATRIX_BYTES);
    reel_rng rng;
    CHECK_OK(reel_rng_create(b.f.device, 3, &rng));
    for (int round = 0; round < ROUNDS; round++) queue_round(b, rng, matrices);
    void *wanted = downloaded(b.f, matrices);
    begin_ops(b.f, REPLAYED);
    queue_round(b, rng, matrices);
    reel_graph body = end_capture(b.f);
    IN_EVERY_WAY(way) {
        begin_with(b, way, ROUNDS);
        CHECK_OK(reel_rng_seek(b.f.stream, rng, 3, 0));
        CHECK_OK(reel_fill(b.f.stream, matrices, reel_f32(0)));
        CHECK_OK(reel_while(b.f.stream, b.selector, body, 100));
        CHECK_EQUAL(result_of(b, way), 3 * ROUNDS);
        CHECK(holds(b.f, matrices, wanted));
    }
    begin_ops(b.f, REPLAYED);
    CHECK_OK(reel_while(b.f.stream, b.selector, body, 100));
    size_t early_starts = fixture_graph_info(end_capture(b.f)).early_starts;
    CHECK_EQUAL(early_starts > 0, b.f.is_gpu && fixture_info(b.f).compute_capability >= 90);
    free(wanted);
    fixture_close(b.f);
}

TEST(a_bad_selector_or_body_is_refused) {
    struct bench b = open_bench();
    reel_buffer pair = fixture_buffer(b.f, NULL, 8);
    reel_graph good = adder(b, 1);
    begin_ops(b.f, REPLAYED);
    hold_up(b.f.stream);
    reel_graph calls = end_capture(b.f);
    begin_ops(b.f, REPLAYED);
    CHECK_OK(reel_span_begin(b.f.stream, "span"));
    CHECK_OK(reel_span_end(b.f.stream));
    reel_graph spans = end_capture(b.f);
    CHECK_FAILS(reel_if(b.f.stream, reel_slice(pair, 0, 3), NOTHING, good), REEL_INVALID, "selector needs 4 bytes");
    CHECK_FAILS(reel_if(b.f.stream, reel_slice(pair, 2, 4), NOTHING, good), REEL_INVALID,
                "the selector, a slice of a buffer, must be aligned to 4");
    CHECK_FAILS(reel_if(b.f.stream, pair, calls, good), REEL_INVALID, "no host call", "reel_call");
    CHECK_FAILS(reel_while(b.f.stream, pair, spans, 1), REEL_INVALID, "reel_span_begin");
    CHECK_OK(reel_release(calls.id));
    CHECK_STATUS(reel_switch(b.f.stream, pair, (reel_graph[]){good, calls}, 2), REEL_STALE);
    CHECK_EQUAL(result_of(b, AT_ONCE), 0);
    fixture_close(b.f);
}
