/* The whole programs of bench/programs, which know nothing of Reel. Each runs twice, and must print one checksum. */
#include "bench.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RUNS = 2, NO_GPU = 77, CHECKSUM_DIGITS = 16, OUTPUT_BYTES = 16384 };

struct program {
    char *name, *file, *argument;
};

static struct program PROGRAMS[] = {
    {"fp16 decoder, 135M", "program_decoder_f16", "135m"}, {"fp16 decoder, 1.1B", "program_decoder_f16", "1.1b"},
    {"4-bit decoder, 135M", "program_decoder_q4", "135m"}, {"4-bit decoder, 1.1B", "program_decoder_q4", "1.1b"},
    {"training step", "program_training", NULL},           {"solver with a while node", "program_solver", NULL}};

struct result {
    char checksum[CHECKSUM_DIGITS + 1];
    double step_us;
};

static char *path_beside_benchmark(const char *file) {
    char *path = allocate(PATH_MAX + strlen(file));
    if (!realpath("/proc/self/exe", path)) fail("the benchmark's own path is unknown");
    memcpy(strrchr(path, '/') + 1, file, strlen(file) + 1);
    return path;
}

/* The rest of the first line that begins with `label`. */
static const char *line_after(const char *output, const char *label) {
    for (const char *at = strstr(output, label); at; at = strstr(at + 1, label))
        if (at == output || at[-1] == '\n') return at + strlen(label);
    fail("it printed no line that begins with \"%s\", but: %s", label, output);
}

static struct result parse(const char *output) {
    const char *checksum = line_after(output, "checksum ");
    char *unit;
    struct result result = {.step_us = strtod(line_after(output, "step "), &unit)};
    if (strspn(checksum, "0123456789abcdefABCDEF") != CHECKSUM_DIGITS || !(result.step_us > 0) ||
        strncmp(unit, " us", strlen(" us")) != 0)
        fail("its checksum or its time is malformed: %s", output);
    memcpy(result.checksum, checksum, CHECKSUM_DIGITS);
    return result;
}

static void run_twice(void *user) {
    const struct program *program = user;
    char *arguments[] = {path_beside_benchmark(program->file), program->argument, NULL};
    char *output = allocate(OUTPUT_BYTES);
    struct result results[RUNS];
    if (access(arguments[0], F_OK) != 0) {
        printf("  %-25s left out: %s is not built; `make bench` builds it where nvcc is\n", program->name,
               program->file);
        return;
    }
    for (size_t run = 0; run < RUNS; run++) {
        int status = run_program(arguments, PROCESS_SECONDS, output, OUTPUT_BYTES);
        if (status == NO_GPU && !has_gpu()) {
            printf("  %-25s left out: %.*s\n", program->name, (int)strcspn(output, "\n"), output);
            return;
        }
        if (status != 0) fail("it exited with status %d: %s", status, output);
        results[run] = parse(output);
    }
    if (strcmp(results[0].checksum, results[1].checksum) != 0)
        fail("MISMATCH: one run's checksum is %s, and the next one's %s", results[0].checksum, results[1].checksum);
    printf("  %-25s a step takes %8.1f and %8.1f in two runs, both with checksum %s\n", program->name,
           results[0].step_us, results[1].step_us, results[0].checksum);
}

void section_programs(void) {
    for (struct program *program = PROGRAMS; program < PROGRAMS + COUNT(PROGRAMS); program++)
        if (wanted(program->name)) attempt(program->name, run_twice, program);
}
