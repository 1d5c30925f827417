/* PTX's integer instructions in terms of the few ops of a flow graph. */
#include "ptx/footprint/arithmetic.h"

#include "ptx/footprint/fold.h"

/* One instruction, whose first type is an integer or a predicate. */
struct arithmetic {
    struct flow_builder *builder;
    const struct ptx_instruction *instruction;
    uint32_t flags;
    unsigned bits;
    bool is_signed;
};

static const struct ptx_operand *operand_of(const struct arithmetic *at, uint32_t which) {
    return rl_ptx_operand(at->builder->body, at->instruction, which);
}

static uint32_t input(const struct arithmetic *at, uint32_t which) {
    return rl_emit_read(at->builder, operand_of(at, which), at->bits);
}

static uint32_t constant(const struct arithmetic *at, uint64_t value) {
    return rl_emit_constant(at->builder, at->bits, value);
}

static uint32_t binary(const struct arithmetic *at, enum flow_opcode opcode, uint32_t a, uint32_t b) {
    return rl_emit_binary(at->builder, opcode, at->is_signed, a, b);
}

static uint32_t shift(const struct arithmetic *at, enum flow_opcode opcode, uint32_t value, uint64_t amount) {
    return binary(at, opcode, value, rl_emit_constant(at->builder, 32, amount));
}

static uint32_t multiply(const struct arithmetic *at) {
    uint32_t a = input(at, 1), b = input(at, 2);
    if (at->flags & PTX_LO) return binary(at, FLOW_MULTIPLY, a, b);
    if (at->bits == 64) return at->flags & PTX_HI ? binary(at, FLOW_MULTIPLY_HIGH, a, b) : PTX_NONE;
    a = rl_emit_convert(at->builder, a, 2 * at->bits, at->is_signed);
    b = rl_emit_convert(at->builder, b, 2 * at->bits, at->is_signed);
    uint32_t wide = binary(at, FLOW_MULTIPLY, a, b);
    if (!(at->flags & PTX_HI)) return at->flags & PTX_WIDE ? wide : PTX_NONE;
    return rl_emit_convert(at->builder, shift(at, FLOW_SHIFT_RIGHT, wide, at->bits), at->bits, false);
}

static uint32_t multiply_and_add(const struct arithmetic *at) {
    uint32_t product = multiply(at);
    if (product == PTX_NONE) return PTX_NONE;
    unsigned bits = at->flags & (PTX_LO | PTX_HI) ? at->bits : 2 * at->bits;
    return binary(at, FLOW_ADD, product, rl_emit_read(at->builder, operand_of(at, 3), bits));
}

/* For bfe and bfi, whose position and length are the operands from `first` on. */
static bool find_field(const struct arithmetic *at, uint32_t first, uint64_t *position, uint64_t *mask) {
    const struct ptx_operand *place = operand_of(at, first), *length = operand_of(at, first + 1);
    if (at->is_signed || place->kind != PTX_INTEGER || length->kind != PTX_INTEGER) return false;
    if ((uint64_t)place->value >= at->bits || (uint64_t)length->value > at->bits) return false;
    *position = (uint64_t)place->value;
    *mask = rl_low_bits(UINT64_MAX, (unsigned)length->value);
    return true;
}

static uint32_t extract_field(const struct arithmetic *at) {
    uint64_t position, mask;
    if (!find_field(at, 2, &position, &mask)) return PTX_NONE;
    uint32_t shifted = shift(at, FLOW_SHIFT_RIGHT, input(at, 1), position);
    return binary(at, FLOW_AND, shifted, constant(at, mask));
}

static uint32_t insert_field(const struct arithmetic *at) {
    uint64_t position, mask;
    if (!find_field(at, 3, &position, &mask)) return PTX_NONE;
    uint32_t field = input(at, 1), rest = input(at, 2);
    field = shift(at, FLOW_SHIFT_LEFT, binary(at, FLOW_AND, field, constant(at, mask)), position);
    return binary(at, FLOW_ADD, field, binary(at, FLOW_AND, rest, constant(at, ~(mask << position))));
}

static uint32_t convert(const struct arithmetic *at) {
    enum ptx_type from = at->instruction->mnemonic.types[1];
    if (!rl_flow_bits_of(from)) return PTX_NONE;
    uint32_t value = rl_emit_read(at->builder, operand_of(at, 1), rl_flow_bits_of(from));
    return rl_emit_convert(at->builder, value, at->bits, rl_ptx_types[from].kind == 's');
}

/* A global address is its own generic one. */
static uint32_t convert_address(const struct arithmetic *at) {
    enum ptx_space space = at->instruction->mnemonic.spaces[0];
    struct flow_op op = {space == PTX_GLOBAL ? FLOW_TO_GLOBAL : FLOW_TO_WINDOW, (uint8_t)at->bits,
                         .in = {input(at, 1)}};
    if (space == PTX_SHARED || space == PTX_SHARED_CLUSTER || space == PTX_LOCAL) op.opcode = FLOW_PRIVATE_ADDRESS;
    return rl_emit(at->builder, op);
}

static uint32_t with_one_input(const struct arithmetic *at) {
    switch (at->instruction->mnemonic.opcode) {
    case PTX_OP_MOV: return input(at, 1);
    case PTX_OP_CVT: return convert(at);
    case PTX_OP_CVTA: return convert_address(at);
    case PTX_OP_NEG: return binary(at, FLOW_SUBTRACT, constant(at, 0), input(at, 1));
    case PTX_OP_NOT:
        return binary(at, at->bits == 1 ? FLOW_XOR : FLOW_SUBTRACT, constant(at, UINT64_MAX), input(at, 1));
    case PTX_OP_ABS:
        return binary(at, FLOW_MAX, input(at, 1), binary(at, FLOW_SUBTRACT, constant(at, 0), input(at, 1)));
    case PTX_OP_POPC:
    case PTX_OP_CLZ: return rl_emit_convert(at->builder, rl_emit_unknown(at->builder, 7, NULL), 32, false);
    default: return PTX_NONE;
    }
}

static uint32_t with_two_inputs(const struct arithmetic *at) {
    static const enum flow_opcode same[PTX_OPCODE_COUNT] = {
        [PTX_OP_ADD] = FLOW_ADD,        [PTX_OP_SUB] = FLOW_SUBTRACT,    [PTX_OP_DIV] = FLOW_DIVIDE,
        [PTX_OP_REM] = FLOW_REMAINDER,  [PTX_OP_AND] = FLOW_AND,         [PTX_OP_OR] = FLOW_OR,
        [PTX_OP_XOR] = FLOW_XOR,        [PTX_OP_MIN] = FLOW_MIN,         [PTX_OP_MAX] = FLOW_MAX,
        [PTX_OP_SHL] = FLOW_SHIFT_LEFT, [PTX_OP_SHR] = FLOW_SHIFT_RIGHT,
    };
    enum ptx_opcode opcode = at->instruction->mnemonic.opcode;
    if (opcode == PTX_OP_MUL) return multiply(at);
    if (opcode == PTX_OP_MAPA)
        return rl_emit(at->builder, (struct flow_op){FLOW_PRIVATE_ADDRESS, .bits = (uint8_t)at->bits});
    if (!same[opcode]) return PTX_NONE;
    uint32_t a = input(at, 1);
    unsigned bits = opcode == PTX_OP_SHL || opcode == PTX_OP_SHR ? 32 : at->bits;
    return binary(at, same[opcode], a, rl_emit_read(at->builder, operand_of(at, 2), bits));
}

static uint32_t choose(const struct arithmetic *at) {
    uint32_t condition = rl_emit_read(at->builder, operand_of(at, 3), 1), yes = input(at, 1), no = input(at, 2);
    return rl_emit(at->builder, (struct flow_op){FLOW_SELECT, (uint8_t)at->bits, .in = {condition, yes, no}});
}

/* PTX_NONE if the instruction is not followed. */
static uint32_t result_of(const struct arithmetic *at) {
    enum ptx_opcode opcode = at->instruction->mnemonic.opcode;
    switch (at->instruction->operands.count) {
    case 2: return with_one_input(at);
    case 3: return with_two_inputs(at);
    case 4:
        if (opcode == PTX_OP_MAD) return multiply_and_add(at);
        if (opcode == PTX_OP_BFE) return extract_field(at);
        return opcode == PTX_OP_SELP ? choose(at) : PTX_NONE;
    case 5: return opcode == PTX_OP_BFI ? insert_field(at) : PTX_NONE;
    default: return PTX_NONE;
    }
}

/* ---- Comparisons ---- */

static uint32_t negate(const struct arithmetic *at, uint32_t truth) {
    return rl_emit_binary(at->builder, FLOW_XOR, false, truth, rl_emit_constant(at->builder, 1, 1));
}

static uint32_t compare(const struct arithmetic *at) {
    uint32_t a = input(at, 1), b = input(at, 2);
    switch (at->instruction->mnemonic.comparison) {
    case PTX_EQ: return binary(at, FLOW_EQUAL, a, b);
    case PTX_NE: return negate(at, binary(at, FLOW_EQUAL, a, b));
    case PTX_LT: return binary(at, FLOW_LESS, a, b);
    case PTX_GE: return negate(at, binary(at, FLOW_LESS, a, b));
    case PTX_GT: return binary(at, FLOW_LESS, b, a);
    case PTX_LE: return negate(at, binary(at, FLOW_LESS, b, a));
    default: return rl_emit_unknown(at->builder, 1, NULL);
    }
}

static uint32_t combine(const struct arithmetic *at, uint32_t truth) {
    if (at->instruction->operands.count == 3) return truth;
    enum flow_opcode opcode = at->flags & PTX_AND ? FLOW_AND : at->flags & PTX_OR ? FLOW_OR : FLOW_XOR;
    return rl_emit_binary(at->builder, opcode, false, truth, rl_emit_read(at->builder, operand_of(at, 3), 1));
}

/* Both results are made before either is written, since one may be the predicate that they are combined with. */
static bool set_predicates(const struct arithmetic *at) {
    if (at->instruction->operands.count != (at->flags & (PTX_AND | PTX_OR | PTX_XOR) ? 4U : 3U)) return false;
    const struct ptx_operand *results = operand_of(at, 0);
    uint32_t truth = compare(at), first = combine(at, truth);
    if (results->kind == PTX_PAIR) {
        uint32_t second = combine(at, negate(at, truth));
        rl_emit_write(at->builder, rl_ptx_element(at->builder->body, results, 1), second, false);
        results = rl_ptx_element(at->builder->body, results, 0);
    }
    rl_emit_write(at->builder, results, first, false);
    return true;
}

static bool translate(const struct arithmetic *at) {
    enum { UNDERSTOOD = PTX_LO | PTX_HI | PTX_WIDE | PTX_CC | PTX_AND | PTX_OR | PTX_XOR | PTX_TO };
    if (!at->bits || at->flags & ~(uint32_t)UNDERSTOOD || at->instruction->mnemonic.width != 1) return false;
    if (at->instruction->mnemonic.opcode == PTX_OP_SETP) return set_predicates(at);
    uint32_t result = result_of(at);
    if (result != PTX_NONE) rl_emit_write(at->builder, operand_of(at, 0), result, at->is_signed);
    return result != PTX_NONE;
}

void rl_translate_arithmetic(struct flow_builder *builder, const struct ptx_instruction *instruction) {
    const struct ptx_mnemonic *mnemonic = &instruction->mnemonic;
    struct arithmetic at = {builder, instruction, mnemonic->flags, rl_flow_bits_of(mnemonic->types[0]),
                            rl_ptx_types[mnemonic->types[0]].kind == 's'};
    bool is_from_float = mnemonic->opcode == PTX_OP_CVT && rl_ptx_types[mnemonic->types[1]].kind == 'f';
    if (!translate(&at)) rl_emit_clobber(builder, instruction, is_from_float ? NULL : WHY_NOT_FOLLOWED);
}
