/* What a program may do while the tuner compiles or times a candidate. These run on both drivers, so none depends on
 * which plan wins. */
#include "loop.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HELD_MS = 30 }; /* for which the compiler stays held during a call that may wait for it */

/* ---- Changes ---- */

/* The launches are queued without a wait, so each must keep its own values. */
static void change_and_check(struct loop *loop) {
    loop_queue(loop);
    loop_set(loop, loop->amount + 1);
    loop_queue(loop);
    if (loop->kind == CAPTURED) loop_bind(loop, SPARE_ROW - loop->first_row);
    loop_run(loop, 2);
}

/* Each upload comes while a launch with the old values is queued. */
static void upload_changes_and_check(struct loop *loop) {
    loop_queue(loop);
    loop_set(loop, loop->amount + 1);
    CHECK_OK(reel_graph_upload(loop->fixture.stream, loop->graph));
    loop_queue(loop);
    loop_bind(loop, SPARE_ROW - loop->first_row);
    CHECK_OK(reel_graph_upload(loop->fixture.stream, loop->graph));
    loop_run(loop, 2);
}

TEST(an_uploaded_change_shows_at_the_next_launch_in_each_phase) {
    struct loop loop = loop_open(CAPTURED, 0);
    run_to_mid_compile(&loop);
    upload_changes_and_check(&loop);
    resume_compiler(0);
    run_to_mid_trial(&loop);
    upload_changes_and_check(&loop);
    run_until_settled(&loop);
    upload_changes_and_check(&loop);
    loop_close(&loop);
}

TEST(a_change_in_mid_compile_or_mid_trial_shows_at_the_next_launch) {
    for (enum loop_kind kind = 0; kind < LOOP_KINDS; kind++) {
        struct loop loop = loop_open(kind, 0);
        run_to_mid_compile(&loop);
        change_and_check(&loop);
        resume_compiler(0);
        run_to_mid_trial(&loop);
        change_and_check(&loop);
        run_to_mid_trial(&loop);
        loop_run(&loop, 30);
        loop_close(&loop);
    }
}

TEST(launches_on_two_streams_keep_their_order_through_tuning) {
    struct loop loop = loop_open(CAPTURED, 0);
    reel_stream streams[] = {beside(loop.fixture).stream, loop.fixture.stream};
    while (tuning_of(&loop).state != REEL_TUNING_SETTLED) {
        for (size_t i = 0; i < 4; i++) {
            loop.fixture.stream = streams[i % 2];
            loop_queue(&loop);
        }
        run_towards(&loop, "settle on two streams");
    }
    CHECK(tuning_of(&loop).first_seconds > 0);
    loop_close(&loop);
}

/* ---- Releases and endings ---- */

TEST(a_release_does_not_wait_for_the_compiler) {
    for (enum loop_kind kind = 0; kind < LOOP_KINDS; kind++) {
        struct loop loop = loop_open(kind, 0);
        run_to_mid_compile(&loop);
        CHECK_OK(reel_release(kind == STEPPED ? loop.fixture.stream.id : loop.graph.id));
        CHECK_OK(reel_release(loop.module.id));
        CHECK_OK(reel_device_sync(loop.fixture.device));
        CHECK(compiler_is_held());
        resume_compiler(0);
        loop_close(&loop);
    }
}

TEST(tuning_goes_on_after_the_module_is_released) {
    struct loop loop = loop_open(CAPTURED, 0);
    run_to_mid_compile(&loop);
    CHECK_OK(reel_release(loop.module.id));
    CHECK_OK(reel_device_sync(loop.fixture.device));
    resume_compiler(0);
    run_to_mid_trial(&loop);
    loop_run(&loop, 30);
    loop_close(&loop);
}

TEST(launches_that_are_queued_in_mid_trial_outlast_a_release) {
    struct loop loop = loop_open(CAPTURED, 0);
    run_to_mid_trial(&loop);
    for (int i = 0; i < 4; i++) loop_queue(&loop);
    CHECK_OK(reel_release(loop.graph.id));
    loop_check(&loop);
    loop_close(&loop);
}

TEST(a_close_in_mid_compile_or_mid_trial_leaves_nothing) {
    for (enum loop_kind kind = 0; kind < LOOP_KINDS; kind++) {
        struct loop loop = loop_open(kind, 0);
        run_to_mid_compile(&loop);
        resume_compiler(HELD_MS);
        loop_close(&loop);
        CHECK_THAT(!compiler_is_held(), "the tuner's thread outlasts the device");
    }
    struct loop loop = loop_open(CAPTURED, 0);
    run_to_mid_trial(&loop);
    loop_close(&loop);
}

/* The harness ends the process with exit(), and lays a crash or a hang there to the test. */
TEST_ALONE(a_program_may_exit_in_mid_compile) {
    struct loop loop = loop_open(CAPTURED, 0);
    run_to_mid_compile(&loop);
    CHECK_EQUAL(tuning_of(&loop).state, REEL_TUNING_TRYING);
    resume_compiler(0);
}

/* The child has no such thread, so its exit handlers must not wait for one. */
TEST_ALONE(a_program_may_fork_in_mid_compile) {
    struct loop loop = loop_open(CAPTURED, 0);
    int status = -1;
    run_to_mid_compile(&loop);
    resume_compiler(HELD_MS);
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        reel_tuning tuning;
        bool is_refused = reel_graph_get_tuning(loop.graph, &tuning) != REEL_OK;
        /* The real driver's exit handlers are not for a child, and the leak checker would count what only the parent's
         * other threads point to. */
        (standin && !__asan_init ? exit : _exit)(is_refused ? 0 : 1);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
    run_to_mid_trial(&loop);
    loop_close(&loop);
}

/* ---- Other CUDA code ---- */

struct capturer {
    reel_stream stream;
    reel_native_mode mode;
    reel_buffer word;
    reel_graph graph;
    pthread_barrier_t turn;
};

/* A shared stream's capture is one of the driver's, in the given mode. */
static void *hold_a_capture_open(void *user) {
    struct capturer *capturer = user;
    CHECK_OK(reel_capture_begin(capturer->stream, &(reel_capture_options){.native_mode = capturer->mode}));
    CHECK_OK(reel_upload(capturer->stream, capturer->word, &(uint32_t){7}, 4));
    pthread_barrier_wait(&capturer->turn);
    pthread_barrier_wait(&capturer->turn);
    CHECK_OK(reel_capture_end(capturer->stream, &capturer->graph));
    return NULL;
}

/* The capture lasts over the start of tuning and the first link. Whether Reel loads a candidate meanwhile is its own
 * choice. */
static void launch_beside_a_capture(struct loop *loop, reel_native_mode mode) {
    struct capturer capturer = {.mode = mode, .word = fixture_buffer(loop->fixture, NULL, 4)};
    pthread_t thread;
    CHECK_OK(reel_stream_create(loop->fixture.device, &(reel_stream_options){.shared = true}, &capturer.stream));
    CHECK(pthread_barrier_init(&capturer.turn, NULL, 2) == 0);
    CHECK(pthread_create(&thread, NULL, hold_a_capture_open, &capturer) == 0);
    pthread_barrier_wait(&capturer.turn);
    size_t links = shim->calls_of("cuLinkDestroy");
    while (shim->calls_of("cuLinkDestroy") == links) run_towards(loop, "the end of a link");
    for (int i = 0; i < 100; i++) run_towards(loop, "the end of the capture");
    pthread_barrier_wait(&capturer.turn);
    CHECK(pthread_join(thread, NULL) == 0 && pthread_barrier_destroy(&capturer.turn) == 0);
    CHECK_OK(reel_graph_launch(capturer.stream, capturer.graph));
    CHECK_EQUAL(read_word(loop->fixture, capturer.word, 0), 7);
}

TEST(tuning_breaks_no_capture_of_another_thread) {
    for (reel_native_mode mode = REEL_NATIVE_RELAXED; mode <= REEL_NATIVE_GLOBAL; mode++) {
        struct loop loop = loop_open(CAPTURED, 0);
        loop_run(&loop, 1);
        launch_beside_a_capture(&loop, mode);
        run_until_settled(&loop);
        loop_close(&loop);
    }
}

static void check_native_handle_lasts(struct loop *loop) {
    void *exec, *later, *context;
    CHECK_OK(reel_graph_get_native(loop->graph, NULL, &exec));
    resume_compiler(0);
    CHECK_EQUAL(tuning_of(loop).state, REEL_TUNING_SETTLED);
    for (int i = 0; i < 2 * QUIET_LAUNCHES; i++) run_towards(loop, "its last launch");
    CHECK_OK(reel_graph_get_native(loop->graph, NULL, &later));
    CHECK(later == exec);
    CHECK_OK(reel_get_native(loop->fixture.device.id, &context));
    CHECK_EQUAL(shim->real.CtxPushCurrent(context), CUDA_SUCCESS);
    CHECK_EQUAL(shim->real.GraphLaunch(exec, NULL), CUDA_SUCCESS);
    CHECK_EQUAL(shim->real.StreamSynchronize(NULL), CUDA_SUCCESS);
    CHECK_EQUAL(shim->real.CtxPopCurrent(&(CUcontext){NULL}), CUDA_SUCCESS);
    loop_advance_model(loop);
    loop_check(loop);
    loop_close(loop);
}

static void run_once(struct loop *loop) {
    loop_run(loop, 1);
}

TEST(a_native_handle_stays_good_whenever_it_was_taken) {
    static void (*const moments[])(struct loop * loop) = {run_once, run_to_mid_compile, run_to_mid_trial,
                                                          run_until_settled};
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        struct loop loop = loop_open(CAPTURED, 0);
        moments[i](&loop);
        check_native_handle_lasts(&loop);
    }
}
