/* A device's list of those that keep objects only because they may be needed again: pools, and the graphs of steps. */
#ifndef REEL_RUNTIME_CORE_CACHE_H
#define REEL_RUNTIME_CORE_CACHE_H

#include "runtime/core/state.h"

struct timeline;

/* What the caches are to give up. */
struct eviction {
    enum {
        EVICT_STALE, /* what has not been used since the last such eviction */
        EVICT_ALL,
        EVICT_USERS, /* what names `module` */
    } what;
    const struct resource *module;
    const struct timeline *own; /* the caller has the turn of this timeline, and uses nothing that is cached for it */
};

struct cache {
    void (*evict)(struct cache *cache, const struct eviction *eviction);
    struct cache *next, **link;
};

static inline void rl_cache_register(struct device *device, struct cache *cache) {
    cache->next = device->caches;
    cache->link = &device->caches;
    if (cache->next) cache->next->link = &cache->next;
    device->caches = cache;
}

static inline void rl_cache_unregister(struct cache *cache) {
    *cache->link = cache->next;
    if (cache->next) cache->next->link = cache->link;
}

static inline void rl_caches_evict(struct device *device, struct eviction eviction) {
    for (struct cache *cache = device->caches; cache; cache = cache->next) cache->evict(cache, &eviction);
}

#endif
