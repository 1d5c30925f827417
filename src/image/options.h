/* Reads the options of ptxas that an image stores. */
#ifndef REEL_IMAGE_OPTIONS_H
#define REEL_IMAGE_OPTIONS_H

#include "image/obstacles.h"
#include "image/parts.h"

/* Sets the options in `out`, or its obstacle for any option that is not known to be harmless. */
reel_status rl_read_assembler_options(struct bytes options, struct found_ptx *out);

#endif
