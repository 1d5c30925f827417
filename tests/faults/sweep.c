/* Runs a stage with each failure in turn, and checks what every run leaves behind. */
#include "sweep.h"

#include "base/clock.h"
#include "builtins.h"
#include "heap.h"

struct mode {
    const char *name;
    int driver_error; /* 0 for the host's allocations */
    bool persists, fails_thread_calls;
    bool renews_device; /* for each N, so that what a device does only once fails too */
};

static const struct mode one_allocation = {"allocation", .renews_device = true};
static const struct mode all_allocations = {"every allocation from", .persists = true};
static const struct mode driver_fails = {"driver call", DRIVER_ERROR_UNKNOWN, .renews_device = true};
static const struct mode driver_is_short = {"no memory in driver call", .driver_error = CUDA_ERROR_OUT_OF_MEMORY};
static const struct mode context_fails = {"driver or context call", DRIVER_ERROR_UNKNOWN, .fails_thread_calls = true};
static const struct mode real_driver_fails = {"driver call", .driver_error = DRIVER_ERROR_UNKNOWN};

static struct attempt {
    const struct mode *mode;
    size_t number;
    size_t blocks; /* on the heap before the device was opened */
} attempt;

enum target use_target(void) {
    const char *name = getenv("REEL_FAULTS_ON");
    use_whole_builtins();
    if (name && !strcmp(name, "cpu")) return ON_CPU;
    if (name && !strcmp(name, "gpu")) {
        use_real_driver();
        return ON_GPU;
    }
    CHECK_THAT(!name || !strcmp(name, "standin"), "REEL_FAULTS_ON is %s, not cpu, standin or gpu", name);
    int gpus;
    use_standin();
    CHECK_OK(reel_gpu_count(&gpus)); /* fills shim->real */
    return ON_STANDIN;
}

/* ---- Failures ---- */

void arm(void) {
    const struct mode *mode = attempt.mode;
    if (mode->driver_error) {
        shim->error = mode->driver_error;
        shim->spares_thread_calls = !mode->fails_thread_calls;
        shim->countdown = attempt.number;
    } else {
        heap.persists = mode->persists;
        heap.countdown = attempt.number;
    }
}

void disarm(void) {
    heap.countdown = 0;
    heap.persists = false;
    if (shim) shim->countdown = 0;
}

static bool has_fired(void) {
    return heap.failed || (shim && shim->failed);
}

void expect(const char *file, int line, bool holds, const char *what) {
    if (holds) return;
    test_fail(file, line, "%s %zu (%s): expected %s; the last error is: %s", attempt.mode->name, attempt.number,
              shim && shim->failed ? shim->failed
              : heap.failed        ? "failed"
                                   : "not reached",
              what, reel_error());
}

static bool is_clear(reel_status status) {
    if (strncmp(reel_error(), "reel_", 5) != 0) return false;
    if (!attempt.mode->driver_error) return status == REEL_OUT_OF_MEMORY && strstr(reel_error(), "memory");
    return status ==
               (attempt.mode->driver_error == CUDA_ERROR_OUT_OF_MEMORY ? REEL_OUT_OF_MEMORY : REEL_DRIVER_FAILED) &&
           strstr(reel_error(), shim->failed);
}

static bool thread_has_no_context(void) {
    CUcontext context = NULL;
    return !shim || (shim->real.CtxGetCurrent(&context) == CUDA_SUCCESS && !context);
}

bool failed_clearly(const char *file, int line, reel_status status) {
    expect(file, line, thread_has_no_context(), "the thread's context to be as it was");
    expect(file, line, !shim || !shim->live("open captures"), "no open capture");
    /* What is released after the context could not be entered is released without it. */
    if (standin && shim->failed && strstr(shim->failed, "Current") && strstr(standin->complaint, "is_current"))
        *standin->complaint = '\0';
    expect(file, line, !standin || !*standin->complaint, standin ? standin->complaint : "");
    if (status == REEL_OK) return false;
    expect(file, line, has_fired(), "no failure but the one injected");
    expect(file, line, is_clear(status), "the status and the message of the failure injected");
    disarm();
    return true;
}

uint32_t word_in(const struct scene *scene, reel_buffer buffer, size_t index) {
    uint32_t word = 0;
    SURVIVE(reel_download(scene->stream, &word, word_of(buffer, index), sizeof word));
    return word;
}

/* ---- One attempt ---- */

static void open_device(struct scene *scene, unsigned needs) {
    struct fixture fixture = {0};
    if (needs & NEEDS_NO_DEVICE) return;
    reel_device_options options = {.spec = shim ? "cuda" : "cpu", .check = needs & NEEDS_CHECK_MODE};
    CHECK_OK(reel_device_open(&options, &fixture.device));
    if (needs & NEEDS_KERNEL)
        scene->add = fixture_kernel(open_module(fixture, shim ? KERNELS_PTX : KERNELS_CU, NULL), "add");
    scene->device = fixture.device;
}

static void close_device(struct scene *scene) {
    if (scene->device.id) ONCE(reel_device_close(scene->device));
    disarm();
    scene->device.id = 0;
    const char *kind = shim ? shim->first_live_kind() : NULL;
    char what[64];
    snprintf(what, sizeof what, "no %s to be left", kind ? kind : "objects");
    expect(__FILE__, __LINE__, !kind, what);
}

static reel_device_info info_of(const struct scene *scene) {
    reel_device_info info;
    SURVIVE(reel_device_get_info(scene->device, &info));
    return info;
}

static void play(void (*stage)(struct scene *), struct scene *scene) {
    reel_device_info before = info_of(scene);
    reel_capture_state state;
    CHECK_OK(reel_stream_create(scene->device, NULL, &scene->stream));
    CHECK_OK(reel_buffer_create(scene->device, 256, 0, &scene->words));
    scene->made[0] = scene->stream.id;
    scene->made[1] = scene->words.id;
    scene->made_count = 2;
    arm();
    stage(scene);
    SURVIVE(reel_capture_get_state(scene->stream, &state));
    EXPECT(state == REEL_CAPTURE_NONE);
    while (scene->made_count) ONCE(reel_release(scene->made[--scene->made_count]));
    SURVIVE(reel_device_sync(scene->device));
    reel_device_info after = info_of(scene);
    EXPECT(after.live_objects == before.live_objects && after.memory_used == before.memory_used);
}

/* Whether the stage came as far as the failure. Number 0 has none. */
static bool try_number(void (*stage)(struct scene *), unsigned needs, struct scene *scene, size_t number) {
    bool keeps_device = !attempt.mode->renews_device && !(needs & (NEEDS_FIRST_USE | NEEDS_NO_DEVICE));
    attempt.number = number;
    heap = (struct heap_plan){.watches = true};
    if (shim) shim->failed = NULL;
    if (!scene->device.id) {
        attempt.blocks = heap_live_blocks();
        open_device(scene, needs);
    }
    if (needs & NEEDS_NO_DEVICE) {
        arm();
        stage(scene);
    } else {
        play(stage, scene);
    }
    if (keeps_device && has_fired() && scene->device.id) {
        disarm();
        return true;
    }
    close_device(scene);
    /* The first run makes what the process keeps for good. */
    if (number > 0) EXPECT(heap_live_blocks() == attempt.blocks);
    return has_fired();
}

/* ---- All attempts ---- */

/* What a call costs on a GPU depends on the driver's caches, so all stages together get REEL_FAULTS_SECONDS there, and
 * one gets at most a fifth of that. */
static uint64_t gpu_deadline(void) {
    static uint64_t end;
    const char *seconds = getenv("REEL_FAULTS_SECONDS");
    uint64_t allowed = (seconds ? strtoull(seconds, NULL, 10) : 20) * 1000000000, own = rl_deadline(allowed / 5);
    if (!end) end = rl_deadline(allowed);
    return own < end ? own : end;
}

static size_t sweep_mode(void (*stage)(struct scene *), unsigned needs, enum target target, const struct mode *mode) {
    struct scene scene = {.target = target};
    attempt.mode = mode;
    try_number(stage, needs, &scene, 0);
    uint64_t deadline = target == ON_GPU ? gpu_deadline() : UINT64_MAX;
    size_t number = 1;
    for (; try_number(stage, needs, &scene, number); number++) {
        if (rl_now_ns() < deadline) continue;
        close_device(&scene);
        test_skip("the first %zu calls passed, and then REEL_FAULTS_SECONDS ran out", number);
    }
    EXPECT(number > 1);
    return number - 1;
}

void sweep(void (*stage)(struct scene *scene), unsigned needs) {
    static const struct mode *const modes[][6] = {
        [ON_CPU] = {&one_allocation, &all_allocations},
        [ON_STANDIN] = {&one_allocation, &all_allocations, &driver_fails, &driver_is_short, &context_fails},
        [ON_GPU] = {&real_driver_fails}};
    enum target target = use_target();
    if (needs & NEEDS_CUDA && target == ON_CPU) test_skip("for CUDA only");
    if (target == ON_STANDIN && !(needs & NEEDS_WHOLE_BUILTINS)) use_empty_builtins();
    FILE *errors = stderr;
    if (needs & NEEDS_CHECK_MODE) CHECK(stderr = fopen("/dev/null", "w")); /* that mode prints every failure */
    for (const struct mode *const *mode = modes[target]; *mode; mode++) {
        size_t count = sweep_mode(stage, needs, target, *mode);
        if (getenv("REEL_FAULTS_VERBOSE")) printf("    %s: 1 to %zu\n", (*mode)->name, count);
    }
    if (stderr != errors) fclose(stderr);
    stderr = errors;
}
