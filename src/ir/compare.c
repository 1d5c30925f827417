/* Comparing ops. */
#include "ir/compare.h"

#include "base/hash.h"

uint64_t rl_extend_structure_hash(uint64_t hash, const struct op *ops, size_t count) {
    for (const struct op *op = ops; op < ops + count; op++)
        hash = rl_mix(hash, (uintptr_t)op->kernel + op->kind + ((uint64_t)op->range_count << 48) +
                                ((uint64_t)op->inner << 28));
    return hash;
}

uint64_t rl_content_hash(const struct op *ops, size_t count) {
    uint64_t hash = ~rl_extend_structure_hash(count, ops, count);
    for (const struct op *op = ops; op < ops + count; op++)
        hash = rl_mix_bytes(rl_mix_bytes(hash, op->bytes, op->byte_count), &op->shape, sizeof op->shape);
    return hash;
}

void rl_op_assign(struct op *to, const struct op *from) {
    memmove(to->bytes, from->bytes, from->byte_count);
    memmove(to->ranges, from->ranges, from->range_count * sizeof *from->ranges);
    to->shape = from->shape;
    to->stamp = from->stamp;
    to->call = from->call;
    to->flags = from->flags & ~(uint32_t)OP_UNKNOWN;
}
