/* Finds a program's kernels and variables by the names that people write. */
#include "ir/kernel.h"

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

static reel_status no_single_match(struct symbols names, const char *wanted, size_t matches) {
    const char *kind = names.of_kernels ? "kernel" : "variable", *symbol;
    /* Only its symbol tells apart an overload, or an instance of a template that was not listed. */
    bool with_symbols = matches || strchr(wanted, '<');
    struct text list = {0};
    for (size_t i = 0; i < MIN(name_count(names), (size_t)NAMES_IN_A_MESSAGE); i++) {
        const char *name = name_at(names, i, &symbol);
        rl_text_print(&list, "%s%s", i ? ", " : "", name);
        if (with_symbols && strcmp(name, symbol) != 0) rl_text_print(&list, " (%s)", symbol);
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
    return matches == 1 ? REEL_OK : no_single_match(names, wanted, matches);
}

reel_status rl_find_kernel(const struct program *program, const char *title, const char *name, size_t *out) {
    return find_name((struct symbols){program, title, true}, name, out);
}

reel_status rl_find_variable(const struct program *program, const char *title, const char *name, size_t *out) {
    return find_name((struct symbols){program, title, false}, name, out);
}
