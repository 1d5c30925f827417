/* Chooses what to compile into each launch. */
#include "plan/rewrite/rewriting.h"

/* So that the strands of a group fit one dimension of a grid, one parameter, and any chip's shared memory. */
enum { MOST_BLOCKS = 1 << 22, MOST_ROW_BYTES = 8192, MOST_SHARED_BYTES = 64 << 10 };

static bool is_flat(const reel_shape *shape) {
    return shape->grid[1] == 1 && shape->grid[2] == 1;
}

/* Cooperative, cluster and dependent launches stay as they are, and so does one whose writes something may watch. */
bool rl_may_rewrite(const struct op *op) {
    if (op->kind != OP_KERNEL || op->stamp || op->kernel->declined || !op->kernel->code) return false;
    return !op->shape.flags && !op->shape.cluster[0] && !(op->flags & OP_MAY_SIGNAL);
}

/* False for a value that is too large to be a count, as a pointer is. */
static bool read_word(const struct op *op, struct ptx_word word, uint32_t *out) {
    uint64_t value = 0;
    memcpy(&value, (const char *)op->bytes + word.offset, word.size);
    *out = (uint32_t)value;
    return value <= UINT32_MAX;
}

static void choose_constants(const struct rewrite_input *input, size_t index, struct ptx_stage *stage) {
    const bool *changed = input->changed_bytes + input->histories[index].first_byte;
    for (uint32_t i = 0, value; i < stage->member->words.count; i++) {
        struct ptx_word word = stage->member->words.items[i];
        if (memchr(changed + word.offset, true, word.size) || !read_word(&input->ops[index], word, &value)) continue;
        stage->constants.chosen |= 1U << i;
        stage->constants.values[i] = value;
    }
}

static void describe(const struct rewrite_input *input, const struct recipe *recipe, size_t index,
                     struct ptx_stage *stage) {
    const reel_shape *shape = &input->ops[index].shape;
    memset(stage, 0, sizeof *stage);
    stage->member = input->members[index];
    memcpy(stage->block, shape->block, sizeof stage->block);
    stage->dynamic_shared_bytes = shape->shared_bytes;
    stage->is_flat = is_flat(shape) && !input->histories[index].has_changed_grid_yz;
    stage->is_specialised = recipe->specialises;
    stage->unrolled = MIN(recipe->most_unrolled, stage->member->most_unrolled);
    if (recipe->specialises) choose_constants(input, index, stage);
}

reel_status rl_choose_stages(const struct rewrite_input *input, struct rewriting *rewriting) {
    TRY(NEW(rewriting->stages, rewriting->op_count));
    for (size_t i = 0; i < rewriting->op_count; i = rl_op_after(input->ops, i)) {
        if (!input->members[i] || input->histories[i].has_changed_block) continue;
        if (rl_blocks(&input->ops[i].shape) > MOST_BLOCKS || rl_row_bytes(input->members[i]) > MOST_ROW_BYTES) continue;
        struct ptx_stage *added = &rewriting->stages[rewriting->stage_count], *same = rewriting->stages;
        describe(input, &rewriting->recipe, i, added);
        if (rl_stage_shared_bytes(added) > MOST_SHARED_BYTES) continue;
        while (memcmp((const char *)same, (const char *)added, sizeof *added) != 0) same++;
        rewriting->stage_count += same == added;
        rewriting->placements[i].stage = same;
    }
    return REEL_OK;
}

bool rl_stage_fits(const struct ptx_stage *stage, const struct op *op) {
    if (memcmp(stage->block, op->shape.block, sizeof stage->block) != 0 || rl_blocks(&op->shape) > MOST_BLOCKS ||
        stage->dynamic_shared_bytes != op->shape.shared_bytes || stage->is_flat > is_flat(&op->shape))
        return false;
    for (uint32_t i = 0, value; i < stage->member->words.count; i++)
        if (stage->constants.chosen >> i & 1 &&
            (!read_word(op, stage->member->words.items[i], &value) || value != stage->constants.values[i]))
            return false;
    return true;
}
