/* Device and pinned memory. */
#ifndef REEL_CUDA_MEMORY_H
#define REEL_CUDA_MEMORY_H

#include "cuda/context.h"

/* Of freed memory, on the device and again of pinned. */
enum { KEPT_BYTES = 64 << 20 };

reel_status rl_gpu_start_memory(struct gpu *gpu);
void rl_gpu_stop_memory(struct gpu *gpu);
reel_status rl_gpu_allocate(struct backend *backend, size_t size, uint32_t flags, void **out);
reel_status rl_gpu_find_allocation(void *backend, uintptr_t address, struct allocation *out);
reel_status rl_gpu_free(struct backend *backend, void *address, uint32_t flags);

/* As `trim` in the device table. */
reel_status rl_gpu_trim_memory(struct gpu *gpu, enum trim depth);
/* cuBLAS and cuFFT report a lack of memory as an internal error. This makes it REEL_OUT_OF_MEMORY, if the GPU has
 * little more free than the call needs at the least. */
reel_status rl_gpu_blame_memory(reel_status status, size_t needed);
/* REEL_INVALID unless kernels can address every byte. */
reel_status rl_gpu_check_memory(struct backend *backend, void *address, size_t size);

#endif
