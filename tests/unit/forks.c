/* What a forked child can do, whatever the parent's threads were doing: load modules, and write a trace of its own. */
#include "base/file.h"
#include "conformance/observe/watch.h"
#include "cpu/openblas.h"
#include "observe/trace_file.h"
#include "scratch.h"

#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

static atomic_bool stop;

/* ThreadSanitizer allows such a child no threads, and AddressSanitizer's allocator may be locked in it. */
static void need_plain_build(void) {
    if (__tsan_init || __asan_init) test_skip("sanitizers do not support forking beside busy threads");
}

static struct fixture open_cpu(void) {
    return fixture_open_with(&(reel_device_options){.spec = "cpu"});
}

static pid_t start_child(void (*body)(void)) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child) return child;
    alarm(60);
    body();
    _exit(0);
}

static pid_t await_child(pid_t child) {
    int status = -1;
    CHECK_THAT(waitpid(child, &status, 0) == child && status == 0, "a child ended with status %#x", status);
    return child;
}

static pid_t run_child(void (*body)(void)) {
    return await_child(start_child(body));
}

/* Forks that many children while two threads run `busy`. */
static void fork_beside(void *(*busy)(void *unused), void (*body)(void), int children) {
    pthread_t threads[2];
    for (size_t i = 0; i < COUNT_OF(threads); i++) CHECK(pthread_create(&threads[i], NULL, busy, NULL) == 0);
    while (children--) run_child(body);
    stop = true;
    for (size_t i = 0; i < COUNT_OF(threads); i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

/* ---- Loading ---- */

static void load_and_run(void) {
    struct fixture f = open_cpu();
    reel_buffer word = fixture_buffer(f, NULL, 4);
    reel_kernel kernel = fixture_kernel(fixture_module(f, "__global__ void k(int *out) { *out = 5; }"), "k");
    CHECK_OK(REEL_LAUNCH(f.stream, kernel, ONE_THREAD, reel_out(word)));
    CHECK_EQUAL(read_word(f, word, 0), 5);
    fixture_close(f);
}

static void *keep_loading_modules(void *unused) {
    while (!stop) load_and_run();
    return unused;
}

TEST_ALONE(a_child_loads_modules_though_its_parent_was_loading_them) {
    need_plain_build();
    load_and_run();
    fork_beside(keep_loading_modules, load_and_run, 300);
}

/* The library lacks the symbol, so each try opens and closes it. */
static void *keep_loading_a_library(void *unused) {
    struct library library = {.title = "a library",
                              .advice = "",
                              .files = (const char *const[]){"libresolv.so.2", NULL},
                              .symbols = &(struct library_symbol){.name = "no_such_function"},
                              .symbol_count = 1};
    while (!stop) {
        CHECK_EQUAL(rl_library_load(&library), REEL_UNSUPPORTED);
        CHECK_CONTAINS(rl_cause(), "lacks no_such_function");
    }
    return unused;
}

TEST_ALONE(a_child_loads_modules_though_its_parent_was_loading_a_library) {
    need_plain_build();
    load_and_run();
    fork_beside(keep_loading_a_library, load_and_run, 100);
}

static void multiply_ones(void) {
    enum { SIDE = 300 };
    struct fixture f = open_cpu();
    reel_buffer a = fixture_buffer(f, NULL, sizeof(float) * SIDE * SIDE), c = fixture_buffer(f, NULL, a.size);
    float corner = 0;
    CHECK_OK(reel_fill(f.stream, a, reel_f32(1)));
    CHECK_OK(
        reel_gemm(f.stream, &(reel_gemm_layout){.m = SIDE, .n = SIDE, .k = SIDE, .type = REEL_F32}, 1, a, a, 0, c));
    CHECK_OK(reel_download(f.stream, &corner, reel_slice(c, 0, sizeof corner), sizeof corner));
    CHECK(corner == SIDE);
    fixture_close(f);
}

static void *multiply_on_a_thread(void *unused) {
    multiply_ones();
    return unused;
}

static void multiply_during_the_fork(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, multiply_on_a_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

TEST_ALONE(a_child_multiplies_though_openblas_was_loaded_after_the_fork_began) {
    need_plain_build();
    if (strverscmp(gnu_get_libc_version(), "2.36") < 0) test_skip("this glibc registers no handler during a fork");
    CHECK(pthread_atfork(multiply_during_the_fork, NULL, NULL) == 0);
    run_child(multiply_ones);
    if (!rl_openblas_library.handle) test_skip("OpenBLAS is not installed");
}

/* ---- Traces ---- */

static void trace_one_span(const char *name) {
    struct fixture f = open_cpu();
    queue_span(f, name);
    fixture_close(f);
}

/* The file is one whole trace, and has that many spans, all of that name. With a `process`, it is that one's own. */
static void check_trace(const char *name, pid_t process, const char *span, size_t count) {
    char path[64];
    struct blob trace;
    snprintf(path, sizeof path, process ? "%s.%d" : "%s", name, process);
    CHECK_THAT(rl_file_read(path, 1 << 28, &trace) == REEL_OK, "%s", rl_cause());
    CHECK(!strncmp(trace.bytes, TRACE_HEAD, strlen(TRACE_HEAD)));
    CHECK(behind(trace.bytes, "\n]}\n") == trace.bytes + trace.size);
    CHECK_EQUAL(occurrences(trace.bytes, "\"cat\":\"span\""), count);
    CHECK_EQUAL(occurrences(trace.bytes, span), count);
    free(trace.bytes);
}

static void begin_tracing(void) {
    if (__tsan_init) test_skip("ThreadSanitizer allows a forked child no threads");
    enter_scratch();
    setenv("REEL_TRACE", "trace", 1);
}

static void trace_as_child(void) {
    trace_one_span("of the child");
    trace_one_span("of the child");
}

static void trace_elsewhere(void) {
    setenv("REEL_TRACE", "elsewhere", 1);
    trace_as_child();
}

static void trace_with_a_grandchild(void) {
    trace_as_child();
    check_trace("trace", run_child(trace_as_child), "of the child", 2);
}

TEST_ALONE(a_child_writes_its_own_trace_while_its_parents_is_open) {
    begin_tracing();
    struct fixture f = open_cpu();
    run_child(trace_elsewhere);
    check_trace("elsewhere", 0, "of the child", 2);
    check_trace("trace", run_child(trace_as_child), "of the child", 2);
    queue_span(f, "of the parent");
    fixture_close(f);
    check_trace("trace", 0, "of the parent", 1);
}

TEST_ALONE(descendants_leave_a_closed_trace_for_the_parent_to_go_on_with) {
    begin_tracing();
    trace_one_span("of the parent");
    check_trace("trace", run_child(trace_with_a_grandchild), "of the child", 2);
    trace_one_span("of the parent");
    check_trace("trace", 0, "of the parent", 2);
}

static int go_ahead[2];

static void trace_when_told(void) {
    CHECK(read(go_ahead[0], &(char){0}, 1) == 1);
    trace_as_child();
}

TEST_ALONE(a_child_that_was_forked_before_the_trace_began_leaves_it_alone) {
    begin_tracing();
    CHECK(pipe(go_ahead) == 0);
    pid_t child = start_child(trace_when_told);
    struct fixture f = open_cpu();
    queue_span(f, "of the parent");
    CHECK(write(go_ahead[1], "", 1) == 1);
    check_trace("trace", await_child(child), "of the child", 2);
    fixture_close(f);
    check_trace("trace", 0, "of the parent", 1);
}

TEST_ALONE(a_child_takes_the_plain_name_if_it_is_free) {
    begin_tracing();
    run_child(trace_as_child);
    check_trace("trace", 0, "of the child", 2);
    trace_one_span("of the parent");
    CHECK(unlink("trace") == 0);
    run_child(trace_as_child);
    check_trace("trace", 0, "of the child", 2);
}

static atomic_size_t parents_spans;

static void *keep_tracing(void *unused) {
    for (; !stop; parents_spans++) trace_one_span("of the parent");
    return unused;
}

static void trace_and_check(void) {
    trace_as_child();
    check_trace("trace", getpid(), "of the child", 2);
}

TEST_ALONE(a_child_traces_though_its_parent_was_writing) {
    need_plain_build();
    begin_tracing();
    trace_one_span("of the parent");
    fork_beside(keep_tracing, trace_and_check, 100);
    check_trace("trace", 0, "of the parent", parents_spans + 1);
}
