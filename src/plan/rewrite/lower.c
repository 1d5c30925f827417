/* Makes an ordinary launch of each group, so that the usual passes and builders take it from here. */
#include "plan/rewrite/rewriting.h"

/* One multiprocessor alone sends out prefetches too slowly. */
enum { PREFETCHING_THREADS = 16384 };

static void write_row(const struct op *op, const struct ptx_member *member, const struct group_kernels *kernels,
                      char *row) {
    const uint32_t *grid = op->shape.grid, *block = op->shape.block;
    struct ptx_row_shape shape = {grid[0], (uint16_t)grid[1], (uint16_t)grid[2],
                                  .block = {(uint16_t)block[0], (uint16_t)block[1], (uint16_t)block[2]}};
    memcpy(row, &shape, sizeof shape);
    memcpy(row + sizeof shape, op->bytes, MIN(op->byte_count, member->argument_bytes));
    memcpy(row + rl_row_variables_at(member), kernels->variables_of(member), member->variable_count * sizeof(uint64_t));
}

static uint32_t real_blocks(const struct rewriting *rewriting, const struct strand *strand, const struct op *ops) {
    uint64_t most = 1, each = strand->walk == PTX_SEVERAL_EACH ? rewriting->recipe.blocks_each : 1;
    for (size_t i = 0; strand->walk != PTX_SIDE_BY_SIDE && i < strand->ops.count; i++)
        most = MAX(most, rl_blocks(&ops[strand->ops.items[i]].shape));
    return (uint32_t)((most + each - 1) / each);
}

static void write_table(const struct rewriting *rewriting, const struct op *ops, const struct traits *traits,
                        const struct group_kernels *kernels, const struct rewritten_node *node, struct op *out) {
    const struct ptx_group *group = &rewriting->groups.items[node->group];
    char *table = out->bytes, *row = table + rl_group_rows_at(group, 0), *first = table + PTX_FIRSTS_AT;
    uint32_t blocks = 0;
    memcpy(table, node->prefetches, sizeof node->prefetches);
    for (uint32_t at = node->strand; at != NOWHERE; at = rewriting->strands.items[at].next) {
        const struct strand *strand = &rewriting->strands.items[at];
        for (const uint32_t *op = strand->ops.items; op < strand->ops.items + strand->ops.count; op++) {
            const struct ptx_member *member = rewriting->placements[*op].stage->member;
            write_row(&ops[*op], member, kernels, row);
            row += rl_row_bytes(member);
        }
        blocks += real_blocks(rewriting, strand, ops);
        memcpy(first += sizeof blocks, &blocks, sizeof blocks);
    }
    uint32_t prefetchers =
        MIN(MAX(PREFETCHING_THREADS / group->threads, traits->multiprocessors / 2), traits->multiprocessors);
    if (node->prefetches[0].size) blocks = MAX(blocks, prefetchers);
    out->shape = (reel_shape){{blocks, 1, 1}, {group->threads, 1, 1}, .shared_bytes = rl_group_shared_bytes(group)};
}

void rl_lower_again(const struct rewriting *rewriting, const struct op *ops, const struct traits *traits,
                    const struct group_kernels *kernels, size_t node, struct op *out) {
    const struct rewritten_node *rewritten = &rewriting->nodes.items[node];
    if (rewritten->group != NOWHERE) {
        write_table(rewriting, ops, traits, kernels, rewritten, out);
        return;
    }
    memcpy(out->bytes, ops[rewritten->op].bytes, out->byte_count);
    out->shape = ops[rewritten->op].shape;
}

/* A prologue was proved harmless for the first order only. */
static reel_status add_op(const struct rewriting *rewriting, const struct op *ops, const struct group_kernels *kernels,
                          const struct rewritten_node *node, struct recording *out) {
    static const _Alignas(16) char zeros[PTX_MAX_GROUP_BYTES];
    struct op op = ops[node->op];
    op.flags &= ~(uint32_t)OP_HARMLESS_PROLOGUE;
    if (node->group != NOWHERE) {
        const struct ptx_group *group = &rewriting->groups.items[node->group];
        op = (struct op){OP_KERNEL, .byte_count = rl_group_rows_at(group, group->kind_count), .bytes = (void *)zeros,
                         .call = op.call, .kernel = kernels->kernels[node->group]};
    }
    return rl_recording_append(out, &op, 1);
}

static reel_status plan_nodes(const struct rewriting *rewriting, const struct planning *planning, struct lowered *out) {
    const struct op *ops = out->recording.ops.items;
    const struct conflicts *conflicts = &rewriting->conflicts;
    struct policy policy = planning->policy;
    if (rewriting->recipe.always_triggers) {
        policy.most_trigger_blocks = UINT64_MAX;
        policy.most_trigger_waves = policy.most_early_waves;
    }
    if (!planning->given) return rl_plan(ops, conflicts, planning->traits, &policy, &out->plan);
    return rl_plan_given(ops, &rewriting->given, conflicts, planning->traits, &policy, &out->plan);
}

reel_status rl_lower(const struct rewriting *rewriting, const struct op *ops, const struct schedule *first,
                     const struct group_kernels *kernels, struct lowered *out) {
    *out = (struct lowered){0};
    for (size_t i = 0; i < rewriting->nodes.count; i++) {
        TRY(add_op(rewriting, ops, kernels, &rewriting->nodes.items[i], &out->recording));
        rl_lower_again(rewriting, ops, first->planning.traits, kernels, i, &out->recording.ops.items[i]);
    }
    TRY(plan_nodes(rewriting, &first->planning, out));
    return rl_verify_rewriting(rewriting, &first->guards.conflicts, &out->plan);
}

void rl_lowered_free(struct lowered *lowered) {
    rl_recording_free(&lowered->recording);
    rl_plan_free(&lowered->plan);
}
