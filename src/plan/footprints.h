/* The first pass: it gives each op the ranges that the later passes go by. A declaration is never narrowed. The range
 * of a reel_auto shrinks to the kernel's footprint. Under REEL_PLAN_INFER a raw launch, which would else be a barrier,
 * gets ranges too. */
#ifndef REEL_PLAN_FOOTPRINTS_H
#define REEL_PLAN_FOOTPRINTS_H

#include "ir/op.h"
#include "ptx/footprint.h"

struct allocation {
    uintptr_t begin, end;
    /* It is this device's own memory, at its only address. Any other may be seen or changed while a kernel runs. */
    bool is_private;
};

/* How to look up what a raw launch points to. A zeroed one leaves raw launches barriers. */
struct allocation_finder {
    void *source;
    /* Gives a zeroed allocation for an address that lies in none. */
    reel_status (*find)(void *source, uintptr_t address, struct allocation *out);
};

/* A pointer to the end of one allocation may be the address of the next, so it may have come from either. This gives
 * both as one. */
reel_status rl_find_allocations_around(const struct allocation_finder *finder, uintptr_t pointer,
                                       struct allocation *out);

/* A zeroed one is empty, and it can be used for one op after another. */
struct op_footprint {
    /* First the op's own in their places, with what it reads of each reel_auto. Then what it writes of each reel_auto
     * that has RANGE_WRITE, in the same order, or the ranges of a raw launch. */
    ARRAY(struct range) ranges;
    ARRAY(struct range) prologue; /* what it may touch before its own griddepcontrol.wait */
    bool is_barrier;
    bool has_unknown_prologue;
    struct ptx_footprint extents;
};

/* For a kernel with code. The words that hold its declared ranges are the pointers. */
struct ptx_launch rl_op_launch(const struct op *op, const struct ptx_kernel_facts *facts);

static inline bool rl_op_has_auto(const struct op *op) {
    for (uint32_t i = 0; op->kind == OP_KERNEL && op->kernel->code && i < op->range_count; i++)
        if (op->ranges[i].flags & RANGE_AUTO) return true;
    return false;
}

/* Takes RANGE_WRITE from each reel_auto that the kernel never writes, whatever its other arguments are. */
reel_status rl_narrow_directions(struct op *op);

/* For a kernel with code. */
reel_status rl_find_footprint(const struct op *op, const struct allocation_finder *finder, struct op_footprint *out);
void rl_op_footprint_free(struct op_footprint *footprint);

/* For two forms of a raw launch with OP_ANY_VALUES: whether they have the same footprint. */
reel_status rl_keeps_allocations(const struct op *old, const struct op *op, const struct allocation_finder *finder,
                                 bool *out);

/* The ops as the passes see them. */
struct traced_ops {
    const struct op *ops; /* the given ones, if nothing changes */
    struct op *copies;
    ARRAY(struct range) ranges;
    bool has_raw_ranges; /* which stay where they are when buffers are bound */
};

/* Free `out` afterwards, also on failure. */
reel_status rl_trace_ops(const struct op *ops, size_t count, const struct allocation_finder *finder,
                         struct traced_ops *out);
/* Makes sure that there are copies, whose flags a pass may change. */
reel_status rl_copy_traced_ops(struct traced_ops *traced, size_t count);
void rl_traced_ops_free(struct traced_ops *traced);

#endif
