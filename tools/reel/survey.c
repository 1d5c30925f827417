/* Opens each device and loads each library, in the way that a program would. */
#include "survey.h"

#include "base/utf8.h"
#include "cpu/compiler.h"
#include "cpu/cpu.h"
#include "cpu/openblas.h"
#include "cuda/compile.h"
#include "cuda/driver.h"
#include "cuda/gpu.h"
#include "image/image.h"
#include "observe/nvtx.h"

#include <stdio.h>

static void note(char words[WORDS_BYTES], const char *text) {
    if (!*words) rl_utf8_copy(words, WORDS_BYTES, text);
}

static int survey_driver(struct survey *survey) {
    int gpus = 0;
    if (rl_gpu_count(&gpus) != REEL_OK) note(survey->failure, rl_cause());
    if (rl_driver_start(&survey->driver_version) != REEL_OK) note(survey->driver_problem, rl_cause());
    survey->driver_path = rl_driver_library.path;
    return gpus;
}

static bool source_becomes_a_cubin(const reel_device_info *info) {
    static const char *const none[] = {NULL};
    static const struct source source = {"__global__ void probe() {}", "probe.cu", NULL, none, none};
    struct compiled compiled;
    if (rl_nvrtc_compile(&source, info->compute_capability, info->driver_version, &compiled) != REEL_OK) return false;
    bool is_cubin = rl_image_kind(compiled.image.bytes, compiled.image.size) == IMAGE_CUBIN;
    rl_compiled_free(&compiled);
    return is_cubin;
}

/* Reel's own kernels went through the rewriter and the driver when the device opened. */
static void survey_early_start(const struct backend *backend, struct device_facts *device) {
    const char *declined = device->info.is_gpu ? backend->builtins[BUILTIN_FILL]->declined : "it is not a GPU";
    if (declined)
        note(device->no_early_start, declined);
    else if (source_becomes_a_cubin(&device->info))
        note(device->source_is_late, "NVRTC is newer than the driver, so source is compiled to cubins; install a "
                                     "newer driver, or set CUDA_HOME to an older toolkit");
}

/* A negative ordinal is the CPU. */
static reel_status survey_device(int ordinal, struct device_facts *device) {
    struct backend *backend;
    snprintf(device->spec, sizeof device->spec, ordinal < 0 ? "cpu" : "cuda:%d", ordinal);
    TRY(ordinal < 0 ? rl_cpu_open(&backend) : rl_gpu_open(ordinal, &backend));
    reel_status status = backend->calls->describe(backend, &device->info);
    if (status == REEL_OK) survey_early_start(backend, device);
    backend->calls->close(backend);
    return status;
}

static void survey_devices(struct survey *survey, int gpus) {
    reel_device usual = {0};
    reel_device_info info = {0};
    bool has_default = reel_device_open(NULL, &usual) == REEL_OK && reel_device_get_info(usual, &info) == REEL_OK;
    if (!has_default) note(survey->failure, reel_error());
    for (int i = 0; i <= gpus; i++) {
        struct device_facts *device = &survey->devices[survey->device_count++];
        device->is_default = has_default && i == (info.is_gpu ? info.ordinal : gpus);
        if (survey_device(i < gpus ? i : -1, device) == REEL_OK) continue;
        note(device->problem, rl_cause());
        note(device->no_early_start, "it does not open");
        note(survey->failure, rl_cause());
    }
    if (usual.id) (void)reel_device_close(usual); /* only now, so that its context is made once */
}

static void add_part(struct survey *survey, const char *name, const char *purpose, const char *path) {
    struct part_facts *part = &survey->parts[survey->part_count++];
    *part = (struct part_facts){.name = name, .purpose = purpose};
    if (path)
        snprintf(part->path, sizeof part->path, "%s", path);
    else
        note(part->problem, rl_cause());
}

static void add_library(struct survey *survey, struct library *library, size_t first_file, const char *purpose) {
    add_part(survey, library->title, purpose,
             rl_library_load_from(library, first_file) == REEL_OK ? library->path : NULL);
}

static void survey_parts(struct survey *survey) {
    struct compiler compiler;
    /* Which version is wanted depends on the driver and the chip. */
    const reel_device_info *first = &survey->devices[0].info;
    int chip = first->is_gpu ? first->compute_capability : INT_MAX;
    int driver = survey->driver_version ? survey->driver_version : INT_MAX;
    add_part(survey, rl_nvrtc_library.title, "kernels from source on a GPU",
             rl_nvrtc_load(chip, driver) == REEL_OK ? rl_nvrtc_library.path : NULL);
    add_library(survey, &rl_cublas_library, rl_first_toolkit_file(chip, driver), "GEMM on a GPU");
    add_library(survey, &rl_cufft_library, rl_first_toolkit_file(chip, driver), "FFT on a GPU");
    add_library(survey, &rl_nvtx_library, 0, "spans in NVIDIA's profilers");
    add_library(survey, &rl_openblas_library, 0, "faster GEMM on the CPU");
    add_part(survey, "C++", "kernels on the CPU", rl_compiler_find(&compiler) == REEL_OK ? compiler.path : NULL);
}

reel_status survey_take(struct survey *out) {
    *out = (struct survey){0};
    int gpus = survey_driver(out);
    TRY(NEW(out->devices, (size_t)gpus + 1));
    survey_devices(out, gpus);
    survey_parts(out);
    return REEL_OK;
}
