/* Holds a program's run under `reel run` against its run alone. Each function prints what is wrong, and gives the
 * number of faults, so that one log shows them all. */
#ifndef REEL_TESTS_RUN_COMPARISON_H
#define REEL_TESTS_RUN_COMPARISON_H

#include "process.h"

/* The run alone must have come to its end with `code`, and the other must have the same output and code. */
int count_differences(const struct process *alone, const struct process *under_reel, int code);
/* The report must meet every line that print_expectation() wrote. */
int count_unmet_expectations(const struct process *under_reel);
void print_errors(const char *title, const struct process *process);

#endif
