/* Seeded random programs, none of which Reel may replay slower than a captured graph. Each is measured once, in a
 * process of its own. */
#include "bench.h"
#include "generator.h"

#include <math.h>
#include <stdlib.h>

enum { GPU_PROGRAMS = 30, CPU_PROGRAMS = 20, MOST_PROGRAMS = 100000 };
enum { CPU_MOST_BLOCKS = 8, WORST_SHOWN = 10, CPU_WORST_SHOWN = 3 };
enum { REEL, BASELINE, EAGER, VARIANTS };
static const double LEAST_SPEED = 0.97, ALLOWED_US = 0.5, SECONDS = 0.1;
static const char COUNT_VARIABLE[] = "BENCH_RANDOM_PROGRAMS";

struct result {
    unsigned seed;
    struct program_shape shape;
    reel_graph_info info;
    double steady[2], single[2];
    double score; /* the lower of the two speeds, but at least LEAST_SPEED for a time within ALLOWED_US */
};

static double speed_of(const double times[2]) {
    return times[BASELINE] / times[REEL];
}

static double score_of(const double times[2]) {
    return times[REEL] - times[BASELINE] <= ALLOWED_US ? fmax(speed_of(times), LEAST_SPEED) : speed_of(times);
}

/* The comparison comes last, because its eager runs could bring on the slow state. */
static void try_program(const struct machine *machine, void *user) {
    struct result *result = user;
    int most_blocks = machine->info.is_gpu ? MOST_PROGRAM_BLOCKS : CPU_MOST_BLOCKS;
    struct stage *stage = stage_create(machine, random_program(result->seed, most_blocks, &result->shape));
    struct variant variants[VARIANTS] = {as_graph(stage), eagerly(stage), eagerly(stage)};
    if (machine->bare) variants[BASELINE] = machine->bare->captured(stage);
    measure(variants, EAGER, SECONDS);
    for (int i = 0; i < EAGER; i++) {
        result->steady[i] = variants[i].steady;
        result->single[i] = variants[i].single;
    }
    result->score = fmin(score_of(result->steady), score_of(result->single));
    result->info = info_of(variants[REEL].graph);
    compare(stage, variants, machine->bare ? VARIANTS : EAGER);
}

static int worst_first(const void *left, const void *right) {
    double a = ((const struct result *)left)->score, b = ((const struct result *)right)->score;
    return (a > b) - (a < b);
}

static void print_result(const struct result *result, bool missed) {
    const struct program_shape *shape = &result->shape;
    printf("  %4u %3d %5d %5d-%-5d %4d %5d %4d %4d %5zu %5zu", result->seed, shape->ops, shape->width,
           shape->least_blocks, shape->most_blocks, shape->rounds, shape->crossings, shape->copies, shape->gemms,
           result->info.lanes, result->info.early_starts);
    const double *both[] = {result->steady, result->single};
    for (size_t i = 0; i < COUNT(both); i++)
        printf(" |%7.1f %7.1f %4.2f", both[i][BASELINE], both[i][REEL], speed_of(both[i]));
    puts(missed ? " MISS" : "");
}

static void summarise(struct result *results, size_t count) {
    size_t missed = 0, shown = has_baselines() ? WORST_SHOWN : CPU_WORST_SHOWN;
    double steady_logs = 0, single_logs = 0, best = 0;
    qsort(results, count, sizeof *results, worst_first);
    printf("  The worst, as the baseline's time, Reel's time and the speed:\n");
    printf("  seed ops width    blocks   work cross copy gemm lanes early | %-19s | one at a time\n", "back to back");
    for (size_t i = 0; i < count; i++) {
        bool miss = has_baselines() && results[i].score < LEAST_SPEED;
        if (i < shown) print_result(&results[i], miss);
        missed += miss;
        steady_logs += log(speed_of(results[i].steady));
        single_logs += log(speed_of(results[i].single));
        best = fmax(best, speed_of(results[i].steady));
    }
    printf("  %zu programs: geometric mean speed %.2f back to back and %.2f one at a time, best %.2f\n", count,
           exp(steady_logs / (double)count), exp(single_logs / (double)count), best);
    if (has_baselines())
        printf("  %zu slower than %.2f by more than %.1f us, target 0 %s\n", missed, LEAST_SPEED, ALLOWED_US,
               verdict(missed == 0));
}

static unsigned program_count(void) {
    const char *text = getenv(COUNT_VARIABLE);
    if (!text || !*text) return has_gpu() ? GPU_PROGRAMS : CPU_PROGRAMS;
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > MOST_PROGRAMS)
        fail("%s is \"%s\", but must be a number from 1 to %d", COUNT_VARIABLE, text, MOST_PROGRAMS);
    return (unsigned)count;
}

void section_random(void) {
    unsigned programs = program_count();
    struct result *results = allocate_shared(programs * sizeof *results);
    size_t count = 0;
    for (unsigned seed = 1; seed <= programs; seed++) {
        char name[16];
        snprintf(name, sizeof name, "seed-%03u", seed);
        if (!wanted(name)) continue;
        results[count] = (struct result){.seed = seed};
        if (in_fresh_process(name, try_program, &results[count])) count++;
    }
    if (count) summarise(results, count);
}
