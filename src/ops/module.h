/* Modules, and the handles of their kernels and variables. */
#ifndef REEL_OPS_MODULE_H
#define REEL_OPS_MODULE_H

#include "runtime/stream/buffer.h"

/* Its kernels and variables hold it, and its handle holds them, so they go together. */
struct module {
    struct object object;
    struct program *program;
    struct kernel_handle **kernels;   /* NULL for each that has not been asked for */
    ARRAY(struct buffer *) variables; /* the program's, and then those found in an opaque one */
};

struct kernel_handle {
    struct object object;
    struct module *module; /* held */
    const struct kernel *kernel;
    bool wrapped;
};

/* Takes the program over, also on failure. */
UNLOCKS reel_status rl_module_create(struct device *device, struct program *program, const char *name,
                                     reel_module *out);

#endif
