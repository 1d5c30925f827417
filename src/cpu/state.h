/* What the parts of one CPU device share. */
#ifndef REEL_CPU_STATE_H
#define REEL_CPU_STATE_H

#include "base/map.h"
#include "cpu/fft.h"
#include "cpu/pool.h"
#include "device.h"

enum { CPU_LANES = 4 };

struct cpu_device {
    struct backend base;
    char name[sizeof((reel_device_info *)0)->name];
    size_t threads;
    struct pool pool; /* for a kernel's blocks. It never runs a host call */
    struct fft_cache fft_plans;
    _Atomic enum { BLAS_UNTRIED, BLAS_LOADED, BLAS_ABSENT } blas; /* chosen once, so that results never change */

    pthread_mutex_t queues_lock; /* a queue's own thread never takes it */
    struct map queues;           /* a set of their addresses */

    pthread_mutex_t loss_lock;
    atomic_bool lost;
    char loss[MESSAGE_BYTES]; /* the first cause; it never changes once `lost` is set */
};

static inline bool rl_cpu_is_lost(const struct cpu_device *device) {
    return atomic_load_explicit(&device->lost, memory_order_acquire);
}

static inline reel_status rl_cpu_check(const struct cpu_device *device) {
    return rl_cpu_is_lost(device) ? FAIL(REEL_DEVICE_LOST, "%s", device->loss) : REEL_OK;
}

#endif
