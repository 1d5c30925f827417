/* Merges strands into groups, and makes a node of each. No path joins two strands of one phase, so any of them may
 * share a launch. */
#include "plan/rewrite/rewriting.h"

enum { MOST_STRANDS = 256, MOST_MERGED_WAVES = 4 };

struct sorted_strand {
    uint32_t phase, first_op, index;
};

struct group_former {
    const struct rewrite_input *input;
    const uint32_t *sections;
    struct rewriting *rewriting;
    ARRAY(struct sorted_strand) waiting; /* one that has its node has NOWHERE for its index */

    /* The node being formed. */
    struct ptx_group group;
    uint32_t first_of_kind[PTX_MAX_STRAND_KINDS], last_of_kind[PTX_MAX_STRAND_KINDS];
    uint32_t strands;
    uint64_t blocks;
};

static uint64_t blocks_of(const struct group_former *self, const struct strand *strand) {
    uint64_t most = 1;
    for (size_t i = 0; strand->walk != PTX_SIDE_BY_SIDE && i < strand->ops.count; i++)
        most = MAX(most, rl_blocks(&self->input->ops[strand->ops.items[i]].shape));
    return most;
}

/* A launch that fills the device several times over gains nothing from merging. */
static bool may_merge(const struct group_former *self, const struct strand *strand) {
    return self->rewriting->recipe.merges && self->rewriting->placements[strand->ops.items[0]].stage &&
           blocks_of(self, strand) * strand->threads <= MOST_MERGED_WAVES * self->input->traits->resident_threads;
}

static bool is_of_kind(const struct group_former *self, const struct strand *strand,
                       const struct ptx_strand_kind *kind) {
    if (kind->period != strand->period || kind->length != strand->ops.count || kind->walk != strand->walk) return false;
    for (uint32_t i = 0; i < kind->period; i++)
        if (kind->stages[i] != self->rewriting->placements[strand->ops.items[i]].stage) return false;
    return true;
}

/* False if the group has no room for it. */
static bool add_strand(struct group_former *self, uint32_t index) {
    struct strand *strands = self->rewriting->strands.items, *strand = &strands[index];
    struct ptx_group group = self->group;
    uint32_t at = 0;
    while (at < group.kind_count && !is_of_kind(self, strand, &group.kinds[at])) at++;
    if (at == PTX_MAX_STRAND_KINDS || self->strands == MOST_STRANDS) return false;
    struct ptx_strand_kind *kind = &group.kinds[at];
    for (uint32_t i = 0; i < strand->period; i++)
        kind->stages[i] = self->rewriting->placements[strand->ops.items[i]].stage;
    kind->period = strand->period;
    kind->length = (uint32_t)strand->ops.count;
    kind->walk = strand->walk;
    group.kind_count += kind->count++ == 0;
    if (rl_group_rows_at(&group, group.kind_count) > PTX_MAX_GROUP_BYTES) return false;
    *(kind->count == 1 ? &self->first_of_kind[at] : &strands[self->last_of_kind[at]].next) = index;
    self->last_of_kind[at] = index;
    self->group = group;
    self->strands++;
    self->blocks += blocks_of(self, strand);
    return true;
}

static void merge_later_strands(struct group_former *self, const struct sorted_strand *first) {
    const struct strand *strands = self->rewriting->strands.items;
    struct sorted_strand *end = self->waiting.items + self->waiting.count;
    for (struct sorted_strand *other = self->waiting.items + (first - self->waiting.items) + 1;
         other < end && other->phase == first->phase; other++)
        if (other->index != NOWHERE && strands[other->index].threads == self->group.threads &&
            self->sections[other->first_op] == self->sections[first->first_op] &&
            may_merge(self, &strands[other->index]) && add_strand(self, other->index))
            other->index = NOWHERE;
}

static bool has_too_many_blocks(const struct group_former *self) {
    return self->blocks > rl_default_policy(self->input->traits, 0).most_trigger_blocks;
}

/* Fewer real blocks leave room for the next kernel to start early. */
static void pack_blocks(struct group_former *self) {
    self->group.may_trigger = !has_too_many_blocks(self) || self->rewriting->recipe.always_triggers ||
                              self->rewriting->recipe.blocks_each > 1;
    if (self->rewriting->recipe.blocks_each < 2 || !has_too_many_blocks(self)) return;
    for (struct ptx_strand_kind *kind = self->group.kinds; kind < self->group.kinds + self->group.kind_count; kind++)
        if (kind->walk == PTX_ONE_EACH && rl_stage_can_go_on(kind->stages[0])) kind->walk = PTX_SEVERAL_EACH;
}

static reel_status add_group_node(struct group_former *self, uint32_t op) {
    struct rewriting *rewriting = self->rewriting;
    uint32_t group = (uint32_t)rewriting->groups.count;
    TRY(PUSH(rewriting->groups, self->group));
    for (uint32_t kind = 0; kind < self->group.kind_count; kind++)
        for (uint32_t at = self->first_of_kind[kind]; at != NOWHERE; at = rewriting->strands.items[at].next) {
            struct strand *strand = &rewriting->strands.items[at];
            strand->walk = self->group.kinds[kind].walk;
            for (size_t i = 0; i < strand->ops.count; i++)
                rewriting->placements[strand->ops.items[i]].node = (uint32_t)rewriting->nodes.count;
        }
    for (uint32_t kind = 1; kind < self->group.kind_count; kind++)
        rewriting->strands.items[self->last_of_kind[kind - 1]].next = self->first_of_kind[kind];
    return PUSH(rewriting->nodes, (struct rewritten_node){op, group, .strand = self->first_of_kind[0]});
}

static reel_status add_unchanged_nodes(const struct group_former *self, uint32_t op) {
    struct rewriting *rewriting = self->rewriting;
    for (uint32_t i = op; i < rl_op_after(self->input->ops, op); i++) {
        rewriting->placements[i].stage = NULL;
        rewriting->placements[i].node = (uint32_t)rewriting->nodes.count;
        TRY(PUSH(rewriting->nodes, (struct rewritten_node){i, NOWHERE, .strand = NOWHERE}));
    }
    return REEL_OK;
}

static bool has_loops(const struct ptx_group *group) {
    for (const struct ptx_strand_kind *kind = group->kinds; kind < group->kinds + group->kind_count; kind++)
        for (uint32_t i = 0; i < kind->period; i++)
            if (kind->stages[i]->member->has_loops) return true;
    return false;
}

static bool has_any_rewrite(const struct group_former *self) {
    const struct ptx_strand_kind *kind = self->group.kinds;
    return self->strands > 1 || kind->length > 1 || kind->walk != PTX_ONE_EACH || kind->stages[0]->is_specialised ||
           kind->stages[0]->unrolled || self->rewriting->recipe.prefetch_each;
}

static reel_status add_node(struct group_former *self, const struct sorted_strand *first) {
    const struct strand *strand = &self->rewriting->strands.items[first->index];
    if (!self->rewriting->placements[first->first_op].stage) return add_unchanged_nodes(self, first->first_op);
    memset(&self->group, 0, sizeof self->group);
    self->group.threads = strand->threads;
    self->blocks = self->strands = 0;
    (void)add_strand(self, first->index);
    if (may_merge(self, strand)) merge_later_strands(self, first);
    pack_blocks(self);
    if (has_loops(&self->group)) self->group.registers = self->rewriting->recipe.registers;
    return has_any_rewrite(self) ? add_group_node(self, first->first_op) : add_unchanged_nodes(self, first->first_op);
}

static int by_phase(const void *a, const void *b) {
    const struct sorted_strand *x = a, *y = b;
    if (x->phase != y->phase) return x->phase < y->phase ? -1 : 1;
    return (x->first_op > y->first_op) - (x->first_op < y->first_op);
}

static reel_status add_nodes(struct group_former *self) {
    for (uint32_t i = 0; i < self->rewriting->strands.count; i++) {
        const struct strand *strand = &self->rewriting->strands.items[i];
        if (strand->ops.count) TRY(PUSH(self->waiting, (struct sorted_strand){strand->phase, strand->ops.items[0], i}));
    }
    if (self->waiting.count) qsort(self->waiting.items, self->waiting.count, sizeof *self->waiting.items, by_phase);
    for (size_t i = 0; i < self->waiting.count; i++)
        if (self->waiting.items[i].index != NOWHERE) TRY(add_node(self, &self->waiting.items[i]));
    return REEL_OK;
}

reel_status rl_form_groups(const struct rewrite_input *input, const uint32_t *sections, struct rewriting *rewriting) {
    struct group_former self = {input, sections, .rewriting = rewriting};
    reel_status status = add_nodes(&self);
    free(self.waiting.items);
    return status;
}
