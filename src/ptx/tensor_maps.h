/* Tells where the tensor maps of a body lie. */
#ifndef REEL_PTX_TENSOR_MAPS_H
#define REEL_PTX_TENSOR_MAPS_H

#include "ptx/body.h"

/* Gives true unless each tensor map that the body uses is seen to lie in a kernel's parameter or in constant memory. */
reel_status rl_ptx_may_use_global_maps(const struct ptx_outline *outline, const struct ptx_body *body, bool *out);

#endif
