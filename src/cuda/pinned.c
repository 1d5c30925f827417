/* Keeping freed blocks of pinned memory. */
#include "cuda/pinned.h"

#include "cuda/driver.h"

#include <unistd.h>

/* Past this, an allocation that finds no block to use again frees the idle ones, though that waits for the whole GPU.
 */
enum { MAX_IDLE_BYTES = 1 << 30 };

/* Sizes are rounded up by at most a sixteenth, so that a program whose sizes vary still uses its blocks again. */
static size_t rounded(size_t size) {
    size_t step = 256;
    while (step * 32 < size) step *= 2;
    return rl_round_up(size, step);
}

/* Under the lock. NULL if there is none. */
static void *take_idle(struct pinned_memory *pinned, struct map_entry *list) {
    void *block = rl_map_pointer(list->value);
    if (!block) return NULL;
    memcpy(&list->value, block, sizeof list->value);
    pinned->idle_bytes -= list->key;
    return block;
}

/* Under the lock. It may be up to twice as large. */
static void *take_fitting(struct pinned_memory *pinned, size_t size) {
    void *block = NULL;
    for (size_t at = size; !block && pinned->idle_bytes && at <= 2 * size; at = rounded(at + 1)) {
        struct map_entry *list = rl_map_find(&pinned->idle, at);
        if (list) block = take_idle(pinned, list);
    }
    return block;
}

/* The list for its size is made now, so that freeing it cannot fail. */
static reel_status note_block(struct pinned_memory *pinned, void *block, size_t size) {
    pthread_mutex_lock(&pinned->lock);
    reel_status status = rl_map_put(&pinned->idle, size, rl_map_get(&pinned->idle, size));
    if (status == REEL_OK) status = rl_map_put(&pinned->sizes, (uintptr_t)block, size);
    pthread_mutex_unlock(&pinned->lock);
    if (status != REEL_OK) (void)rl_cu.MemFreeHost(block);
    return status;
}

reel_status rl_pinned_allocate(struct pinned_memory *pinned, size_t size, void **out) {
    if (size / (size_t)sysconf(_SC_PAGESIZE) >= (size_t)sysconf(_SC_PHYS_PAGES))
        return FAIL(REEL_OUT_OF_MEMORY, "that is more than the host has in all");
    size = rounded(size);
    pthread_mutex_lock(&pinned->lock);
    void *block = take_fitting(pinned, size);
    pthread_mutex_unlock(&pinned->lock);
    if (!block) {
        TRY(rl_pinned_trim(pinned, MAX_IDLE_BYTES));
        TRY(CU(MemHostAlloc, &block, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
        TRY(note_block(pinned, block, size));
    }
    *out = block;
    return REEL_OK;
}

void rl_pinned_free(struct pinned_memory *pinned, void *address) {
    pthread_mutex_lock(&pinned->lock);
    struct map_entry *list = rl_map_find(&pinned->idle, rl_map_get(&pinned->sizes, (uintptr_t)address));
    if (list) {
        memcpy(address, &list->value, sizeof list->value);
        list->value = (uintptr_t)address;
        pinned->idle_bytes += list->key;
    }
    pthread_mutex_unlock(&pinned->lock);
}

reel_status rl_pinned_trim(struct pinned_memory *pinned, size_t kept_bytes) {
    reel_status status = REEL_OK;
    pthread_mutex_lock(&pinned->lock);
    bool trims = pinned->idle_bytes > kept_bytes;
    for (size_t i = 0; trims && i < pinned->idle.count; i++)
        for (void *block; (block = take_idle(pinned, &pinned->idle.entries[i]));) {
            rl_map_remove(&pinned->sizes, (uintptr_t)block);
            pthread_mutex_unlock(&pinned->lock);
            rl_keep_last(&status, CU(MemFreeHost, block));
            pthread_mutex_lock(&pinned->lock);
        }
    pthread_mutex_unlock(&pinned->lock);
    return status;
}

void rl_pinned_destroy(struct pinned_memory *pinned) {
    rl_map_free(&pinned->sizes);
    rl_map_free(&pinned->idle);
    pthread_mutex_destroy(&pinned->lock);
}
