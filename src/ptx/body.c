/* Parses a body statement by statement. */
#include "ptx/parser.h"

reel_status rl_ptx_join(struct ptx_body *body, struct ptx_span first, struct ptx_span second, struct ptx_span *out) {
    size_t split = rl_span_length(first), length = split + rl_span_length(second);
    char *text;
    TRY(RESERVE(body->texts, body->texts.count + 1));
    TRY(NEW(text, length));
    body->texts.items[body->texts.count++] = text;
    if (split) memcpy(text, first.start, split);
    if (length > split) memcpy(text + split, second.start, length - split);
    *out = (struct ptx_span){text, text + length};
    return REEL_OK;
}

/* ---- Instructions ---- */

/* Most of a body's mnemonics are repeats. */
static reel_status decode(struct ptx_parser *parser, struct ptx_span text, struct ptx_mnemonic *out) {
    uint64_t key = rl_span_hash(text);
    const struct map_entry *entry = rl_map_find(&parser->mnemonics, key);
    if (entry && rl_spans_equal(parser->decoded.items[entry->value].text, text)) {
        *out = parser->decoded.items[entry->value];
        return REEL_OK;
    }
    *out = rl_ptx_decode(text);
    TRY(PUSH(parser->decoded, *out));
    return rl_map_put(&parser->mnemonics, key, parser->decoded.count - 1);
}

/* `text` is the start of the mnemonic. Blanks may stand before the rest of its modifiers. */
static reel_status read_instruction(struct ptx_parser *parser, struct ptx_span text,
                                    struct ptx_instruction *instruction) {
    enum { LONGEST_MNEMONIC = 256 };
    while (parser->in.kind == PTX_TOKEN_DOTTED && rl_span_length(text) <= LONGEST_MNEMONIC)
        TRY(rl_ptx_join(parser->body, text, rl_take_joined(&parser->in), &text));
    TRY(rl_ptx_expect(rl_span_length(text) <= LONGEST_MNEMONIC));
    TRY(decode(parser, text, &instruction->mnemonic));
    TRY(rl_ptx_read_operands(parser, instruction));
    return PUSH(parser->body->instructions, *instruction);
}

static reel_status read_guarded(struct ptx_parser *parser) {
    struct ptx_scanner *in = &parser->in;
    struct ptx_instruction instruction = {.guard_is_negated = rl_accept_mark(in, '!')};
    struct ptx_operand guard;
    TRY(rl_ptx_expect(in->kind == PTX_TOKEN_NAME));
    TRY(rl_ptx_resolve(parser, rl_take(in), &guard));
    TRY(rl_ptx_expect(guard.kind == PTX_REGISTER && in->kind == PTX_TOKEN_NAME));
    instruction.guard = guard.index;
    return read_instruction(parser, rl_take_joined(in), &instruction);
}

/* ---- Labels and directives ---- */

/* Its operands are those of the body from `first` on. */
static reel_status add_directive(struct ptx_body *body, enum ptx_opcode opcode, size_t first) {
    struct ptx_mnemonic mnemonic = {.text = rl_span_of(rl_ptx_opcodes[opcode].name), .opcode = opcode, .width = 1};
    struct ptx_range operands = {(uint32_t)first, (uint32_t)(body->operands.count - first)};
    return PUSH(body->instructions, (struct ptx_instruction){mnemonic, PTX_NONE, false, operands});
}

static reel_status add_text_since(struct ptx_parser *parser, const char *start) {
    struct ptx_operand text = {.kind = PTX_TEXT, .text = rl_taken_since(&parser->in, start)};
    return PUSH(parser->body->operands, text);
}

static reel_status read_rest_as_text(struct ptx_parser *parser) {
    const char *start = parser->in.token.start;
    TRY(rl_ptx_expect(rl_skip_to(&parser->in, ";")));
    TRY(add_text_since(parser, start));
    rl_take(&parser->in);
    return REEL_OK;
}

static reel_status read_targets(struct ptx_parser *parser) {
    do {
        struct ptx_operand target;
        TRY(rl_ptx_expect(parser->in.kind == PTX_TOKEN_NAME));
        TRY(rl_ptx_resolve(parser, rl_take(&parser->in), &target));
        TRY(PUSH(parser->body->operands, target));
    } while (rl_accept_mark(&parser->in, ','));
    return rl_ptx_expect(rl_accept_mark(&parser->in, ';'));
}

static reel_status read_labelled(struct ptx_parser *parser, struct ptx_span name) {
    struct ptx_scanner *in = &parser->in;
    size_t first = parser->body->operands.count;
    struct ptx_operand label;
    TRY(rl_ptx_declare_label(parser, name, &label));
    TRY(PUSH(parser->body->operands, label));
    enum ptx_opcode opcode = rl_accept(in, ".callprototype")   ? PTX_OP_CALLPROTOTYPE
                             : rl_accept(in, ".calltargets")   ? PTX_OP_CALLTARGETS
                             : rl_accept(in, ".branchtargets") ? PTX_OP_BRANCHTARGETS
                                                               : PTX_OP_LABEL;
    if (opcode != PTX_OP_LABEL) TRY(opcode == PTX_OP_CALLPROTOTYPE ? read_rest_as_text(parser) : read_targets(parser));
    return add_directive(parser->body, opcode, first);
}

/* It has no semicolon: .loc 1 2 3, function_name label + 4, inlined_at 1 2 3 */
static reel_status read_location(struct ptx_parser *parser) {
    struct ptx_scanner *in = &parser->in;
    const char *start = in->token.start;
    do {
        if (rl_accept(in, "function_name")) {
            rl_take(in);
            if (!rl_accept_mark(in, '+')) {
                TRY(rl_ptx_expect(rl_at_mark(in, ',')));
                continue;
            }
        }
        rl_accept(in, "inlined_at");
        TRY(rl_ptx_expect(in->kind == PTX_TOKEN_NUMBER));
        while (in->kind == PTX_TOKEN_NUMBER) rl_take(in);
    } while (rl_accept_mark(in, ','));
    return add_text_since(parser, start);
}

/* A name in an initialiser would stay text, and nobody would see that the body uses it. */
static bool names_something(struct ptx_span initialiser) {
    if (!initialiser.start) return false;
    struct ptx_scanner in = rl_scan(initialiser);
    while (!rl_at_end(&in) && in.kind != PTX_TOKEN_NAME) rl_take(&in);
    return in.kind != PTX_TOKEN_END;
}

static reel_status read_declarations(struct ptx_parser *parser) {
    struct ptx_declaration qualified;
    TRY(rl_ptx_expect(rl_ptx_read_qualifiers(&parser->in, &qualified)));
    do {
        struct ptx_declaration declaration = qualified;
        TRY(rl_ptx_expect(rl_ptx_read_declarator(&parser->in, &declaration)));
        TRY(rl_ptx_expect(!names_something(declaration.initialiser)));
        TRY(rl_ptx_declare(parser, &declaration, false));
    } while (rl_accept_mark(&parser->in, ','));
    return rl_ptx_expect(rl_accept_mark(&parser->in, ';'));
}

static reel_status read_directive(struct ptx_parser *parser) {
    size_t first = parser->body->operands.count;
    if (rl_accept(&parser->in, ".loc")) {
        TRY(read_location(parser));
        return add_directive(parser->body, PTX_OP_LOC, first);
    }
    if (rl_accept(&parser->in, ".pragma")) {
        TRY(read_rest_as_text(parser));
        return add_directive(parser->body, PTX_OP_PRAGMA, first);
    }
    if (rl_ptx_space_named(parser->in.token)) return read_declarations(parser);
    return rl_ptx_decline(parser, "it has a directive that Reel does not know");
}

/* ---- The body ---- */

static reel_status open_scope(struct ptx_parser *parser) {
    if (parser->depth++ > PTX_MAX_SCOPE_DEPTH) return rl_ptx_decline(parser, "its scopes are nested more than 64 deep");
    TRY(PUSH(parser->parents, parser->scope));
    parser->scope = (uint32_t)parser->parents.count - 1;
    return REEL_OK;
}

static reel_status close_scope(struct ptx_parser *parser) {
    parser->scope = parser->parents.items[parser->scope];
    return rl_ptx_expect(--parser->depth > 0);
}

static reel_status read_statement(struct ptx_parser *parser) {
    struct ptx_scanner *in = &parser->in;
    if (in->kind == PTX_TOKEN_NAME) {
        struct ptx_span word = in->token, text = rl_take_joined(in);
        if (word.end == text.end && rl_accept_mark(in, ':')) return read_labelled(parser, word);
        return read_instruction(parser, text, &(struct ptx_instruction){.guard = PTX_NONE});
    }
    if (in->kind == PTX_TOKEN_DOTTED) return read_directive(parser);
    if (rl_accept_mark(in, '@')) return read_guarded(parser);
    if (rl_accept_mark(in, '{')) return open_scope(parser);
    if (rl_accept_mark(in, '}')) return close_scope(parser);
    return rl_ptx_expect(rl_accept_mark(in, ';'));
}

static reel_status read_body(struct ptx_parser *parser) {
    const struct ptx_function *function = &parser->body->function;
    if (rl_span_length(function->body) > PTX_MAX_BODY_BYTES) return rl_ptx_decline(parser, "it is larger than 16 MiB");
    TRY(open_scope(parser));
    for (uint32_t i = 0; i < function->parameters.count; i++)
        TRY(rl_ptx_declare(parser, &parser->outline->parameters.items[function->parameters.first + i], true));
    parser->in = rl_scan(function->body);
    while (parser->in.kind != PTX_TOKEN_END) TRY(read_statement(parser));
    TRY(rl_ptx_resolve_rest(parser));
    reel_status status = rl_ptx_find_blocks(parser->body);
    return status == REEL_UNSUPPORTED ? rl_ptx_decline(parser, "it has branches that Reel cannot follow") : status;
}

reel_status rl_ptx_parse(const struct ptx_outline *outline, uint32_t function, struct ptx_body *out) {
    *out = (struct ptx_body){.function = outline->functions.items[function]};
    struct ptx_parser parser = {.outline = outline, .body = out, .scope = PTX_NONE};
    reel_status status = read_body(&parser);
    free(parser.parents.items);
    free(parser.bindings.items);
    free(parser.decoded.items);
    rl_map_free(&parser.names);
    rl_map_free(&parser.mnemonics);
    if (status != REEL_OK) rl_ptx_body_free(out);
    if (status != REEL_UNSUPPORTED) return status;
    out->declined = parser.declined ? parser.declined : "it has syntax that Reel does not know";
    return REEL_OK;
}

void rl_ptx_body_free(struct ptx_body *body) {
    for (size_t i = 0; i < body->texts.count; i++) free(body->texts.items[i]);
    free(body->texts.items);
    free(body->parameters.items);
    free(body->variables.items);
    free(body->registers.items);
    free(body->labels.items);
    free(body->instructions.items);
    free(body->operands.items);
    free(body->blocks.items);
    free(body->edges.items);
    *body = (struct ptx_body){0};
}
