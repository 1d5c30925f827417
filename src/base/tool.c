/* Starts a program with a vector of arguments. No shell is involved. */
#include "base/tool.h"

#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_NAME "reel.log"

enum { MAX_LOG_BYTES = 1 << 26 };

static bool is_program(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

bool rl_tool_locate(const char *name, char path[PATH_MAX]) {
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

void rl_tool_identify(const char *path, struct digester *digester) {
    struct stat facts = {0};
    stat(path, &facts);
    int64_t marks[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
    rl_digest_add_text(digester, path);
    rl_digest_add(digester, marks, sizeof marks);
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

static reel_status spawn(char *const *arguments, const struct tool_run *run, pid_t *out) {
    char setting[sizeof "TMPDIR=" + PATH_MAX], **environment;
    snprintf(setting, sizeof setting, "TMPDIR=%s", run->folder->path);
    TRY(environment_with(setting, &environment));
    struct work_path input = rl_work_path(run->folder, run->input), log = rl_work_path(run->folder, LOG_NAME);
    posix_spawn_file_actions_t files;
    int error = posix_spawn_file_actions_init(&files);
    if (!error) {
        error = posix_spawn_file_actions_addopen(&files, 0, input.text, O_RDONLY, 0);
        if (!error) error = posix_spawn_file_actions_addopen(&files, 1, log.text, O_WRONLY | O_CREAT | O_TRUNC, 0600);
        if (!error) error = posix_spawn_file_actions_adddup2(&files, 1, 2);
        if (!error) error = spawn_with(arguments, environment, &files, out);
        posix_spawn_file_actions_destroy(&files);
    }
    free(environment);
    if (!error) return REEL_OK;
    return FAIL(error == ENOMEM || error == EAGAIN ? REEL_OUT_OF_MEMORY : REEL_UNSUPPORTED,
                "cannot start the compiler %s: %s", arguments[0], strerror(error));
}

/* A host that ignores SIGCHLD, or reaps every child itself, leaves no exit status. A compiler that fails leaves no
 * output, so that decides then. */
static reel_status await(const struct tool_run *run, const char *output, pid_t child) {
    int ending = 0;
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR) continue;
    if (ending == 0 && access(output, F_OK) == 0) return REEL_OK;
    struct blob log;
    struct work_path log_path = rl_work_path(run->folder, LOG_NAME);
    TRY(rl_file_read(log_path.text, MAX_LOG_BYTES, &log));
    while (log.size && log.bytes[log.size - 1] == '\n') log.bytes[--log.size] = '\0';
    if (log.size)
        rl_set_cause("%s", log.bytes);
    else if (WIFSIGNALED(ending))
        rl_set_cause("%s was ended by signal %d", run->path, WTERMSIG(ending));
    else
        rl_set_cause("%s made no output and gave no message (exit status %d)", run->path, WEXITSTATUS(ending));
    free(log.bytes);
    return REEL_COMPILE_FAILED;
}

/* Gives the number of words. With no `to` it only counts. */
static size_t gather(const struct tool_run *run, const char *output, const char **to) {
    const char *const program[] = {run->path, NULL}, *const naming[] = {"-o", output, NULL};
    const char *const *const head[] = {program, run->first_words, NULL}, *const *const middle[] = {naming, NULL};
    const char *const *const *const groups[] = {head, middle, run->arguments};
    size_t count = 0;
    for (size_t group = 0; group < COUNT_OF(groups); group++)
        for (const char *const *const *list = groups[group]; *list; list++)
            for (const char *const *word = *list; *word; word++, count++)
                if (to) to[count] = *word;
    return count;
}

reel_status rl_tool_run(const struct tool_run *run, struct blob *out) {
    struct work_path output = rl_work_path(run->folder, run->output);
    const char **arguments;
    TRY(NEW(arguments, gather(run, output.text, NULL) + 1));
    gather(run, output.text, arguments);
    pid_t child = 0;
    reel_status status = spawn((char *const *)arguments, run, &child);
    free(arguments);
    TRY(status);
    TRY(await(run, output.text, child));
    return rl_file_read(output.text, MAX_MODULE_BYTES, out);
}

bool rl_is_system_folder(const char *folder) {
    static const char *const marks[] = {"stdc-predef.h", "cuda_fp16.hpp"};
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (snprintf(path, sizeof path, "%s/%s", folder, marks[i]) < PATH_MAX && access(path, F_OK) == 0) return true;
    return false;
}

void rl_add_line_directive(struct text *text, const char *name) {
    rl_text_print(text, "#line 1 \"");
    for (const char *c = name; *c; c++)
        rl_text_print(text, *c == '"' || *c == '\\' || *c == '?' ? "\\%c" : "%c", (unsigned char)*c < ' ' ? ' ' : *c);
    rl_text_print(text, "\"\n");
}
