/* Times the best plan so far, the incumbent, against a challenger over the user's own launches. The work may differ
 * from launch to launch, so neighbouring launches are compared in pairs, in the order CI IC CI and so on. The
 * challenger wins only by more than the pairs differ among themselves. The context is current. */
#ifndef REEL_CUDA_TUNING_TRIAL_H
#define REEL_CUDA_TUNING_TRIAL_H

#include "cuda/driver.h"

#include <stdbool.h>

/* The first pair of a round does not count, since a plan's first launch after a pause may take longer. */
enum { TRIAL_PAIRS = 13, TRIAL_LAUNCHES = 2 * TRIAL_PAIRS, MOST_COUNTED_PAIRS = 4 * (TRIAL_PAIRS - 1) };

/* A zeroed one is ready. Its events serve one trial after another. */
struct trial {
    CUevent events[2 * TRIAL_LAUNCHES];
    size_t launches;                       /* in this round */
    size_t pairs;                          /* from earlier rounds */
    double seconds[2][MOST_COUNTED_PAIRS]; /* the incumbent's, and the challenger's */
};

struct verdict {
    enum { UNDECIDED, INCUMBENT_WINS, CHALLENGER_WINS } result;
    double incumbent_seconds, challenger_seconds;
};

static inline bool rl_trial_needs_launch(const struct trial *trial) {
    return trial->launches < TRIAL_LAUNCHES;
}

static inline void rl_trial_begin(struct trial *trial) {
    trial->launches = trial->pairs = 0;
}

bool rl_trial_is_challengers_turn(const struct trial *trial);
/* These go on either side of a launch. */
reel_status rl_trial_start_clock(struct trial *trial, CUstream stream);
reel_status rl_trial_stop_clock(struct trial *trial, CUstream stream);
/* It waits for nothing. While the result is in doubt it begins another round. */
reel_status rl_trial_judge(struct trial *trial, struct verdict *out);
void rl_trial_free(struct trial *trial);

#endif
