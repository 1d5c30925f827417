/* What each of the program's modules and libraries was loaded from. Any thread may call these. */
#ifndef REEL_RUN_ORIGINS_H
#define REEL_RUN_ORIGINS_H

#include "cuda/import/kernels.h"

struct jit_options {
    const CUjit_option *names;
    unsigned count;
};

/* `handle` is a CUmodule or a CUlibrary. The image is copied, unless it lives as long as the program's code. */
void rl_note_image(void *handle, const void *image, struct jit_options options);
void rl_note_file(void *handle, const char *path, struct jit_options options);
void rl_note_module_of(CUlibrary library, CUmodule module);
/* No kernel set may still have a kernel from it. */
void rl_forget_origin(void *handle);

/* As in struct kernel_set. */
void rl_find_origin(const struct foreign_kernel *kernel, struct module_origin *out);

#endif
