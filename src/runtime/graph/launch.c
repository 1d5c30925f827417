/* A graph's launch: its ticket and claims, and bringing its replay up to date. */
#include "runtime/graph/launch.h"

#include "runtime/core/observer.h"
#include "runtime/graph/change.h"
#include "runtime/graph/native.h"
#include "runtime/stream/submit.h"

/* The changes that one submission brings to the replay. */
struct update {
    struct changes changes;
    struct recording ops; /* as they stood when it took its ticket, in the order of the changes */
};

static reel_status copy_changed_ops(const struct graph *graph, struct recording *out) {
    for (size_t i = 0; i < graph->changes.ops.count; i++)
        TRY(rl_recording_append(out, &graph->recording.ops.items[graph->changes.ops.items[i]], 1));
    return REEL_OK;
}

static struct changes take_changes(struct graph *graph) {
    struct changes changes = graph->changes;
    for (size_t i = 0; i < changes.ops.count; i++)
        graph->recording.ops.items[changes.ops.items[i]].flags &= ~(uint32_t)OP_UNKNOWN;
    graph->changes = (struct changes){0};
    return changes;
}

static reel_status claim(struct ticket *ticket, struct graph *graph, bool runs_ops, struct update *out) {
    TRY(copy_changed_ops(graph, &out->ops));
    TRY(rl_claim_for_writing(ticket, &graph->object));
    if (runs_ops) TRY(rl_claim_launch(ticket, &graph->recording, &graph->claims));
    if (runs_ops && graph->has_undeclared) ticket->timeline->latest_undeclared = ticket->last;
    out->changes = take_changes(graph);
    return REEL_OK;
}

/* If the nodes cannot follow, the replay's ops still take the changes, since no later launch has them. */
static UNLOCKS reel_status update_replay(struct ticket *ticket, struct graph *graph, const struct update *update,
                                         reel_status begun) {
    struct replay *replay = &graph->replay;
    struct revision revision = {update->ops.ops.items, update->changes.ops.items, .count = update->changes.ops.count,
                                .keeps_overlaps = !update->changes.conflicts_may_differ};
    bool is_patched = begun == REEL_OK && rl_replay_update(replay, &revision, &graph->patches) == UPDATE_PATCHED;
    rl_guards_free(&revision.guards);
    if (is_patched) return REEL_OK;
    rl_revise(replay->recording.ops.items, &revision);
    if (revision.count) replay->needs_all_patched = true;
    TRY(begun);
    TRY(rl_replay_build(graph->object.device, replay, ticket->timeline));
    graph->rebuilds++;
    graph->object.device->counters.rebuilds++;
    return REEL_OK;
}

static UNLOCKS reel_status run_in_turn(struct stream *stream, struct graph *graph, const struct graph_action *action) {
    struct update update = {.ops.holds = !action->runs_ops}; /* a launch claims the buffers instead */
    struct ticket ticket;
    rl_ticket_take(&ticket, stream->timeline, 1);
    reel_status status = rl_ticket_begin(&ticket, claim(&ticket, graph, action->runs_ops, &update));
    status = update_replay(&ticket, graph, &update, status);
    if (status == REEL_OK) status = action->run(action, &ticket, graph);
    graph->launches += status == REEL_OK && action->runs_ops;
    free(update.changes.ops.items);
    rl_recording_free(&update.ops);
    return rl_end_turn(stream, &ticket, status);
}

/* An update changes an imported graph in place, so a capture takes a copy. */
static UNLOCKS reel_status record_imported(struct stream *stream, const struct graph *graph) {
    struct device *device = graph->object.device;
    struct native_op copy = {0};
    struct op op;
    TRY(UNLOCKED(device, device->backend->native->graph_copy(device->backend, graph->imported, &copy.graph)));
    TRY(rl_native_barrier(device, &copy, "an imported graph", &op));
    reel_status status = rl_stream_admit(stream);
    if (status == REEL_OK && !rl_is_capturing(stream))
        status = FAIL(REEL_INVALID, "another thread ended the capture of %s meanwhile", rl_title(&stream->object).text);
    if (status == REEL_OK) status = rl_submit_admitted(stream, &op);
    rl_drop(op.keeps);
    return status;
}

static UNLOCKS reel_status submit(struct stream *stream, struct graph *graph, const struct graph_action *action) {
    const struct recording *recording = &graph->recording;
    struct stamp_job job = {0};
    if (graph->replay.stamps.count) TRY(graph->object.device->observer->get_stamp_job(stream->timeline, &job));
    TRY(rl_stream_admit(stream));
    TRY(rl_graph_check_bindings(graph));
    if (!action->may_be_recorded) TRY(rl_check_not_capturing(stream, "a graph's upload or profile"));
    if (rl_is_capturing(stream) && graph->imported) return record_imported(stream, graph);
    if (rl_is_capturing(stream))
        return stream->recorder->record(stream, recording->ops.items, recording->ops.count, &graph->object);
    if (graph->replay.stamps.count) TRY(rl_graph_set_stamp_job(graph, job));
    if (!action->may_be_recorded || !rl_is_recording(stream) || graph->has_native)
        return run_in_turn(stream, graph, action);
    TRY(stream->recorder->record(stream, recording->ops.items, recording->ops.count, &graph->object));
    graph->launches++;
    return REEL_OK;
}

reel_status rl_graph_submit(struct stream *stream, reel_graph handle, const struct graph_action *action) {
    struct graph *graph;
    TRY(FIND(stream->object.device, handle, KIND_GRAPH, "the graph", graph));
    HOLD(graph);
    reel_status status = submit(stream, graph, action);
    DROP(graph);
    return status;
}

static UNLOCKS reel_status launch(const struct graph_action *action, struct ticket *ticket, struct graph *graph) {
    return action->runs_ops ? rl_replay_launch(ticket, &graph->replay, &graph->object)
                            : rl_replay_upload(ticket, &graph->replay);
}

reel_status reel_graph_launch(reel_stream stream, reel_graph graph) {
    static const struct graph_action action = {launch, .runs_ops = true, .may_be_recorded = true};
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? rl_graph_submit(self, graph, &action) : call.status);
}

reel_status reel_graph_upload(reel_stream stream, reel_graph graph) {
    static const struct graph_action action = {launch, .runs_ops = false};
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? rl_graph_submit(self, graph, &action) : call.status);
}
