/* nvcc starts its stages through a shell, and does not quote for it. So no macro and no path of the user's goes on its
 * command line: they go in a file of options, which only the host's preprocessor reads. */
#include "cuda/nvcc.h"

#include "base/limits.h"
#include "base/tool.h"
#include "cuda/flags.h"

#include <stdio.h>

/* A variable that holds a listed kernel's address. image/tables.c keeps it out of the module's variables. */
#define LISTED "__reel_listed_"

enum { NEWEST_CHIP_OF_CUDA_12_0 = 90 };

struct nvcc_run {
    const char *nvcc;
    struct gpu_compilation *job;
    struct work_folder folder;
    ARRAY(const char *) flags; /* the user's that are for nvcc itself, and then NULL */
};

void rl_nvcc_identify(const char *nvcc, struct digester *digester) {
    static const char *const variables[] = {"NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH",
                                            "CPLUS_INCLUDE_PATH"};
    char host[PATH_MAX];
    rl_tool_identify(nvcc, digester);
    if (rl_tool_locate("gcc", host)) rl_tool_identify(host, digester);
    for (size_t i = 0; i < COUNT_OF(variables); i++) rl_digest_add_text(digester, getenv(variables[i]));
}

/* ---- Flags ---- */

static void add_word(struct text *options, const char *start, const char *rest) {
    rl_text_print(options, "%s", start);
    for (; *rest; rest++) rl_text_print(options, strchr(" \t\n\v\f\r'\"\\", *rest) ? "\\%c" : "%c", *rest);
    rl_text_print(options, "\n");
}

static void add_path(struct text *options, const char *option, const char *path) {
    rl_text_print(options, "%s\n", option);
    add_word(options, *path ? rl_compiler_path_prefix(path) : ".", path);
}

/* gcc hands the value to its back end as a word of its own, where "@x" would stand for the words in the file x. */
static reel_status add_macro(struct text *options, const char *option, const char *value) {
    if (!*value || *value == '@') return FAIL(REEL_COMPILE_FAILED, "the flag %s%s names no macro", option, value);
    add_word(options, option, value);
    return REEL_OK;
}

/* These choose how NVRTC works, or ask for what nvcc has anyway. */
static bool is_only_for_nvrtc(const char *flag) {
    static const char *const names[] = {"builtin-",
                                        "create-pch",
                                        "default-device",
                                        "device-as-default",
                                        "device-float128",
                                        "device-int128",
                                        "instantiate-templates-in-pch",
                                        "minimal",
                                        "modify-stack-limit",
                                        "no-cache",
                                        "no-source-include",
                                        "pch"};
    flag += strspn(flag, "-");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strncmp(flag, names[i], strlen(names[i]))) return true;
    return false;
}

/* A comma is harmless here: it parts the values of a flag, as the user means it to. */
static bool is_safe(const char *flag) {
    for (; *flag; flag++)
        if (*flag != ',' && !rl_is_plain_word((char[]){*flag, '\0'})) return false;
    return true;
}

static reel_status sort_flag(struct nvcc_run *run, const char *flag, struct text *options) {
    const char *define = rl_flag_value(flag, "-D", "--define-macro");
    const char *undefine = rl_flag_value(flag, "-U", "--undefine-macro");
    const char *folder = rl_flag_value(flag, "-I", "--include-path");
    const char *header = rl_flag_value(flag, "-include", "--pre-include");
    if (define || undefine) return add_macro(options, define ? "-D" : "-U", define ? define : undefine);
    if (folder || header) {
        add_path(options, folder ? "-I" : "-include cuda_runtime.h -include", folder ? folder : header);
        return REEL_OK;
    }
    if (is_only_for_nvrtc(flag)) return REEL_OK;
    if (is_safe(flag)) return PUSH(run->flags, flag);
    return FAIL(REEL_COMPILE_FAILED, "the flag \"%s\" has a space or a sign that nvcc would give to a shell", flag);
}

static reel_status gather_options(struct nvcc_run *run, struct text *options) {
    char folder[PATH_MAX];
    const char *path = run->job->path, *slash = strrchr(path, '/');
    struct work_path list = rl_work_path(&run->folder, "reel.d");
    snprintf(folder, sizeof folder, "%.*s", slash ? MAX((int)(slash - path), 1) : 0, path);
    add_path(options, "-MD -MT reel -MF", list.text);
    add_path(options, "-iquote", folder);
    for (const char *const *flag = run->job->source->flags; *flag; flag++) TRY(sort_flag(run, *flag, options));
    if (!rl_has_flag(run->job->source->flags, "-std", "--std")) TRY(PUSH(run->flags, "-std=c++17"));
    return PUSH(run->flags, NULL);
}

/* ---- Running ---- */

static reel_status write_options(struct nvcc_run *run) {
    struct text options = {0};
    reel_status status = gather_options(run, &options);
    if (status == REEL_OK) return rl_work_write_text(&run->folder, "reel.options", &options);
    free(options.bytes.items);
    return status;
}

/* To take a kernel's address instantiates it, and the PTX then shows its symbol. */
static reel_status write_source(const struct nvcc_run *run) {
    const struct source *source = run->job->source;
    struct text text = {0};
    rl_add_line_directive(&text, run->job->path);
    rl_text_print(&text, "%s\n\n", source->text);
    rl_add_line_directive(&text, "<the listed kernels>");
    for (size_t i = 0; source->kernels[i]; i++)
        rl_text_print(&text, "__device__ const void *" LISTED "%zu = (const void *)(%s);\n", i, source->kernels[i]);
    return rl_work_write_text(&run->folder, "reel.cu", &text);
}

/* The two extensions only allow more, such as std::max in a kernel. `target` may be NULL. */
static reel_status run_for(const struct nvcc_run *run, const char *target, struct blob *out) {
    char options[PATH_MAX + 16];
    struct work_path path = rl_work_path(&run->folder, "reel.options");
    snprintf(options, sizeof options, "-Xcompiler=@%s", path.text);
    const char *const own[] = {"--ptx",
                               "--disable-warnings",
                               "--expt-relaxed-constexpr",
                               "--extended-lambda",
                               options,
                               "--x=cu",
                               STANDARD_INPUT,
                               target,
                               NULL};
    const char *const *const arguments[] = {own, run->flags.items, NULL};
    return rl_tool_run(&(struct tool_run){run->nvcc, NULL, arguments, &run->folder, "reel.cu", "reel.ptx"}, out);
}

/* The log's last line calls the source by the name that it was read under. */
static void name_source_in_log(const char *name) {
    const char *log = rl_cause(), *found = strstr(log, STANDARD_INPUT);
    if (found) rl_set_cause("%.*s%s%s", (int)(found - log), log, name, found + strlen(STANDARD_INPUT));
}

/* The chip is one that NVRTC knows, and nvcc may be older. */
static reel_status make_ptx(const struct nvcc_run *run, struct blob *out) {
    reel_status status = run_for(run, run->job->chip ? run->job->target : NULL, out);
    bool is_too_old = status == REEL_COMPILE_FAILED && run->job->chip > NEWEST_CHIP_OF_CUDA_12_0 &&
                      strstr(rl_cause(), "Unsupported gpu architecture");
    if (is_too_old) status = run_for(run, "-arch=compute_90", out);
    if (status == REEL_COMPILE_FAILED) name_source_in_log(run->job->path);
    return status;
}

/* ---- What it made ---- */

/* Takes the address out of the variable, since a kernel whose address is known might be called from anywhere. */
static reel_status take_symbol(char *ptx, size_t index, const char *listed, struct text *product) {
    char name[64];
    int length = snprintf(name, sizeof name, " " LISTED "%zu = ", index);
    char *found = strstr(ptx, name), *symbol = found ? found + length : NULL;
    if (!symbol || (*symbol >= '0' && *symbol <= '9'))
        return FAIL(REEL_COMPILE_FAILED, "\"%s\" names no kernel", listed);
    size_t size = strcspn(symbol, ";");
    rl_text_print(product, "%.*s%c", (int)size, symbol, '\0');
    memset(symbol - strlen("= "), ' ', strlen("= ") + size);
    return REEL_OK;
}

/* Reads one path of a rule for make, in place. Gives what follows it. */
static char *unescape_path(char *next) {
    char *to = next;
    for (; *next && *next != ' ' && *next != '\n'; next++) {
        if ((*next == '\\' && next[1] && strchr(" \t#", next[1])) || (*next == '$' && next[1] == '$')) next++;
        *to++ = *next;
    }
    next += *next != '\0';
    *to = '\0';
    return next;
}

/* Without the list, the product cannot be cached. */
static void note_files_read(const struct nvcc_run *run) {
    struct include_search *includes = &run->job->includes;
    struct work_path path = rl_work_path(&run->folder, "reel.d");
    struct blob rule = {0};
    char *next = rl_file_read(path.text, MAX_MODULE_BYTES, &rule) == REEL_OK ? strchr(rule.bytes, ':') : NULL;
    includes->incomplete |= !next;
    for (next = next ? next + 1 : NULL; next && *next;) {
        const char *file = next;
        next = unescape_path(next);
        if (*file && strcmp(file, "\\") != 0 && strcmp(file, STANDARD_INPUT) != 0) rl_includes_add(includes, file);
    }
    free(rule.bytes);
}

static reel_status compile(struct nvcc_run *run, struct text *product) {
    const char *const *kernels = run->job->source->kernels;
    struct blob ptx;
    TRY(write_options(run));
    TRY(write_source(run));
    TRY(make_ptx(run, &ptx));
    reel_status status = REEL_OK;
    for (size_t i = 0; kernels[i] && status == REEL_OK; i++) status = take_symbol(ptx.bytes, i, kernels[i], product);
    rl_text_add(product, ptx.bytes, ptx.size);
    free(ptx.bytes);
    note_files_read(run);
    return status;
}

reel_status rl_nvcc_compile(const char *nvcc, struct gpu_compilation *job, struct text *product) {
    struct nvcc_run run = {.nvcc = nvcc, .job = job};
    TRY(rl_work_folder_make(true, &run.folder));
    reel_status status = compile(&run, product);
    rl_work_folder_remove(&run.folder);
    free(run.flags.items);
    return status;
}
