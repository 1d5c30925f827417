/* Finds the target and the kernels of PTX without parsing it, which is far quicker, and works on any version. */
#ifndef REEL_IMAGE_DIRECTIVES_H
#define REEL_IMAGE_DIRECTIVES_H

#include "image/parts.h"

struct target_directive {
    int chip; /* 0 if the text does not open with .version and .target */
    bool is_for_debugging;
    int version;      /* as in 78 */
    const char *rest; /* what follows those two and .address_size */
};

struct target_directive rl_scan_target(struct bytes ptx);

/* Leaves out kernels that are only declared. */
reel_status rl_scan_kernels(struct bytes ptx, struct kernel_visitor visitor);

#endif
