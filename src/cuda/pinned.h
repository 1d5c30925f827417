/* Pinned memory. cuMemFreeHost waits for the whole device and meanwhile stops every stream's launches, so a freed block
 * is kept for the next allocation of its size, and goes back to the driver only when a wait does no harm. */
#ifndef REEL_CUDA_PINNED_H
#define REEL_CUDA_PINNED_H

#include "base/map.h"

#include <pthread.h>
#include <stdatomic.h>

struct pinned_memory {
    pthread_mutex_t lock;
    struct map sizes;         /* of all blocks, by address */
    struct map idle;          /* the first idle block of each size. Each begins with the address of the next */
    atomic_size_t idle_bytes; /* may be read without the lock */
};

/* The context is current for these two. The second gives all idle blocks back, if they are more than `kept_bytes`. */
reel_status rl_pinned_allocate(struct pinned_memory *pinned, size_t size, void **out);
reel_status rl_pinned_trim(struct pinned_memory *pinned, size_t kept_bytes);
void rl_pinned_free(struct pinned_memory *pinned, void *address);
/* All blocks have been freed and trimmed. */
void rl_pinned_destroy(struct pinned_memory *pinned);

#endif
