/* A stream that is held up or full stops neither a stream that shares no buffer with it nor a call that queues nothing,
 * and no more do the threads that wait for it. Each group of such calls is tried with each way of being stuck. */
#include "conformance/contention/gate.h"

enum { MAX_WORKERS = 12, KINDS_OF_OBJECT = 9, STAGED_BYTES = 2 << 20 };

struct scene {
    struct fixture f, held, behind_buffer, behind_event; /* the first has the stream that must go on */
    struct kernels kernels;
    struct gate gate;
    reel_buffer held_word, held_block, spare_word, read_by_both, own_word, own_block;
    reel_graph held_graph, own_graph;
    reel_event held_event, own_event, late_event;
    reel_pipeline pipeline;
    uint64_t idle_objects[KINDS_OF_OBJECT], held_objects[KINDS_OF_OBJECT];
    unsigned char *held_bytes, *own_bytes;
    struct worker workers[MAX_WORKERS];
    size_t worker_count;
};

static reel_status count(const struct scene *s, reel_stream stream, reel_buffer word) {
    return REEL_LAUNCH(stream, s->kernels.count_if_zero, ONE_THREAD, reel_inout(word), reel_in(s->read_by_both),
                       reel_named("value", reel_u32(0)));
}

static reel_graph counting_graph(const struct scene *s, reel_buffer word) {
    reel_graph graph;
    CHECK_RETURNS(reel_capture_begin(s->f.stream, NULL));
    CHECK_RETURNS(count(s, s->f.stream, word));
    CHECK_RETURNS(reel_capture_end(s->f.stream, &graph));
    return graph;
}

static reel_status empty_stage(reel_stream stream, void *item) {
    (void)stream, (void)item;
    return REEL_OK;
}

/* ---- What the threads that get stuck do ---- */

static void queue_op(void *user) {
    struct scene *s = user;
    CHECK_OK(count(s, s->held.stream, s->held_word));
}

static void queue_launch(void *user) {
    struct scene *s = user;
    CHECK_OK(reel_graph_launch(s->held.stream, s->held_graph));
}

static void queue_step(void *user) {
    struct scene *s = user;
    CHECK_OK(reel_step_begin(s->held.stream));
    queue_op(s);
    queue_op(s);
    CHECK_OK(reel_step_end(s->held.stream));
}

static void queue_upload(void *user) {
    struct scene *s = user;
    CHECK_OK(reel_upload(s->held.stream, s->held_block, s->held_bytes, STAGED_BYTES));
}

static void wait_in_stream_sync(void *user) {
    CHECK_OK(reel_stream_sync(((struct scene *)user)->held.stream));
}

static void wait_in_device_sync(void *user) {
    CHECK_OK(reel_device_sync(((struct scene *)user)->f.device));
}

static void wait_in_buffer_sync(void *user) {
    CHECK_OK(reel_buffer_sync(((struct scene *)user)->held_word));
}

static void wait_in_event_sync(void *user) {
    CHECK_OK(reel_event_sync(((struct scene *)user)->held_event));
}

static void wait_to_record(void *user) {
    struct scene *s = user;
    CHECK_OK(reel_stream_record(s->held.stream, s->late_event));
}

static void wait_through_a_buffer(void *user) {
    struct scene *s = user;
    read_word(s->behind_buffer, s->held_word, 0);
}

static void wait_through_an_event(void *user) {
    struct scene *s = user;
    CHECK_OK(reel_stream_wait(s->behind_event.stream, s->held_event));
    CHECK_OK(reel_stream_sync(s->behind_event.stream));
}

static void add_worker(struct scene *s, void (*round)(void *), size_t most_rounds) {
    start_until_blocked(&s->workers[s->worker_count++], round, s, most_rounds);
}

/* ---- The ways of being stuck. The gate is shut already. ---- */

static void held_up(struct scene *s) {
    queue_op(s);
}

static void full_of_ops(struct scene *s) {
    add_worker(s, queue_op, UNTIL_STOPPED);
}

static void full_of_launches(struct scene *s) {
    add_worker(s, queue_launch, UNTIL_STOPPED);
}

static void full_of_steps(struct scene *s) {
    add_worker(s, queue_step, UNTIL_STOPPED);
}

static void full_of_uploads(struct scene *s) {
    add_worker(s, queue_upload, UNTIL_STOPPED);
}

static void add_waiters(struct scene *s) {
    void (*const waits[])(void *) = {wait_through_a_buffer, wait_through_an_event, wait_to_record,
                                     wait_in_event_sync,    wait_in_buffer_sync,   wait_in_stream_sync,
                                     wait_in_device_sync};
    for (size_t i = 0; i < COUNT_OF(waits); i++) add_worker(s, waits[i], 1);
}

static void held_up_and_awaited(struct scene *s) {
    held_up(s);
    add_waiters(s);
}

static void full_and_awaited(struct scene *s) {
    full_of_ops(s);
    add_waiters(s);
}

/* ---- The calls that must return ---- */

static void work_on_another_stream(struct scene *s) {
    reel_stream stream = s->f.stream;
    uint32_t found = 0;
    CHECK_RETURNS(reel_span_begin(stream, "own"));
    CHECK_RETURNS(reel_fill(stream, s->own_word, reel_u32(10)));
    CHECK_RETURNS(count(s, stream, s->own_word));
    CHECK_RETURNS(reel_graph_launch(stream, s->own_graph));
    CHECK_RETURNS(reel_span_end(stream));
    for (int round = 0; round < 3; round++) {
        CHECK_RETURNS(reel_step_begin(stream));
        CHECK_RETURNS(count(s, stream, s->own_word));
        CHECK_RETURNS(count(s, stream, s->own_word));
        CHECK_RETURNS(reel_step_end(stream));
    }
    CHECK_RETURNS(reel_upload(stream, s->own_block, s->own_bytes, STAGED_BYTES));
    CHECK_RETURNS(reel_copy(stream, word_of(s->own_block, 0), s->own_word));
    CHECK_RETURNS(reel_stream_record(stream, s->own_event));
    CHECK_RETURNS(reel_event_sync(s->own_event));
    CHECK_RETURNS(reel_buffer_sync(s->own_block));
    CHECK_RETURNS(reel_stream_sync(stream));
    CHECK_RETURNS(reel_download(stream, &found, word_of(s->own_block, 0), 4));
    CHECK_EQUAL(found, 18);
    CHECK_RETURNS(reel_pipeline_push(s->pipeline, s, REEL_FOREVER));
    CHECK_RETURNS(reel_pipeline_pop(s->pipeline, REEL_FOREVER, &(void *){NULL}));
}

static void create_objects(struct scene *s) {
    reel_device device = s->f.device;
    reel_buffer buffer;
    CHECK_RETURNS(reel_buffer_create(device, 8 * MIB, 0, &buffer));
    CHECK_RETURNS(reel_buffer_wrap(device, address_of(buffer), 4, NULL, NULL, &buffer));
    CHECK_RETURNS(reel_buffer_create(device, 4096, REEL_BUFFER_HOST, &buffer));
    CHECK_RETURNS(reel_buffer_scratch(s->f.stream, 4096, &buffer));
    CHECK_RETURNS(reel_buffer_scratch(s->held.stream, 4096, &buffer));
    CHECK_RETURNS(reel_stream_create(device, NULL, &(reel_stream){0}));
    CHECK_RETURNS(reel_event_create(device, REEL_EVENT_TIMED, &(reel_event){0}));
    CHECK_RETURNS(reel_rng_create(device, 1, &(reel_rng){0}));
    CHECK_RETURNS(reel_pipeline_create(device, (reel_body[]){empty_stage}, 1, 1, &(reel_pipeline){0}));
    counting_graph(s, s->held_word);
    /* On a GPU, loading may wait for running kernels. */
    if (!s->f.is_gpu) MUST_RETURN(basic_kernel(s->f, "affine"));
}

static void change_and_query(struct scene *s) {
    char *text;
    CHECK_RETURNS(reel_graph_get_info(s->held_graph, &(reel_graph_info){0}));
    CHECK_RETURNS(reel_graph_set(s->held_graph, "value", reel_u32(1)));
    CHECK_RETURNS(reel_graph_bind(s->held_graph, s->held_word, s->spare_word));
    CHECK_RETURNS(reel_capture_begin(s->f.stream, NULL));
    CHECK_RETURNS(reel_graph_launch(s->f.stream, s->held_graph));
    CHECK_RETURNS(reel_capture_end(s->f.stream, &(reel_graph){0}));
    CHECK_RETURNS(reel_capture_get_state(s->held.stream, &(reel_capture_state){0}));
    CHECK_RETURNS(reel_capture_get_state(s->behind_buffer.stream, &(reel_capture_state){0}));
    CHECK_RETURNS(reel_set_label(s->held.stream.id, "held"));
    CHECK_RETURNS(reel_retain(s->held_word.id));
    CHECK_RETURNS(reel_buffer_get_address(s->held_word, &(void *){NULL}));
    CHECK_RETURNS(reel_kernel_get_info(s->kernels.count_if_zero, &(reel_kernel_info){0}));
    CHECK_RETURNS(reel_device_get_info(s->f.device, &(reel_device_info){0}));
    CHECK_RETURNS(reel_span_get_stats(s->f.device, "own", &(reel_span_stats){0}));
    CHECK_RETURNS(reel_span_set_sink(s->f.device, NULL, NULL));
    CHECK_RETURNS(reel_device_metrics(s->f.device, &text));
    free(text);
    CHECK_STATUS(MUST_RETURN(reel_event_elapsed(s->own_event, s->held_event, &(double){0})), REEL_NOT_READY);
}

/* Freeing happens in later calls, so those must return as well. */
static void release_objects(struct scene *s) {
    for (size_t i = 0; i < KINDS_OF_OBJECT; i++) {
        CHECK_RETURNS(reel_release(s->idle_objects[i]));
        CHECK_RETURNS(reel_release(s->held_objects[i]));
        CHECK_RETURNS(reel_fill(s->f.stream, s->own_word, reel_u32(0)));
        CHECK_RETURNS(reel_stream_sync(s->f.stream));
        CHECK_RETURNS(reel_buffer_create(s->f.device, 4, 0, &(reel_buffer){0}));
        CHECK_RETURNS(reel_device_get_info(s->f.device, &(reel_device_info){0}));
    }
}

/* ---- The scene ---- */

struct objects {
    reel_buffer buffer, host, wrap;
    reel_module module;
    reel_kernel affine;
    reel_graph graph;
    reel_rng rng;
    reel_event event;
    struct fixture user;
    reel_pipeline pipeline;
};

static struct objects one_object_of_each_kind(struct scene *s, uint64_t out_ids[KINDS_OF_OBJECT]) {
    struct objects o = {.user = beside(s->f)};
    o.buffer = new_word(s->f, 0);
    o.host = host_buffer(s->f, 4);
    o.module = basic_module(s->f);
    o.affine = fixture_kernel(o.module, "affine");
    o.graph = counting_graph(s, o.buffer);
    o.event = new_event(s->f, 0);
    CHECK_OK(reel_buffer_wrap(s->f.device, address_of(new_word(s->f, 0)), 4, NULL, NULL, &o.wrap));
    CHECK_OK(reel_rng_create(s->f.device, 1, &o.rng));
    CHECK_OK(reel_pipeline_create(s->f.device, (reel_body[]){empty_stage}, 1, 2, &o.pipeline));
    const uint64_t ids[KINDS_OF_OBJECT] = {o.event.id, o.buffer.id, o.host.id,        o.wrap.id,    o.module.id,
                                           o.graph.id, o.rng.id,    o.user.stream.id, o.pipeline.id};
    memcpy(out_ids, ids, sizeof ids);
    return o;
}

static void use_objects(const struct objects *o, reel_stream stream) {
    CHECK_OK(reel_rng_bits(stream, o->rng, o->wrap));
    CHECK_OK(launch_affine(stream, o->affine, o->host, o->wrap, 1, 1));
    CHECK_OK(reel_graph_launch(stream, o->graph));
    CHECK_OK(reel_stream_record(stream, o->event));
    CHECK_OK(reel_fill(o->user.stream, o->buffer, reel_u32(1)));
    CHECK_OK(reel_pipeline_push(o->pipeline, NULL, REEL_FOREVER));
}

static void open_scene(struct scene *s) {
    *s = (struct scene){.f = fixture_open(), .held_bytes = allocate(STAGED_BYTES), .own_bytes = allocate(STAGED_BYTES)};
    s->held = beside(s->f), s->behind_buffer = beside(s->f), s->behind_event = beside(s->f);
    s->kernels = load_kernels(s->f);
    s->gate = new_gate(s->f, s->kernels);
    s->held_word = new_word(s->f, 0), s->spare_word = new_word(s->f, 0);
    s->own_word = new_word(s->f, 0), s->read_by_both = new_word(s->f, 0);
    s->held_block = fixture_buffer(s->f, NULL, STAGED_BYTES), s->own_block = fixture_buffer(s->f, NULL, STAGED_BYTES);
    s->held_graph = counting_graph(s, s->held_word), s->own_graph = counting_graph(s, s->own_word);
    s->held_event = new_event(s->f, REEL_EVENT_TIMED), s->own_event = new_event(s->f, REEL_EVENT_TIMED);
    s->late_event = new_event(s->f, 0);
    CHECK_OK(reel_pipeline_create(s->f.device, (reel_body[]){empty_stage}, 1, 1, &s->pipeline));
}

/* Everything runs once before the gate is shut, since a first launch may wait for the whole GPU. */
static void shut_scene(struct scene *s) {
    struct objects idle = one_object_of_each_kind(s, s->idle_objects);
    struct objects held = one_object_of_each_kind(s, s->held_objects);
    use_objects(&idle, s->f.stream);
    use_objects(&held, s->held.stream);
    work_on_another_stream(s);
    queue_launch(s);
    for (int round = 0; round < 3; round++) queue_step(s);
    CHECK_RETURNS(reel_device_sync(s->f.device));
    shut_gate(s->gate, s->held.stream);
    MUST_RETURN(use_objects(&held, s->held.stream));
    CHECK_RETURNS(reel_stream_record(s->held.stream, s->held_event));
}

/* The event shows that the stream was held up all along. */
static void close_scene(struct scene *s) {
    CHECK_STATUS(MUST_RETURN(reel_event_poll(s->held_event, 0)), REEL_NOT_READY);
    open_gate(s->gate);
    for (size_t i = 0; i < s->worker_count; i++) s->workers[i].must_stop = true;
    for (size_t i = 0; i < s->worker_count; i++) join_worker(&s->workers[i]);
    fixture_close(s->f);
    free(s->held_bytes);
    free(s->own_bytes);
}

static void check_calls_return(void (*get_stuck)(struct scene *), void (*make_calls)(struct scene *)) {
    struct scene scene;
    open_scene(&scene);
    shut_scene(&scene);
    get_stuck(&scene);
    make_calls(&scene);
    close_scene(&scene);
}

#define TESTS_BESIDE_A_STREAM_THAT_IS(stuck)                                                                           \
    TEST(another_stream_works_beside_a_stream_that_is_##stuck) {                                                       \
        check_calls_return(stuck, work_on_another_stream);                                                             \
    }                                                                                                                  \
    TEST(objects_are_created_beside_a_stream_that_is_##stuck) {                                                        \
        check_calls_return(stuck, create_objects);                                                                     \
    }                                                                                                                  \
    TEST(changes_and_queries_return_beside_a_stream_that_is_##stuck) {                                                 \
        check_calls_return(stuck, change_and_query);                                                                   \
    }                                                                                                                  \
    TEST(objects_are_released_beside_a_stream_that_is_##stuck) {                                                       \
        check_calls_return(stuck, release_objects);                                                                    \
    }

TESTS_BESIDE_A_STREAM_THAT_IS(held_up)
TESTS_BESIDE_A_STREAM_THAT_IS(full_of_ops)
TESTS_BESIDE_A_STREAM_THAT_IS(full_of_launches)
TESTS_BESIDE_A_STREAM_THAT_IS(full_of_steps)
TESTS_BESIDE_A_STREAM_THAT_IS(full_of_uploads)
TESTS_BESIDE_A_STREAM_THAT_IS(held_up_and_awaited)
TESTS_BESIDE_A_STREAM_THAT_IS(full_and_awaited)

static void launch_until_stale(void *user) {
    struct scene *s = user;
    reel_status status = reel_graph_launch(s->held.stream, s->held_graph);
    CHECK_THAT(status == REEL_OK || status == REEL_STALE, "%s", reel_error());
}

static void full_until_released(struct scene *s) {
    add_worker(s, launch_until_stale, UNTIL_STOPPED);
}

static void release_what_the_stuck_call_uses(struct scene *s) {
    CHECK_RETURNS(reel_release(s->held_word.id));
    CHECK_RETURNS(reel_release(s->held_graph.id));
    CHECK_RETURNS(reel_release(s->held.stream.id));
    work_on_another_stream(s);
}

TEST(a_full_stream_and_the_graph_that_waits_for_room_on_it_can_be_released) {
    check_calls_return(full_until_released, release_what_the_stuck_call_uses);
}
