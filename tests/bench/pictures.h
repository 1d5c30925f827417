/* The benchmark's headers and the rig's have names in common, so only pictures.c includes the benchmark's. */
#ifndef REEL_TESTS_BENCH_PICTURES_H
#define REEL_TESTS_BENCH_PICTURES_H

#include <stdbool.h>

/* Plans each workload on the CUDA device, as declared and with reel_auto. Prints the first difference in each. */
bool auto_plans_agree(void);

#endif
