/* Finds the GPUs, opens one, and gathers the CUDA device's table. */
#include "base/descriptor.h"
#include "cuda/executable.h"
#include "cuda/fence.h"
#include "cuda/gpu.h"
#include "cuda/import/kernels.h"
#include "cuda/native.h"
#include "cuda/tuning/threads.h"
#include "cuda/vendor.h"

static reel_status trim_in_context(struct gpu *gpu, enum trim depth) {
    reel_status status = depth == TRIM_ALL ? rl_gpu_unload_modules(gpu) : REEL_OK;
    rl_keep_last(&status, rl_gpu_trim_memory(gpu, depth));
    return status;
}

/* Every sync comes here, and most have freed nothing. */
static reel_status trim(struct backend *backend, enum trim depth) {
    struct gpu *gpu = (struct gpu *)backend;
    if (depth != TRIM_ALL && !gpu->pool_has_frees && gpu->pinned.idle_bytes <= KEPT_BYTES) return REEL_OK;
    RETURN_IN_CONTEXT(gpu, RELAXED, trim_in_context(gpu, depth));
}

static void stop_in_context(struct gpu *gpu) {
    (void)trim_in_context(gpu, TRIM_ALL);
    rl_vendor_stop(gpu, rl_gpu_native_calls.has_shut_down());
    if (gpu->conditions) (void)rl_cu.ModuleUnload(gpu->conditions);
    rl_gpu_stop_memory(gpu);
}

static void close_gpu(struct backend *backend) {
    struct gpu *gpu = (struct gpu *)backend;
    rl_stop_tuning_threads(gpu);
    if (gpu->context) {
        struct context_guard guard;
        (void)rl_gpu_enter(gpu, RELAXED, &guard);
        if (gpu->builtins) (void)rl_gpu_unload(backend, gpu->builtins);
        rl_kernel_set_drop(gpu->program_kernels);
        stop_in_context(gpu);
        (void)rl_gpu_leave(&guard, REEL_OK);
        if (!gpu->is_guest) (void)rl_cu.DevicePrimaryCtxRelease(gpu->device);
    }
    free(gpu->builtin_cubin.bytes);
    rl_pinned_destroy(&gpu->pinned);
    pthread_mutex_destroy(&gpu->vendor_lock);
    pthread_rwlock_destroy(&gpu->code_lock);
    free(gpu);
}

static reel_status describe_in_context(const struct gpu *gpu, reel_device_info *out) {
    *out = (reel_device_info){.is_gpu = true,
                              .ordinal = gpu->ordinal,
                              .compute_capability = gpu->compute_capability,
                              .multiprocessors = gpu->multiprocessors,
                              .driver_version = gpu->driver_version};
    TRY(CU(DeviceGetName, out->name, (int)sizeof out->name - 1, gpu->device));
    TRY(CU(StreamSynchronize, gpu->service_stream)); /* the pool gives memory back at a sync */
    return CU(MemGetInfo, &out->memory_free, &out->memory_total);
}

static reel_status describe(struct backend *backend, reel_device_info *out) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, describe_in_context((struct gpu *)backend, out));
}

static const struct backend_calls calls = {
    .close = close_gpu,
    .describe = describe,
    .allocate = rl_gpu_allocate,
    .find_allocation = rl_gpu_find_allocation,
    .free = rl_gpu_free,
    .trim = trim,
    .compile = rl_gpu_compile,
    .load = rl_gpu_load,
    .find_variable = rl_gpu_find_variable,
    .unload = rl_gpu_unload,
    .queue_create = rl_gpu_queue_create,
    .queue_destroy = rl_gpu_queue_destroy,
    .queue_take_work_area = rl_gpu_queue_take_work_area,
    .queue_op = rl_gpu_queue_op,
    .queue_sync = rl_gpu_queue_sync,
    .queue_poll = rl_gpu_queue_poll,
    .queue_record = rl_gpu_queue_record,
    .queue_wait = rl_gpu_queue_wait,
    .fence_create = rl_fence_create,
    .fence_destroy = rl_fence_destroy,
    .fence_sync = rl_fence_sync,
    .fence_poll = rl_fence_poll,
    .fence_elapsed = rl_fence_elapsed,
    .build = rl_executable_build,
    .patch = rl_executable_patch,
    .launch = rl_executable_launch,
    .upload = rl_executable_upload,
    .executable_destroy = rl_executable_destroy,
};

static const struct tuning_calls tuning_calls = {rl_executable_launch_tuned, rl_executable_report};

/* The times were measured on an H200. docs/performance.md says how to check them. */
static struct traits traits_of(const struct gpu *gpu, int threads_each) {
    return (struct traits){
        .lanes = 8,
        .early_start = gpu->compute_capability >= FIRST_EARLY_START_CHIP,
        .multiprocessors = (uint32_t)gpu->multiprocessors,
        .resident_threads = (uint64_t)gpu->multiprocessors * (uint64_t)threads_each,
        .op_ns = 900,
        .wave_ns = 900,
        .lane_ns = 400,
        .roots_ns = 1000,
    };
}

static reel_status read_attributes(struct gpu *gpu) {
    int major = 0, minor = 0, threads_each = 0, shared_bytes = 0;
    TRY(CU(DeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu->device));
    TRY(CU(DeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu->device));
    TRY(CU(DeviceGetAttribute, &gpu->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu->device));
    TRY(CU(DeviceGetAttribute, &threads_each, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, gpu->device));
    TRY(CU(DeviceGetAttribute, &shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, gpu->device));
    gpu->compute_capability = 10 * major + minor;
    if (gpu->compute_capability < OLDEST_CHIP)
        return FAIL(REEL_UNSUPPORTED, "GPU %d is an sm_%d, but Reel needs sm_%d or later", gpu->ordinal,
                    gpu->compute_capability, OLDEST_CHIP);
    gpu->backend.traits = traits_of(gpu, threads_each);
    gpu->backend.tuning = gpu->backend.traits.early_start ? &tuning_calls : NULL;
    gpu->backend.max_shared_bytes = (uint32_t)shared_bytes;
    gpu->backend.copy_kernel_bytes = 16 << 20;
    /* These keep the memory busy, and all run at once with the registers that they need, so no last wave lags. */
    gpu->backend.draw_threads = gpu->backend.traits.resident_threads / 2;
    const char *forced = getenv("REEL_REWRITE");
    return forced ? rl_parse_rewrites(forced, &gpu->forced_rewrites) : REEL_OK;
}

static reel_status start_in_context(struct gpu *gpu) {
    size_t available;
    TRY(CU(MemGetInfo, &available, &gpu->memory_total));
    TRY(rl_gpu_start_memory(gpu));
    TRY(rl_kernel_set_create(gpu, NULL, 0, &gpu->program_kernels));
    return rl_gpu_load_builtins(gpu);
}

static reel_status start(struct gpu *gpu) {
    CUcontext context = NULL;
    TRY(CU(DeviceGet, &gpu->device, gpu->ordinal));
    TRY(read_attributes(gpu));
    TRY(CU(DevicePrimaryCtxRetain, &context, gpu->device));
    gpu->context = context;
    TRY(rl_check_not_in_partition(gpu,
                                  "to use the whole GPU, make the primary context current first, and to use a part, "
                                  "set CUDA_MPS_ACTIVE_THREAD_PERCENTAGE under MPS or use MIG"));
    RETURN_IN_CONTEXT(gpu, RELAXED, start_in_context(gpu));
}

reel_status rl_gpu_count(int *out) {
    int version;
    *out = 0;
    reel_status status = rl_driver_start(&version);
    if (status != REEL_OK) return status == REEL_NOT_FOUND ? REEL_OK : status;
    return CU(DeviceGetCount, out);
}

/* As in the runtime API, a thread without a context is on the first GPU. */
static reel_status current_ordinal(int count, int *out) {
    CUcontext context = NULL;
    CUdevice current, device;
    *out = 0;
    TRY(CU(CtxGetCurrent, &context));
    if (!context) return REEL_OK;
    TRY(CU(CtxGetDevice, &current));
    for (; *out < count; ++*out) {
        TRY(CU(DeviceGet, &device, *out));
        if (device == current) break;
    }
    return REEL_OK;
}

static reel_status create(int ordinal, int driver_version, struct gpu **out) {
    rl_watch_for_exit();
    TRY(NEW(*out, 1));
    **out = (struct gpu){.backend = {.calls = &calls, .native = &rl_gpu_native_calls},
                         .ordinal = ordinal,
                         .driver_version = driver_version};
    pthread_mutex_init(&(*out)->vendor_lock, NULL);
    pthread_rwlock_init(&(*out)->code_lock, NULL);
    pthread_mutex_init(&(*out)->pinned.lock, NULL);
    return REEL_OK;
}

static reel_status join(struct gpu *gpu) {
    CUcontext context = NULL;
    gpu->is_guest = true;
    TRY(CU(DeviceGet, &gpu->device, gpu->ordinal));
    TRY(read_attributes(gpu));
    TRY(CU(CtxGetCurrent, &context));
    gpu->context = context;
    return CU(StreamCreateWithPriority, &gpu->service_stream, CU_STREAM_NON_BLOCKING, 0);
}

reel_status rl_gpu_open_as_guest(struct backend **out) {
    int version = 0, count = 0, ordinal = 0;
    struct gpu *gpu;
    TRY(rl_driver_start(&version));
    TRY(CU(DeviceGetCount, &count));
    TRY(current_ordinal(count, &ordinal));
    TRY(create(ordinal, version, &gpu));
    reel_status status = join(gpu);
    if (status == REEL_OK)
        *out = &gpu->backend;
    else
        close_gpu(&gpu->backend);
    return status;
}

reel_status rl_gpu_open(int ordinal, struct backend **out) {
    int version = 0, count = 0;
    reel_status status = rl_driver_start(&version);
    if (status != REEL_OK) return status == REEL_NOT_FOUND ? FAIL(status, "there is no GPU: %s", rl_cause()) : status;
    TRY(CU(DeviceGetCount, &count));
    if (ordinal == GPU_CURRENT) TRY(current_ordinal(count, &ordinal));
    if (ordinal >= count) return FAIL(REEL_NOT_FOUND, "there is no GPU %d: this machine has %d", ordinal, count);
    struct gpu *gpu;
    TRY(create(ordinal, version, &gpu));
    rl_standard_streams_reserve(); /* the driver opens files of its own */
    status = start(gpu);
    rl_standard_streams_release();
    if (status == REEL_OK)
        *out = &gpu->backend;
    else
        close_gpu(&gpu->backend);
    return status;
}
