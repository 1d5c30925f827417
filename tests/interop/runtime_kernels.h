/* Kernels that nvcc builds into the test program, for its C code to launch through the runtime API. */
#ifndef REEL_TESTS_RUNTIME_KERNELS_H
#define REEL_TESTS_RUNTIME_KERNELS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each takes (uint64_t *number, uint32_t digit) and one thread. It reads the number, takes its time, and writes it back
 * with a digit appended, so the number spells out what ran and in which order. */
extern const void *const append_digit;
/* Adds `constant_digit` to the digit, and counts its launches in `launch_count`. */
extern const void *const append_with_variables;
extern const void *const constant_digit, *const launch_count; /* symbols of uint32_t */

#ifdef __cplusplus
}
#endif

#endif
