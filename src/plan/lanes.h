/* Assigns the ops of one body to lanes. Any answer is right, since the edges are drawn afterwards; a good one is
 * fast. */
#ifndef REEL_PLAN_LANES_H
#define REEL_PLAN_LANES_H

#include "plan/plan.h"

struct scheduler;

reel_status rl_scheduler_create(const struct op *ops, const struct conflicts *conflicts, const struct traits *traits,
                                struct scheduler **out);
/* Sets the lane of each node from `begin` to `end` that lies in no deeper body. Returns the lanes used: 0 and up. */
size_t rl_assign_lanes(struct scheduler *scheduler, size_t begin, size_t end, struct node *nodes);
void rl_scheduler_free(struct scheduler *scheduler);

#endif
