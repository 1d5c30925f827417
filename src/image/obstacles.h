/* Inside this folder, a function that meets an obstacle stores it and gives REEL_UNSUPPORTED, so that TRY passes it up.
 */
#ifndef REEL_IMAGE_OBSTACLES_H
#define REEL_IMAGE_OBSTACLES_H

#include "image/fatbin.h"

#define EMBED_PTX                                                                                                      \
    "embed the PTX of the architecture that it is compiled for, with nvcc's -arch=sm_XX or -gencode "                  \
    "arch=compute_XX,code=[sm_XX,compute_XX], or with CMAKE_CUDA_ARCHITECTURES=XX in place of native, all or XX-real"

#define RELOCATABLE_CODE                                                                                               \
    ((struct obstacle){"it was linked from relocatable device code",                                                   \
                       "build it without -rdc=true, -dc and -dlto, or turn off CMake's CUDA_SEPARABLE_COMPILATION"})

#define DEBUG_CODE ((struct obstacle){"it was built for debugging", "build it without -G; -lineinfo does no harm"})

static inline reel_status rl_obstruct(struct obstacle *out, struct obstacle obstacle) {
    *out = obstacle;
    return REEL_UNSUPPORTED;
}

/* Ends such a chain of calls. Damage becomes an obstacle too, so only want of memory stays a failure. */
static inline reel_status rl_settle(reel_status status, struct obstacle *obstacle) {
    if (status == REEL_INVALID)
        *obstacle = (struct obstacle){"its image is damaged, or in a format that Reel does not know", NULL};
    return status == REEL_OUT_OF_MEMORY ? status : REEL_OK;
}

#endif
