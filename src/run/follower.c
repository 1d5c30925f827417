/* Begins and ends a follower, keeps its clone in step with updates, and hands launches back to the program's
 * executable. A version is the graph as it stands from one update to the next. */
#include "run/follower.h"

#include "cuda/launch.h"
#include "run/guest.h"
#include "run/process.h"
#include "run/settings.h"
#include "run/survey.h"

#include <stdio.h>

/* Keeping a version costs a clone, which a program that updates before every launch never gains back. */
enum { FREE_UPDATES = 8, LAUNCHES_WORTH_A_CLONE = 8 };

void rl_follower_explain(struct follower *follower, const char *why) {
    snprintf(follower->report.why_not_served, sizeof follower->report.why_not_served, "%s", why);
}

/* Another thread's capture in the global mode would bar what Reel makes and destroys here, and be broken by it. The
 * first call relaxes the thread, and the second puts its mode back. */
static void exchange_mode(CUstreamCaptureMode *mode) {
    (void)rl_cu.ThreadExchangeStreamCaptureMode(mode);
}

#define RELAXED_DO(work)                                                                                               \
    do {                                                                                                               \
        CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;                                                     \
        exchange_mode(&mode);                                                                                          \
        work;                                                                                                          \
        exchange_mode(&mode);                                                                                          \
    } while (0)

/* ---- Going back ---- */

static reel_status apply_patch(const struct follower *follower, const struct followed_node *node) {
    const struct op *op = rl_import_op(&follower->served.import, node->imported);
    struct kernel_launch launch;
    TRY(rl_launch_describe(op, NULL, &launch));
    reel_status status = CU(GraphExecKernelNodeSetParams, follower->exec, node->in_source, &launch.parameters);
    if (status == REEL_OK) status = CU(GraphKernelNodeSetParams, node->in_clone, &launch.parameters);
    return rl_launch_finish(&launch, op, status);
}

static reel_status apply_in_context(const struct follower *follower, const struct followed_node *node) {
    RETURN_IN_CONTEXT(follower->served.import.allocations.gpu, QUEUES_ONLY, apply_patch(follower, node));
}

void rl_follower_apply_deferred(struct follower *follower) {
    for (size_t i = 0; i < follower->nodes.count; i++) {
        struct followed_node *node = rl_followed_node_at(follower, i);
        reel_status status = node->has_deferred_patch ? apply_in_context(follower, node) : REEL_OK;
        if (status != REEL_OK)
            follower->deferred_error =
                status == REEL_OUT_OF_MEMORY ? CUDA_ERROR_OUT_OF_MEMORY : rl_driver_last_failure();
        node->has_deferred_patch = false;
    }
}

static void drop_served_graph(struct follower *follower) {
    struct served_graph *served = &follower->served;
    if (served->exec) RELAXED_DO((void)rl_cu.GraphExecDestroy(served->exec));
    if (served->graph) RELAXED_DO((void)rl_cu.GraphDestroy(served->graph));
    if (served->import.tuner) RELAXED_DO(rl_tuner_destroy(served->import.tuner));
    served->import.tuner = NULL;
    rl_import_free(&served->import);
    *served = (struct served_graph){0};
}

void rl_follower_hand_back(struct follower *follower) {
    rl_follower_apply_deferred(follower);
    if (follower->served.exec) {
        follower->must_wait |= follower->last_was_served;
        follower->last_was_served = false;
        follower->launches_unserved = 0;
    }
    drop_served_graph(follower);
}

static void drop_version(struct follower *follower) {
    rl_follower_hand_back(follower);
    for (size_t i = 0; i < follower->nodes.count; i++) free(rl_followed_node_at(follower, i));
    rl_map_free(&follower->nodes);
    if (follower->clone) RELAXED_DO((void)rl_cu.GraphDestroy(follower->clone));
    follower->clone = NULL;
}

void rl_follower_stop(struct follower *follower, const char *why) {
    if (!follower->has_stopped) rl_follower_explain(follower, why);
    follower->has_stopped = true;
    drop_version(follower);
}

void rl_follower_end(struct follower *follower, bool waits) {
    follower->has_stopped = true;
    drop_version(follower);
    if (waits && follower->must_wait) RELAXED_DO((void)rl_cu.EventSynchronize(follower->last_launch));
    if (follower->last_launch) RELAXED_DO((void)rl_cu.EventDestroy(follower->last_launch));
    follower->last_launch = NULL;
    follower->must_wait = false;
}

/* ---- Versions ---- */

static reel_status keep_version(struct follower *follower, CUgraph graph) {
    struct obstacle obstacle;
    CUgraph clone = NULL;
    TRY(rl_find_import_obstacle(graph, &obstacle));
    if (obstacle.cause)
        return FAIL(REEL_UNSUPPORTED, "%s%s%s", obstacle.cause, obstacle.remedy ? ". Remedy: " : "",
                    obstacle.remedy ? obstacle.remedy : "");
    TRY(CU(GraphClone, &clone, graph));
    follower->clone = clone;
    follower->launches_unserved = 0;
    rl_follower_explain(follower, "");
    return REEL_OK;
}

static reel_status check_primary(struct follower *follower) {
    CUcontext primary = NULL;
    unsigned flags = 0;
    int is_active = 0;
    TRY(CU(CtxGetCurrent, &follower->context));
    TRY(CU(CtxGetDevice, &follower->device));
    TRY(CU(DevicePrimaryCtxGetState, follower->device, &flags, &is_active));
    if (is_active) {
        TRY(CU(DevicePrimaryCtxRetain, &primary, follower->device));
        TRY(CU(DevicePrimaryCtxRelease, follower->device));
    }
    if (primary == follower->context && follower->device < MOST_GPUS) return REEL_OK;
    return FAIL(REEL_UNSUPPORTED, "it was made in a context other than the primary one");
}

static reel_status begin(struct follower *follower) {
    CUevent event = NULL;
    if (follower->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        return FAIL(REEL_UNSUPPORTED, "the device may launch it");
    TRY(check_primary(follower));
    TRY(keep_version(follower, follower->source));
    TRY(rl_hash_topology(follower->source, &follower->source_topology));
    TRY(rl_has_clusters(follower->source, &follower->has_clusters));
    follower->has_source_nodes = true;
    TRY(CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING));
    follower->last_launch = event;
    follower->is_last_recorded = true;
    return REEL_OK;
}

void rl_follower_begin(struct follower *follower) {
    reel_status status = rl_run_start() ? REEL_OK : FAIL(REEL_UNSUPPORTED, "%s", rl_run.why_off);
    if (status == REEL_OK) RELAXED_DO(status = begin(follower));
    if (status != REEL_OK) rl_follower_stop(follower, rl_cause());
}

static bool has_disabled_node(const struct follower *follower) {
    for (size_t i = 0; i < follower->nodes.count; i++)
        if (rl_followed_node_at(follower, i)->is_disabled) return true;
    return false;
}

/* An update pairs nodes by their places among the edges, while a patch names a node of the source as it was
 * instantiated. And the driver leaves each cluster size as it was, without a word. */
static reel_status keep_update(struct follower *follower, CUgraph graph, bool is_source) {
    uint64_t topology = 0;
    bool has_clusters = false;
    TRY(keep_version(follower, graph));
    if (is_source) TRY(rl_hash_topology(graph, &topology));
    follower->has_source_nodes = is_source && topology == follower->source_topology;
    TRY(rl_has_clusters(graph, &has_clusters));
    return has_clusters || follower->has_clusters ? FAIL(REEL_UNSUPPORTED, "it was updated, and has clusters")
                                                  : REEL_OK;
}

/* A disabled node stays so through an update, and only the driver knows which node of the new graph it is. */
void rl_follower_note_update(struct follower *follower, CUgraph graph, bool is_source) {
    bool is_worth_it =
        follower->report.updates++ < FREE_UPDATES || follower->launches_since_update >= LAUNCHES_WORTH_A_CLONE;
    follower->launches_since_update = 0;
    follower->deferred_error = CUDA_SUCCESS;
    if (has_disabled_node(follower)) rl_follower_stop(follower, "it was updated while one of its nodes was disabled");
    if (follower->has_stopped) return;
    drop_version(follower);
    rl_follower_explain(follower, "the program updates it too often for an import to pay. Remedy: patch the nodes that "
                                  "change with cudaGraphExecKernelNodeSetParams, or keep their values on the device");
    reel_status status = REEL_OK;
    if (is_worth_it) RELAXED_DO(status = keep_update(follower, graph, is_source));
    if (status != REEL_OK) rl_follower_stop(follower, rl_cause());
}

static reel_status check_unload(const struct follower *follower, const void *handle) {
    bool is_used = false;
    TRY(rl_has_kernel_from(follower->clone, handle, &is_used));
    return is_used ? FAIL(REEL_UNSUPPORTED, "the program unloaded one of its kernels") : REEL_OK;
}

static reel_status check_unload_in_context(const struct follower *follower, const void *handle) {
    RETURN_IN_CONTEXT(&(struct gpu){.context = follower->context}, RELAXED, check_unload(follower, handle));
}

/* The driver must not be asked about a node whose function is gone. */
void rl_follower_note_unload(struct follower *follower, void *handle) {
    if (follower->clone && check_unload_in_context(follower, handle) != REEL_OK) rl_follower_stop(follower, rl_cause());
}
