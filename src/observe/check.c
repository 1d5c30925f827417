/* Check mode: runs an op alone, and compares what it did with what was declared for it. */
#include "observe/check.h"

#include "ir/describe.h"

/* ---- Addresses in values ---- */

/* The end of a declared buffer counts, though another may begin there. */
static bool is_declared(const struct op *op, uintptr_t address) {
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++) {
        const struct buffer *buffer = rl_buffer_of(range->owner);
        if (buffer && address - (uintptr_t)buffer->address <= buffer->size) return true;
    }
    return false;
}

static reel_status check_values(const struct device *device, const struct op *op) {
    for (size_t i = 0; i < op->kernel->parameter_count; i++) {
        const struct parameter *parameter = &op->kernel->parameters[i];
        uintptr_t address;
        for (size_t at = 0; parameter->type != VALUE_FLOAT && at + sizeof address <= parameter->size;
             at += sizeof address) {
            memcpy(&address, (const char *)op->bytes + parameter->offset + at, sizeof address);
            const struct buffer *buffer = is_declared(op, address) ? NULL : rl_buffer_at(device, address);
            if (!buffer) continue;
            return FAIL(REEL_CHECK_FAILED,
                        "argument %zu of %s holds, at its byte %zu, the address of byte %zu of %s, which is not "
                        "declared; pass the buffer with reel_in, reel_out or reel_inout, or add it with reel_also",
                        rl_argument_number(op, i), rl_culprit(op).text, at,
                        (size_t)(address - (uintptr_t)buffer->address), rl_title(&buffer->object).text);
        }
    }
    return REEL_OK;
}

/* ---- Running ---- */

static UNLOCKS reel_status finish(struct timeline *timeline) {
    struct device *device = timeline->object.device;
    return UNLOCKED(device, device->calls->queue_sync(timeline->queue));
}

/* Reel's own ops keep to their ranges, and a barrier declares nothing. */
static bool rests_on_declarations(const struct op *op) {
    return !(op->flags & OP_BARRIER) && (rl_op_is_users_kernel(op) || op->kind == OP_CALL || op->kind == OP_NATIVE);
}

/* Watches the bytes of a declared buffer that lie in `reached` and not in `writable`. */
static UNLOCKS reel_status watch_buffer(struct watch *watch, const struct buffer *buffer,
                                        const struct byte_set *reached, const struct byte_set *writable) {
    uintptr_t begin = (uintptr_t)buffer->address, end = begin + buffer->size;
    for (uintptr_t at = begin, next; at < end; at = next) {
        next = end;
        bool is_reached = rl_byte_set_has(reached, at, &next), is_writable = rl_byte_set_has(writable, at, &next);
        if (is_reached && !is_writable) TRY(rl_watch_add(watch, buffer, at - begin, next - at));
    }
    return REEL_OK;
}

static bool is_first_argument_in_its_buffer(const struct op *op, const struct range *range) {
    const struct range *first = op->ranges;
    while (first < range && !(rl_is_argument(first) && first->owner == range->owner)) first++;
    return first == range && rl_is_argument(range);
}

static UNLOCKS reel_status prepare(struct watch *watch, const struct op *op) {
    struct device *device = watch->timeline->object.device;
    struct byte_set reached = {0}, writable = {0};
    if (op->kind == OP_KERNEL) TRY(check_values(device, op));
    reel_status status = rl_byte_set_add_declared(&writable, op, WRITABLE);
    bool has_code = op->kind == OP_KERNEL && op->kernel->code;
    if (status == REEL_OK)
        status = has_code ? rl_check_footprint(device, op, &reached) : rl_byte_set_add(&reached, 0, UINT64_MAX);
    for (const struct range *range = op->ranges; status == REEL_OK && range < op->ranges + op->range_count; range++)
        if (is_first_argument_in_its_buffer(op, range))
            status = watch_buffer(watch, rl_buffer_of(range->owner), &reached, &writable);
    free(reached.runs.items);
    free(writable.runs.items);
    return status;
}

static UNLOCKS reel_status run_checked(struct watch *watch, const struct op *op) {
    struct timeline *timeline = watch->timeline;
    struct change change = {0};
    reel_status status = finish(timeline);
    if (status != REEL_OK)
        return FAIL(status, "the wait for earlier work, before %s, failed: %s", rl_culprit(op).text, rl_cause());
    if (rests_on_declarations(op)) TRY(prepare(watch, op));
    status = rl_queue_op(timeline, op);
    if (status == REEL_OK) status = finish(timeline);
    if (status != REEL_OK) return FAIL(status, "%s failed: %s", rl_culprit(op).text, rl_cause());
    TRY(rl_watch_find_change(watch, &change));
    return change.buffer ? rl_blame_write(op, change.buffer, change.offset) : REEL_OK;
}

reel_status rl_check_op(struct timeline *timeline, const struct op *op) {
    struct watch watch = {.timeline = timeline};
    TRY(rl_note_stray(timeline, op));
    return rl_watch_end(&watch, run_checked(&watch, op));
}

/* ---- A graph, op by op ---- */

struct graph_runner {
    struct op_runner runner, *inner;
    const struct op *failed;
};

static UNLOCKS reel_status run_graph_op(struct op_runner *runner, struct ticket *ticket, const struct op *op) {
    struct graph_runner *self = (struct graph_runner *)runner;
    reel_status status = self->inner ? self->inner->run(self->inner, ticket, op) : rl_run_op(ticket, op);
    if (status != REEL_OK) self->failed = op;
    return status;
}

/* The rest of the graph will not run, so the spans that it has begun must not take the ends of later ones. */
static UNLOCKS void abandon_spans(struct ticket *ticket, const struct op *first, const struct op *failed) {
    size_t open = 0;
    for (const struct op *op = first; op < failed; op++)
        if (op->stamp) open = op->stamp == STAMP_END ? open - 1 : open + 1;
    for (; open; open--) (void)rl_queue_stamp(ticket, STAMP_ABANDONED);
}

reel_status rl_run_op_by_op(struct ticket *ticket, const struct replay *replay, const struct object *graph,
                            struct op_runner *runner) {
    const struct op *ops = replay->recording.ops.items;
    struct graph_runner self = {{run_graph_op}, runner, NULL};
    struct failure failure = {0};
    reel_status status = rl_run_ops(ticket, ops, replay->recording.ops.count, &self.runner);
    if (!self.failed) return status;
    rl_keep_failure(&failure,
                    FAIL(status, "op %td of %s: %s", self.failed - ops + 1, rl_title(graph).text, rl_cause()));
    abandon_spans(ticket, ops, self.failed);
    return rl_report(&failure);
}
