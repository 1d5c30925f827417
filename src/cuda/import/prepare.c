/* Compiles and loads kernels in one go, for callers who wait for that. */
#include "cuda/import/kernels.h"

/* If the GPU is busy, the kernels run without early copies in this import, and the next one tries again. */
static void decline_unless_idle(struct kernel_set *set, struct foreign_kernel *pending, struct idle_test idle) {
    bool needs_load = false;
    for (const struct foreign_kernel *kernel = pending; kernel; kernel = kernel->next_pending)
        needs_load |= !kernel->own.base.declined;
    if (!needs_load || !idle.passes || idle.passes(idle.user)) return;
    rl_kernel_set_forget(set, pending);
    for (struct foreign_kernel *kernel = pending; kernel; kernel = kernel->next_pending) {
        if (kernel->own.base.declined) continue;
        kernel->own.base.declined = "the GPU was busy, and loading its early copy would have waited for all its work";
        kernel->own.base.remedy = "wrap or capture it while the device is idle";
    }
}

reel_status rl_prepare_pending(struct kernel_set *set, reel_status status, struct idle_test idle) {
    struct foreign_kernel *pending = rl_kernel_set_take_pending(set);
    if (status == REEL_OK) status = rl_compile_kernels(set, pending);
    if (status == REEL_OK) decline_unless_idle(set, pending, idle);
    if (status == REEL_OK) status = rl_load_kernels(set->gpu, pending);
    rl_kernel_set_forget(set, pending);
    return status;
}
