/* Prints a module of PTX again from what Reel parsed of it. */
#ifndef REEL_TESTS_SUPPORT_REPRINT_H
#define REEL_TESTS_SUPPORT_REPRINT_H

#include "ptx/print.h"

/* Parses and prints each function's definition. What stands between them, and a body that is declined, is copied. */
static inline reel_status reprint_module(const struct ptx_outline *outline, char **out) {
    struct text text = {0};
    const char *rest = outline->text;
    for (size_t i = 0; i < outline->definitions.count && !text.failed; i++) {
        struct ptx_body body;
        text.failed = rl_ptx_parse(outline, outline->definitions.items[i], &body) != REEL_OK;
        if (text.failed || body.declined) continue;
        rl_ptx_print_span(&text, (struct ptx_span){rest, body.function.whole.start});
        rl_ptx_print_function(&text, &body, "");
        rest = body.function.whole.end;
        rl_ptx_body_free(&body);
    }
    rl_ptx_print_span(&text, (struct ptx_span){rest, outline->text + outline->length});
    return rl_text_finish(&text, out);
}

#endif
