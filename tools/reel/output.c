/* Writes names and messages, which may hold any bytes. */
#include "output.h"

#include <reel/reel.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The printable characters of UTF-8, by their first two bytes. The gaps are the control characters, the surrogates,
 * and encodings that are longer than they need to be. */
static const struct encoding {
    unsigned char first[2], second[2]; /* the lowest and the highest */
    size_t length;
} encodings[] = {
    {{0x20, 0x7E}, {0x00, 0xFF}, 1}, {{0xC2, 0xC2}, {0xA0, 0xBF}, 2}, {{0xC3, 0xDF}, {0x80, 0xBF}, 2},
    {{0xE0, 0xE0}, {0xA0, 0xBF}, 3}, {{0xE1, 0xEC}, {0x80, 0xBF}, 3}, {{0xED, 0xED}, {0x80, 0x9F}, 3},
    {{0xEE, 0xEF}, {0x80, 0xBF}, 3}, {{0xF0, 0xF0}, {0x90, 0xBF}, 4}, {{0xF1, 0xF3}, {0x80, 0xBF}, 4},
    {{0xF4, 0xF4}, {0x80, 0x8F}, 4},
};

static bool is_within(unsigned char byte, const unsigned char bounds[2]) {
    return byte >= bounds[0] && byte <= bounds[1];
}

/* The length of the printable character at `at`, or 0. U+FFFD marks the others, so it does not count as one, and nor
 * do the two codes after it, which are no characters. */
static size_t printable_length(const unsigned char *at) {
    if (at[0] == 0xEF && at[1] == 0xBF && at[2] >= 0xBD) return 0;
    for (size_t row = 0; row < sizeof encodings / sizeof *encodings; row++) {
        if (!is_within(at[0], encodings[row].first) || !is_within(at[1], encodings[row].second)) continue;
        for (size_t i = 2; i < encodings[row].length; i++)
            if ((at[i] & 0xC0) != 0x80) return 0;
        return encodings[row].length;
    }
    return 0;
}

/* A byte that cannot be shown becomes U+FFFD and two hexadecimal digits, so different names stay different. */
static void print_escaped(const char *words, bool as_json) {
    for (const unsigned char *at = (const unsigned char *)words; *at;) {
        size_t length = printable_length(at);
        if (as_json && strchr("\"\\\n", *at))
            printf("\\%c", *at == '\n' ? 'n' : *at);
        else if (length)
            fwrite(at, 1, length, stdout);
        else
            printf(as_json && *at < 0x80 ? "\\u%04x" : "\xEF\xBF\xBD%02x", *at);
        at += length ? length : 1;
    }
}

void print_plain(const char *before, const char *words) {
    printf("%s", before);
    print_escaped(words, false);
}

void print_json(const char *before, const char *words) {
    printf("%s%s", before, words ? "\"" : "null");
    if (!words) return;
    print_escaped(words, true);
    printf("\"");
}

int complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("reel: ", stderr);
    vfprintf(stderr, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    fputs("\n", stderr);
    va_end(arguments);
    return EXIT_FAILURE;
}

const char *last_cause(void) {
    const char *colon = strstr(reel_error(), ": ");
    return colon ? colon + 2 : reel_error();
}
