/* What NVRTC and nvcc are both given. Both make a *product*, which is also what the cache holds: the symbol of each
 * listed kernel with its NUL, and then the PTX. */
#ifndef REEL_CUDA_COMPILATION_H
#define REEL_CUDA_COMPILATION_H

#include "cuda/includes.h"
#include "device.h"

#include <limits.h>

struct gpu_compilation {
    const struct source *source;
    char path[PATH_MAX]; /* names the source in messages. Quoted includes are looked for beside it */
    int chip;            /* the target's, or 0 if a flag names the target */
    char target[32];     /* the flag for it */
    /* Its folders are the user's own, and then the system's and the toolkit's. */
    struct include_search includes;
};

#endif
