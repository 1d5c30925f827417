/* The names of compilers' own tables. A table missing here only costs overlap, but a user's variable taken for one
 * would lose its ordering, so every pattern is a reserved name or a library's. */
#include "image/tables.h"

#include <string.h>

/* Many symbols of a cubin may share one very long name, so no name is read further than this. */
enum { MOST_BYTES_READ = 512 };

static bool skip(const char **name, const char *prefix) {
    if (strncmp(*name, prefix, strlen(prefix)) != 0) return false;
    *name += strlen(prefix);
    return true;
}

static bool skip_any(const char **name, const char *const *prefixes) {
    while (*prefixes && !skip(name, *prefixes)) prefixes++;
    return *prefixes != NULL;
}

/* Reads at most nine digits, and gives 0 if there are none. */
static size_t take_number(const char **name) {
    size_t value = 0;
    for (int i = 0; i < 9 && **name >= '0' && **name <= '9'; i++) value = value * 10 + (size_t)(*(*name)++ - '0');
    return value;
}

static bool is_reserved(const char *name) {
    static const char *const prefixes[] = {
        "$str$", "_$_str", "__cudart_", "__const_$_", "__PRETTY_FUNCTION__", "__func__", "_ZTV", "__reel_listed_", NULL,
    };
    return strcmp(name, "$str") == 0 || skip_any(&name, prefixes);
}

/* All but the first are Triton's. */
static bool is_numbered(const char *name) {
    static const char *const prefixes[] = {
        "__unnamed_", "printfFormat_", "printfPrefix_", "assertMessage_", "assertFile_", "assertFunc_", NULL,
    };
    if (!skip_any(&name, prefixes) || !*name) return false;
    take_number(&name);
    return !*name;
}

static bool is_in_toolkit_namespace(const char *name) {
    static const char *const namespaces[] = {"4cuda3std", "4cuda3ptx", "3cub", "6thrust", "18cooperative_groups", NULL};
    if (!skip(&name, "_ZNK") && !skip(&name, "_ZN")) return false;
    /* nvcc puts what has internal linkage in a namespace of its own. */
    const char *outer = name;
    size_t length = take_number(&outer);
    bool is_internal = strncmp(outer, "_INTERNAL_", strlen("_INTERNAL_")) == 0;
    if (is_internal && length <= strnlen(outer, MOST_BYTES_READ)) name = outer + length;
    return skip_any(&name, namespaces);
}

bool rl_is_compiler_table(const char *name, bool one_byte) {
    return is_reserved(name) || is_numbered(name) || (one_byte && is_in_toolkit_namespace(name));
}
