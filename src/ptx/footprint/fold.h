/* What the ops of a flow graph compute from known numbers. Numbers are given with their unused high bits zero. */
#ifndef REEL_PTX_FOOTPRINT_FOLD_H
#define REEL_PTX_FOOTPRINT_FOLD_H

#include "ptx/footprint/flow.h"

static inline uint64_t rl_low_bits(uint64_t value, unsigned bits) {
    return bits < 64 ? value & (((uint64_t)1 << bits) - 1) : value;
}

/* Reads the low bits as a signed number. */
static inline int64_t rl_sign_extend(uint64_t value, unsigned bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* For an op without inputs. False unless it has one value in all threads of the launch. */
bool rl_flow_fold_leaf(const struct flow_op *op, const struct ptx_launch *launch, uint64_t *out);
/* For an op in SSA form that has inputs, and is no phi. False if PTX leaves the result open. */
bool rl_flow_fold(const struct flow *flow, const struct flow_op *op, const uint64_t in[3], uint64_t *out);

#endif
