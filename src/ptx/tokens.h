/* PTX as tokens. Each dotted part is one, so "ld.global.nc" and "ld .global .nc" read alike. */
#ifndef REEL_PTX_TOKENS_H
#define REEL_PTX_TOKENS_H

#include "base/hash.h"

/* Text that belongs to someone else, most often the module. It has no NUL, and a zeroed one is empty. */
struct ptx_span {
    const char *start, *end;
};

static inline size_t rl_span_length(struct ptx_span span) {
    return span.start ? (size_t)(span.end - span.start) : 0;
}

static inline struct ptx_span rl_span_of(const char *text) {
    return (struct ptx_span){text, text + strlen(text)};
}

static inline bool rl_spans_equal(struct ptx_span a, struct ptx_span b) {
    size_t length = rl_span_length(a);
    return length == rl_span_length(b) && (length == 0 || memcmp(a.start, b.start, length) == 0);
}

static inline bool rl_span_is(struct ptx_span span, const char *text) {
    return rl_spans_equal(span, rl_span_of(text));
}

static inline bool rl_span_begins(struct ptx_span span, const char *prefix) {
    return rl_span_length(span) >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

/* A key for a map. Two texts can be made to share one, so whoever finds an entry compares the texts. */
static inline uint64_t rl_span_hash(struct ptx_span span) {
    uint64_t hash = 0;
    for (const char *at = span.start; at != span.end; at++) hash = rl_mix(hash, (unsigned char)*at);
    return hash;
}

/* `words` are separated by single spaces. */
bool rl_span_among(struct ptx_span span, const char *words);
/* False unless the text is an integer of PTX, in any base, that fits. */
bool rl_span_integer(struct ptx_span span, uint64_t *out);
/* Reads decimal digits, and moves the span's start past them. Saturates at a billion. */
uint32_t rl_span_take_digits(struct ptx_span *span);

enum ptx_token_kind {
    PTX_TOKEN_END,
    PTX_TOKEN_NAME,   /* ld, %r1, $L__BB0_1 */
    PTX_TOKEN_DOTTED, /* .entry, .shared::cta */
    PTX_TOKEN_NUMBER,
    PTX_TOKEN_STRING,
    PTX_TOKEN_MARK, /* one character of punctuation */
    PTX_TOKEN_BAD,  /* a character that PTX lacks, or a comment or string with no end; nothing follows it */
};

/* It stands at a token that has not been taken yet. Copy it to look ahead. */
struct ptx_scanner {
    enum ptx_token_kind kind;
    struct ptx_span token;
    const char *taken; /* the end of the token before */
    const char *end;
};

struct ptx_scanner rl_scan(struct ptx_span text);
struct ptx_span rl_take(struct ptx_scanner *in);

static inline bool rl_at_end(const struct ptx_scanner *in) {
    return in->kind == PTX_TOKEN_END || in->kind == PTX_TOKEN_BAD;
}

static inline bool rl_at_mark(const struct ptx_scanner *in, char mark) {
    return in->kind == PTX_TOKEN_MARK && *in->token.start == mark;
}

/* These take the next token only if it is the one given. */
static inline bool rl_accept_mark(struct ptx_scanner *in, char mark) {
    return rl_at_mark(in, mark) && rl_take(in).start;
}

static inline bool rl_accept(struct ptx_scanner *in, const char *text) {
    return rl_span_is(in->token, text) && rl_take(in).start;
}

/* The text from `start`, where a token began, to the end of the last token taken. Empty if none was taken since. */
static inline struct ptx_span rl_taken_since(const struct ptx_scanner *in, const char *start) {
    return (struct ptx_span){start, MAX(start, in->taken)};
}

/* Takes a name or dotted word together with the dotted words that touch it, as in "ld.global.u32" and "%tid.x". */
struct ptx_span rl_take_joined(struct ptx_scanner *in);
/* Moves to the first of the marks in `stops` that lies outside brackets. False if the statement has none. */
bool rl_skip_to(struct ptx_scanner *in, const char *stops);
/* Takes an opening brace and everything up to its partner, far faster than token by token. */
bool rl_skip_braces(struct ptx_scanner *in);

#endif
