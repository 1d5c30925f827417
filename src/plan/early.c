/* A kernel that starts early, or that triggers before its end, runs as its early copy. So each must be able to. */
#include "plan/early.h"

static bool is_plain_launch(const struct op *op) {
    return op->kind == OP_KERNEL && !(op->shape.flags & REEL_LAUNCH_COOPERATIVE) && !op->shape.cluster[0];
}

/* The assembler lifts loads of constants above the wait. */
static bool reads_written_constants(const struct conflicts *conflicts, const struct op *op) {
    struct range written = {.address = conflicts->constants_begin,
                            .size = conflicts->constants_end - conflicts->constants_begin};
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        if ((range->flags & RANGE_CONSTANT) && (range->flags & RANGE_HIDDEN) && rl_ranges_overlap(range, &written))
            return true;
    return false;
}

/* Why the kernel can take no part in an early start, or NULL. */
static const char *why_unchanged(const struct conflicts *conflicts, const struct policy *policy, const struct op *op) {
    if (op->kernel->declined && !rl_starts_early_as_is(op)) return op->kernel->declined;
    if (!policy->early_start) return "early start is switched off";
    if (op->flags & OP_MAY_SIGNAL) return "something beside the graph may be watching what it writes";
    if (!is_plain_launch(op)) return "it is a cooperative or cluster launch";
    if (!op->kernel->declined && rl_block_threads(&op->shape) > op->kernel->early_block_threads)
        return "its early copy needs too many registers for this block";
    if (reads_written_constants(conflicts, op)) return "it reads constants that the graph writes";
    return NULL;
}

static double waves_of(const struct traits *traits, const struct op *op) {
    return (double)rl_blocks(&op->shape) * (double)rl_block_threads(&op->shape) / (double)traits->resident_threads;
}

static const char *why_late(const struct op *ops, const struct traits *traits, const struct plan *plan, size_t index) {
    const struct node *node = &plan->nodes[index];
    if (node->edge_count == 0) return "it waits for nothing";
    if (waves_of(traits, &ops[index]) > plan->policy.most_early_waves) return "its grid is too large to gain";
    for (uint32_t i = 0; i < node->edge_count; i++) {
        const struct op *earlier = &ops[plan->edges[node->first_edge + i]];
        bool is_kernel = earlier->kind == OP_KERNEL && !(earlier->shape.flags & REEL_LAUNCH_COOPERATIVE);
        if (!is_kernel && !rl_op_is_library_call(earlier)) return "it follows an op that is not an ordinary kernel";
        if (earlier->flags & OP_MAY_SIGNAL) return "it follows a kernel that has no PTX or may signal";
    }
    return NULL;
}

enum trigger rl_trigger_of(const struct traits *traits, const struct policy *policy, const struct op *op,
                           const struct node *node) {
    uint64_t blocks = rl_blocks(&op->shape);
    /* Its author has placed the wait and the trigger together, and an earlier trigger can cost more than it gains. */
    if (node->keeps_wait && op->kernel->has_own_trigger) return TRIGGER_AT_END;
    if (!node->feeds_early || blocks > policy->most_trigger_blocks || waves_of(traits, op) > policy->most_trigger_waves)
        return TRIGGER_AT_END;
    return blocks <= policy->most_at_once_blocks ? TRIGGER_AT_ONCE : TRIGGER_AFTER_WAIT;
}

/* Backwards, so that a node knows of its dependents. */
void rl_start_early(const struct op *ops, const struct conflicts *conflicts, const struct traits *traits,
                    struct plan *plan) {
    for (size_t i = plan->count; i-- > 0;) {
        struct node *node = &plan->nodes[i];
        const struct op *op = &ops[i];
        if (op->kind != OP_KERNEL) continue;
        node->late = why_unchanged(conflicts, &plan->policy, op);
        node->feeds_early &= !node->late && !rl_starts_early_as_is(op);
        if (!node->late) node->late = why_late(ops, traits, plan, i);
        node->early = !node->late;
        node->keeps_wait = node->early && op->flags & OP_HARMLESS_PROLOGUE;
        node->trigger = rl_trigger_of(traits, &plan->policy, op, node);
        plan->early_starts += node->early;
        for (uint32_t edge = 0; node->early && edge < node->edge_count; edge++)
            plan->nodes[plan->edges[node->first_edge + edge]].feeds_early = true;
    }
}
