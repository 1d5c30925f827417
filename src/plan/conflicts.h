/* Which ops must keep their order: two conflict when their ranges overlap and one writes. */
#ifndef REEL_PLAN_CONFLICTS_H
#define REEL_PLAN_CONFLICTS_H

#include "base/heap.h"
#include "ir/op.h"

/* Every conflict follows from these edges, though it may have none of its own. An edge joins two ops of one body, and
 * an op that has a body stands for all that is in it. */
struct conflicts {
    size_t count; /* of ops */
    struct edge_list {
        uint32_t first, count;
    } * before; /* for each op, the earlier ops that it must follow */
    ARRAY(uint32_t) edges;
    uintptr_t constants_begin, constants_end; /* spans all __constant__ memory that the ops write */
};

reel_status rl_conflicts_find(const struct op *ops, size_t count, struct conflicts *out);
/* If so, a plan for the one keeps the order of the other. */
bool rl_conflicts_equal(const struct conflicts *a, const struct conflicts *b);
uint64_t rl_conflicts_hash(const struct conflicts *conflicts);
void rl_conflicts_free(struct conflicts *conflicts);

#endif
