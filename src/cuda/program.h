/* Loading modules, and describing their kernels. */
#ifndef REEL_CUDA_PROGRAM_H
#define REEL_CUDA_PROGRAM_H

#include "cuda/context.h"

struct cuda_kernel {
    struct kernel base;
    CUfunction plain, early;
};

reel_status rl_gpu_compile(struct backend *backend, const struct source *source, struct program **out);
reel_status rl_gpu_load(struct backend *backend, const void *image, size_t size, struct program **out);
reel_status rl_gpu_load_builtins(struct gpu *gpu);
reel_status rl_gpu_find_variable(struct backend *backend, struct program *program, const char *name,
                                 struct variable *out);
reel_status rl_gpu_unload(struct backend *backend, struct program *program);
/* Unloads the modules that rl_gpu_unload has left. It waits for the whole device. The context is current. */
reel_status rl_gpu_unload_modules(struct gpu *gpu);
reel_status rl_gpu_wrap_kernel(struct backend *backend, void *native, struct program **out);
void *rl_gpu_module_of(struct program *program);

#endif
