/* Pipelines. */
#include "conformance/observe/watch.h"
#include "conformance/streams/meet.h"

#include <pthread.h>

enum { STAGES = 3, DEPTH = 3, WORDS = 4096, BYTES = 4 * WORDS };

/* What an item needs while it is in flight. */
struct slot {
    reel_buffer on_device, on_host;
};

struct item {
    reel_kernel affine;
    struct slot slot;
    uint32_t value;
    int fails_in, stages_called; /* stages count from 1 */
    bool fails_by_op;
};

struct line {
    struct fixture f;
    reel_pipeline pipeline;
    reel_kernel affine;
    struct slot slots[DEPTH + 1]; /* one more, for the item that the consumer is looking at */
};

static reel_status enter_stage(reel_stream stream, struct item *item) {
    if (++item->stages_called != item->fails_in) return REEL_OK;
    if (!item->fails_by_op) return REEL_IO_FAILED;
    (void)reel_copy(stream, word_of(item->slot.on_device, 0), item->slot.on_host);
    return REEL_OK; /* the failure sticks to the stage's step */
}

static reel_status upload(reel_stream stream, void *user) {
    struct item *item = user;
    uint32_t words[WORDS];
    for (uint32_t i = 0; i < WORDS; i++) words[i] = item->value + i;
    CHECK_OK(reel_upload(stream, item->slot.on_device, words, sizeof words));
    return enter_stage(stream, item);
}

static reel_status compute(reel_stream stream, void *user) {
    struct item *item = user;
    CHECK_OK(launch_affine(stream, item->affine, item->slot.on_device, item->slot.on_device, 3, item->value));
    return enter_stage(stream, item);
}

static reel_status download(reel_stream stream, void *user) {
    struct item *item = user;
    CHECK_OK(reel_copy(stream, item->slot.on_host, item->slot.on_device));
    return enter_stage(stream, item);
}

static reel_pipeline new_pipeline(struct fixture f, const reel_body *stages, size_t count, size_t depth) {
    reel_pipeline pipeline;
    CHECK_OK(reel_pipeline_create(f.device, stages, count, depth, &pipeline));
    return pipeline;
}

static struct line open_line(void) {
    struct fixture f = fixture_open();
    struct line line = {.f = f, .affine = basic_kernel(f, "affine")};
    line.pipeline = new_pipeline(f, (reel_body[]){upload, compute, download}, STAGES, DEPTH);
    for (size_t i = 0; i < COUNT_OF(line.slots); i++)
        line.slots[i] = (struct slot){fixture_buffer(f, NULL, BYTES), host_buffer(f, BYTES)};
    return line;
}

static struct item item_number(const struct line *line, uint32_t number) {
    return (struct item){.affine = line->affine, .slot = line->slots[number % COUNT_OF(line->slots)], .value = number};
}

static void pop_good(const struct line *line, uint32_t number) {
    void *popped;
    CHECK_OK(reel_pipeline_pop(line->pipeline, REEL_FOREVER, &popped));
    const struct item *item = popped;
    const uint32_t *words = address_of(item->slot.on_host);
    CHECK(item->value == number && item->stages_called == STAGES);
    for (uint32_t i = 0; i < WORDS; i++) CHECK_EQUAL(words[i], (number + i) * 3 + number);
}

TEST(results_come_in_order_and_each_stage_runs_as_a_step) {
    enum { ITEMS = 40 };
    struct line line = open_line();
    struct item items[ITEMS];
    for (uint32_t i = 0; i < ITEMS + DEPTH; i++) {
        if (i >= DEPTH) pop_good(&line, i - DEPTH);
        if (i >= ITEMS) continue;
        items[i] = item_number(&line, i);
        CHECK_OK(reel_pipeline_push(line.pipeline, &items[i], 0));
    }
    struct tally tally = tally_now(line.f);
    CHECK_EQUAL(tally.eager_ops, STAGES);
    CHECK_EQUAL(tally.launches, STAGES * (ITEMS - 1));
    fixture_close(line.f);
}

TEST(depth_holds_a_push_back_until_an_item_is_popped) {
    struct line line = open_line();
    struct item items[DEPTH + 1];
    void *popped = items;
    CHECK_FAILS(reel_pipeline_pop(line.pipeline, 1000000, &popped), REEL_NOT_READY, "0 of 3 items");
    CHECK(!popped);
    for (uint32_t i = 0; i <= DEPTH; i++) items[i] = item_number(&line, i);
    for (uint32_t i = 0; i < DEPTH; i++) CHECK_OK(reel_pipeline_push(line.pipeline, &items[i], 0));
    CHECK_OK(reel_device_sync(line.f.device));
    CHECK_FAILS(reel_pipeline_push(line.pipeline, &items[DEPTH], 0), REEL_NOT_READY, "3 of 3 items");
    CHECK_STATUS(reel_pipeline_push(line.pipeline, &items[DEPTH], 1000000), REEL_NOT_READY);
    CHECK_EQUAL(items[DEPTH].stages_called, 0);
    pop_good(&line, 0);
    CHECK_OK(reel_pipeline_push(line.pipeline, &items[DEPTH], 0));
    for (uint32_t i = 1; i <= DEPTH; i++) pop_good(&line, i);
    fixture_close(line.f);
}

TEST(a_failed_item_skips_the_later_stages_and_harms_no_other) {
    struct line line = open_line();
    for (uint32_t round = 0; round < 2 * STAGES; round++) {
        struct item items[DEPTH], *bad = &items[1];
        void *popped;
        for (uint32_t i = 0; i < DEPTH; i++) items[i] = item_number(&line, round * DEPTH + i);
        bad->fails_in = 1 + (int)round / 2;
        bad->fails_by_op = round % 2;
        for (uint32_t i = 0; i < DEPTH; i++) CHECK_OK(reel_pipeline_push(line.pipeline, &items[i], 0));
        pop_good(&line, items[0].value);
        CHECK_FAILS(reel_pipeline_pop(line.pipeline, REEL_FOREVER, &popped),
                    bad->fails_by_op ? REEL_INVALID : REEL_IO_FAILED, numeral("stage ", bad->fails_in).text,
                    bad->fails_by_op ? "the sizes must be equal" : "returned REEL_IO_FAILED");
        CHECK(popped == bad && bad->stages_called == bad->fails_in);
        pop_good(&line, items[2].value);
    }
    fixture_close(line.f);
}

enum { MANY_ITEMS = 300 };

static void *consume(void *line) {
    for (uint32_t i = 0; i < MANY_ITEMS; i++) pop_good(line, i);
    return NULL;
}

TEST(a_producer_and_a_consumer_on_different_threads) {
    struct line line = open_line();
    struct item items[MANY_ITEMS];
    pthread_t consumer;
    CHECK(pthread_create(&consumer, NULL, consume, &line) == 0);
    for (uint32_t i = 0; i < MANY_ITEMS; i++) {
        items[i] = item_number(&line, i);
        CHECK_OK(reel_pipeline_push(line.pipeline, &items[i], REEL_FOREVER));
    }
    CHECK(pthread_join(consumer, NULL) == 0);
    fixture_close(line.f);
}

/* An item that waits at a meeting in one stage, and does nothing in the others. */
struct guest {
    const struct meeting *meeting;
    reel_buffer input;
    uint32_t stage, guests, stages_called;
};

static reel_status attend_in_one_stage(reel_stream stream, void *user) {
    struct guest *guest = user;
    if (guest->stages_called++ != guest->stage) return REEL_OK;
    return attend(stream, guest->meeting, guest->stage, guest->guests, guest->input);
}

static const reel_body ATTENDING[STAGES] = {attend_in_one_stage, attend_in_one_stage, attend_in_one_stage};

TEST(items_overlap_across_all_the_stages) {
    struct fixture f = fixture_open();
    struct meeting meeting = arrange_meeting(f);
    reel_buffer weights = new_word(f, 0);
    reel_pipeline pipeline = new_pipeline(f, ATTENDING, STAGES, STAGES);
    for (int round = 0; round < 3; round++) {
        struct guest guests[STAGES];
        set_flags(f, &meeting, round < 2);
        for (uint32_t i = 0; i < STAGES; i++) {
            guests[i] = (struct guest){&meeting, weights, STAGES - 1 - i, STAGES, 0};
            CHECK_OK(reel_pipeline_push(pipeline, &guests[i], 0));
        }
        for (uint32_t i = 0; i < STAGES; i++) CHECK_OK(reel_pipeline_pop(pipeline, REEL_FOREVER, &(void *){NULL}));
    }
    CHECK(all_met(f, &meeting, STAGES));
    fixture_close(f);
}

/* The later stages declare nothing of the first one's, and must follow it all the same. */
TEST(a_pop_that_times_out_leaves_the_item_in_flight) {
    struct fixture f = fixture_open();
    struct meeting meeting = arrange_meeting(f);
    struct guest guest = {&meeting, new_word(f, 0), 0, 2, 0};
    reel_pipeline pipeline = new_pipeline(f, ATTENDING, STAGES, 1);
    void *popped = &guest;
    CHECK_OK(reel_pipeline_push(pipeline, &guest, 0));
    CHECK_FAILS(reel_pipeline_pop(pipeline, 0, &popped), REEL_NOT_READY, "the oldest item");
    CHECK_STATUS(reel_pipeline_pop(pipeline, 2000000, &popped), REEL_NOT_READY);
    CHECK(!popped);
    lift_barrier(&meeting.flags[1]);
    CHECK_OK(reel_pipeline_pop(pipeline, REEL_FOREVER - 1, &popped));
    CHECK(popped == &guest && all_met(f, &meeting, 1));
    fixture_close(f);
}

static reel_status timed_stage(reel_stream stream, void *user) {
    struct item *item = user;
    CHECK_OK(reel_span_begin(stream, "stage"));
    reel_status status = enter_stage(stream, item);
    return item->fails_in ? status : reel_span_end(stream);
}

TEST(the_spans_that_failed_items_leave_open_are_dropped) {
    enum { ROUNDS = 80 }; /* each of the two kinds of failure comes more often than spans may nest */
    struct line line = open_line();
    reel_pipeline pipeline = new_pipeline(line.f, (reel_body[]){timed_stage}, 1, 3);
    void *popped;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        struct item bad = item_number(&line, 0), good = bad;
        bad.fails_in = 1;
        bad.fails_by_op = round % 2;
        CHECK_OK(reel_pipeline_push(pipeline, &bad, 0));
        CHECK_OK(reel_pipeline_push(pipeline, &good, 0));
        CHECK_STATUS(reel_pipeline_pop(pipeline, REEL_FOREVER, &popped), round % 2 ? REEL_INVALID : REEL_IO_FAILED);
        CHECK_OK(reel_pipeline_pop(pipeline, REEL_FOREVER, &popped));
    }
    CHECK_OK(reel_device_sync(line.f.device));
    CHECK_SAMPLES(line.f, "stage", ROUNDS, ROUNDS);
    fixture_close(line.f);
}

static reel_status stage_in_a_batch(reel_stream stream, void *user) {
    const struct item *item = user;
    if (item->value == 0) return reel_span_begin(stream, "batch");
    return item->value == 1 ? timed_stage(stream, user) : reel_span_end(stream);
}

TEST(a_failed_item_leaves_the_spans_of_earlier_items_open) {
    struct line line = open_line();
    reel_pipeline pipeline = new_pipeline(line.f, (reel_body[]){stage_in_a_batch}, 1, 1);
    void *popped;
    for (uint32_t i = 0; i < 3; i++) {
        struct item item = item_number(&line, i);
        item.fails_in = 1;
        CHECK_OK(reel_pipeline_push(pipeline, &item, 0));
        CHECK_STATUS(reel_pipeline_pop(pipeline, REEL_FOREVER, &popped), i == 1 ? REEL_IO_FAILED : REEL_OK);
    }
    CHECK_OK(reel_device_sync(line.f.device));
    CHECK_SAMPLES(line.f, "batch", 1, 0);
    fixture_close(line.f);
}

TEST(a_pipeline_that_is_released_finishes_its_items_and_leaves_nothing) {
    struct line line = open_line();
    size_t before = settled_info(line.f).live_objects;
    reel_pipeline pipeline = new_pipeline(line.f, (reel_body[]){upload, compute, download}, STAGES, DEPTH);
    struct item item = item_number(&line, 5);
    CHECK_OK(reel_pipeline_push(pipeline, &item, 0));
    CHECK_OK(reel_release(pipeline.id));
    CHECK_EQUAL(settled_info(line.f).live_objects, before);
    CHECK_EQUAL(read_word(line.f, item.slot.on_host, 1), 23);
    fixture_close(line.f);
}

TEST_ALONE(the_items_of_a_lost_device_can_still_be_popped) {
    struct line line = open_line();
    struct fixture f = line.f;
    reel_pipeline pipeline = line.pipeline;
    struct item items[] = {item_number(&line, 0), item_number(&line, 1)};
    void *popped;
    for (size_t i = 0; i < 2; i++) CHECK_OK(reel_pipeline_push(pipeline, &items[i], 0));
    CHECK_OK(REEL_LAUNCH(f.stream, basic_kernel(f, "fault_if"), ONE_THREAD, reel_in(new_word(f, 1))));
    CHECK_STATUS(reel_device_sync(f.device), REEL_DEVICE_LOST);
    for (size_t i = 0; i < 3; i++) {
        CHECK_STATUS(reel_pipeline_pop(pipeline, REEL_FOREVER, &popped), REEL_DEVICE_LOST);
        CHECK(popped == (i < 2 ? &items[i] : NULL));
    }
    CHECK_STATUS(reel_pipeline_push(pipeline, items, 0), REEL_DEVICE_LOST);
    fixture_close(f);
}
