/* What a recording can keep alive. The count is guarded by the lock of the device that owns the resource. */
#ifndef REEL_BASE_RESOURCE_H
#define REEL_BASE_RESOURCE_H

#include <stddef.h>
#include <stdint.h>

struct resource {
    size_t references;
    uint64_t number; /* counts up from 1, so no other resource of its device ever has the same */
    char *label;     /* the user's, or NULL */
    void (*on_unused)(struct resource *resource);
};

static inline void rl_hold(struct resource *resource) {
    if (resource) resource->references++;
}

static inline void rl_drop(struct resource *resource) {
    if (resource && --resource->references == 0) resource->on_unused(resource);
}

#endif
