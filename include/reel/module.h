/* Modules and kernels.
 * These calls take no stream, so no capture records them, and all may be made while one is open. The three that make a
 * module return once it is compiled and loaded; on a GPU, loading may block for running kernels. The rest do not
 * block. */
#ifndef REEL_MODULE_H
#define REEL_MODULE_H

#include "op.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct reel_compile_options {
    const char *name;           /* file name in messages, and the module's label */
    const char *const *flags;   /* NULL-terminated: -D, -I, -std=, --use_fast_math */
    const char *const *kernels; /* NULL-terminated: templates to instantiate, as in "scale<float>" */
    uint64_t reserved[4];
} reel_compile_options;

typedef struct reel_kernel_info {
    uint32_t parameters, registers, static_shared_bytes, max_block_threads, best_block_threads;
    uint64_t reserved[4];
} reel_kernel_info;

/* Compiles CUDA source, or finds it in the disk cache. `options` may be NULL. REEL_COMPILE_FAILED carries the log. */
reel_status reel_module_compile(reel_device device, const char *source, const reel_compile_options *options,
                                reel_module *out);
/* Loads PTX, a cubin or a fatbin, whose bytes are not needed afterwards. The CPU device takes none of them. */
reel_status reel_module_load(reel_device device, const void *image, size_t size, reel_module *out);
/* Reads a file of source or of any of those, known by its content. Quoted includes are found beside it. */
reel_status reel_module_open(reel_device device, const char *path, const reel_compile_options *options,
                             reel_module *out);

/* Finds a kernel by its symbol, by its name with template arguments, or by a plain name that only it fits.
 * REEL_NOT_FOUND lists them. */
reel_status reel_module_get_kernel(reel_module module, const char *name, reel_kernel *out);
/* A __device__ or __constant__ variable, as a buffer whose ops are ordered with the kernels that use it. */
reel_status reel_module_get_variable(reel_module module, const char *name, reel_buffer *out);
/* Its number of parameters, its resources, and the largest and the advised size of a block. If the kernel requires a
 * size, both are that. */
reel_status reel_kernel_get_info(reel_kernel kernel, reel_kernel_info *out);
/* The smallest launch that suits it: the block that it requires, or else a row of best_block_threads; the cluster that
 * it requires, or none; and a grid of one such cluster or block. Multiply the grid by what you need. */
reel_status reel_kernel_get_shape(reel_kernel kernel, reel_shape *out);

#ifdef __cplusplus
}
#endif

#endif
