/* The pass that lets a kernel keep its own griddepcontrol.wait. Its prologue is what it does before that wait, and
 * then runs beside any of the kernels before it. So the prologue must conflict with none of them. */
#ifndef REEL_PLAN_PROLOGUES_H
#define REEL_PLAN_PROLOGUES_H

#include "plan/footprints.h"

static inline bool rl_op_may_keep_wait(const struct op *op) {
    return op->kind == OP_KERNEL && op->kernel->may_keep_wait && !(op->flags & (OP_ANY_VALUES | OP_UNTRACED));
}

/* Sets OP_HARMLESS_PROLOGUE in the traced ops. `ops` are the ones that they were traced from. */
reel_status rl_mark_harmless_prologues(const struct op *ops, size_t count, const struct allocation_finder *finder,
                                       struct traced_ops *traced);

#endif
