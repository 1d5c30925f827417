/* Check mode's messages: which op, which argument and which bytes. */
#include "ir/describe.h"
#include "observe/check.h"

#include <inttypes.h>
#include <stdio.h>

struct phrase rl_culprit(const struct op *op) {
    struct phrase culprit;
    if (rl_op_is_users_kernel(op))
        snprintf(culprit.text, sizeof culprit.text, "kernel \"%.200s\"", op->kernel->name);
    else
        snprintf(culprit.text, sizeof culprit.text, "the op of %s", op->call);
    return culprit;
}

const struct buffer *rl_buffer_at(const struct device *device, uintptr_t address) {
    struct interval *extent = rl_intervals_first(&device->buffers, address, address + 1);
    const struct buffer *buffer = extent ? CONTAINER_OF(extent, struct buffer, extent) : NULL;
    return buffer && buffer->object.resource.references && address - extent->begin < buffer->size ? buffer : NULL;
}

size_t rl_argument_number(const struct op *op, size_t parameter) {
    size_t number = parameter + 1;
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        number += range->argument && range->at == NOWHERE && range->argument <= number;
    return number;
}

static bool contains(const struct range *range, uintptr_t address) {
    return address - range->address < range->size;
}

static size_t distance(const struct range *range, uintptr_t address) {
    if (contains(range, address)) return 0;
    return address < range->address ? range->address - address : address - (range->address + range->size) + 1;
}

/* The argument whose slice of that buffer is nearest. It has no owner if there is none. */
static struct range nearest_argument(const struct op *op, const struct buffer *buffer, uintptr_t address) {
    struct range nearest = {0};
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        if (range->argument && rl_buffer_of(range->owner) == buffer &&
            (!nearest.owner || distance(range, address) < distance(&nearest, address)))
            nearest = *range;
    return nearest;
}

/* The address may lie outside the slice's buffer too, before it or after it. */
static reel_status blame_leaving(const struct op *op, const char *verb, const struct range *slice, uintptr_t address) {
    const struct buffer *buffer = rl_buffer_of(slice->owner);
    return FAIL(REEL_CHECK_FAILED,
                "%s %s outside its declared slices, first at byte %td of %s; argument %u declares %zu bytes at "
                "offset %zu",
                rl_culprit(op).text, verb, (ptrdiff_t)(address - (uintptr_t)buffer->address),
                rl_title(&buffer->object).text, slice->argument, slice->size,
                (size_t)(slice->address - (uintptr_t)buffer->address));
}

reel_status rl_blame_write(const struct op *op, const struct buffer *buffer, size_t offset) {
    uintptr_t address = (uintptr_t)buffer->address + offset;
    struct range nearest = nearest_argument(op, buffer, address);
    if (!contains(&nearest, address)) return blame_leaving(op, "wrote", &nearest, address);
    return FAIL(REEL_CHECK_FAILED,
                "%s changed argument %u, which is declared reel_in, first at byte %zu of %s (byte %zu of the slice)",
                rl_culprit(op).text, nearest.argument, offset, rl_title(&buffer->object).text,
                (size_t)(address - nearest.address));
}

/* ---- Offences ---- */

static bool buffer_contains(const struct buffer *buffer, uintptr_t address) {
    return address - (uintptr_t)buffer->address < buffer->size;
}

const struct buffer *rl_declared_buffer_at(const struct op *op, uintptr_t address) {
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        if (rl_is_argument(range) && buffer_contains(rl_buffer_of(range->owner), address))
            return rl_buffer_of(range->owner);
    return NULL;
}

/* The slice that a base was passed as, or else the nearest to where it points. It has no owner if there is none. */
static struct range slice_of_base(const struct op *op, const struct ptx_base *base) {
    uintptr_t address;
    if (!base || base->kind != PTX_BASE_WORD) return (struct range){0};
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        if (rl_is_argument(range) && range->at == base->offset) return *range;
    memcpy(&address, (const char *)op->bytes + base->offset, sizeof address);
    const struct buffer *buffer = rl_declared_buffer_at(op, address);
    return buffer ? nearest_argument(op, buffer, address) : (struct range){0};
}

static struct phrase way_of(const struct op *op, const struct ptx_base *base) {
    struct phrase way = {""};
    for (size_t i = 0; base && i < op->kernel->parameter_count; i++)
        if (base->offset - op->kernel->parameters[i].offset < op->kernel->parameters[i].size)
            snprintf(way.text, sizeof way.text, " through argument %zu", rl_argument_number(op, i));
    return way;
}

/* Adds to the cause where an address lies that is not in the buffer which it was meant for. */
static reel_status add_place(const struct device *device, reel_status status, uintptr_t address) {
    const struct buffer *buffer = rl_buffer_at(device, address);
    if (!buffer) return FAIL(status, "%s; that address is in no buffer", rl_cause());
    return FAIL(status, "%s; that address is byte %zu of %s", rl_cause(),
                (size_t)(address - (uintptr_t)buffer->address), rl_title(&buffer->object).text);
}

/* A write to a declared buffer is told in the words that a comparison after the kernel would use. */
static reel_status blame_bytes(const struct device *device, const struct op *op, const struct offence *offence) {
    uintptr_t address = offence->first;
    const char *verb = offence->witness.writes ? "wrote" : "read";
    const struct buffer *declared = rl_declared_buffer_at(op, address);
    if (declared && offence->witness.writes)
        return rl_blame_write(op, declared, address - (uintptr_t)declared->address);
    struct range slice = slice_of_base(op, offence->base);
    if (!slice.owner)
        return add_place(device,
                         FAIL(REEL_CHECK_FAILED, "%s %s outside its declared slices, first at 0x%" PRIxPTR,
                              rl_culprit(op).text, verb, address),
                         address);
    reel_status status = blame_leaving(op, verb, &slice, address);
    return buffer_contains(rl_buffer_of(slice.owner), address) ? status : add_place(device, status, address);
}

reel_status rl_blame_offence(const struct device *device, const struct op *op, const struct offence *offence) {
    const struct ptx_witness *witness = &offence->witness;
    const uint32_t *thread = witness->thread, *block = witness->block;
    reel_status status = blame_bytes(device, op, offence);
    return FAIL(status,
                "%s. Its code shows that, so it was not run: thread (%u, %u, %u) of block (%u, %u, %u) %s %" PRIu64
                " byte%s there%s",
                rl_cause(), thread[0], thread[1], thread[2], block[0], block[1], block[2],
                witness->writes ? "writes" : "reads", witness->size, witness->size == 1 ? "" : "s",
                way_of(op, offence->base).text);
}
