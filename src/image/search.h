/* Finds a running kernel's PTX by name, for when nobody saw which image its module was loaded from. */
#ifndef REEL_IMAGE_SEARCH_H
#define REEL_IMAGE_SEARCH_H

#include "image/fatbin.h"

/* A module of the driver. */
struct wanted_module {
    struct code_target target;
    const char *symbol; /* of one of its kernels */
    /* Gives the symbols of all its kernels, in any order, good until the search ends. That can take long, so it is
     * called only once some image has `symbol`. */
    reel_status (*list_kernels)(struct wanted_module *self, const char *const **out, size_t *out_count);
};

/* Looks in `images` and in the fatbins of the program and its libraries for PTX with exactly the module's kernels. If
 * the module could also have come from another image that differs, it is ambiguous, which is an obstacle. Any thread
 * may call it. It fails only for want of memory, or as `list_kernels` does. */
reel_status rl_search_ptx(struct wanted_module *module, const struct image *images, size_t image_count,
                          struct found_ptx *out);

/* Changes whenever the process unloads a library, after which a handle of the driver may stand for other code. */
uint64_t rl_library_unloads(void);

#endif
