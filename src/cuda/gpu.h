/* The CUDA device. */
#ifndef REEL_CUDA_GPU_H
#define REEL_CUDA_GPU_H

#include "base/library.h"
#include "device.h"

enum { GPU_CURRENT = -1 }; /* the one whose context is current on this thread */

extern struct library rl_driver_library, rl_cublas_library, rl_cufft_library;

/* Where to begin in a toolkit library's files. The first is CUDA 13's, which needs its own driver and sm_75. */
static inline size_t rl_first_toolkit_file(int compute_capability, int driver_version) {
    return driver_version < 13000 || compute_capability < 75;
}

/* 0 without a driver or with only the toolkit's stub, and then rl_cause() says which. */
reel_status rl_gpu_count(int *out);
reel_status rl_gpu_open(int ordinal, struct backend **out);
/* In the current context, only for importing graphs; see `is_guest` in context.h. Its own kernels are not loaded yet.
 */
reel_status rl_gpu_open_as_guest(struct backend **out);

#endif
