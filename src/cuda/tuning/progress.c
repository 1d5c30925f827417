/* The phases of tuning. Each function here does what can be done without waiting, and leaves the rest to a later
 * launch. The context is current. */
#include "cuda/fence.h"
#include "cuda/memory.h"
#include "cuda/tuning/state.h"

/* Values that are set once, in the first launches, still count as constants. */
enum { LAUNCHES_BEFORE_WATCHING = 8 };

static bool is_forced(const struct tuner *tuner) {
    return tuner->owner.gpu->forced_rewrites;
}

static uint64_t launches_to_wait(const struct tuner *tuner) {
    return is_forced(tuner) ? 0 : rl_launches_before_tuning(tuner->setbacks);
}

/* ---- Retiring candidates ---- */

void rl_tuner_retire(struct tuner *tuner, struct candidate **candidate) {
    if (!*candidate) return;
    (*candidate)->next_retired = tuner->retired;
    tuner->retired = *candidate;
    tuner->needs_retirement_event = tuner->report_changed = true;
    *candidate = NULL;
}

void rl_tuner_free_retired(struct tuner *tuner) {
    for (struct candidate *next; tuner->retired; tuner->retired = next) {
        next = tuner->retired->next_retired;
        rl_candidate_destroy(&tuner->owner, tuner->retired);
    }
}

static void free_retired_if_done(struct tuner *tuner, CUstream stream) {
    bool has_passed = false;
    if (tuner->needs_retirement_event)
        tuner->needs_retirement_event = rl_record_event(&tuner->retirement, CU_EVENT_DISABLE_TIMING, stream) != REEL_OK;
    else if (tuner->retired && rl_event_has_passed(tuner->retirement, &has_passed) == REEL_OK && has_passed)
        rl_tuner_free_retired(tuner);
    tuner->report_changed |= has_passed;
}

static void enter(struct tuner *tuner, enum tuning_phase phase) {
    tuner->phase = phase;
    rl_trial_begin(&tuner->trial);
    tuner->report_changed = true;
}

void rl_tuner_settle(struct tuner *tuner) {
    rl_tuner_retire(tuner, &tuner->challenger);
    rl_trial_free(&tuner->trial);
    rl_idle_finder_free(&tuner->idle);
    enter(tuner, PHASE_SETTLED);
}

void rl_tuner_stop(struct tuner *tuner, const char *why) {
    tuner->why_stopped = why;
}

static void wait_again(struct tuner *tuner) {
    tuner->setbacks = rl_count_setback(tuner->setbacks, tuner->launches + 1 - tuner->last_setback);
    tuner->last_setback = tuner->launches;
    tuner->due = tuner->launches + launches_to_wait(tuner);
    tuner->starts_over = !tuner->best;
    enter(tuner, PHASE_WAITING);
}

void rl_tuner_set_back(struct tuner *tuner, const struct candidate *candidate) {
    if (candidate == tuner->best) {
        rl_tuner_retire(tuner, &tuner->best);
        tuner->first_seconds = tuner->best_seconds = 0;
    }
    rl_tuner_retire(tuner, &tuner->challenger);
    wait_again(tuner);
}

/* ---- Waiting and preparing ---- */

static reel_status begin_watching(struct tuner *tuner, const struct tuned_launch *launch) {
    size_t count = launch->schedule->plan.count;
    struct op_watch watch;
    tuner->setbacks = launch->setbacks;
    tuner->due = launches_to_wait(tuner);
    TRY(rl_index_set_create(count, &tuner->deferred));
    TRY(NEW(tuner->accepted_shapes, count));
    reel_status status = rl_watch_begin(launch->ops, count, &watch);
    if (status == REEL_OK)
        tuner->watch = watch;
    else
        rl_watch_free(&watch);
    return status;
}

static reel_status begin_search(struct tuner *tuner, const struct tuned_launch *launch) {
    if (!tuner->job) TRY(rl_job_create(tuner->owner.gpu, launch->ops, launch->schedule, &tuner->job));
    if (!is_forced(tuner))
        rl_search_begin(tuner->owner.gpu, launch->ops, tuner->watch.histories, launch->schedule, &tuner->job->search);
    tuner->starts_over = false;
    return REEL_OK;
}

static bool has_kernel_to_rewrite(const struct tuned_launch *launch) {
    size_t count = launch->schedule->plan.count;
    for (size_t i = 0; i < count && count <= MOST_REWRITTEN_OPS; i = rl_op_after(launch->ops, i))
        if (rl_may_rewrite(&launch->ops[i])) return true;
    return false;
}

static reel_status start_when_due(struct tuner *tuner, const struct tuned_launch *launch) {
    bool has_begun = false;
    if (!tuner->watch.histories) {
        if (!tuner->launches && !has_kernel_to_rewrite(launch)) rl_tuner_stop(tuner, "there is nothing to rewrite");
        if (tuner->why_stopped || (tuner->launches < LAUNCHES_BEFORE_WATCHING && !is_forced(tuner))) return REEL_OK;
        TRY(begin_watching(tuner, launch));
    }
    if (tuner->launches + 1 < tuner->due || (tuner->job && tuner->job->is_running)) return REEL_OK;
    if (!tuner->job || tuner->starts_over) TRY(begin_search(tuner, launch));
    if (rl_search_is_over(&tuner->job->search)) {
        rl_tuner_settle(tuner);
        return REEL_OK;
    }
    TRY(rl_job_start(tuner->job, &tuner->watch, launch->ops, &has_begun));
    if (has_begun) enter(tuner, PHASE_PREPARING);
    if (!has_begun) tuner->due = tuner->launches + rl_launches_before_tuning(0);
    return REEL_OK;
}

static reel_status collect(struct tuner *tuner) {
    struct tuning_job *job = tuner->job;
    bool has_all = true;
    if (job->is_running) return REEL_OK;
    TRY(job->status);
    if (job->cubins.count) TRY(rl_find_member_variables(&job->members, &has_all));
    if (job->is_stale || !has_all) {
        enter(tuner, PHASE_WAITING);
    } else if (job->cubins.count) {
        enter(tuner, PHASE_LOADING);
    } else {
        if (!is_forced(tuner)) rl_search_save(&job->search);
        rl_tuner_settle(tuner);
    }
    return REEL_OK;
}

/* ---- Loading ---- */

/* The ops may have changed while the job ran. */
static reel_status check_prepared(struct tuner *tuner, const struct tuned_launch *launch, bool *out_holds) {
    uint32_t *changed;
    size_t count = 0;
    TRY(NEW(changed, launch->schedule->plan.count));
    for (uint32_t i = 0; i < launch->schedule->plan.count; i++)
        if (tuner->watch.histories[i].has_changed) changed[count++] = i;
    *out_holds = rl_rewriting_holds(&tuner->job->rewriting, launch->ops, changed, count,
                                    &(struct allocation_finder){tuner->owner.gpu, rl_gpu_find_allocation},
                                    tuner->watch.histories);
    free(changed);
    return REEL_OK;
}

static reel_status load_when_idle(struct tuner *tuner, const struct tuned_launch *launch, CUstream stream) {
    bool is_idle = true, holds = false;
    if (!is_forced(tuner)) TRY(rl_find_idle_moment(&tuner->idle, tuner->owner.gpu, stream, launch->idle, &is_idle));
    if (!is_idle) return REEL_OK;
    TRY(check_prepared(tuner, launch, &holds));
    if (!holds) {
        wait_again(tuner);
        return REEL_OK;
    }
    TRY(rl_candidate_create(&tuner->owner, tuner->job, launch, &tuner->challenger));
    if (tuner->challenger->bytes + (tuner->best ? tuner->best->bytes : 0) > launch->room)
        return FAIL(REEL_OUT_OF_MEMORY, "there is no room for another plan");
    enter(tuner, PHASE_TIMING);
    return REEL_OK;
}

/* ---- Timing ---- */

static reel_status judge(struct tuner *tuner) {
    struct search *search = &tuner->job->search;
    struct verdict verdict;
    TRY(rl_trial_judge(&tuner->trial, &verdict));
    if (!verdict.result) return REEL_OK;
    bool has_won = verdict.result == CHALLENGER_WINS;
    if (!tuner->best) tuner->first_seconds = tuner->best_seconds = verdict.incumbent_seconds;
    /* The work may have changed since the first trial, so only the ratio carries over. */
    if (has_won) tuner->best_seconds *= verdict.challenger_seconds / verdict.incumbent_seconds;
    struct candidate *loser = has_won ? tuner->best : tuner->challenger;
    if (has_won) tuner->best = tuner->challenger;
    tuner->challenger = NULL;
    rl_tuner_retire(tuner, &loser);
    rl_search_note_trial(search, &tuner->job->digest, has_won);
    if (rl_search_is_over(search)) rl_search_save(search);
    enter(tuner, PHASE_WAITING);
    return REEL_OK;
}

static reel_status accept_untimed(struct tuner *tuner) {
    tuner->best = tuner->challenger;
    tuner->challenger = NULL;
    rl_tuner_settle(tuner);
    return REEL_OK;
}

static reel_status take_step(struct tuner *tuner, const struct tuned_launch *launch, CUstream stream) {
    switch (tuner->phase) {
    case PHASE_WAITING: return start_when_due(tuner, launch);
    case PHASE_PREPARING: return collect(tuner);
    case PHASE_LOADING: return load_when_idle(tuner, launch, stream);
    case PHASE_TIMING: return is_forced(tuner) ? accept_untimed(tuner) : judge(tuner);
    default: return REEL_OK;
    }
}

bool rl_tuner_needs_driver(const struct tuner *tuner) {
    bool is_early = tuner->launches + 1 < MAX(tuner->due, rl_launches_before_tuning(0)) && !is_forced(tuner);
    if (tuner->why_stopped && (tuner->best || (tuner->job && tuner->phase != PHASE_SETTLED))) return true;
    return tuner->retired || (tuner->phase != PHASE_SETTLED && !(tuner->phase == PHASE_WAITING && is_early));
}

reel_status rl_tuner_advance(struct tuner *tuner, const struct tuned_launch *launch, CUstream stream) {
    reel_status status = REEL_OK;
    if (tuner->why_stopped && (tuner->phase != PHASE_SETTLED || tuner->best)) {
        rl_tuner_retire(tuner, &tuner->best);
        rl_tuner_settle(tuner);
    }
    for (enum tuning_phase before = PHASE_SETTLED; status == REEL_OK && before != tuner->phase;) {
        before = tuner->phase;
        status = take_step(tuner, launch, stream);
    }
    if (status != REEL_OK) rl_tuner_settle(tuner);
    free_retired_if_done(tuner, stream);
    return is_forced(tuner) ? status : REEL_OK;
}
