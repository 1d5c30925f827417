/* What loading a module needs of its PTX: what its kernels take and touch, and copies of them that can start early. */
#ifndef REEL_PTX_PTX_H
#define REEL_PTX_PTX_H

#include "ptx/variant.h"

struct ptx_kernel {
    char *symbol;
    uint32_t function;                        /* in the outline */
    const struct ptx_declaration *parameters; /* the outline's */
    uint32_t parameter_count;
    uint32_t *variables; /* those of the module that it or its callees may touch */
    uint32_t variable_count;
    const char *declined; /* why it has no early copy, as in "it reads a texture": static text. NULL if it has one */
    bool may_keep_wait, has_own_trigger; /* as in early.h */
    bool may_overflow_stack;             /* as in stack.h */
};

struct ptx_variable {
    char *symbol;
    bool constant;
};

struct ptx_module {
    /* It holds the text, and no bodies. To keep it longer than the rest, copy it and zero it here. */
    struct ptx_outline outline;
    int version, target; /* as in 78 and 90; 0 if missing */
    /* Why the text as a whole was not understood, or NULL. If set, the rest is empty and the driver is the judge. */
    const char *declined;
    struct ptx_kernel *kernels;
    size_t kernel_count;
    struct ptx_variable *variables; /* .global and .const, without the compiler's own tables */
    size_t variable_count;
    char *rewritten; /* the text with the early copies appended, for sm_90 and later; NULL if there are none */
    struct ptx_shared_variables shared; /* only from rl_ptx_read_kernels */
};

/* Gives text that the driver takes: ended by a NUL, with no byte-order mark, and ASCII in comments and file names.
 * Lines keep their numbers. A NUL before the last byte that is not one is REEL_INVALID. */
reel_status rl_ptx_clean(const void *image, size_t size, char **out);
/* Takes cleaned text, and parses one body at a time. Fails only for want of memory. */
reel_status rl_ptx_read(const char *text, struct ptx_module *out);
/* The same for some kernels of a module that is loaded already. It parses only what they reach, and lists only them.
 * `rewritten` is then a variant (variant.h). */
reel_status rl_ptx_read_kernels(const char *text, const struct ptx_wanted *wanted, struct ptx_module *out);
void rl_ptx_free(struct ptx_module *module);

#endif
