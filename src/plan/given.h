/* Conflicts and edges for ops that came with an order of their own, as the nodes of an imported graph do. The given
 * order is a list of edges like the conflicts, each from an earlier op.
 *
 * Reel only takes order away. Two ops conflict only if a given path joins them, and a lane keeps only the order that
 * its ops already had. So ops that wait for each other while they run stay side by side, and so do the author's forks.
 */
#ifndef REEL_PLAN_GIVEN_H
#define REEL_PLAN_GIVEN_H

#include "plan/plan.h"

/* These passes take a bit for each pair of ops, so a larger graph keeps the given edges. */
enum { MOST_REORDERED_OPS = 16384 };

/* So does one whose policy has a single lane. */
static inline bool rl_may_reorder(size_t count, const struct policy *policy) {
    return policy->lanes > 1 && count <= MOST_REORDERED_OPS;
}

/* An empty op conflicts with nothing, so it gets no edges, and the order that it passed on is kept without it. */
reel_status rl_given_conflicts(const struct op *ops, const struct conflicts *given, const struct policy *policy,
                               struct conflicts *out);
/* The plan has its lanes. */
reel_status rl_draw_given_edges(const struct op *ops, const struct conflicts *given, const struct conflicts *conflicts,
                                struct plan *plan);

#endif
