/* Locking a device, and waiting under its lock. */
#include "runtime/core/lock.h"

#include "base/clock.h"
#include "runtime/core/state.h"

enum { TRIES = 50, NS_BETWEEN_TRIES = 300, NS_IN_A_SECOND = 1000000000 };

/* The mutex is held for less than a microsecond at a time, and sleeping and waking cost several. Each try takes the
 * mutex's cache line from the thread that holds it, so the tries are spaced out. */
void rl_lock_mutex(pthread_mutex_t *mutex) {
    for (int tries = 0; tries < TRIES; tries++) {
        if (pthread_mutex_trylock(mutex) == 0) return;
        for (uint64_t next = rl_deadline(NS_BETWEEN_TRIES); rl_now_ns() < next;) continue;
    }
    pthread_mutex_lock(mutex);
}

void rl_lock(struct device *device) {
    rl_lock_mutex(device->mutex);
}

void rl_unlock(struct device *device) {
    pthread_mutex_unlock(device->mutex);
}

void rl_wait_for(struct device *device, pthread_cond_t *condition) {
    pthread_cond_wait(condition, device->mutex);
}

bool rl_wait_until(struct device *device, uint64_t deadline) {
    struct timespec until = {(time_t)(deadline / NS_IN_A_SECOND), (long)(deadline % NS_IN_A_SECOND)};
    pthread_cond_clockwait(&device->changed, device->mutex, CLOCK_MONOTONIC, &until);
    return rl_now_ns() < deadline;
}

void rl_broadcast(struct device *device) {
    pthread_cond_broadcast(&device->changed);
}

void rl_fifo_lock(struct device *device, struct fifo_lock *lock) {
    for (uint64_t place = lock->asked++; lock->served != place;) rl_wait_for(device, &device->changed);
}

void rl_fifo_unlock(struct device *device, struct fifo_lock *lock) {
    if (++lock->served != lock->asked) rl_broadcast(device);
}
