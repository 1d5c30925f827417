/* Following one thread through a flow graph, with the numbers that it is sure to have. */
#ifndef REEL_PTX_FOOTPRINT_THREAD_H
#define REEL_PTX_FOOTPRINT_THREAD_H

#include "ptx/footprint/flow.h"

struct flow_thread {
    const struct flow *flow;
    const struct ptx_launch *launch;
    uint32_t block[3], thread[3];
    size_t steps_left; /* a run ends when they are used up */
    /* Called for each access that the thread is sure to make. True ends the run. */
    bool (*on_access)(struct flow_thread *self, const struct flow_op *access, uint64_t address, uint64_t size);

    struct thread_value *values; /* for each op */
    struct thread_block *blocks;
    uint32_t open_edges; /* that it may have taken, and whose targets have not had their turn */
};

/* Makes room in one that has its flow. Free it afterwards, also on failure. */
reel_status rl_flow_thread_init(struct flow_thread *self);
void rl_flow_thread_free(struct flow_thread *self);
/* True if `on_access` ended it. */
bool rl_flow_thread_run(struct flow_thread *self);

#endif
