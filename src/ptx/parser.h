/* What the files that parse a body share. A function here gives REEL_UNSUPPORTED for text that it does not take. */
#ifndef REEL_PTX_PARSER_H
#define REEL_PTX_PARSER_H

#include "ptx/body.h"

/* What a name means in one scope. */
struct ptx_binding {
    struct ptx_span name;
    uint32_t scope;
    enum ptx_operand_kind kind;
    uint32_t index;
    /* For "%r<8>" the name is "%r", and each of its registers gets a binding of its own when it is first used. */
    uint32_t name_count;
    struct ptx_register model;
};

struct ptx_parser {
    const struct ptx_outline *outline;
    struct ptx_body *body;
    struct ptx_scanner in;
    const char *declined; /* a reason that says more than "syntax" */

    ARRAY(uint32_t) parents; /* of each scope. Scope 0 is the function's own */
    uint32_t scope, depth;
    ARRAY(struct ptx_binding) bindings;
    struct map names;     /* from a name and a scope to a binding */
    struct map mnemonics; /* from a mnemonic's text to where it is in `decoded` */
    ARRAY(struct ptx_mnemonic) decoded;
};

static inline reel_status rl_ptx_expect(bool holds) {
    return holds ? REEL_OK : REEL_UNSUPPORTED;
}

static inline reel_status rl_ptx_decline(struct ptx_parser *parser, const char *why) {
    parser->declined = why;
    return REEL_UNSUPPORTED;
}

/* ---- names.c ---- */

/* Declares registers, a variable or a parameter in the present scope. */
reel_status rl_ptx_declare(struct ptx_parser *parser, const struct ptx_declaration *declaration, bool is_parameter);
reel_status rl_ptx_declare_label(struct ptx_parser *parser, struct ptx_span name, struct ptx_operand *out);
/* Makes an operand of a name, which may have a selector. A label can be used before it is defined, and may then hide
 * something of the module. So whatever the body has not declared as a register, a variable or a parameter stays a
 * PTX_LABEL, with its scope as the index, until rl_ptx_resolve_rest. */
reel_status rl_ptx_resolve(struct ptx_parser *parser, struct ptx_span name, struct ptx_operand *out);
reel_status rl_ptx_resolve_rest(struct ptx_parser *parser);

/* ---- constants.c ---- */

/* Reads a number or an integer expression. */
bool rl_ptx_read_constant(struct ptx_scanner *in, struct ptx_operand *out);

/* ---- operands.c ---- */

/* Reads up to and past the semicolon. If the operands do not fit the opcode, the instruction becomes unknown. */
reel_status rl_ptx_read_operands(struct ptx_parser *parser, struct ptx_instruction *instruction);

#endif
