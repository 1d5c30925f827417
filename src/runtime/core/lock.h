/* One mutex for each device guards all of its runtime state, and every function of the runtime is called with it held.
 * It is released for whatever can take long: waiting, compiling, planning, users' callbacks, and calls of the driver.
 */
#ifndef REEL_RUNTIME_CORE_LOCK_H
#define REEL_RUNTIME_CORE_LOCK_H

#include "base/error.h"

#include <pthread.h>
#include <stdint.h>

struct device;

/* Marks a function that may release the lock for a while. Afterwards any state may have changed, and an object to
 * which the caller holds no reference may be gone. */
#define UNLOCKS
/* Marks a function that is called without the lock. */
#define WITHOUT_LOCK

WITHOUT_LOCK void rl_lock_mutex(pthread_mutex_t *mutex);
void rl_lock(struct device *device);
UNLOCKS void rl_unlock(struct device *device);

/* Gives a status from `work`, which is done without the lock. */
#define UNLOCKED(device, work) (rl_unlock(device), rl_relock(device, work))

static inline reel_status rl_relock(struct device *device, reel_status status) {
    rl_lock(device);
    return status;
}

UNLOCKS void rl_wait_for(struct device *device, pthread_cond_t *condition);
/* Waits for rl_broadcast, or until a time of rl_now_ns(). False once that has passed. */
UNLOCKS bool rl_wait_until(struct device *device, uint64_t deadline);
void rl_broadcast(struct device *device);

/* A lock that may be held while the device's is released. Threads get it in the order in which they ask. */
struct fifo_lock {
    uint64_t asked, served;
};

UNLOCKS void rl_fifo_lock(struct device *device, struct fifo_lock *lock);
void rl_fifo_unlock(struct device *device, struct fifo_lock *lock);

#endif
