/* The hash map and the interval map, against plain arrays. */
#include "base/intervals.h"
#include "base/map.h"
#include "support/test.h"

enum { KEYS = 300, CHANGES = 20000, SPACE = 2000 };

static uint64_t random_below(uint64_t *state, uint64_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % limit;
}

static void check_map(const struct map *map, const uint64_t *wanted, size_t keys) {
    size_t count = 0;
    for (size_t i = 0; i < keys; i++) {
        CHECK_EQUAL(rl_map_get(map, i << 8), wanted[i]);
        count += wanted[i] != 0;
    }
    CHECK_EQUAL(map->count, count);
    for (size_t i = 0; i < map->count; i++) CHECK_EQUAL(map->entries[i].value, wanted[map->entries[i].key >> 8]);
}

TEST(a_map_of_any_size_has_what_was_put_and_not_removed) {
    static const size_t sizes[] = {1, 8, 9, 16, KEYS};
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        struct map map = {0};
        uint64_t wanted[KEYS] = {0}, state = size;
        for (uint64_t change = 1; change <= CHANGES / 4; change++) {
            uint64_t key = random_below(&state, sizes[size]);
            wanted[key] = random_below(&state, 3) ? change : 0;
            if (wanted[key])
                CHECK_OK(rl_map_put(&map, key << 8, change));
            else
                rl_map_remove(&map, key << 8);
            check_map(&map, wanted, sizes[size]);
        }
        rl_map_free(&map);
    }
}

struct member {
    struct interval interval;
    bool inserted;
};

static void check_queries(const struct intervals *map, const struct member *members, uint64_t begin, uint64_t end) {
    uint64_t first = UINT64_MAX, furthest = 0;
    for (const struct member *member = members; member < members + KEYS; member++) {
        if (!member->inserted || member->interval.begin >= end) continue;
        furthest = MAX(furthest, member->interval.end);
        if (member->interval.end > begin) first = MIN(first, member->interval.begin);
    }
    const struct interval *found = rl_intervals_first(map, begin, end);
    CHECK(found ? found->begin == first && found->end > begin : first == UINT64_MAX);
    found = rl_intervals_furthest(map, end);
    CHECK(found ? found->end == furthest && found->begin < end : furthest == 0);
}

TEST(the_interval_map_finds_the_first_overlap_and_the_furthest_end) {
    static struct member members[KEYS];
    struct intervals map = {0};
    uint64_t state = 1;
    for (int change = 0; change < CHANGES; change++) {
        struct member *member = &members[random_below(&state, KEYS)];
        uint64_t begin = random_below(&state, SPACE), length = 1 + random_below(&state, change % 50 ? 8 : 400);
        if (member->inserted)
            rl_intervals_remove(&map, &member->interval);
        else
            rl_intervals_insert(&map, &member->interval, begin, begin + length);
        member->inserted = !member->inserted;
        begin = random_below(&state, SPACE);
        check_queries(&map, members, begin, begin + 1 + random_below(&state, 10));
    }
}

static size_t depth_of(const struct interval *tree) {
    if (!tree) return 0;
    size_t left = depth_of(tree->left), right = depth_of(tree->right);
    return 1 + MAX(left, right);
}

TEST(intervals_that_are_inserted_in_order_make_a_shallow_tree) {
    static struct interval intervals[100000];
    struct intervals map = {0};
    for (size_t i = 0; i < COUNT_OF(intervals); i++) rl_intervals_insert(&map, &intervals[i], i, i + 1);
    CHECK_THAT(depth_of(map.root) < 100, "its depth is %zu", depth_of(map.root));
}
