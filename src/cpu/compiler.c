/* Finds the C++ compiler, and starts it with a vector of arguments. No shell is involved. */
#include "cpu/compiler.h"

#include "base/file.h"
#include "base/heap.h"
#include "cpu/sanitizer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_LOG_BYTES = 1 << 26 };

static bool is_program(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

static bool locate(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s%s", rl_compiler_path_prefix(name), name) < PATH_MAX && is_program(path);
    const char *folders = getenv("PATH");
    if (!folders) folders = "/usr/local/bin:/usr/bin:/bin";
    while (*folders) {
        int length = (int)strcspn(folders, ":");
        int written = snprintf(path, PATH_MAX, "%s%.*s/%s", rl_compiler_path_prefix(folders), length, folders, name);
        if (length && written < PATH_MAX && is_program(path)) return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

/* A setting is one path, which may hold spaces, or else a program and its first arguments. */
static bool locate_setting(const char *setting, struct compiler *compiler) {
    if (locate(setting, compiler->path)) return true;
    if (snprintf(compiler->setting, PATH_MAX, "%s", setting) >= PATH_MAX) return false;
    char *rest;
    const char *program = strtok_r(compiler->setting, " \t", &rest);
    for (size_t i = 0; program && i <= MAX_COMPILER_WORDS; i++) {
        compiler->words[i] = strtok_r(NULL, " \t", &rest);
        if (!compiler->words[i]) return locate(program, compiler->path);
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
    if ((HAS_ASAN || HAS_TSAN) && locate(sanitizer_is_clangs() ? "clang++" : "g++", compiler->path)) return REEL_OK;
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (locate(programs[i], compiler->path)) return REEL_OK;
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

static void identify_program(const char *path, struct digester *digester) {
    struct stat facts = {0};
    stat(path, &facts);
    int64_t marks[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
    rl_digest_add_text(digester, path);
    rl_digest_add(digester, marks, sizeof marks);
}

void rl_compiler_identify(const struct compiler *compiler, struct digester *digester) {
    char wrapped[PATH_MAX];
    identify_program(compiler->path, digester);
    if (compiler->words[0] && locate(compiler->words[0], wrapped)) identify_program(wrapped, digester);
    for (const char *const *word = compiler->words; *word; word++) rl_digest_add_text(digester, *word);
    rl_digest_add_text(digester, getenv("CPATH"));
    rl_digest_add_text(digester, getenv("CPLUS_INCLUDE_PATH"));
}

/* The compiler must be able to wait for its own children, whatever the host does with signals. Gives an errno. */
static int spawn_with(char *const *arguments, char *const *environment, const posix_spawn_file_actions_t *files,
                      pid_t *out) {
    posix_spawnattr_t attributes;
    int error = posix_spawnattr_init(&attributes);
    if (error) return error;
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    error = posix_spawn(out, arguments[0], files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* The host's environment with `setting` for its TMPDIR. Compilers put that folder at the start of the words that they
 * give to the assembler and the linker, where a relative one might be taken for a flag. */
static reel_status environment_with(char *setting, char ***out) {
    size_t count = 0, kept = 0;
    while (environ && environ[count]) count++;
    TRY(NEW(*out, count + 2));
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "TMPDIR=", strlen("TMPDIR=")) != 0) (*out)[kept++] = environ[i];
    (*out)[kept] = setting;
    return REEL_OK;
}

static reel_status spawn(char *const *arguments, const struct compiler_run *run, pid_t *out) {
    char setting[sizeof "TMPDIR=" + PATH_MAX], **environment;
    snprintf(setting, sizeof setting, "TMPDIR=%s", run->temporary_folder);
    TRY(environment_with(setting, &environment));
    posix_spawn_file_actions_t files;
    int error = posix_spawn_file_actions_init(&files);
    if (!error) {
        error = posix_spawn_file_actions_addopen(&files, 0, run->input, O_RDONLY, 0);
        if (!error) error = posix_spawn_file_actions_addopen(&files, 1, run->log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
        if (!error) error = posix_spawn_file_actions_adddup2(&files, 1, 2);
        if (!error) error = spawn_with(arguments, environment, &files, out);
        posix_spawn_file_actions_destroy(&files);
    }
    free(environment);
    if (!error) return REEL_OK;
    return FAIL(error == ENOMEM || error == EAGAIN ? REEL_OUT_OF_MEMORY : REEL_UNSUPPORTED,
                "cannot start the C++ compiler %s: %s", arguments[0], strerror(error));
}

/* A host that ignores SIGCHLD, or reaps every child itself, leaves no exit status. A compiler that fails leaves no
 * output, so that decides then. */
static reel_status await(const struct compiler *compiler, const struct compiler_run *run, pid_t child) {
    int ending = 0;
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR) continue;
    if (ending == 0 && access(run->output, F_OK) == 0) return REEL_OK;
    struct blob log;
    TRY(rl_file_read(run->log, MAX_LOG_BYTES, &log));
    while (log.size && log.bytes[log.size - 1] == '\n') log.bytes[--log.size] = '\0';
    if (log.size)
        rl_set_cause("%s", log.bytes);
    else if (WIFSIGNALED(ending))
        rl_set_cause("%s was ended by signal %d", compiler->path, WTERMSIG(ending));
    else
        rl_set_cause("%s made no output and gave no message (exit status %d)", compiler->path, WEXITSTATUS(ending));
    free(log.bytes);
    return REEL_COMPILE_FAILED;
}

/* Gives the number of words. With no `to` it only counts. */
static size_t gather(const struct compiler *compiler, const struct compiler_run *run, const char **to) {
    const char *const program[] = {compiler->path, NULL}, *const output[] = {"-o", run->output, NULL};
    const char *const *const first[] = {program, compiler->words, output, NULL};
    const char *const *const *const groups[] = {first, run->arguments};
    size_t count = 0;
    for (size_t group = 0; group < COUNT_OF(groups); group++)
        for (const char *const *const *list = groups[group]; *list; list++)
            for (const char *const *word = *list; *word; word++, count++)
                if (to) to[count] = *word;
    return count;
}

reel_status rl_compiler_run(const struct compiler *compiler, const struct compiler_run *run) {
    const char **arguments;
    TRY(NEW(arguments, gather(compiler, run, NULL) + 1));
    gather(compiler, run, arguments);
    pid_t child = 0;
    reel_status status = spawn((char *const *)arguments, run, &child);
    free(arguments);
    return status == REEL_OK ? await(compiler, run, child) : status;
}
