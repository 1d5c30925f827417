/* Gates and workers, and how to tell that a worker is blocked. */
#include "conformance/contention/gate.h"

#include <signal.h>

/* The CPU device waits by sleeping, and there honest work, such as zeroing a large buffer, takes long. */
enum { SLEEPING_SAMPLES = 20, GPU_SPINNING_MILLISECONDS = 200, CPU_SPINNING_MILLISECONDS = 5000 };

static long spinning_milliseconds = CPU_SPINNING_MILLISECONDS;
static const char *_Atomic last_place = "";

static void print_last_place(int number) {
    const char *const parts[] = {"    the last place before the time limit: ", last_place, "\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (write(STDOUT_FILENO, parts[i], strlen(parts[i])) < 0) break;
    signal(number, SIG_DFL);
    raise(number);
}

/* The driver spreads streams over 8 hardware queues by default, and those that share one can hold each other up. */
__attribute__((constructor)) static void set_up_the_process(void) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    signal(SIGALRM, print_last_place);
}

void note_place(const char *place) {
    last_place = place;
}

void check_ok(reel_status status, const char *call, const char *file, int line) {
    if (status != REEL_OK) test_fail(file, line, "%s gave %s: %s", call, reel_status_name(status), reel_error());
}

struct kernels load_kernels(struct fixture fixture) {
    static const unsigned char bytes[2000];
    note_place("the test's setup");
    if (fixture.is_gpu) spinning_milliseconds = GPU_SPINNING_MILLISECONDS;
    reel_module module = open_module(fixture, CONFORMANCE_DIR "contention/gate.cu", NULL);
    struct kernels kernels = {fixture_kernel(module, "wait_until_open"), fixture_kernel(module, "count_if_zero"),
                              fixture_kernel(module, "append_digit")};
    reel_buffer one = new_word(fixture, 1), word = word_of(fixture_buffer(fixture, bytes, sizeof bytes), 0);
    CHECK_OK(REEL_LAUNCH(fixture.stream, kernels.wait_until_open, ONE_THREAD, reel_in(one)));
    CHECK_OK(
        REEL_LAUNCH(fixture.stream, kernels.count_if_zero, ONE_THREAD, reel_inout(word), reel_in(one), reel_u32(0)));
    CHECK_OK(REEL_LAUNCH(fixture.stream, kernels.append_digit, ONE_THREAD, reel_inout(word), reel_u32(0)));
    CHECK_OK(reel_fill(fixture.stream, word, reel_u32(0)));
    CHECK_OK(reel_copy(fixture.stream, word, one));
    CHECK_EQUAL(read_word(fixture, word, 0), 1);
    return kernels;
}

struct gate new_gate(struct fixture fixture, struct kernels kernels) {
    return (struct gate){kernels.wait_until_open, address_of(host_buffer(fixture, 4))};
}

void shut_gate(struct gate gate, reel_stream stream) {
    CHECK_OK(REEL_LAUNCH(stream, gate.kernel, ONE_THREAD, reel_u64((uintptr_t)gate.is_open)));
}

void open_gate(struct gate gate) {
    note_place("after the gate was opened");
    lift_barrier(gate.is_open);
}

static void *work(void *user) {
    struct worker *worker = user;
    worker->thread_id = gettid();
    do worker->round(worker->user);
    while (++worker->rounds < worker->most_rounds && !worker->must_stop);
    worker->has_ended = true;
    return NULL;
}

void start_worker(struct worker *worker, void (*round)(void *user), void *user, size_t most_rounds) {
    *worker = (struct worker){.round = round, .user = user, .most_rounds = most_rounds};
    CHECK_EQUAL(pthread_create(&worker->thread, NULL, work, worker), 0);
    while (!worker->thread_id) usleep(100);
}

struct thread_state {
    bool is_sleeping;
    long cpu_milliseconds;
};

/* The state is the third field of the file, and the times in user and kernel mode are the 14th and 15th. */
static struct thread_state state_of(const struct worker *worker) {
    char path[64], line[1024];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", worker->thread_id);
    FILE *file = fopen(path, "r");
    char *field = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file) fclose(file);
    CHECK_THAT(field || worker->has_ended, "cannot read %s", path);
    if (!field) return (struct thread_state){0};
    bool is_sleeping = field[2] == 'S';
    for (int number = 2; number < 14; number++) field += 1 + strcspn(field + 1, " ");
    long ticks = strtol(field, &field, 10);
    ticks += strtol(field, NULL, 10);
    return (struct thread_state){is_sleeping, ticks * 1000 / sysconf(_SC_CLK_TCK)};
}

/* A thread waits by sleeping or, in the driver, by spinning. One that merely gets no core does neither, so a loaded
 * machine makes this take longer but does not mislead it. */
void await_blocked(struct worker *worker) {
    size_t rounds = SIZE_MAX;
    long cpu_at_start = 0;
    note_place("waiting for a worker to block or end");
    for (int sleeping = 0; !worker->has_ended && sleeping < SLEEPING_SAMPLES; usleep(1000)) {
        struct thread_state state = state_of(worker);
        if (worker->rounds != rounds) {
            rounds = worker->rounds;
            cpu_at_start = state.cpu_milliseconds;
            sleeping = 0;
        }
        sleeping += state.is_sleeping;
        if (state.cpu_milliseconds - cpu_at_start >= spinning_milliseconds) break;
    }
    note_place("after a worker had blocked or ended");
}

void start_until_blocked(struct worker *worker, void (*round)(void *user), void *user, size_t most_rounds) {
    start_worker(worker, round, user, most_rounds);
    await_blocked(worker);
}

void join_worker(struct worker *worker) {
    note_place("waiting for a worker to end");
    CHECK_EQUAL(pthread_join(worker->thread, NULL), 0);
}

void stop_worker(struct worker *worker) {
    worker->must_stop = true;
    join_worker(worker);
}
