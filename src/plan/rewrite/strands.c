/* Fuses ops into strands. A phase is a level of the dependency graph: a strand follows only strands of earlier phases.
 * Each op goes into the earliest phase that it can. That is the phase of the latest ops which it must follow, if it can
 * join all their strands into one, and else the next. So an edge either lies within a strand or leads to a later phase,
 * and no path leaves a strand and comes back. */
#include "plan/rewrite/rewriting.h"

enum {
    MOST_BLOCK_THREADS = 1024,
    MOST_PASSES = 2, /* of one real block over a stage's blocks. More take longer than a launch */
    MOST_STRAND_BYTES = 16 << 10,
};

struct strand_former {
    const struct rewrite_input *input;
    const uint32_t *sections;
    struct rewriting *rewriting;
    ARRAY(uint32_t) joined; /* the strands that the op would join */
    struct strand trial;    /* what they would become */
};

static struct strand *strand_of(const struct strand_former *self, uint32_t op) {
    return &self->rewriting->strands.items[self->rewriting->placements[op].strand];
}

/* A kernel with loops may have much work in each block, which one multiprocessor would do slowly. */
bool rl_is_small_stage(const struct ptx_stage *stage, const struct op *op) {
    uint64_t at_once = rl_stage_side_by_side(stage, PTX_SIDE_BY_SIDE, MOST_BLOCK_THREADS);
    return rl_blocks(&op->shape) <= (stage->member->has_loops ? 1 : MOST_PASSES * at_once);
}

/* An op that cannot be fused has a strand that is neither blockwise nor small. */
static reel_status begin_strand(const struct strand_former *self, uint32_t index) {
    struct placement *placement = &self->rewriting->placements[index];
    const struct op *op = &self->input->ops[index];
    struct strand strand = {.period = 1, .next = NOWHERE};
    if (placement->stage) strand.threads = rl_stage_threads(placement->stage);
    if (self->rewriting->recipe.fuses && placement->stage && rl_stage_can_go_on(placement->stage) &&
        !self->input->histories[index].broke_fusing) {
        TRY(rl_find_touches(op, &self->input->finder, &placement->touches));
        strand.is_blockwise = placement->touches.writes_privately;
        strand.is_small = placement->touches.writes_privately && rl_is_small_stage(placement->stage, op);
    }
    placement->strand = (uint32_t)self->rewriting->strands.count;
    TRY(PUSH(self->rewriting->strands, strand));
    return PUSH(strand_of(self, index)->ops, index);
}

/* Lists the strands of the latest phase among those that the op must follow, and gives the phase after that. */
static reel_status find_latest(struct strand_former *self, uint32_t op, uint32_t *out_phase) {
    const struct conflicts *conflicts = self->input->conflicts;
    *out_phase = 0;
    self->joined.count = 0;
    for (uint32_t i = 0; i < conflicts->before[op].count; i++) {
        uint32_t strand = self->rewriting->placements[conflicts->edges.items[conflicts->before[op].first + i]].strand;
        uint32_t after = self->rewriting->strands.items[strand].phase + 1, at = 0;
        if (after < *out_phase) continue;
        if (after > *out_phase) self->joined.count = 0;
        *out_phase = after;
        while (at < self->joined.count && self->joined.items[at] != strand) at++;
        if (at == self->joined.count) TRY(PUSH(self->joined, strand));
    }
    return REEL_OK;
}

static reel_status add_to_trial(struct strand_former *self, const struct strand *strand) {
    const struct placement *placements = self->rewriting->placements;
    struct strand *trial = &self->trial;
    size_t known = trial->ops.count;
    trial->is_small &= strand->is_small;
    trial->is_blockwise &= strand->is_blockwise && strand->threads == trial->threads;
    for (size_t i = 0; i < strand->ops.count && (trial->is_small || trial->is_blockwise); i++) {
        const struct touches *touches = &placements[strand->ops.items[i]].touches;
        for (size_t j = 0; j < known && trial->is_blockwise; j++)
            trial->is_blockwise = rl_conflict_blockwise(touches, &placements[trial->ops.items[j]].touches);
        TRY(PUSH(trial->ops, strand->ops.items[i]));
    }
    return REEL_OK;
}

static int by_number(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Sets the shortest period. False if there is none, or the rows would be too many. */
static bool fits_one_kernel(const struct placement *placements, struct strand *strand) {
    const uint32_t *ops = strand->ops.items;
    size_t bytes = 0;
    for (size_t i = 0; i < strand->ops.count; i++) bytes += rl_row_bytes(placements[ops[i]].stage->member);
    for (strand->period = 1; strand->period <= PTX_MAX_PERIOD && bytes <= MOST_STRAND_BYTES; strand->period++) {
        size_t i = strand->period;
        while (i < strand->ops.count && placements[ops[i]].stage == placements[ops[i - strand->period]].stage) i++;
        if (i >= strand->ops.count) return true;
    }
    return false;
}

static reel_status try_to_join(struct strand_former *self, uint32_t op, bool *out_can) {
    struct strand *trial = &self->trial, *own = strand_of(self, op);
    trial->ops.count = 0;
    trial->is_blockwise = trial->is_small = true;
    trial->threads = own->threads;
    *out_can = false;
    TRY(add_to_trial(self, own));
    for (size_t i = 0; i < self->joined.count; i++) {
        const struct strand *strand = &self->rewriting->strands.items[self->joined.items[i]];
        if (self->sections[strand->ops.items[0]] != self->sections[op]) return REEL_OK;
        TRY(add_to_trial(self, strand));
    }
    if (!trial->is_blockwise && !trial->is_small) return REEL_OK;
    qsort(trial->ops.items, trial->ops.count, sizeof *trial->ops.items, by_number);
    *out_can = fits_one_kernel(self->rewriting->placements, trial);
    return REEL_OK;
}

/* The op's own strand becomes the trial, whose place its old list takes. */
static void join(struct strand_former *self, uint32_t op, uint32_t phase) {
    struct placement *placements = self->rewriting->placements;
    struct strand *own = strand_of(self, op), old = *own;
    *own = self->trial;
    self->trial = old;
    own->phase = phase;
    for (size_t i = 0; i < self->joined.count; i++) self->rewriting->strands.items[self->joined.items[i]].ops.count = 0;
    for (size_t i = 0; i < own->ops.count; i++) placements[own->ops.items[i]].strand = placements[op].strand;
}

static reel_status try_to_stack(struct strand_former *self, uint32_t op) {
    const struct op *ops = self->input->ops;
    const struct strand *own = strand_of(self, op);
    bool can_join = false;
    if (!own->is_blockwise || 2 * rl_blocks(&ops[op].shape) * own->threads < self->input->traits->resident_threads)
        return REEL_OK;
    for (uint32_t i = self->rewriting->placements[op].strand; i-- > 0 && !can_join;) {
        const struct strand *other = &self->rewriting->strands.items[i];
        if (!other->ops.count || other->phase != own->phase ||
            rl_blocks(&ops[other->ops.items[0]].shape) != rl_blocks(&ops[op].shape))
            continue;
        self->joined.count = 0;
        TRY(PUSH(self->joined, i));
        TRY(try_to_join(self, op, &can_join));
    }
    if (can_join) join(self, op, own->phase);
    return REEL_OK;
}

/* Without grouping, the ops keep their places in the list. */
static reel_status place(struct strand_former *self, uint32_t op) {
    const struct recipe *recipe = &self->rewriting->recipe;
    bool can_join = false;
    TRY(begin_strand(self, op));
    TRY(find_latest(self, op, &strand_of(self, op)->phase));
    if (!recipe->fuses && !recipe->merges) strand_of(self, op)->phase = op;
    if (self->joined.count) TRY(try_to_join(self, op, &can_join));
    if (can_join) join(self, op, strand_of(self, op)->phase - 1);
    return recipe->stacks && !can_join ? try_to_stack(self, op) : REEL_OK;
}

static void choose_walk(const struct strand_former *self, struct strand *strand) {
    if (strand->ops.count < 2 || strand->is_blockwise) return;
    strand->walk = PTX_SIDE_BY_SIDE;
    strand->threads = 0;
    for (size_t i = 0; i < strand->ops.count; i++) {
        const struct ptx_stage *stage = self->rewriting->placements[strand->ops.items[i]].stage;
        uint64_t at_once = MIN(rl_blocks(&self->input->ops[strand->ops.items[i]].shape),
                               rl_stage_side_by_side(stage, PTX_SIDE_BY_SIDE, MOST_BLOCK_THREADS));
        strand->threads = MAX(strand->threads, (uint32_t)rl_round_up(at_once * rl_stage_threads(stage), 32));
    }
}

reel_status rl_form_strands(const struct rewrite_input *input, const uint32_t *sections, struct rewriting *rewriting) {
    struct strand_former self = {input, sections, rewriting, .trial.next = NOWHERE};
    reel_status status = REEL_OK;
    for (size_t i = 0; i < rewriting->op_count && status == REEL_OK; i = rl_op_after(input->ops, i))
        status = place(&self, (uint32_t)i);
    for (size_t i = 0; i < rewriting->strands.count; i++) choose_walk(&self, &rewriting->strands.items[i]);
    free(self.joined.items);
    free(self.trial.ops.items);
    return status;
}
