/* Brings a graph's replay into line with its changed ops, by patches or by a new build. */
#include "runtime/graph.h"

/* Without the lock. Ops that are patched leave the list; what remains needs another build. */
static reel_status patch_changed(struct graph *graph) {
    struct op *ops = graph->recording.ops.items;
    if (graph->ranges_changed) {
        struct conflicts conflicts;
        TRY(rl_conflicts_find(ops, graph->recording.ops.count, &conflicts));
        graph->ranges_changed = !rl_conflicts_equal(&conflicts, &graph->replay->conflicts);
        rl_conflicts_free(&conflicts);
    }
    while (graph->changed.count && !graph->ranges_changed) {
        uint32_t index = graph->changed.items[graph->changed.count - 1];
        if (!rl_replay_patch(graph->replay, index, &ops[index])) break;
        ops[index].flags &= ~(uint32_t)OP_UNKNOWN;
        graph->changed.count--;
    }
    return REEL_OK;
}

static reel_status rebuild(struct graph *graph) {
    struct device *device = graph->object.device;
    struct op *ops = graph->recording.ops.items;
    struct replay *replay;
    TRY(rl_replay_build(device, ops, graph->recording.ops.count, &graph->options, NULL, &replay));
    DROP(graph->replay);
    graph->replay = replay;
    while (graph->changed.count) ops[graph->changed.items[--graph->changed.count]].flags &= ~(uint32_t)OP_UNKNOWN;
    graph->ranges_changed = graph->patched = false;
    graph->rebuilds++;
    device->counters.rebuilds++;
    return REEL_OK;
}

reel_status rl_graph_refresh(struct graph *graph) {
    struct device *device = graph->object.device;
    size_t changed = graph->changed.count;
    TRY(UNLOCKED(device, patch_changed(graph)));
    size_t patched = changed - graph->changed.count;
    graph->patched |= patched > 0;
    graph->patches += patched;
    device->counters.patches += patched;
    return graph->changed.count ? rebuild(graph) : REEL_OK;
}

static reel_status build_unstamped(struct graph *graph) {
    struct recording copy = {0};
    struct replay *replay = NULL;
    reel_status status = rl_recording_append(&copy, graph->recording.ops.items, graph->recording.ops.count);
    for (size_t i = 0; status == REEL_OK && i < graph->stamps.count; i++)
        memset(copy.ops.items[graph->stamps.items[i]].bytes, 0, sizeof(struct stamp_job));
    if (status == REEL_OK)
        status = rl_replay_build(graph->object.device, copy.ops.items, copy.ops.count, &graph->options, NULL, &replay);
    rl_recording_free(&copy);
    TRY(status);
    DROP(graph->unstamped);
    graph->unstamped = replay;
    graph->unstamped_is_current = true;
    return REEL_OK;
}

static reel_status while_busy(struct graph *graph, reel_status (*work)(struct graph *graph)) {
    graph->busy = true;
    reel_status status = work(graph);
    graph->busy = false;
    rl_announce(graph->object.device);
    return status;
}

reel_status rl_graph_bring_up_to_date(struct graph *graph) {
    rl_graph_await(graph);
    TRY(rl_graph_apply_bindings(graph));
    return graph->changed.count ? while_busy(graph, rl_graph_refresh) : REEL_OK;
}

reel_status rl_graph_lend(struct graph *graph, const struct replay **out) {
    rl_graph_await(graph);
    TRY(rl_graph_apply_bindings(graph));
    if (graph->stamps.count && !graph->unstamped_is_current) TRY(while_busy(graph, build_unstamped));
    if (!graph->stamps.count && (graph->changed.count || graph->patched)) TRY(while_busy(graph, rebuild));
    *out = graph->stamps.count ? graph->unstamped : graph->replay;
    return REEL_OK;
}
