/* What holds for every op, whatever its kind. */
#include "ir/op.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

const char *rl_op_name(const struct op *op) {
    return op->kind == OP_KERNEL ? op->kernel->name : rl_kind_of(op)->name;
}

bool rl_fft_bytes(const struct fft_shape *shape, bool of_output, size_t *out) {
    bool has_real_side = shape->kind == REEL_FFT_R2C || shape->kind == REEL_FFT_C2R;
    bool real = shape->kind == (of_output ? REEL_FFT_C2R : REEL_FFT_R2C);
    bool overflows = __builtin_mul_overflow(shape->batch, rl_type_bytes(shape->type) * (real ? 1 : 2), out);
    for (size_t i = 0; i < shape->rank; i++) {
        bool halved = has_real_side && !real && i == shape->rank - 1;
        overflows |= __builtin_mul_overflow(*out, halved ? shape->size[i] / 2 + 1 : shape->size[i], out);
    }
    return !overflows;
}

void rl_op_store_address(const struct op *op, const struct range *range) {
    struct copy_op *copy = op->bytes;
    memcpy((char *)op->bytes + range->at, &range->address, sizeof range->address);
    if (op->kind != OP_COPY) return;
    *(range->at == offsetof(struct copy_op, to) ? &copy->to_allocation : &copy->from_allocation) = range->owner->number;
}

void rl_op_hold(const struct op *op) {
    rl_hold(op->keeps);
    for (uint32_t i = 0; i < op->range_count; i++) rl_hold(op->ranges[i].owner);
}

void rl_op_drop(const struct op *op) {
    for (uint32_t i = 0; i < op->range_count; i++) rl_drop(op->ranges[i].owner);
    rl_drop(op->keeps);
}

struct mention {
    char text[160];
};

static struct mention buffer_of(const struct range *range) {
    struct mention mention = {"a buffer"};
    if (range->owner && range->owner->label)
        snprintf(mention.text, sizeof mention.text, "buffer \"%.128s\"", range->owner->label);
    return mention;
}

static const char *role_of(const struct op *op, const struct range *range) {
    if (rl_op_is_conditional(op)) return "the selector";
    return range->flags & RANGE_WRITE ? "the output" : "an input";
}

static reel_status check_apart(const struct op *op, const struct range *range) {
    for (const struct range *other = op->ranges; other < op->ranges + op->range_count; other++) {
        if (other == range || !rl_ranges_overlap(range, other)) continue;
        if ((range->flags & RANGE_OR_SAME) && range->address == other->address) continue;
        uintptr_t begin = range->address > other->address ? range->address : other->address;
        size_t mine = range->address + range->size - begin, theirs = other->address + other->size - begin;
        return FAIL(REEL_INVALID, "the output may not overlap an input, but they share %zu bytes of %s",
                    mine < theirs ? mine : theirs, buffer_of(range).text);
    }
    return REEL_OK;
}

reel_status rl_op_check_ranges(const struct op *op) {
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++) {
        if (range->alignment && range->address % range->alignment)
            return FAIL(REEL_INVALID, "%s, a slice of %s, must be aligned to %u bytes, but is %zu past that",
                        role_of(op, range), buffer_of(range).text, range->alignment,
                        (size_t)(range->address % range->alignment));
        if (range->flags & RANGE_APART) TRY(check_apart(op, range));
    }
    return REEL_OK;
}
