/* Reading UTF-8, and cutting it between characters. */
#ifndef REEL_BASE_UTF8_H
#define REEL_BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

/* Gives the length in bytes of the character at `text`, or 0 if no well-formed one begins there. */
size_t rl_utf8_decode(const char *text, uint32_t *out_code);
/* The precision for "%.*s" that prints at most `most` bytes of `text`, and no part of a character. */
int rl_utf8_cut(const char *text, int most);
/* Copies `text`, with U+FFFD for each broken character. If it does not fit in `size` bytes, which must be 4 or more,
 * the copy ends with "...". */
void rl_utf8_copy(char *to, size_t size, const char *text);

#endif
