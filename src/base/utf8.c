/* Reading UTF-8, and cutting it between characters. */
#include "base/utf8.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_CHARACTER_BYTES = 4 };

static bool is_continuation(char byte) {
    return (byte & 0xC0) == 0x80;
}

size_t rl_utf8_decode(const char *text, uint32_t *out_code) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint32_t code = *out_code = (unsigned char)*text;
    if (code < 0x80) return 1;
    if (code < 0xC0 || code >= 0xF8) return 0;
    size_t length = code < 0xE0 ? 2 : code < 0xF0 ? 3 : 4;
    code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text[i])) return 0;
        code = code << 6 | ((unsigned char)text[i] & 0x3FU);
    }
    *out_code = code;
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least[length] || code > 0x10FFFF || is_surrogate ? 0 : length;
}

int rl_utf8_cut(const char *text, int most) {
    int length = (int)strnlen(text, (size_t)most);
    for (int i = 1; i < MAX_CHARACTER_BYTES && length > 0 && is_continuation(text[length]); i++) length--;
    return length;
}

void rl_utf8_copy(char *to, size_t size, const char *text) {
    size_t used = 0;
    while (*text) {
        uint32_t code;
        size_t length = rl_utf8_decode(text, &code), written = length ? length : strlen(REPLACEMENT_CHARACTER);
        if (used + written >= size) break;
        memcpy(to + used, length ? text : REPLACEMENT_CHARACTER, written);
        used += written;
        text += length ? length : 1;
        while (!length && is_continuation(*text)) text++;
    }
    to[used] = '\0';
    if (*text) memcpy(to + rl_utf8_cut(to, (int)(size - sizeof "...")), "...", sizeof "...");
}
