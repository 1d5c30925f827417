/* Looks for the driver, the libraries and the compilers, in the way that their first use would. */
#include "base/arguments.h"
#include "base/callback.h"
#include "base/heap.h"
#include "base/utf8.h"
#include "cpu/compiler.h"
#include "cpu/openblas.h"
#include "cuda/driver.h"
#include "cuda/gpu.h"
#include "cuda/nvrtc.h"
#include "cuda/toolkit.h"
#include "image/unpack.h"
#include "observe/nvtx.h"

#include <reel/inspect.h>
#include <stdio.h>

struct dependency {
    const char *name; /* NULL stands for the library's title */
    const char *purpose;
    reel_status (*find)(struct library *library, reel_dependency_info *out);
    struct library *library;
};

/* What decides which version of a toolkit's library is wanted. Without a GPU both are INT_MAX, for the newest. */
struct gpu_versions {
    int chip, driver;
};

static struct gpu_versions versions_of_first_gpu(void) {
    int driver = 0, major = 0, minor = 0;
    CUdevice device = 0;
    bool has_gpu = rl_driver_start(&driver) == REEL_OK && CU(DeviceGet, &device, 0) == REEL_OK &&
                   CU(DeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) == REEL_OK &&
                   CU(DeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device) == REEL_OK;
    return (struct gpu_versions){has_gpu ? major * 10 + minor : INT_MAX, driver ? driver : INT_MAX};
}

static reel_status note_path(const char *path, reel_dependency_info *out) {
    snprintf(out->path, sizeof out->path, "%s", path);
    return REEL_OK;
}

/* A driver may be there and yet be of no use, so its path is given also after a failure. */
static reel_status find_driver(struct library *library, reel_dependency_info *out) {
    reel_status status = rl_driver_start(&out->version);
    if (library->handle) TRY(note_path(library->path, out));
    return status;
}

static reel_status find_nvrtc(struct library *library, reel_dependency_info *out) {
    struct gpu_versions versions = versions_of_first_gpu();
    const struct nvrtc *nvrtc;
    (void)library;
    TRY(rl_nvrtc_load(versions.chip, versions.driver, &nvrtc));
    return note_path(nvrtc->library->path, out);
}

static reel_status find_nvcc(struct library *library, reel_dependency_info *out) {
    struct gpu_versions versions = versions_of_first_gpu();
    const struct nvrtc *nvrtc;
    char path[PATH_MAX];
    (void)library;
    bool has_nvrtc = rl_nvrtc_load(versions.chip, versions.driver, &nvrtc) == REEL_OK;
    TRY(rl_find_nvcc(has_nvrtc ? nvrtc->library->path : NULL, has_nvrtc ? rl_nvrtc_version(nvrtc) : 0, path));
    return note_path(path, out);
}

static reel_status find_in_toolkit(struct library *library, reel_dependency_info *out) {
    struct gpu_versions versions = versions_of_first_gpu();
    TRY(rl_library_load_from(library, rl_first_toolkit_file(versions.chip, versions.driver)));
    return note_path(library->path, out);
}

static reel_status find_library(struct library *library, reel_dependency_info *out) {
    TRY(rl_library_load(library));
    return note_path(library->path, out);
}

static reel_status find_compiler(struct library *library, reel_dependency_info *out) {
    struct compiler compiler;
    (void)library;
    TRY(rl_compiler_find(&compiler));
    return note_path(compiler.path, out);
}

static const struct dependency dependencies[] = {
    {"driver", "all work on a GPU", find_driver, &rl_driver_library},
    {NULL, "kernels from source on a GPU", find_nvrtc, &rl_nvrtc_library},
    {NULL, "GEMM on a GPU", find_in_toolkit, &rl_cublas_library},
    {NULL, "FFT on a GPU", find_in_toolkit, &rl_cufft_library},
    {NULL, "spans in NVIDIA's profilers", find_library, &rl_nvtx_library},
    {NULL, "faster GEMM on the CPU", find_library, &rl_openblas_library},
    {NULL, "PTX from fatbins of CUDA 13", find_library, &rl_zstd_library},
    {NULL, "PTX from fatbins of CUDA 12", find_library, &rl_lz4_library},
    {"nvcc", "source with host code on a GPU", find_nvcc, NULL},
    {"C++", "kernels on the CPU", find_compiler, NULL},
};

static reel_status get_info(size_t index, reel_dependency_info *out) {
    TRY(rl_check_not_barred());
    TRY(NOT_NULL(out));
    if (index >= COUNT_OF(dependencies))
        return FAIL(REEL_NOT_FOUND, "there is no dependency %zu: Reel has %zu", index, COUNT_OF(dependencies));
    const struct dependency *dependency = &dependencies[index];
    reel_dependency_info info = {.name = dependency->name ? dependency->name : dependency->library->title,
                                 .purpose = dependency->purpose};
    reel_status status = dependency->find(dependency->library, &info);
    if (status == REEL_OUT_OF_MEMORY) return status; /* that says nothing of the dependency */
    if (status != REEL_OK) rl_utf8_copy(info.problem, sizeof info.problem, rl_cause());
    *out = info;
    return REEL_OK;
}

reel_status reel_dependency_get_info(size_t index, reel_dependency_info *out) {
    CLEAR(out);
    return rl_publish(__func__, get_info(index, out));
}
