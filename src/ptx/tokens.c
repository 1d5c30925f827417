/* Splits PTX into tokens. The text needs no NUL, and nothing here follows the locale. */
#include "ptx/tokens.h"

#include "image/blanks.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_part(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

static struct token read_word(enum token_kind kind, const char *start, const char *end) {
    const char *at = start + 1;
    while (at < end) {
        if (is_name_part(*at) || (kind == TOKEN_NUMBER && *at == '.' && at + 1 < end && is_digit(at[1]))) {
            at++;
        } else if (kind == TOKEN_DOTTED && rl_is_pair(at, end, "::")) {
            at += 2;
        } else {
            break;
        }
    }
    return (struct token){kind, start, at};
}

static struct token read_string(const char *start, const char *end) {
    const char *at = start + 1;
    while (at < end && *at != '"' && *at != '\n') at++;
    return at < end && *at == '"' ? (struct token){TOKEN_STRING, start, at + 1} : (struct token){TOKEN_BAD, start, end};
}

static struct token read_token(const char *at, const char *end) {
    at = rl_skip_blanks(at, end);
    if (at == end) return (struct token){TOKEN_END, end, end};
    if (is_digit(*at)) return read_word(TOKEN_NUMBER, at, end);
    if (is_name_part(*at) || *at == '%') return read_word(TOKEN_NAME, at, end);
    if (*at == '.') return read_word(TOKEN_DOTTED, at, end);
    if (*at == '"') return read_string(at, end);
    bool is_mark = *at && strchr(",;:()[]{}<>+-*/=!@|&^~?", *at) && !rl_is_pair(at, end, "/*");
    return is_mark ? (struct token){TOKEN_MARK, at, at + 1} : (struct token){TOKEN_BAD, at, end};
}

struct scanner rl_scan(const char *start, const char *end) {
    return (struct scanner){read_token(start, end), end};
}

struct token rl_take(struct scanner *scanner) {
    struct token taken = scanner->token;
    scanner->token = read_token(taken.end, scanner->end);
    return taken;
}

bool rl_accept(struct scanner *scanner, const char *text) {
    if (!rl_token_is(scanner->token, text)) return false;
    rl_take(scanner);
    return true;
}

bool rl_token_begins(struct token token, const char *prefix) {
    const char *at = token.start;
    while (*prefix && at < token.end && *at == *prefix) at++, prefix++;
    return !*prefix;
}

bool rl_token_is(struct token token, const char *text) {
    return rl_token_begins(token, text) && rl_token_length(token) == strlen(text);
}

bool rl_token_among(struct token token, const char *words) {
    while (*words) {
        const char *at = token.start;
        while (at < token.end && *words && *words != ' ' && *at == *words) at++, words++;
        if (at == token.end && (!*words || *words == ' ')) return true;
        while (*words && *words++ != ' ') continue;
    }
    return false;
}

bool rl_token_integer(struct token token, uint32_t *out) {
    char digits[24] = "", *rest;
    if (token.kind != TOKEN_NUMBER || rl_token_length(token) >= sizeof digits) return false;
    memcpy(digits, token.start, rl_token_length(token));
    unsigned long long value = strtoull(digits, &rest, 0);
    *out = (uint32_t)value;
    return value <= UINT32_MAX && (!*rest || strcmp(rest, "U") == 0);
}

int rl_token_take_digits(struct token *token) {
    int value = 0;
    for (; token->start < token->end && is_digit(*token->start); token->start++)
        value = MIN(value * 10 + (*token->start - '0'), 1000000);
    return value;
}
