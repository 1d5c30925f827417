/* From an image to a module of the driver. The context is current. */
#ifndef REEL_CUDA_IMAGE_H
#define REEL_CUDA_IMAGE_H

#include "cuda/context.h"
#include "ptx/ptx.h"

struct loaded {
    CUmodule module;
    struct ptx_module ptx; /* has kernels only if the image is PTX that was understood */
    bool understood, opaque;
    const char *declined; /* why none of its kernels has an early copy, or NULL */
};

/* Free `ptx` afterwards, also on failure. */
reel_status rl_image_load(const struct gpu *gpu, const void *image, size_t size, struct loaded *out);

static inline enum value_type rl_value_type_of(enum ptx_type type) {
    char kind = rl_ptx_types[type].kind;
    return kind == 'u' || kind == 's' ? VALUE_INTEGER : kind == 'f' ? VALUE_FLOAT : VALUE_ANY;
}

#endif
