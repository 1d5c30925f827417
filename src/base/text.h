/* Text, and text that grows. Running out of memory sticks, so one check at the end is enough. */
#ifndef REEL_BASE_TEXT_H
#define REEL_BASE_TEXT_H

#include "base/heap.h"

#include <stdint.h>

struct text {
    ARRAY(char) bytes; /* ends with a NUL, which `count` leaves out */
    bool failed;
};

void rl_text_add(struct text *text, const char *bytes, size_t length);
/* Give it no floating point, which follows the locale. */
void rl_text_print(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Hands the text to the caller and empties `text`. On failure frees it and sets `out` to NULL. */
reel_status rl_text_finish(struct text *text, char **out);

/* Reads a list such as "a,b" from an environment variable's text, and sets bit i of `flags` for word i. */
reel_status rl_parse_words(const char *variable, const char *text, const char *const *words, size_t count,
                           uint32_t *flags);

/* Gives the start of the text, past a byte-order mark if it has one. */
const char *rl_skip_byte_order_mark(const char *text, size_t size);

/* The next carriage return that parts two lines with no line feed beside it, as in files of the classic Mac OS, or
 * NULL. */
const char *rl_find_bare_return(const char *text);
/* Makes each of those a line feed. */
void rl_replace_bare_returns(char *text);

#endif
