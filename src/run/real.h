/* The real driver, whose place this library takes. */
#ifndef REEL_RUN_REAL_H
#define REEL_RUN_REAL_H

#include "run/hooks.h"

/* The name under which this library depends on it. */
#define REAL_DRIVER "libreel-driver.so"

struct hooked_functions {
#define X(symbol, name, version, is_per_thread, newer, ...)                                                            \
    CUresult (*symbol)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    HOOKS(X)
#undef X
};

/* The driver's own functions for the hooks. One that it lacks gives CUDA_ERROR_NOT_FOUND. */
extern struct hooked_functions rl_real;

/* Sets the function pointer at `out`. If the driver lacks the symbol, it gives false and leaves the pointer alone. */
bool rl_find_real_function(const char *symbol, void *out);

#endif
