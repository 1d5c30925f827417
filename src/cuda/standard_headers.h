/* Stand-ins for the standard headers that kernels commonly include. NVRTC has none, and cannot read the host's. */
#ifndef REEL_CUDA_STANDARD_HEADERS_H
#define REEL_CUDA_STANDARD_HEADERS_H

#include "base/digest.h"
#include "base/work_folder.h"

/* What nvcc gives every source unasked. */
extern const char rl_implicit_header[];
/* With this macro defined, the names ushort, uint and ulong are left free, and cuda.h has only CUDA_VERSION. */
#define FEWER_NAMES "__REEL_FEWER_NAMES__"

/* They must be files, since a header that NVRTC is given in memory hides every file of its name. `real_cuda_h` is the
 * toolkit's, or NULL. */
reel_status rl_standard_headers_write(const struct work_folder *folder, const char *real_cuda_h);
void rl_standard_headers_identify(struct digester *digester);

#endif
