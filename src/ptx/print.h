/* Writes PTX from what was parsed. A function comes out with one scope and without comments, and assembles to the
 * machine code of the original. */
#ifndef REEL_PTX_PRINT_H
#define REEL_PTX_PRINT_H

#include "base/text.h"
#include "ptx/body.h"

static inline void rl_ptx_print_span(struct text *out, struct ptx_span span) {
    rl_text_add(out, span.start, rl_span_length(span));
}

/* A declaration of the function, for calls that come before its definition. */
void rl_ptx_print_prototype(struct text *out, const struct ptx_body *body);
/* One line. */
void rl_ptx_print_instruction(struct text *out, const struct ptx_body *body, const struct ptx_instruction *instruction);
/* The whole definition. `prologue` is PTX that goes before the first instruction and any label, or "". */
void rl_ptx_print_function(struct text *out, const struct ptx_body *body, const char *prologue);
/* The same from its opening brace on. A variable whose name was emptied is left out. */
void rl_ptx_print_scope(struct text *out, const struct ptx_body *body, const char *prologue);
/* One of a module's. */
void rl_ptx_print_variable(struct text *out, const struct ptx_declaration *variable);

#endif
