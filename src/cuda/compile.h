/* CUDA source to PTX, through the disk cache: with NVRTC, or with nvcc if NVRTC refuses it. It needs no GPU and no
 * driver. */
#ifndef REEL_CUDA_COMPILE_H
#define REEL_CUDA_COMPILE_H

#include "base/file.h"
#include "device.h"

struct compiled {
    struct blob image; /* PTX */
    char **symbols;    /* what each of source->kernels is linked as */
    size_t symbol_count;
};

/* `compute_capability` as in 90, `driver_version` as in 12040. */
reel_status rl_compile_to_ptx(const struct source *source, int compute_capability, int driver_version,
                              struct compiled *out);
void rl_compiled_free(struct compiled *compiled);

#endif
