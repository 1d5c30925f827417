/* The kernels of other people's modules, as imports meet them. Adding one is quick. Compiling it takes long. Loading it
 * waits for all work on the GPU, and stops every thread's launches meanwhile. The context is current. */
#ifndef REEL_CUDA_IMPORT_KERNELS_H
#define REEL_CUDA_IMPORT_KERNELS_H

#include "cuda/program.h"
#include "image/fatbin.h"

/* What a module was loaded from, for whoever saw that. */
struct module_origin {
    void *handle;       /* the CUmodule or CUlibrary that the load gave, or a CUfunction of it */
    struct image image; /* empty if it is of no use */
    struct obstacle obstacle;
};

struct foreign_kernel {
    struct cuda_kernel own;
    CUkernel handle; /* that stands for it in every context, or NULL */
    CUmodule module;
    struct module_origin origin;
    struct code_target target;
    int carveout, cluster_width; /* as its program set them */
    bool may_use_images;
    uint64_t checked_in; /* the last import in which the handle was seen to be this kernel's */
    struct foreign_kernel *next, *next_pending;

    /* Only the thread that compiles or loads it may touch these, and its code and early copy, until it is ready. */
    atomic_bool is_ready;
    bool may_signal;               /* as for OP_MAY_SIGNAL */
    ARRAY(struct range) variables; /* that it may touch */
    const struct ptx_kernel *ptx;  /* in its variant, or NULL */
    struct variant *variant;       /* shared by the kernels of its module that were compiled with it, or NULL */
    bool owns_variant;
};

/* It keeps every kernel until it goes, since graphs may run their early copies. One thread at a time uses it. */
struct kernel_set {
    struct gpu *gpu;
    atomic_size_t references;
    pthread_mutex_t lock; /* for its users */
    /* NULL to search for a kernel's PTX by its name: in these images, and in the program's fatbins. */
    void (*find_origin)(const struct foreign_kernel *kernel, struct module_origin *out);
    ARRAY(struct image) images;
    ARRAY(struct module_origin) function_images; /* those that came with a function, which is their handle */

    struct map by_function;
    struct foreign_kernel *all, *pending;
    uint64_t imports, library_unloads;
    /* The images serve the modules of the first import, each for as long as every version of the graph has used it.
     * Any other may be a new build of the same kernels, and may even have the handle of one that has gone. */
    struct map image_modules; /* the latest import that used each */
    uint64_t current_import;  /* the latest that succeeded, or 0 */
    struct map ptx_users;     /* the module for which each PTX was found, by a hash of the text */
};

/* It copies the images, and has one reference. */
reel_status rl_kernel_set_create(struct gpu *gpu, const reel_image *images, size_t image_count,
                                 struct kernel_set **out);
struct kernel_set *rl_kernel_set_hold(struct kernel_set *set);
void rl_kernel_set_drop(struct kernel_set *set); /* takes NULL too */

/* A set that does not see the loads cannot see the unloads either, so each import checks the handles again. */
void rl_kernel_set_begin_import(struct kernel_set *set);
/* Gives the known kernel, or adds one that is pending. */
reel_status rl_kernel_set_add(struct kernel_set *set, CUfunction function, CUkernel handle,
                              struct foreign_kernel **out);
/* Gives a list by `next_pending`, to compile and load, or to forget. */
struct foreign_kernel *rl_kernel_set_take_pending(struct kernel_set *set);
/* The next import adds those that are not ready again. */
void rl_kernel_set_forget(struct kernel_set *set, struct foreign_kernel *list);

/* ---- variants.c ---- */

/* If the set has `find_origin`, another thread may use it meanwhile. */
reel_status rl_compile_kernels(struct kernel_set *set, struct foreign_kernel *list);
void rl_variant_free(struct gpu *gpu, struct variant *variant);

/* ---- loading.c ---- */

/* Takes compiled kernels, and makes them ready. */
reel_status rl_load_kernels(struct gpu *gpu, struct foreign_kernel *list);
/* A module that was unloaded and loaded again may have its old handles, but other addresses. */
reel_status rl_variables_are_in_place(const struct foreign_kernel *kernel, bool *out);

/* ---- prepare.c ---- */

/* Compiles and loads the pending kernels, if `status`, which is that of adding them, is REEL_OK. In any case none stays
 * pending, since its module may be gone by the next import. With a zeroed `idle` it waits for the whole GPU. */
reel_status rl_prepare_pending(struct kernel_set *set, reel_status status, struct idle_test idle);

#endif
