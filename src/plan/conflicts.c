/* Finds conflicts in near-linear time. The ends of all ranges cut memory into segments, and each segment remembers its
 * last writer and the readers since. */
#include "plan/conflicts.h"

#include "base/hash.h"
#include "base/map.h"

#define NONE UINT32_MAX

/* A range across many segments costs that many steps. Once the steps exceed this much for each range, an op with such
 * a range becomes a barrier, which is always right and costs nothing. */
enum { STEPS_FOR_EACH_RANGE = 32, FREE_STEPS = 1 << 16 };

struct segment {
    uint32_t era; /* the state below counts only in the current era; a barrier or a body begins a new one */
    uint32_t writer, newest_reader;
};

struct segment_reader {
    uint32_t op, older;
};

/* The segments that a range covers. */
struct stretch {
    uint32_t from, to;
};

struct finder {
    const struct op *ops;
    struct conflicts *out;
    struct stretch *stretches; /* of all ranges, in order */
    uint32_t *first_stretch;   /* for each op */
    struct segment *segments;
    ARRAY(struct segment_reader) readers;
    uint32_t *followed_by; /* for each op, the latest that has an edge from it, plus 1 */
    uint32_t era;
    size_t steps_left;
};

/* Numbers the distinct addresses at which ranges begin or end from 1, as they are met. */
static reel_status number_end(struct map *ends, uintptr_t address, uint32_t *out) {
    *out = (uint32_t)rl_map_get(ends, address);
    return *out ? REEL_OK : rl_map_put(ends, address, *out = ends->count + 1);
}

static int by_address(const void *a, const void *b) {
    uint64_t x = ((const struct map_entry *)a)->key, y = ((const struct map_entry *)b)->key;
    return (x > y) - (x < y);
}

static void note_constant(struct conflicts *out, const struct range *range) {
    if (!(range->flags & RANGE_CONSTANT) || !(range->flags & RANGE_WRITE)) return;
    out->constants_begin = out->constants_end ? MIN(out->constants_begin, range->address) : range->address;
    out->constants_end = MAX(out->constants_end, range->address + range->size);
}

/* An empty range keeps the numbers 0. */
static reel_status number_ends(struct finder *finder, struct map *ends) {
    struct stretch *stretch = finder->stretches;
    for (size_t i = 0; i < finder->out->count; i++) {
        const struct op *op = &finder->ops[i];
        finder->first_stretch[i] = (uint32_t)(stretch - finder->stretches);
        for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++, stretch++) {
            if (!range->size) continue;
            TRY(number_end(ends, range->address, &stretch->from));
            TRY(number_end(ends, range->address + range->size, &stretch->to));
            note_constant(finder->out, range);
        }
    }
    return REEL_OK;
}

/* Sorting the entries leaves the map good only for freeing. */
static reel_status rank_ends(struct finder *finder, struct map *ends, size_t ranges) {
    uint32_t *ranks;
    TRY(NEW(ranks, (size_t)ends->count + 1));
    if (ends->count) qsort(ends->entries, ends->count, sizeof *ends->entries, by_address);
    for (uint32_t i = 0; i < ends->count; i++) ranks[ends->entries[i].value] = i;
    for (struct stretch *stretch = finder->stretches; stretch < finder->stretches + ranges; stretch++)
        *stretch = (struct stretch){ranks[stretch->from], ranks[stretch->to]};
    free(ranks);
    return NEW(finder->segments, ends->count);
}

static reel_status cut_segments(struct finder *finder) {
    struct map ends = {0};
    size_t ranges = 0;
    for (size_t i = 0; i < finder->out->count; i++) ranges += finder->ops[i].range_count;
    finder->steps_left = FREE_STEPS + STEPS_FOR_EACH_RANGE * ranges;
    TRY(NEW(finder->stretches, ranges));
    TRY(NEW(finder->first_stretch, finder->out->count));
    reel_status status = number_ends(finder, &ends);
    if (status == REEL_OK) status = rank_ends(finder, &ends, ranges);
    rl_map_free(&ends);
    return status;
}

static reel_status follow(struct finder *finder, uint32_t op, uint32_t earlier) {
    if (earlier == NONE || earlier == op || finder->followed_by[earlier] == op + 1) return REEL_OK;
    finder->followed_by[earlier] = op + 1;
    return PUSH(finder->out->edges, earlier);
}

static reel_status touch(struct finder *finder, uint32_t op, struct segment *segment, bool writes) {
    if (segment->era != finder->era) *segment = (struct segment){finder->era, NONE, NONE};
    /* Readers already follow the writer. */
    if (!writes || segment->newest_reader == NONE) TRY(follow(finder, op, segment->writer));
    if (!writes) {
        TRY(PUSH(finder->readers, (struct segment_reader){op, segment->newest_reader}));
        segment->newest_reader = (uint32_t)finder->readers.count - 1;
        return REEL_OK;
    }
    for (uint32_t at = segment->newest_reader; at != NONE; at = finder->readers.items[at].older)
        TRY(follow(finder, op, finder->readers.items[at].op));
    *segment = (struct segment){finder->era, op, NONE};
    return REEL_OK;
}

/* Visits the ranges of an op and of all in its body. It stops early if the op must be a barrier. */
static reel_status touch_all(struct finder *finder, uint32_t index, bool *barrier) {
    const struct op *first = &finder->ops[index];
    const struct stretch *stretch = &finder->stretches[finder->first_stretch[index]];
    for (const struct op *op = first; op <= first + first->inner && !*barrier; op++) {
        *barrier = op->flags & OP_BARRIER;
        for (const struct range *range = op->ranges; range < op->ranges + op->range_count && !*barrier; range++) {
            uint32_t from = stretch->from, to = stretch++->to;
            *barrier = to - from > MAX(finder->steps_left, (size_t)STEPS_FOR_EACH_RANGE);
            if (*barrier) break;
            finder->steps_left -= MIN((size_t)(to - from), finder->steps_left);
            for (; from < to; from++) TRY(touch(finder, index, &finder->segments[from], range->flags & RANGE_WRITE));
        }
    }
    return REEL_OK;
}

static reel_status find_in_body(struct finder *finder, size_t begin, size_t end) {
    struct conflicts *out = finder->out;
    uint32_t last_barrier = NONE;
    finder->era++;
    for (size_t i = begin; i < end; i = rl_op_after(finder->ops, i)) {
        uint32_t op = (uint32_t)i, first = (uint32_t)out->edges.count;
        bool barrier = false;
        TRY(touch_all(finder, op, &barrier));
        for (size_t j = last_barrier == NONE ? begin : last_barrier; barrier && j < i; j = rl_op_after(finder->ops, j))
            if (!finder->followed_by[j]) TRY(follow(finder, op, (uint32_t)j));
        if (out->edges.count == first) TRY(follow(finder, op, last_barrier));
        out->before[i] = (struct edge_list){first, (uint32_t)out->edges.count - first};
        if (!barrier) continue;
        last_barrier = op;
        finder->era++;
    }
    return REEL_OK;
}

static reel_status find_all(struct finder *finder, size_t count) {
    TRY(NEW(finder->out->before, count));
    TRY(NEW(finder->followed_by, count));
    TRY(RESERVE(finder->out->edges, 2 * count + 1));
    TRY(RESERVE(finder->readers, 2 * count + 1));
    TRY(cut_segments(finder));
    TRY(find_in_body(finder, 0, count));
    for (size_t i = 0; i < count; i++)
        if (rl_op_has_own_graph(&finder->ops[i])) TRY(find_in_body(finder, i + 1, rl_op_after(finder->ops, i)));
    return REEL_OK;
}

reel_status rl_conflicts_find(const struct op *ops, size_t count, struct conflicts *out) {
    *out = (struct conflicts){.count = count};
    struct finder finder = {.ops = ops, .out = out};
    reel_status status = find_all(&finder, count);
    free(finder.stretches);
    free(finder.first_stretch);
    free(finder.segments);
    free(finder.readers.items);
    free(finder.followed_by);
    if (status != REEL_OK) rl_conflicts_free(out);
    return status;
}

bool rl_conflicts_equal(const struct conflicts *a, const struct conflicts *b) {
    /* Which kernels may start early depends on the constants that each reads, which the edges do not show. A kernel's
     * constants are its module's, so the same span of written ones gives the same answers. */
    return a->count == b->count && a->edges.count == b->edges.count && a->constants_begin == b->constants_begin &&
           a->constants_end == b->constants_end && !memcmp(a->before, b->before, a->count * sizeof *a->before) &&
           !memcmp(a->edges.items, b->edges.items, a->edges.count * sizeof *a->edges.items);
}

uint64_t rl_conflicts_hash(const struct conflicts *conflicts) {
    uint64_t hash =
        rl_mix_bytes(conflicts->constants_end, conflicts->before, conflicts->count * sizeof *conflicts->before);
    return rl_mix_bytes(hash, conflicts->edges.items, conflicts->edges.count * sizeof *conflicts->edges.items);
}

void rl_conflicts_free(struct conflicts *conflicts) {
    free(conflicts->before);
    free(conflicts->edges.items);
    *conflicts = (struct conflicts){0};
}
