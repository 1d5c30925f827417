/* A ring of addresses, so that a free never has to wait for a graph that is being launched. */
#include "run/frees.h"

enum { KEPT_FREES = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t ring[KEPT_FREES];
static _Atomic uint64_t count;

void rl_note_free(uintptr_t address) {
    pthread_mutex_lock(&lock);
    ring[count++ % KEPT_FREES] = address;
    pthread_mutex_unlock(&lock);
}

uint64_t rl_frees_so_far(void) {
    return count;
}

bool rl_has_freed_any(const struct known_allocations *allocations, uint64_t *seen) {
    if (*seen == count) return false;
    pthread_mutex_lock(&lock);
    bool has_freed = count - *seen > KEPT_FREES;
    for (; *seen < count && !has_freed; ++*seen) has_freed = rl_is_known_address(allocations, ring[*seen % KEPT_FREES]);
    *seen = count;
    pthread_mutex_unlock(&lock);
    return has_freed;
}
