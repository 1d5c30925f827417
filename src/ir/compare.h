/* How two lists of ops differ: in structure, which takes another graph, or in what a patch can change. */
#ifndef REEL_IR_COMPARE_H
#define REEL_IR_COMPARE_H

#include "ir/op.h"

#include <string.h>

/* Equal for lists of the same structure and the same seed. A list may come piece by piece. */
uint64_t rl_extend_structure_hash(uint64_t hash, const struct op *ops, size_t count);
/* Equal for lists whose bytes and shapes are the same too. */
uint64_t rl_content_hash(const struct op *ops, size_t count);

/* The comparisons are inline because a step makes them for every op of every round. */
static inline bool rl_same_structure(const struct op *a, const struct op *b) {
    return a->kind == b->kind && a->kernel == b->kernel && a->inner == b->inner && a->byte_count == b->byte_count &&
           a->range_count == b->range_count && !((a->flags ^ b->flags) & OP_BARRIER) &&
           a->shape.flags == b->shape.flags && !memcmp(a->shape.cluster, b->shape.cluster, sizeof a->shape.cluster);
}

/* For two ops of recordings, where the ranges follow the bytes and their zeroed padding. If true, so are all the other
 * comparisons; it is quicker than they are together. */
static inline bool rl_same_recorded(const struct op *a, const struct op *b) {
    size_t size = (size_t)((const char *)(a->ranges + a->range_count) - (const char *)a->bytes);
    return !memcmp(a, b, offsetof(struct op, name_count)) && !(a->flags & OP_UNKNOWN) && a->kernel == b->kernel &&
           !memcmp(&a->shape, &b->shape, sizeof a->shape) && !memcmp(a->bytes, b->bytes, size);
}

/* The rest take two ops of the same structure. */
static inline bool rl_same_arguments(const struct op *a, const struct op *b) {
    return !memcmp(&a->shape, &b->shape, sizeof a->shape) && !memcmp(a->bytes, b->bytes, a->byte_count);
}

static inline bool rl_same_node(const struct op *a, const struct op *b) {
    return !((a->flags | b->flags) & OP_UNKNOWN) && rl_same_arguments(a, b);
}

static inline bool rl_same_ranges(const struct op *a, const struct op *b) {
    for (uint32_t i = 0; i < a->range_count; i++) {
        const struct range *x = &a->ranges[i], *y = &b->ranges[i];
        if (x->address != y->address || x->size != y->size || x->flags != y->flags || x->at != y->at) return false;
    }
    return !((a->flags | b->flags) & OP_UNKNOWN);
}

/* Copies all that may differ between ops of one structure, and leaves holding to the caller. */
void rl_op_assign(struct op *to, const struct op *from);

#endif
