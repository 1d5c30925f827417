/* Reads numbers, and the integer expressions that inline assembly may hold. Division, right shifts and comparisons
 * depend on rules for signedness that are not followed here, so an instruction that has one stays text. */
#include "ptx/parser.h"

#include <math.h>
#include <stdio.h>

enum { MOST_NESTING = 32, WARP_SIZE = 32 };

static bool read_expression(struct ptx_scanner *in, int least_precedence, int depth, uint64_t *out);

static bool read_factor(struct ptx_scanner *in, int depth, uint64_t *out) {
    if (in->kind == PTX_TOKEN_NUMBER) return rl_span_integer(rl_take(in), out);
    *out = WARP_SIZE;
    if (in->kind != PTX_TOKEN_MARK || depth > MOST_NESTING) return rl_accept(in, "WARP_SZ");
    char mark = *rl_take(in).start;
    if (mark == '(') return read_expression(in, 1, depth + 1, out) && rl_accept_mark(in, ')');
    if (!strchr("+-~", mark) || !read_factor(in, depth + 1, out)) return false;
    *out = mark == '-' ? 0 - *out : mark == '~' ? ~*out : *out;
    return true;
}

/* As in C, or 0 if no operator is next. */
static int next_precedence(const struct ptx_scanner *in) {
    switch (in->kind == PTX_TOKEN_MARK ? *in->token.start : 0) {
    case '|': return 1;
    case '^': return 2;
    case '&': return 3;
    case '<': return 4;
    case '+':
    case '-': return 5;
    case '*': return 6;
    default: return 0;
    }
}

static bool read_expression(struct ptx_scanner *in, int least_precedence, int depth, uint64_t *out) {
    if (!read_factor(in, depth, out)) return false;
    for (int precedence; (precedence = next_precedence(in)) >= least_precedence;) {
        char mark = *rl_take(in).start;
        uint64_t right;
        if (mark == '<' && !rl_accept_mark(in, '<')) return false;
        if (!read_expression(in, precedence + 1, depth + 1, &right) || (mark == '<' && right >= 64)) return false;
        switch (mark) {
        case '|': *out |= right; break;
        case '^': *out ^= right; break;
        case '&': *out &= right; break;
        case '<': *out <<= right; break;
        case '+': *out += right; break;
        case '-': *out -= right; break;
        default: *out *= right; break;
        }
    }
    return true;
}

/* "0f3F800000" and "0d3FF0000000000000" give the bits in hexadecimal. */
static bool read_bits(struct ptx_span token, char letter, size_t digits, uint64_t *out) {
    char text[] = "0x0000000000000000";
    if (rl_span_length(token) != 2 + digits || token.start[0] != '0' || (token.start[1] | ' ') != letter) return false;
    memcpy(text + sizeof text - 1 - digits, token.start + 2, digits);
    return token.end[-1] != 'U' && rl_span_integer(rl_span_of(text), out);
}

/* strtod takes its decimal point from the locale, so it is given "1.25e3" as "125e1". */
static bool read_decimal(struct ptx_span token, uint64_t *out) {
    struct ptx_span whole = token, fraction;
    rl_span_take_digits(&token);
    whole.end = token.start;
    if (token.start == token.end || rl_span_length(whole) > 64) return false;
    fraction.start = token.start += *token.start == '.';
    rl_span_take_digits(&token);
    fraction.end = token.start;
    long exponent = 0;
    if (rl_span_length(token) > 1 && (*token.start | ' ') == 'e') {
        char sign = *++token.start;
        token.start += sign == '-' || sign == '+';
        exponent = (sign == '-' ? -1 : 1) * (long)rl_span_take_digits(&token);
    }
    if (token.start != token.end || rl_span_length(fraction) > 64) return false;
    char text[160];
    snprintf(text, sizeof text, "%.*s%.*se%ld", (int)rl_span_length(whole), whole.start, (int)rl_span_length(fraction),
             fraction.start, exponent - (long)rl_span_length(fraction));
    double value = strtod(text, NULL);
    memcpy(out, &value, sizeof value);
    return isfinite(value);
}

static bool read_float(struct ptx_scanner *in, struct ptx_operand *out) {
    bool is_negative = rl_accept_mark(in, '-');
    if (in->kind != PTX_TOKEN_NUMBER) return false;
    struct ptx_span token = rl_take(in);
    uint64_t bits;
    bool is_single = read_bits(token, 'f', 8, &bits);
    if (!is_single && !read_bits(token, 'd', 16, &bits) && !read_decimal(token, &bits)) return false;
    bits ^= (uint64_t)is_negative << (is_single ? 31 : 63);
    *out = (struct ptx_operand){.kind = is_single ? PTX_FLOAT_32 : PTX_FLOAT_64, .value = (int64_t)bits};
    return true;
}

bool rl_ptx_read_constant(struct ptx_scanner *in, struct ptx_operand *out) {
    struct ptx_scanner start = *in;
    uint64_t value;
    if (read_expression(in, 1, 0, &value)) {
        *out = (struct ptx_operand){.kind = PTX_INTEGER, .value = (int64_t)value};
        return true;
    }
    *in = start;
    return read_float(in, out);
}
