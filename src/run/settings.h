/* The settings of `reel run`, and the state of the process that all its parts go by. */
#ifndef REEL_RUN_SETTINGS_H
#define REEL_RUN_SETTINGS_H

#include <stdatomic.h>
#include <stdbool.h>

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

#endif
