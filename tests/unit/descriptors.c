/* Reel in a process whose standard streams are closed, or that has few descriptors to spare. */
#include "conformance/observe/watch.h"
#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

static const char *const counter = "__device__ int total;\n__global__ void add(int *out, int x) { *out = total += x; }";

static struct fixture open_cpu(void) {
    return fixture_open_with(&(reel_device_options){.spec = "cpu"});
}

/* These two check nothing themselves, since the harness cannot print while its output is closed. */
static reel_status add(struct fixture f, reel_module module, reel_buffer word, int amount, int *out_total) {
    reel_kernel kernel;
    reel_status status = reel_module_get_kernel(module, "add", &kernel);
    if (status == REEL_OK) status = REEL_LAUNCH(f.stream, kernel, ONE_THREAD, reel_out(word), reel_i32(amount));
    return status == REEL_OK ? reel_download(f.stream, out_total, word, 4) : status;
}

static void *load_and_run(void *unused) {
    (void)unused;
    struct fixture f;
    reel_buffer word;
    reel_module module;
    int total = 0;
    bool failed = reel_device_open(&(reel_device_options){.spec = "cpu"}, &f.device) ||
                  reel_stream_create(f.device, NULL, &f.stream) || reel_buffer_create(f.device, 4, 0, &word);
    for (int i = 1; i <= 20 && !failed; i++)
        failed = reel_module_compile(f.device, counter, NULL, &module) || add(f, module, word, i, &total) || total != i;
    failed = failed || reel_span_begin(f.stream, "kept") || reel_span_end(f.stream) || reel_device_close(f.device);
    return failed ? strdup(reel_error()) : NULL;
}

static unsigned closed_streams; /* a bit for each */
static atomic_bool stop;
static atomic_int writes_taken;

static void *write_to_closed_streams(void *unused) {
    for (; !stop; usleep(10))
        for (int stream = 0; stream < 3; stream++)
            if (closed_streams >> stream & 1) writes_taken += write(stream, "noise", 5) >= 0 || errno != EBADF;
    return unused;
}

static void run_with_closed(unsigned streams) {
    int saved[3], taken = 0;
    pthread_t writer, other;
    void *failures[2];
    closed_streams = streams;
    stop = false;
    for (int stream = 0; stream < 3; stream++) saved[stream] = fcntl(stream, F_DUPFD_CLOEXEC, 3);
    for (int stream = 0; stream < 3; stream++)
        if (streams >> stream & 1) close(stream);
    /* ThreadSanitizer takes a write to a descriptor that another thread opens for a race. */
    if (!__tsan_init) CHECK(pthread_create(&writer, NULL, write_to_closed_streams, NULL) == 0);
    CHECK(pthread_create(&other, NULL, load_and_run, NULL) == 0);
    failures[0] = load_and_run(NULL);
    pthread_join(other, &failures[1]);
    stop = true;
    if (!__tsan_init) pthread_join(writer, NULL);
    for (int stream = 0; stream < 3; stream++) {
        taken += (streams >> stream & 1) && fcntl(stream, F_GETFD) >= 0;
        dup2(saved[stream], stream);
        close(saved[stream]);
    }
    for (int i = 0; i < 2; i++) CHECK_THAT(!failures[i], "with streams %#x closed: %s", streams, (char *)failures[i]);
    CHECK_EQUAL(writes_taken, 0);
    CHECK_EQUAL(taken, 0);
}

/* The first round compiles and fills the cache, and the others read it. */
TEST_ALONE(closed_standard_streams_stay_closed_and_reach_no_file_of_reels) {
    enter_scratch();
    setenv("REEL_TRACE", "trace.json", 1);
    for (unsigned streams = 7; streams > 0; streams--) run_with_closed(streams);
    static char trace[1 << 14];
    FILE *file = fopen("trace.json", "r");
    CHECK(file && fread(trace, 1, sizeof trace - 1, file) > 0 && fclose(file) == 0);
    CHECK_EQUAL(occurrences(trace, "\"kept\""), 2 * 7);
}

TEST_ALONE(thousands_of_modules_leave_the_program_its_descriptors_and_keep_their_own_variables) {
    enum { MODULES = 2000, LIMIT = 1024 };
    static reel_module modules[MODULES];
    int count = __tsan_init ? 100 : MODULES; /* ThreadSanitizer lists every library again at each load */
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT}) == 0);
    size_t before = count_files("/proc/self/fd/*");
    struct fixture f = open_cpu();
    reel_buffer word = fixture_buffer(f, NULL, 4);
    for (int i = 0; i < count; i++) modules[i] = fixture_module(f, counter);
    CHECK_EQUAL(count_files("/proc/self/fd/*") - before, LIMIT / 16);
    for (int i = 0; i < count; i += 10) CHECK_OK(reel_release(modules[i].id));
    CHECK_OK(reel_device_sync(f.device));
    for (int i = 0; i < count; i += 10) modules[i] = fixture_module(f, counter);
    for (int i = 0, total = 0; i < count; i++) {
        CHECK_OK(add(f, modules[i], word, i + 1, &total));
        CHECK_EQUAL(total, i + 1);
    }
    fixture_close(f);
    CHECK_EQUAL(count_files("/proc/self/fd/*"), before);
}
