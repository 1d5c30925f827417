/* The numbers stand in a list, and a flag for each keeps it from standing there twice. */
#include "base/index_set.h"

#include "base/heap.h"

reel_status rl_index_set_create(size_t bound, struct index_set *out) {
    TRY(NEW(out->items, bound));
    return NEW(out->has, bound);
}

void rl_index_set_add(struct index_set *set, size_t index) {
    if (!set->has[index]) set->items[set->count++] = (uint32_t)index;
    set->has[index] = true;
}

void rl_index_set_pop(struct index_set *set) {
    set->has[set->items[--set->count]] = false;
}

void rl_index_set_free(struct index_set *set) {
    free(set->items);
    free(set->has);
    *set = (struct index_set){0};
}
