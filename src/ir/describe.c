/* An op in words. */
#include "ir/describe.h"

const char *rl_op_title(const struct op *op) {
    return op->kind == OP_KERNEL && !rl_op_is_users_kernel(op) ? op->call : rl_op_name(op);
}

void rl_op_add_shape(struct text *text, const struct op *op) {
    if (rl_kind_of(op)->add_shape) rl_kind_of(op)->add_shape(text, op);
}
