/* The library's hash map, from 64-bit keys to 64-bit values. A zeroed map is empty.
 *
 * The entries lie side by side in `entries`, so a loop over them costs only as much as there are. Most of Reel's maps
 * hold one or two, so a small map has no hash table and is searched from the start. */
#ifndef REEL_BASE_MAP_H
#define REEL_BASE_MAP_H

#include "base/heap.h"

#include <stdint.h>

struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries;
    uint32_t *table; /* twice `capacity` places, each an entry's index plus 1, or 0; NULL while the map is small */
    uint32_t count, capacity;
};

struct map_entry *rl_map_search_table(const struct map *map, uint64_t key);

/* NULL if the key is not there. The pointer is good until an entry is added or removed. */
static inline struct map_entry *rl_map_find(const struct map *map, uint64_t key) {
    if (map->table) return rl_map_search_table(map, key);
    for (uint32_t i = 0; i < map->count; i++)
        if (map->entries[i].key == key) return &map->entries[i];
    return NULL;
}

/* 0 if the key is not there. */
static inline uint64_t rl_map_get(const struct map *map, uint64_t key) {
    const struct map_entry *entry = rl_map_find(map, key);
    return entry ? entry->value : 0;
}

/* Makes room for this many entries, so that adding up to them cannot fail. */
reel_status rl_map_reserve(struct map *map, size_t count);
/* Replaces the key's value, or adds an entry at the end. */
reel_status rl_map_put(struct map *map, uint64_t key, uint64_t value);
/* The last entry takes the place of the removed one, so a loop that removes should run backwards. */
void rl_map_remove(struct map *map, uint64_t key);
void rl_map_free(struct map *map);

/* For a map whose values are pointers. */
static inline void *rl_map_pointer(uint64_t value) {
    return (void *)(uintptr_t)value;
}

#endif
