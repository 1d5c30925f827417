/* The tokens of preprocessed C++. */
#ifndef REEL_CPU_TOKENS_H
#define REEL_CPU_TOKENS_H

#include "base/heap.h"

#include <stdbool.h>

/* A word, a number, a literal, a whole #pragma line, or one character of punctuation. */
struct cxx_token {
    const char *start;
    const char *file; /* in the quotes of a line marker */
    unsigned length, line;
    bool in_system_header;
};

struct tokens {
    ARRAY(struct cxx_token) all; /* begins and ends with an empty token */
    ARRAY(char *) included;      /* the paths of the files that the preprocessor entered */
};

/* The tokens point into `text`. Free them after a failure too. */
reel_status rl_tokens_read(const char *text, struct tokens *out);
void rl_tokens_free(struct tokens *tokens);

static inline bool rl_begins(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

static inline bool rl_token_is(const struct cxx_token *token, const char *text) {
    return token->length && *token->start == *text && !strncmp(token->start, text, token->length) &&
           !text[token->length];
}

/* Whether it is one of these characters of punctuation. */
static inline bool rl_token_among(const struct cxx_token *token, const char *characters) {
    return token->length == 1 && strchr(characters, *token->start);
}

/* Whether it is an "=" of ==, !=, <= or >=. */
static inline bool rl_token_compares(const struct cxx_token *token) {
    return rl_token_is(token, "=") && (rl_token_is(token + 1, "=") || rl_token_among(token - 1, "=!<>"));
}

static inline bool rl_tokens_equal(const struct cxx_token *a, const struct cxx_token *b) {
    return a->length == b->length && !memcmp(a->start, b->start, a->length);
}

/* The bracket that closes `open`, or the last token. */
const struct cxx_token *rl_token_closer(const struct cxx_token *open);
/* The bracket that the token closes or else stands in, or the first token. */
const struct cxx_token *rl_token_opener(const struct cxx_token *token);
/* The next of `stops` outside brackets, attributes and the like, or the last token. */
const struct cxx_token *rl_token_next_of(const struct cxx_token *token, const char *stops);
/* The first variable of the declaration that has this specifier, and the one after `name`; NULL if there is none. */
const struct cxx_token *rl_declared_name(const struct cxx_token *specifier);
const struct cxx_token *rl_next_declared_name(const struct cxx_token *name);
/* The path of the token's file; free() it. NULL when out of memory. */
char *rl_token_file(const struct cxx_token *token);

#endif
