/* Steps that are long enough to be launched in parts. */
#include "conformance/rounds.h"

enum { LONG = 300, PARTS = 5 }; /* a line of that many ops is cut after 16, 32, 64 and 128 */

struct line {
    struct fixture f;
    reel_kernel affine;
    reel_buffer word;
    uint32_t wanted;
};

static struct line new_line(struct fixture f) {
    return (struct line){f, basic_kernel(f, "affine"), new_word(f, 1), 1};
}

/* No two of these ops commute. */
static void extend(struct line *line, uint32_t ops, uint32_t position) {
    for (uint32_t i = 0; i < ops; i++) {
        uint32_t add = i % 4 ? i : position;
        CHECK_OK(launch_affine(line->f.stream, line->affine, line->word, line->word, 3, add));
        line->wanted = line->wanted * 3 + add;
    }
}

static void run_round(struct line *line, uint32_t ops, uint32_t position) {
    CHECK_OK(reel_step_begin(line->f.stream));
    extend(line, ops, position);
    CHECK_OK(reel_step_end(line->f.stream));
    CHECK_EQUAL(read_word(line->f, line->word, 0), line->wanted);
}

static uint64_t launches_of_round(struct line *line, uint32_t ops) {
    struct tally start = tally_now(line->f);
    run_round(line, ops, 0);
    return tally_since(line->f, start).launches;
}

TEST(the_head_of_a_long_step_is_launched_while_its_tail_is_recorded) {
    struct line line = new_line(fixture_open());
    struct tally start = tally_now(line.f);
    for (uint32_t round = 0; round < 6; round++) run_round(&line, LONG, round);
    struct tally tally = tally_since(line.f, start);
    CHECK(tally.builds == PARTS && tally.hits == 4 && tally.rebuilds == 0 && tally.patches == 4 * LONG / 4);
    start = tally_now(line.f);
    CHECK_OK(reel_step_begin(line.f.stream));
    for (uint32_t head = 0, recorded = 0; head < PARTS - 1; head++) {
        uint32_t end = 16U << head;
        extend(&line, end - recorded - 1, 0);
        CHECK_EQUAL(tally_since(line.f, start).launches, head);
        extend(&line, 1, 0);
        CHECK_EQUAL(tally_since(line.f, start).launches, head + 1);
        recorded = end;
    }
    extend(&line, LONG - 128, 0);
    CHECK_EQUAL(tally_since(line.f, start).launches, PARTS - 1);
    CHECK_OK(reel_step_end(line.f.stream));
    CHECK_EQUAL(read_word(line.f, line.word, 0), line.wanted);
    fixture_close(line.f);
}

/* The last part is as long as the one before it. */
TEST(parts_with_one_structure_have_a_graph_each) {
    enum { OPS = 256 + 128 };
    struct line line = new_line(fixture_open());
    for (uint32_t round = 0; round < 3; round++) run_round(&line, OPS, round);
    struct tally start = tally_now(line.f);
    run_round(&line, OPS, 3);
    struct tally tally = tally_since(line.f, start);
    CHECK(tally.launches == PARTS + 1 && tally.builds == 0 && tally.patches == OPS / 4);
    fixture_close(line.f);
}

TEST(a_short_step_stays_whole) {
    struct line line = new_line(fixture_open());
    run_round(&line, 255, 0);
    CHECK_EQUAL(launches_of_round(&line, 255), 1);
    fixture_close(line.f);
}

TEST(a_step_is_not_cut_across_its_branches) {
    struct line first = new_line(fixture_open()), second = new_line(first.f);
    struct tally start = tally_now(first.f);
    for (int round = 0; round < 3; round++) {
        CHECK_OK(reel_step_begin(first.f.stream));
        extend(&first, LONG, 0);
        extend(&second, LONG, 0);
        CHECK_OK(reel_step_end(first.f.stream));
    }
    CHECK_EQUAL(tally_since(first.f, start).launches, 2);
    CHECK_EQUAL(read_word(first.f, second.word, 0), second.wanted);
    fixture_close(first.f);
}

TEST(steps_that_begin_alike_and_end_anywhere_take_turns) {
    static const uint32_t lengths[] = {LONG, 5, 16, 32, 50, LONG + 1, 700, 128};
    struct line line = new_line(fixture_open());
    struct tally start = {0};
    for (uint32_t round = 0; round < 4; round++) {
        start = tally_now(line.f);
        for (size_t i = 0; i < COUNT_OF(lengths); i++) run_round(&line, lengths[i], round);
    }
    struct tally tally = tally_since(line.f, start);
    CHECK(tally.builds == 0 && tally.hits == COUNT_OF(lengths));
    fixture_close(line.f);
}

TEST(a_long_graph_in_a_step_runs_in_parts_with_its_latest_values) {
    struct line line = new_line(fixture_open());
    begin_ops(line.f, REPLAYED);
    for (int i = 0; i < LONG; i++)
        CHECK_OK(REEL_LAUNCH(line.f.stream, line.affine, ONE_THREAD, reel_out(line.word), reel_in(line.word),
                             reel_u32(1), reel_named("add", reel_u32(0)), reel_u32(1)));
    reel_graph graph = end_capture(line.f);
    struct tally start = tally_now(line.f);
    for (uint32_t add = 1; add <= 4; add++) {
        CHECK_OK(reel_graph_set(graph, "add", reel_u32(add)));
        CHECK_OK(reel_step_begin(line.f.stream));
        CHECK_OK(reel_graph_launch(line.f.stream, graph));
        CHECK_OK(reel_step_end(line.f.stream));
    }
    CHECK_EQUAL(read_word(line.f, line.word, 0), 1 + 10 * LONG);
    CHECK_EQUAL(tally_since(line.f, start).launches, 3 * PARTS);
    fixture_close(line.f);
}

TEST(steps_of_many_lengths_share_the_parts_of_a_graph_that_they_launch) {
    struct line line = new_line(fixture_open());
    begin_ops(line.f, REPLAYED);
    extend(&line, LONG, 0);
    reel_graph graph = end_capture(line.f);
    struct tally start = tally_now(line.f);
    for (uint32_t tail = 0; tail < 16; tail++) {
        CHECK_OK(reel_step_begin(line.f.stream));
        CHECK_OK(reel_graph_launch(line.f.stream, graph));
        extend(&line, tail, 0);
        CHECK_OK(reel_step_end(line.f.stream));
    }
    CHECK_EQUAL(tally_since(line.f, start).builds, PARTS - 1);
    fixture_close(line.f);
}

TEST(the_parts_keep_the_order_with_other_streams_and_a_span_covers_them_all) {
    struct line line = new_line(fixture_open());
    struct fixture other = beside(line.f);
    reel_span_stats stats;
    for (uint32_t round = 0; round < 5; round++) {
        hold_up(other.stream);
        CHECK_OK(reel_fill(other.stream, line.word, reel_u32(line.wanted = round)));
        CHECK_OK(reel_step_begin(line.f.stream));
        CHECK_OK(reel_span_begin(line.f.stream, "token"));
        extend(&line, LONG, round);
        CHECK_OK(reel_span_end(line.f.stream));
        CHECK_OK(reel_step_end(line.f.stream));
        CHECK_EQUAL(read_word(other, line.word, 0), line.wanted);
    }
    CHECK_OK(reel_device_sync(line.f.device));
    CHECK_OK(reel_span_get_stats(line.f.device, "token", &stats));
    CHECK(stats.count == 5 && stats.dropped == 0);
    fixture_close(line.f);
}

TEST(scratch_has_the_same_addresses_in_each_round_of_a_step_in_parts) {
    struct line line = new_line(fixture_open());
    struct tally start = {0};
    for (int round = 0; round < 6; round++) {
        start = tally_now(line.f);
        CHECK_OK(reel_step_begin(line.f.stream));
        for (int i = 0; i < LONG / 2; i++) {
            reel_buffer scratch = new_scratch(line.f.stream, 4);
            CHECK_OK(launch_affine(line.f.stream, line.affine, scratch, line.word, 1, 1));
            CHECK_OK(launch_affine(line.f.stream, line.affine, line.word, scratch, 1, 0));
            CHECK_OK(reel_release(scratch.id));
        }
        CHECK_OK(reel_step_end(line.f.stream));
    }
    struct tally tally = tally_since(line.f, start);
    CHECK(tally.launches == PARTS && tally.patches == 0 && tally.hits == 1);
    CHECK_EQUAL(read_word(line.f, line.word, 0), 1 + 6 * LONG / 2);
    fixture_close(line.f);
}

TEST(a_failure_behind_the_heads_sticks_and_the_ops_before_it_run) {
    struct line line = new_line(fixture_open());
    for (int round = 0; round < 3; round++) run_round(&line, LONG, 0);
    CHECK_OK(reel_step_begin(line.f.stream));
    extend(&line, 100, 0);
    CHECK_STATUS(reel_copy(line.f.stream, line.word, (reel_buffer){0}), REEL_INVALID);
    CHECK_FAILS(reel_step_end(line.f.stream), REEL_INVALID, "op 101 (reel_copy) failed");
    CHECK_EQUAL(read_word(line.f, line.word, 0), line.wanted);
    CHECK_EQUAL(launches_of_round(&line, LONG), PARTS);
    fixture_close(line.f);
}
