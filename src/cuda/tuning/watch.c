/* Compares each patched op with its first form. */
#include "cuda/tuning/watch.h"

#include "ir/compare.h"
#include "ir/shape.h"

reel_status rl_watch_begin(const struct op *ops, size_t count, struct op_watch *out) {
    *out = (struct op_watch){0};
    TRY(rl_recording_append(&out->first, ops, count));
    TRY(NEW(out->histories, count));
    for (size_t i = 0; i < count; i++) {
        out->histories[i].first_byte = (uint32_t)out->byte_count;
        out->byte_count += ops[i].byte_count;
    }
    return NEW(out->changed_bytes, out->byte_count);
}

reel_status rl_watch_copy(const struct op_watch *watch, const struct op *ops, struct op_watch *out) {
    TRY(rl_watch_begin(ops, watch->first.ops.count, out));
    memcpy(out->histories, watch->histories, watch->first.ops.count * sizeof *out->histories);
    memcpy(out->changed_bytes, watch->changed_bytes, watch->byte_count);
    return REEL_OK;
}

/* A smaller buffer may have taken the same address. Only an op's ranges show that it has not. */
static bool may_have_other_memory(const struct op *first, const struct op *op) {
    if (rl_op_is_undeclared(op)) return !rl_same_arguments(first, op);
    for (uint32_t i = 0; i < op->range_count; i++)
        if (op->ranges[i].size != first->ranges[i].size) return true;
    for (uint32_t i = 0; op->kernel && i < op->kernel->parameter_count; i++) {
        const struct parameter *parameter = &op->kernel->parameters[i];
        if (parameter->size >= sizeof(void *) && memcmp((char *)first->bytes + parameter->offset,
                                                        (char *)op->bytes + parameter->offset, parameter->size) != 0)
            return true;
    }
    return false;
}

void rl_watch_note(struct op_watch *watch, size_t index, const struct op *op) {
    const struct op *first = &watch->first.ops.items[index];
    struct op_history *history = &watch->histories[index];
    const reel_shape *a = &first->shape, *b = &op->shape;
    const unsigned char *old = first->bytes, *now = op->bytes;
    history->has_changed |= !rl_same_arguments(first, op);
    history->may_have_moved |= may_have_other_memory(first, op);
    history->has_changed_block |= !rl_same_block(a, b);
    history->has_changed_grid_yz |= a->grid[1] != b->grid[1] || a->grid[2] != b->grid[2];
    for (uint32_t i = 0; i < op->byte_count; i++) watch->changed_bytes[history->first_byte + i] |= old[i] != now[i];
}

void rl_watch_free(struct op_watch *watch) {
    rl_recording_free(&watch->first);
    free(watch->histories);
    free(watch->changed_bytes);
    *watch = (struct op_watch){0};
}
