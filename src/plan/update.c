/* Most changes cannot touch a guard, and cost only their own ops. After the others the guards are found again. */
#include "plan/update.h"

#include "ir/compare.h"
#include "plan/prologues.h"

static size_t index_of(const struct revision *revision, size_t which) {
    return revision->indices ? revision->indices[which] : revision->first + which;
}

/* ---- Guards ---- */

/* Each part is counted from the start of its reel_auto, so a binding that moves the slice changes nothing. */
static bool has_same_parts(const struct op *const ops[2], const struct op_footprint footprints[2]) {
    for (uint32_t i = 0, written = ops[0]->range_count; i < ops[0]->range_count; i++) {
        uint8_t flags = ops[0]->ranges[i].flags;
        if (flags != ops[1]->ranges[i].flags) return false;
        for (int writes = 0; flags & RANGE_AUTO && writes <= !!(flags & RANGE_WRITE); writes++) {
            uint32_t at = writes ? written++ : i;
            const struct range *a = &footprints[0].ranges.items[at], *b = &footprints[1].ranges.items[at];
            if (a->size != b->size || a->address - ops[0]->ranges[i].address != b->address - ops[1]->ranges[i].address)
                return false;
        }
    }
    return true;
}

static bool has_same_footprint(const struct op *old, const struct op *op) {
    const struct allocation_finder no_finder = {0};
    struct op_footprint footprints[2] = {0};
    bool is_same = rl_find_footprint(old, &no_finder, &footprints[0]) == REEL_OK &&
                   rl_find_footprint(op, &no_finder, &footprints[1]) == REEL_OK &&
                   has_same_parts((const struct op *[]){old, op}, footprints);
    rl_op_footprint_free(&footprints[0]);
    rl_op_footprint_free(&footprints[1]);
    return is_same;
}

static bool may_break_guards(const struct guards *guards, const struct op *old, const struct op *op,
                             bool keeps_overlaps) {
    bool has_moved = !rl_same_ranges(old, op);
    if (has_moved && (!keeps_overlaps || guards->has_raw_ranges || guards->harmless_prologues)) return true;
    if (guards->has_raw_ranges && rl_op_is_undeclared(op) && !rl_same_arguments(old, op)) return true;
    bool has_prologue = guards->harmless_prologues && rl_op_may_keep_wait(op);
    if ((!has_prologue && !rl_op_has_auto(op)) || rl_same_arguments(old, op)) return false;
    return has_prologue || !has_same_footprint(old, op);
}

static reel_status find_revised_guards(const struct patched_ops *target, struct revision *revision) {
    size_t count = target->schedule->plan.count;
    struct op *revised;
    TRY(NEW(revised, count));
    memcpy(revised, target->ops, count * sizeof *revised);
    for (size_t i = 0; i < revision->count; i++) revised[index_of(revision, i)] = revision->ops[i];
    reel_status status = rl_find_guards(revised, count, &target->schedule->planning, &revision->guards);
    free(revised);
    return status;
}

static bool guards_hold(const struct patched_ops *target, struct revision *revision) {
    const struct guards *guards = &target->schedule->guards;
    bool is_in_doubt = target->needs_all_patched;
    for (size_t i = 0; i < revision->count && !is_in_doubt; i++)
        is_in_doubt =
            may_break_guards(guards, &target->ops[index_of(revision, i)], &revision->ops[i], revision->keeps_overlaps);
    if (!is_in_doubt) return true;
    if (!revision->guards.conflicts.count && find_revised_guards(target, revision) != REEL_OK) return false;
    return rl_guards_equal(guards, &revision->guards);
}

/* ---- Patches ---- */

static bool patch_node(struct patched_ops *target, size_t index, const struct op *op) {
    struct schedule *schedule = target->schedule;
    struct op *old = &target->ops[index];
    if (!rl_same_node(old, op)) {
        old->flags |= OP_UNKNOWN;
        if (!rl_plan_refit(&schedule->plan, schedule->planning.traits, index, op)) return false;
        if (target->patch(target, index, op) != REEL_OK) return false;
        target->patches++;
    }
    rl_op_assign(old, op);
    return true;
}

enum update_result rl_update(struct patched_ops *target, struct revision *revision) {
    if (!guards_hold(target, revision)) return UPDATE_GUARD_FAILED;
    for (size_t i = 0; i < revision->count; i++)
        if (!patch_node(target, index_of(revision, i), &revision->ops[i])) return UPDATE_PATCH_REFUSED;
    for (size_t i = 0; target->needs_all_patched && i < target->schedule->plan.count; i++)
        if (!patch_node(target, i, &target->ops[i])) return UPDATE_PATCH_REFUSED;
    return UPDATE_PATCHED;
}

void rl_revise(struct op *ops, const struct revision *revision) {
    for (size_t i = 0; i < revision->count; i++) {
        rl_op_assign(&ops[index_of(revision, i)], &revision->ops[i]);
        ops[index_of(revision, i)].flags |= OP_UNKNOWN;
    }
}

/* A node that was refused a patch is likely to take its old values back, so those cost nothing here. */
bool rl_find_difference(const struct op *old, const struct op *ops, size_t count, struct difference *out) {
    *out = (struct difference){0};
    for (size_t i = 0; i < count; i++) {
        if (rl_same_recorded(&old[i], &ops[i])) continue;
        if (!rl_same_structure(&old[i], &ops[i])) return false;
        if (!rl_same_arguments(&old[i], &ops[i])) out->cost += rl_op_is_library_call(&ops[i]) ? LIBRARY_PATCH_COST : 1;
        if (!out->count) out->first = i;
        out->count = i + 1 - out->first;
    }
    return true;
}
