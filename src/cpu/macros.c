/* The preprocessor cannot set all macros aside, only those that are named. So the guards name every word of the
 * prelude, and each macro of the flags, since the prelude also makes words by pasting. */
#include "cpu/macros.h"

#include "cpu/tokens.h"

#define WORD_PARTS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct prelude_word {
    const char *start;
    int length;
    bool stays; /* the prelude defines it as a macro, or tests whether it is one */
};

struct prelude_words {
    ARRAY(struct prelude_word) all;
};

/* As __VA_ARGS__, __ATOMIC_RELAXED and __has_builtin are, and the operators that are words. */
static bool is_the_compilers(const char *start, size_t length) {
    static const char *const operators[] = {"and", "compl", "defined", "not", "or", "xor"};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (length == strlen(operators[i]) && rl_begins(start, operators[i])) return true;
    if (length < 3 || !rl_begins(start, "__")) return false;
    return (start[2] >= 'A' && start[2] <= 'Z') || rl_begins(start + length - 2, "__") || rl_begins(start, "__has_");
}

static reel_status add_word(struct prelude_words *words, const char *start, size_t length, bool stays) {
    if (!length || (*start >= '0' && *start <= '9') || is_the_compilers(start, length)) return REEL_OK;
    return PUSH(words->all, (struct prelude_word){start, (int)length, stays});
}

static reel_status add_words_of(struct prelude_words *words, const char *text) {
    bool names_macro = false;
    while (*text) {
        size_t length = strspn(text, WORD_PARTS);
        const char *comment_end = rl_begins(text, "/*") ? strstr(text, "*/") : NULL;
        TRY(add_word(words, text, length, names_macro));
        if (length) names_macro = false;
        if (rl_begins(text, "#define ") || rl_begins(text, "#ifdef ") || rl_begins(text, "#ifndef ")) {
            names_macro = true;
            length = strcspn(text, " ");
        }
        text = comment_end ? comment_end : text + MAX(length, (size_t)1);
    }
    return REEL_OK;
}

static int compare_spelling(const struct prelude_word *a, const struct prelude_word *b) {
    return a->length != b->length ? a->length - b->length : memcmp(a->start, b->start, (size_t)a->length);
}

/* Of the same words, one that stays comes first. */
static int compare_words(const void *left, const void *right) {
    const struct prelude_word *a = left, *b = right;
    int by_spelling = compare_spelling(a, b);
    return by_spelling ? by_spelling : b->stays - a->stays;
}

static bool is_hidden(const struct prelude_words *words, size_t index) {
    const struct prelude_word *word = &words->all.items[index];
    return !word->stays && (index == 0 || compare_spelling(word - 1, word) != 0);
}

/* gcc keeps the saved macros in one list, so they are restored from the last to the first. */
static reel_status write_guards(const struct work_folder *folder, const struct prelude_words *words) {
    struct text hide = {0}, restore = {0};
    for (size_t i = 0; i < words->all.count; i++) {
        const struct prelude_word *word = &words->all.items[i];
        if (is_hidden(words, i))
            rl_text_print(&hide, "#pragma push_macro(\"%.*s\")\n#undef %.*s\n", word->length, word->start, word->length,
                          word->start);
    }
    TRY(rl_work_write_text(folder, "reel_hide_macros.h", &hide));
    for (size_t i = words->all.count; i-- > 0;) {
        const struct prelude_word *word = &words->all.items[i];
        if (is_hidden(words, i)) rl_text_print(&restore, "#pragma pop_macro(\"%.*s\")\n", word->length, word->start);
    }
    return rl_work_write_text(folder, "reel_restore_macros.h", &restore);
}

static reel_status list_words(const char *const *prelude, const char *const *flags, struct prelude_words *out) {
    for (; *prelude; prelude += 2) TRY(add_words_of(out, prelude[1]));
    for (; *flags; flags++)
        if (rl_begins(*flags, "-D")) TRY(add_word(out, *flags + 2, strspn(*flags + 2, WORD_PARTS), false));
    if (out->all.count) qsort(out->all.items, out->all.count, sizeof *out->all.items, compare_words);
    return REEL_OK;
}

reel_status rl_write_macro_guards(const struct work_folder *folder, const char *const *prelude,
                                  const char *const *flags) {
    struct prelude_words words = {0};
    reel_status status = list_words(prelude, flags, &words);
    if (status == REEL_OK) status = write_guards(folder, &words);
    free(words.all.items);
    return status;
}
