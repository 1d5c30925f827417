/* An op in words, for pictures, tables and messages. */
#ifndef REEL_IR_DESCRIBE_H
#define REEL_IR_DESCRIBE_H

#include "base/text.h"
#include "ir/op.h"

/* A user's kernel goes by its name, and one of Reel's by the call that made it. */
const char *rl_op_title(const struct op *op);
/* Adds its shape, as in "grid 4x2, block 256", in words that need no escaping. Some kinds have none. */
void rl_op_add_shape(struct text *text, const struct op *op);

#endif
