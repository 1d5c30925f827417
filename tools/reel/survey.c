/* Opens each device and loads each library, in the way that a program would. */
#include "survey.h"

#include "output.h"

#include <stdio.h>
#include <stdlib.h>

/* Whether a kernel that does nothing can start early shows whether any can. Every GPU that Reel supports takes this. */
static const char probe_ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry probe()\n{\nret;\n}\n";

static void note(char words[WORDS_BYTES], const char *text) {
    if (!*words) snprintf(words, WORDS_BYTES, "%.*s", WORDS_BYTES - 1, text);
}

static reel_status note_why_probe_is_late(reel_module module, char words[WORDS_BYTES]) {
    reel_kernel kernel;
    reel_kernel_description *probe = NULL;
    reel_status status = reel_module_get_kernel(module, "probe", &kernel);
    if (status == REEL_OK) status = reel_kernel_describe(kernel, &probe);
    if (probe && probe->no_early_start) note(words, probe->no_early_start);
    free(probe);
    return status;
}

static reel_status survey_early_start(reel_device device, struct device_facts *facts) {
    if (!facts->info.is_gpu) {
        note(facts->no_early_start, "it is not a GPU");
        return REEL_OK;
    }
    reel_module module;
    reel_status status = reel_module_load(device, probe_ptx, sizeof probe_ptx, &module);
    if (status == REEL_OK) status = note_why_probe_is_late(module, facts->no_early_start);
    return status;
}

/* A negative ordinal is the CPU. */
static void survey_device(int ordinal, struct device_facts *facts) {
    reel_device device;
    snprintf(facts->spec, sizeof facts->spec, ordinal < 0 ? "cpu" : "cuda:%d", ordinal);
    reel_status status = reel_device_open(&(reel_device_options){.spec = facts->spec}, &device);
    if (status == REEL_OK) status = reel_device_get_info(device, &facts->info);
    if (status == REEL_OK) status = survey_early_start(device, facts);
    if (status != REEL_OK) {
        note(facts->problem, last_cause());
        note(facts->no_early_start, "it does not open");
    }
    if (device.id) (void)reel_device_close(device);
}

static void survey_devices(struct survey *survey, int gpus) {
    reel_device usual = {0};
    reel_device_info info = {0};
    bool has_default = reel_device_open(NULL, &usual) == REEL_OK && reel_device_get_info(usual, &info) == REEL_OK;
    if (!has_default) note(survey->failure, reel_error());
    for (int i = 0; i <= gpus; i++) {
        struct device_facts *device = &survey->devices[survey->device_count++];
        device->is_default = has_default && i == (info.is_gpu ? info.ordinal : gpus);
        survey_device(i < gpus ? i : -1, device);
        note(survey->failure, device->problem);
    }
    if (usual.id) (void)reel_device_close(usual); /* only now, so that its context is made once */
}

static bool survey_dependencies(struct survey *survey) {
    reel_status status = reel_dependency_get_info(0, &survey->driver);
    while (status == REEL_OK && survey->library_count < MOST_LIBRARIES) {
        status = reel_dependency_get_info(1 + survey->library_count, &survey->libraries[survey->library_count]);
        survey->library_count += status == REEL_OK;
    }
    return status != REEL_OUT_OF_MEMORY;
}

bool survey_take(struct survey *out) {
    int gpus = 0;
    *out = (struct survey){0};
    if (reel_gpu_count(&gpus) != REEL_OK) note(out->failure, last_cause());
    out->devices = calloc((size_t)gpus + 1, sizeof *out->devices);
    if (!out->devices) return false;
    survey_devices(out, gpus);
    return survey_dependencies(out);
}
