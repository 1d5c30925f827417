/* What `reel run` keeps for the whole process: its settings, and how the process ends. */
#ifndef REEL_RUN_PROCESS_H
#define REEL_RUN_PROCESS_H

#include "cuda/driver.h"

#include <stdatomic.h>
#include <stdbool.h>

/* The name under which this library depends on the real driver. */
#define REAL_DRIVER "libreel-driver.so"

struct run_settings {
    bool reports;
    bool waits; /* a launch waits for the compiler, so that Reel serves from the first */
    /* Why no further graph is followed, or NULL. */
    const char *_Atomic why_off;
    /* This is a child that was forked after the first graph. It cannot use CUDA, and any lock may be held for good. */
    bool is_forked;
    atomic_bool is_exiting; /* so nothing more is compiled or imported, and nothing waits for the compiler */
};

extern struct run_settings rl_run;

/* Fills rl_cu from the real driver, which the program has started. False if it is too old. */
bool rl_run_start(void);

#endif
