/* Sets of addresses, for what an op declares and what it may reach. They have a few runs, so a sorted array serves. */
#include "observe/check.h"

/* The index of the first run that ends after the address. */
static size_t first_ending_after(const struct byte_set *set, uint64_t address) {
    size_t low = 0, high = set->runs.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->runs.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

reel_status rl_byte_set_add(struct byte_set *set, uint64_t begin, uint64_t end) {
    if (begin >= end) return REEL_OK;
    TRY(RESERVE(set->runs, set->runs.count + 1));
    struct byte_run *runs = set->runs.items, joined = {begin, end};
    size_t first = begin ? first_ending_after(set, begin - 1) : 0, next = first;
    for (; next < set->runs.count && runs[next].begin <= end; next++)
        joined = (struct byte_run){MIN(joined.begin, runs[next].begin), MAX(joined.end, runs[next].end)};
    memmove(runs + first + 1, runs + next, (set->runs.count - next) * sizeof *runs);
    runs[first] = joined;
    set->runs.count = set->runs.count + 1 - (next - first);
    return REEL_OK;
}

reel_status rl_byte_set_add_declared(struct byte_set *set, const struct op *op, unsigned flags) {
    for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
        if (range->flags & flags && rl_buffer_of(range->owner))
            TRY(rl_byte_set_add(set, range->address, range->address + range->size));
    return REEL_OK;
}

bool rl_byte_set_has(const struct byte_set *set, uint64_t address, uint64_t *limit) {
    size_t index = first_ending_after(set, address);
    if (index == set->runs.count) return false;
    struct byte_run run = set->runs.items[index];
    bool has = run.begin <= address;
    *limit = MIN(*limit, has ? run.end : run.begin);
    return has;
}
