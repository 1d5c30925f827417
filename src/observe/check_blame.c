/* Check mode's messages: which op, which argument and which bytes. */
#include "ir/describe.h"
#include "observe/check.h"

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

/* Blames the argument whose slice of that buffer is nearest. */
reel_status rl_blame_write(const struct op *op, const struct buffer *buffer, size_t offset) {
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
            rl_culprit(op).text, nearest.argument, offset, rl_title(&buffer->object).text, offset - slice_offset);
    return FAIL(REEL_CHECK_FAILED,
                "%s wrote outside its declared slices, first at byte %zu of %s; argument %u declares %zu bytes at "
                "offset %zu",
                rl_culprit(op).text, offset, rl_title(&buffer->object).text, nearest.argument, nearest.size,
                slice_offset);
}
