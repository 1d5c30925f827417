/* Host calls, and what a user's callback may do. */
#include "calls.h"

static void append_seven(void *word) {
    *(uint32_t *)word = *(uint32_t *)word * 10 + 7;
}

TEST(a_host_call_runs_between_the_ops_around_it) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = host_buffer(f, 4);
    reel_arg access = reel_inout(word);
    IN_BOTH_MANNERS(manner) {
        begin_ops(f, manner);
        CHECK_OK(reel_fill(f.stream, word, reel_u32(1)));
        CHECK_OK(reel_call(f.stream, append_seven, address_of(word), &access, 1));
        CHECK_OK(launch_affine(f.stream, affine, word, word, 10, 2));
        CHECK_OK(reel_call(f.stream, append_seven, address_of(word), NULL, 0));
        CHECK_OK(launch_affine(f.stream, affine, word, word, 10, 3));
        end_ops(f, manner);
        CHECK_EQUAL(read_word(f, word, 0), 17273);
    }
    CHECK_FAILS(reel_call(f.stream, append_seven, NULL, (reel_arg[]){reel_i32(1)}, 1), REEL_INVALID, "argument 1",
                "reel_i32");
    fixture_close(f);
}

struct ticket {
    int number, *next;
};

static void take_turn(void *user) {
    const struct ticket *ticket = user;
    CHECK_EQUAL((*ticket->next)++ % 64, ticket->number);
}

TEST(host_calls_keep_their_order_whatever_they_declare) {
    struct fixture f = fixture_open();
    reel_buffer words = fixture_buffer(f, NULL, 4 * 64);
    struct ticket tickets[64];
    int next = 0;
    begin_ops(f, REPLAYED);
    for (int i = 0; i < 64; i++) {
        tickets[i] = (struct ticket){i, &next};
        CHECK_OK(reel_call(f.stream, take_turn, &tickets[i], (reel_arg[]){reel_out(word_of(words, i))}, 1));
    }
    reel_graph graph = end_capture(f);
    CHECK_EQUAL(next, 0);
    for (int round = 0; round < 3; round++) CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_OK(reel_stream_sync(f.stream));
    CHECK_EQUAL(next, 3 * 64);
    fixture_close(f);
}

struct intruder {
    struct objects objects;
    int visits;
};

static void call_everything(void *user) {
    struct intruder *intruder = user;
    check_every_call_fails(&intruder->objects, REEL_INVALID, "may not call Reel");
    CHECK_FAILS(reel_device_open(NULL, &(reel_device){0}), REEL_INVALID, "may not call Reel");
    intruder->visits++;
}

TEST(a_host_call_may_not_call_reel) {
    struct fixture f = fixture_open();
    struct intruder intruder = {create_objects(f), 0};
    IN_BOTH_MANNERS(manner) {
        begin_ops(f, manner);
        CHECK_OK(reel_call(f.stream, call_everything, &intruder, NULL, 0));
        end_ops(f, manner);
    }
    CHECK_OK(reel_stream_sync(f.stream));
    CHECK_EQUAL(intruder.visits, 2);
    fixture_close(f);
}

static void use_the_device(void *user) {
    struct fixture *other = user;
    reel_buffer word = fixture_buffer(*other, &(uint32_t){4}, 4);
    CHECK_EQUAL(read_word(*other, word, 0), 4);
    CHECK_OK(reel_release(word.id));
    CHECK_OK(reel_device_sync(other->device));
    CHECK_FAILS(reel_device_close(other->device), REEL_INVALID, "may not close");
    CHECK_OK(reel_release(other->stream.id));
}

static reel_status use_the_device_in_a_body(reel_stream stream, void *user) {
    (void)stream;
    use_the_device(user);
    return REEL_OK;
}

TEST(bodies_stages_and_release_callbacks_may_call_reel) {
    struct fixture f = fixture_open(), others[] = {beside(f), beside(f), beside(f)};
    reel_pipeline pipeline;
    reel_buffer wrapper;
    CHECK_OK(reel_capture(f.stream, NULL, use_the_device_in_a_body, &others[0], &(reel_graph){0}));
    CHECK_OK(reel_pipeline_create(f.device, (reel_body[]){use_the_device_in_a_body}, 1, 1, &pipeline));
    CHECK_OK(reel_pipeline_push(pipeline, &others[1], REEL_FOREVER));
    CHECK_OK(reel_pipeline_pop(pipeline, REEL_FOREVER, &(void *){NULL}));
    CHECK_OK(reel_buffer_wrap(f.device, NULL, 0, use_the_device, &others[2], &wrapper));
    CHECK_OK(reel_release(wrapper.id));
    CHECK_OK(reel_device_sync(f.device));
    for (size_t i = 0; i < COUNT_OF(others); i++) CHECK_STATUS(reel_stream_sync(others[i].stream), REEL_STALE);
    fixture_close(f);
}

static reel_status end_it(reel_stream stream, void *user) {
    (void)user;
    return reel_capture_end(stream, NULL);
}

static reel_status release_it(reel_stream stream, void *user) {
    (void)user;
    return reel_release(stream.id);
}

TEST(a_body_that_ends_its_capture_or_releases_its_stream) {
    struct fixture f = fixture_open();
    CHECK_FAILS(reel_capture(f.stream, NULL, end_it, NULL, &(reel_graph){0}), REEL_INVALID, "ended the capture");
    CHECK_OK(reel_stream_sync(f.stream));
    CHECK_FAILS(reel_capture(f.stream, NULL, release_it, NULL, &(reel_graph){0}), REEL_STALE, "released");
    CHECK_EQUAL(settled_info(f).live_objects, 0);
    fixture_close(f);
}

static void fail_a_call(void *visits) {
    CHECK_STATUS(reel_retain(0), REEL_INVALID);
    ++*(int *)visits;
}

TEST(a_callback_that_fails_does_not_replace_the_error_of_the_call_that_ran_it) {
    struct fixture f = fixture_open();
    reel_buffer buffer;
    int visits = 0;
    CHECK_OK(reel_buffer_wrap(f.device, NULL, 0, fail_a_call, &visits, &buffer));
    CHECK_OK(reel_release(buffer.id));
    CHECK_FAILS(reel_buffer_create(f.device, (size_t)1 << 60, 0, &buffer), REEL_OUT_OF_MEMORY,
                "reel_buffer_create: ", numeral("", (size_t)1 << 60).text);
    CHECK_EQUAL(visits, 1);
    fixture_close(f);
}

static reel_status return_the_status(reel_stream stream, void *status) {
    (void)stream;
    return *(const reel_status *)status;
}

/* It may be the status of a call on another device. */
TEST(a_body_or_a_stage_may_return_any_failure_and_the_device_goes_on) {
    struct fixture f = fixture_open();
    reel_pipeline pipeline;
    CHECK_OK(reel_pipeline_create(f.device, (reel_body[]){return_the_status}, 1, 1, &pipeline));
    for (reel_status status = REEL_NOT_READY; status <= REEL_IO_FAILED; status++) {
        void *item;
        CHECK_STATUS(reel_capture(f.stream, NULL, return_the_status, &status, &(reel_graph){0}), status);
        CHECK_OK(reel_pipeline_push(pipeline, &status, 0));
        CHECK_STATUS(reel_pipeline_pop(pipeline, REEL_FOREVER, &item), status);
        CHECK(item == &status);
        CHECK_OK(reel_device_sync(f.device));
    }
    fixture_close(f);
}

static void push_and_pop(void *user) {
    reel_pipeline *pipeline = user;
    CHECK_FAILS(reel_pipeline_pop(*pipeline, 1000000, &(void *){NULL}), REEL_INVALID, "inside its own");
    CHECK_FAILS(reel_pipeline_push(*pipeline, &(reel_status){REEL_OK}, 1000000), REEL_INVALID, "inside its own");
    pipeline->id = 0;
}

TEST(a_callback_inside_a_pop_may_not_wait_for_that_pipeline) {
    struct fixture f = fixture_open();
    reel_pipeline pipeline;
    reel_buffer wrapper;
    CHECK_OK(reel_pipeline_create(f.device, (reel_body[]){return_the_status}, 1, 1, &pipeline));
    CHECK_OK(reel_buffer_wrap(f.device, NULL, 0, push_and_pop, &pipeline, &wrapper));
    CHECK_OK(reel_pipeline_push(pipeline, &(reel_status){REEL_OK}, 0));
    CHECK_OK(reel_device_sync(f.device));
    CHECK_OK(reel_release(wrapper.id));
    CHECK_OK(reel_pipeline_pop(pipeline, REEL_FOREVER, &(void *){NULL}));
    CHECK(!pipeline.id);
    fixture_close(f);
}
