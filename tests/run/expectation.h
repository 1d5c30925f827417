/* What the report of `reel run --wait` should say of one executable. A program counts its launches here, and prints a
 * line that comparison.c holds against the report. This is C and C++. */
#ifndef REEL_TESTS_RUN_EXPECTATION_H
#define REEL_TESTS_RUN_EXPECTATION_H

#include <stdio.h>

enum server { BY_REEL, BY_PROGRAM, BY_EITHER };

struct expectation {
    int number; /* executables are counted from 1, as they are instantiated */
    int launches[3];
    enum server server; /* of the launches to come */
    const char *reason; /* words of the report's reason, if the program's executable serves in the end */
};

static inline void count_launch(struct expectation *expected) {
    expected->launches[expected->server]++;
}

static inline void expect_hand_back(struct expectation *expected, const char *reason) {
    expected->server = BY_PROGRAM;
    expected->reason = reason;
}

static inline void print_expectation(const struct expectation *expected, const char *scenario) {
    const int *launches = expected->launches;
    printf("expect graph %d: %d launches, %d to %d through Reel; in %s; because %s\n", expected->number,
           launches[BY_REEL] + launches[BY_PROGRAM] + launches[BY_EITHER], launches[BY_REEL],
           launches[BY_REEL] + launches[BY_EITHER], scenario, expected->reason ? expected->reason : "");
}

#endif
