/* Finds a program's kernels and variables by the names that people write. */
#include "ir/kernel.h"

#include "base/demangle.h"
#include "base/spelling.h"
#include "base/text.h"

enum { NAMES_IN_A_MESSAGE = 32 };

enum likeness { UNLIKE, SAME_LAST_PART, SAME_BUT_FOR_ARGUMENTS, SAME_NAME, SAME_SYMBOL };

/* Whether `name` begins with `wanted`, spaces aside. Gives the rest. */
static const char *after_prefix(const char *name, const char *wanted) {
    for (;; name++, wanted++) {
        name += strspn(name, " ");
        wanted += strspn(wanted, " ");
        if (!*wanted) return name;
        if (*name != *wanted) return NULL;
    }
}

static enum likeness liken(const char *wanted, const char *symbol, const char *name) {
    if (!strcmp(wanted, symbol)) return SAME_SYMBOL;
    const char *rest = after_prefix(name, wanted), *arguments = name + strcspn(name, "<");
    if (rest && (!*rest || *rest == '<')) return *rest ? SAME_BUT_FOR_ARGUMENTS : SAME_NAME;
    for (const char *part = name; (part = strstr(part, "::")) && part < arguments;) {
        rest = after_prefix(part += 2, wanted);
        if (rest && (!*rest || *rest == '<')) return SAME_LAST_PART;
    }
    return UNLIKE;
}

/* The kernels or the variables of a program. */
struct symbols {
    const struct program *program;
    const char *title;
    bool of_kernels;
};

static size_t name_count(struct symbols names) {
    return names.of_kernels ? names.program->kernel_count : names.program->variable_count;
}

static const char *name_at(struct symbols names, size_t index, const char **out_symbol) {
    const struct program *program = names.program;
    *out_symbol = names.of_kernels ? program->kernels[index]->symbol : program->variables[index].symbol;
    return names.of_kernels ? program->kernels[index]->name : program->variables[index].name;
}

char *rl_readable_name(const char *name, const char *symbol) {
    if (strchr(name, '<')) return rl_copy_text(name, strlen(name));
    char *instance = rl_instance_name(symbol);
    if (!instance || strchr(instance, '<')) return instance;
    free(instance);
    return rl_copy_text(name, strlen(name));
}

/* Only its symbol tells apart an overload, or an instance whose arguments have no names. */
static void list_name(struct text *list, const char *name, const char *symbol, bool with_symbol) {
    char *readable = rl_readable_name(name, symbol);
    rl_text_print(list, "%s%s", list->bytes.count ? ", " : "", readable ? readable : name);
    if (with_symbol && strcmp(name, symbol) != 0) rl_text_print(list, " (%s)", symbol);
    free(readable);
}

static reel_status no_single_match(struct symbols names, const char *wanted, size_t matches) {
    const char *kind = names.of_kernels ? "kernel" : "variable", *symbol;
    struct text list = {0};
    for (size_t i = 0; i < MIN(name_count(names), (size_t)NAMES_IN_A_MESSAGE); i++) {
        const char *name = name_at(names, i, &symbol);
        list_name(&list, name, symbol, matches || strchr(wanted, '<'));
    }
    if (name_count(names) > NAMES_IN_A_MESSAGE)
        rl_text_print(&list, " and %zu more", name_count(names) - NAMES_IN_A_MESSAGE);
    const char *all = list.bytes.count ? list.bytes.items : "none";
    if (matches)
        rl_set_cause("\"%s\" is ambiguous: it fits %zu %ss of %s, which has %s", wanted, matches, kind, names.title,
                     all);
    else
        rl_set_cause("%s has no %s \"%s\"; it has %s", names.title, kind, wanted, all);
    free(list.bytes.items);
    return REEL_NOT_FOUND;
}

static reel_status liken_instance(const char *spelling, const char *symbol, enum likeness *out) {
    char *instance = rl_instance_name(symbol), *name = instance ? rl_normal_spelling(instance) : NULL;
    free(instance);
    if (!name) return FAIL(REEL_OUT_OF_MEMORY, "the host has no memory for a name");
    *out = rl_spellings_match(spelling, name, false)  ? SAME_NAME
           : rl_spellings_match(spelling, name, true) ? SAME_LAST_PART
                                                      : UNLIKE;
    free(name);
    return REEL_OK;
}

/* Goes by the template arguments that the symbols hold. A kernel that was listed twice is still one. */
static reel_status find_instance(struct symbols names, const char *wanted, size_t *out) {
    enum likeness best = SAME_LAST_PART, likeness = UNLIKE;
    size_t matches = 0;
    const char *symbol, *found = "";
    char *spelling = rl_normal_spelling(wanted);
    reel_status status = spelling ? REEL_OK : REEL_OUT_OF_MEMORY;
    for (size_t i = 0; i < name_count(names) && status == REEL_OK; i++) {
        name_at(names, i, &symbol);
        status = liken_instance(spelling, symbol, &likeness);
        if (likeness < best || !strcmp(symbol, found)) continue;
        matches = likeness == best ? matches + 1 : 1;
        best = likeness;
        found = symbol;
        *out = i;
    }
    free(spelling);
    return status != REEL_OK || matches == 1 ? status : no_single_match(names, wanted, matches);
}

static reel_status find_name(struct symbols names, const char *wanted, size_t *out) {
    enum likeness best = SAME_LAST_PART;
    size_t matches = 0;
    for (size_t i = 0; i < name_count(names); i++) {
        const char *symbol, *name = name_at(names, i, &symbol);
        enum likeness likeness = liken(wanted, symbol, name);
        if (likeness < best) continue;
        matches = likeness == best ? matches + 1 : 1;
        best = likeness;
        *out = i;
    }
    if (!matches && strchr(wanted, '<')) return find_instance(names, wanted, out);
    return matches == 1 ? REEL_OK : no_single_match(names, wanted, matches);
}

reel_status rl_find_kernel(const struct program *program, const char *title, const char *name, size_t *out) {
    return find_name((struct symbols){program, title, true}, name, out);
}

reel_status rl_find_variable(const struct program *program, const char *title, const char *name, size_t *out) {
    return find_name((struct symbols){program, title, false}, name, out);
}
