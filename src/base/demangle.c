/* Reads the name at the start of a symbol of the Itanium C++ ABI. A kernel is never a member of a class, so the plain
 * name ends at the first template argument. */
#include "base/demangle.h"

#include "base/text.h"

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Takes a length and that many characters, as in "5scale". */
static bool take_word(const char **next, const char **word, size_t *length) {
    if (**next < '1' || **next > '9') return false;
    char *end;
    *length = strtoul(*next, &end, 10);
    if (*length > strlen(end)) return false;
    *word = end;
    *next = end + *length;
    return true;
}

/* With separate compilation, nvcc puts "__nv_static_<length>_<the file's name of that length>_" before a symbol. */
static const char *without_file_prefix(const char *symbol) {
    if (!starts_with(symbol, "__nv_static_")) return symbol;
    const char *next = symbol + strlen("__nv_static_"), *word;
    size_t length;
    return take_word(&next, &word, &length) && strlen(next) > 2 ? next + 2 : symbol;
}

/* Takes one part of a qualified name, and adds it to the name that begins at `start`. */
static bool read_part(const char **next, struct text *name, size_t start) {
    const char *word;
    size_t length;
    *next += **next == 'L'; /* internal linkage */
    if (!take_word(next, &word, &length)) return false;
    if (!starts_with(word, "_GLOBAL__N") && !starts_with(word, "_INTERNAL")) {
        if (name->bytes.count > start) rl_text_add(name, "::", 2);
        rl_text_add(name, word, length);
    }
    while (**next == 'B') { /* an ABI tag */
        ++*next;
        if (!take_word(next, &word, &length)) return false;
    }
    return true;
}

static bool read_name(const char *next, struct text *name) {
    if (!starts_with(next, "_Z")) return false;
    next += 2;
    bool nested = *next == 'N';
    next += nested;
    do {
        if (!read_part(&next, name, 0)) return false;
    } while (nested && *next != 'E' && *next != 'I');
    return name->bytes.count > 0 || name->failed;
}

char *rl_plain_name(const char *symbol) {
    struct text name = {0};
    if (!read_name(without_file_prefix(symbol), &name)) {
        free(name.bytes.items);
        return rl_copy_text(symbol, strlen(symbol));
    }
    char *plain;
    return rl_text_finish(&name, &plain) == REEL_OK ? plain : NULL;
}

/* ---- Template arguments ---- */

/* A symbol may refer back to each name and compound type that it has had, so a short one can stand for a vast text. */
enum { DEEPEST = 64, LONGEST_NAME = 1 << 16, MOST_REMEMBERED_BYTES = 1 << 22 };

struct demangler {
    const char *next;
    struct text name;
    struct text remembered; /* what the symbol may refer back to, each with a NUL */
    ARRAY(size_t) starts;   /* in `remembered` */
    int depth;
};

static bool read_type(struct demangler *in);
static bool read_arguments(struct demangler *in, size_t start);

static bool accept(struct demangler *in, const char *code) {
    if (!starts_with(in->next, code)) return false;
    in->next += strlen(code);
    return true;
}

static bool print(struct demangler *in, const char *text) {
    rl_text_add(&in->name, text, strlen(text));
    return !in->name.failed && in->name.bytes.count < LONGEST_NAME;
}

/* Remembers what was printed from `start` on. */
static bool remember(struct demangler *in, size_t start) {
    if (!print(in, "")) return false;
    if (PUSH(in->starts, in->remembered.bytes.count) != REEL_OK) in->remembered.failed = true;
    rl_text_add(&in->remembered, in->name.bytes.items + start, in->name.bytes.count - start);
    rl_text_add(&in->remembered, "", 1);
    return !in->remembered.failed && in->remembered.bytes.count < MOST_REMEMBERED_BYTES;
}

/* After the S of "S_", "S0_" and so on, which count in base 36. */
static bool read_reference(struct demangler *in) {
    size_t digits = strspn(in->next, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (digits > 4 || in->next[digits] != '_') return false;
    size_t index = digits ? strtoul(in->next, NULL, 36) + 1 : 0;
    in->next += digits + 1;
    return index < in->starts.count && print(in, in->remembered.bytes.items + in->starts.items[index]);
}

/* Each leading part of a name is remembered, and the whole only if it is a type's. */
static bool read_full_name(struct demangler *in, bool is_type) {
    size_t start = in->name.bytes.count;
    bool is_nested = accept(in, "N"), is_new = false, has_more = true;
    if (accept(in, "St")) {
        if (!print(in, "std")) return false;
    } else if (accept(in, "S")) {
        if (!read_reference(in)) return false;
        has_more = is_nested || *in->next == 'I';
    }
    while (has_more) {
        if (is_new && !remember(in, start)) return false;
        bool has_arguments = accept(in, "I");
        if (has_arguments ? !(print(in, "<") && read_arguments(in, in->name.bytes.count) && print(in, ">"))
                          : !read_part(&in->next, &in->name, start))
            return false;
        is_new = true;
        has_more = is_nested ? !accept(in, "E") : !has_arguments && *in->next == 'I';
    }
    return !is_new || !is_type || remember(in, start);
}

static const char *take_builtin_type(struct demangler *in) {
    // clang-format off
    static const char *const types[][2] = {
        {"v", "void"},  {"b", "bool"},           {"c", "char"},      {"a", "signed char"},  {"h", "unsigned char"},
        {"s", "short"}, {"t", "unsigned short"}, {"i", "int"},       {"j", "unsigned int"}, {"l", "long"},
        {"m", "unsigned long"}, {"x", "long long"}, {"y", "unsigned long long"}, {"n", "__int128"},
        {"o", "unsigned __int128"}, {"f", "float"}, {"d", "double"}, {"e", "long double"},  {"g", "__float128"},
        {"w", "wchar_t"}, {"Du", "char8_t"},     {"Ds", "char16_t"}, {"Di", "char32_t"},    {"DF16_", "_Float16"},
        {"Dn", "std::nullptr_t"}};
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (accept(in, types[i][0])) return types[i][1];
    return NULL;
}

static bool read_digits(struct demangler *in) {
    size_t count = strspn(in->next, "0123456789");
    rl_text_add(&in->name, in->next, count);
    in->next += count;
    return count > 0;
}

/* The compiler gives the outer size first, as people do, but before the type. */
static bool read_array(struct demangler *in) {
    const char *size = in->next;
    int digits = (int)MIN(strspn(size, "0123456789"), (size_t)20);
    in->next += digits;
    if (!accept(in, "_") || *in->next == 'A' || !read_type(in)) return false;
    rl_text_print(&in->name, "[%.*s]", digits, size);
    return true;
}

static bool read_compound_type(struct demangler *in) {
    static const char *const marks[][2] = {{"P", "*"},      {"R", "&"},         {"O", "&&"}, {"VK", " const volatile"},
                                           {"K", " const"}, {"V", " volatile"}, {"r", ""}};
    size_t start = in->name.bytes.count;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (accept(in, marks[i][0])) return read_type(in) && print(in, marks[i][1]) && remember(in, start);
    if (accept(in, "A")) return read_array(in) && remember(in, start);
    /* A template's parameter stands only among a function's parameters, which are not shown. */
    if (accept(in, "T")) return (read_digits(in), accept(in, "_")) && remember(in, start);
    return read_full_name(in, true);
}

static bool read_type(struct demangler *in) {
    const char *builtin = take_builtin_type(in);
    if (builtin) return print(in, builtin);
    bool is_read = ++in->depth < DEEPEST && read_compound_type(in);
    in->depth--;
    return is_read;
}

static bool take_back(struct demangler *in, size_t count) {
    in->name.bytes.count = count;
    return print(in, "");
}

/* A function or a variable as an argument. */
static bool read_entity(struct demangler *in) {
    if (!read_full_name(in, false)) return false;
    size_t end = in->name.bytes.count;
    while (!accept(in, "E"))
        if (!read_type(in)) return false;
    return take_back(in, end);
}

/* Only an enumeration's constant shows its type. */
static bool read_constant(struct demangler *in) {
    if (accept(in, "_Z")) return read_entity(in);
    if (accept(in, "b0E") || accept(in, "b1E")) return print(in, in->next[-2] == '1' ? "true" : "false");
    if (!take_builtin_type(in) && !(print(in, "(") && read_type(in) && print(in, ")"))) return false;
    return print(in, accept(in, "n") ? "-" : "") && read_digits(in) && accept(in, "E");
}

static bool read_argument(struct demangler *in) {
    if (accept(in, "XadL_Z")) return print(in, "&") && read_entity(in) && accept(in, "E");
    return accept(in, "L") ? read_constant(in) : read_type(in);
}

/* The list began at `start`. A pack's arguments join it. */
static bool read_arguments(struct demangler *in, size_t start) {
    bool is_read = ++in->depth < DEEPEST;
    while (is_read && !accept(in, "E"))
        is_read = accept(in, "J") ? read_arguments(in, start)
                                  : print(in, in->name.bytes.count > start ? ", " : "") && read_argument(in);
    in->depth--;
    return is_read;
}

char *rl_instance_name(const char *symbol) {
    struct demangler in = {.next = without_file_prefix(symbol)};
    bool is_read = accept(&in, "_Z") && read_full_name(&in, false) && in.name.bytes.count;
    bool lacks_memory = in.name.failed || in.remembered.failed;
    free(in.remembered.bytes.items);
    free(in.starts.items);
    if (is_read && !lacks_memory) return in.name.bytes.items;
    free(in.name.bytes.items);
    return lacks_memory ? NULL : rl_plain_name(symbol);
}
