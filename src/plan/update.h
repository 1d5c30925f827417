/* Bringing changed ops to a schedule. Sets, binds and steps all come through rl_update, which checks the guards and
 * then either patches the nodes or asks for a new build. */
#ifndef REEL_PLAN_UPDATE_H
#define REEL_PLAN_UPDATE_H

#include "plan/schedule.h"

/* New forms of some ops, each of the same structure as the old. Free `guards` when done. */
struct revision {
    const struct op *ops;
    const uint32_t *indices; /* of the old ones; or NULL if they are those from `first` on */
    size_t first, count;
    bool keeps_overlaps;  /* ranges may have moved, but the same ones overlap, and in the same way */
    struct guards guards; /* of the revised list, once they were needed; so they serve several schedules */
};

/* The ops that a schedule's nodes have now, and the way to change a node. */
struct patched_ops {
    struct op *ops;
    struct schedule *schedule;
    bool needs_all_patched; /* some have OP_UNKNOWN, and the guards may not hold for them */
    reel_status (*patch)(struct patched_ops *self, size_t index, const struct op *op);
    uint64_t patches; /* so far */
};

enum update_result {
    UPDATE_PATCHED,
    UPDATE_GUARD_FAILED,  /* nothing has changed */
    UPDATE_PATCH_REFUSED, /* the nodes before that one have their new ops. It keeps its old one, with OP_UNKNOWN */
};

enum update_result rl_update(struct patched_ops *target, struct revision *revision);
/* Gives the ops their new forms and OP_UNKNOWN, without their nodes. */
void rl_revise(struct op *ops, const struct revision *revision);

/* How far a list of ops is from an older one. */
struct difference {
    size_t cost;         /* of the patches, in those of one kernel */
    size_t first, count; /* the ops outside these are the same in every way */
};

enum { LIBRARY_PATCH_COST = 8 }; /* the call must be captured again */

/* False if their structures differ. */
bool rl_find_difference(const struct op *old, const struct op *ops, size_t count, struct difference *out);

#endif
