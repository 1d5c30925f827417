/* Starts Reel inside the program, and sees that the program's exit waits for the compiler. */
#ifndef REEL_RUN_PROCESS_H
#define REEL_RUN_PROCESS_H

#include <stdbool.h>

/* Fills rl_cu from the real driver, which the program has started. If it gives false, rl_run.why_off says why. */
bool rl_run_start(void);

#endif
