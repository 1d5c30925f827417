/* Only kernels and library calls can still be running when a kernel starts early. Any other op has ended before the
 * node after it begins. */
#include "plan/prologues.h"

#include "base/intervals.h"

struct earlier_ops {
    struct interval *room; /* for one of each range */
    struct intervals read, written;
    bool is_unknown; /* one of them may touch anything, or may wait for something that a prologue must not precede */
};

static reel_status may_signal(const struct op *op, bool *out) {
    const struct ptx_kernel_facts *facts = NULL;
    if (op->kernel->code) TRY(rl_ptx_facts(op->kernel->code, &facts));
    *out = !facts || facts->may_signal;
    return REEL_OK;
}

static reel_status add_op(struct earlier_ops *earlier, const struct op *op) {
    if (earlier->is_unknown || op->stamp || (op->kind != OP_KERNEL && !rl_op_is_library_call(op))) return REEL_OK;
    if (rl_op_is_users_kernel(op)) TRY(may_signal(op, &earlier->is_unknown));
    earlier->is_unknown |= rl_op_is_undeclared(op);
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        if (range->size)
            rl_intervals_insert(range->flags & RANGE_WRITE ? &earlier->written : &earlier->read, earlier->room++,
                                range->address, range->address + range->size);
    return REEL_OK;
}

static bool is_harmless(const struct earlier_ops *earlier, const struct op_footprint *footprint) {
    for (size_t i = 0; i < footprint->prologue.count; i++) {
        const struct range *range = &footprint->prologue.items[i];
        uintptr_t end = range->address + range->size;
        if (earlier->is_unknown || rl_intervals_first(&earlier->written, range->address, end)) return false;
        if (range->flags & RANGE_WRITE && rl_intervals_first(&earlier->read, range->address, end)) return false;
    }
    return !footprint->has_unknown_prologue;
}

static reel_status mark_all(const struct op *ops, size_t count, const struct allocation_finder *finder,
                            struct op *traced, struct earlier_ops earlier, struct op_footprint *footprint) {
    for (size_t i = 0; i < count; i++) {
        bool signals = true;
        if (rl_op_may_keep_wait(&ops[i])) TRY(may_signal(&ops[i], &signals));
        if (!signals) TRY(rl_find_footprint(&ops[i], finder, footprint));
        if (!signals && is_harmless(&earlier, footprint)) traced[i].flags |= OP_HARMLESS_PROLOGUE;
        TRY(add_op(&earlier, &traced[i]));
    }
    return REEL_OK;
}

reel_status rl_mark_harmless_prologues(const struct op *ops, size_t count, const struct allocation_finder *finder,
                                       struct traced_ops *traced) {
    struct earlier_ops earlier = {0};
    struct op_footprint footprint = {0};
    size_t ranges = 0;
    TRY(rl_copy_traced_ops(traced, count));
    for (size_t i = 0; i < count; i++) ranges += traced->ops[i].range_count;
    TRY(NEW(earlier.room, ranges));
    reel_status status = mark_all(ops, count, finder, traced->copies, earlier, &footprint);
    rl_op_footprint_free(&footprint);
    free(earlier.room);
    return status;
}
