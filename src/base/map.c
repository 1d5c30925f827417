/* The hash table of a map uses linear probing, and is never more than half full. */
#include "base/map.h"

#include "base/hash.h"

enum { LARGEST_WITHOUT_TABLE = 8, MAX_ENTRIES = 1 << 30 };

static size_t mask_of(const struct map *map) {
    return 2 * (size_t)map->capacity - 1;
}

/* Addresses differ mostly in their middle bits, and one round of mixing leaves those in clusters. */
static size_t home_of(const struct map *map, uint64_t key) {
    return (size_t)(rl_mix(rl_mix(0, key), 0) >> 32) & mask_of(map);
}

/* The place that has the key, or else the empty one where it belongs. */
static size_t place_of(const struct map *map, uint64_t key) {
    size_t at = home_of(map, key);
    while (map->table[at] && map->entries[map->table[at] - 1].key != key) at = (at + 1) & mask_of(map);
    return at;
}

struct map_entry *rl_map_search_table(const struct map *map, uint64_t key) {
    uint32_t number = map->table[place_of(map, key)];
    return number ? &map->entries[number - 1] : NULL;
}

reel_status rl_map_reserve(struct map *map, size_t count) {
    if (count <= map->capacity) return REEL_OK;
    if (count > MAX_ENTRIES) return FAIL(REEL_OUT_OF_MEMORY, "the host has no memory for a map of %zu entries", count);
    struct map grown = {.count = map->count, .capacity = 2};
    while (grown.capacity < count) grown.capacity *= 2;
    TRY(NEW(grown.entries, grown.capacity));
    if (grown.capacity > LARGEST_WITHOUT_TABLE && NEW(grown.table, mask_of(&grown) + 1) != REEL_OK) {
        free(grown.entries);
        return REEL_OUT_OF_MEMORY;
    }
    for (uint32_t i = 0; i < map->count; i++) {
        grown.entries[i] = map->entries[i];
        if (grown.table) grown.table[place_of(&grown, grown.entries[i].key)] = i + 1;
    }
    struct map old = *map;
    *map = grown;
    rl_map_free(&old);
    return REEL_OK;
}

reel_status rl_map_put(struct map *map, uint64_t key, uint64_t value) {
    struct map_entry *entry = rl_map_find(map, key);
    if (!entry) {
        TRY(rl_map_reserve(map, (size_t)map->count + 1));
        entry = &map->entries[map->count++];
        if (map->table) map->table[place_of(map, key)] = map->count;
    }
    *entry = (struct map_entry){key, value};
    return REEL_OK;
}

/* A search stops at an empty place, so each later key of the run moves into the gap unless its home lies past it. */
static void empty_place(struct map *map, size_t gap) {
    size_t mask = mask_of(map);
    for (size_t at = (gap + 1) & mask; map->table[at]; at = (at + 1) & mask) {
        size_t home = home_of(map, map->entries[map->table[at] - 1].key);
        if (((at - home) & mask) < ((at - gap) & mask)) continue;
        map->table[gap] = map->table[at];
        gap = at;
    }
    map->table[gap] = 0;
}

void rl_map_remove(struct map *map, uint64_t key) {
    struct map_entry *entry = rl_map_find(map, key);
    if (!entry) return;
    struct map_entry last = map->entries[--map->count];
    if (map->table) {
        empty_place(map, place_of(map, key));
        if (last.key != key) map->table[place_of(map, last.key)] = (uint32_t)(entry - map->entries) + 1;
    }
    *entry = last;
}

void rl_map_free(struct map *map) {
    free(map->entries);
    free(map->table);
    *map = (struct map){0};
}
