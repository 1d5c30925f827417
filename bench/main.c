/* Runs the sections and workloads whose names hold one of the words on the command line, or all of them. */
#include "bench.h"
#include "totals.h"

#include <string.h>

struct section {
    const char *name;
    void (*run)(void);
};

static const struct section SECTIONS[] = {
    {"replay", section_replay},       {"overhead", section_overhead}, {"footprints", section_footprints},
    {"import", section_import},       {"changes", section_changes},   {"streams", section_streams},
    {"spans", section_spans},         {"checking", section_checking}, {"libraries", section_libraries},
    {"compiling", section_compiling}, {"random", section_random},     {"scaling", section_scaling},
    {"programs", section_programs}};

/* What a first child has found out about the default device. */
struct survey {
    bool gpu, baselines;
};

static struct survey survey;
static char **words;
static const struct section *current, *announced;

bool has_gpu(void) {
    return survey.gpu;
}

bool has_baselines(void) {
    return survey.baselines;
}

bool wanted(const char *name) {
    bool found = !*words;
    for (char **word = words; *word; word++) found |= strstr(name, *word) || strstr(current->name, *word);
    if (found && announced != current) printf("\n== %s\n", (announced = current)->name);
    return found;
}

static const struct machine *open_with_baselines(const char *spec) {
    struct machine *machine = machine_open(spec);
#ifdef BENCH_TOOLKIT_LIBRARIES
    if (machine->info.is_gpu) {
        machine->bare = bare_open();
        must(reel_device_make_current(machine->device));
    }
#endif
    return machine;
}

struct call {
    void (*body)(const struct machine *machine, void *user);
    void *user;
};

static void make_call(void *user) {
    const struct call *call = user;
    call->body(open_with_baselines(NULL), call->user);
}

bool in_fresh_process(const char *name, void (*body)(const struct machine *machine, void *user), void *user) {
    return attempt_in_child(name, PROCESS_SECONDS, make_call, &(struct call){body, user});
}

struct measurement {
    const char *spec;
    void (*body)(const struct machine *machine);
};

static void take_measurement(void *user) {
    const struct measurement *measurement = user;
    measurement->body(open_with_baselines(measurement->spec));
}

void run_case(const char *name, void (*body)(const struct machine *machine)) {
    if (wanted(name)) attempt_in_child(name, PROCESS_SECONDS, take_measurement, &(struct measurement){NULL, body});
}

void run_cpu_case(const char *name, void (*body)(const struct machine *machine)) {
    if (wanted(name)) attempt_in_child(name, PROCESS_SECONDS, take_measurement, &(struct measurement){"cpu", body});
}

void run_gpu_case(const char *name, void (*body)(const struct machine *machine)) {
    if (has_baselines())
        run_case(name, body);
    else if (wanted(name))
        printf("  %s: left out, because its baseline needs a GPU\n", name);
}

static void introduce(const struct machine *machine, void *found) {
    const reel_device_info *info = &machine->info;
    *(struct survey *)found = (struct survey){info->is_gpu, machine->bare != NULL};
    if (info->is_gpu)
        printf("Reel %s on %s, sm_%d, %d multiprocessors, driver for CUDA %d.%d\n", reel_version(), info->name,
               info->compute_capability, info->multiprocessors, info->driver_version / 1000,
               info->driver_version % 1000 / 10);
    else
        printf("Reel %s on %s, %d threads\n", reel_version(), info->name, info->multiprocessors);
    if (!machine->bare)
        printf("%s: the baseline is Reel's eager run, and only the targets for the CPU device are judged.\n",
               info->is_gpu ? "Built without cuda.h" : "No GPU");
}

static void run_section(void *unused) {
    (void)unused;
    double start = now_us();
    current->run();
    if (announced == current) printf("  (%.1f s)\n", (now_us() - start) / 1e6);
}

static void run_all(void *unused) {
    (void)unused;
    double start = now_us();
    struct survey *found = allocate_shared(sizeof *found);
    if (!in_fresh_process("opening the device", introduce, found)) return;
    survey = *found;
    puts("Times are medians in microseconds. Each measurement has a fresh process, and compares its variants' bits.");
    puts("A line with bars reads: what and Reel's figure | the baseline and its figure | how they compare.");
    for (current = SECTIONS; current < SECTIONS + COUNT(SECTIONS); current++) attempt(current->name, run_section, NULL);
    if (!announced) fail("no section or workload has such a name");
    printf("\n%d of %d targets met, %s, %.0f s\n", totals->targets_met, totals->targets_judged,
           totals->failures ? "some measurements FAILED" : "all results agree", (now_us() - start) / 1e6);
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    words = arguments + (count > 0);
    attempt("bench", run_all, NULL);
    return totals->failures != 0;
}
