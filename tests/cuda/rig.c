/* Loads the shim and the stand-in, and points Reel at them. */
#include "rig.h"

#include <dlfcn.h>

struct shim *shim;
struct standin *standin;

/* Kept local, so that their symbols never take the place of the real libraries' own. */
static void *load(const char *file, const char *symbol) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL), *address = library ? dlsym(library, symbol) : NULL;
    CHECK_THAT(address, "%s", dlerror());
    return address;
}

static void use_shim(const char *driver, const char *cublas, const char *cufft) {
    shim = load(SHIM_PATH, "shim");
    shim->driver = driver;
    shim->cublas = cublas;
    shim->cufft = cufft;
    setenv("REEL_LIBCUDA", SHIM_PATH, 1);
    setenv("REEL_CUBLAS", SHIM_PATH, 1);
    setenv("REEL_CUFFT", SHIM_PATH, 1);
    unsetenv("REEL_DEVICE");
    unsetenv("REEL_PLAN");
    unsetenv("REEL_CHECK");
}

void use_standin(void) {
    if (shim) return;
    standin = load(STANDIN_PATH, "standin");
    use_shim(STANDIN_PATH, STANDIN_PATH, STANDIN_PATH);
    setenv("REEL_NVRTC", STANDIN_PATH, 1);
    setenv("REEL_NVCC", "/nowhere", 1);
}

void use_real_driver(void) {
    static const char driver[] = "libcuda.so.1";
    int gpus = 0;
    if (!dlopen(driver, RTLD_NOW | RTLD_LOCAL)) test_skip("no GPU");
    if (!shim) use_shim(driver, CUBLAS_PATH, CUFFT_PATH);
    CHECK_OK(reel_gpu_count(&gpus));
    if (!gpus) test_skip("no GPU");
    if (!dlopen(CUBLAS_PATH, RTLD_NOW | RTLD_LOCAL) || !dlopen(CUFFT_PATH, RTLD_NOW | RTLD_LOCAL))
        test_skip("cuBLAS or cuFFT was not found when the tests were built");
    /* Unseen by the shim, this keeps the context alive between opens, which saves a second on each. */
    static CUcontext kept;
    if (!kept) CHECK_EQUAL(shim->real.DevicePrimaryCtxRetain(&kept, 0), CUDA_SUCCESS);
}

struct fixture rig_open(void) {
    struct fixture fixture = {.is_gpu = true};
    CHECK_OK(reel_device_open(&(reel_device_options){.spec = "cuda"}, &fixture.device));
    return beside(fixture);
}

void rig_check_clean(void) {
    const char *kind = shim->first_live_kind();
    CHECK_THAT(!standin || !*standin->complaint, "%s", standin->complaint);
    CHECK_THAT(!kind, "%ld %s are left", shim->live(kind), kind);
}

void rig_close(struct fixture fixture) {
    fixture_close(fixture);
    rig_check_clean();
}
