/* The launching thread writes a report whenever something has changed, and any thread may copy the latest. */
#include "cuda/tuning/state.h"

/* While the job runs, its members belong to its thread. `named` has those whose reason was given before. */
static const char *why_not_rewritten(const struct tuner *tuner, const struct op *op, struct map *named) {
    const struct cuda_member *member =
        tuner->job && !tuner->job->is_running ? rl_member_of(&tuner->job->members, op) : NULL;
    if (!member || !member->base.declined || rl_map_find(named, (uintptr_t)member)) return NULL;
    return rl_map_put(named, (uintptr_t)member, 0) == REEL_OK ? member->base.declined : NULL;
}

/* A lack of memory costs only the details. */
static void list_outcomes(const struct tuner *tuner, const struct tuned_launch *launch, struct tuning_report *out) {
    const struct rewriting *rewriting = tuner->best ? &tuner->best->rewriting : NULL;
    struct map named = {0};
    if (!tuner->job || RESERVE(out->outcomes, launch->schedule->plan.count) != REEL_OK) return;
    out->nodes = rewriting ? rewriting->nodes.count : 0;
    for (size_t i = 0; i < launch->schedule->plan.count; i++)
        out->outcomes.items[out->outcomes.count++] = (struct op_outcome){
            rewriting ? rewriting->placements[i].node : 0, rewriting ? rl_rewrites_of(rewriting, i) : 0,
            why_not_rewritten(tuner, &launch->ops[i], &named)};
    rl_map_free(&named);
}

static reel_tuning_state state_of(const struct tuner *tuner) {
    if (tuner->phase == PHASE_SETTLED) return tuner->retired ? REEL_TUNING_TRYING : REEL_TUNING_SETTLED;
    bool is_waiting = tuner->phase == PHASE_WAITING && (!tuner->job || tuner->launches < tuner->due);
    return is_waiting ? REEL_TUNING_WAITING : REEL_TUNING_TRYING;
}

void rl_tuner_update_report(struct tuner *tuner, const struct tuned_launch *launch) {
    struct tuning_report report = {
        .tuning = {state_of(tuner), tuner->first_seconds, .best_seconds = tuner->best_seconds}};
    list_outcomes(tuner, launch, &report);
    pthread_mutex_lock(&tuner->lock);
    free(tuner->report.outcomes.items);
    tuner->report = report;
    pthread_mutex_unlock(&tuner->lock);
    tuner->report_changed = false;
}

reel_status rl_tuner_report(struct tuner *tuner, bool with_outcomes, struct tuning_report *out) {
    reel_status status = REEL_OK;
    *out = (struct tuning_report){.tuning.state = REEL_TUNING_SETTLED, .why_settled = tuner->why_stopped};
    if (out->why_settled) return REEL_OK;
    pthread_mutex_lock(&tuner->lock);
    out->tuning = tuner->report.tuning;
    out->nodes = tuner->report.nodes;
    for (size_t i = 0; with_outcomes && i < tuner->report.outcomes.count && status == REEL_OK; i++)
        status = PUSH(out->outcomes, tuner->report.outcomes.items[i]);
    pthread_mutex_unlock(&tuner->lock);
    return status;
}
