/* Reads an instruction's operands, and holds them against the opcode table. */
#include "ptx/parser.h"

enum { MOST_OPERANDS = 16 };

/* Operands wait here while their elements are added to the body, so that both end up side by side. */
struct ptx_pending {
    struct ptx_operand items[MOST_OPERANDS];
    uint32_t count;
};

static reel_status add_pending(struct ptx_body *body, const struct ptx_pending *pending, uint32_t *out_first) {
    *out_first = (uint32_t)body->operands.count;
    for (uint32_t i = 0; i < pending->count; i++) TRY(PUSH(body->operands, pending->items[i]));
    return REEL_OK;
}

static bool at_name(const struct ptx_scanner *in) {
    return in->kind == PTX_TOKEN_NAME && !rl_span_is(in->token, "WARP_SZ");
}

static reel_status read_named(struct ptx_parser *parser, struct ptx_operand *out) {
    struct ptx_scanner *in = &parser->in;
    if (rl_accept(in, "_")) {
        *out = (struct ptx_operand){.kind = PTX_SINK};
        return REEL_OK;
    }
    TRY(rl_ptx_resolve(parser, rl_take_joined(in), out));
    if (!rl_accept_mark(in, '+')) return REEL_OK;
    struct ptx_operand offset;
    TRY(rl_ptx_expect(rl_ptx_read_constant(in, &offset) && offset.kind == PTX_INTEGER));
    out->value = offset.value;
    out->has_offset = true;
    return REEL_OK;
}

static reel_status read_scalar(struct ptx_parser *parser, struct ptx_operand *out) {
    struct ptx_scanner *in = &parser->in;
    bool is_not = rl_accept_mark(in, '!'), is_minus = false;
    if (!is_not && rl_at_mark(in, '-')) {
        struct ptx_scanner ahead = *in;
        rl_take(&ahead);
        is_minus = at_name(&ahead);
        if (is_minus) *in = ahead;
    }
    if (!at_name(in)) return rl_ptx_expect(!is_not && rl_ptx_read_constant(in, out));
    TRY(read_named(parser, out));
    out->is_negated = is_not || is_minus;
    if (out->kind != PTX_REGISTER) return rl_ptx_expect(!out->is_negated);
    bool is_predicate = parser->body->registers.items[out->index].type == PTX_PRED;
    return rl_ptx_expect(!out->has_offset && !(is_predicate ? is_minus : is_not));
}

/* Reads a vector or a list, past its opening bracket. */
static reel_status read_elements(struct ptx_parser *parser, enum ptx_operand_kind kind, struct ptx_operand *out) {
    *out = (struct ptx_operand){.kind = kind, .index = (uint32_t)parser->body->operands.count};
    if (kind == PTX_LIST && rl_accept_mark(&parser->in, ')')) return REEL_OK;
    do {
        struct ptx_operand element;
        TRY(read_scalar(parser, &element));
        TRY(PUSH(parser->body->operands, element));
        out->count++;
    } while (rl_accept_mark(&parser->in, ','));
    return rl_ptx_expect(rl_accept_mark(&parser->in, kind == PTX_LIST ? ')' : '}'));
}

static reel_status read_value(struct ptx_parser *parser, struct ptx_operand *out) {
    return rl_accept_mark(&parser->in, '{') ? read_elements(parser, PTX_VECTOR, out) : read_scalar(parser, out);
}

/* Past the opening bracket. */
static reel_status read_address(struct ptx_parser *parser, struct ptx_operand *out) {
    struct ptx_scanner *in = &parser->in;
    struct ptx_pending parts;
    struct ptx_operand *base = &parts.items[0];
    TRY(at_name(in) ? read_named(parser, base) : rl_ptx_expect(rl_ptx_read_constant(in, base)));
    TRY(rl_ptx_expect(base->kind != PTX_SINK && base->kind != PTX_FLOAT_32 && base->kind != PTX_FLOAT_64));
    for (parts.count = 1; parts.count < MOST_OPERANDS && rl_accept_mark(in, ',');)
        TRY(read_value(parser, &parts.items[parts.count++]));
    *out = (struct ptx_operand){.kind = parts.count == 1 ? PTX_ADDRESS : PTX_INDEXED, .count = parts.count};
    if (base->kind != PTX_INTEGER) {
        out->value = base->value;
        out->has_offset = base->has_offset;
        base->value = 0;
        base->has_offset = false;
    }
    TRY(rl_ptx_expect(rl_accept_mark(in, ']')));
    return add_pending(parser->body, &parts, &out->index);
}

static reel_status read_operand(struct ptx_parser *parser, struct ptx_operand *out) {
    if (rl_accept_mark(&parser->in, '[')) return read_address(parser, out);
    TRY(read_value(parser, out));
    if (!rl_accept_mark(&parser->in, '|')) return REEL_OK;
    struct ptx_pending both = {{*out}, 2};
    TRY(read_scalar(parser, &both.items[1]));
    *out = (struct ptx_operand){.kind = PTX_PAIR, .count = 2};
    return add_pending(parser->body, &both, &out->index);
}

/* Passes an operand's role on to its elements. False if something that is written cannot be. */
static bool give_role(const struct ptx_body *body, struct ptx_operand *operand, bool is_read, bool is_written) {
    operand->is_read = is_read || (operand->kind == PTX_REGISTER && rl_span_length(operand->text));
    operand->is_written = is_written;
    for (uint32_t i = 0; i < operand->count; i++)
        if (!give_role(body, rl_ptx_element(body, operand, i), is_read, is_written)) return false;
    if (!is_written) return operand->kind != PTX_PAIR;
    bool is_group = operand->kind == PTX_VECTOR || operand->kind == PTX_PAIR;
    return is_group || operand->kind == PTX_SINK || (operand->kind == PTX_REGISTER && !operand->is_negated);
}

static bool fits_letter(const struct ptx_operand *operand, char letter, uint32_t effects) {
    bool is_address = operand->kind == PTX_ADDRESS;
    if (operand->kind == PTX_INDEXED && !(effects & (PTX_TEXTURE | PTX_SURFACE | PTX_TENSOR_MAP))) return false;
    switch (letter) {
    case 'L':
    case 'S':
    case 'U':
    case 'H': return is_address || operand->kind == PTX_INDEXED;
    case 'T':
    case 'b': return operand->kind != PTX_INDEXED;
    case 'l':
    case 't': return operand->kind == PTX_LABEL && !operand->has_offset;
    default: return !is_address && operand->kind != PTX_INDEXED;
    }
}

static reel_status read_by_table(struct ptx_parser *parser, enum ptx_opcode opcode, struct ptx_pending *operands) {
    const struct ptx_opcode_facts *facts = &rl_ptx_opcodes[opcode];
    const char *letters = facts->operands;
    while (!rl_at_mark(&parser->in, ';')) {
        TRY(rl_ptx_expect(operands->count < MOST_OPERANDS && (!operands->count || rl_accept_mark(&parser->in, ','))));
        /* Whatever a branch names is taken for a target, so it may have no more than its letters. */
        TRY(rl_ptx_expect(*letters || !(facts->effects & PTX_BRANCHES)));
        struct ptx_operand *operand = &operands->items[operands->count++];
        char letter = *(*letters ? letters++ : "s");
        TRY(read_operand(parser, operand));
        TRY(rl_ptx_expect(fits_letter(operand, letter, facts->effects) &&
                          give_role(parser->body, operand, letter != 'd', letter == 'd' || letter == 'x')));
    }
    return rl_ptx_expect(!letters[strspn(letters, "bT")]);
}

/* call (results), callee, (arguments), prototype; all but the callee may be left out. */
static reel_status read_call(struct ptx_parser *parser, struct ptx_pending *operands) {
    struct ptx_scanner *in = &parser->in;
    struct ptx_operand *results = &operands->items[0], *arguments = &operands->items[2];
    *results = *arguments = (struct ptx_operand){.kind = PTX_LIST};
    operands->count = 3;
    if (rl_accept_mark(in, '(')) {
        TRY(read_elements(parser, PTX_LIST, results));
        TRY(rl_ptx_expect(rl_accept_mark(in, ',')));
    }
    TRY(rl_ptx_expect(at_name(in)));
    TRY(read_scalar(parser, &operands->items[1]));
    bool has_more = rl_accept_mark(in, ',');
    if (has_more && rl_accept_mark(in, '(')) {
        TRY(read_elements(parser, PTX_LIST, arguments));
        has_more = rl_accept_mark(in, ',');
    }
    if (has_more) TRY(read_scalar(parser, &operands->items[operands->count++]));
    for (uint32_t i = 1; i < operands->count; i++) give_role(parser->body, &operands->items[i], true, false);
    results->is_written = true;
    for (uint32_t i = 0; i < results->count; i++) {
        struct ptx_operand *result = rl_ptx_element(parser->body, results, i);
        bool is_writable = give_role(parser->body, result, false, true);
        TRY(rl_ptx_expect(is_writable || result->kind == PTX_BODY_VARIABLE || result->kind == PTX_PARAMETER));
    }
    return rl_ptx_expect(rl_at_mark(in, ';'));
}

static reel_status add_text(struct ptx_body *body, const char *start, const char *end) {
    return start == end ? REEL_OK : PUSH(body->operands, (struct ptx_operand){.kind = PTX_TEXT, .text = {start, end}});
}

/* The names are resolved even so, since they may be printed differently and tell what it can touch. */
static reel_status read_pieces(struct ptx_parser *parser, struct ptx_instruction *instruction) {
    struct ptx_scanner *in = &parser->in, end = *in;
    const char *rest = in->token.start;
    TRY(rl_ptx_expect(rl_skip_to(&end, ";")));
    instruction->mnemonic.opcode = PTX_OP_UNKNOWN;
    instruction->operands.first = (uint32_t)parser->body->operands.count;
    for (; in->token.start != end.token.start; rl_take(in)) {
        if (in->kind != PTX_TOKEN_NAME) continue;
        struct ptx_operand name;
        TRY(add_text(parser->body, rest, in->token.start));
        TRY(rl_ptx_resolve(parser, in->token, &name));
        name.is_read = name.is_written = true;
        TRY(PUSH(parser->body->operands, name));
        rest = in->token.end;
    }
    TRY(add_text(parser->body, rest, MAX(rest, in->taken)));
    instruction->operands.count = (uint32_t)parser->body->operands.count - instruction->operands.first;
    return REEL_OK;
}

reel_status rl_ptx_read_operands(struct ptx_parser *parser, struct ptx_instruction *instruction) {
    struct ptx_scanner start = parser->in;
    size_t earlier = parser->body->operands.count;
    enum ptx_opcode opcode = instruction->mnemonic.opcode;
    struct ptx_pending operands;
    operands.count = 0;
    reel_status status = opcode == PTX_OP_UNKNOWN ? REEL_UNSUPPORTED
                         : opcode == PTX_OP_CALL  ? read_call(parser, &operands)
                                                  : read_by_table(parser, opcode, &operands);
    if (status == REEL_OK) {
        instruction->operands.count = operands.count;
        status = add_pending(parser->body, &operands, &instruction->operands.first);
    } else if (status == REEL_UNSUPPORTED && !parser->declined) {
        parser->in = start;
        parser->body->operands.count = earlier;
        status = read_pieces(parser, instruction);
    }
    rl_take(&parser->in);
    return status;
}
