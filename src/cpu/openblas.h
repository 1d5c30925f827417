/* OpenBLAS, where it is installed. */
#ifndef REEL_CPU_OPENBLAS_H
#define REEL_CPU_OPENBLAS_H

#include "base/library.h"
#include "ir/op.h"

extern struct library rl_openblas_library;

reel_status rl_openblas_load(void);
/* One product in f32 or f64. False, with nothing done, once the process is exiting, and in a child that was
 * forked while OpenBLAS was loading. */
bool rl_openblas_multiply(const struct gemm_op *op);

#endif
