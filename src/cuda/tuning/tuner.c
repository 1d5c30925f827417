/* Serves a graph's patches and launches with whichever plan has its turn. */
#include "cuda/tuning/state.h"
#include "ir/shape.h"

reel_status rl_tuner_create(struct gpu *gpu, const struct tuned_calls *calls, void *owner, struct tuner **out) {
    TRY(NEW(*out, 1));
    (*out)->owner = (struct graph_owner){gpu, calls, owner};
    pthread_mutex_init(&(*out)->lock, NULL);
    return REEL_OK;
}

void rl_tuner_destroy(struct tuner *tuner) {
    if (!tuner) return;
    rl_tuner_retire(tuner, &tuner->best);
    rl_tuner_retire(tuner, &tuner->challenger);
    rl_tuner_free_retired(tuner);
    rl_trial_free(&tuner->trial);
    if (tuner->job) rl_job_abandon(tuner->job);
    rl_idle_finder_free(&tuner->idle);
    if (tuner->retirement) (void)rl_cu.EventDestroy(tuner->retirement);
    rl_watch_free(&tuner->watch);
    rl_index_set_free(&tuner->deferred);
    free(tuner->accepted_shapes);
    free(tuner->report.outcomes.items);
    pthread_mutex_destroy(&tuner->lock);
    free(tuner);
}

/* ---- Patches ---- */

/* A deferred patch must not fail. The driver has accepted this kernel with this block before, and checks nothing else
 * but the limits of the grid. */
static bool may_defer_patch(const struct tuner *tuner, size_t index, const struct op *op) {
    return op->kind == OP_KERNEL && !op->shape.flags && !op->shape.cluster[0] &&
           rl_same_block(&tuner->accepted_shapes[index], &op->shape) && rl_is_valid_grid(op->shape.grid);
}

/* While a rewritten plan serves, patching the first too would double the cost, so that is put off. */
reel_status rl_tuner_patch(struct tuner *tuner, size_t index, const struct op *op, const struct node *node) {
    if (!tuner->watch.histories) return tuner->owner.calls->patch(tuner->owner.self, NULL, index, op, node);
    rl_watch_note(&tuner->watch, index, op);
    if (tuner->best) rl_index_set_add(&tuner->best->changed_ops, index);
    if (tuner->challenger) rl_index_set_add(&tuner->challenger->changed_ops, index);
    if (tuner->best && may_defer_patch(tuner, index, op))
        rl_index_set_add(&tuner->deferred, index);
    else
        TRY(tuner->owner.calls->patch(tuner->owner.self, NULL, index, op, node));
    tuner->accepted_shapes[index] = op->shape;
    return REEL_OK;
}

static reel_status apply_deferred_patches(struct tuner *tuner, const struct tuned_launch *launch) {
    for (; tuner->deferred.count; rl_index_set_pop(&tuner->deferred)) {
        uint32_t index = tuner->deferred.items[tuner->deferred.count - 1];
        TRY(tuner->owner.calls->patch(tuner->owner.self, NULL, index, &launch->ops[index],
                                      &launch->schedule->plan.nodes[index]));
    }
    return REEL_OK;
}

/* ---- Launches ---- */

static void check_guards(struct tuner *tuner, const struct tuned_launch *launch, struct candidate *candidate) {
    if (candidate && !rl_candidate_holds(&tuner->owner, candidate, launch->ops, &tuner->watch))
        rl_tuner_set_back(tuner, candidate);
}

static reel_status launch_plan(struct tuner *tuner, struct tuned_launch *launch, struct launch_target *target,
                               struct candidate *candidate) {
    TRY(candidate ? rl_candidate_patch(&tuner->owner, candidate, launch->ops) : apply_deferred_patches(tuner, launch));
    if (launch->only_uploads) return target->launch(target, candidate ? candidate->built : NULL);
    bool is_timed = tuner->phase == PHASE_TIMING && rl_trial_needs_launch(&tuner->trial);
    bool has_clock = is_timed && rl_trial_start_clock(&tuner->trial, target->stream) == REEL_OK;
    TRY(target->launch(target, candidate ? candidate->built : NULL));
    if (is_timed && (!has_clock || rl_trial_stop_clock(&tuner->trial, target->stream) != REEL_OK))
        rl_tuner_settle(tuner);
    launch->was_rewritten = candidate;
    launch->saved_nodes = candidate ? candidate->rewriting.op_count - candidate->rewriting.nodes.count : 0;
    launch->saved_seconds = candidate && candidate == tuner->best ? tuner->first_seconds - tuner->best_seconds : 0;
    return REEL_OK;
}

/* Gives NULL for the first plan. */
static struct candidate *find_next_plan(const struct tuner *tuner) {
    if (tuner->why_stopped) return NULL;
    bool is_timed = tuner->phase == PHASE_TIMING && rl_trial_needs_launch(&tuner->trial);
    return is_timed && rl_trial_is_challengers_turn(&tuner->trial) ? tuner->challenger : tuner->best;
}

/* A launch that fails has queued nothing, so another plan can take its place. The first plan's failure is the user's,
 * and names the op as it was written. */
static reel_status launch_in_turn(struct tuner *tuner, struct tuned_launch *launch, struct launch_target *target) {
    for (;;) {
        struct candidate *candidate = find_next_plan(tuner);
        reel_status status = launch_plan(tuner, launch, target, candidate);
        if (status == REEL_OK || !candidate) return status;
        rl_tuner_set_back(tuner, candidate);
    }
}

static reel_status advance_and_launch(struct tuner *tuner, struct tuned_launch *launch, struct launch_target *target) {
    TRY(rl_tuner_advance(tuner, launch, target->stream));
    return launch_in_turn(tuner, launch, target);
}

static reel_status advance_in_context(struct tuner *tuner, struct tuned_launch *launch, struct launch_target *target) {
    RETURN_IN_CONTEXT(tuner->owner.gpu, RELAXED, advance_and_launch(tuner, launch, target));
}

static size_t bytes_of(const struct tuner *tuner) {
    size_t bytes = (tuner->best ? tuner->best->bytes : 0) + (tuner->challenger ? tuner->challenger->bytes : 0);
    for (const struct candidate *retired = tuner->retired; retired; retired = retired->next_retired)
        bytes += retired->bytes;
    return bytes;
}

reel_status rl_tuner_launch(struct tuner *tuner, struct tuned_launch *launch, struct launch_target *target) {
    check_guards(tuner, launch, tuner->best);
    check_guards(tuner, launch, tuner->challenger);
    reel_status status = launch->only_uploads           ? launch_in_turn(tuner, launch, target)
                         : rl_tuner_needs_driver(tuner) ? advance_in_context(tuner, launch, target)
                                                        : advance_and_launch(tuner, launch, target);
    tuner->launches += !launch->only_uploads;
    launch->bytes = bytes_of(tuner);
    launch->report_changed = tuner->report_changed;
    if (tuner->report_changed) rl_tuner_update_report(tuner, launch);
    return status;
}
