/* A rough guess at what an op costs, from its size and the device's traits. It steers speed only, never order. */
#ifndef REEL_PLAN_COST_H
#define REEL_PLAN_COST_H

#include "plan/policy.h"

/* Nanoseconds. */
struct cost {
    double time;         /* from start to end, alone on the device */
    double busy;         /* the part that fills the device, which running side by side cannot hide */
    double interference; /* what it may lose by running beside other ops */
};

/* Of an op and its body. */
struct cost rl_cost(const struct op *op, const struct traits *traits, const struct policy *policy);

#endif
