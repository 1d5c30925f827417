/* Finds the C++ compiler, and the flags that suit it. */
#include "cpu/compiler.h"

#include "base/tool.h"
#include "cpu/sanitizer.h"

#include <dlfcn.h>
#include <stdio.h>

/* A setting is one path, which may hold spaces, or else a program and its first arguments. */
static bool locate_setting(const char *setting, struct compiler *compiler) {
    if (rl_tool_locate(setting, compiler->path)) return true;
    if (snprintf(compiler->setting, PATH_MAX, "%s", setting) >= PATH_MAX) return false;
    char *rest;
    const char *program = strtok_r(compiler->setting, " \t", &rest);
    for (size_t i = 0; program && i <= MAX_COMPILER_WORDS; i++) {
        compiler->words[i] = strtok_r(NULL, " \t", &rest);
        if (!compiler->words[i]) return rl_tool_locate(program, compiler->path);
    }
    return false;
}

static bool is_clang(const struct compiler *compiler) {
    char real[PATH_MAX];
    if (compiler->words[0] && strstr(compiler->words[0], "clang")) return true;
    return strstr(strrchr(compiler->path, '/'), "clang") ||
           (realpath(compiler->path, real) && strstr(strrchr(real, '/'), "clang"));
}

/* Sanitized code works only with the run-time library of its own compiler. */
static bool sanitizer_is_clangs(void) {
    if (HAS_TSAN) {
#ifdef __clang__
        return true;
#else
        return false;
#endif
    }
    Dl_info runtime;
    void *function = dlsym(RTLD_DEFAULT, "__asan_init");
    return function && dladdr(function, &runtime) && !strstr(runtime.dli_fname, "libasan");
}

/* See ON_FIBERS for what is switched off. */
static const char *const *sanitizer_flags(const struct compiler *compiler) {
    static const char *const none[] = {NULL};
    static const char *const address[2][4] = {
        {"-fsanitize=address", "-fno-omit-frame-pointer", "--param=asan-use-after-return=0"},
        {"-fsanitize=address", "-fno-omit-frame-pointer", "-fsanitize-address-use-after-return=never"}};
    static const char *const thread[2][4] = {{"-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"},
                                             {"-fsanitize=thread", "-fno-sanitize-thread-func-entry-exit"}};
    if (!HAS_ASAN && !HAS_TSAN) return none;
    bool clang = is_clang(compiler);
    if (clang != sanitizer_is_clangs()) return none;
    return HAS_ASAN ? address[clang] : thread[clang];
}

/* On a GPU, a function that lacks its `return` still returns. g++ has no flag for that alone, but leaves such an end as
 * it is when it traps what is unreachable. */
static const char *const *family_flags(const struct compiler *compiler) {
    static const char *const flags[2][3] = {{"-fsanitize=unreachable", "-fsanitize-undefined-trap-on-error"},
                                            {"-fno-strict-return"}};
    return flags[is_clang(compiler)];
}

static reel_status choose(struct compiler *compiler) {
    static const char *const variables[] = {"REEL_CXX", "CXX"}, *const programs[] = {"c++", "g++", "clang++"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *setting = getenv(variables[i]);
        if (!setting || !*setting) continue;
        if (locate_setting(setting, compiler)) return REEL_OK;
        return FAIL(REEL_UNSUPPORTED,
                    "%s is \"%s\", which is not a program; the CPU device needs a C++ compiler: install g++ or clang++",
                    variables[i], setting);
    }
    if ((HAS_ASAN || HAS_TSAN) && rl_tool_locate(sanitizer_is_clangs() ? "clang++" : "g++", compiler->path))
        return REEL_OK;
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (rl_tool_locate(programs[i], compiler->path)) return REEL_OK;
    return FAIL(REEL_UNSUPPORTED, "the CPU device needs a C++ compiler, and none of c++, g++ and clang++ is on PATH: "
                                  "install g++ or clang++, or name one in REEL_CXX");
}

reel_status rl_compiler_find(struct compiler *out) {
    out->words[0] = NULL;
    TRY(choose(out));
    out->family_flags = family_flags(out);
    out->sanitizer_flags = sanitizer_flags(out);
    return REEL_OK;
}

void rl_compiler_identify(const struct compiler *compiler, struct digester *digester) {
    char wrapped[PATH_MAX];
    rl_tool_identify(compiler->path, digester);
    if (compiler->words[0] && rl_tool_locate(compiler->words[0], wrapped)) rl_tool_identify(wrapped, digester);
    for (const char *const *word = compiler->words; *word; word++) rl_digest_add_text(digester, *word);
    rl_digest_add_text(digester, getenv("CPATH"));
    rl_digest_add_text(digester, getenv("CPLUS_INCLUDE_PATH"));
}
