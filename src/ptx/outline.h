/* The top level of a module: its header, its variables, and its functions with their bodies still as text. An outline
 * never changes once it is read, so any thread may parse bodies from it (body.h). */
#ifndef REEL_PTX_OUTLINE_H
#define REEL_PTX_OUTLINE_H

#include "base/map.h"
#include "ptx/declaration.h"

/* Every name that Reel makes up has this in it. */
#define PTX_RESERVED "$reel_"

#define PTX_NONE UINT32_MAX /* in place of an index */

/* A run of items in one of the arrays of an outline or a body. */
struct ptx_range {
    uint32_t first, count;
};

struct ptx_function {
    struct ptx_span whole;   /* from its linkage to its closing brace */
    struct ptx_span linkage; /* ".visible", ".weak", ".extern", or empty */
    struct ptx_span name;
    struct ptx_range parameters; /* in the outline's; a function's results come first */
    struct ptx_span directives;  /* all those between the parameters and the body */
    struct ptx_span body;        /* inside the braces */
    bool is_kernel;
    bool is_defined; /* it has a body. One that is extern or an alias has none */

    uint32_t parameter_bytes;     /* of a kernel: up to the end of its last parameter */
    uint32_t max_threads[3];      /* from .maxntid, or zeros. Only the product binds a launch */
    uint32_t required_threads[3]; /* from .reqntid, or zeros */
    uint32_t required_cluster[3]; /* from .reqnctapercluster, or zeros */
    bool never_returns;
    bool blocks_are_clusters; /* the driver's grid counts clusters */
    bool needs_clusters;      /* a directive provides for clusters of more than one block */
    bool has_unknown_directive;
};

struct ptx_outline {
    char *text; /* its own copy, into which all spans point */
    size_t length;
    int version, target;                       /* as in 78 and 90; 0 if missing */
    struct ptx_span version_text, target_text; /* as in "7.8" and "sm_90a" */
    bool has_reserved_names;
    bool is_for_debugging; /* so the assembler does not optimise it */
    /* Why the text as a whole was not understood, or NULL. If set, there are no variables and no functions. */
    const char *declined;

    /* Each name is listed once, in the order of first declaration, with its definition if it has one. */
    ARRAY(struct ptx_declaration) variables;
    ARRAY(struct ptx_function) functions;
    ARRAY(struct ptx_declaration) parameters;
    ARRAY(uint32_t) definitions; /* the functions that have bodies, in the order of those */
    struct map names;
};

/* Takes cleaned text. Fails only for want of memory. Free the outline afterwards, also on failure. */
reel_status rl_ptx_outline(const char *text, struct ptx_outline *out);
void rl_ptx_outline_free(struct ptx_outline *outline);

/* These give an index, or PTX_NONE. */
uint32_t rl_ptx_find_function(const struct ptx_outline *outline, struct ptx_span name);
uint32_t rl_ptx_find_variable(const struct ptx_outline *outline, struct ptx_span name);

#endif
