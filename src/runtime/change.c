/* Changing a graph: named values and bindings, which edit its ops in place. */
#include "base/text.h"
#include "runtime/graph.h"
#include "runtime/value.h"

enum { NAMES_IN_A_MESSAGE = 16 };

static int by_name(const void *left, const void *right) {
    return strcmp(((const struct name_use *)left)->named->name, ((const struct name_use *)right)->named->name);
}

reel_status rl_graph_index(struct graph *graph) {
    const struct op *ops = graph->recording.ops.items;
    for (uint32_t i = 0; i < graph->recording.ops.count; i++) {
        graph->has_native |= ops[i].kind == OP_NATIVE;
        if (ops[i].stamp) TRY(PUSH(graph->stamps, i));
        for (uint32_t j = 0; j < ops[i].name_count; j++)
            TRY(PUSH(graph->names, (struct name_use){&ops[i].names[j], i}));
    }
    if (graph->names.count) qsort(graph->names.items, graph->names.count, sizeof *graph->names.items, by_name);
    return RESERVE(graph->changed, graph->recording.ops.count);
}

void rl_graph_free_changes(struct graph *graph) {
    for (size_t i = 0; i < graph->bindings.count; i++) DROP(graph->bindings.items[i].replacement.memory);
    for (size_t i = 0; i < graph->recorded.count; i++) rl_drop(graph->recorded.items[i].owner);
    free(graph->bindings.items);
    free(graph->recorded.items);
    free(graph->changed.items);
    free(graph->names.items);
    free(graph->stamps.items);
}

static void note_change(struct graph *graph, size_t index) {
    struct op *op = &graph->recording.ops.items[index];
    if (!(op->flags & OP_UNKNOWN)) graph->changed.items[graph->changed.count++] = (uint32_t)index;
    op->flags |= OP_UNKNOWN;
    if (!op->stamp) graph->unstamped_is_current = false;
}

static void write_bytes(struct graph *graph, size_t index, size_t at, const void *bytes, size_t size) {
    unsigned char *place = (unsigned char *)graph->recording.ops.items[index].bytes + at;
    if (memcmp(place, bytes, size) == 0) return;
    memcpy(place, bytes, size);
    note_change(graph, index);
}

void rl_graph_aim_stamps(struct graph *graph, const struct stream *stream) {
    if (graph->stamps_aimed_at == stream->number) return;
    struct stamp_job job = rl_stamp_job(stream);
    for (size_t i = 0; i < graph->stamps.count; i++) write_bytes(graph, graph->stamps.items[i], 0, &job, sizeof job);
    graph->stamps_aimed_at = stream->number;
}

/* ---- Named values ---- */

static reel_status no_such_name(const struct graph *graph, const char *name) {
    struct text known = {0};
    const struct name_use *uses = graph->names.items;
    for (size_t i = 0, listed = 0; i < graph->names.count && listed < NAMES_IN_A_MESSAGE; i++)
        if (i == 0 || by_name(&uses[i - 1], &uses[i]))
            rl_text_print(&known, "%s\"%s\"", listed++ ? ", " : "", uses[i].named->name);
    rl_set_cause("%s has no value named \"%s\"; it has %s", rl_title(&graph->object).text, name,
                 known.bytes.count ? known.bytes.items : "none");
    free(known.bytes.items);
    return REEL_NOT_FOUND;
}

static size_t first_use_from(const struct graph *graph, const char *name) {
    size_t low = 0, high = graph->names.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(graph->names.items[middle].named->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static reel_status check_fits(const struct graph *graph, const struct named *named, const struct arg *arg,
                              struct value value) {
    if (named->size != value.size)
        return FAIL(REEL_INVALID, "in %s, \"%s\" has %u bytes, but was given %zu (%s)", rl_title(&graph->object).text,
                    named->name, named->size, value.size, rl_arg_maker(arg));
    if (!rl_types_agree(named->type, value.type))
        return FAIL(REEL_INVALID, "in %s, \"%s\" is %s, but was given %s", rl_title(&graph->object).text, named->name,
                    rl_value_type_name(named->type), rl_arg_maker(arg));
    return REEL_OK;
}

static reel_status set(struct graph *graph, const char *name, const struct arg *arg) {
    struct value value;
    TRY(rl_check_name("the name", name));
    if (rl_arg_value(arg, &value) != REEL_OK) return FAIL(REEL_INVALID, "the value %s", rl_cause());
    rl_graph_await(graph);
    const struct name_use *uses = graph->names.items;
    size_t first = first_use_from(graph, name), end = first;
    for (; end < graph->names.count && !strcmp(uses[end].named->name, name); end++)
        TRY(check_fits(graph, uses[end].named, arg, value));
    if (end == first) return no_such_name(graph, name);
    for (size_t i = first; i < end; i++) write_bytes(graph, uses[i].op, uses[i].named->at, value.bytes, value.size);
    return REEL_OK;
}

reel_status reel_graph_set(reel_graph graph, const char *name, reel_arg value) {
    RETURN_CALL(graph.id, &rl_graph_class, 0, set(call.thing, name, rl_arg(&value)));
}

/* ---- Bindings ---- */

static reel_status remember_ranges(struct graph *graph) {
    const struct op *ops = graph->recording.ops.items;
    size_t total = 0;
    if (graph->recorded.count) return REEL_OK;
    for (size_t i = 0; i < graph->recording.ops.count; i++) total += ops[i].range_count;
    TRY(RESERVE(graph->recorded, total));
    for (size_t i = 0; i < graph->recording.ops.count; i++)
        for (uint32_t j = 0; j < ops[i].range_count; j++) {
            graph->recorded.items[graph->recorded.count++] = ops[i].ranges[j];
            rl_hold(ops[i].ranges[j].owner);
        }
    return REEL_OK;
}

static bool covers(const struct binding *binding, uintptr_t address, size_t size) {
    return size && binding->captured <= address && address + size <= binding->captured + binding->size;
}

static reel_status check_bindable(const struct graph *graph, const struct binding *binding, const char *title) {
    const struct range captured = {.address = binding->captured, .size = binding->size}, *range = graph->recorded.items;
    bool used = false;
    for (size_t number = 1; number <= graph->recording.ops.count; number++) {
        const struct op *op = &graph->recording.ops.items[number - 1];
        for (uint32_t i = 0; i < op->range_count; i++, range++) {
            if (!rl_ranges_overlap(range, &captured)) continue;
            if (range->at == NOWHERE || range->flags & RANGE_HIDDEN)
                return FAIL(REEL_INVALID,
                            "%s cannot be bound: op %zu (%s) reaches it through an address that Reel "
                            "does not pass",
                            title, number, op->call);
            if (!covers(binding, range->address, range->size))
                return FAIL(REEL_INVALID,
                            "captured has %zu bytes of %s, but op %zu (%s) uses %zu that lie only partly "
                            "inside them",
                            binding->size, title, number, op->call, range->size);
            used = true;
        }
    }
    return used ? REEL_OK
                : FAIL(REEL_NOT_FOUND, "no op of %s was recorded with these bytes of %s", rl_title(&graph->object).text,
                       title);
}

static reel_status bind(struct graph *graph, reel_buffer captured, reel_buffer replacement) {
    struct place old, new;
    rl_graph_await(graph);
    TRY(rl_place(graph->object.device, captured, "captured", &old));
    TRY(rl_place(graph->object.device, replacement, "the replacement", &new));
    TRY(rl_place_fit(&new, old.size, "the replacement"));
    if (new.memory->guard)
        return FAIL(REEL_UNSUPPORTED, "%s is a variable of a cubin or a fatbin, so it cannot be a replacement",
                    rl_title(&new.memory->object).text);
    if (old.size == 0) return REEL_OK;
    struct binding binding = {(uintptr_t)old.address, old.size, new};
    TRY(remember_ranges(graph));
    TRY(check_bindable(graph, &binding, rl_title(&old.memory->object).text));
    TRY(RESERVE(graph->bindings, graph->bindings.count + 1));
    HOLD(new.memory);
    new.memory->capture = 0; /* scratch that a graph holds is no longer its own capture's to use again */
    for (size_t i = graph->bindings.count; i-- > 0;) {
        if (!covers(&binding, graph->bindings.items[i].captured, graph->bindings.items[i].size)) continue;
        DROP(graph->bindings.items[i].replacement.memory);
        REMOVE_AT(graph->bindings, i);
    }
    graph->bindings.items[graph->bindings.count++] = binding;
    graph->bindings_pending = true;
    return REEL_OK;
}

reel_status reel_graph_bind(reel_graph graph, reel_buffer captured, reel_buffer replacement) {
    RETURN_CALL(graph.id, &rl_graph_class, 0, bind(call.thing, captured, replacement));
}

static bool touches(const struct range *range, const struct range *empty) {
    return range->size && range->owner == empty->owner && empty->address - range->address <= range->size;
}

/* An empty slice is only a pointer, as to the end of an array, and may lie between two slices that are bound apart. It
 * goes with the one of its op that it touches, looking first at those before it. */
static const struct range *leader_of(const struct range *ranges, size_t count, size_t index) {
    const struct range *range = &ranges[index];
    if (range->size || range->at == NOWHERE) return range;
    for (size_t back = 1; back < count; back++)
        if (touches(&ranges[(index + count - back) % count], range)) return &ranges[(index + count - back) % count];
    return range;
}

/* The latest binding that covers the range's leader decides. */
static struct range bound(const struct graph *graph, struct range range, const struct range *leader) {
    for (size_t i = graph->bindings.count; i-- > 0;) {
        const struct binding *binding = &graph->bindings.items[i];
        if (!covers(binding, leader->address, leader->size)) continue;
        range.address += (uintptr_t)binding->replacement.address - binding->captured;
        range.owner = &binding->replacement.memory->object.resource;
        range.flags &= (uint8_t)~RANGE_CONSTANT;
        if (binding->replacement.memory->constant) range.flags |= RANGE_CONSTANT;
        break;
    }
    return range;
}

static void bind_all(const struct graph *graph, struct range *out) {
    const struct range *recorded = graph->recorded.items;
    for (size_t i = 0; i < graph->recording.ops.count; i++) {
        size_t count = graph->recording.ops.items[i].range_count;
        for (size_t j = 0; j < count; j++) *out++ = bound(graph, recorded[j], leader_of(recorded, count, j));
        recorded += count;
    }
}

static reel_status check_together(const struct graph *graph, struct range *ranges) {
    for (size_t i = 0; i < graph->recording.ops.count; ranges += graph->recording.ops.items[i++].range_count) {
        struct op op = graph->recording.ops.items[i];
        op.ranges = ranges;
        if (rl_op_check_ranges(&op) != REEL_OK)
            return FAIL(REEL_INVALID, "the bindings break op %zu (%s) of %s: %s", i + 1, op.call,
                        rl_title(&graph->object).text, rl_cause());
    }
    return REEL_OK;
}

static void adopt_ranges(struct graph *graph, const struct range *ranges) {
    for (size_t i = 0; i < graph->recording.ops.count; i++) {
        struct op *op = &graph->recording.ops.items[i];
        for (struct range *range = op->ranges; range < op->ranges + op->range_count; range++, ranges++) {
            if (range->address == ranges->address && range->owner == ranges->owner) continue;
            rl_hold(ranges->owner);
            rl_drop(range->owner);
            *range = *ranges;
            memcpy((unsigned char *)op->bytes + range->at, &range->address, sizeof range->address);
            if (op->kind == OP_COPY) rl_copy_note_allocations(op);
            note_change(graph, i);
            graph->ranges_changed = true;
            graph->claimed_on = 0;
        }
    }
}

reel_status rl_graph_apply_bindings(struct graph *graph) {
    struct range *ranges;
    if (!graph->bindings_pending) return REEL_OK;
    TRY(NEW(ranges, graph->recorded.count));
    bind_all(graph, ranges);
    reel_status status = check_together(graph, ranges);
    if (status == REEL_OK) adopt_ranges(graph, ranges);
    graph->bindings_pending = status != REEL_OK;
    free(ranges);
    return status;
}
