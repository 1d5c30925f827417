/* A graph's life, and what it tells of itself. */
#include "runtime/graph/graph.h"

#include "runtime/core/call.h"
#include "runtime/graph/change.h"

/* What the graph holds is dropped at once, and then waits for the launches by itself. So it counts toward the bound on
 * unused memory. The builds come first, so that they go before the modules whose kernels they name. */
static bool unused(struct object *object) {
    struct graph *graph = (struct graph *)object;
    rl_end_standing_claims(graph->claims, &graph->recording);
    rl_replay_free(&graph->replay);
    rl_replay_free(&graph->exported);
    rl_graph_free_changes(graph);
    rl_recording_free(&graph->recording);
    return true;
}

static WITHOUT_LOCK reel_status index_ops(struct graph *graph) {
    const struct op *ops = graph->recording.ops.items;
    for (size_t i = 0; i < graph->recording.ops.count; i++) {
        graph->has_native |= ops[i].kind == OP_NATIVE;
        graph->has_undeclared |= rl_op_is_undeclared(&ops[i]);
    }
    TRY(rl_graph_index_names(graph));
    return rl_replay_set_ops(&graph->replay, ops, graph->recording.ops.count);
}

reel_status rl_graph_create(struct device *device, struct recording recording, const reel_capture_options *options,
                            size_t bytes_held, reel_graph *out) {
    static const struct object_class class = {KIND_GRAPH, .unused = unused};
    struct graph *graph;
    if (CREATE(device, &class, graph) != REEL_OK) {
        rl_recording_free(&recording);
        return REEL_OUT_OF_MEMORY;
    }
    graph->recording = recording;
    graph->replay.options = *options;
    graph->bytes_held = bytes_held;
    reel_status status = UNLOCKED(device, index_ops(graph));
    if (status == REEL_OK) status = rl_replay_build(device, &graph->replay, NULL);
    if (status == REEL_OK) return rl_handle_create(&graph->object, &out->id);
    DROP(graph);
    return status;
}

static reel_status get_info(const struct graph *graph, reel_graph_info *out) {
    const struct build *build = graph->replay.build;
    TRY(NOT_NULL(out));
    *out = (reel_graph_info){.nodes = build->schedule.plan.count,
                             .lanes = build->schedule.plan.lanes,
                             .early_starts = build->schedule.plan.early_starts,
                             .bytes_held = graph->bytes_held + build->object.bytes,
                             .launches = graph->launches,
                             .patches = graph->patches,
                             .rebuilds = graph->rebuilds};
    if (graph->exported.build) out->bytes_held += graph->exported.build->object.bytes;
    for (size_t i = 0; i < build->schedule.plan.count; i++) out->ops += graph->recording.ops.items[i].kind != OP_CASE;
    return REEL_OK;
}

reel_status reel_graph_get_info(reel_graph graph, reel_graph_info *out) {
    CLEAR(out);
    struct call call;
    struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
    return rl_leave(&call, self ? get_info(self, out) : call.status);
}

/* A stamp would write to a stream that does not expect it and may be gone, so here the stamps do nothing. */
static UNLOCKS reel_status build_exported(struct graph *graph, struct replay *replay) {
    TRY(rl_replay_set_ops(replay, graph->recording.ops.items, graph->recording.ops.count));
    for (size_t i = 0; i < replay->stamps.count; i++)
        memset(replay->recording.ops.items[replay->stamps.items[i]].bytes, 0, sizeof(struct stamp_job));
    return rl_replay_build(graph->object.device, replay, NULL);
}

/* A patch reaches the driver's executable but not its source graph, so a graph that has changed gets a second build. */
static UNLOCKS reel_status find_build_to_export(struct graph *graph, const struct build **out) {
    uint64_t version = graph->version;
    TRY(rl_graph_check_bindings(graph));
    *out = graph->replay.build;
    if (version == 0 && !graph->replay.stamps.count) return REEL_OK;
    if (!graph->exported.build || graph->exported_version < version) {
        struct replay replay = {.recording.holds = true, .options = graph->replay.options};
        reel_status status = build_exported(graph, &replay);
        if (status == REEL_OK && (!graph->exported.build || graph->exported_version < version)) {
            struct replay old = graph->exported;
            graph->exported = replay;
            graph->exported_version = version;
            graph->rebuilds += version > 0;
            graph->object.device->counters.rebuilds += version > 0;
            replay = old;
        }
        rl_replay_free(&replay);
        TRY(status);
    }
    *out = graph->exported.build;
    return REEL_OK;
}

static UNLOCKS reel_status get_native(struct graph *graph, void **out_graph, void **out_exec) {
    struct device *device = graph->object.device;
    void *native_graph = NULL, *native_exec = NULL;
    const struct build *build;
    if (!out_graph && !out_exec) return FAIL(REEL_INVALID, "out_graph and out_exec are both NULL");
    TRY(rl_check_native(device));
    TRY(find_build_to_export(graph, &build));
    if (!build->executable)
        return FAIL(REEL_NOT_FOUND, "%s is empty, so the driver has no graph for it", rl_title(&graph->object).text);
    TRY(device->backend->native->of_executable(build->executable, &native_graph, &native_exec));
    if (out_graph) *out_graph = native_graph;
    if (out_exec) *out_exec = native_exec;
    return REEL_OK;
}

reel_status reel_graph_get_native(reel_graph graph, void **out_graph, void **out_exec) {
    CLEAR(out_graph);
    CLEAR(out_exec);
    struct call call;
    struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
    return rl_leave(&call, self ? get_native(self, out_graph, out_exec) : call.status);
}
