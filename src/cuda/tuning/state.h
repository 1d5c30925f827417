/* What the tuner's files share: tuner.c serves launches and patches, progress.c moves the search on, and report.c says
 * how it stands. */
#ifndef REEL_CUDA_TUNING_STATE_H
#define REEL_CUDA_TUNING_STATE_H

#include "cuda/tuning/candidate.h"
#include "cuda/tuning/idle.h"
#include "cuda/tuning/trial.h"

enum tuning_phase {
    PHASE_WAITING, /* until launch number `due` */
    PHASE_PREPARING,
    PHASE_LOADING, /* as soon as the GPU is idle */
    PHASE_TIMING,
    PHASE_SETTLED,
};

struct tuner {
    struct graph_owner owner;
    enum tuning_phase phase;
    uint64_t launches, due;
    uint32_t setbacks;     /* as in rl_launches_before_tuning */
    uint64_t last_setback; /* a number of launches */
    _Atomic(const char *) why_stopped;

    struct op_watch watch;
    struct index_set deferred;   /* the ops that have changed since the first plan was last patched */
    reel_shape *accepted_shapes; /* for each op, that of its last patch that was not refused, or zeros */
    struct tuning_job *job;
    struct candidate *best, *challenger; /* either may be NULL */
    struct trial trial;
    double first_seconds, best_seconds;
    bool starts_over; /* the search, since a setback has left no rewritten plan */

    struct idle_finder idle;

    struct candidate *retired; /* a list of those out of service, which are freed once the event has passed */
    CUevent retirement;
    bool needs_retirement_event;

    pthread_mutex_t lock; /* guards the report */
    struct tuning_report report;
    bool report_changed;
};

/* ---- progress.c ---- */

/* Whether rl_tuner_advance needs the context to be current. */
bool rl_tuner_needs_driver(const struct tuner *tuner);
/* Does what is due, before a launch. A failure ends the search, and the best plan stays. Only with REEL_REWRITE is it
 * passed on, so that no test passes without its rewrites. */
reel_status rl_tuner_advance(struct tuner *tuner, const struct tuned_launch *launch, CUstream stream);
/* Takes `best` or `challenger` out of service because it could not follow a change, and searches again later. */
void rl_tuner_set_back(struct tuner *tuner, const struct candidate *candidate);
/* Ends the search. */
void rl_tuner_settle(struct tuner *tuner);
void rl_tuner_retire(struct tuner *tuner, struct candidate **candidate);
void rl_tuner_free_retired(struct tuner *tuner);

/* ---- report.c ---- */

void rl_tuner_update_report(struct tuner *tuner, const struct tuned_launch *launch);

#endif
