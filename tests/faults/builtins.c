/* Writes the text that the library takes for the PTX of its own kernels. */
#include "builtins.h"

#include "support/test.h"

extern const char __real_rl_builtin_ptx[];
char __wrap_rl_builtin_ptx[1 << 20];

void use_whole_builtins(void) {
    size_t size = strlen(__real_rl_builtin_ptx) + 1;
    CHECK(size <= sizeof __wrap_rl_builtin_ptx);
    memcpy(__wrap_rl_builtin_ptx, __real_rl_builtin_ptx, size);
}

static const char *after_braces(const char *text) {
    size_t depth = 0;
    do {
        CHECK(*text);
        depth += *text == '{';
        depth -= *text++ == '}';
    } while (depth);
    return text;
}

void use_empty_builtins(void) {
    const char *from = __real_rl_builtin_ptx;
    char *to = __wrap_rl_builtin_ptx;
    CHECK(strlen(from) < sizeof __wrap_rl_builtin_ptx);
    for (const char *body; (body = strstr(from, "\n{")); from = after_braces(body + 1))
        to = stpcpy(mempcpy(to, from, (size_t)(body - from)), "\n{\nret;\n}");
    memcpy(to, from, strlen(from) + 1);
}
