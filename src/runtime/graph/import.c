/* Imported graphs. The device plans and edits the driver's nodes, and to the runtime they are one native op. */
#include "base/limits.h"
#include "runtime/core/call.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/native.h"
#include "runtime/stream/reclaim.h"

static reel_status check_list(const char *name, const void *items, size_t count) {
    if (count && !items) return FAIL(REEL_INVALID, "%s is NULL, but its count is %zu", name, count);
    if (count > MAX_RECORDED_OPS)
        return FAIL(REEL_INVALID, "%s may have %d items, but has %zu", name, MAX_RECORDED_OPS, count);
    return REEL_OK;
}

static reel_status check_accesses(const reel_node_accesses *node, size_t index) {
    if (!node->native_node) return FAIL(REEL_INVALID, "nodes[%zu].native_node is NULL", index);
    TRY(check_list("a node's accesses", node->accesses, node->count));
    TRY(rl_check_reserved(node->reserved));
    for (size_t i = 0; i < node->count; i++) {
        TRY(rl_check_reserved(node->accesses[i].reserved));
        if (node->accesses[i].size > UINTPTR_MAX - (uintptr_t)node->accesses[i].address)
            return FAIL(REEL_INVALID, "access %zu of nodes[%zu] reaches past the last address", i, index);
    }
    return REEL_OK;
}

static reel_status check_options(const reel_import_options *options) {
    TRY(rl_check_reserved(options->reserved));
    TRY(rl_check_flags("plan", options->plan, KNOWN_PLAN_FLAGS));
    TRY(rl_check_flags("native_flags", options->native_flags, KNOWN_NATIVE_FLAGS));
    TRY(check_list("images", options->images, options->image_count));
    TRY(check_list("nodes", options->nodes, options->node_count));
    for (size_t i = 0; i < options->image_count; i++)
        if (!options->images[i].bytes || options->images[i].size - 1 >= MAX_MODULE_BYTES)
            return FAIL(REEL_INVALID, "images[%zu] must have from 1 to %d bytes, but has %zu at %p", i,
                        MAX_MODULE_BYTES, options->images[i].size, options->images[i].bytes);
    for (size_t i = 0; i < options->image_count; i++) TRY(rl_check_reserved(options->images[i].reserved));
    for (size_t i = 0; i < options->node_count; i++) TRY(check_accesses(&options->nodes[i], i));
    return REEL_OK;
}

static UNLOCKS reel_status import(struct device *device, void *native_graph, const reel_import_options *options,
                                  reel_graph *out) {
    struct backend *backend = device->backend;
    struct recording recording = {.holds = true};
    struct native_op native = {0};
    struct op op;
    TRY(NOT_NULL(out));
    TRY(rl_check_native(device));
    TRY(NOT_NULL(native_graph));
    TRY(check_options(options));
    rl_reclaim(device);
    struct planning planning = rl_planning(device, options->plan);
    TRY(UNLOCKED(device, backend->native->graph_import(backend, native_graph, options, &planning, &native.graph)));
    TRY(rl_native_barrier(device, &native, "reel_graph_import", &op));
    reel_status status = rl_recording_append(&recording, &op, 1);
    rl_drop(op.keeps);
    if (status != REEL_OK) rl_recording_free(&recording);
    TRY(status);
    reel_capture_options as_captured = {options->plan, .native_flags = options->native_flags};
    return rl_graph_create(device, recording, &as_captured, (struct graph_origin){.imported = native.graph}, out);
}

reel_status reel_graph_import(reel_device device, void *native_graph, const reel_import_options *options,
                              reel_graph *out) {
    static const reel_import_options defaults;
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? import(self, native_graph, options ? options : &defaults, out) : call.status);
}

static UNLOCKS reel_status update(struct graph *graph, void *native_graph) {
    struct device *device = graph->object.device;
    struct backend *backend = device->backend;
    struct planning planning = rl_planning(device, graph->replay.options.plan);
    size_t patches = 0;
    TRY(rl_check_native(device));
    TRY(NOT_NULL(native_graph));
    if (!graph->imported)
        return FAIL(REEL_INVALID, "%s was captured, not imported; change it with reel_graph_set and reel_graph_bind",
                    rl_title(&graph->object).text);
    TRY(UNLOCKED(device, backend->native->graph_update(backend, graph->imported, native_graph, &planning, &patches)));
    bool is_rebuilt = patches == SIZE_MAX;
    graph->rebuilds += is_rebuilt;
    device->counters.rebuilds += is_rebuilt;
    graph->patches += is_rebuilt ? 0 : patches;
    device->counters.patches += is_rebuilt ? 0 : patches;
    return REEL_OK;
}

reel_status reel_graph_update(reel_graph graph, void *native_graph) {
    struct call call;
    struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
    return rl_leave(&call, self ? update(self, native_graph) : call.status);
}
