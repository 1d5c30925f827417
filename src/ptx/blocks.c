/* Cuts a body's instructions into basic blocks, and joins those. */
#include "ptx/parser.h"

static uint32_t effects_of(const struct ptx_instruction *instruction) {
    return rl_ptx_opcodes[instruction->mnemonic.opcode].effects;
}

/* An unknown instruction may branch to any label that it names. */
static bool may_branch(const struct ptx_body *body, const struct ptx_instruction *instruction) {
    if (instruction->mnemonic.opcode != PTX_OP_UNKNOWN) return effects_of(instruction) & PTX_BRANCHES;
    for (uint32_t i = 0; i < instruction->operands.count; i++)
        if (rl_ptx_operand(body, instruction, i)->kind == PTX_LABEL) return true;
    return false;
}

/* The entry block is empty if the body begins with a label, so that nothing branches to it. */
static reel_status cut(struct ptx_body *body) {
    bool has_ended = false;
    body->blocks.count = 0;
    TRY(PUSH(body->blocks, (struct ptx_block){0}));
    for (uint32_t i = 0; i < body->instructions.count; i++) {
        const struct ptx_instruction *instruction = &body->instructions.items[i];
        if (has_ended || instruction->mnemonic.opcode == PTX_OP_LABEL)
            TRY(PUSH(body->blocks, (struct ptx_block){.instructions.first = i}));
        body->blocks.items[body->blocks.count - 1].instructions.count++;
        if ((effects_of(instruction) & PTX_DIRECTIVE) && rl_ptx_operand(body, instruction, 0)->kind == PTX_LABEL) {
            struct ptx_label *label = &body->labels.items[rl_ptx_operand(body, instruction, 0)->index];
            label->instruction = i;
            label->block = (uint32_t)body->blocks.count - 1;
        }
        has_ended = (effects_of(instruction) & PTX_LEAVES) || may_branch(body, instruction);
    }
    return REEL_OK;
}

/* Gives NULL unless the operand is a label that names a directive with this opcode. */
static const struct ptx_instruction *named_by(const struct ptx_body *body, const struct ptx_operand *operand,
                                              enum ptx_opcode opcode) {
    if (operand->kind != PTX_LABEL) return NULL;
    const struct ptx_instruction *named = &body->instructions.items[body->labels.items[operand->index].instruction];
    return named->mnemonic.opcode == opcode ? named : NULL;
}

static reel_status add_target(struct ptx_body *body, const struct ptx_operand *label) {
    TRY(rl_ptx_expect(named_by(body, label, PTX_OP_LABEL) && body->edges.count < PTX_MAX_EDGES));
    return PUSH(body->edges, body->labels.items[label->index].block);
}

static reel_status add_listed_targets(struct ptx_body *body, const struct ptx_operand *label) {
    const struct ptx_instruction *list = named_by(body, label, PTX_OP_BRANCHTARGETS);
    if (!list) return REEL_UNSUPPORTED;
    for (uint32_t i = 1; i < list->operands.count; i++) TRY(add_target(body, rl_ptx_operand(body, list, i)));
    return REEL_OK;
}

static reel_status add_targets(struct ptx_body *body, const struct ptx_instruction *branch) {
    if (branch->mnemonic.opcode == PTX_OP_BRA) return add_target(body, rl_ptx_operand(body, branch, 0));
    if (branch->mnemonic.opcode == PTX_OP_BRX_IDX) return add_listed_targets(body, rl_ptx_operand(body, branch, 1));
    for (uint32_t i = 0; i < branch->operands.count; i++) {
        const struct ptx_operand *operand = rl_ptx_operand(body, branch, i);
        if (named_by(body, operand, PTX_OP_LABEL)) TRY(add_target(body, operand));
        if (named_by(body, operand, PTX_OP_BRANCHTARGETS)) TRY(add_listed_targets(body, operand));
    }
    return REEL_OK;
}

static reel_status add_successors(struct ptx_body *body, uint32_t index) {
    struct ptx_block *block = &body->blocks.items[index];
    bool falls_through = true;
    block->successors.first = (uint32_t)body->edges.count;
    if (block->instructions.count) {
        const struct ptx_instruction *last =
            &body->instructions.items[block->instructions.first + block->instructions.count - 1];
        if (may_branch(body, last)) TRY(add_targets(body, last));
        falls_through = last->guard != PTX_NONE || !(effects_of(last) & (PTX_BRANCHES | PTX_LEAVES));
    }
    if (falls_through && index + 1 < body->blocks.count) TRY(PUSH(body->edges, index + 1));
    block->successors.count = (uint32_t)body->edges.count - block->successors.first;
    return REEL_OK;
}

/* They follow all the successors in the edges. */
static reel_status add_predecessors(struct ptx_body *body) {
    struct ptx_block *blocks = body->blocks.items;
    uint32_t count = (uint32_t)body->edges.count, next = count;
    TRY(RESERVE(body->edges, 2 * (size_t)count));
    uint32_t *edges = body->edges.items;
    for (uint32_t i = 0; i < count; i++) blocks[edges[i]].predecessors.count++;
    for (size_t i = 0; i < body->blocks.count; i++) {
        uint32_t room = blocks[i].predecessors.count;
        blocks[i].predecessors = (struct ptx_range){next, 0};
        next += room;
    }
    for (uint32_t from = 0; from < body->blocks.count; from++)
        for (uint32_t i = 0; i < blocks[from].successors.count; i++) {
            struct ptx_range *predecessors = &blocks[edges[blocks[from].successors.first + i]].predecessors;
            edges[predecessors->first + predecessors->count++] = from;
        }
    body->edges.count = next;
    return REEL_OK;
}

reel_status rl_ptx_find_blocks(struct ptx_body *body) {
    TRY(cut(body));
    body->edges.count = 0;
    for (uint32_t i = 0; i < body->blocks.count; i++) TRY(add_successors(body, i));
    return add_predecessors(body);
}
