/* Where to cut a long list of ops into graphs that run one after another, so that the device can begin while the host
 * is still preparing the rest. */
#ifndef REEL_PLAN_CUTS_H
#define REEL_PLAN_CUTS_H

#include "plan/policy.h"

/* The host prepares a shorter list about as quickly as it would make the further launches. */
enum { FEWEST_OPS_TO_CUT = 256 };

/* Gives how many of the ops make the next part, or 0 if all do. `before` ops are in earlier parts. */
reel_status rl_find_cut(const struct op *ops, size_t count, size_t before, const struct traits *traits, size_t *out);

#endif
