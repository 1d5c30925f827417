/* Draws the fewest edges that keep both the conflicts and each lane's order. */
#ifndef REEL_PLAN_EDGES_H
#define REEL_PLAN_EDGES_H

#include "plan/plan.h"

/* The plan has its lanes. */
reel_status rl_draw_edges(const struct op *ops, const struct conflicts *conflicts, struct plan *plan);

#endif
