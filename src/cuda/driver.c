/* Loads the driver at first use, and puts its errors into words. */
#include "cuda/driver.h"

#include "base/descriptor.h"
#include "base/utf8.h"
#include "cuda/gpu.h"

#include <pthread.h>
#include <stdatomic.h>

struct driver_api rl_cu;

/* Found by name, to learn whether the rest can be asked for. */
static struct first_calls {
    CUresult (*init)(unsigned flags);
    CUresult (*get_version)(int *out);
    CUresult (*get_address)(const char *name, void **out, int version, cuuint64_t flags, void *out_result);
} first;

static const struct library_symbol first_symbols[] = {
    {"cuInit", offsetof(struct first_calls, init), false},
    {"cuDriverGetVersion", offsetof(struct first_calls, get_version), false},
    {"cuGetProcAddress_v2", offsetof(struct first_calls, get_address), true},
};

struct library rl_driver_library = {
    .title = "the NVIDIA driver",
    .advice = "install driver 550 or later",
    .variable = "REEL_LIBCUDA",
    .files = (const char *const[]){"libcuda.so.1", NULL},
    .symbols = first_symbols,
    .symbol_count = COUNT_OF(first_symbols),
    .table = &first,
};

static reel_status find_functions(struct driver_api *api) {
    static const struct {
        const char *name;
        int version;
        size_t offset;
    } functions[] = {
#define X(name, version, ...) {"cu" #name, version, offsetof(struct driver_api, name)},
        DRIVER_FUNCTIONS(X)
#undef X
    };
    enum { LEGACY_DEFAULT_STREAM = 1 };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *address = NULL;
        CUresult result =
            first.get_address(functions[i].name, &address, functions[i].version, LEGACY_DEFAULT_STREAM, NULL);
        if (result != CUDA_SUCCESS || !address)
            return FAIL(REEL_UNSUPPORTED, "the NVIDIA driver has no %s (error %d); %s", functions[i].name, (int)result,
                        rl_driver_library.advice);
        memcpy((char *)api + functions[i].offset, &address, sizeof address);
    }
    return REEL_OK;
}

static reel_status fill_table_once(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static atomic_bool filled;
    if (filled) return REEL_OK;
    struct driver_api api;
    TRY(find_functions(&api));
    pthread_mutex_lock(&lock);
    if (!filled) rl_cu = api;
    filled = true;
    pthread_mutex_unlock(&lock);
    return REEL_OK;
}

reel_status rl_driver_start(int *out_version) {
    reel_status loaded = rl_library_load(&rl_driver_library);
    if (loaded != REEL_OK) return loaded == REEL_UNSUPPORTED ? REEL_NOT_FOUND : loaded;
    rl_standard_streams_reserve(); /* the driver opens files of its own */
    CUresult started = first.init(0);
    rl_standard_streams_release();
    if (started == CUDA_ERROR_STUB_LIBRARY)
        return FAIL(REEL_NOT_FOUND, "%s is only the toolkit's stub of the driver", rl_driver_library.path);
    if (started == CUDA_ERROR_NO_DEVICE) return FAIL(REEL_NOT_FOUND, "the NVIDIA driver sees no GPU");
    TRY(rl_driver_said("cuDriverGetVersion", first.get_version(out_version)));
    if (*out_version < OLDEST_DRIVER || !first.get_address)
        return FAIL(REEL_UNSUPPORTED, "the NVIDIA driver is for CUDA %d.%d, but Reel needs 12.4; %s",
                    *out_version / 1000, *out_version % 1000 / 10, rl_driver_library.advice);
    reel_status filled = fill_table_once();
    return started == CUDA_SUCCESS ? filled : rl_driver_failed("cuInit", started);
}

static reel_status status_of(CUresult result) {
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY: return REEL_OUT_OF_MEMORY;
    case CUDA_ERROR_NOT_SUPPORTED: return REEL_UNSUPPORTED;
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
    case CUDA_ERROR_INVALID_CLUSTER_SIZE: return REEL_INVALID;
    case CUDA_ERROR_DEINITIALIZED:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE: return REEL_DEVICE_LOST;
    default:
        return result >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED && result <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD
                   ? REEL_CAPTURE_FAILED
                   : REEL_DRIVER_FAILED;
    }
}

/* A fault ends all work of the process, so it has one suspect. */
static pthread_mutex_t suspect_lock = PTHREAD_MUTEX_INITIALIZER;
static char stack_suspect[128];

void rl_suspect_stack(const char *kernel) {
    pthread_mutex_lock(&suspect_lock);
    rl_utf8_copy(stack_suspect, sizeof stack_suspect, kernel);
    pthread_mutex_unlock(&suspect_lock);
}

#define RAISE_STACK_LIMIT                                                                                              \
    "a thread has 1 KiB of stack by default, so raise that before the launch, with reel_device_make_current and "      \
    "cuCtxSetLimit(CU_LIMIT_STACK_SIZE) or cudaDeviceSetLimit(cudaLimitStackSize), or recurse less deeply"

/* An overflow mostly shows as some other fault. */
static void add_stack_advice(CUresult result) {
    bool may_be_overflow = result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_HARDWARE_STACK_ERROR ||
                           result == CUDA_ERROR_INVALID_ADDRESS_SPACE || result == CUDA_ERROR_INVALID_PC ||
                           result == CUDA_ERROR_ILLEGAL_INSTRUCTION;
    if (!may_be_overflow) return;
    pthread_mutex_lock(&suspect_lock);
    if (*stack_suspect)
        rl_set_cause(
            "%s. Kernel \"%s\" may recurse or use alloca, so if it was running, a stack overflow is the likely "
            "cause; " RAISE_STACK_LIMIT,
            rl_cause(), stack_suspect);
    else if (result == CUDA_ERROR_HARDWARE_STACK_ERROR)
        rl_set_cause("%s. A stack overflow is the likely cause; " RAISE_STACK_LIMIT, rl_cause());
    pthread_mutex_unlock(&suspect_lock);
}

static _Thread_local CUresult last_failure;

CUresult rl_driver_last_failure(void) {
    return last_failure;
}

reel_status rl_driver_failed(const char *function, CUresult result) {
    const char *name = NULL, *words = NULL;
    last_failure = result;
    if (rl_cu.GetErrorName) {
        (void)rl_cu.GetErrorName(result, &name);
        (void)rl_cu.GetErrorString(result, &words);
    }
    reel_status status = status_of(result);
    rl_set_cause("%s gave %s (%d): %s%s", function, name ? name : "an error", (int)result,
                 words ? words : "no description",
                 status == REEL_DEVICE_LOST ? "; only a new process clears this fault" : "");
    add_stack_advice(result);
    return status;
}
