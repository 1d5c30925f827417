/* Finds a running kernel's PTX by name, for when nobody saw which image its module was loaded from.
 *
 * Names are all that it has to go by. It sees a second image with the same kernels, with or without PTX, among the
 * caller's images and among the fatbins that nvcc lists in the loaded objects. It does not see one that
 * - was loaded at run time, from a file, from NVRTC or from a library's private data, and is not among the caller's;
 * - the driver links at run time, from relocatable PTX or LTO code;
 * - lies in another namespace of dlmopen, or in a library that has been unloaded. */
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
    /* It is no CUlibrary's, as those of nvcc's fatbins are. So it may be another build, unless one of `images` fits. */
    bool needs_image;
};

/* Looks in `images` and in the fatbins of the program and its libraries for PTX with exactly the module's kernels. If
 * the module could also have come from another image that differs, it is ambiguous, which is an obstacle. Any thread
 * may call it. It fails only for want of memory, or as `list_kernels` does. The loaded objects are indexed once
 * for each target, but `images` are read anew in every call. */
reel_status rl_search_ptx(struct wanted_module *module, const struct image *images, size_t image_count,
                          struct found_ptx *out);

/* Changes whenever the process unloads a library, after which a handle of the driver may stand for other code. */
uint64_t rl_library_unloads(void);

#endif
