/* The CPU device's results may not depend on the rounding mode of the thread that calls it. */
#ifndef REEL_CPU_ROUNDING_H
#define REEL_CPU_ROUNDING_H

#include <fenv.h>

/* Returns the thread's own environment, to give back to fesetenv. */
static inline fenv_t rl_use_default_rounding(void) {
    fenv_t before;
    fegetenv(&before);
    fesetenv(FE_DFL_ENV);
    return before;
}

#endif
