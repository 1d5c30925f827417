/* The edges of a workload whose ops are on the streams that an expert would give them. */
#ifndef BENCH_FORKS_H
#define BENCH_FORKS_H

#include "workload.h"

/* The ops that one op follows: the one before it in its lane, and those in other lanes that it needs an event from. */
struct predecessors {
    size_t count, ops[MOST_LANES];
    bool crosses_lanes;
};

/* One for each op, with no edge that the others imply. Unless `forked`, all ops are in one lane. */
const struct predecessors *find_predecessors(const struct workload *workload, bool forked);

#endif
