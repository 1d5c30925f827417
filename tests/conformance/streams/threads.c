/* Streams that several threads use, and the backlog that holds a thread back. */
#include "conformance/streams/meet.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_t start_thread(void *(*work)(void *user), void *user) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, user) == 0);
    return thread;
}

static void join_thread(pthread_t thread) {
    CHECK(pthread_join(thread, NULL) == 0);
}

struct churn {
    struct fixture f;
    atomic_bool stop;
};

static void *allocate_copy_and_free(void *user) {
    struct churn *churn = user;
    for (uint32_t round = 0; round < 20 || !churn->stop; round++) {
        reel_buffer from = new_word(churn->f, round), to = fixture_buffer(churn->f, NULL, 4096 << round % 8);
        CHECK_OK(reel_copy(churn->f.stream, word_of(to, 9), from));
        CHECK_OK(reel_release(from.id));
        CHECK_EQUAL(read_word(churn->f, to, 9), round);
        CHECK_OK(reel_release(to.id));
    }
    return NULL;
}

TEST(one_thread_records_while_another_allocates_copies_and_frees) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = new_word(f, 0);
    struct churn churn = {beside(f), false};
    pthread_t thread = start_thread(allocate_copy_and_free, &churn);
    uint32_t wanted = 0;
    for (uint32_t round = 0; round < 1000; round++) {
        begin_ops(f, REPLAYED);
        CHECK_OK(launch_affine(f.stream, affine, word, word, 3, round));
        CHECK_OK(launch_affine(f.stream, affine, word, word, 5, 1));
        end_ops(f, REPLAYED);
        wanted = (wanted * 3 + round) * 5 + 1;
    }
    churn.stop = true;
    join_thread(thread);
    CHECK_EQUAL(read_word(f, word, 0), wanted);
    fixture_close(f);
}

struct kit {
    struct fixture f;
    reel_module module;
    reel_buffer word;
    reel_event event;
    reel_graph graph;
};

static void *make_kit(void *user) {
    struct kit *kit = user;
    kit->f = beside(kit->f);
    kit->module = basic_module(kit->f);
    kit->word = new_word(kit->f, 4);
    kit->event = new_event(kit->f, 0);
    begin_ops(kit->f, REPLAYED);
    CHECK_OK(launch_affine(kit->f.stream, fixture_kernel(kit->module, "affine"), kit->word, kit->word, 10, 2));
    return NULL;
}

static void *use_kit(void *user) {
    struct kit *kit = user;
    kit->graph = end_capture(kit->f);
    CHECK_OK(reel_graph_launch(kit->f.stream, kit->graph));
    CHECK_OK(reel_stream_record(kit->f.stream, kit->event));
    CHECK_OK(reel_step_begin(kit->f.stream));
    CHECK_OK(reel_graph_launch(kit->f.stream, kit->graph));
    return NULL;
}

static void *release_kit(void *user) {
    const struct kit *kit = user;
    const uint64_t ids[] = {kit->module.id, kit->f.stream.id, kit->word.id, kit->event.id, kit->graph.id};
    CHECK_OK(reel_step_end(kit->f.stream));
    CHECK_OK(reel_event_sync(kit->event));
    CHECK_EQUAL(read_word(kit->f, kit->word, 0), 422);
    for (size_t i = 0; i < COUNT_OF(ids); i++) CHECK_OK(reel_release(ids[i]));
    return NULL;
}

TEST(objects_an_open_capture_and_an_open_step_pass_from_thread_to_thread) {
    struct fixture f = fixture_open();
    size_t before = settled_info(f).live_objects;
    struct kit kit = {.f = f};
    join_thread(start_thread(make_kit, &kit));
    join_thread(start_thread(use_kit, &kit));
    join_thread(start_thread(release_kit, &kit));
    CHECK_EQUAL(settled_info(f).live_objects, before);
    fixture_close(f);
}

enum { COUNTERS = 4, COUNTS = 300 };

struct counter {
    struct fixture f;
    reel_kernel affine;
    reel_buffer words[2];
    reel_graph graph; /* adds 1 to the second word */
};

static void *count_up(void *user) {
    const struct counter *counter = user;
    struct fixture f = beside(counter->f);
    for (uint32_t i = 0; i < COUNTS; i++) {
        bool in_step = i % 3;
        if (in_step) CHECK_OK(reel_step_begin(f.stream));
        CHECK_OK(launch_affine(f.stream, counter->affine, counter->words[0], counter->words[0], 1, 1));
        CHECK_OK(reel_graph_set(counter->graph, "unused", reel_u32(i)));
        CHECK_OK(reel_graph_launch(f.stream, counter->graph));
        if (i % 50 == 1) CHECK(read_word(f, counter->words[1], 0) > i);
        if (in_step) CHECK_OK(reel_step_end(f.stream));
    }
    CHECK_OK(reel_release(f.stream.id));
    return NULL;
}

TEST(threads_with_their_own_streams_lose_no_update_of_a_shared_buffer) {
    struct fixture f = fixture_open();
    struct counter counter = {f, basic_kernel(f, "affine"), {new_word(f, 0), new_word(f, 0)}, {0}};
    pthread_t threads[COUNTERS];
    begin_ops(f, REPLAYED);
    CHECK_OK(launch_affine(f.stream, counter.affine, counter.words[1], counter.words[1], 1, 1));
    CHECK_OK(reel_fill(f.stream, fixture_buffer(f, NULL, 4), reel_named("unused", reel_u32(0))));
    counter.graph = end_capture(f);
    for (size_t i = 0; i < COUNTERS; i++) threads[i] = start_thread(count_up, &counter);
    for (size_t i = 0; i < COUNTERS; i++) join_thread(threads[i]);
    for (size_t i = 0; i < 2; i++) CHECK_EQUAL(read_word(f, counter.words[i], 0), COUNTERS * COUNTS);
    fixture_close(f);
}

/* A thread that uploads to a stream that stands still, until the backlog holds it back. */
struct flood {
    reel_buffer to;
    uint32_t total;
    bool in_step;
    reel_stream stream;
    struct meeting meeting;
    pthread_t thread;
    _Atomic uint32_t queued;
};

/* Each upload begins with its number. */
static void *upload_all(void *user) {
    struct flood *flood = user;
    uint32_t *words = allocate(flood->to.size);
    reel_status status = flood->in_step ? reel_step_begin(flood->stream) : REEL_OK;
    while (status == REEL_OK && flood->queued < flood->total) {
        words[0] = flood->queued + 1;
        status = reel_upload(flood->stream, flood->to, words, flood->to.size);
        flood->queued += status == REEL_OK;
    }
    if (status == REEL_OK && flood->in_step) status = reel_step_end(flood->stream);
    if (status != REEL_STALE) CHECK_OK(status);
    free(words);
    return NULL;
}

/* A slow machine can only make the flood seem to stop sooner. */
static void begin_flood(struct fixture f, struct flood *flood) {
    uint32_t queued;
    flood->stream = f.stream;
    flood->meeting = arrange_meeting(f);
    flood->meeting.patience *= 4;
    CHECK_OK(attend(f.stream, &flood->meeting, 0, 2, new_word(f, 0)));
    flood->thread = start_thread(upload_all, flood);
    do {
        queued = flood->queued;
        usleep(50000);
    } while (queued != flood->queued);
    CHECK_THAT(queued < flood->total, "all %u uploads were taken", flood->total);
}

/* Checks that the stream stood still until now, and that no upload was lost. */
static void end_flood(struct fixture reader, struct flood *flood) {
    lift_barrier(&flood->meeting.flags[1]);
    join_thread(flood->thread);
    CHECK(all_met(reader, &flood->meeting, 1));
    CHECK_EQUAL(read_word(reader, flood->to, 0), flood->queued);
}

static void check_that_a_flood_stops(size_t size, uint32_t total, bool in_step) {
    struct fixture f = fixture_open(), other = beside(f);
    struct flood flood = {.to = fixture_buffer(f, NULL, size), .total = total, .in_step = in_step};
    reel_buffer word = new_word(other, total);
    begin_flood(f, &flood);
    if (!f.is_gpu) CHECK_EQUAL(read_word(other, word, 0), total); /* the thread waits without the device's lock */
    end_flood(f, &flood);
    CHECK_EQUAL(flood.queued, total);
    fixture_close(f);
}

TEST(the_backlog_of_ops_is_bounded) {
    check_that_a_flood_stops(4, 20000, false);
    check_that_a_flood_stops(4, 70000, true);
}

TEST(the_backlog_of_staged_bytes_is_bounded) {
    check_that_a_flood_stops(4 << 20, 20, false);
    check_that_a_flood_stops(4 << 20, 20, true);
}

TEST(releasing_a_stream_does_not_wait_for_a_thread_that_waits_for_room_in_it) {
    struct fixture f = fixture_open(), flooded = beside(f);
    struct flood flood = {.to = new_word(f, 0), .total = 20000};
    begin_flood(flooded, &flood);
    CHECK_OK(reel_release(flooded.stream.id));
    end_flood(f, &flood);
    fixture_close(f);
}

struct latecomer {
    reel_stream stream;
    reel_buffer buffer;
    reel_status status;
    int visits;
};

static void *download_late(void *user) {
    struct latecomer *late = user;
    late->status = reel_download(late->stream, &(uint32_t){0}, late->buffer, 4);
    return NULL;
}

static reel_status count_visit(void *native_stream, void *const *addresses, void *late) {
    (void)native_stream;
    (void)addresses;
    ((struct latecomer *)late)->visits++;
    return REEL_OK;
}

static void *native_late(void *user) {
    struct latecomer *late = user;
    late->status = reel_native(late->stream, count_visit, late, (reel_arg[]){reel_in(late->buffer)}, 1);
    return NULL;
}

/* The call waits for a flood's upload, and meanwhile a capture begins on its stream. */
static void overtake_with_a_capture(struct fixture f, void *(*work)(void *late), struct latecomer *late) {
    struct flood flood = {.to = new_word(f, 0), .total = 20000};
    *late = (struct latecomer){.stream = beside(f).stream, .buffer = flood.to};
    begin_flood(f, &flood);
    pthread_t thread = start_thread(work, late);
    usleep(50000);
    CHECK_OK(reel_capture_begin(late->stream, NULL));
    end_flood(f, &flood);
    join_thread(thread);
}

TEST(a_download_that_a_capture_overtakes_is_refused) {
    struct fixture f = fixture_open();
    struct latecomer late;
    reel_graph graph;
    overtake_with_a_capture(f, download_late, &late);
    CHECK_STATUS(reel_capture_end(late.stream, &graph), late.status);
    /* If the flood only seemed to have stopped, the download may have come first. */
    CHECK(late.status == REEL_OK ? fixture_graph_info(graph).ops == 0 : late.status == REEL_CAPTURE_FAILED);
    fixture_close(f);
}

TEST(a_native_op_that_a_capture_overtakes_still_runs_its_body_once) {
    struct fixture f = fixture_open();
    struct latecomer late;
    fixture_need_gpu(f);
    overtake_with_a_capture(f, native_late, &late);
    CHECK_OK(reel_capture_end(late.stream, &(reel_graph){0}));
    CHECK_OK(late.status);
    CHECK_EQUAL(late.visits, 1);
    fixture_close(f);
}
