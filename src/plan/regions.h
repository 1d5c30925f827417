/* The regions of a list of ops: each is a set of ranges that overlap one another, directly or through others.
 *
 * A binding must cover every range that it overlaps, so it always moves whole regions. While no region that is written
 * overlaps another, the conflicts are the recorded ones wherever the regions lie. So a binding costs only its own ops.
 */
#ifndef REEL_PLAN_REGIONS_H
#define REEL_PLAN_REGIONS_H

#include "base/heap.h"
#include "base/intervals.h"
#include "ir/op.h"

/* One range of one op, as it was recorded. */
struct region_use {
    struct range recorded;
    uint32_t op, range;
    uintptr_t begin, end; /* the range's own, or for an empty one those of the range that it moves with */
};

struct region {
    uintptr_t begin, end; /* as recorded */
    const struct region_use *uses;
    size_t use_count;
    bool written, has_moved;
    uintptr_t address;     /* where it is bound now */
    struct interval place; /* where it was when the moves were last settled */
};

struct regions {
    ARRAY(struct region) all; /* by address */
    ARRAY(struct region_use) uses;
    ARRAY(struct region *) moved; /* has room for all */
    struct intervals written, only_read;
};

/* `out` is zeroed, and must be freed after a failure too. It holds no references. */
reel_status rl_regions_find(const struct op *ops, size_t count, struct regions *out);
void rl_regions_free(struct regions *regions);
/* The index of the first region that was recorded to end after the address. */
size_t rl_regions_search(const struct regions *regions, uintptr_t address);
void rl_region_move(struct regions *regions, struct region *region, uintptr_t address);
/* Forgets the moves so far. True if they may have changed the conflicts. */
bool rl_regions_settle(struct regions *regions);

#endif
