/* Finds a moment at which a module can be loaded. A load waits for all work on the GPU, and stops every launch
 * meanwhile. So it would hang a program that has a kernel running which waits for a later launch. */
#ifndef REEL_RUN_IDLE_H
#define REEL_RUN_IDLE_H

#include "cuda/driver.h"

#include <stdbool.h>

/* Waits a bounded time for the graph's last launch, and then briefly for all other work. The context is current. */
reel_status rl_wait_until_idle(CUcontext context, CUevent last_launch, bool *out_is_idle);
/* Adds to the number of the program's open captures. The GPU never counts as idle while there is one. */
void rl_count_captures(long change);

#endif
