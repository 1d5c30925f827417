/* What the whole run has counted. All of its processes share one copy. */
#ifndef BENCH_TOTALS_H
#define BENCH_TOTALS_H

#include <stdatomic.h>

struct totals {
    atomic_int failures, targets_judged, targets_met;
};

extern struct totals *totals;

#endif
