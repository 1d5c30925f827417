/* Records the launches' times, and judges them by medians, which a stray slow launch does not move. */
#include "cuda/tuning/trial.h"

#include "base/heap.h"
#include "cuda/fence.h"

enum { PAIRS_TO_GIVE_UP = 4 };

static const double LEAST_GAIN = 0.005, CLEAR_LOSS = 0.05;
/* The gain that wins after each round, in median deviations of the pairs. Under normal noise an equal plan wins under
 * 1% of its trials. A quarter of that gain earns another round. */
static const double DEVIATIONS_TO_WIN[] = {2.2, 1.3, 1.0, 0.85};

static bool is_challengers(size_t launch) {
    return launch % 2 == launch / 2 % 2;
}

bool rl_trial_is_challengers_turn(const struct trial *trial) {
    return is_challengers(trial->launches);
}

reel_status rl_trial_start_clock(struct trial *trial, CUstream stream) {
    return rl_record_event(&trial->events[2 * trial->launches], 0, stream);
}

reel_status rl_trial_stop_clock(struct trial *trial, CUstream stream) {
    return rl_record_event(&trial->events[2 * trial->launches++ + 1], 0, stream);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(const double *values, size_t count) {
    double sorted[MOST_COUNTED_PAIRS];
    qsort(memcpy(sorted, values, count * sizeof *values), count, sizeof *values, by_value);
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static void decide(const struct trial *trial, size_t count, struct verdict *out) {
    double gains[MOST_COUNTED_PAIRS], deviations[MOST_COUNTED_PAIRS];
    bool loses_clearly = true;
    out->incumbent_seconds = median(trial->seconds[0], count);
    out->challenger_seconds = median(trial->seconds[1], count);
    for (size_t i = 0; i < count; i++) {
        gains[i] = trial->seconds[0][i] - trial->seconds[1][i];
        loses_clearly &= gains[i] < -CLEAR_LOSS * out->incumbent_seconds;
    }
    if (loses_clearly) out->result = INCUMBENT_WINS;
    if (count % (TRIAL_PAIRS - 1)) return;
    double gain = median(gains, count);
    for (size_t i = 0; i < count; i++) deviations[i] = MAX(gains[i] - gain, gain - gains[i]);
    double needed = DEVIATIONS_TO_WIN[count / (TRIAL_PAIRS - 1) - 1] * median(deviations, count);
    double least = MAX(LEAST_GAIN * out->incumbent_seconds, count < MOST_COUNTED_PAIRS ? needed / 4 : needed);
    out->result = gain <= least ? INCUMBENT_WINS : gain > needed ? CHALLENGER_WINS : UNDECIDED;
}

reel_status rl_trial_judge(struct trial *trial, struct verdict *out) {
    bool has_passed = false;
    *out = (struct verdict){0};
    if (trial->launches != 2 * (size_t)PAIRS_TO_GIVE_UP && rl_trial_needs_launch(trial)) return REEL_OK;
    TRY(rl_event_has_passed(trial->events[2 * trial->launches - 1], &has_passed));
    if (!has_passed) return REEL_OK;
    for (size_t i = 2; i < trial->launches; i++) {
        float milliseconds = 0;
        TRY(CU(EventElapsedTime, &milliseconds, trial->events[2 * i], trial->events[2 * i + 1]));
        trial->seconds[is_challengers(i)][trial->pairs + i / 2 - 1] = 1e-3 * (double)milliseconds;
    }
    decide(trial, trial->pairs + trial->launches / 2 - 1, out);
    if (out->result || rl_trial_needs_launch(trial)) return REEL_OK;
    trial->pairs += TRIAL_PAIRS - 1;
    trial->launches = 0;
    return REEL_OK;
}

void rl_trial_free(struct trial *trial) {
    for (size_t i = 0; i < COUNT_OF(trial->events); i++)
        if (trial->events[i]) (void)rl_cu.EventDestroy(trial->events[i]);
    *trial = (struct trial){0};
}
