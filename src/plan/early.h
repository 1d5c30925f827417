/* Chooses the kernels that start early, and when each lets its dependents be launched. */
#ifndef REEL_PLAN_EARLY_H
#define REEL_PLAN_EARLY_H

#include "plan/plan.h"

/* The plan has its edges. */
void rl_start_early(const struct op *ops, const struct conflicts *conflicts, const struct traits *traits,
                    struct plan *plan);
/* For a kernel whose node already says whether it feeds an early one. */
enum trigger rl_trigger_of(const struct traits *traits, const struct policy *policy, const struct op *op,
                           const struct node *node);

#endif
