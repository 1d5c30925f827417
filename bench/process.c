/* A child's time limit is an alarm of its own, which also holds across exec. */
#include "process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_EXECUTED = 127 };

struct mapping {
    void *address;
    size_t size;
};

static void unmap(void *thing) {
    const struct mapping *mapping = thing;
    munmap(mapping->address, mapping->size);
}

void *allocate_shared(size_t size) {
    struct mapping *mapping = allocate(sizeof *mapping);
    *mapping = (struct mapping){mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), size};
    if (mapping->address == MAP_FAILED) fail("no shared memory for %zu bytes: %s", size, strerror(errno));
    defer(unmap, mapping);
    return mapping->address;
}

static pid_t fork_with_limit(unsigned seconds) {
    fflush(NULL); /* or both processes would write what is buffered */
    pid_t child = fork();
    if (child < 0) fail("no process could be started: %s", strerror(errno));
    if (child == 0) alarm(seconds);
    return child;
}

static int exit_status_of(pid_t child, unsigned seconds) {
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR) fail("its process was lost: %s", strerror(errno));
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    if (WTERMSIG(status) == SIGALRM) fail("its process was stopped after %u s", seconds);
    fail("its process was ended by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

struct child {
    const char *name;
    unsigned seconds;
    void (*body)(void *user);
    void *user;
    bool survived;
};

static void supervise(void *user) {
    struct child *child = user;
    enum { RUNNING, FAILED, SURVIVED } *state = allocate_shared(sizeof *state);
    pid_t process = fork_with_limit(child->seconds);
    if (process == 0) {
        *state = attempt(child->name, child->body, child->user) ? SURVIVED : FAILED;
        exit(EXIT_SUCCESS);
    }
    int status = exit_status_of(process, child->seconds);
    if (*state == RUNNING) fail("its process exited early, with status %d", status);
    if (status != 0) fail("its process exited with status %d", status);
    child->survived = *state == SURVIVED;
}

bool attempt_in_child(const char *name, unsigned seconds, void (*body)(void *user), void *user) {
    struct child child = {name, seconds, body, user, false};
    return attempt(name, supervise, &child) && child.survived;
}

static void close_file(void *file) {
    fclose(file);
}

int run_program(char *const *arguments, unsigned seconds, char *output, size_t size) {
    FILE *file = tmpfile();
    if (!file) fail("no file for its output: %s", strerror(errno));
    defer(close_file, file);
    pid_t process = fork_with_limit(seconds);
    if (process == 0) {
        if (dup2(fileno(file), STDOUT_FILENO) >= 0 && dup2(fileno(file), STDERR_FILENO) >= 0)
            execv(arguments[0], arguments);
        perror(arguments[0]);
        _exit(NOT_EXECUTED);
    }
    int status = exit_status_of(process, seconds);
    ssize_t length = pread(fileno(file), output, size - 1, 0);
    if (length < 0) fail("its output could not be read: %s", strerror(errno));
    output[length] = '\0';
    return status;
}
