/* Text that grows. */
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

static char *make_room(struct text *text, size_t length) {
    if (!text->failed) text->failed = RESERVE(text->bytes, text->bytes.count + length + 1) != REEL_OK;
    if (text->failed) return NULL;
    char *room = text->bytes.items + text->bytes.count;
    text->bytes.count += length;
    room[length] = '\0';
    return room;
}

void rl_text_add(struct text *text, const char *bytes, size_t length) {
    char *room = make_room(text, length);
    if (room && length) memcpy(room, bytes, length);
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized)
void rl_text_print(struct text *text, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    char *room = length < 0 ? NULL : make_room(text, (size_t)length);
    if (room) vsnprintf(room, (size_t)length + 1, format, again);
    va_end(again);
    va_end(arguments);
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

reel_status rl_text_finish(struct text *text, char **out) {
    bool whole = make_room(text, 0) != NULL;
    *out = whole ? text->bytes.items : NULL;
    if (!whole) free(text->bytes.items);
    *text = (struct text){0};
    return whole ? REEL_OK : FAIL(REEL_OUT_OF_MEMORY, "the host has no memory for the text");
}

const char *rl_skip_byte_order_mark(const char *text, size_t size) {
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

static reel_status refuse_word(const char *variable, const char *word, size_t length, const char *const *words,
                               size_t count) {
    rl_set_cause("%s takes %s", variable, words[0]);
    for (size_t i = 1; i < count; i++) rl_set_cause("%s%s%s", rl_cause(), i + 1 < count ? ", " : " and ", words[i]);
    return FAIL(REEL_INVALID, "%s, but has \"%.*s\"", rl_cause(), (int)MIN(length, (size_t)64), word);
}

reel_status rl_parse_words(const char *variable, const char *text, const char *const *words, size_t count,
                           uint32_t *flags) {
    for (; *text; text += *text == ',') {
        size_t length = strcspn(text, ","), i = 0;
        while (i < count && (strlen(words[i]) != length || memcmp(words[i], text, length) != 0)) i++;
        if (i == count) return refuse_word(variable, text, length, words, count);
        *flags |= 1U << i;
        text += length;
    }
    return REEL_OK;
}

const char *rl_find_bare_return(const char *text) {
    for (const char *at = text; (at = strchr(at, '\r'));) {
        const char *next = at + strspn(at, "\r");
        if (*next && *next != '\n' && (at == text || at[-1] != '\n')) return at;
        at = next;
    }
    return NULL;
}

void rl_replace_bare_returns(char *text) {
    for (const char *found; (found = rl_find_bare_return(text));)
        for (text += found - text; *text == '\r'; text++) *text = '\n';
}
