/* The thread runs only while there are kernels to compile. */
#include "run/guest.h"

#include "base/failure.h"
#include "base/thread.h"
#include "cuda/gpu.h"
#include "run/origins.h"
#include "run/settings.h"

#include <time.h>

enum { EXIT_WAIT_SECONDS = 10 };

struct guest {
    pthread_mutex_t lock;
    pthread_cond_t idle;
    struct kernel_set *kernels;      /* NULL before the first graph */
    struct foreign_kernel *compiled; /* a list of those that are not loaded yet */
    struct failure failure;          /* of the thread, which ends all imports on this GPU */
    atomic_bool is_busy;
    atomic_bool needs_loading; /* `compiled` has any, or Reel's own kernels are not loaded */
};

static struct guest guests[MOST_GPUS];

__attribute__((constructor)) static void create_locks(void) {
    for (struct guest *guest = guests; guest < guests + MOST_GPUS; guest++) {
        pthread_mutex_init(&guest->lock, NULL);
        pthread_cond_init(&guest->idle, NULL);
    }
}

/* ---- The thread ---- */

static reel_status compile_in_context(struct kernel_set *kernels, struct foreign_kernel *list) {
    if (!kernels->gpu->builtin_cubin.bytes) TRY(rl_gpu_assemble_builtins(kernels->gpu));
    return rl_compile_kernels(kernels, list);
}

static reel_status compile(struct kernel_set *kernels, struct foreign_kernel *list) {
    RETURN_IN_CONTEXT(kernels->gpu, RELAXED, compile_in_context(kernels, list));
}

static void add_compiled(struct guest *guest, struct foreign_kernel *list) {
    struct foreign_kernel **end = &guest->compiled;
    while (*end) end = &(*end)->next_pending;
    *end = list;
    guest->needs_loading = true;
}

static void *run_thread(void *argument) {
    struct guest *guest = argument;
    pthread_mutex_lock(&guest->lock);
    do {
        struct foreign_kernel *list = rl_kernel_set_take_pending(guest->kernels);
        pthread_mutex_unlock(&guest->lock);
        reel_status status = compile(guest->kernels, list);
        pthread_mutex_lock(&guest->lock);
        if (status == REEL_OK) add_compiled(guest, list);
        rl_keep_failure(&guest->failure, status);
    } while (guest->kernels->pending && !guest->failure.status && !rl_run.is_exiting);
    guest->is_busy = false;
    pthread_cond_broadcast(&guest->idle);
    pthread_mutex_unlock(&guest->lock);
    return NULL;
}

static reel_status start_thread(struct guest *guest) {
    TRY(rl_start_thread(run_thread, guest));
    guest->is_busy = true;
    return REEL_OK;
}

static void wait_until_idle(struct guest *guest) {
    while (guest->is_busy) pthread_cond_wait(&guest->idle, &guest->lock);
}

/* ---- Reading graphs ---- */

static reel_status open_guest(struct guest *guest) {
    struct backend *backend;
    TRY(rl_gpu_open_as_guest(&backend));
    reel_status status = rl_kernel_set_create((struct gpu *)backend, NULL, 0, &guest->kernels);
    if (status == REEL_OK)
        guest->kernels->find_origin = rl_find_origin;
    else
        backend->calls->close(backend);
    return status;
}

static reel_status read_graph(struct guest *guest, CUgraph graph, struct import *out, bool *out_is_ready) {
    TRY(rl_report(&guest->failure));
    if (!guest->kernels) TRY(open_guest(guest));
    TRY(rl_import_read(guest->kernels, graph, out));
    bool has_builtins = guest->kernels->gpu->builtins != NULL;
    bool needs_compiling = guest->kernels->pending || !(has_builtins || guest->needs_loading);
    *out_is_ready = has_builtins && rl_import_is_ready(&out->root);
    return needs_compiling && !guest->is_busy && !rl_run.is_exiting ? start_thread(guest) : REEL_OK;
}

reel_status rl_guest_read(CUdevice device, CUgraph graph, struct import *out, bool *out_is_ready) {
    *out = (struct import){0};
    *out_is_ready = false;
    pthread_mutex_lock(&guests[device].lock);
    reel_status status = read_graph(&guests[device], graph, out, out_is_ready);
    pthread_mutex_unlock(&guests[device].lock);
    return status;
}

static reel_status load(struct guest *guest) {
    struct gpu *gpu = guest->kernels->gpu;
    if (!gpu->builtins) TRY(rl_gpu_load_builtins(gpu));
    return rl_load_kernels(gpu, guest->compiled);
}

bool rl_guest_needs_loading(CUdevice device) {
    return guests[device].needs_loading;
}

void rl_guest_load(CUdevice device) {
    struct guest *guest = &guests[device];
    pthread_mutex_lock(&guest->lock);
    if (guest->needs_loading) rl_keep_failure(&guest->failure, load(guest));
    guest->compiled = NULL;
    guest->needs_loading = false;
    pthread_mutex_unlock(&guest->lock);
}

bool rl_guest_is_busy(CUdevice device) {
    return guests[device].is_busy;
}

void rl_guest_wait(CUdevice device) {
    pthread_mutex_lock(&guests[device].lock);
    wait_until_idle(&guests[device]);
    pthread_mutex_unlock(&guests[device].lock);
}

/* ---- Ending ---- */

static struct kernel_set *take(struct guest *guest) {
    wait_until_idle(guest);
    struct kernel_set *kernels = guest->kernels;
    guest->kernels = NULL;
    guest->compiled = NULL;
    guest->needs_loading = false;
    guest->failure.status = REEL_OK;
    return kernels;
}

static bool is_using(const struct kernel_set *kernels, const void *handle) {
    for (const struct foreign_kernel *kernel = kernels ? kernels->all : NULL; kernel; kernel = kernel->next)
        if (kernel->module == handle || kernel->origin.handle == handle) return true;
    return false;
}

struct kernel_set *rl_guest_take_if_using(CUdevice device, const void *handle) {
    pthread_mutex_lock(&guests[device].lock);
    struct kernel_set *kernels = is_using(guests[device].kernels, handle) ? take(&guests[device]) : NULL;
    pthread_mutex_unlock(&guests[device].lock);
    return kernels;
}

struct kernel_set *rl_guest_take(CUdevice device) {
    pthread_mutex_lock(&guests[device].lock);
    struct kernel_set *kernels = take(&guests[device]);
    pthread_mutex_unlock(&guests[device].lock);
    return kernels;
}

void rl_guest_close(struct kernel_set *kernels) {
    struct backend *backend = &kernels->gpu->backend;
    rl_kernel_set_drop(kernels);
    backend->calls->close(backend);
}

void rl_guests_finish(void) {
    struct timespec deadline;
    if (atomic_exchange(&rl_run.is_exiting, true)) return;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += EXIT_WAIT_SECONDS;
    for (struct guest *guest = guests; guest < guests + MOST_GPUS; guest++) {
        if (!guest->is_busy) continue;
        pthread_mutex_lock(&guest->lock);
        while (guest->is_busy && pthread_cond_timedwait(&guest->idle, &guest->lock, &deadline) == 0) continue;
        pthread_mutex_unlock(&guest->lock);
    }
}
