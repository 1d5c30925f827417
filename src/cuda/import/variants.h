/* A variant (ptx/variant.h) with the early copies of some kernels of one module, between compiling and loading. */
#ifndef REEL_CUDA_IMPORT_VARIANTS_H
#define REEL_CUDA_IMPORT_VARIANTS_H

#include "base/file.h"
#include "cuda/import/kernels.h"

struct variant {
    CUmodule original;
    struct ptx_module ptx;
    struct blob cubin;       /* until it is loaded. It has no bytes if there are no early copies */
    struct program *program; /* from then on */
};

#endif
