/* Runs ops without a graph. */
#include "runtime/stream/run.h"

#include "runtime/core/observer.h"
#include "runtime/stream/reclaim.h"

/* A library call makes its plan and its work area before it queues anything, so it can be tried again. */
reel_status rl_queue_op(struct timeline *timeline, const struct op *op) {
    struct device *device = timeline->object.device;
    reel_status status = UNLOCKED(device, device->calls->queue_op(timeline->queue, op));
    if (status != REEL_OUT_OF_MEMORY || !rl_op_is_library_call(op)) return status;
    rl_make_room(device, timeline);
    return UNLOCKED(device, device->calls->queue_op(timeline->queue, op));
}

reel_status rl_run_op(struct ticket *ticket, const struct op *op) {
    struct device *device = ticket->timeline->object.device;
    TRY(op->stamp || device->checking ? device->observer->run_op(ticket, op) : rl_queue_op(ticket->timeline, op));
    device->counters.eager_ops++;
    return REEL_OK;
}

reel_status rl_read_back(struct timeline *timeline, void *to, const void *from, size_t size) {
    struct device *device = timeline->object.device;
    struct copy_op copy = {.to = to, .from = from, .size = size};
    TRY(rl_queue_op(timeline, &(struct op){.kind = OP_COPY, .bytes = &copy, .byte_count = sizeof copy}));
    return UNLOCKED(device, device->calls->queue_sync(timeline->queue));
}

static UNLOCKS reel_status run_switch(struct ticket *ticket, const struct op *op, struct op_runner *runner) {
    uint32_t selector = 0;
    TRY(rl_read_back(ticket->timeline, &selector, ((const struct switch_op *)op->bytes)->selector, sizeof selector));
    for (size_t i = 1; i <= op->inner; i = rl_op_after(op, i)) {
        const struct case_op *values = op[i].bytes;
        if (values->low <= selector && selector <= values->high)
            return rl_run_ops(ticket, &op[i + 1], op[i].inner, runner);
    }
    return REEL_OK;
}

static UNLOCKS reel_status run_while(struct ticket *ticket, const struct op *op, struct op_runner *runner) {
    const struct while_op *loop = op->bytes;
    for (uint64_t round = 0; round < loop->max_rounds; round++) {
        uint32_t selector = 0;
        TRY(rl_read_back(ticket->timeline, &selector, loop->selector, sizeof selector));
        if (!selector) break;
        TRY(rl_run_ops(ticket, op + 1, op->inner, runner));
    }
    return REEL_OK;
}

reel_status rl_run_ops(struct ticket *ticket, const struct op *ops, size_t count, struct op_runner *runner) {
    for (size_t i = 0; i < count; i = rl_op_after(ops, i)) {
        if (ops[i].kind == OP_SWITCH)
            TRY(run_switch(ticket, &ops[i], runner));
        else if (ops[i].kind == OP_WHILE)
            TRY(run_while(ticket, &ops[i], runner));
        else
            TRY(runner ? runner->run(runner, ticket, &ops[i]) : rl_run_op(ticket, &ops[i]));
    }
    return REEL_OK;
}
