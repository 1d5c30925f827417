/* Cuts the preprocessor's output into tokens, and follows its line markers. */
#include "cpu/tokens.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word_part(char c) {
    return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$' || (c & 128);
}

static const char *end_of_quoted(const char *at) {
    char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++)
        if (*at == '\\' && at[1]) at++;
    return at + (*at == quote);
}

/* `quote` is the first of R"delimiter( ... )delimiter". */
static const char *end_of_raw_string(const char *quote) {
    size_t length = strcspn(quote + 1, "(");
    const char *at = quote + 1 + length;
    while ((at = strchr(at, ')'))) {
        at++;
        if (!strncmp(at, quote + 1, length) && at[length] == '"') return at + length + 1;
    }
    return quote + strlen(quote);
}

static const char *end_of_token(const char *start) {
    if (*start == '"' || *start == '\'') return end_of_quoted(start);
    if (!is_word_part(*start)) return start + 1;
    const char *at = start;
    while (is_word_part(*at) || (is_digit(*start) && (*at == '.' || (*at == '\'' && is_word_part(at[1]))))) at++;
    bool raw = *at == '"' && at[-1] == 'R' && at - start <= 3 && strchr("RuUL", *start);
    return raw ? end_of_raw_string(at) : at;
}

char *rl_token_file(const struct cxx_token *token) {
    const char *from = token->file + 1, *end = end_of_quoted(token->file) - 1;
    char *path = rl_allocate((size_t)(end - token->file) + 1, 1), *to = path;
    while (path && from < end) {
        char c = *from++;
        if (c == '\\' && is_digit(*from)) {
            c = 0;
            for (int digits = 0; digits < 3 && is_digit(*from); digits++) c = (char)(c * 8 + *from++ - '0');
        } else if (c == '\\') {
            c = *from++;
            if (c == 'n' || c == 't') c = c == 'n' ? '\n' : '\t';
        }
        *to++ = c;
    }
    return path;
}

/* A marker reads: # line "file" flags. Flag 1 enters the file, and 3 says that it is the system's. */
static reel_status follow_marker(const char *marker, struct cxx_token *place, struct tokens *tokens) {
    char *rest;
    place->line = (unsigned)strtoul(marker + 2, &rest, 10) - 1;
    if (strncmp(rest, " \"", 2) != 0) return REEL_OK;
    place->file = rest + 1;
    const char *flags = end_of_quoted(place->file);
    place->in_system_header = memchr(flags, '3', strcspn(flags, "\n")) != NULL;
    if (strncmp(flags, " 1", 2) != 0 || place->file[1] == '<') return REEL_OK;
    TRY(RESERVE(tokens->included, tokens->included.count + 1));
    char *path = rl_token_file(place);
    return path ? PUSH(tokens->included, path) : REEL_OUT_OF_MEMORY;
}

reel_status rl_tokens_read(const char *text, struct tokens *out) {
    *out = (struct tokens){0};
    struct cxx_token place = {.start = text, .file = "\"\"", .line = 1};
    TRY(PUSH(out->all, place));
    const char *at = text;
    while (*at) {
        const char *end = at + 1;
        bool directive = *at == '#' && (at == text || at[-1] == '\n');
        if (directive && at[1] == ' ' && is_digit(at[2])) {
            TRY(follow_marker(at, &place, out));
            end = at + strcspn(at, "\n");
        } else if ((unsigned char)*at > ' ') {
            end = directive ? at + strcspn(at, "\n") : end_of_token(at);
            place.start = at;
            place.length = (unsigned)(end - at);
            TRY(PUSH(out->all, place));
        }
        for (; at < end; at++) place.line += *at == '\n';
    }
    place.start = at;
    place.length = 0;
    return PUSH(out->all, place);
}

void rl_tokens_free(struct tokens *tokens) {
    for (size_t i = 0; i < tokens->included.count; i++) free(tokens->included.items[i]);
    free(tokens->included.items);
    free(tokens->all.items);
}

const struct cxx_token *rl_token_closer(const struct cxx_token *open) {
    const struct cxx_token *token = open;
    for (size_t depth = 0; token->length; token++) {
        if (rl_token_among(token, "([{")) depth++;
        if (rl_token_among(token, ")]}") && --depth == 0) break;
    }
    return token;
}

const struct cxx_token *rl_token_opener(const struct cxx_token *token) {
    if (!token->length) return token;
    for (size_t depth = 0; (--token)->length;) {
        if (rl_token_among(token, ")]}")) depth++;
        if (rl_token_among(token, "([{") && depth-- == 0) break;
    }
    return token;
}

static bool takes_arguments(const struct cxx_token *token) {
    static const char *const words[] = {"__attribute__", "__launch_bounds__", "alignas", "decltype", "sizeof"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (rl_token_is(token, words[i])) return rl_token_is(token + 1, "(");
    return false;
}

const struct cxx_token *rl_token_next_of(const struct cxx_token *token, const char *stops) {
    for (; token->length && !rl_token_among(token, stops); token++) {
        if (takes_arguments(token)) token++;
        if (rl_token_among(token, "([{")) token = rl_token_closer(token);
        if (!token->length) break;
    }
    return token;
}

const struct cxx_token *rl_declared_name(const struct cxx_token *specifier) {
    static const char stops[] = "<>[({,=;)";
    const struct cxx_token *end = rl_token_next_of(specifier + 1, stops);
    for (int depth = 0; rl_token_is(end, "<") || (depth > 0 && rl_token_is(end, ">"));) {
        depth += rl_token_is(end, "<") ? 1 : -1;
        end = rl_token_next_of(end + 1, depth ? "<>;)" : stops);
    }
    if (!rl_token_among(end, "[,=;)")) return NULL;
    const struct cxx_token *name = end - 1;
    while (name > specifier && rl_token_is(name, ")")) name = rl_token_opener(name) - 2; /* an attribute */
    return name > specifier && is_word_part(*name->start) ? name : NULL;
}

const struct cxx_token *rl_next_declared_name(const struct cxx_token *name) {
    const struct cxx_token *end = rl_token_next_of(name, ",;)");
    return rl_token_is(end, ",") ? rl_declared_name(end) : NULL;
}
