/* Finds regions by sorting the ranges, and follows their moves. */
#include "plan/regions.h"

static bool touches(const struct range *range, const struct range *empty) {
    return range->size && range->owner == empty->owner && empty->address - range->address <= range->size;
}

/* An empty slice is only a pointer, as to the end of an array, and may lie between two slices that are bound apart. It
 * moves with the one of its op that it touches, looking first at those before it. */
static const struct range *leader_of(const struct op *op, size_t index) {
    const struct range *range = &op->ranges[index];
    for (size_t back = 1; !range->size && range->at != NOWHERE && back < op->range_count; back++) {
        const struct range *other = &op->ranges[(index + op->range_count - back) % op->range_count];
        if (touches(other, range)) return other;
    }
    return range;
}

static int by_place(const void *left, const void *right) {
    const struct region_use *a = left, *b = right;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return (a->op > b->op) - (a->op < b->op);
}

static reel_status list_uses(const struct op *ops, size_t count, struct regions *out) {
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < ops[i].range_count; j++) {
            const struct range *leader = leader_of(&ops[i], j);
            if (leader->size)
                TRY(PUSH(out->uses,
                         (struct region_use){ops[i].ranges[j], i, j, leader->address, leader->address + leader->size}));
        }
    if (out->uses.count) qsort(out->uses.items, out->uses.count, sizeof *out->uses.items, by_place);
    return REEL_OK;
}

static struct intervals *places_of(struct regions *regions, const struct region *region) {
    return region->written ? &regions->written : &regions->only_read;
}

static void place(struct regions *regions, struct region *region) {
    rl_intervals_insert(places_of(regions, region), &region->place, region->address,
                        region->address + (region->end - region->begin));
}

reel_status rl_regions_find(const struct op *ops, size_t count, struct regions *out) {
    TRY(list_uses(ops, count, out));
    for (size_t i = 0; i < out->uses.count; i++) {
        const struct region_use *use = &out->uses.items[i];
        if (!out->all.count || use->begin >= out->all.items[out->all.count - 1].end)
            TRY(PUSH(out->all, (struct region){.begin = use->begin, .uses = use, .address = use->begin}));
        struct region *region = &out->all.items[out->all.count - 1];
        region->end = MAX(region->end, use->end);
        region->written |= use->recorded.size && use->recorded.flags & RANGE_WRITE;
        region->use_count++;
    }
    for (size_t i = 0; i < out->all.count; i++) place(out, &out->all.items[i]);
    return RESERVE(out->moved, out->all.count);
}

void rl_regions_free(struct regions *regions) {
    free(regions->all.items);
    free(regions->uses.items);
    free(regions->moved.items);
    *regions = (struct regions){0};
}

size_t rl_regions_search(const struct regions *regions, uintptr_t address) {
    size_t low = 0, high = regions->all.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (regions->all.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void rl_region_move(struct regions *regions, struct region *region, uintptr_t address) {
    if (!region->has_moved) regions->moved.items[regions->moved.count++] = region;
    region->has_moved = true;
    region->address = address;
}

/* Whether the region, which is not placed, would conflict with one that is. */
static bool meets_another(const struct regions *regions, const struct region *region, uintptr_t address) {
    uintptr_t end = address + (region->end - region->begin);
    return rl_intervals_first(&regions->written, address, end) ||
           (region->written && rl_intervals_first(&regions->only_read, address, end));
}

/* All leave their places before any takes its new one, so that two which swap never meet. */
bool rl_regions_settle(struct regions *regions) {
    bool overlaps = false;
    for (size_t i = 0; i < regions->moved.count; i++) {
        struct region *region = regions->moved.items[i];
        rl_intervals_remove(places_of(regions, region), &region->place);
        overlaps |= meets_another(regions, region, region->place.begin);
    }
    for (size_t i = 0; i < regions->moved.count; i++) {
        struct region *region = regions->moved.items[i];
        overlaps |= meets_another(regions, region, region->address);
        place(regions, region);
        region->has_moved = false;
    }
    regions->moved.count = 0;
    return overlaps;
}
