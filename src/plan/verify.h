/* Checks that a plan keeps the order of its ops. It shares no code with the passes, and does not trust the conflicts
 * that they were given. */
#ifndef REEL_PLAN_VERIFY_H
#define REEL_PLAN_VERIFY_H

#include "plan/plan.h"

/* Gives REEL_CHECK_FAILED, with the ops named and counted from 1, unless all of this holds:
 *  - An edge comes from an earlier op of the same body.
 *  - A path leads to each node from the one before it in its lane.
 *  - A path joins any two ops of one body that conflict: one is a barrier, or their ranges overlap and one writes. An
 * op that has a body stands for all that is in it.
 *  - Only kernels that may do so start early or trigger.
 *
 * For n ranges it takes n log n steps, times the lanes and the depth of the bodies. */
reel_status rl_verify(const struct op *ops, size_t count, const struct plan *plan);
/* The same for ops that came with an order (plan/given.h), to which the plan may add nothing. It takes quadratic time.
 */
reel_status rl_verify_given(const struct op *ops, const struct conflicts *given, const struct plan *plan);

#endif
