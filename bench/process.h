/* Child processes. The benchmark's first process never starts the driver, so each child that it forks starts its own,
 * and inherits nothing that an earlier measurement did to the driver. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include "attempt.h"

/* Zeroed memory through which children hand back their figures. It lasts as long as the attempt. */
void *allocate_shared(size_t size);

/* Runs `body` as an attempt in a child, and waits for it. A child that crashes, exits on its own or takes longer than
 * `seconds` is a failed attempt too. */
bool attempt_in_child(const char *name, unsigned seconds, void (*body)(void *user), void *user);

/* Runs a program, whose path is the first argument, and returns its exit status. `output` gets the start of what it
 * wrote to either stream, as a string. A crash, or a run of more than `seconds`, fails the attempt. */
int run_program(char *const *arguments, unsigned seconds, char *output, size_t size);

#endif
