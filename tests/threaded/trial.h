/* Runs the program of a seed on its threads, and judges the history. */
#ifndef REEL_TESTS_THREADED_TRIAL_H
#define REEL_TESTS_THREADED_TRIAL_H

#include "threaded/perform.h"

/* What the programs have reached so far. */
struct tally {
    size_t legal, undecided, calls[KINDS];
    size_t overlapping; /* calls during which another thread's call began or returned */
};

enum outcome {
    PASSED,
    NO_LEGAL_ORDER,
    BROKEN, /* by a call that failed or hung, or by a leak; the process should end without touching the device */
};

/* Unless the outcome is PASSED, it prints the history, and `*out_message` names the seed and the fault. */
enum outcome try_seed(struct objects *objects, uint64_t seed, struct tally *tally, const char **out_message);
/* From now on a crash, or a signal that ends the process, first prints the seed that was running. */
void name_the_seed_on_signals(void);

#endif
