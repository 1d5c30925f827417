/* Assigns the ops of each body to lanes. Any answer is right, since the edges are drawn afterwards; a good one is
 * fast. */
#ifndef REEL_PLAN_LANES_H
#define REEL_PLAN_LANES_H

#include "plan/plan.h"

/* Sets each node's lane, and the plan's count of them. */
reel_status rl_assign_lanes(const struct op *ops, const struct conflicts *conflicts, const struct traits *traits,
                            struct plan *plan);

#endif
