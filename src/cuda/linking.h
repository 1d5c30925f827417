/* Reel links nothing. These say so, where that is why code did not compile or load. They pass other failures on. */
#ifndef REEL_CUDA_LINKING_H
#define REEL_CUDA_LINKING_H

#include "cuda/context.h"

/* By what the compiler or the assembler has logged, which is the current cause. */
reel_status rl_explain_unlinked_text(reel_status status);
/* Also by the symbols that a cubin or a fatbin leaves undefined. */
reel_status rl_explain_unlinked_image(const struct gpu *gpu, const void *image, size_t size, reel_status status);

#endif
