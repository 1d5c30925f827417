/* A set of the numbers below a bound. Adding never allocates, and a visit costs only the numbers that it has. */
#ifndef REEL_BASE_INDEX_SET_H
#define REEL_BASE_INDEX_SET_H

#include "base/error.h"

/* A zeroed one has no room. */
struct index_set {
    uint32_t *items;
    bool *has;
    size_t count;
};

reel_status rl_index_set_create(size_t bound, struct index_set *out);
void rl_index_set_add(struct index_set *set, size_t index);
/* Takes the latest away. */
void rl_index_set_pop(struct index_set *set);
void rl_index_set_free(struct index_set *set);

#endif
