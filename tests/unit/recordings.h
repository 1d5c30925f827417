/* Recordings for the tests of the planner, made by hand or from a seed, and the order that their ops must keep. Their
 * addresses are only numbers. */
#ifndef REEL_TESTS_RECORDINGS_H
#define REEL_TESTS_RECORDINGS_H

#include "plan/plan.h"
#include "support/test.h"

#include <stdlib.h>

enum { MOST_OPS = 256, MOST_RANGES = 4, MEMORY = 4096, CONSTANTS = 1 << 20 };

struct sketch {
    struct op ops[MOST_OPS];
    struct range ranges[MOST_OPS][MOST_RANGES];
    size_t count;
    uint64_t random;
};

static const struct kernel ordinary_kernel = {.name = "ordinary", .early_block_threads = 512};
static const struct kernel declined_kernel = {.name = "declined", .declined = "it reads a texture"};

static inline struct op *add_op(struct sketch *sketch, enum op_kind kind) {
    static struct copy_op copy = {.size = 4096};
    static struct gemm_op gemm = {.m = 64, .n = 64, .k = 64, .batch = 1};
    static struct fft_op fft = {.shape = {.rank = 1, .size = {512}, .batch = 1}};
    void *const bytes[OP_KINDS] = {[OP_COPY] = &copy, [OP_GEMM] = &gemm, [OP_FFT] = &fft};
    CHECK(sketch->count < MOST_OPS);
    struct op *op = &sketch->ops[sketch->count];
    *op = (struct op){.kind = kind, .bytes = bytes[kind], .ranges = sketch->ranges[sketch->count++]};
    if (kind == OP_KERNEL) op->kernel = &ordinary_kernel, op->shape = reel_cover(256, 256);
    return op;
}

static inline void add_range(struct op *op, uintptr_t address, size_t size, uint8_t flags) {
    op->ranges[op->range_count++] = (struct range){.address = address, .size = size, .flags = flags};
}

/* A kernel that reads one word of MEMORY and writes another. */
static inline struct op *add_move(struct sketch *sketch, size_t to, size_t from) {
    struct op *op = add_op(sketch, OP_KERNEL);
    add_range(op, MEMORY + 4 * from, 4, RANGE_READ);
    add_range(op, MEMORY + 4 * to, 4, RANGE_WRITE);
    return op;
}

/* ---- From a seed ---- */

static inline uint32_t below(struct sketch *sketch, uint32_t limit) {
    sketch->random = sketch->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(sketch->random >> 33) % limit;
}

static inline void vary_kernel(struct sketch *sketch, struct op *op) {
    op->shape = reel_grid(1U << below(sketch, 12), 1, 1, below(sketch, 10) ? 128 : 1024, 1, 1);
    switch (below(sketch, 40)) {
    case 0: op->kernel = &declined_kernel; break;
    case 1: op->shape.flags = REEL_LAUNCH_COOPERATIVE; break;
    case 2: op->shape.cluster[0] = op->shape.cluster[1] = op->shape.cluster[2] = 1; break;
    case 3: add_range(op, CONSTANTS + below(sketch, 8), 2, RANGE_CONSTANT | RANGE_WRITE); break;
    case 4: add_range(op, CONSTANTS + below(sketch, 8), 2, RANGE_CONSTANT | RANGE_HIDDEN | RANGE_READ); break;
    default: break;
    }
}

/* The smaller the `room`, the more ops conflict. */
static inline void add_random_ops(struct sketch *sketch, size_t count, uint32_t room, int depth) {
    static const enum op_kind others[] = {OP_COPY, OP_GEMM, OP_FFT, OP_CALL, OP_NATIVE, OP_SWITCH, OP_WHILE};
    for (; count && sketch->count < MOST_OPS - 16; count--) {
        struct op *op = add_op(sketch, below(sketch, 4) ? OP_KERNEL : others[below(sketch, depth < 3 ? 7 : 5)]);
        for (uint32_t i = below(sketch, MOST_RANGES); i > 0; i--) {
            uintptr_t address = MEMORY + below(sketch, room);
            size_t size = below(sketch, 9);
            add_range(op, address, size, (uint8_t)(1 + below(sketch, 3)));
        }
        if (op->kind == OP_KERNEL) vary_kernel(sketch, op);
        if (op->kind < OP_SWITCH && !below(sketch, 40)) op->flags = OP_BARRIER;
        if (op->kind == OP_WHILE) add_random_ops(sketch, below(sketch, 10), room, depth + 1);
        for (uint32_t cases = op->kind == OP_SWITCH ? below(sketch, 4) : 0; cases; cases--) {
            struct op *one = add_op(sketch, OP_CASE);
            add_random_ops(sketch, below(sketch, 6), room, depth + 1);
            one->inner = (uint32_t)(sketch->ops + sketch->count - one - 1);
        }
        op->inner = (uint32_t)(sketch->ops + sketch->count - op - 1);
    }
}

static inline void sketch_from_seed(struct sketch *sketch, uint64_t seed) {
    sketch->count = 0;
    sketch->random = seed * 0x9E3779B97F4A7C15U;
    uint32_t room = 8U << below(sketch, 9);
    add_random_ops(sketch, below(sketch, 100), room, 0);
}

/* ---- The order, by its definition ---- */

static inline bool ranges_conflict(const struct range *x, const struct range *y) {
    uintptr_t begin = MAX(x->address, y->address), end = MIN(x->address + x->size, y->address + y->size);
    return begin < end && (x->flags | y->flags) & RANGE_WRITE;
}

/* With all that is in their bodies. */
static inline bool ops_conflict(const struct op *first, const struct op *second) {
    for (const struct op *a = first; a <= first + first->inner; a++)
        for (const struct op *b = second; b <= second + second->inner; b++) {
            if ((a->flags | b->flags) & OP_BARRIER) return true;
            for (uint32_t i = 0; i < a->range_count; i++)
                for (uint32_t j = 0; j < b->range_count; j++)
                    if (ranges_conflict(&a->ranges[i], &b->ranges[j])) return true;
        }
    return false;
}

/* The op in whose body this one lies, or NULL. */
static inline const struct op *parent_of(const struct sketch *sketch, size_t index) {
    for (size_t i = index; i-- > 0;)
        if (rl_op_after(sketch->ops, i) > index) return &sketch->ops[i];
    return NULL;
}

/* Edges may join only these. */
static inline bool are_peers(const struct sketch *sketch, size_t earlier, size_t later) {
    return earlier < later && sketch->ops[later].kind != OP_CASE &&
           parent_of(sketch, earlier) == parent_of(sketch, later);
}

/* Runs the statement for each earlier op of the same body. */
#define FOR_EARLIER_PEERS(earlier, sketch, later)                                                                      \
    for (size_t earlier = first_peer(sketch, later); (earlier) < (later); /* NOLINT(bugprone-macro-parentheses) */     \
         (earlier) = rl_op_after((sketch)->ops, earlier))

static inline size_t first_peer(const struct sketch *sketch, size_t index) {
    const struct op *parent = parent_of(sketch, index);
    return !parent ? 0 : parent->kind == OP_SWITCH ? index : (size_t)(parent - sketch->ops) + 1;
}

/* Which ops an op follows, by one edge or by several. */
struct ancestors {
    uint64_t bits[MOST_OPS / 64];
};

static inline bool is_among(const struct ancestors *ancestors, size_t op) {
    return ancestors->bits[op / 64] >> op % 64 & 1;
}

/* Fills all[op] from its edges; those of the earlier ops are filled. */
static inline void trace_ancestors(struct ancestors *all, size_t op, const uint32_t *edges, size_t count) {
    all[op] = (struct ancestors){{0}};
    for (size_t i = 0; i < count; i++) {
        for (size_t word = 0; word < MOST_OPS / 64; word++) all[op].bits[word] |= all[edges[i]].bits[word];
        all[op].bits[edges[i] / 64] |= (uint64_t)1 << edges[i] % 64;
    }
}

/* The device that sketches are planned for. */
static const struct traits gpu = {.lanes = 8,
                                  .early_start = true,
                                  .multiprocessors = 128,
                                  .resident_threads = 1 << 18,
                                  .op_ns = 900,
                                  .wave_ns = 900,
                                  .lane_ns = 400};

#endif
