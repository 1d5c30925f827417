/* The search accepts the histories that have a legal order, and no others. These tests need no device. */
#include "support/test.h"
#include "threaded/search.h"

enum { X, Y, SIMULATED_PROGRAMS = 100 };

static struct history history;

static void begin_history(void) {
    memset(&history, 0, sizeof history);
    history.graphs[0] = (struct graph_layout){.to = Y, .from = X};
}

/* The value of a read is what it saw, and its buffer is the one that it read. */
static struct call *add(unsigned thread, unsigned began, unsigned returned, enum kind kind, unsigned buffer,
                        uint32_t value) {
    struct call *call = &history.threads[thread].calls[history.threads[thread].count++];
    call->kind = kind;
    call->began = began;
    call->returned = returned;
    if (is_read(call))
        call->from = buffer, call->seen = call->also_seen = value;
    else
        call->to = buffer, call->value = value;
    return call;
}

static enum verdict verdict(void) {
    const struct call *read;
    return search_for_order(&history, MAX_SEARCH_STATES, &read);
}

static enum verdict verdict_if_it_saw(struct call *read, uint32_t value) {
    read->seen = read->also_seen = value;
    return verdict();
}

TEST(a_read_beside_a_write_sees_all_of_it_or_none) {
    begin_history();
    add(0, 1, 4, FILL, X, 7);
    struct call *read = add(1, 2, 3, DOWNLOAD, X, 0);
    CHECK_EQUAL(verdict_if_it_saw(read, 0), LEGAL);
    CHECK_EQUAL(verdict_if_it_saw(read, 8), ILLEGAL);
    CHECK_EQUAL(verdict_if_it_saw(read, 7), LEGAL);
    read->also_seen = 0;
    CHECK_EQUAL(verdict(), ILLEGAL);
}

TEST(a_kernel_that_saw_half_an_upload_is_rejected) {
    begin_history();
    add(0, 1, 4, UPLOAD, X, 7);
    add(1, 2, 3, MIX, Y, 100)->from = X;
    struct call *read = add(1, 5, 6, DOWNLOAD, Y, 0);
    CHECK_EQUAL(verdict_if_it_saw(read, 100), LEGAL);
    CHECK_EQUAL(verdict_if_it_saw(read, 121), LEGAL);
    CHECK_EQUAL(verdict_if_it_saw(read, 107), ILLEGAL);
}

TEST(a_call_that_returned_before_another_began_comes_first) {
    const struct call *blamed;
    begin_history();
    struct call *first = add(0, 1, 2, MIX, X, 1);
    first->from = add(1, 3, 5, MIX, X, 2)->from = Y;
    struct call *read = add(2, 6, 7, DOWNLOAD, X, 0);
    CHECK_EQUAL(verdict_if_it_saw(read, 5 * 1 + 2), LEGAL);
    CHECK_EQUAL(verdict_if_it_saw(read, 5 * 2 + 1), ILLEGAL);
    CHECK(search_for_order(&history, MAX_SEARCH_STATES, &blamed) == ILLEGAL && blamed == read);
    first->returned = 4;
    CHECK_EQUAL(verdict(), LEGAL);
}

TEST(a_write_that_one_read_has_seen_is_seen_by_later_ones) {
    begin_history();
    add(0, 1, 6, FILL, X, 7);
    add(1, 2, 3, DOWNLOAD, X, 7);
    struct call *later = add(2, 4, 5, DOWNLOAD, X, 0);
    CHECK_EQUAL(verdict_if_it_saw(later, 7), LEGAL);
    CHECK_EQUAL(verdict_if_it_saw(later, 0), ILLEGAL);
}

/* A launch with the value v, while X holds x, leaves 3 (3 x + v) + v in Y. */
TEST(a_launch_takes_its_value_and_its_buffers_at_one_moment) {
    begin_history();
    add(0, 1, 6, LAUNCH, 0, 0);
    add(1, 2, 3, SET, 0, 1);
    add(1, 4, 5, FILL, X, 10);
    struct call *read = add(1, 7, 8, DOWNLOAD, Y, 0);
    CHECK_EQUAL(verdict_if_it_saw(read, 0), LEGAL);
    CHECK_EQUAL(verdict_if_it_saw(read, 4), LEGAL);
    CHECK_EQUAL(verdict_if_it_saw(read, 94), LEGAL);
    CHECK_EQUAL(verdict_if_it_saw(read, 90), ILLEGAL);
}

/* Runs a program on the model, with all its threads in calls at once. A call begins, takes effect and returns in three
 * moves, and a random thread makes each move. */
static void simulate(uint64_t seed) {
    struct model model = model_at_start();
    unsigned moves[MAX_THREADS + 1] = {0}, ticks = 0, ended = 0;
    history_generate(seed, &history);
    for (uint64_t random = seed; ended <= history.thread_count;) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        unsigned thread = ended < history.thread_count ? (unsigned)(random >> 33) % MAX_THREADS : FINAL_THREAD;
        unsigned move = moves[thread], all_moves = 3 * history.threads[thread].count;
        if (move == all_moves) continue;
        struct call *call = &history.threads[thread].calls[move / 3];
        if (move % 3 == 0) call->began = ++ticks;
        if (move % 3 == 1) model_apply(&model, &history, call);
        if (move % 3 == 1 && is_read(call)) call->seen = call->also_seen = model.buffers[call->from];
        if (move % 3 == 2) call->returned = ++ticks;
        ended += ++moves[thread] == all_moves;
    }
}

TEST(whole_programs_are_accepted_until_one_read_is_wrong) {
    size_t accepted = 0, rejected = 0;
    for (uint64_t seed = 0; seed < SIMULATED_PROGRAMS; seed++) {
        simulate(seed);
        enum verdict as_run = verdict();
        struct call *read = &history.threads[FINAL_THREAD].calls[0];
        enum verdict falsified = verdict_if_it_saw(read, read->seen ^ 0x55555555);
        CHECK_THAT(as_run != ILLEGAL && falsified != LEGAL, "seed %d has the verdicts %d and %d", (int)seed, as_run,
                   falsified);
        accepted += as_run == LEGAL;
        rejected += falsified == ILLEGAL;
    }
    CHECK_THAT(accepted >= SIMULATED_PROGRAMS * 9 / 10, "only %zu were accepted", accepted);
    CHECK_THAT(rejected >= SIMULATED_PROGRAMS * 9 / 10, "only %zu were rejected", rejected);
}

TEST(a_search_that_reaches_its_bound_is_undecided) {
    const struct call *read;
    simulate(1);
    CHECK_EQUAL(search_for_order(&history, 4, &read), UNDECIDED);
    CHECK_EQUAL(verdict(), LEGAL);
}
