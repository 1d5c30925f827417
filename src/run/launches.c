/* Launches a followed graph, and decides at its launches when to import it. */
#include "base/clock.h"
#include "run/follower.h"
#include "run/frees.h"
#include "run/guest.h"
#include "run/idle.h"
#include "run/real.h"
#include "run/settings.h"

/* An import costs as much as some dozens of launches gain, so a graph must first show that it is launched often. Each
 * further import waits twice as long, which bounds the cost of a graph that keeps breaking its plan. */
enum { LAUNCHES_BEFORE_COMPILING = 2, LAUNCHES_BEFORE_IMPORT = 16, MOST_DOUBLINGS = 8 };

/* After a wait in vain for the GPU to be idle, Reel lets this many times as long go by. */
enum { PAUSE_AFTER_WAITING = 100 };

/* ---- Importing ---- */

static reel_status find_followed_nodes(const struct follower *follower) {
    for (size_t i = 0; i < follower->nodes.count; i++) {
        struct followed_node *node = rl_followed_node_at(follower, i);
        CUgraphNode handle = NULL;
        TRY(CU(GraphNodeFindInClone, &handle, node->in_clone, follower->served.graph));
        struct given_node *imported = rl_import_find(&follower->served.import, handle);
        if (!imported) return FAIL(REEL_DRIVER_FAILED, "the driver's clone of the graph lacks a node");
        imported->leeway = node->leeway;
        node->imported = imported;
    }
    return REEL_OK;
}

static reel_status check_gain(struct follower *follower) {
    struct explanation explanation = {0};
    struct text text = {0};
    rl_import_explain(&follower->served.import, &explanation);
    if (rl_run.reports) {
        rl_explanation_print(&explanation, "  ", &text);
        free(follower->report.explanation);
        (void)rl_text_finish(&text, &follower->report.explanation);
    }
    bool has_gain = rl_explanation_shows_gain(&explanation);
    rl_explanation_free(&explanation);
    return has_gain ? REEL_OK : FAIL(REEL_UNSUPPORTED, "Reel found nothing to gain in it");
}

static reel_status improve(struct follower *follower) {
    struct served_graph *served = &follower->served;
    const struct traits *traits = &served->import.allocations.gpu->backend.traits;
    CUgraphExec exec = NULL;
    uint32_t switches = 0;
    bool has_disabled_node = false;
    TRY(rl_read_plan_switches(&switches));
    TRY(find_followed_nodes(follower));
    served->frees_seen = rl_frees_so_far();
    TRY(rl_import_improve(&served->import, &(struct planning){traits, .policy = rl_default_policy(traits, switches)}));
    TRY(check_gain(follower));
    TRY(CU(GraphInstantiateWithFlags, &exec, served->graph, follower->flags));
    served->exec = served->import.exec = exec;
    served->import.flags = follower->flags;
    for (size_t i = 0; i < follower->nodes.count; i++) {
        const struct followed_node *node = rl_followed_node_at(follower, i);
        if (node->is_disabled) TRY(CU(GraphNodeSetEnabled, exec, node->imported->handle, 0));
        has_disabled_node |= node->is_disabled;
    }
    if (!has_disabled_node) TRY(rl_import_begin_tuning(&served->import));
    follower->must_wait = follower->report.launches > 0;
    follower->imports++;
    return REEL_OK;
}

static reel_status import_if_ready(struct follower *follower) {
    CUgraph graph = NULL;
    bool is_ready = false;
    TRY(CU(GraphClone, &graph, follower->clone));
    follower->served.graph = graph;
    TRY(rl_guest_read(follower->device, graph, &follower->served.import, &is_ready));
    if (is_ready) return improve(follower);
    rl_follower_hand_back(follower);
    return REEL_OK;
}

static reel_status start_compiling(const struct follower *follower) {
    struct import import;
    reel_status status = rl_guest_read(follower->device, follower->clone, &import, &(bool){false});
    rl_import_free(&import);
    return status;
}

static bool is_due_to_compile(const struct follower *follower) {
    return !rl_run.is_exiting && (rl_run.waits || follower->launches_unserved + 1 == LAUNCHES_BEFORE_COMPILING);
}

static bool is_due_to_import(const struct follower *follower) {
    uint64_t wanted = (uint64_t)LAUNCHES_BEFORE_IMPORT << MIN(follower->imports, (unsigned)MOST_DOUBLINGS);
    if (!follower->is_last_recorded || rl_run.is_exiting) return false;
    return rl_run.waits || (follower->launches_unserved + 1 >= wanted && !rl_guest_is_busy(follower->device));
}

static reel_status load_if_idle(struct follower *follower) {
    uint64_t start = rl_now_ns();
    bool is_idle = false;
    TRY(rl_wait_until_idle(follower->context, follower->last_launch, &is_idle));
    if (is_idle)
        rl_guest_load(follower->device);
    else
        follower->no_load_before = rl_now_ns() + PAUSE_AFTER_WAITING * (rl_now_ns() - start);
    return REEL_OK;
}

static reel_status advance_in_context(struct follower *follower) {
    if (is_due_to_compile(follower)) TRY(start_compiling(follower));
    if (rl_run.waits) rl_guest_wait(follower->device);
    if (!is_due_to_import(follower)) return REEL_OK;
    if (rl_guest_needs_loading(follower->device) && rl_now_ns() >= follower->no_load_before)
        TRY(load_if_idle(follower));
    return rl_guest_needs_loading(follower->device) ? REEL_OK : import_if_ready(follower);
}

static reel_status advance(struct follower *follower) {
    struct served_graph *served = &follower->served;
    if (served->exec && rl_has_freed_any(&served->import.allocations, &served->frees_seen))
        rl_follower_hand_back(follower);
    if (served->exec || !(is_due_to_compile(follower) || is_due_to_import(follower))) return REEL_OK;
    RETURN_IN_CONTEXT(&(struct gpu){.context = follower->context}, RELAXED, advance_in_context(follower));
}

/* ---- Launching ---- */

/* Whenever the graph moves to another executable, its launch waits for its last. */
static CUresult launch_exec(struct follower *follower, CUgraphExec exec, CUstream stream) {
    CUresult result = follower->must_wait ? rl_cu.StreamWaitEvent(stream, follower->last_launch, 0) : CUDA_SUCCESS;
    return result == CUDA_SUCCESS ? rl_real.cuGraphLaunch(exec, stream) : result;
}

struct follower_target {
    struct launch_target base;
    struct follower *follower;
};

static reel_status launch_plan(struct launch_target *target, void *built) {
    struct follower *follower = ((struct follower_target *)target)->follower;
    struct served_graph *served = &follower->served;
    CUgraphExec exec = rl_import_exec(&served->import, built);
    follower->must_wait |= served->last_exec && served->last_exec != exec;
    served->last_exec = exec;
    return rl_driver_said("cuGraphLaunch", launch_exec(follower, exec, target->stream));
}

static bool is_idle(void *user) {
    const struct follower *follower = user;
    bool is_idle = false;
    return !rl_run.is_exiting && rl_wait_until_idle(follower->context, follower->last_launch, &is_idle) == REEL_OK &&
           is_idle;
}

static void note_tuning(struct follower *follower) {
    struct tuning_report report;
    struct text text = {0};
    if (rl_tuner_report(follower->served.import.tuner, true, &report) == REEL_OK) rl_print_tuning(&report, "  ", &text);
    free(report.outcomes.items);
    free(follower->report.tuning);
    (void)rl_text_finish(&text, &follower->report.tuning);
}

static reel_status serve(struct follower *follower, CUstream stream) {
    struct tuned_launch launch = {
        .setbacks = MIN(follower->imports - 1, (unsigned)MOST_DOUBLINGS), SIZE_MAX, {is_idle, follower}};
    TRY(rl_import_launch(&follower->served.import, &launch,
                         &(struct follower_target){{stream, launch_plan}, follower}.base));
    if (launch.report_changed && rl_run.reports) note_tuning(follower);
    return REEL_OK;
}

static CUresult launch_in_turn(struct follower *follower, CUstream stream) {
    if (follower->served.exec && (follower->deferred_error || serve(follower, stream) != REEL_OK))
        rl_follower_stop(follower, follower->deferred_error ? "the driver refused a patch" : rl_cause());
    CUresult result = follower->deferred_error;
    if (result == CUDA_SUCCESS && !follower->served.exec) result = launch_exec(follower, follower->exec, stream);
    if (result != CUDA_SUCCESS) return result;
    follower->must_wait = false;
    follower->last_was_served = follower->served.exec != NULL;
    follower->launches_unserved += !follower->last_was_served;
    follower->launches_since_update++;
    follower->report.launches++;
    follower->report.served_launches += follower->last_was_served;
    follower->is_last_recorded = follower->clone != NULL;
    if (follower->clone && CU(EventRecord, follower->last_launch, stream) != REEL_OK)
        rl_follower_stop(follower, rl_cause());
    return CUDA_SUCCESS;
}

static bool is_capturing(CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return rl_cu.StreamIsCapturing(stream, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* An event can be recorded only on a stream of its own context. */
static reel_status check_stream(const struct follower *follower, CUstream stream) {
    CUcontext context = NULL;
    TRY(CU(StreamGetCtx, stream, &context));
    return context == follower->context ? REEL_OK : FAIL(REEL_UNSUPPORTED, "it was launched in another context");
}

/* In a capture nothing runs, and a stream that the driver refuses gets the driver's own answer. */
CUresult rl_follower_launch(struct follower *follower, CUstream stream) {
    if (follower->has_stopped && !*follower->report.why_not_served)
        rl_follower_explain(follower, "the program released or reset its context");
    if ((follower->clone || follower->must_wait) && is_capturing(stream)) {
        rl_follower_apply_deferred(follower);
        return rl_real.cuGraphLaunch(follower->exec, stream);
    }
    if (follower->clone && (check_stream(follower, stream) != REEL_OK || advance(follower) != REEL_OK))
        rl_follower_stop(follower, rl_cause());
    return launch_in_turn(follower, stream);
}
