/* Setting named values and grids, and binding buffers. */
#include "runtime/graph/change.h"

#include "ir/shape.h"
#include "ir/value.h"
#include "runtime/core/call.h"
#include "runtime/stream/pool.h"

void rl_graph_free_changes(struct graph *graph) {
    for (size_t i = 0; i < graph->regions.uses.count; i++) rl_drop(graph->regions.uses.items[i].recorded.owner);
    rl_regions_free(&graph->regions);
    free(graph->changes.ops.items);
    free(graph->names.uses.items);
}

/* Another thread may be reading the replay's ops, so the replay keeps those and the recording moves. */
static reel_status separate_ops(struct graph *graph) {
    struct recording copy = {.holds = true};
    reel_status status = rl_recording_append(&copy, graph->recording.ops.items, graph->recording.ops.count);
    if (status != REEL_OK) rl_recording_free(&copy);
    TRY(status);
    rl_recording_truncate(&graph->recording, 0);
    graph->recording = copy;
    graph->has_own_ops = true;
    return REEL_OK;
}

/* A change that is refused must leave the graph as it was, so the room comes first. */
static reel_status reserve_changes(struct graph *graph, size_t count) {
    if (!graph->has_own_ops) TRY(separate_ops(graph));
    return RESERVE(graph->changes.ops, graph->changes.ops.count + count);
}

static void note_change(struct graph *graph, uint32_t index) {
    struct op *op = &graph->recording.ops.items[index];
    if (!(op->flags & OP_UNKNOWN)) graph->changes.ops.items[graph->changes.ops.count++] = index;
    op->flags |= OP_UNKNOWN;
    graph->version += !op->stamp;
}

static void write_bytes(struct graph *graph, uint32_t index, size_t at, const void *bytes, size_t size) {
    struct op *op = &graph->recording.ops.items[index];
    if (memcmp((char *)op->bytes + at, bytes, size) == 0) return;
    memcpy((char *)op->bytes + at, bytes, size);
    note_change(graph, index);
}

reel_status rl_graph_set_stamp_job(struct graph *graph, struct stamp_job job) {
    const uint32_t *stamps = graph->replay.stamps.items;
    if (graph->stamps_job.ring == job.ring && graph->stamps_job.count == job.count) return REEL_OK;
    TRY(reserve_changes(graph, graph->replay.stamps.count));
    for (size_t i = 0; i < graph->replay.stamps.count; i++) write_bytes(graph, stamps[i], 0, &job, sizeof job);
    graph->stamps_job = job;
    return REEL_OK;
}

/* ---- Named values ---- */

static reel_status check_fits(const struct graph *graph, const struct named *named, const struct arg *arg,
                              struct value value) {
    if (rl_names_grid(named))
        return FAIL(REEL_INVALID, "in %s, \"%s\" is a grid; change it with reel_graph_set_grid",
                    rl_title(&graph->object).text, named->name);
    if (named->size != value.size)
        return FAIL(REEL_INVALID, "in %s, \"%s\" has %u bytes, but was given %zu (%s)", rl_title(&graph->object).text,
                    named->name, named->size, value.size, rl_arg_maker(arg));
    if (!rl_types_agree(named->type, value.type))
        return FAIL(REEL_INVALID, "in %s, \"%s\" is %s, but was given %s", rl_title(&graph->object).text, named->name,
                    rl_value_type_name(named->type), rl_arg_maker(arg));
    return REEL_OK;
}

static reel_status find_name(const struct graph *graph, const char *kind, const char *name,
                             const struct name_use **out_uses, size_t *out_count) {
    if (rl_find_name(&graph->names, kind, name, out_uses, out_count) == REEL_OK) return REEL_OK;
    return FAIL(REEL_NOT_FOUND, "%s %s", rl_title(&graph->object).text, rl_cause());
}

static reel_status set(struct graph *graph, const char *name, const struct arg *arg) {
    const struct name_use *uses;
    size_t count;
    struct value value;
    TRY(rl_check_name("the name", name));
    if (rl_arg_value(arg, &value) != REEL_OK) return FAIL(REEL_INVALID, "the value %s", rl_cause());
    TRY(find_name(graph, "value", name, &uses, &count));
    for (size_t i = 0; i < count; i++) TRY(check_fits(graph, uses[i].named, arg, value));
    TRY(reserve_changes(graph, count));
    for (size_t i = 0; i < count; i++) write_bytes(graph, uses[i].op, uses[i].named->at, value.bytes, value.size);
    return REEL_OK;
}

reel_status reel_graph_set(reel_graph graph, const char *name, reel_arg value) {
    struct call call;
    struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
    return rl_leave(&call, self ? set(self, name, rl_arg(&value)) : call.status);
}

/* ---- Named grids ---- */

static reel_status check_grid_fits(const struct graph *graph, struct name_use use, const uint32_t grid[3]) {
    const struct op *op = &graph->recording.ops.items[use.op];
    reel_shape shape = op->shape;
    if (!rl_names_grid(use.named))
        return FAIL(REEL_INVALID, "in %s, \"%s\" is a value; change it with reel_graph_set",
                    rl_title(&graph->object).text, use.named->name);
    memcpy(shape.grid, grid, sizeof shape.grid);
    return rl_check_shape(&shape, op->kernel, graph->object.device->backend->max_shared_bytes);
}

static void write_grid(struct graph *graph, uint32_t index, const uint32_t grid[3]) {
    reel_shape *shape = &graph->recording.ops.items[index].shape;
    if (memcmp(shape->grid, grid, sizeof shape->grid) == 0) return;
    memcpy(shape->grid, grid, sizeof shape->grid);
    note_change(graph, index);
}

static reel_status set_grid(struct graph *graph, const char *name, const uint32_t grid[3]) {
    const struct name_use *uses;
    size_t count;
    TRY(rl_check_name("the name", name));
    TRY(find_name(graph, "grid", name, &uses, &count));
    if (!grid[0]) return FAIL(REEL_INVALID, "the grid has no blocks, but a named grid needs one at least");
    for (size_t i = 0; i < count; i++) TRY(check_grid_fits(graph, uses[i], grid));
    TRY(reserve_changes(graph, count));
    for (size_t i = 0; i < count; i++) write_grid(graph, uses[i].op, grid);
    return REEL_OK;
}

reel_status reel_graph_set_grid(reel_graph graph, const char *name, uint32_t x, uint32_t y, uint32_t z) {
    struct call call;
    struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
    return rl_leave(&call, self ? set_grid(self, name, (uint32_t[]){x, y, z}) : call.status);
}

/* ---- Bindings ---- */

static reel_status find_regions(struct graph *graph) {
    struct regions *regions = &graph->regions;
    if (regions->all.count) return REEL_OK;
    reel_status status = rl_regions_find(graph->recording.ops.items, graph->recording.ops.count, regions);
    if (status != REEL_OK) rl_regions_free(regions);
    for (size_t i = 0; i < regions->uses.count; i++) rl_hold(regions->uses.items[i].recorded.owner);
    return status;
}

static reel_status check_bindable(const struct graph *graph, const struct region *region, struct slice captured) {
    const struct range bytes = {.address = (uintptr_t)captured.address, .size = captured.size};
    for (const struct region_use *use = region->uses; use < region->uses + region->use_count; use++) {
        const struct range *range = &use->recorded;
        const char *call = graph->recording.ops.items[use->op].call;
        if (!rl_ranges_overlap(range, &bytes)) continue;
        if (range->at == NOWHERE || range->flags & RANGE_HIDDEN)
            return FAIL(REEL_INVALID,
                        "%s cannot be bound: op %u (%s) reaches it through an address that Reel does not pass",
                        rl_title(&captured.buffer->object).text, use->op + 1, call);
        if (range->address < bytes.address || range->address + range->size > bytes.address + bytes.size)
            return FAIL(REEL_INVALID,
                        "captured has %zu bytes of %s, but op %u (%s) uses %zu that lie only partly inside them",
                        captured.size, rl_title(&captured.buffer->object).text, use->op + 1, call, range->size);
    }
    return REEL_OK;
}

static void move_range(struct graph *graph, const struct region_use *use, uintptr_t address, struct buffer *buffer) {
    struct op *op = &graph->recording.ops.items[use->op];
    struct range *range = &op->ranges[use->range];
    if (range->address == address && range->owner == &buffer->object.resource) return;
    /* Which kernels may start early depends on the constants that the graph writes. */
    graph->changes.conflicts_may_differ |= buffer->constant || range->flags & RANGE_CONSTANT;
    HOLD(buffer);
    rl_move_standing_claim(graph->claims, range, &buffer->object.resource);
    rl_drop(range->owner);
    range->address = address;
    range->owner = &buffer->object.resource;
    range->flags = (uint8_t)((range->flags & ~RANGE_CONSTANT) | (buffer->constant ? RANGE_CONSTANT : 0));
    rl_op_store_address(op, range);
    note_change(graph, use->op);
}

static reel_status bind_regions(struct graph *graph, struct slice captured, struct slice replacement) {
    struct region *regions = graph->regions.all.items;
    uintptr_t begin = (uintptr_t)captured.address, shift = (uintptr_t)replacement.address - begin;
    size_t first = rl_regions_search(&graph->regions, begin), end = first, uses = 0;
    for (; end < graph->regions.all.count && regions[end].begin < begin + captured.size; end++) {
        TRY(check_bindable(graph, &regions[end], captured));
        uses += regions[end].use_count;
    }
    if (end == first)
        return FAIL(REEL_NOT_FOUND, "no op of %s was recorded with these bytes of %s", rl_title(&graph->object).text,
                    rl_title(&captured.buffer->object).text);
    TRY(reserve_changes(graph, uses));
    rl_scratch_note_holder(&replacement.buffer->object.resource, NULL);
    for (struct region *region = &regions[first]; region < &regions[end]; region++) {
        rl_region_move(&graph->regions, region, region->begin + shift);
        for (const struct region_use *use = region->uses; use < region->uses + region->use_count; use++)
            move_range(graph, use, use->recorded.address + shift, replacement.buffer);
    }
    return REEL_OK;
}

static reel_status bind(struct graph *graph, reel_buffer captured, reel_buffer replacement) {
    struct slice old, new;
    TRY(rl_find_slice(graph->object.device, captured, "captured", &old));
    TRY(rl_find_slice(graph->object.device, replacement, "the replacement", &new));
    TRY(rl_slice_fit(&new, old.size, "the replacement"));
    if (new.buffer->opaque_module)
        return FAIL(REEL_UNSUPPORTED, "%s is a variable of a cubin or a fatbin, so it cannot be a replacement",
                    rl_title(&new.buffer->object).text);
    if (old.size == 0) return REEL_OK;
    TRY(find_regions(graph));
    return bind_regions(graph, old, new);
}

reel_status reel_graph_bind(reel_graph graph, reel_buffer captured, reel_buffer replacement) {
    struct call call;
    struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
    return rl_leave(&call, self ? bind(self, captured, replacement) : call.status);
}

reel_status rl_graph_check_bindings(struct graph *graph) {
    if (!graph->regions.moved.count) return REEL_OK;
    for (size_t i = 0; i < graph->changes.ops.count; i++) {
        uint32_t index = graph->changes.ops.items[i];
        const struct op *op = &graph->recording.ops.items[index];
        if (rl_op_check_ranges(op) != REEL_OK)
            return FAIL(REEL_INVALID, "the bindings break op %u (%s) of %s: %s", index + 1, op->call,
                        rl_title(&graph->object).text, rl_cause());
    }
    graph->changes.conflicts_may_differ |= rl_regions_settle(&graph->regions);
    return REEL_OK;
}
