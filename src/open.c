/* Chooses and opens a device. */
#include "base/callback.h"
#include "cpu/cpu.h"
#include "cuda/gpu.h"
#include "observe/observe.h"
#include "runtime/core/call.h"
#include "runtime/stream/devices.h"

static reel_status check_caller(const void *out) {
    TRY(rl_check_not_barred());
    TRY(NOT_NULL(out));
    return REEL_OK;
}

reel_status reel_gpu_count(int *out) {
    CLEAR(out);
    reel_status status = check_caller(out);
    return rl_publish(__func__, status == REEL_OK ? rl_gpu_count(out) : status);
}

static bool read_ordinal(const char *spec, int *out) {
    if (!strcmp(spec, "cuda")) spec = "cuda:0";
    if (!strcmp(spec, "cuda:current")) {
        *out = GPU_CURRENT;
        return true;
    }
    size_t digits = strncmp(spec, "cuda:", 5) == 0 ? strspn(spec + 5, "0123456789") : 0;
    if (digits == 0 || digits > 6 || spec[5 + digits]) return false;
    *out = (int)strtol(spec + 5, NULL, 10);
    return true;
}

static reel_status open_backend(const char *spec, struct backend **out) {
    const char *origin = spec ? "spec" : "REEL_DEVICE";
    if (!spec) spec = getenv("REEL_DEVICE");
    int number = 0;
    if (!spec || !*spec) {
        TRY(rl_gpu_count(&number));
        spec = number ? "cuda" : "cpu";
    }
    if (!strcmp(spec, "cpu")) return rl_cpu_open(out);
    if (read_ordinal(spec, &number)) return rl_gpu_open(number, out);
    return FAIL(REEL_INVALID, "%s must be \"cuda\", \"cuda:N\", \"cuda:current\" or \"cpu\", but is \"%.64s\"", origin,
                spec);
}

static reel_status open_device(const reel_device_options *options, reel_device *out) {
    reel_device_options chosen = options ? *options : (reel_device_options){0};
    struct backend *backend;
    TRY(check_caller(out));
    TRY(rl_check_reserved(chosen.reserved));
    TRY(open_backend(chosen.spec, &backend));
    return rl_device_create(backend, &chosen, rl_observe, out);
}

reel_status reel_device_open(const reel_device_options *options, reel_device *out) {
    CLEAR(out);
    return rl_publish(__func__, open_device(options, out));
}
