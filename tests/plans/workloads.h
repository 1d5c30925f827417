/* The benchmark's headers have a `struct op` of their own, so only workloads.c includes them. */
#ifndef REEL_TESTS_PLANS_WORKLOADS_H
#define REEL_TESTS_PLANS_WORKLOADS_H

#include <reel/reel.h>

/* Captures each workload of the main table on the CUDA device, as the benchmark does. False after a failure, which it
 * prints. */
bool capture_workloads(void (*visit)(const char *name, reel_graph graph));

#endif
