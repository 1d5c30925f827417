/* What a rewriting relies on besides the conflicts: each stage's constants and form, the bytes that are prefetched, and
 * the proofs that allow fusing. Other arguments and the grids are only in the groups' parameters. */
#include "plan/rewrite/rewriting.h"

static const struct strand *fused_strand_of(const struct rewriting *rewriting, uint32_t op) {
    const struct placement *placement = &rewriting->placements[op];
    const struct strand *strand = placement->stage ? &rewriting->strands.items[placement->strand] : NULL;
    return strand && strand->ops.count > 1 ? strand : NULL;
}

static bool may_stay_fused(const struct rewriting *rewriting, const struct strand *strand, const struct op *ops,
                           uint32_t op) {
    const struct placement *own = &rewriting->placements[op];
    if (!own->touches.writes_privately) return false;
    if (strand->walk == PTX_SIDE_BY_SIDE) return rl_is_small_stage(own->stage, &ops[op]);
    for (const uint32_t *other = strand->ops.items; other < strand->ops.items + strand->ops.count; other++)
        if (*other != op && !rl_conflict_blockwise(&own->touches, &rewriting->placements[*other].touches)) return false;
    return true;
}

bool rl_rewriting_holds(struct rewriting *rewriting, const struct op *ops, const uint32_t *changed, size_t count,
                        const struct allocation_finder *finder, struct op_history *histories) {
    for (const uint32_t *op = changed; op < changed + count; op++) {
        struct placement *placement = &rewriting->placements[*op];
        if (placement->is_prefetched && histories[*op].may_have_moved) return false;
        if (placement->stage && !rl_stage_fits(placement->stage, &ops[*op])) return false;
        if (fused_strand_of(rewriting, *op) && rl_find_touches(&ops[*op], finder, &placement->touches) != REEL_OK)
            return false;
    }
    bool holds = true;
    for (const uint32_t *op = changed; op < changed + count; op++) {
        const struct strand *strand = fused_strand_of(rewriting, *op);
        if (!strand || may_stay_fused(rewriting, strand, ops, *op)) continue;
        histories[*op].broke_fusing = true;
        holds = false;
    }
    return holds;
}
