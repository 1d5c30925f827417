/* Check mode: runs an op alone, and compares what it did with what was declared for it. */
#include "ir/describe.h"
#include "observe/state.h"

#include <stdio.h>

enum { COMPARED_AT_ONCE = 4 << 20 };

/* Bytes of a declared buffer that the op may not change, as they were before it. */
struct snapshot {
    const struct buffer *buffer;
    size_t offset, size;
    unsigned char *bytes;
};

struct check {
    struct timeline *timeline;
    const struct op *op;
    ARRAY(struct snapshot) snapshots;
    unsigned char *now; /* room for a part of one snapshot */
};

struct culprit {
    char text[256];
};

static struct culprit culprit(const struct op *op) {
    struct culprit culprit;
    if (rl_op_is_users_kernel(op))
        snprintf(culprit.text, sizeof culprit.text, "kernel \"%.200s\"", op->kernel->name);
    else
        snprintf(culprit.text, sizeof culprit.text, "the op of %s", op->call);
    return culprit;
}

static bool contains(const struct range *range, uintptr_t address) {
    return address - range->address < range->size;
}

/* ---- Addresses in values ---- */

/* The end of a declared buffer counts, though another may begin there. */
static bool is_declared(const struct op *op, uintptr_t address) {
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++) {
        const struct buffer *buffer = rl_buffer_of(range->owner);
        if (buffer && address - (uintptr_t)buffer->address <= buffer->size) return true;
    }
    return false;
}

static const struct buffer *buffer_at(const struct device *device, uintptr_t address) {
    struct interval *extent = rl_intervals_first(&device->buffers, address, address + 1);
    const struct buffer *buffer = extent ? CONTAINER_OF(extent, struct buffer, extent) : NULL;
    return buffer && buffer->object.resource.references && address - extent->begin < buffer->size ? buffer : NULL;
}

/* A parameter's place in the call, where each reel_also takes one too. */
static size_t argument_number(const struct op *op, size_t parameter) {
    size_t number = parameter + 1;
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        number += range->argument && range->at == NOWHERE && range->argument <= number;
    return number;
}

static reel_status check_values(const struct device *device, const struct op *op) {
    for (size_t i = 0; i < op->kernel->parameter_count; i++) {
        const struct parameter *parameter = &op->kernel->parameters[i];
        uintptr_t address;
        for (size_t at = 0; parameter->type != VALUE_FLOAT && at + sizeof address <= parameter->size;
             at += sizeof address) {
            memcpy(&address, (const char *)op->bytes + parameter->offset + at, sizeof address);
            const struct buffer *buffer = is_declared(op, address) ? NULL : buffer_at(device, address);
            if (!buffer) continue;
            return FAIL(REEL_CHECK_FAILED,
                        "argument %zu of %s holds, at its byte %zu, the address of byte %zu of %s, which is not "
                        "declared; pass the buffer with reel_in, reel_out or reel_inout, or add it with reel_also",
                        argument_number(op, i), culprit(op).text, at, (size_t)(address - (uintptr_t)buffer->address),
                        rl_title(&buffer->object).text);
        }
    }
    return REEL_OK;
}

/* ---- Bytes that must stay ---- */

/* Where the run of bytes from `address` on ends that are all in one slice that may be written, or all in none. */
static uintptr_t end_of_run(const struct op *op, uintptr_t address, uintptr_t limit, bool *out_writable) {
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++) {
        if (!(range->flags & RANGE_WRITE)) continue;
        *out_writable = contains(range, address);
        if (*out_writable) return range->address + range->size;
        if (range->address > address) limit = MIN(limit, range->address);
    }
    return limit;
}

static UNLOCKS reel_status take_snapshot(struct check *check, const struct buffer *buffer, size_t offset, size_t size) {
    struct snapshot snapshot = {buffer, offset, size, NULL};
    TRY(RESERVE(check->snapshots, check->snapshots.count + 1));
    TRY(NEW(snapshot.bytes, size));
    check->snapshots.items[check->snapshots.count++] = snapshot;
    return rl_read_back(check->timeline, snapshot.bytes, buffer->address + offset, size);
}

static UNLOCKS reel_status watch_buffer(struct check *check, const struct buffer *buffer) {
    uintptr_t begin = (uintptr_t)buffer->address, end = begin + buffer->size;
    for (size_t i = 0; i < check->snapshots.count; i++)
        if (check->snapshots.items[i].buffer == buffer) return REEL_OK;
    for (uintptr_t at = begin, next; at < end; at = next) {
        bool writable = false;
        next = end_of_run(check->op, at, end, &writable);
        if (!writable) TRY(take_snapshot(check, buffer, at - begin, next - at));
    }
    return REEL_OK;
}

static UNLOCKS reel_status watch(struct check *check) {
    const struct op *op = check->op;
    size_t largest = 0;
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        if (range->argument && !(range->flags & RANGE_HIDDEN)) TRY(watch_buffer(check, rl_buffer_of(range->owner)));
    for (size_t i = 0; i < check->snapshots.count; i++) largest = MAX(largest, check->snapshots.items[i].size);
    return NEW(check->now, MIN(largest, (size_t)COMPARED_AT_ONCE));
}

static size_t distance(const struct range *range, uintptr_t address) {
    if (contains(range, address)) return 0;
    return address < range->address ? range->address - address : address - (range->address + range->size) + 1;
}

/* Blames the argument whose slice of that buffer is nearest. */
static reel_status blame(const struct op *op, const struct buffer *buffer, size_t offset) {
    uintptr_t address = (uintptr_t)buffer->address + offset;
    struct range nearest = {0};
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        if (range->argument && rl_buffer_of(range->owner) == buffer &&
            (!nearest.owner || distance(range, address) < distance(&nearest, address)))
            nearest = *range;
    size_t slice_offset = nearest.address - (uintptr_t)buffer->address;
    if (contains(&nearest, address))
        return FAIL(
            REEL_CHECK_FAILED,
            "%s changed argument %u, which is declared reel_in, first at byte %zu of %s (byte %zu of the slice)",
            culprit(op).text, nearest.argument, offset, rl_title(&buffer->object).text, offset - slice_offset);
    return FAIL(REEL_CHECK_FAILED,
                "%s wrote outside its declared slices, first at byte %zu of %s; argument %u declares %zu bytes at "
                "offset %zu",
                culprit(op).text, offset, rl_title(&buffer->object).text, nearest.argument, nearest.size, slice_offset);
}

static UNLOCKS reel_status compare(struct check *check, const struct snapshot *snapshot) {
    for (size_t done = 0; done < snapshot->size; done += COMPARED_AT_ONCE) {
        size_t size = MIN(snapshot->size - done, (size_t)COMPARED_AT_ONCE), first = 0;
        TRY(rl_read_back(check->timeline, check->now, snapshot->buffer->address + snapshot->offset + done, size));
        if (!memcmp(check->now, snapshot->bytes + done, size)) continue;
        while (check->now[first] == snapshot->bytes[done + first]) first++;
        return blame(check->op, snapshot->buffer, snapshot->offset + done + first);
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

static UNLOCKS reel_status run_checked(struct check *check) {
    struct timeline *timeline = check->timeline;
    const struct op *op = check->op;
    reel_status status = finish(timeline);
    if (status != REEL_OK)
        return FAIL(status, "the wait for earlier work, before %s, failed: %s", culprit(op).text, rl_cause());
    if (rests_on_declarations(op)) {
        if (op->kind == OP_KERNEL) TRY(check_values(timeline->object.device, op));
        TRY(watch(check));
    }
    status = rl_queue_op(timeline, op);
    if (status == REEL_OK) status = finish(timeline);
    if (status != REEL_OK) return FAIL(status, "%s failed: %s", culprit(op).text, rl_cause());
    for (size_t i = 0; i < check->snapshots.count; i++) TRY(compare(check, &check->snapshots.items[i]));
    return REEL_OK;
}

reel_status rl_check_op(struct timeline *timeline, const struct op *op) {
    struct check check = {.timeline = timeline, .op = op};
    reel_status status = run_checked(&check);
    for (size_t i = 0; i < check.snapshots.count; i++) free(check.snapshots.items[i].bytes);
    free(check.snapshots.items);
    free(check.now);
    return status;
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
