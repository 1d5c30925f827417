/* Each test marks the registers that may hold a kind of value, and then looks at the instructions that use them. */
#include "ptx/sensitivity.h"

enum { MOST_PASSES = 8 }; /* a value needs another for each branch backward that it takes */

struct marking {
    const struct ptx_outline *outline;
    const struct ptx_body *body;
    bool *is_marked; /* for each register */
    bool marks_constants;
    bool (*gives_marked)(const struct marking *marking, const struct ptx_instruction *instruction);
    bool (*is_sensitive)(const struct marking *marking, const struct ptx_instruction *instruction);
};

static bool is_marked(const struct marking *marking, const struct ptx_operand *operand) {
    if (operand->kind == PTX_REGISTER) return marking->is_marked[operand->index];
    return marking->marks_constants && operand->kind == PTX_MODULE_VARIABLE &&
           marking->outline->variables.items[operand->index].space == PTX_CONST;
}

enum use { READ, WRITTEN };

static size_t count_in(const struct marking *marking, const struct ptx_operand *operands, size_t count, enum use use) {
    size_t marked = 0;
    for (const struct ptx_operand *operand = operands; operand < operands + count; operand++)
        if (rl_ptx_has_elements(operand))
            marked += count_in(marking, rl_ptx_element(marking->body, operand, 0), operand->count, use);
        else
            marked += is_marked(marking, operand) && operand->is_written == (use == WRITTEN);
    return marked;
}

static size_t count_marked(const struct marking *marking, const struct ptx_instruction *instruction, enum use use) {
    if (!instruction->operands.count) return 0;
    return count_in(marking, rl_ptx_operand(marking->body, instruction, 0), instruction->operands.count, use);
}

/* True if one was not marked before. */
static bool mark_written(struct marking *marking, const struct ptx_operand *operands, size_t count) {
    bool is_new = false;
    for (const struct ptx_operand *operand = operands; operand < operands + count; operand++) {
        if (rl_ptx_has_elements(operand))
            is_new |= mark_written(marking, rl_ptx_element(marking->body, operand, 0), operand->count);
        if (operand->kind != PTX_REGISTER || !operand->is_written) continue;
        is_new |= !marking->is_marked[operand->index];
        marking->is_marked[operand->index] = true;
    }
    return is_new;
}

static bool mark_more(struct marking *marking) {
    const struct ptx_body *body = marking->body;
    bool is_new = false;
    for (size_t i = 0; i < body->instructions.count; i++) {
        const struct ptx_instruction *instruction = &body->instructions.items[i];
        if (marking->gives_marked(marking, instruction))
            is_new |= mark_written(marking, rl_ptx_operand(body, instruction, 0), instruction->operands.count);
    }
    return is_new;
}

static reel_status test(struct marking marking, bool *out) {
    const struct ptx_body *body = marking.body;
    TRY(NEW(marking.is_marked, body->registers.count));
    *out = true;
    for (int pass = 0; pass < MOST_PASSES && *out; pass++) *out = mark_more(&marking);
    for (size_t i = 0; i < body->registers.count; i++)
        *out |= marking.is_marked[i] && body->registers.items[i].is_parameter;
    for (size_t i = 0; i < body->instructions.count && !*out; i++)
        *out = marking.is_sensitive(&marking, &body->instructions.items[i]);
    free(marking.is_marked);
    return REEL_OK;
}

/* ---- Fusing ---- */

static bool is_unrounded(const struct ptx_mnemonic *mnemonic) {
    return rl_ptx_types[mnemonic->types[0]].kind == 'f' && !(mnemonic->flags & PTX_ROUNDED);
}

/* The assembler ends some approximations with a multiplication. */
static bool gives_product(const struct marking *marking, const struct ptx_instruction *instruction) {
    switch (instruction->mnemonic.opcode) {
    case PTX_OP_MUL:
    case PTX_OP_DIV:
    case PTX_OP_RCP:
    case PTX_OP_SQRT:
    case PTX_OP_RSQRT:
    case PTX_OP_EX2: return is_unrounded(&instruction->mnemonic);
    case PTX_OP_CVT: return is_unrounded(&instruction->mnemonic) && count_marked(marking, instruction, READ);
    case PTX_OP_MOV:
    case PTX_OP_NEG:
    case PTX_OP_ABS:
    case PTX_OP_SELP:
    case PTX_OP_PRMT: return count_marked(marking, instruction, READ);
    default: return false;
    }
}

/* The assembler may inline a call and keep local memory in registers, so a sum may follow those too. */
static bool may_add_product(const struct marking *marking, const struct ptx_instruction *instruction) {
    const struct ptx_mnemonic *mnemonic = &instruction->mnemonic;
    bool adds = (mnemonic->opcode == PTX_OP_ADD || mnemonic->opcode == PTX_OP_SUB) && is_unrounded(mnemonic);
    bool hands_on =
        mnemonic->opcode == PTX_OP_CALL || mnemonic->spaces[0] == PTX_PARAM || mnemonic->spaces[0] == PTX_LOCAL;
    return (adds || hands_on) && count_marked(marking, instruction, READ);
}

reel_status rl_ptx_may_fuse(const struct ptx_outline *outline, const struct ptx_body *body, bool *out) {
    return test((struct marking){outline, body, .gives_marked = gives_product, .is_sensitive = may_add_product}, out);
}

/* ---- Addresses in the constant space ---- */

static bool gives_address(const struct marking *marking, const struct ptx_instruction *instruction) {
    enum ptx_opcode opcode = instruction->mnemonic.opcode;
    return (opcode == PTX_OP_MOV || opcode == PTX_OP_SELP || opcode == PTX_OP_ADD || opcode == PTX_OP_MAD) &&
           count_marked(marking, instruction, READ);
}

/* Whether its result moves by as much as the variable does. */
static bool keeps_address(const struct marking *marking, const struct ptx_instruction *instruction, size_t sources) {
    const struct ptx_mnemonic *mnemonic = &instruction->mnemonic;
    uint32_t bytes = rl_ptx_types[mnemonic->types[0]].bytes << !!(mnemonic->flags & PTX_WIDE);
    if (bytes != 8 || mnemonic->flags & PTX_CC || rl_ptx_operand(marking->body, instruction, 0)->kind != PTX_REGISTER)
        return false;
    switch (mnemonic->opcode) {
    case PTX_OP_MOV:
    case PTX_OP_ADD: return sources == 1;
    case PTX_OP_SELP: return sources == 2;
    case PTX_OP_MAD: return sources == 1 && is_marked(marking, rl_ptx_operand(marking->body, instruction, 3));
    default: return false;
    }
}

static bool exposes_address(const struct marking *marking, const struct ptx_instruction *instruction) {
    size_t sources = count_marked(marking, instruction, READ);
    if (count_marked(marking, instruction, WRITTEN)) return !keeps_address(marking, instruction, sources);
    if (rl_ptx_is_constant_access(&instruction->mnemonic)) return sources != 1;
    return sources && !(instruction->mnemonic.opcode == PTX_OP_SETP && sources == 2);
}

reel_status rl_ptx_may_expose_constant_address(const struct ptx_outline *outline, const struct ptx_body *body,
                                               bool *out) {
    return test((struct marking){outline, body, .marks_constants = true, .gives_marked = gives_address,
                                 .is_sensitive = exposes_address},
                out);
}
