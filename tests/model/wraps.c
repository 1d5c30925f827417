/* Each function here stands between one of the library's and its callers, through the linker's --wrap. */
#include "model/wraps.h"

#include "plan/schedule.h"
#include "ptx/early.h"
#include "runtime/stream/tracker.h"

enum mutation mutation;

__typeof__(rl_plan) __real_rl_plan, __wrap_rl_plan;
__typeof__(rl_conflicts_find) __real_rl_conflicts_find, __wrap_rl_conflicts_find;
__typeof__(rl_claim_ops) __real_rl_claim_ops, __wrap_rl_claim_ops;
__typeof__(rl_guards_equal) __real_rl_guards_equal, __wrap_rl_guards_equal;
__typeof__(rl_ptx_early_write) __real_rl_ptx_early_write, __wrap_rl_ptx_early_write;

/* A lane costs the CPU device as much as dozens of ops, so graphs as small as these would never branch there. Most are
 * planned as if lanes were free, which on a GPU too gives more tangled plans. */
reel_status __wrap_rl_plan(const struct op *ops, const struct conflicts *conflicts, const struct traits *traits,
                           const struct policy *policy, struct plan *out) {
    struct traits changed = *traits;
    if (conflicts->count % (traits->early_start ? 2 : 8) != 0) changed.lane_ns = 0;
    return __real_rl_plan(ops, conflicts, &changed, policy, out);
}

static bool writes_what_it_touches(const struct op *earlier, const struct op *later) {
    if (earlier->inner || later->inner || (earlier->flags | later->flags) & OP_BARRIER) return true;
    for (uint32_t i = 0; i < earlier->range_count; i++)
        for (uint32_t j = 0; j < later->range_count; j++)
            if (earlier->ranges[i].flags & RANGE_WRITE && rl_ranges_overlap(&earlier->ranges[i], &later->ranges[j]))
                return true;
    return false;
}

reel_status __wrap_rl_conflicts_find(const struct op *ops, size_t count, struct conflicts *out) {
    reel_status status = __real_rl_conflicts_find(ops, count, out);
    for (size_t i = 0; status == REEL_OK && mutation == NO_WRITE_AFTER_READ_EDGES && i < count; i++) {
        uint32_t *edges = out->edges.items + out->before[i].first, kept = 0;
        for (uint32_t j = 0; j < out->before[i].count; j++)
            if (writes_what_it_touches(&ops[edges[j]], &ops[i])) edges[kept++] = edges[j];
        out->before[i].count = kept;
    }
    return status;
}

/* Every access counts as a read, which keeps the buffer alive and orders nothing. The launches of one graph keep their
 * order, since a device may hang if two of them overlap. */
reel_status __wrap_rl_claim_ops(struct ticket *ticket, const struct op *ops, size_t count) {
    if (mutation != NO_ORDER_BETWEEN_STREAMS) return __real_rl_claim_ops(ticket, ops, count);
    for (const struct op *op = ops; op < ops + count; op++)
        for (uint32_t i = 0; i < op->range_count; i++) {
            struct range read = {.owner = op->ranges[i].owner, .flags = RANGE_READ};
            TRY(__real_rl_claim_ops(ticket, &(struct op){.keeps = op->keeps, .ranges = &read, .range_count = 1}, 1));
        }
    return REEL_OK;
}

/* A graph then keeps its plan, however a bind or a step changes the conflicts. */
bool __wrap_rl_guards_equal(const struct guards *a, const struct guards *b) {
    return mutation == NO_GUARDS || __real_rl_guards_equal(a, b);
}

reel_status __wrap_rl_ptx_early_write(const struct ptx_early *early, char **out) {
    static const char wait[] = "griddepcontrol.wait;", idle[sizeof wait] = "membar.cta         ;";
    reel_status status = __real_rl_ptx_early_write(early, out);
    if (status != REEL_OK || mutation != NO_WAIT_IN_EARLY_KERNELS) return status;
    for (char *at = strstr(*out, wait); at; at = strstr(at, wait)) memcpy(at, idle, sizeof wait - 1);
    return REEL_OK;
}
