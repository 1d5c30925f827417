/* `reel info`: prints the survey of this machine. */
#include "command.h"
#include "output.h"
#include "survey.h"

#include <stdio.h>
#include <stdlib.h>

#define ALIGNED "             " /* with the second column */

static void print_device(const struct device_facts *device) {
    const reel_device_info *info = &device->info;
    printf("  %-10s ", device->spec);
    if (*device->problem) {
        print_plain("broken: ", device->problem);
        printf("\n");
        return;
    }
    print_plain("", info->name);
    if (info->is_gpu) printf(", sm_%d", info->compute_capability);
    printf(", %d %s, %zu MiB%s\n", info->multiprocessors, info->is_gpu ? "multiprocessors" : "threads",
           info->memory_total >> 20, device->is_default ? " (default)" : "");
    print_plain(*device->no_early_start ? ALIGNED "no early start: " : ALIGNED "early start is available",
                device->no_early_start);
    printf("\n");
}

static void print_driver(const reel_dependency_info *driver) {
    printf("\nDriver\n  ");
    if (*driver->problem) {
        print_plain(*driver->path ? "unusable: " : "missing: ", driver->problem);
    } else {
        printf("for CUDA %d.%d", driver->version / 1000, driver->version % 1000 / 10);
        print_plain(", at ", driver->path);
    }
    printf("\n");
}

static void print_survey(const struct survey *survey) {
    printf("Reel %s\n\nDevices\n", reel_version());
    for (size_t i = 0; i < survey->device_count; i++) print_device(&survey->devices[i]);
    print_driver(&survey->driver);
    printf("\nLibraries and compilers\n");
    for (size_t i = 0; i < survey->library_count; i++) {
        const reel_dependency_info *part = &survey->libraries[i];
        printf("  %-10s for %s\n", part->name, part->purpose);
        print_plain(*part->path ? ALIGNED : ALIGNED "missing: ", *part->path ? part->path : part->problem);
        printf("\n");
    }
}

static const char *or_null(const char *words) {
    return *words ? words : NULL;
}

static void device_as_json(const struct device_facts *device) {
    const reel_device_info *info = &device->info;
    print_json("{\"spec\": ", device->spec);
    print_json(", \"name\": ", or_null(info->name));
    printf(", \"default\": %s, \"compute_capability\": %d, \"multiprocessors\": %d, \"memory_bytes\": %zu",
           device->is_default ? "true" : "false", info->compute_capability, info->multiprocessors, info->memory_total);
    printf(", \"early_start\": %s", *device->no_early_start ? "false" : "true");
    print_json(", \"reason\": ", or_null(device->no_early_start));
    print_json(", \"problem\": ", or_null(device->problem));
    printf("}");
}

static void survey_as_json(const struct survey *survey) {
    print_json("{\"version\": ", reel_version());
    printf(",\n \"devices\": [");
    for (size_t i = 0; i < survey->device_count; i++) {
        printf("%s\n  ", i ? "," : "");
        device_as_json(&survey->devices[i]);
    }
    print_json("],\n \"driver\": {\"path\": ", or_null(survey->driver.path));
    printf(", \"version\": %d", survey->driver.version);
    print_json(", \"problem\": ", or_null(survey->driver.problem));
    printf("},\n \"libraries\": [");
    for (size_t i = 0; i < survey->library_count; i++) {
        const reel_dependency_info *part = &survey->libraries[i];
        print_json(i ? ",\n  {\"name\": " : "\n  {\"name\": ", part->name);
        print_json(", \"purpose\": ", part->purpose);
        print_json(", \"path\": ", or_null(part->path));
        print_json(", \"problem\": ", or_null(part->problem));
        printf("}");
    }
    printf("]}\n");
}

int run_info(const struct request *request) {
    struct survey survey;
    bool is_whole = survey_take(&survey);
    if (is_whole) (request->json ? survey_as_json : print_survey)(&survey);
    free(survey.devices);
    if (!is_whole) return complain("the host has no memory for the list");
    fflush(stdout); /* so that a terminal shows the failure last */
    return *survey.failure ? complain("%s", survey.failure) : EXIT_SUCCESS;
}
