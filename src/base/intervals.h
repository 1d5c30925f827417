/* The library's interval map: intervals that may overlap, in the order of their beginnings. A zeroed map is empty.
 *
 * An interval is a member of the struct that it stands for, so nothing is allocated and nothing can fail. Each function
 * takes logarithmic time. With intervals of length 1 the map serves as a sorted set. */
#ifndef REEL_BASE_INTERVALS_H
#define REEL_BASE_INTERVALS_H

#include <stddef.h>
#include <stdint.h>

struct interval {
    uint64_t begin, end; /* `end` is the first number past it */
    struct interval *left, *right;
    uint64_t last_end; /* of this one and those below it */
};

struct intervals {
    struct interval *root;
};

/* The struct that has `pointer` as its `member`. */
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

void rl_intervals_insert(struct intervals *map, struct interval *interval, uint64_t begin, uint64_t end);
void rl_intervals_remove(struct intervals *map, struct interval *interval);
/* Of those that overlap the given numbers, the one that begins first, or NULL. */
struct interval *rl_intervals_first(const struct intervals *map, uint64_t begin, uint64_t end);
/* Of those that begin before `limit`, the one that ends last, or NULL. */
struct interval *rl_intervals_furthest(const struct intervals *map, uint64_t limit);

#endif
