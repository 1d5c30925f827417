/* The output goes to files, so no process ever waits for a reader. */
#include "process.h"

#include "support/test.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { USUAL_SECONDS = 60, NOT_STARTED = 125, OPEN_FOLDERS = 8 };

static _Noreturn void become(const struct process *process, const char *const *settings, const char *const *words) {
    for (; *settings; settings++)
        if ((strchr(*settings, '=') ? putenv((char *)*settings) : unsetenv(*settings)) != 0) _exit(NOT_STARTED);
    if (dup2(fileno(process->files[0]), STDOUT_FILENO) >= 0 && dup2(fileno(process->files[1]), STDERR_FILENO) >= 0)
        execvp(words[0], (char *const *)words);
    perror(words[0]);
    _exit(NOT_STARTED);
}

void start_process(struct process *process, unsigned seconds, const char *const *settings, const char *const *words) {
    for (size_t i = 0; i < 2; i++) CHECK((process->files[i] = tmpfile()));
    fflush(NULL);
    process->id = fork();
    CHECK(process->id >= 0);
    if (process->id) return;
    alarm(seconds);
    become(process, settings, words);
}

static void read_and_close(FILE *file, char *out) {
    ssize_t length = pread(fileno(file), out, MOST_OUTPUT_BYTES - 1, 0);
    CHECK(length >= 0);
    out[length] = '\0';
    fclose(file);
}

void finish_process(struct process *process) {
    int status = 0;
    CHECK(waitpid(process->id, &status, 0) == process->id);
    process->code = WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY + WTERMSIG(status);
    read_and_close(process->files[0], process->output);
    read_and_close(process->files[1], process->errors);
}

const struct process *run_process(const char *const *settings, const char *const *words) {
    static struct process process;
    start_process(&process, USUAL_SECONDS, settings, words);
    finish_process(&process);
    return &process;
}

static char scratch[PATH_MAX];

const char *enter_scratch(void) {
    char path[] = "/tmp/reel-run-test-XXXXXX";
    CHECK(mkdtemp(path) && realpath(path, scratch) && chdir(scratch) == 0);
    return scratch;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void leave_scratch(void) {
    CHECK(chdir("/") == 0 && nftw(scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0);
}

const char *formatted(const char *format, ...) {
    static char texts[16][PATH_MAX];
    static size_t calls;
    char *text = texts[calls++ % 16];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, PATH_MAX, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(arguments);
    return text;
}
