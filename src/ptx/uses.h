/* Which functions and variables of a module lead to which, through calls, names and initialisers. */
#ifndef REEL_PTX_USES_H
#define REEL_PTX_USES_H

#include "ptx/body.h"

/* Symbols are numbered: the outline's functions, then its variables, then one that stands for whatever a call through
 * a pointer may reach. */
struct ptx_symbol {
    struct ptx_range uses;
    const char *doubt; /* why it may touch every variable of the module, or NULL */
    bool address_taken;
    uint32_t last_call; /* 1 + the index of the last direct call of it, or 0 */
    uint32_t visitor;   /* 1 + the last kernel that reached it, or 0 */
};

struct ptx_call {
    uint32_t caller;
    uint32_t previous; /* of the same callee, counted like `last_call` */
};

struct ptx_uses {
    const struct ptx_outline *outline;
    /* Set, with REEL_UNSUPPORTED, if nothing can be said of the module's kernels. */
    const char *declined;
    struct ptx_symbol *symbols;
    uint32_t pointed_to; /* the last symbol */
    ARRAY(uint32_t) used;
    ARRAY(struct ptx_call) calls;
    uint32_t *reached; /* from the last rl_ptx_reach: the kernel first */
    size_t reached_count, steps_left;
};

/* Begin, add each function that is defined with its body, also one that was declined, and then finish. */
reel_status rl_ptx_uses_begin(const struct ptx_outline *outline, struct ptx_uses *out);
reel_status rl_ptx_uses_add(struct ptx_uses *uses, uint32_t function, const struct ptx_body *body);
reel_status rl_ptx_uses_finish(struct ptx_uses *uses);
void rl_ptx_uses_free(struct ptx_uses *uses);

/* Lists in `reached` all that a kernel leads to. Ask once for each kernel. */
reel_status rl_ptx_reach(struct ptx_uses *uses, uint32_t kernel);
/* Counts work that grows with kernels times symbols, which could outgrow the text, against a bound. */
reel_status rl_ptx_spend(struct ptx_uses *uses, size_t steps);
/* `marks` has an item for each function. Marks whatever calls a marked function by name, and so on upwards. */
reel_status rl_ptx_mark_callers(const struct ptx_uses *uses, bool *marks);

#endif
