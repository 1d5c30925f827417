/* Which kernels need a stack whose size the assembler cannot work out. The driver gives those a fixed one. */
#ifndef REEL_PTX_STACK_H
#define REEL_PTX_STACK_H

#include "ptx/uses.h"

/* `marks` has an item for each symbol, and comes with those functions marked that have an alloca. Also marks whatever
 * may recurse, and whatever may call a marked function, by name or through a pointer. */
reel_status rl_ptx_mark_unbounded_stacks(const struct ptx_uses *uses, bool *marks);

#endif
