/* Builds a source in a private folder: preprocess it behind the prelude, translate it, then compile and link it. */
#include "cpu/build.h"

#include "base/cache.h"
#include "base/descriptor.h"
#include "base/tool.h"
#include "cpu/compiler.h"
#include "cpu/macros.h"
#include "cpu/translate.h"

#include <sys/utsname.h>
#include <unistd.h>

extern const char *const rl_prelude[];

/* Kernels pun types freely. Nothing is fused or reordered, so every compiler and processor gives the same results. */
// clang-format off
static const char *const code_flags[] = {
    "-g", "-w", "-pipe", "-fdiagnostics-color=never", "-Wno-narrowing", "-fPIC", "-fvisibility=hidden",
    "-fno-semantic-interposition", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno",
    "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-stack-protector", "-U_FORTIFY_SOURCE", NULL};
// clang-format on
static const char *const link_flags[] = {"-shared", "-Wl,-Bsymbolic,--as-needed,-z,norelro", NULL};

struct compilation {
    const struct source *source;
    struct compiler compiler;
    const char *mode_flags[4];        /* the standard, the optimization, the processor's features */
    ARRAY(const char *) macro_flags;  /* -D, -U and -I, and then NULL */
    ARRAY(const char *) system_flags; /* -I for the folders that come after the prelude's, and then NULL */
    ARRAY(char *) search_path;        /* the user's folders as the compiler is given them, in the order of its search */
    ARRAY(char *) dependencies;
    struct work_folder folder;
    bool has_fewer_names;
};

/* The prelude needs C++17, which also compiles what was written for the standards before it. */
static const char *standard_for(const char *flag) {
    static const char *const older[] = {"-std=c++03", "-std=c++11", "-std=c++14"};
    for (size_t i = 0; i < COUNT_OF(older); i++)
        if (!strcmp(flag, older[i])) return "-std=c++17";
    return flag;
}

/* A debugger misses breakpoints and variables in a kernel that was optimized into the loop over its threads. */
static bool under_debugger(void) {
    char facts[1024] = "";
    int file = rl_open_at(AT_FDCWD, "/proc/self/status", O_RDONLY, 0);
    if (file < 0) return false;
    const char *tracer = read(file, facts, sizeof facts - 1) > 0 ? strstr(facts, "TracerPid:") : NULL;
    close(file);
    return tracer && strtol(tracer + strlen("TracerPid:"), NULL, 10) != 0;
}

static reel_status add_to_search_path(struct compilation *build, const char *folder) {
    struct text text = {0};
    char *whole;
    TRY(RESERVE(build->search_path, build->search_path.count + 1));
    rl_text_print(&text, "%s%s", rl_compiler_path_prefix(folder), folder);
    TRY(rl_text_finish(&text, &whole));
    return PUSH(build->search_path, whole);
}

/* g++ hands the value to its back end as a word of its own, where "@x" would stand for the words in the file x. */
static reel_status add_macro_flag(struct compilation *build, const char *flag) {
    if (!flag[2]) return FAIL(REEL_INVALID, "the flag %s has no value; write it with no space, as %sx", flag, flag);
    if (flag[1] != 'I' && flag[2] == '@') return FAIL(REEL_COMPILE_FAILED, "the flag %s does not name a macro", flag);
    if (flag[1] != 'I') return PUSH(build->macro_flags, flag);
    if (rl_is_system_folder(flag + 2)) return REEL_OK;
    TRY(add_to_search_path(build, flag + 2));
    TRY(PUSH(build->macro_flags, "-I"));
    return PUSH(build->macro_flags, build->search_path.items[build->search_path.count - 1]);
}

static reel_status add_system_folders(struct compilation *build) {
    for (const char *const *flag = build->source->flags; *flag; flag++) {
        if (!rl_begins(*flag, "-I") || !rl_is_system_folder(*flag + 2)) continue;
        TRY(add_to_search_path(build, *flag + 2));
        TRY(PUSH(build->system_flags, "-I"));
        TRY(PUSH(build->system_flags, build->search_path.items[build->search_path.count - 1]));
    }
    return PUSH(build->system_flags, NULL);
}

/* Any other flag is NVRTC's and means nothing here. */
static reel_status sort_flags(struct compilation *build) {
    build->mode_flags[0] = "-std=c++17";
    build->mode_flags[1] = under_debugger() ? "-O0" : "-O2";
#ifdef __x86_64__
    if (__builtin_cpu_supports("fma")) build->mode_flags[2] = "-mfma";
#endif
    if (build->source->folder) TRY(add_to_search_path(build, build->source->folder));
    for (const char *const *flags = build->source->flags; *flags; flags++) {
        const char *flag = *flags;
        if (!strncmp(flag, "-std=", 5)) build->mode_flags[0] = standard_for(flag);
        if (!strcmp(flag, "-G") || !strcmp(flag, "--device-debug")) build->mode_flags[1] = "-O0";
        if (flag[0] == '-' && flag[1] && strchr("DUI", flag[1])) TRY(add_macro_flag(build, flag));
    }
    TRY(add_system_folders(build));
    return PUSH(build->macro_flags, NULL);
}

static struct digest cache_key(const struct compilation *build) {
    const struct source *source = build->source;
    struct utsname system = {0};
    uname(&system);
    const char *const texts[] = {"cpu", REEL_VERSION_TEXT, system.machine, source->text, source->name, source->folder};
    const char *const *const lists[] = {rl_prelude,
                                        code_flags,
                                        link_flags,
                                        build->mode_flags,
                                        build->compiler.family_flags,
                                        build->compiler.sanitizer_flags,
                                        build->macro_flags.items,
                                        build->system_flags.items,
                                        source->kernels};
    struct digester digester;
    rl_digest_begin(&digester);
    rl_compiler_identify(&build->compiler, &digester);
    for (size_t i = 0; i < COUNT_OF(texts); i++) rl_digest_add_text(&digester, texts[i]);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const char *const *text = lists[i]; *text; text++) rl_digest_add_text(&digester, *text);
        rl_digest_add_text(&digester, NULL);
    }
    return rl_digest_end(&digester);
}

static reel_status write_source(const struct compilation *build) {
    struct text text = {0};
    if (build->has_fewer_names) rl_text_print(&text, "#define __REEL_FEWER_NAMES__\n");
    rl_text_print(&text, "#include <reel_prelude.h>\n");
    rl_add_line_directive(&text, build->source->name);
    rl_text_print(&text, "%s\n\n", build->source->text);
    rl_add_line_directive(&text, "<the listed kernels>");
    for (size_t i = 0; build->source->kernels[i]; i++)
        rl_text_print(&text, ENTRY_DEFINITION "listed_%zu = ::__reel::__describe<(%s)>(%zu);\n", i,
                      build->source->kernels[i], i);
    return rl_work_write_text(&build->folder, "reel.cu", &text);
}

/* Runs the compiler on reel.cu, and reads what it makes. `own` are three lists of flags, of which the last may be NULL.
 */
static reel_status run_stage(const struct compilation *build, const char *const *const own[3], const char *output,
                             struct blob *out) {
    const struct compiler *compiler = &build->compiler;
    const char *const *const arguments[] = {
        code_flags, build->mode_flags, compiler->family_flags, compiler->sanitizer_flags, own[0], own[1], own[2], NULL};
    return rl_tool_run(
        &(struct tool_run){compiler->path, compiler->words, arguments, &build->folder, "reel.cu", output}, out);
}

/* The prelude's folder comes after the user's own, so that it hides nothing there. */
static reel_status preprocess(const struct compilation *build, struct blob *out) {
    for (const char *const *file = rl_prelude; *file; file += 2) TRY(rl_work_write(&build->folder, file[0], file[1]));
    TRY(rl_write_macro_guards(&build->folder, rl_prelude, build->source->flags));
    TRY(write_source(build));
    const char *folder = build->source->folder ? build->search_path.items[0] : NULL;
    const char *const flags[] = {
        "-E", "-x", "c++", STANDARD_INPUT, "-I", build->folder.path, folder ? "-iquote" : NULL, folder, NULL};
    const char *const *const own[] = {build->macro_flags.items, flags, build->system_flags.items};
    return run_stage(build, own, "reel.ii", out);
}

static reel_status depend_on(struct compilation *build, const char *folder, const char *path) {
    struct text text = {0};
    char *whole;
    TRY(RESERVE(build->dependencies, build->dependencies.count + 1));
    rl_text_print(&text, "%s%s%s", folder, *folder ? "/" : "", path);
    TRY(rl_text_finish(&text, &whole));
    return PUSH(build->dependencies, whole);
}

/* The rest of `path` if it lies in `folder`, else NULL. */
static const char *within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/') length--;
    return !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1 : NULL;
}

/* A header also depends on there being none of its name earlier on the search path. All of that comes before the
 * prelude's folder and the compiler's own. */
static reel_status note_header(struct compilation *build, const char *path) {
    const char *slash = strrchr(path, '/');
    bool is_users = false;
    if (!within(path, build->folder.path)) TRY(depend_on(build, "", path));
    for (size_t i = 0; i < build->search_path.count; i++) {
        const char *name = within(path, build->search_path.items[i]);
        is_users |= name != NULL;
        for (size_t earlier = 0; name && earlier < i; earlier++)
            TRY(depend_on(build, build->search_path.items[earlier], name));
    }
    for (size_t i = 0; !is_users && slash && i < build->search_path.count; i++)
        TRY(depend_on(build, build->search_path.items[i], slash + 1));
    return REEL_OK;
}

/* Replaces reel.cu with plain C++. */
static reel_status translate(struct compilation *build, const char *preprocessed) {
    struct tokens tokens;
    char *translated = NULL;
    reel_status status = rl_tokens_read(preprocessed, &tokens);
    for (size_t i = 0; status == REEL_OK && i < tokens.included.count; i++)
        status = note_header(build, tokens.included.items[i]);
    if (status == REEL_OK) status = rl_translate(&tokens, &translated);
    if (status == REEL_OK) status = rl_work_write(&build->folder, "reel.cu", translated);
    free(translated);
    rl_tokens_free(&tokens);
    return status;
}

static reel_status compile(struct compilation *build, struct blob *out) {
    struct blob preprocessed;
    TRY(preprocess(build, &preprocessed));
    reel_status status = translate(build, preprocessed.bytes);
    free(preprocessed.bytes);
    TRY(status);
    /* A sanitizer's functions may be in the host program alone. */
    const char *undefined = build->compiler.sanitizer_flags[0] ? NULL : "-Wl,--no-undefined";
    const char *const flags[] = {"-x", "c++-cpp-output", STANDARD_INPUT, undefined, NULL};
    return run_stage(build, (const char *const *const[]){flags, link_flags, NULL}, "reel.so", out);
}

/* A source may give `ulong` and the like a meaning of its own, and the compiler then points at the prelude's. Or a test
 * of CUDA's version may have led it to something that this device lacks. So it gets a second try without those names.
 */
static reel_status compile_either_way(struct compilation *build, struct blob *out) {
    reel_status status = compile(build, out);
    if (status != REEL_COMPILE_FAILED) return status;
    char *first_log = strstr(rl_cause(), "reel_short_names.h") ? NULL : strdup(rl_cause());
    build->has_fewer_names = true;
    status = compile(build, out);
    if (status == REEL_COMPILE_FAILED && first_log) rl_set_cause("%s", first_log);
    free(first_log);
    return status;
}

static reel_status fetch_or_compile(struct compilation *build, struct blob *out) {
    TRY(rl_compiler_find(&build->compiler));
    TRY(sort_flags(build));
    struct digest key = cache_key(build);
    if (rl_cache_get(&key, out)) return REEL_OK;
    uint64_t started = rl_cache_now();
    TRY(rl_work_folder_make(false, &build->folder));
    reel_status status = compile_either_way(build, out);
    rl_work_folder_remove(&build->folder);
    if (status == REEL_COMPILE_FAILED) {
        const char *library = rl_missing_library(rl_cause());
        if (library) rl_set_cause("the CPU device does not support %s:\n%s", library, rl_cause());
        return FAIL(status, "%s does not compile: %s", build->source->name, rl_cause());
    }
    TRY(status);
    rl_cache_put(&key, out->bytes, out->size, (const char *const *)build->dependencies.items, build->dependencies.count,
                 started);
    return REEL_OK;
}

reel_status rl_cpu_build_object(const struct source *source, struct blob *out) {
    struct compilation *build;
    TRY(NEW(build, 1));
    build->source = source;
    reel_status status = fetch_or_compile(build, out);
    for (size_t i = 0; i < build->dependencies.count; i++) free(build->dependencies.items[i]);
    free(build->dependencies.items);
    for (size_t i = 0; i < build->search_path.count; i++) free(build->search_path.items[i]);
    free(build->search_path.items);
    free(build->macro_flags.items);
    free(build->system_flags.items);
    free(build);
    return status;
}
