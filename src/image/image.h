/* Tells module images apart, and checks binary ones against their size, which the driver is never told. */
#ifndef REEL_IMAGE_IMAGE_H
#define REEL_IMAGE_IMAGE_H

#include "base/error.h"

enum image_kind { IMAGE_SOURCE, IMAGE_PTX, IMAGE_CUBIN, IMAGE_FATBIN };

/* By content. Whatever is none of the others counts as source. */
enum image_kind rl_image_kind(const void *image, size_t size);

#define HOW_TO_LINK                                                                                                    \
    "link all its device code into one cubin, as with \"nvcc -arch=native -dlink -cubin FILES\", and load that"

/* Refuses what counts as source, and is a static library, LTO code or text in UTF-16. */
reel_status rl_image_check_linked(const void *image, size_t size);
/* For a file that counts as source, and has a NUL behind its `size` bytes. */
reel_status rl_image_check_source(const char *path, const char *text, size_t size);

struct binary_facts {
    int chips[16]; /* the compute capabilities that it has code for, as in 90 */
    size_t chip_count;
    bool has_lto;            /* such code counts for no chip */
    bool may_have_variables; /* false only if it is seen to have none but the compiler's own tables */
};

/* For a cubin or a fatbin, at any alignment. REEL_INVALID if a part lies past `size`. */
reel_status rl_image_check(const void *image, size_t size, struct binary_facts *out);

#endif
