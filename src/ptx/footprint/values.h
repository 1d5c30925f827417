/* The value of each op of a flow graph in one launch, as a linear form. What is not linear gets a symbol of its own. */
#ifndef REEL_PTX_FOOTPRINT_VALUES_H
#define REEL_PTX_FOOTPRINT_VALUES_H

#include "ptx/footprint/linear.h"

/* The first symbols are numbered as the special registers. Then comes one for each op, and one for each block that
 * counts the rounds of its loop. A symbol means its latest value, as an op in SSA form does. */
enum { FIRST_OP_SYMBOL = PTX_NCTAID_Z + 1 };

struct evaluation {
    const struct flow *flow;
    const struct ptx_launch *launch;
    struct form *values; /* for each op of the blocks that were entered */
    struct context context;
};

static inline uint32_t rl_rounds_symbol(const struct flow *flow, uint32_t header) {
    return FIRST_OP_SYMBOL + (uint32_t)flow->ops.count + header;
}

/* Gives the op's own symbol, which may have any value of the op's width. */
struct form rl_any_value(struct evaluation *evaluation, uint32_t op);
/* For any op with a result but a phi. It may add constraints. */
struct form rl_value_of(struct evaluation *evaluation, uint32_t op);
/* The value of an op that is one of two inputs, each under its own list of constraints. */
struct form rl_join_values(struct evaluation *evaluation, uint32_t op, const uint32_t inputs[2],
                           const uint32_t lists[2]);

#endif
