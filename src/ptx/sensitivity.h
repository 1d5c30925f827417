/* What in a function makes its results depend on how it is assembled. Both tests look at registers without regard to
 * control flow, and answer yes when in doubt. */
#ifndef REEL_PTX_SENSITIVITY_H
#define REEL_PTX_SENSITIVITY_H

#include "ptx/body.h"

/* Whether a product with no rounding modifier may reach a sum with none. The assembler is free to fuse such a pair, and
 * its choice depends on the code around it, as on whether a factor is in constant memory. */
reel_status rl_ptx_may_fuse(const struct ptx_outline *outline, const struct ptx_body *body, bool *out);

/* Whether an address in the constant space may be used as a number, or a number as such an address. If not, each comes
 * from a variable's name, only gets offsets added, and ends in ld.const or cvta.const. */
reel_status rl_ptx_may_expose_constant_address(const struct ptx_outline *outline, const struct ptx_body *body,
                                               bool *out);

static inline bool rl_ptx_is_constant_access(const struct ptx_mnemonic *mnemonic) {
    return mnemonic->spaces[0] == PTX_CONST || mnemonic->spaces[1] == PTX_CONST;
}

#endif
