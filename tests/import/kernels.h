/* What the kernels of the random graphs share with the code that launches them. */
#ifndef REEL_TESTS_IMPORT_KERNELS_H
#define REEL_TESTS_IMPORT_KERNELS_H

#include <stdint.h>

enum { AREA_WORDS = 512, TALLY_WORDS = 4 };

/* Every kernel takes these, in this order: `bundle` as one struct, and the others one by one. */
struct operands {
    uint32_t *to;
    const uint32_t *from, *extra;
    uint32_t count; /* of words */
    uint32_t salt, delay;
    uint32_t first; /* the word of a variable at which the kernel starts */
};

#endif
