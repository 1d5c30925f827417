/* Child processes, whose output is kept. Several may run side by side. */
#ifndef REEL_TESTS_RUN_PROCESS_H
#define REEL_TESTS_RUN_PROCESS_H

#include <stdio.h>
#include <sys/types.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { MOST_OUTPUT_BYTES = 1 << 16, KILLED_BY = 1000 };

struct process {
    FILE *files[2];
    pid_t id;
    int code; /* its exit code, or KILLED_BY plus a signal */
    char output[MOST_OUTPUT_BYTES], errors[MOST_OUTPUT_BYTES];
};

/* A setting is "NAME=value", or a "NAME" to unset. SIGALRM ends the process after `seconds`. */
void start_process(struct process *process, unsigned seconds, const char *const *settings, const char *const *words);
void finish_process(struct process *process);
/* Both at once. The result lasts until the next call. */
const struct process *run_process(const char *const *settings, const char *const *words);

/* An empty folder, which becomes the working folder; and its end, with all that it holds. */
const char *enter_scratch(void);
void leave_scratch(void);
/* The text lasts for the next 15 calls. */
const char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
