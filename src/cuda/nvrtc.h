/* Loads NVRTC, and calls it. It needs no GPU and no driver. */
#ifndef REEL_CUDA_NVRTC_H
#define REEL_CUDA_NVRTC_H

#include "base/digest.h"
#include "base/file.h"
#include "base/library.h"
#include "base/text.h"
#include "cuda/compilation.h"
#include "image/directives.h"

struct nvrtc {
    struct library *library;
    const struct nvrtc_api *api;
};

/* The newest that is installed. */
extern struct library rl_nvrtc_library;

/* Gives the one that suits the GPU. `compute_capability` as in 90, `driver_version` as in 12040. */
reel_status rl_nvrtc_load(int compute_capability, int driver_version, const struct nvrtc **out);
/* Written like the driver's. */
int rl_nvrtc_version(const struct nvrtc *nvrtc);
/* The newest chip that it knows and whose PTX the GPU runs. */
reel_status rl_nvrtc_choose_chip(const struct nvrtc *nvrtc, int compute_capability, int *out);
/* Adds all that decides its product, other than the compilation. */
void rl_nvrtc_identify(const struct nvrtc *nvrtc, struct digester *digester);

/* After REEL_COMPILE_FAILED from these two, the cause is the log. */
reel_status rl_nvrtc_compile(const struct nvrtc *nvrtc, const struct gpu_compilation *job, struct text *product);
/* Assembles the PTX that opens with `head`. `flags` are NULL-terminated, and name a chip. */
reel_status rl_nvrtc_assemble(const struct nvrtc *nvrtc, struct target_directive head, const char *const *flags,
                              struct blob *out);

#endif
