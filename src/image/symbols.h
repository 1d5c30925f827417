/* The symbols of the cubin that a chip runs. */
#ifndef REEL_IMAGE_SYMBOLS_H
#define REEL_IMAGE_SYMBOLS_H

#include "image/cubin.h"
#include "image/fatbin.h"

/* Lists nothing if the image has no such cubin, or it cannot be read. Fails only for want of memory. */
reel_status rl_image_list(struct image image, int chip, enum cubin_symbols which, struct kernel_visitor visitor);

#endif
