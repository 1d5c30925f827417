/* A graph's life and its launch. */
#include "runtime/graph.h"

static reel_status destroy(struct object *object) {
    struct graph *graph = (struct graph *)object;
    DROP(graph->replay); /* these first, so that they go before the modules whose kernels they name */
    DROP(graph->unstamped);
    rl_graph_free_changes(graph);
    rl_recording_free(&graph->recording);
    rl_tracker_drop(graph->tracker);
    return REEL_OK;
}

const struct object_class rl_graph_class = {.name = "graph", .destroy = destroy};

reel_status rl_graph_create(struct device *device, struct recording recording, const reel_capture_options *options,
                            size_t bytes_held, reel_graph *out) {
    struct graph *graph;
    if (CREATE(device, &rl_graph_class, graph) != REEL_OK) {
        rl_recording_free(&recording);
        return REEL_OUT_OF_MEMORY;
    }
    graph->recording = recording;
    graph->options = *options;
    graph->bytes_held = bytes_held;
    reel_status status = rl_tracker_create(&graph->tracker);
    if (status == REEL_OK) status = rl_graph_index(graph);
    if (status == REEL_OK)
        status =
            rl_replay_build(device, recording.ops.items, recording.ops.count, &graph->options, NULL, &graph->replay);
    if (status == REEL_OK) return rl_handle_create(&graph->object, &out->id);
    DROP(graph);
    return status;
}

bool rl_graph_await(struct graph *graph) {
    bool waited = false;
    for (; graph->busy; waited = true) rl_wait_until(graph->object.device, REEL_FOREVER);
    return waited;
}

enum manner { LAUNCH, UPLOAD, OP_BY_OP };

struct request {
    struct stream *stream;
    struct graph *graph;
    enum manner manner;
    struct runner *runner;
    struct work work;
};

static bool joins_step(const struct request *request) {
    return request->manner == LAUNCH && rl_stream_defers(request->stream) && !request->graph->has_native;
}

static bool is_claimed(const struct graph *graph, const struct stream *stream) {
    return graph->claimed_on == stream->number && graph->claimed_revocations == stream->revocations;
}

/* One try at having the stream's turn and the graph, up to date and behind all that it conflicts with. Whatever lets
 * go sets `again`. */
static reel_status get_ready(struct request *request, bool *again) {
    struct stream *stream = request->stream;
    struct graph *graph = request->graph;
    *again = true;
    if (rl_await_turn(stream) || rl_graph_await(graph)) return REEL_OK;
    TRY(rl_stream_check(stream));
    if (graph->bindings_pending) TRY(rl_graph_apply_bindings(graph));
    request->work = (struct work){graph->recording.ops.items, graph->recording.ops.count, NULL};
    if (stream->mode == STREAM_CAPTURE) {
        *again = false;
        return request->manner == LAUNCH ? REEL_OK : rl_stream_outside_capture(stream, "a graph's upload or profile");
    }
    if (graph->stamps.count && !stream->stamps) return rl_stamps_prepare(stream);
    bool joins = joins_step(request);
    if (stream->steps.pending.ops.count && (!joins || rl_step_is_full(stream, request->work.count)))
        return rl_step_flush(stream);
    if (stream->shared) TRY(rl_check_not_captured(stream));
    if (graph->stamps.count) rl_graph_aim_stamps(graph, stream);
    request->work.own = graph->tracker;
    if (!joins && (request->manner == UPLOAD || is_claimed(graph, stream))) request->work.count = 0;
    *again = false;
    return rl_order(stream, &request->work, again);
}

static reel_status queue_busy(const struct request *request) {
    struct stream *stream = request->stream;
    struct graph *graph = request->graph;
    struct device *device = graph->object.device;
    const struct op *ops = graph->recording.ops.items;
    if (graph->changed.count) TRY(rl_graph_refresh(graph));
    struct executable *executable = graph->replay->executable;
    if (request->manner == UPLOAD)
        return executable ? UNLOCKED(device, device->calls->upload(stream->queue, executable)) : REEL_OK;
    if (request->manner == OP_BY_OP || device->checker) {
        TRY(rl_run_ops(stream, ops, graph->recording.ops.count, request->runner));
        device->counters.launches++;
    } else {
        struct launch launch = {ops, graph->stamps.items, graph->stamps.count, "graph", graph->object.resource.label};
        TRY(rl_replay_launch(stream, graph->replay, &launch));
    }
    graph->launches++;
    return REEL_OK;
}

static reel_status join_step(const struct request *request) {
    if (request->work.count) TRY(rl_defer(request->stream, &request->work));
    request->graph->launches++;
    return REEL_OK;
}

static reel_status serve(struct request *request) {
    struct stream *stream = request->stream;
    struct graph *graph = request->graph;
    for (bool again = true; again;) TRY(get_ready(request, &again));
    if (stream->mode == STREAM_CAPTURE) return rl_capture_add(stream, request->work.ops, request->work.count);
    if (joins_step(request)) return join_step(request);

    uint64_t serial = rl_take_serial(stream);
    rl_claim(stream, &request->work, serial, true);
    if (request->manner != UPLOAD) {
        if (!request->work.count) stream->skipped = serial;
        graph->claimed_on = stream->number;
        graph->claimed_revocations = stream->revocations;
    }
    stream->busy = graph->busy = true;
    reel_status status = queue_busy(request);
    graph->busy = false;
    return rl_stream_finish(stream, status);
}

HOT static reel_status request_graph(struct stream *stream, reel_graph handle, enum manner manner,
                                     struct runner *runner) {
    struct request request = {.stream = stream, .manner = manner, .runner = runner};
    TRY(FIND(stream->object.device, handle, &rl_graph_class, "the graph", request.graph));
    HOLD(request.graph);
    reel_status status = serve(&request);
    stream->steps.op_count += status == REEL_OK;
    DROP(request.graph);
    return status;
}

HOT reel_status reel_graph_launch(reel_stream stream, reel_graph graph) {
    RETURN_OP(stream, request_graph(call.stream, graph, LAUNCH, NULL));
}

reel_status reel_graph_upload(reel_stream stream, reel_graph graph) {
    RETURN_OP(stream, request_graph(call.stream, graph, UPLOAD, NULL));
}

reel_status rl_graph_run(struct stream *stream, reel_graph handle, struct runner *runner) {
    return request_graph(stream, handle, OP_BY_OP, runner);
}

static reel_status get_info(struct graph *graph, reel_graph_info *out) {
    NEED(out);
    rl_graph_await(graph);
    const struct plan *plan = &graph->replay->plan;
    *out = (reel_graph_info){.nodes = plan->count,
                             .lanes = plan->lanes,
                             .early_starts = plan->early_starts,
                             .bytes_held = graph->bytes_held + graph->replay->bytes,
                             .launches = graph->launches,
                             .patches = graph->patches,
                             .rebuilds = graph->rebuilds};
    if (graph->unstamped) out->bytes_held += graph->unstamped->bytes;
    for (size_t i = 0; i < plan->count; i++) out->ops += graph->recording.ops.items[i].kind != OP_CASE;
    return REEL_OK;
}

reel_status reel_graph_get_info(reel_graph graph, reel_graph_info *out) {
    CLEAR(out);
    RETURN_CALL(graph.id, &rl_graph_class, 0, get_info(call.thing, out));
}
