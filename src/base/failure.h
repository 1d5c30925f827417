/* A failure that is kept, to be reported after other work or by a later call. */
#ifndef REEL_BASE_FAILURE_H
#define REEL_BASE_FAILURE_H

#include "base/error.h"

#include <stdio.h>

/* Only `status` needs a value at first. */
struct failure {
    reel_status status;
    char cause[1024];
};

/* Keeps the first failure, with the current cause. */
static inline void rl_keep_failure(struct failure *failure, reel_status status) {
    if (failure->status != REEL_OK || status == REEL_OK) return;
    failure->status = status;
    snprintf(failure->cause, sizeof failure->cause, "%s", rl_cause());
}

/* Gives its status, and makes its cause the current one. */
static inline reel_status rl_report(const struct failure *failure) {
    return failure->status == REEL_OK ? REEL_OK : FAIL(failure->status, "%s", failure->cause);
}

/* Reports it and forgets it. */
static inline reel_status rl_take_failure(struct failure *failure) {
    reel_status status = rl_report(failure);
    failure->status = REEL_OK;
    return status;
}

#endif
