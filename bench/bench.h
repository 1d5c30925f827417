/* The sections of the benchmark, and what they share. A section runs in the first process, which opens no device, and
 * gives each of its measurements a process of its own. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "bare.h"
#include "catalog.h"
#include "environment.h"
#include "process.h"
#include "report.h"

#include <stdio.h>

enum { PROCESS_SECONDS = 60 }; /* after which a measurement is taken to hang */

void section_replay(void);
void section_settled(void); /* the replay table without the experts, when the word "settled" asks for it */
void section_tuning(void);
void section_overhead(void);
void section_footprints(void);
void section_import(void);
void section_changes(void);
void section_streams(void);
void section_spans(void);
void section_checking(void);
void section_libraries(void);
void section_compiling(void);
void section_random(void);
void section_scaling(void);
void section_programs(void);

/* Whether the default device is a GPU, and whether the bare baselines run on it. */
bool has_gpu(void);
bool has_baselines(void);

/* Whether a word of the command line is in `name` or in the name of the section. The first that is prints the
 * section's heading. */
bool wanted(const char *name);
bool wants_all(void); /* no word chooses */

/* Opens the default device in a fresh process and calls `body` there. Returns whether it came to its end. Nothing is
 * tuned there, so that no plan changes while it is measured. */
bool in_fresh_process(const char *name, void (*body)(const struct machine *machine, void *user), void *user);
/* The same with tuning, and with the caches in `folder` for all but the benchmark's own module. */
bool in_tuning_process(const char *name, const char *folder, void (*body)(const struct machine *machine, void *user),
                       void *user);

/* If it is wanted, each runs a measurement in a fresh process: on the default device, on a GPU with the baselines, or
 * on the CPU device. */
void run_case(const char *name, void (*body)(const struct machine *machine));
void run_gpu_case(const char *name, void (*body)(const struct machine *machine));
void run_cpu_case(const char *name, void (*body)(const struct machine *machine));

/* The measurements that have a file of their own. */
void measure_slow_state(const struct machine *machine);
void measure_threads(const struct machine *machine);
void measure_decoder(const struct machine *machine);
void measure_pipeline(const struct machine *machine);
void run_object_cases(void);
void run_token_cases(void);

#endif
