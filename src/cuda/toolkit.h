/* Finds the headers and the programs of a CUDA toolkit. Versions are written as in 12040. */
#ifndef REEL_CUDA_TOOLKIT_H
#define REEL_CUDA_TOOLKIT_H

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>

struct toolkit_headers {
    char folders[3][PATH_MAX];
    size_t count; /* 0 if there are none of that major version */
};

/* `nvrtc` is the path of that library, whose own toolkit comes first. */
void rl_find_toolkit_headers(const char *nvrtc, int version, struct toolkit_headers *out);
/* Prefers one of the major version of `version`. `nvrtc` may be NULL. REEL_UNSUPPORTED says what to install. */
reel_status rl_find_nvcc(const char *nvrtc, int version, char out[PATH_MAX]);
/* One of the major version of `oldest`, and no older. `nvrtc` may be NULL. */
bool rl_find_ptxas(const char *nvrtc, int oldest, char out[PATH_MAX]);

/* From sm_90 on, a chip has instructions that only its own target with an "a" allows. */
static inline const char *rl_chip_suffix(int compute_capability) {
    return compute_capability >= 90 ? "a" : "";
}

#endif
