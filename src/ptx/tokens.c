/* Splits PTX into tokens. The text needs no NUL, and nothing here follows the locale. */
#include "ptx/tokens.h"

#include "image/blanks.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_part(char c) {
    return (c >= 'a' && c <= 'z') || is_digit(c) || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

static const char *skip_name(const char *at, const char *end) {
    while (at < end && is_name_part(*at)) at++;
    return at;
}

/* `at` is past the dot. */
static const char *skip_dotted(const char *at, const char *end) {
    for (at = skip_name(at, end); rl_is_pair(at, end, "::");) at = skip_name(at + 2, end);
    return at;
}

/* A decimal fraction may have an exponent with a sign, as in 1.5e-3. */
static const char *skip_number(const char *start, const char *end) {
    const char *at = start;
    while (at < end && is_digit(*at)) at++;
    if (at < end && *at == '.' && (at + 1 == end || is_digit(at[1]) || !is_name_part(at[1])))
        for (at++; at < end && is_digit(*at);) at++;
    if (end - at >= 3 && (*at == 'e' || *at == 'E') && (at[1] == '-' || at[1] == '+')) at += 2;
    return skip_name(at, end);
}

/* Gives NULL if the string does not end on its line. */
static const char *skip_string(const char *start, const char *end) {
    const char *at = start + 1;
    while (at < end && *at != '"' && *at != '\n') at++;
    return at < end && *at == '"' ? at + 1 : NULL;
}

static bool is_mark(const char *at, const char *end) {
    if (*at == ',' || *at == ';') return true;
    return *at && strchr(":()[]{}<>+-*/=!@|&^~?", *at) && !rl_is_pair(at, end, "/*");
}

/* Makes the first token at or after `from` the next to be taken. */
static void move_to(struct ptx_scanner *in, const char *from) {
    const char *end = in->end, *at = rl_skip_blanks(from, end), *past = NULL;
    if (at == end) {
        in->kind = PTX_TOKEN_END, past = end;
    } else if (is_digit(*at)) {
        in->kind = PTX_TOKEN_NUMBER, past = skip_number(at, end);
    } else if (*at == '%' || is_name_part(*at)) {
        in->kind = PTX_TOKEN_NAME, past = skip_name(at + 1, end);
    } else if (*at == '.') {
        in->kind = PTX_TOKEN_DOTTED, past = skip_dotted(at + 1, end);
    } else if (*at == '"') {
        in->kind = PTX_TOKEN_STRING, past = skip_string(at, end);
    } else if (is_mark(at, end)) {
        in->kind = PTX_TOKEN_MARK, past = at + 1;
    }
    if (!past) in->kind = PTX_TOKEN_BAD, past = end;
    in->taken = from;
    in->token = (struct ptx_span){at, past};
}

struct ptx_scanner rl_scan(struct ptx_span text) {
    struct ptx_scanner in = {.end = text.end};
    move_to(&in, text.start);
    return in;
}

struct ptx_span rl_take(struct ptx_scanner *in) {
    struct ptx_span taken = in->token;
    move_to(in, taken.end);
    return taken;
}

struct ptx_span rl_take_joined(struct ptx_scanner *in) {
    struct ptx_span taken = in->token;
    while (taken.end < in->end && *taken.end == '.') taken.end = skip_dotted(taken.end + 1, in->end);
    move_to(in, taken.end);
    return taken;
}

bool rl_skip_to(struct ptx_scanner *in, const char *stops) {
    for (size_t braces = 0, parentheses = 0; !rl_at_end(in); rl_take(in)) {
        if (in->kind != PTX_TOKEN_MARK) continue;
        char mark = *in->token.start;
        if (braces + parentheses == 0 && strchr(stops, mark)) return true;
        if (mark == ';') break;
        braces += mark == '{';
        parentheses += mark == '(';
        if ((mark == '}' && braces-- == 0) || (mark == ')' && parentheses-- == 0)) break;
    }
    return false;
}

bool rl_skip_braces(struct ptx_scanner *in) {
    if (!rl_at_mark(in, '{')) return false;
    /* Only comments and strings can hide a brace. A # would begin a macro, which can hide anything. */
    static const bool stops[256] = {['{'] = true, ['}'] = true, ['/'] = true, ['"'] = true, ['#'] = true};
    for (size_t depth = 0; !rl_at_end(in);) {
        depth += rl_at_mark(in, '{');
        if (rl_at_mark(in, '}') && --depth == 0) return rl_take(in).start;
        const char *at = in->token.end;
        while (at < in->end && !stops[(unsigned char)*at]) at++;
        move_to(in, at);
    }
    return false;
}

bool rl_span_among(struct ptx_span span, const char *words) {
    while (*words) {
        const char *at = span.start;
        while (at != span.end && *words && *words != ' ' && *at == *words) at++, words++;
        if (at == span.end && (!*words || *words == ' ')) return true;
        while (*words && *words++ != ' ') continue;
    }
    return false;
}

static unsigned digit_value(char c) {
    if (is_digit(c)) return (unsigned)(c - '0');
    return (c | ' ') >= 'a' && (c | ' ') <= 'f' ? (unsigned)((c | ' ') - 'a' + 10) : 16;
}

bool rl_span_integer(struct ptx_span span, uint64_t *out) {
    *out = 0;
    if (!rl_span_length(span) || !is_digit(*span.start)) return false;
    if (span.end[-1] == 'U') span.end--;
    unsigned base = *span.start == '0' ? 8 : 10;
    if (base == 8 && rl_span_length(span) > 2 && strchr("xXbB", span.start[1])) {
        base = (span.start[1] | ' ') == 'x' ? 16 : 2;
        span.start += 2;
    }
    for (const char *at = span.start; at < span.end; at++) {
        unsigned digit = digit_value(*at);
        if (digit >= base || __builtin_mul_overflow(*out, base, out) || __builtin_add_overflow(*out, digit, out))
            return false;
    }
    return true;
}

uint32_t rl_span_take_digits(struct ptx_span *span) {
    uint64_t value = 0;
    for (; span->start != span->end && is_digit(*span->start); span->start++)
        value = MIN(value * 10 + digit_value(*span->start), 1000000000);
    return (uint32_t)value;
}
