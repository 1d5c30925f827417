/* Queues ops one by one, in a ticket's turn. */
#ifndef REEL_RUNTIME_STREAM_RUN_H
#define REEL_RUNTIME_STREAM_RUN_H

#include "runtime/stream/ticket.h"

/* Hands an op without a body to the device, and does nothing else. */
UNLOCKS reel_status rl_queue_op(struct timeline *timeline, const struct op *op);
/* The same as a user's op: it is counted, and observed. */
UNLOCKS reel_status rl_run_op(struct ticket *ticket, const struct op *op);

/* What a caller puts in the place of rl_run_op. It is the first member of the caller's own struct. */
struct op_runner {
    UNLOCKS reel_status (*run)(struct op_runner *runner, struct ticket *ticket, const struct op *op);
};

/* Conditionals are decided on the host. `runner` may be NULL. */
UNLOCKS reel_status rl_run_ops(struct ticket *ticket, const struct op *ops, size_t count, struct op_runner *runner);
/* Waits for the queue, and copies. */
UNLOCKS reel_status rl_read_back(struct timeline *timeline, void *to, const void *from, size_t size);

#endif
