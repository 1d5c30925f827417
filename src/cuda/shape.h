/* Learns which blocks and clusters a kernel can be launched in. The context is current. */
#ifndef REEL_CUDA_SHAPE_H
#define REEL_CUDA_SHAPE_H

#include "cuda/program.h"

struct required_shape rl_shape_in_ptx(const struct ptx_function *function);
/* Allows the kernel the largest clusters of the chip, and fills in its limits. With `has_ptx`, its `required`
 * is already that of its PTX. */
reel_status rl_kernel_read_shape(const struct gpu *gpu, struct cuda_kernel *kernel, bool has_ptx);

#endif
