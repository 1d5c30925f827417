/* Finds, in an image, the PTX that a running kernel's code was made from. */
#ifndef REEL_IMAGE_FATBIN_H
#define REEL_IMAGE_FATBIN_H

#include "base/error.h"

#include <stdbool.h>

/* PTX, a cubin or a fatbin, at any alignment. */
struct image {
    const void *bytes;
    size_t size;
};

/* What the driver says of a running kernel, as in 90. PTX for another architecture is another program. */
struct code_target {
    int ptx_chip;    /* CU_FUNC_ATTRIBUTE_PTX_VERSION */
    int binary_chip; /* CU_FUNC_ATTRIBUTE_BINARY_VERSION */
};

/* Why Reel leaves a kernel alone, and what the user can do about it, as static text. They read as in "its fatbin has no
 * PTX for this GPU" and "build it with -arch=sm_XX, or ...". The remedy is NULL if there is none. */
struct obstacle {
    const char *cause, *remedy;
};

struct found_ptx {
    char *text;               /* ends with a NUL; free() it. NULL if there is none to use */
    struct obstacle obstacle; /* then why */
    /* From the assembler's options that its entry stores. Any other option that may change a result is an obstacle. */
    unsigned max_registers; /* or 0 */
    bool forbids_fusing;    /* --fmad false */
};

/* Fails only for want of memory: a damaged image, or one that unpacks to too much, is an obstacle. */
reel_status rl_image_find_ptx(struct image image, struct code_target target, struct found_ptx *out);

/* The driver's load calls take no size, so this trusts the image's own headers. It sees through nvcc's wrapper, and
 * then sets `out_is_static`, since such an image lives as long as the code that holds it. The size is 0 for an image in
 * which rl_image_find_ptx could find nothing, and then `out_obstacle` says why. It reads no payload of a fatbin. */
struct image rl_image_measure(const void *loaded, bool *out_is_static, struct obstacle *out_obstacle);

#endif
