/* Kernels use volatile memory in two ways that need other threads to run meanwhile: a loop polls it, or the lanes of a
 * warp combine its elements with no barrier, as in `s[t] += s[t + 16]`. Both are found by the variable's name. Taking
 * other code for one of them only costs time. */
#include "cpu/volatiles.h"

struct volatile_name {
    const struct cxx_token *name, *scope_end;
};

struct volatile_finder {
    struct edits *edits;
    ARRAY(struct volatile_name) names;
};

static const struct cxx_token *end_of_statement(const struct cxx_token *first) {
    const struct cxx_token *end = rl_token_next_of(first, "{;");
    return rl_token_is(end, "{") ? rl_token_closer(end) : end;
}

/* A parameter's scope goes on through the function's body. */
static const struct cxx_token *end_of_scope(const struct cxx_token *keyword, const struct cxx_token *opener) {
    if (!opener->length) return rl_token_next_of(keyword, "");
    return rl_token_is(opener, "(") ? end_of_statement(opener) : rl_token_closer(opener);
}

static void add_names(struct volatile_finder *finder, const struct cxx_token *keyword) {
    const struct cxx_token *name = rl_declared_name(keyword);
    if (!name) return;
    const struct cxx_token *opener = rl_token_opener(keyword), *scope_end = end_of_scope(keyword, opener);
    for (; name; name = rl_token_is(opener, "(") ? NULL : rl_next_declared_name(name))
        if (PUSH(finder->names, (struct volatile_name){name, scope_end}) != REEL_OK) finder->edits->pool.failed = true;
}

/* A member is used outside the braces that declare it. */
static bool is_volatile(const struct volatile_finder *finder, const struct cxx_token *token) {
    for (size_t i = 0; i < finder->names.count; i++) {
        struct volatile_name known = finder->names.items[i];
        bool in_scope = known.name < token && (token < known.scope_end || rl_token_among(token - 1, ".>"));
        if (in_scope && rl_tokens_equal(known.name, token)) return true;
    }
    return false;
}

/* The "=" of the assignment operator that begins here, or NULL. */
static const struct cxx_token *assignment_at(const struct cxx_token *token) {
    if (rl_token_among(token, "+-*/&|^")) token++;
    return rl_token_is(token, "=") && !rl_token_compares(token) ? token : NULL;
}

/* ---- Loops ---- */

static bool uses_volatile(const struct volatile_finder *finder, const struct cxx_token *first,
                          const struct cxx_token *end) {
    for (; first < end; first++)
        if (rl_token_is(first, "volatile") || is_volatile(finder, first)) return true;
    return false;
}

/* Nothing can be put before a declaration, and one has an "=" outside brackets. */
static bool may_declare(const struct cxx_token *open) {
    const struct cxx_token *token = open;
    do token = rl_token_next_of(token + 1, "=)");
    while (rl_token_compares(token));
    return !rl_token_is(token, ")");
}

/* For `while (...)`, `do { ... } while (...)`, and a `for (...;)` with nothing to do between its rounds. */
static void translate_loop(struct volatile_finder *finder, const struct cxx_token *keyword) {
    const struct cxx_token *open = keyword + 1, *close = rl_token_closer(open), *first = keyword;
    if (!close->length) return;
    const struct cxx_token *block = rl_token_is(keyword - 1, "}") ? rl_token_opener(keyword - 1) : keyword;
    if (block->length && rl_token_is(block - 1, "do")) first = block;
    if (!uses_volatile(finder, first, end_of_statement(close + 1))) return;
    if (rl_token_is(close - 1, ";"))
        rl_text_print(rl_after(finder->edits, close - 1), "::__reel::note_poll()");
    else if (rl_token_is(keyword, "while") && !may_declare(open))
        rl_text_print(rl_after(finder->edits, open), "::__reel::note_poll(), ");
}

/* ---- Assignments ---- */

static const struct cxx_token *after_subscripts(const struct cxx_token *name) {
    const struct cxx_token *token = name + 1;
    while (rl_token_is(token, "[") && rl_token_closer(token)->length) token = rl_token_closer(token) + 1;
    return token;
}

static bool is_other_element(const struct cxx_token *target, const struct cxx_token *token) {
    if (!rl_tokens_equal(target, token) || !rl_token_is(token + 1, "[")) return false;
    for (const struct cxx_token *end = after_subscripts(target); target < end; target++, token++)
        if (!rl_tokens_equal(target, token)) return true;
    return false;
}

/* Only a whole statement, where it is plain what the right side is. Since C++17, the right side comes first. */
static void translate_assignment(struct volatile_finder *finder, const struct cxx_token *target) {
    const struct cxx_token *equals = assignment_at(after_subscripts(target));
    bool begins_statement = rl_token_among(target - 1, ";{})") || rl_token_is(target - 1, "else");
    if (!equals || !begins_statement || rl_token_is(equals + 1, "{")) return;
    const struct cxx_token *end = rl_token_next_of(equals, ";,)}"), *source = equals + 1;
    while (source < end && !is_other_element(target, source)) source++;
    if (source == end || !rl_token_is(end, ";")) return;
    rl_text_print(rl_after(finder->edits, target + 1), "(::__reel::store_in_step(), ");
    rl_text_print(rl_after(finder->edits, rl_token_closer(target + 1) - 1), ")");
    rl_text_print(rl_after(finder->edits, equals), " (::__reel::converge(), ");
    rl_text_print(rl_after(finder->edits, end - 1), ")");
}

void rl_translate_volatiles(struct edits *edits, const struct tokens *tokens) {
    struct volatile_finder finder = {.edits = edits};
    for (const struct cxx_token *token = tokens->all.items + 1; token->length; token++)
        if (!token->in_system_header && rl_token_is(token, "volatile")) add_names(&finder, token);
    for (const struct cxx_token *token = tokens->all.items + 1; token->length; token++) {
        if (token->in_system_header) continue;
        if ((rl_token_is(token, "while") || rl_token_is(token, "for")) && rl_token_is(token + 1, "("))
            translate_loop(&finder, token);
        else if (rl_token_is(token + 1, "[") && is_volatile(&finder, token))
            translate_assignment(&finder, token);
    }
    free(finder.names.items);
}
