/* Reads a cubin, at any alignment. REEL_INVALID if it is damaged. */
#ifndef REEL_IMAGE_CUBIN_H
#define REEL_IMAGE_CUBIN_H

#include "image/parts.h"

/* Checks the bounds of every part. It sets `may_have_variables` or leaves it, but never clears it. */
reel_status rl_cubin_check(struct bytes file, uint32_t *out_chip, bool *may_have_variables);

enum cubin_symbols {
    CUBIN_KERNELS,
    CUBIN_CALLERS,   /* a kernel, once for each function that it calls and that was not inlined */
    CUBIN_UNDEFINED, /* the functions and variables that only a link can supply */
};

reel_status rl_cubin_list(struct bytes file, enum cubin_symbols which, struct kernel_visitor visitor);

/* Whether both have code, and the same: in the kernels, in the routines that were linked to them, and in the numbers
 * that the assembler put into constant memory. False if either is damaged. */
bool rl_cubins_have_same_code(struct bytes a, struct bytes b);

/* What a cubin says of how it was made. Each is zero if it does not say; older toolkits note no options. */
struct cubin_origin {
    uint32_t ptx_chip;
    struct bytes options; /* the assembler's */
};

reel_status rl_cubin_read_origin(struct bytes file, struct cubin_origin *out);

#endif
