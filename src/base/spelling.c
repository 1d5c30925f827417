/* A normal spelling is a list of tokens, each followed by a space. A type of integer is one token, a constant is in
 * decimal, and qualifiers follow their type. */
#include "base/spelling.h"

#include "base/text.h"

#define WORD_PARTS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"

enum { DEEPEST = 64, CONST = 1, VOLATILE = 2 };

struct spelling_token {
    const char *start;
    size_t length;
};

struct speller {
    const char *next;
    struct text out;
    size_t depth;
    unsigned char qualifiers[DEEPEST]; /* of the type that is being read at each depth */
};

static struct spelling_token peek(const char *next) {
    next += strspn(next, " \t\n");
    size_t length = strspn(next, WORD_PARTS);
    if (next[0] == '\'' && next[1] && next[2] == '\'') length = 3;
    if (!length && *next) length = strncmp(next, "::", 2) ? 1 : 2;
    return (struct spelling_token){next, length};
}

static const char *end_of(struct spelling_token token) {
    return token.start + token.length;
}

static bool is(struct spelling_token token, const char *text) {
    return token.length == strlen(text) && !strncmp(token.start, text, token.length);
}

static bool is_number(struct spelling_token token) {
    return *token.start >= '0' && *token.start <= '9';
}

/* strtoull would read "0b11" as 0. */
static unsigned long long value_of(struct spelling_token number) {
    bool is_binary = number.start[0] == '0' && (number.start[1] == 'b' || number.start[1] == 'B');
    return is_binary ? strtoull(number.start + 2, NULL, 2) : strtoull(number.start, NULL, 0);
}

/* "int64" is long under nvcc and long long under NVRTC, so it matches both. */
static const char *meaning_of(struct spelling_token token) {
    // clang-format off
    static const char *const aliases[][2] = {
        {"int8_t", "signed-char"},   {"uint8_t", "unsigned-char"}, {"int16_t", "short"},  {"uint16_t", "unsigned-short"},
        {"int32_t", "int"},          {"uint32_t", "unsigned-int"}, {"int64_t", "int64"},  {"uint64_t", "unsigned-int64"},
        {"ushort", "unsigned-short"}, {"uint", "unsigned-int"},    {"ulong", "unsigned-long"},
        {"size_t", "unsigned-long"}, {"ptrdiff_t", "long"},        {"true", "1"},         {"false", "0"},
        {"half", "__half"},          {"half2", "__half2"},
        {"nv_bfloat16", "__nv_bfloat16"}, {"nv_bfloat162", "__nv_bfloat162"},
        {"cuComplex", "float2"},     {"cuFloatComplex", "float2"}, {"cuDoubleComplex", "double2"}};
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (is(token, aliases[i][0])) return aliases[i][1];
    return NULL;
}

/* Takes words such as "long unsigned int". False if none stands here. */
static bool spell_integer_type(struct speller *speller) {
    const char *sign = "", *size = "int", *first = speller->next;
    for (struct spelling_token word;; speller->next = end_of(word)) {
        word = peek(speller->next);
        if (is(word, "signed") || is(word, "unsigned"))
            sign = is(word, "signed") ? "signed-" : "unsigned-";
        else if (is(word, "char") || is(word, "short"))
            size = is(word, "char") ? "char" : "short";
        else if (is(word, "long"))
            size = strcmp(size, "long") ? "long" : "long-long";
        else if (!is(word, "int"))
            break;
    }
    if (speller->next == first) return false;
    rl_text_print(&speller->out, "%s%s ", *sign == 's' && strcmp(size, "char") != 0 ? "" : sign, size);
    return true;
}

static bool begins_argument(const struct speller *speller) {
    size_t count = speller->out.bytes.count;
    return count < 2 || strchr("<,", speller->out.bytes.items[count - 2]);
}

static void spell_sign(struct speller *speller, struct spelling_token sign) {
    unsigned char *qualifiers = &speller->qualifiers[speller->depth % DEEPEST];
    if (begins_argument(speller) && (is(sign, "&") || is(sign, "::"))) return;
    if (begins_argument(speller) && is(sign, "(") && !is_number(peek(speller->next))) { /* the cast in "(Mode)1" */
        speller->next += strcspn(speller->next, ")");
        speller->next += *speller->next != '\0';
        return;
    }
    if (strchr("*&,>", *sign.start)) {
        rl_text_print(&speller->out, "%s%s", *qualifiers & CONST ? "const " : "",
                      *qualifiers & VOLATILE ? "volatile " : "");
        *qualifiers = 0;
    }
    speller->depth += (size_t)(is(sign, "<") - is(sign, ">"));
    rl_text_print(&speller->out, "%.*s ", (int)sign.length, sign.start);
}

static void spell_token(struct speller *speller, struct spelling_token token) {
    struct spelling_token second = peek(end_of(token));
    if (is(token, "std") && is(second, "::") && meaning_of(peek(end_of(second)))) token = peek(end_of(second));
    speller->next = end_of(token);
    if (is(token, "const") || is(token, "volatile"))
        speller->qualifiers[speller->depth % DEEPEST] |= is(token, "const") ? CONST : VOLATILE;
    else if (meaning_of(token))
        rl_text_print(&speller->out, "%s ", meaning_of(token));
    else if (is_number(token))
        rl_text_print(&speller->out, "%llu ", value_of(token));
    else if (*token.start == '\'' && token.length == 3)
        rl_text_print(&speller->out, "%d ", token.start[1]);
    else if (strchr(WORD_PARTS, *token.start))
        rl_text_print(&speller->out, "%.*s ", (int)token.length, token.start);
    else
        spell_sign(speller, token);
}

char *rl_normal_spelling(const char *name) {
    struct speller speller = {.next = name};
    char *spelling;
    while (peek(speller.next).length)
        if (!spell_integer_type(&speller)) spell_token(&speller, peek(speller.next));
    return rl_text_finish(&speller.out, &spelling) == REEL_OK ? spelling : NULL;
}

static struct spelling_token first_of(const char *spelling) {
    return (struct spelling_token){spelling, strcspn(spelling, " ")};
}

static bool tokens_match(struct spelling_token wanted, struct spelling_token token) {
    if (is(wanted, "int64")) return is(token, "long") || is(token, "long-long");
    if (is(wanted, "unsigned-int64")) return is(token, "unsigned-long") || is(token, "unsigned-long-long");
    return wanted.length == token.length && !strncmp(wanted.start, token.start, token.length);
}

bool rl_spellings_match(const char *wanted, const char *name, bool may_omit) {
    bool is_inside_name = false;
    while (*wanted && *name) {
        struct spelling_token asked = first_of(wanted), found = first_of(name);
        name = end_of(found) + 1;
        bool is_scope = is(first_of(name), "::");
        if (tokens_match(asked, found) && is_scope == is(first_of(end_of(asked) + 1), "::")) {
            wanted = end_of(asked) + 1;
            is_inside_name = is(asked, "::");
        } else if (may_omit && is_scope && !is_inside_name) {
            name += strlen(":: ");
        } else {
            return false;
        }
    }
    return !*wanted && !*name;
}
