/* The CPU device's table: the machine, its memory, and the way to the other parts. */
#include "base/descriptor.h"
#include "cpu/builtin.h"
#include "cpu/cpu.h"
#include "cpu/executable.h"
#include "cpu/progress.h"
#include "cpu/queue.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

/* A lane costs a wake-up at the fork and often one at the join. More lanes than threads gain nothing, but there are
 * always two, so that ordering bugs show on the smallest machine. */
static struct traits traits_for(size_t threads) {
    return (struct traits){.lanes = (uint32_t)MIN(MAX(threads, 2), CPU_LANES),
                           .resident_threads = 256 * threads,
                           .op_ns = 300,
                           .wave_ns = 500,
                           .lane_ns = 15000};
}

static size_t bytes_of_pages(int which) {
    long pages = sysconf(which);
    return pages > 0 ? (size_t)pages * (size_t)sysconf(_SC_PAGESIZE) : 0;
}

static reel_status describe(struct backend *backend, reel_device_info *out) {
    const struct cpu_device *device = (const struct cpu_device *)backend;
    memcpy(out->name, device->name, sizeof out->name);
    out->is_gpu = false;
    out->ordinal = out->compute_capability = out->driver_version = 0;
    out->multiprocessors = (int)device->threads;
    out->memory_total = bytes_of_pages(_SC_PHYS_PAGES);
    out->memory_free = bytes_of_pages(_SC_AVPHYS_PAGES);
    return REEL_OK;
}

/* Each buffer is an allocation of its own exact size, so that a sanitizer sees an overrun. The system would promise
 * more memory than it has, and end the process when that is used. */
static reel_status allocate(struct backend *backend, size_t size, uint32_t flags, void **out) {
    (void)backend;
    size_t total = bytes_of_pages(_SC_PHYS_PAGES);
    if ((total && size > total) || posix_memalign(out, 256, size) != 0)
        return FAIL(REEL_OUT_OF_MEMORY, "the CPU device has no memory for %zu bytes; the machine has %zu in all", size,
                    total);
    if (flags & MEMORY_ZEROED) memset(*out, 0, size);
    return REEL_OK;
}

static reel_status free_memory(struct backend *backend, void *address, uint32_t flags) {
    (void)flags;
    rl_cpu_settle((struct cpu_device *)backend);
    free(address);
    return REEL_OK;
}

static reel_status compile(struct backend *backend, const struct source *source, struct program **out) {
    (void)backend;
    return rl_cpu_compile(source, out);
}

static reel_status load(struct backend *backend, const void *image, size_t size, struct program **out) {
    (void)backend, (void)image, (void)size, (void)out;
    return FAIL(REEL_UNSUPPORTED, "the CPU device runs CUDA source only, not PTX, a cubin or a fatbin");
}

static reel_status unload(struct backend *backend, struct program *program) {
    rl_cpu_settle((struct cpu_device *)backend);
    rl_cpu_unload(program);
    return REEL_OK;
}

static reel_status fence_create(struct backend *backend, bool timed, struct fence **out) {
    struct cpu_fence *fence;
    TRY(rl_cpu_fence_create((struct cpu_device *)backend, timed, &fence));
    *out = (struct fence *)fence;
    return REEL_OK;
}

static reel_status fence_destroy(struct fence *fence) {
    rl_cpu_fence_drop((struct cpu_fence *)fence);
    return REEL_OK;
}

static reel_status fence_sync(struct fence *handle) {
    struct cpu_fence *fence = (struct cpu_fence *)handle;
    struct place place = rl_cpu_fence_place(fence);
    rl_cpu_place_await(place);
    rl_progress_drop(place.progress);
    return rl_cpu_check(fence->device);
}

static reel_status fence_poll(struct fence *handle, bool *out_passed) {
    struct cpu_fence *fence = (struct cpu_fence *)handle;
    struct place place = rl_cpu_fence_place(fence);
    *out_passed = rl_cpu_place_is_passed(place);
    rl_progress_drop(place.progress);
    return rl_cpu_check(fence->device);
}

static reel_status fence_elapsed(struct fence *start, struct fence *end, double *out_seconds) {
    struct cpu_fence *from = (struct cpu_fence *)start, *to = (struct cpu_fence *)end;
    TRY(rl_cpu_check(from->device));
    *out_seconds = (double)((int64_t)rl_cpu_fence_time(to) - (int64_t)rl_cpu_fence_time(from)) * 1e-9;
    return REEL_OK;
}

static reel_status build(struct backend *backend, const struct build_input *input, struct executable **out,
                         size_t *out_bytes) {
    struct cpu_executable *executable;
    TRY(rl_cpu_executable_build((struct cpu_device *)backend, input->ops, input->plan, &executable));
    *out = (struct executable *)executable;
    *out_bytes = 0; /* work areas belong to the queues */
    return REEL_OK;
}

static reel_status patch(struct executable *executable, size_t index, const struct op *op, const struct node *node) {
    (void)node;
    return rl_cpu_executable_patch((struct cpu_executable *)executable, index, op);
}

static reel_status executable_destroy(struct executable *handle) {
    struct cpu_executable *executable = (struct cpu_executable *)handle;
    rl_cpu_settle(executable->device);
    rl_cpu_executable_destroy(executable);
    return REEL_OK;
}

static void close_device(struct backend *backend) {
    struct cpu_device *device = (struct cpu_device *)backend;
    rl_cpu_pool_stop(&device->pool);
    rl_cpu_fft_cache_free(&device->fft_plans);
    pthread_mutex_destroy(&device->queues_lock);
    pthread_mutex_destroy(&device->loss_lock);
    rl_map_free(&device->queues);
    free(device);
}

static const struct backend_calls CALLS = {
    .close = close_device,
    .describe = describe,
    .allocate = allocate,
    .free = free_memory,
    .compile = compile,
    .load = load,
    .unload = unload,
    .queue_create = rl_cpu_queue_create,
    .queue_destroy = rl_cpu_queue_destroy,
    .queue_op = rl_cpu_queue_op,
    .queue_sync = rl_cpu_queue_sync,
    .queue_poll = rl_cpu_queue_poll,
    .queue_record = rl_cpu_queue_record,
    .queue_wait = rl_cpu_queue_wait,
    .fence_create = fence_create,
    .fence_destroy = fence_destroy,
    .fence_sync = fence_sync,
    .fence_poll = fence_poll,
    .fence_elapsed = fence_elapsed,
    .build = build,
    .patch = patch,
    .launch = rl_cpu_queue_launch,
    .upload = rl_cpu_queue_upload,
    .executable_destroy = executable_destroy,
};

static reel_status count_threads(size_t *out) {
    const char *text = getenv("REEL_CPU_THREADS");
    long count;
    if (text && *text) {
        char *end;
        count = strtol(text, &end, 10);
        if (*end || count < 1 || count > CPU_MAX_THREADS)
            return FAIL(REEL_INVALID, "REEL_CPU_THREADS must be a number from 1 to %d, but is \"%s\"", CPU_MAX_THREADS,
                        text);
    } else {
        cpu_set_t allowed;
        count =
            sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    }
    *out = count < 1 ? 1 : (size_t)MIN(count, CPU_MAX_THREADS);
    return REEL_OK;
}

/* Leaves `name` as it is on a machine that does not say. */
static void read_model_name(char *name, size_t size) {
    rl_standard_streams_reserve();
    FILE *file = fopen("/proc/cpuinfo", "re");
    rl_standard_streams_release();
    if (!file) return;
    char line[256];
    int start = 0;
    while (!start && fgets(line, sizeof line, file)) (void)sscanf(line, "model name : %n", &start);
    fclose(file);
    if (start && line[start]) snprintf(name, size, "%.*s", (int)strcspn(line + start, "\n"), line + start);
}

reel_status rl_cpu_open(struct backend **out) {
    size_t threads;
    struct cpu_device *device;
    TRY(count_threads(&threads));
    TRY(NEW(device, 1));
    *device = (struct cpu_device){
        .base = {.calls = &CALLS, .traits = traits_for(threads), .max_shared_bytes = CPU_MAX_SHARED_BYTES},
        .name = "CPU",
        .threads = threads,
        .pool = POOL_INITIALIZER,
        .fft_plans.lock = PTHREAD_MUTEX_INITIALIZER,
        .queues_lock = PTHREAD_MUTEX_INITIALIZER,
        .loss_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    for (size_t i = 0; i < BUILTIN_COUNT; i++) device->base.builtins[i] = &rl_cpu_builtins[i].base;
    read_model_name(device->name, sizeof device->name);
    *out = &device->base;
    return REEL_OK;
}
