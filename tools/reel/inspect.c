/* `reel inspect`: prints the description of a file's kernels. */
#include "command.h"
#include "output.h"

#include <reel/reel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const kind_names[] = {
    [REEL_FILE_SOURCE] = "source", [REEL_FILE_PTX] = "PTX", [REEL_FILE_CUBIN] = "cubin", [REEL_FILE_FATBIN] = "fatbin"};
static const char *const type_names[] = {[REEL_PARAMETER_BYTES] = "bytes",
                                         [REEL_PARAMETER_INTEGER] = "integer",
                                         [REEL_PARAMETER_FLOAT] = "float",
                                         [REEL_PARAMETER_POINTER] = "pointer"};
static const char *const access_names[] = {[REEL_ACCESS_NONE] = "none",
                                           [REEL_ACCESS_READ] = "read",
                                           [REEL_ACCESS_WRITE] = "write",
                                           [REEL_ACCESS_READ_WRITE] = "read-write"};

static void print_kernel(const reel_kernel_description *kernel) {
    const reel_parameter *parameters = kernel->parameters;
    print_plain("\n", kernel->name);
    if (strcmp(kernel->name, kernel->symbol) != 0) print_plain("\n  symbol:       ", kernel->symbol);
    printf("\n  parameters:   %s", kernel->parameter_count ? "" : "none");
    for (size_t i = 0; i < kernel->parameter_count; i++)
        printf("%s%s(%u)", i ? ", " : "", type_names[parameters[i].type], parameters[i].size);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        printf("%s%s", i ? ", " : "\n  access:       ", access_names[parameters[i].access]);
    if (kernel->untraced) print_plain("\n  untraced:     ", kernel->untraced);
    if (kernel->no_early_start)
        print_plain("\n  starts early: no, ", kernel->no_early_start);
    else
        printf("\n  starts early: yes");
    printf("\n");
}

static void print_file(const char *path, const reel_file_description *file) {
    print_plain("", path);
    printf(": %s with %zu kernel%s\n", kind_names[file->kind], file->kernel_count, file->kernel_count == 1 ? "" : "s");
    for (size_t i = 0; i < file->kernel_count; i++) print_kernel(&file->kernels[i]);
}

static void kernel_as_json(const reel_kernel_description *kernel) {
    print_json("\n  {\"name\": ", kernel->name);
    print_json(", \"symbol\": ", kernel->symbol);
    printf(", \"parameters\": [");
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const reel_parameter *parameter = &kernel->parameters[i];
        printf("%s{\"type\": \"%s\", \"bytes\": %u, \"access\": \"%s\"}", i ? ", " : "", type_names[parameter->type],
               parameter->size, access_names[parameter->access]);
    }
    printf("], \"early_start\": %s", kernel->no_early_start ? "false" : "true");
    print_json(", \"reason\": ", kernel->no_early_start);
    print_json(", \"untraced\": ", kernel->untraced);
    printf("}");
}

static void file_as_json(const char *path, const reel_file_description *file) {
    print_json("{\"file\": ", path);
    printf(", \"kind\": \"%s\", \"kernels\": [", kind_names[file->kind]);
    for (size_t i = 0; i < file->kernel_count; i++) {
        if (i) printf(",");
        kernel_as_json(&file->kernels[i]);
    }
    printf("]}\n");
}

int run_inspect(const struct request *request) {
    reel_compile_options options = {.flags = request->flags, .kernels = request->kernels};
    reel_file_description *file;
    if (reel_file_describe(request->path, &options, &file) != REEL_OK) return complain("%s", last_cause());
    (request->json ? file_as_json : print_file)(request->path, file);
    free(file);
    return EXIT_SUCCESS;
}
