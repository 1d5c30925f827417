/* The hooks on modules, contexts and memory. Reel notes a load after the driver has made it, and lets go of anything
 * before the driver ends it. */
#include "run/frees.h"
#include "run/guest.h"
#include "run/origins.h"
#include "run/real.h"
#include "run/registry.h"
#include "run/settings.h"

/* ---- Loading ---- */

static const struct jit_options no_options;

static bool is_to_note(CUresult result) {
    return result == CUDA_SUCCESS && !rl_run.is_forked;
}

CUresult cuModuleLoad(CUmodule *out, const char *path) {
    CUresult result = rl_real.cuModuleLoad(out, path);
    if (is_to_note(result)) rl_note_file(*out, path, no_options);
    return result;
}

CUresult cuModuleLoadData(CUmodule *out, const void *image) {
    CUresult result = rl_real.cuModuleLoadData(out, image);
    if (is_to_note(result)) rl_note_image(*out, image, no_options);
    return result;
}

CUresult cuModuleLoadDataEx(CUmodule *out, const void *image, unsigned count, CUjit_option *options, void **values) {
    CUresult result = rl_real.cuModuleLoadDataEx(out, image, count, options, values);
    if (is_to_note(result)) rl_note_image(*out, image, (struct jit_options){options, count});
    return result;
}

CUresult cuModuleLoadFatBinary(CUmodule *out, const void *image) {
    CUresult result = rl_real.cuModuleLoadFatBinary(out, image);
    if (is_to_note(result)) rl_note_image(*out, image, no_options);
    return result;
}

CUresult cuLibraryLoadData(CUlibrary *out, const void *image, CUjit_option *options, void **values, unsigned count,
                           void *library_options, void **library_values, unsigned library_count) {
    CUresult result =
        rl_real.cuLibraryLoadData(out, image, options, values, count, library_options, library_values, library_count);
    if (is_to_note(result)) rl_note_image(*out, image, (struct jit_options){options, count});
    return result;
}

CUresult cuLibraryLoadFromFile(CUlibrary *out, const char *path, CUjit_option *options, void **values, unsigned count,
                               void *library_options, void **library_values, unsigned library_count) {
    CUresult result = rl_real.cuLibraryLoadFromFile(out, path, options, values, count, library_options, library_values,
                                                    library_count);
    if (is_to_note(result)) rl_note_file(*out, path, (struct jit_options){options, count});
    return result;
}

CUresult cuLibraryGetModule(CUmodule *out, CUlibrary library) {
    CUresult result = rl_real.cuLibraryGetModule(out, library);
    if (is_to_note(result)) rl_note_module_of(library, *out);
    return result;
}

/* ---- Unloading ---- */

static void hand_back_if_using(struct follower *follower, void *gpu) {
    if (!gpu || follower->served.import.allocations.gpu == gpu) rl_follower_hand_back(follower);
}

static void close_kernels(struct kernel_set *kernels) {
    if (!kernels) return;
    rl_for_each_follower(NULL, hand_back_if_using, kernels->gpu);
    rl_guest_close(kernels);
}

/* That is rare, so Reel lets go of all its kernels, and the graphs that live on are imported again from the cache. */
static void before_unload(void *handle) {
    if (!handle || rl_run.is_forked) return;
    if (rl_run.is_exiting) {
        rl_for_each_follower(NULL, hand_back_if_using, NULL);
        return;
    }
    rl_for_each_follower(NULL, rl_follower_note_unload, handle);
    for (CUdevice device = 0; device < MOST_GPUS; device++) close_kernels(rl_guest_take_if_using(device, handle));
    rl_forget_origin(handle);
}

CUresult cuModuleUnload(CUmodule module) {
    before_unload(module);
    return rl_real.cuModuleUnload(module);
}

CUresult cuLibraryUnload(CUlibrary library) {
    before_unload(library);
    return rl_real.cuLibraryUnload(library);
}

/* ---- Contexts ---- */

static void end_if_on(struct follower *follower, void *device) {
    if (follower->device == *(CUdevice *)device) rl_follower_end(follower, !rl_run.is_exiting);
}

static bool has_guest(CUdevice device) {
    return device >= 0 && device < MOST_GPUS && !rl_run.is_forked;
}

static CUresult end_context(CUresult (*real)(CUdevice), CUdevice device) {
    if (has_guest(device)) rl_for_each_follower(NULL, end_if_on, &device);
    if (has_guest(device) && !rl_run.is_exiting) close_kernels(rl_guest_take(device));
    return real(device);
}

/* The last release resets the context, and the driver does not tell which that is. */
static atomic_int retains[MOST_GPUS];

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device) {
    CUresult result = rl_real.cuDevicePrimaryCtxRetain(out, device);
    if (result == CUDA_SUCCESS && has_guest(device)) retains[device]++;
    return result;
}

static CUresult release_context(CUresult (*real)(CUdevice), CUdevice device) {
    return has_guest(device) && --retains[device] > 0 ? real(device) : end_context(real, device);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
    return end_context(rl_real.cuDevicePrimaryCtxReset, device);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
    return end_context(rl_real.cuDevicePrimaryCtxReset_v2, device);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    return release_context(rl_real.cuDevicePrimaryCtxRelease, device);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
    return release_context(rl_real.cuDevicePrimaryCtxRelease_v2, device);
}

/* ---- Memory ---- */

static void before_free(uintptr_t address) {
    if (!rl_run.is_forked) rl_note_free(address);
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    before_free(address);
    return rl_real.cuMemFree_v2(address);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    before_free(address);
    return rl_real.cuMemFreeAsync(address, stream);
}

CUresult cuMemFreeAsync_ptsz(CUdeviceptr address, CUstream stream) {
    before_free(address);
    return rl_real.cuMemFreeAsync_ptsz(address, stream);
}

CUresult cuMemFreeHost(void *address) {
    before_free((uintptr_t)address);
    return rl_real.cuMemFreeHost(address);
}

CUresult cuMemHostUnregister(void *address) {
    before_free((uintptr_t)address);
    return rl_real.cuMemHostUnregister(address);
}
