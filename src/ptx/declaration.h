/* Declarations of parameters and variables, which read alike in a module, a signature and a body. */
#ifndef REEL_PTX_DECLARATION_H
#define REEL_PTX_DECLARATION_H

#include "ptx/mnemonic.h"

struct ptx_declaration {
    /* It is printed as these three. */
    struct ptx_span qualifiers; /* ".shared .align 4 .b8" */
    struct ptx_span name;
    struct ptx_span tail; /* "[16] = {1, 2}", or empty */

    struct ptx_span initialiser; /* the part of the tail after "=", or empty */
    enum ptx_space space;
    enum ptx_type element_type; /* none for a texture, a surface or a sampler, or with a qualifier that is not known */
    enum ptx_type type;         /* the same, but none for an array or a vector */
    uint32_t width;             /* 4 for .v4, and 1 if it is no vector */
    uint32_t size, alignment;   /* in bytes. The size is 0 if the text leaves it open or it is 4 GiB or more */
    /* Of a kernel's parameter, within the bytes of its arguments. From the first that is aligned to more than 16 bytes
     * on, the true offsets depend on the chip, and only the driver knows them. */
    uint32_t offset;
    uint32_t name_count; /* 8 for "%r<8>", which declares %r0 to %r7; otherwise 0 */
    bool is_handle;      /* it is a .texref, a .surfref or a .samplerref */
    bool is_extern;      /* of a module's variable: it is declared and not defined */
    bool is_result;      /* of a function's parameter: it stands before the function's name */
    bool is_nested;      /* of a body's variable: it stood within braces, so its name may not be unique */
};

/* Reads from the state space up to the first name. These give false for syntax that Reel does not know. */
bool rl_ptx_read_qualifiers(struct ptx_scanner *in, struct ptx_declaration *out);
/* Reads one name and its tail into a declaration that has its qualifiers. */
bool rl_ptx_read_declarator(struct ptx_scanner *in, struct ptx_declaration *declaration);

#endif
