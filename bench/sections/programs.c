/* The whole programs of bench/programs, which know nothing of Reel. Each runs alone and under `reel run`, without
 * and with tuning, and must print one checksum. */
#include "bench.h"
#include "settle.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NO_GPU = 77, CHECKSUM_DIGITS = 16, OUTPUT_BYTES = 1 << 18 };
static const double LEAST_SPEED = 0.98, MOST_START_UP_MS = 50;
static char WARM_UP_SECONDS[] = "6"; /* in which a decoder's graph can settle */

struct program {
    char *name, *file;
    char *argument;  /* of a decoder, which can warm up too; the others run as they were made, so nothing settles */
    int more_rounds; /* of runs, where the host sets the time and so one process differs from the next */
    bool times_start_up;
};

static struct program PROGRAMS[] = {
    {"fp16 decoder, 135M", "program_decoder_f16", .argument = "135m"},
    {"fp16 decoder, 1.1B", "program_decoder_f16", .argument = "1.1b"},
    {"4-bit decoder, 135M", "program_decoder_q4", .argument = "135m", .more_rounds = 2, .times_start_up = true},
    {"4-bit decoder, 1.1B", "program_decoder_q4", .argument = "1.1b"},
    {"training step", .file = "program_training", .more_rounds = 2},
    {"solver with a while node", .file = "program_solver"},
};

struct result {
    char checksum[CHECKSUM_DIGITS + 1];
    double step_us, whole_us, start_up_ms;
    long launches, served; /* from Reel's report */
    char rewritten[REWRITTEN_BYTES];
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

/* Each graph has a line that reads "reel: graph 1: 128 launches, 128 through Reel; ...". */
static void count_launches(const char *output, struct result *result) {
    static const char label[] = "reel: graph ";
    for (const char *at = strstr(output, label); at; at = strstr(at + 1, label)) {
        char *rest;
        strtol(at + strlen(label), &rest, 10);
        result->launches += strtol(rest + strlen(": "), &rest, 10);
        result->served += strtol(rest + strlen(" launches, "), NULL, 10);
    }
}

/* With --wait the first launch waits for the compiler, which warms the cache. The runs that count are plain ones. */
enum way { ALONE, WARMING, UNDER_REEL, TUNED };

/* False if there is no GPU. */
static bool run(const struct program *program, enum way way, struct result *out) {
    enum { WORDS_OF_REEL = 4 };
    bool under_reel = way != ALONE;
    char *words[] = {path_beside_benchmark("reel"),
                     "run",
                     "--report",
                     way == WARMING ? "--wait" : "--",
                     path_beside_benchmark(program->file),
                     program->argument,
                     way == TUNED ? "--warm-up" : NULL,
                     WARM_UP_SECONDS,
                     NULL};
    allow_tuning(way == TUNED);
    char *output = allocate(OUTPUT_BYTES);
    double start = now_us();
    int status = run_program(under_reel ? words : words + WORDS_OF_REEL, PROCESS_SECONDS, output, OUTPUT_BYTES);
    double whole_us = now_us() - start;
    if (status == NO_GPU && !has_gpu()) {
        printf("  %-25s left out: %.*s\n", program->name, (int)strcspn(output, "\n"), output);
        return false;
    }
    if (status != 0) fail("%s it exited with status %d: %s", under_reel ? "under Reel" : "alone", status, output);
    *out = parse(output);
    out->whole_us = whole_us;
    count_launches(output, out);
    find_rewritten(output, out->rewritten);
    if (under_reel && !out->launches) fail("Reel saw no launch: %s", output);
    return true;
}

static void run_under_reel(const struct program *program, enum way way, const struct result *alone,
                           struct result *out) {
    if (!run(program, way, out)) fail("under Reel it found no GPU");
    if (strcmp(alone->checksum, out->checksum) != 0)
        fail("MISMATCH: the checksum is %s alone, and %s under Reel", alone->checksum, out->checksum);
}

/* A whole run without its steps, so that what Reel gains in them hides nothing. A step is one launch. */
static double start_up_ms(const struct result *result, long steps) {
    return (result->whole_us - (double)steps * result->step_us) / 1e3;
}

/* The driver's own start varies by more than the target, and only upward, so the shortest runs count. */
static void keep_best(struct result *best, const struct result *result, long steps) {
    best->start_up_ms = fmin(best->start_up_ms, start_up_ms(result, steps));
    best->step_us = fmin(best->step_us, result->step_us);
}

/* The ways take turns, since the host's speed drifts. A program that warms up takes so many steps that one tuned run is
 * enough. */
static void run_more_rounds(const struct program *program, struct result *alone, struct result *first,
                            struct result *tuned) {
    struct result result;
    alone->start_up_ms = start_up_ms(alone, first->launches);
    first->start_up_ms = start_up_ms(first, first->launches);
    for (int round = 0; round < program->more_rounds && run(program, ALONE, &result); round++) {
        keep_best(alone, &result, first->launches);
        run_under_reel(program, UNDER_REEL, alone, &result);
        keep_best(first, &result, first->launches);
        if (program->argument) continue;
        run_under_reel(program, TUNED, alone, &result);
        tuned->step_us = fmin(tuned->step_us, result.step_us);
    }
}

static void report_tuned(const struct result *alone, const struct result *first, const struct result *tuned) {
    bool is_first_better = first->step_us < alone->step_us;
    report("the same, settled", tuned->step_us, is_first_better ? "the first plan" : "a step alone",
           is_first_better ? first->step_us : alone->step_us, anywhere(SPEED, LEAST_SPEED));
    printf("    speed %.3f over a step alone, in %ld launches. %s\n", alone->step_us / tuned->step_us, tuned->launches,
           tuned->rewritten);
}

static void time_program(void *user) {
    const struct program *program = user;
    struct result alone, reel, tuned;
    if (access(path_beside_benchmark(program->file), F_OK) != 0) {
        printf("  %-25s left out: %s is not built; `make bench` builds it where nvcc is\n", program->name,
               program->file);
        return;
    }
    if (!run(program, ALONE, &alone)) return;
    run_under_reel(program, WARMING, &alone, &reel);
    run_under_reel(program, UNDER_REEL, &alone, &reel);
    run_under_reel(program, TUNED, &alone, &tuned);
    run_more_rounds(program, &alone, &reel, &tuned);
    report(program->name, reel.step_us, "a step alone", alone.step_us, anywhere(SPEED, LEAST_SPEED));
    printf("    %ld of %ld launches through Reel, and the checksum %s in every run\n", reel.served, reel.launches,
           reel.checksum);
    if (program->times_start_up)
        report("its start-up and end, in ms", reel.start_up_ms, "alone", alone.start_up_ms,
               anywhere(EXTRA, MOST_START_UP_MS));
    report_tuned(&alone, &reel, &tuned);
}

void section_programs(void) {
    for (struct program *program = PROGRAMS; program < PROGRAMS + COUNT(PROGRAMS); program++)
        if (wanted(program->name)) attempt(program->name, time_program, program);
}
