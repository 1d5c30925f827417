/* A schedule is what the passes make of a list of ops: a plan, with a node for each op at the op's index, and the
 * guards under which that plan is right. The passes never edit the ops. */
#ifndef REEL_PLAN_SCHEDULE_H
#define REEL_PLAN_SCHEDULE_H

#include "plan/footprints.h"
#include "plan/plan.h"

/* What the passes need besides the ops. */
struct planning {
    const struct traits *traits;
    struct policy policy;
    struct allocation_finder finder;
    bool verifies;
    const struct conflicts *given; /* the order that the ops came with (plan/given.h), or NULL if they are in a line */
};

/* The facts about the ops that the passes relied on. Other ops of the same structure with the same guards can have the
 * same plan. A zeroed one is empty. */
struct guards {
    struct conflicts conflicts;
    bool *harmless_prologues; /* for each op; NULL if none may keep its wait */
    bool has_raw_ranges;
};

struct schedule {
    struct planning planning;
    struct guards guards;
    struct plan plan;
};

/* Free `out` afterwards, also on failure. */
reel_status rl_schedule(const struct op *ops, size_t count, const struct planning *planning, struct schedule *out);
/* For ops with a given order. Free the traced ops too; they point to `ops`. */
reel_status rl_schedule_given(const struct op *ops, const struct planning *planning, struct schedule *out,
                              struct traced_ops *out_traced);
void rl_schedule_free(struct schedule *schedule);

/* Runs only the passes that find the guards. After a failure `out` is zeroed. */
reel_status rl_find_guards(const struct op *ops, size_t count, const struct planning *planning, struct guards *out);
bool rl_guards_equal(const struct guards *a, const struct guards *b);
uint64_t rl_guards_hash(const struct guards *guards);
void rl_guards_free(struct guards *guards);

#endif
