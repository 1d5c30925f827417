/* Every op is counted as some launches, and some threads of a light kernel. */
#include "plan/cost.h"

#include "base/heap.h"

static double threads_of(const struct op *op, const struct policy *policy) {
    const struct kind_facts *kind = rl_kind_of(op);
    return kind->work ? kind->work(op) / policy->work_for_a_thread[kind->unit] : 0;
}

/* A library shapes its grid to fill an empty device evenly, and may take twice as long on one that is in use. */
struct cost rl_cost(const struct op *op, const struct traits *traits, const struct policy *policy) {
    struct cost cost = {0};
    for (const struct op *part = op; part <= op + op->inner; part++) {
        double busy = threads_of(part, policy) / (double)traits->resident_threads * traits->wave_ns;
        cost.time += (double)rl_kind_of(part)->launches * traits->op_ns + busy;
        cost.busy += busy;
        if (rl_op_is_library_call(part)) cost.interference = MAX(cost.interference, busy);
    }
    return cost;
}
