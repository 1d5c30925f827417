/* The list of the passes that rewrite. */
#include "plan/rewrite/rewriting.h"

static bool are_same(const struct ptx_group *a, const struct ptx_group *b) {
    return a->threads == b->threads && a->registers == b->registers && a->prefetches == b->prefetches &&
           a->may_trigger == b->may_trigger && a->kind_count == b->kind_count &&
           !memcmp((const char *)a->kinds, (const char *)b->kinds, a->kind_count * sizeof *a->kinds);
}

/* Until now each node has had a group of its own. */
static reel_status share_groups(struct rewriting *rewriting) {
    struct ptx_group *groups = rewriting->groups.items;
    uint32_t count = 0;
    for (struct rewritten_node *node = rewriting->nodes.items; node < rewriting->nodes.items + rewriting->nodes.count;
         node++) {
        if (node->group == NOWHERE) continue;
        if (count == MOST_GROUP_KERNELS) return FAIL(REEL_UNSUPPORTED, "it would need %d kernels", MOST_GROUP_KERNELS);
        groups[count] = groups[node->group];
        groups[count].prefetches = node->prefetches[0].size;
        for (node->group = 0; !are_same(&groups[node->group], &groups[count]);) node->group++;
        count += node->group == count;
    }
    struct ptx_group *distinct;
    TRY(NEW(distinct, count));
    if (count) memcpy(distinct, groups, count * sizeof *groups);
    free(groups);
    rewriting->groups.items = distinct;
    rewriting->groups.count = rewriting->groups.capacity = count;
    return REEL_OK;
}

reel_status rl_rewrite(const struct rewrite_input *input, const struct recipe *recipe, struct rewriting *out) {
    uint32_t *sections = NULL;
    *out = (struct rewriting){*recipe, .op_count = input->conflicts->count};
    TRY(NEW(out->placements, out->op_count));
    reel_status status = rl_choose_stages(input, out);
    if (status == REEL_OK) status = rl_find_sections(input, &sections);
    if (status == REEL_OK) status = rl_form_strands(input, sections, out);
    if (status == REEL_OK) status = rl_form_groups(input, sections, out);
    if (status == REEL_OK) status = rl_choose_prefetches(input, out);
    if (status == REEL_OK) status = share_groups(out);
    if (status == REEL_OK) status = rl_order_nodes(input, out);
    free(sections);
    return status;
}

void rl_rewriting_free(struct rewriting *rewriting) {
    for (size_t i = 0; rewriting->placements && i < rewriting->op_count; i++)
        rl_touches_free(&rewriting->placements[i].touches);
    for (size_t i = 0; i < rewriting->strands.count; i++) free(rewriting->strands.items[i].ops.items);
    free(rewriting->placements);
    free(rewriting->stages);
    free(rewriting->strands.items);
    free(rewriting->nodes.items);
    free(rewriting->groups.items);
    rl_conflicts_free(&rewriting->conflicts);
    rl_conflicts_free(&rewriting->given);
    *rewriting = (struct rewriting){0};
}

uint32_t rl_rewrites_of(const struct rewriting *rewriting, size_t op) {
    const struct placement *placement = &rewriting->placements[op];
    uint32_t rewrites = placement->is_prefetched ? REWRITE_PREFETCH : 0;
    if (!placement->stage) return rewrites;
    const struct strand *strands = rewriting->strands.items;
    if (strands[placement->strand].ops.count > 1) rewrites |= REWRITE_FUSE;
    if (strands[rewriting->nodes.items[placement->node].strand].next != NOWHERE) rewrites |= REWRITE_MERGE;
    if (placement->stage->is_specialised) rewrites |= REWRITE_SPECIALISE;
    return placement->stage->unrolled ? rewrites | REWRITE_UNROLL : rewrites;
}
