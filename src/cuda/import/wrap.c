/* Imports a single kernel, for reel_kernel_wrap. */
#include "base/limits.h"
#include "cuda/import/calls.h"
#include "cuda/import/kernels.h"
#include "cuda/insertion.h"

/* Only a graph's node tells whether a function is a library's kernel. One that takes no such node counts as none. */
static reel_status find_handle(CUfunction function, CUkernel *out) {
    static const unsigned char zeros[MAX_PARAMETER_BYTES];
    CUDA_KERNEL_NODE_PARAMS parameters = {function, 1, 1, 1, 1, 1, 1, .sharedMemBytes = 0};
    struct insertion_point entry = {0};
    TRY(NEW(parameters.kernelParams, MAX_PARAMETER_BYTES));
    void **arguments = parameters.kernelParams;
    for (size_t i = 0; i < MAX_PARAMETER_BYTES; i++) arguments[i] = (void *)zeros;
    reel_status status = CU(GraphCreate, &entry.graph, 0);
    if (status != REEL_OK) entry.graph = NULL;
    if (status == REEL_OK) status = rl_add_kernel_node(&entry, &parameters, false);
    if (status == REEL_OK) status = CU(GraphKernelNodeGetParams, entry.after[0], &parameters);
    *out = status == REEL_OK ? parameters.kern : NULL;
    if (entry.graph) (void)rl_cu.GraphDestroy(entry.graph);
    free((void *)arguments);
    return rl_is_refusal(status) || status == REEL_INVALID ? REEL_OK : status;
}

/* Its launches do not declare its module's variables, so only one that has none may be ordered by its code. */
static reel_status import_kernel(struct gpu *gpu, CUfunction function, struct idle_test idle, struct program **out) {
    struct kernel_set *set = gpu->program_kernels;
    struct foreign_kernel *kernel = NULL;
    CUkernel handle = NULL;
    TRY(find_handle(function, &handle));
    pthread_mutex_lock(&set->lock);
    rl_kernel_set_begin_import(set);
    reel_status status = rl_prepare_pending(set, rl_kernel_set_add(set, function, handle, &kernel), idle);
    pthread_mutex_unlock(&set->lock);
    if (rl_is_refusal(status)) {
        struct cuda_kernel opaque = {.base.declined = "the driver refused its early copy", .plain = function};
        return rl_gpu_wrap_kernel(gpu, &opaque, out);
    }
    TRY(status);
    struct cuda_kernel found = kernel->own;
    if (kernel->variables.count) found.base.code = NULL;
    found.base.may_keep_wait &= found.base.code != NULL;
    return rl_gpu_wrap_kernel(gpu, &found, out);
}

reel_status rl_gpu_import_kernel(struct backend *backend, void *native, struct idle_test idle, struct program **out) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, import_kernel((struct gpu *)backend, native, idle, out));
}
