/* How a device's life can end: closed under other threads, lost to a fault, or left behind by a fork or an exit. */
#include "calls.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum activity { POLLING, SYNCING_EVENT, SYNCING_STREAM, SYNCING_DEVICE, POPPING, LABELLING, ACTIVITIES };

struct user {
    pthread_t thread;
    enum activity activity;
    const struct objects *objects;
    uint32_t *barrier;
};

static reel_status act(const struct user *user) {
    const uint64_t *ids = user->objects->ids;
    switch (user->activity) {
    case POLLING: return reel_event_poll((reel_event){ids[EVENT]}, REEL_FOREVER - 1);
    case SYNCING_EVENT: return reel_event_sync((reel_event){ids[EVENT]});
    case SYNCING_STREAM: return reel_stream_sync((reel_stream){ids[STREAM]});
    case SYNCING_DEVICE: return reel_device_sync((reel_device){ids[DEVICE]});
    case POPPING: return reel_pipeline_pop((reel_pipeline){ids[PIPELINE]}, REEL_FOREVER, &(void *){NULL});
    default: return reel_set_label(ids[BUFFER], "busy");
    }
}

/* The close waits for the queued work, which goes on only once the poller has been turned away. */
static void *act_until_closed(void *argument) {
    const struct user *user = argument;
    reel_status status;
    while ((status = act(user)) == REEL_OK) usleep(100);
    CHECK_STATUS(status, REEL_STALE);
    if (user->activity == POLLING) lift_barrier(user->barrier);
    return NULL;
}

TEST(closing_while_other_threads_wait_or_work) {
    for (useconds_t delay = 0; delay <= 20000; delay += 10000) {
        struct fixture f = fixture_open();
        struct objects objects = create_objects(f);
        struct user users[ACTIVITIES];
        f.stream.id = objects.ids[STREAM];
        uint32_t *barrier = lower_barrier(f);
        CHECK_OK(reel_stream_record(f.stream, (reel_event){objects.ids[EVENT]}));
        for (enum activity i = POLLING; i < ACTIVITIES; i++) {
            users[i] = (struct user){.activity = i, .objects = &objects, .barrier = barrier};
            CHECK(pthread_create(&users[i].thread, NULL, act_until_closed, &users[i]) == 0);
        }
        usleep(delay);
        fixture_close(f);
        for (enum activity i = POLLING; i < ACTIVITIES; i++) CHECK(pthread_join(users[i].thread, NULL) == 0);
    }
}

struct closing {
    struct fixture f;
    reel_buffer word;
    pthread_t closer;
};

static void *close_fixture(void *fixture) {
    fixture_close(*(const struct fixture *)fixture);
    return NULL;
}

/* It ignores the failure, as a body may that leaves the one check to the end. */
static reel_status record_until_closed(reel_stream stream, void *user) {
    struct closing *closing = user;
    CHECK(pthread_create(&closing->closer, NULL, close_fixture, &closing->f) == 0);
    while (reel_fill(stream, closing->word, reel_u32(1)) == REEL_OK) usleep(100);
    return REEL_OK;
}

TEST(closing_while_the_body_of_a_capture_runs) {
    struct closing closing = {.f = fixture_open()};
    reel_graph graph;
    closing.word = fixture_buffer(closing.f, NULL, 4);
    CHECK_FAILS(reel_capture(closing.f.stream, NULL, record_until_closed, &closing, &graph), REEL_STALE, "closed");
    CHECK(!graph.id && pthread_join(closing.closer, NULL) == 0);
}

static void *pop_until_lost(void *objects) {
    reel_pipeline pipeline = {((const struct objects *)objects)->ids[PIPELINE]};
    CHECK_STATUS(reel_pipeline_pop(pipeline, REEL_FOREVER, &(void *){NULL}), REEL_DEVICE_LOST);
    return NULL;
}

TEST_ALONE(a_kernel_faults_inside_a_replay) {
    struct fixture f = fixture_open(), other = beside(f);
    struct objects objects = create_objects(f);
    reel_kernel fault_if = basic_kernel(f, "fault_if");
    reel_buffer flag = fixture_buffer(f, NULL, 4), behind = fixture_buffer(f, NULL, 4);
    reel_event event = new_event(f, 0);
    pthread_t popper;
    CHECK(pthread_create(&popper, NULL, pop_until_lost, &objects) == 0);
    begin_ops(f, REPLAYED);
    CHECK_OK(REEL_LAUNCH(f.stream, fault_if, ONE_THREAD, reel_inout(flag)));
    CHECK_OK(reel_copy(f.stream, behind, flag));
    reel_graph graph = end_capture(f);
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_OK(reel_fill(f.stream, flag, reel_u32(1)));
    CHECK_OK(reel_stream_sync(f.stream));

    uint32_t *barrier = lower_barrier(f);
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_OK(reel_stream_record(f.stream, event));
    CHECK_OK(reel_stream_wait(other.stream, event));
    lift_barrier(barrier);
    CHECK_STATUS(reel_stream_sync(other.stream), REEL_DEVICE_LOST);
    char cause[256];
    snprintf(cause, sizeof cause, "%s", reel_error() + strlen("reel_stream_sync: "));
    CHECK(pthread_join(popper, NULL) == 0);
    CHECK_FAILS(reel_event_sync(event), REEL_DEVICE_LOST, cause);
    CHECK_FAILS(reel_event_poll(event, 0), REEL_DEVICE_LOST, cause);
    CHECK_FAILS(reel_buffer_sync(behind), REEL_DEVICE_LOST, cause);
    CHECK_FAILS(reel_device_sync(f.device), REEL_DEVICE_LOST, cause);
    CHECK_FAILS(reel_graph_launch(f.stream, graph), REEL_DEVICE_LOST, cause);
    CHECK_FAILS(reel_download(f.stream, &(uint32_t){0}, behind, 4), REEL_DEVICE_LOST, cause);
    CHECK_FAILS(reel_buffer_create(f.device, 4, 0, &behind), REEL_DEVICE_LOST, cause);
    CHECK_FAILS(reel_capture_begin(f.stream, NULL), REEL_DEVICE_LOST, cause);
    CHECK_FAILS(reel_capture_end(f.stream, NULL), REEL_DEVICE_LOST, cause);
    CHECK_FAILS(reel_step_end(f.stream), REEL_DEVICE_LOST, cause);
    CHECK_OK(reel_release(graph.id));
    CHECK_OK(reel_release(other.stream.id));
    fixture_close(f);
}

/* CUDA cannot be used in a forked child, and ThreadSanitizer allows it no threads. */
_Noreturn static void live_as_a_child(const struct objects *inherited) {
    alarm(60);
    check_every_call_fails(inherited, REEL_STALE, "fork");
    if (__tsan_init) _exit(0);
    struct fixture f = {.is_gpu = false};
    CHECK_OK(reel_device_open(&(reel_device_options){.spec = "cpu"}, &f.device));
    f = beside(f);
    CHECK_EQUAL(read_word(f, fixture_buffer(f, &(uint32_t){6}, 4), 0), 6);
    check_every_call_fails(inherited, REEL_STALE, "fork");
    fixture_close(f);
    _exit(0);
}

static void *sync_stream(void *fixture) {
    CHECK_OK(reel_stream_sync(((const struct fixture *)fixture)->stream));
    return NULL;
}

TEST(after_a_fork_inherited_handles_are_stale_and_the_parent_goes_on) {
    struct fixture f = fixture_open();
    struct objects objects = create_objects(f);
    reel_buffer word = fixture_buffer(f, NULL, 4);
    CHECK_OK(reel_fill(f.stream, word, reel_u32(2)));
    uint32_t *barrier = lower_barrier(f);
    CHECK_OK(reel_fill(f.stream, word, reel_u32(3)));
    pthread_t waiter;
    CHECK(pthread_create(&waiter, NULL, sync_stream, &f) == 0);
    usleep(10000);
    int status = -1;
    pid_t child = fork();
    if (child == 0) live_as_a_child(&objects);
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    lift_barrier(barrier);
    CHECK(pthread_join(waiter, NULL) == 0);
    CHECK_EQUAL(read_word(f, word, 0), 3);
    fixture_close(f);
}

/* The harness ends the process with exit(), and lays a crash, a hang or a failure there to the test. */
static struct fixture leave_work_in_flight(void) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer buffer = fixture_buffer(f, NULL, 1 << 16);
    begin_ops(f, REPLAYED);
    for (int i = 0; i < 10; i++) CHECK_OK(launch_affine(f.stream, affine, buffer, buffer, 3, 1));
    reel_graph graph = end_capture(f);
    for (int i = 0; i < 20; i++) CHECK_OK(reel_graph_launch(f.stream, graph));
    return f;
}

static void leave_products_in_flight(void) {
    enum { SIDE = 400, PRODUCTS = 15 };
    struct fixture f = fixture_open();
    reel_buffer a = fixture_buffer(f, NULL, sizeof(float) * SIDE * SIDE), c = fixture_buffer(f, NULL, a.size);
    reel_gemm_layout square = {.m = SIDE, .n = SIDE, .k = SIDE, .type = REEL_F32};
    for (int i = 0; i < PRODUCTS; i++) {
        CHECK_OK(reel_gemm(f.stream, &square, 1, a, a, 0, c));
        if (i == 0) CHECK_OK(reel_stream_sync(f.stream)); /* the library's threads have started */
    }
    usleep(1000);
}

TEST_ALONE(a_program_may_fork_and_exit_with_products_in_flight) {
    int status = -1;
    leave_products_in_flight();
    pid_t child = fork();
    if (child == 0) _exit(0);
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    leave_products_in_flight();
}

static struct fixture closed_first, closed_last;

static void close_first(void) {
    fixture_close(closed_first);
}

static void close_last(void) {
    if (closed_last.device.id) fixture_close(closed_last);
}

/* One handler runs before any that the driver has set up, and one after. */
TEST_ALONE(a_device_can_be_closed_from_an_exit_handler) {
    CHECK(atexit(close_last) == 0);
    closed_last = leave_work_in_flight();
    closed_first = leave_work_in_flight();
    CHECK(atexit(close_first) == 0);
}

TEST_ALONE(a_program_may_exit_with_work_in_flight) {
    CHECK(fixture_info(leave_work_in_flight()).live_objects > 0);
}
