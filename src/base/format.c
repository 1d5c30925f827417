/* Escapes text and writes decimal numbers. */
#include "base/format.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <stdio.h>

/* The length of the printable character at `at`, or 0. U+FFFD marks the others, so it does not count as one. */
static size_t printable_length(const char *at) {
    uint32_t code;
    size_t length = rl_utf8_decode(at, &code);
    bool is_control = code < ' ' || (code >= 0x7F && code < 0xA0), is_special = code >= 0xFFFD && code <= 0xFFFF;
    return is_control || is_special ? 0 : length;
}

static const char *escape_of(enum syntax syntax, char character) {
    if (syntax == SYNTAX_PLAIN) return NULL;
    switch (character) {
    case '"': return "\\\"";
    case '\\': return "\\\\";
    case '\n': return "\\n";
    case '&': return syntax == SYNTAX_DOT ? "&amp;" : NULL; /* Graphviz reads entities in every label */
    default: return NULL;
    }
}

/* Returns how many bytes it took. */
static size_t add_character(struct text *text, enum syntax syntax, const char *at) {
    const char *escape = escape_of(syntax, *at);
    unsigned byte = (unsigned char)*at;
    size_t length = printable_length(at);
    if (escape)
        rl_text_add(text, escape, strlen(escape));
    else if (length)
        rl_text_add(text, at, length);
    else if (syntax == SYNTAX_JSON && byte < 0x80)
        rl_text_print(text, "\\u%04x", byte);
    else
        rl_text_print(text, REPLACEMENT_CHARACTER "%02x", byte);
    return MAX(length, (size_t)1);
}

void rl_text_escape_short(struct text *text, enum syntax syntax, const char *name, size_t most) {
    for (; *name && most; most--) name += add_character(text, syntax, name);
    if (*name) rl_text_print(text, "...");
}

void rl_text_escape(struct text *text, enum syntax syntax, const char *name) {
    rl_text_escape_short(text, syntax, name, SIZE_MAX);
}

struct decimal rl_decimal(uint64_t value, int places) {
    struct decimal decimal;
    uint64_t unit = 1;
    for (int i = 0; i < places; i++) unit *= 10;
    snprintf(decimal.text, sizeof decimal.text, "%" PRIu64 ".%0*" PRIu64, value / unit, MIN(places, 19), value % unit);
    return decimal;
}
