/* Waiters are served in turn. In most of these tests some threads loop on streams that are held up, until each waits
 * for room. Then one more thread makes a call, and the device counts the later calls that took effect before it. */
#include "conformance/contention/gate.h"

/* A looping thread is in one call when the late one comes, and that call may go first. One more is allowed. */
enum { MOST_OVERTAKERS = 2, MAX_LOOPS = 3, LONG_RUN = 30000 };

struct contest;

/* Each of its ops adds one to `count`, until `flag` or the graph's value is no longer 0. */
struct loop {
    struct contest *contest;
    reel_stream stream;
    reel_buffer count;
    reel_graph graph; /* of one such op */
    struct gate gate;
    struct worker worker;
};

struct contest {
    struct fixture f;
    struct kernels kernels;
    reel_buffer flag, one, snapshot;
    reel_kernel affine;
    reel_stream late_stream;
    struct loop loops[MAX_LOOPS];
    size_t loop_count;
};

static void count_once(void *user) {
    struct loop *loop = user;
    CHECK_OK(REEL_LAUNCH(loop->stream, loop->contest->kernels.count_if_zero, ONE_THREAD, reel_inout(loop->count),
                         reel_in(loop->contest->flag), reel_named("value", reel_u32(0))));
}

static void count_in_a_step(void *user) {
    struct loop *loop = user;
    CHECK_OK(reel_step_begin(loop->stream));
    count_once(loop);
    CHECK_OK(reel_step_end(loop->stream));
}

static void replay(void *user) {
    struct loop *loop = user;
    CHECK_OK(reel_graph_launch(loop->stream, loop->graph));
}

static void open_contest(struct contest *c, size_t loop_count) {
    *c = (struct contest){.f = fixture_open(), .loop_count = loop_count};
    c->kernels = load_kernels(c->f);
    c->flag = new_word(c->f, 0), c->one = new_word(c->f, 1), c->snapshot = new_word(c->f, 0);
    c->late_stream = c->f.stream;
    for (struct loop *loop = c->loops; loop < c->loops + loop_count; loop++) {
        *loop = (struct loop){.contest = c, .stream = beside(c->f).stream, .count = host_buffer(c->f, 4)};
        loop->gate = new_gate(c->f, c->kernels);
        CHECK_OK(reel_capture_begin(loop->stream, NULL));
        count_once(loop);
        CHECK_OK(reel_capture_end(loop->stream, &loop->graph));
        CHECK_OK(reel_graph_upload(loop->stream, loop->graph));
    }
    CHECK_OK(reel_device_sync(c->f.device));
}

static void fill_up_the_streams(struct contest *c, void (*round)(void *)) {
    for (size_t i = 0; i < c->loop_count; i++) shut_gate(c->loops[i].gate, c->loops[i].stream);
    for (size_t i = 0; i < c->loop_count; i++) start_until_blocked(&c->loops[i].worker, round, &c->loops[i], LONG_RUN);
}

/* The gates open one by one, so that the first loop has every chance to overtake while the late call still waits for
 * the others. Gives each loop's number of calls that had returned when the late call was waiting. */
static void run_contest(struct contest *c, void (*round)(void *), void (*late_call)(void *), size_t *out_earlier) {
    struct worker late;
    fill_up_the_streams(c, round);
    start_until_blocked(&late, late_call, c, 1);
    for (size_t i = 0; i < c->loop_count; i++) out_earlier[i] = c->loops[i].worker.rounds;
    for (size_t i = 0; i < c->loop_count; i++) {
        open_gate(c->loops[i].gate);
        await_blocked(&c->loops[i].worker);
    }
    join_worker(&late);
    for (size_t i = 0; i < c->loop_count; i++) stop_worker(&c->loops[i].worker);
}

static void check_overtakers(size_t counted, size_t earlier) {
    CHECK_THAT(counted <= earlier + MOST_OVERTAKERS, "%zu later calls overtook the one that waited", counted - earlier);
}

static void check_the_counts_stop(struct contest *c, void (*round)(void *), void (*late_call)(void *)) {
    size_t earlier[MAX_LOOPS] = {0};
    run_contest(c, round, late_call, earlier);
    for (size_t i = 0; i < c->loop_count; i++) check_overtakers(read_word(c->f, c->loops[i].count, 0), earlier[i]);
    fixture_close(c->f);
}

static void write_the_flag(void *user) {
    struct contest *c = user;
    CHECK_OK(reel_fill(c->late_stream, c->flag, reel_u32(1)));
}

static void set_the_value(void *user) {
    CHECK_OK(reel_graph_set(((struct contest *)user)->loops[0].graph, "value", reel_u32(1)));
}

static void bind_the_flag(void *user) {
    struct contest *c = user;
    CHECK_OK(reel_graph_bind(c->loops[0].graph, c->flag, c->one));
}

TEST(a_writer_goes_before_later_readers) {
    struct contest c;
    open_contest(&c, MAX_LOOPS);
    check_the_counts_stop(&c, count_once, write_the_flag);
}

TEST(a_writer_goes_before_later_steps_that_read) {
    struct contest c;
    open_contest(&c, 2);
    check_the_counts_stop(&c, count_in_a_step, write_the_flag);
}

TEST(a_writer_goes_before_later_launches_that_read) {
    struct contest c;
    open_contest(&c, 2);
    check_the_counts_stop(&c, replay, write_the_flag);
}

TEST(a_thread_goes_before_later_calls_on_its_stream) {
    struct contest c;
    open_contest(&c, 1);
    c.late_stream = c.loops[0].stream;
    check_the_counts_stop(&c, count_once, write_the_flag);
}

TEST(a_set_goes_before_the_later_launches_of_a_replay_loop) {
    struct contest c;
    open_contest(&c, 1);
    check_the_counts_stop(&c, replay, set_the_value);
}

TEST(a_bind_goes_before_the_later_launches_of_a_replay_loop) {
    struct contest c;
    open_contest(&c, 1);
    check_the_counts_stop(&c, replay, bind_the_flag);
}

/* It copies the first loop's count, but has to wait for the second loop's as well. */
static void copy_the_count(void *user) {
    struct contest *c = user;
    CHECK_OK(REEL_LAUNCH(c->late_stream, c->affine, ONE_THREAD, reel_out(c->snapshot), reel_in(c->loops[0].count),
                         reel_u32(1), reel_u32(0), reel_u32(1), reel_also(reel_in(c->loops[1].count))));
}

TEST(a_reader_goes_before_later_writers) {
    struct contest c;
    size_t earlier[MAX_LOOPS] = {0};
    open_contest(&c, 2);
    c.affine = basic_kernel(c.f, "affine");
    copy_the_count(&c); /* a first launch may wait for the whole GPU */
    CHECK_OK(reel_device_sync(c.f.device));
    run_contest(&c, count_once, copy_the_count, earlier);
    check_overtakers(read_word(c.f, c.snapshot, 0), earlier[0]);
    fixture_close(c.f);
}

static void launch_too(void *user) {
    struct contest *c = user;
    CHECK_OK(reel_graph_launch(c->late_stream, c->loops[0].graph));
}

/* The late launch lies behind a gate of its own. Launches of one graph run one after another, so those that run while
 * that gate is shut have gone before it. */
TEST(a_launch_goes_before_the_later_launches_of_a_replay_loop) {
    struct contest c;
    struct worker late;
    open_contest(&c, 1);
    struct loop *loop = &c.loops[0];
    struct gate late_gate = new_gate(c.f, c.kernels);
    uint32_t *count = address_of(loop->count);
    shut_gate(late_gate, c.late_stream);
    fill_up_the_streams(&c, replay);
    size_t surely_earlier = loop->worker.rounds;
    start_until_blocked(&late, launch_too, &c, 1);
    size_t earlier = loop->worker.rounds;
    open_gate(loop->gate);
    while (__atomic_load_n(count, __ATOMIC_ACQUIRE) < surely_earlier) usleep(1000);
    await_blocked(&loop->worker);
    check_overtakers(__atomic_load_n(count, __ATOMIC_ACQUIRE), earlier);
    open_gate(late_gate);
    join_worker(&late);
    stop_worker(&loop->worker);
    fixture_close(c.f);
}

struct waiter {
    struct contest *contest;
    reel_stream stream;
    uint32_t digit;
    struct worker worker;
};

static void append_own_digit(void *user) {
    struct waiter *waiter = user;
    CHECK_OK(REEL_LAUNCH(waiter->stream, waiter->contest->kernels.append_digit, ONE_THREAD,
                         reel_inout(waiter->contest->flag), reel_u32(waiter->digit)));
}

static void check_order_of_arrival(bool share_the_stream) {
    struct contest c;
    struct waiter waiters[6];
    open_contest(&c, 1);
    for (uint32_t i = 0; i < COUNT_OF(waiters); i++)
        waiters[i] = (struct waiter){
            .contest = &c, .stream = share_the_stream ? c.loops[0].stream : beside(c.f).stream, .digit = i + 1};
    fill_up_the_streams(&c, count_once);
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        start_until_blocked(&waiters[i].worker, append_own_digit, &waiters[i], 1);
    open_gate(c.loops[0].gate);
    stop_worker(&c.loops[0].worker);
    for (size_t i = 0; i < COUNT_OF(waiters); i++) join_worker(&waiters[i].worker);
    CHECK_EQUAL(read_word(c.f, c.flag, 0), 123456);
    fixture_close(c.f);
}

TEST(threads_that_wait_for_a_stream_go_in_the_order_in_which_they_came) {
    check_order_of_arrival(true);
}

TEST(threads_that_wait_for_a_buffer_go_in_the_order_in_which_they_came) {
    check_order_of_arrival(false);
}

TEST(syncs_return_beside_loops_that_never_pause) {
    struct contest c;
    open_contest(&c, 2);
    reel_event event = new_event(c.f, 0);
    start_worker(&c.loops[0].worker, replay, &c.loops[0], UNTIL_STOPPED);
    start_worker(&c.loops[1].worker, count_once, &c.loops[1], UNTIL_STOPPED);
    for (size_t i = 0; i < c.loop_count; i++) {
        while (c.loops[i].worker.rounds < 100) usleep(1000);
        size_t earlier = c.loops[i].worker.rounds;
        CHECK_RETURNS(reel_stream_sync(c.loops[i].stream));
        CHECK(__atomic_load_n((uint32_t *)address_of(c.loops[i].count), __ATOMIC_ACQUIRE) >= earlier);
        CHECK_RETURNS(reel_stream_record(c.loops[i].stream, event));
        CHECK_RETURNS(reel_event_sync(event));
        CHECK_RETURNS(reel_device_sync(c.f.device));
    }
    for (size_t i = 0; i < c.loop_count; i++) stop_worker(&c.loops[i].worker);
    fixture_close(c.f);
}
