/* Footprints say which blocks may stray. The grid is halved until one such block is left, and then its threads are
 * followed one by one. */
#include "ptx/footprint/witness.h"

#include "ptx/footprint/extents.h"
#include "ptx/footprint/thread.h"

/* For each end of the grid. Together they take some milliseconds. */
enum { MAX_BOXES = 96, MAX_THREAD_STEPS = 150000 };

struct witness_search {
    struct flow_thread thread;
    const struct witness_query *query;
    struct ptx_footprint footprint;
    bool from_last;
    uint32_t boxes_left;
    size_t work_left;
    struct ptx_witness *out;
};

static bool is_allowed(const struct witness_query *query, uint64_t begin, uint64_t end, bool writes) {
    for (bool has_moved = true; has_moved && begin < end;) {
        has_moved = false;
        for (size_t i = 0; i < query->allowed_count; i++) {
            const struct ptx_allowance *allowed = &query->allowed[i];
            if (allowed->begin > begin || allowed->end <= begin || (writes && !allowed->is_writable)) continue;
            begin = allowed->end;
            has_moved = true;
        }
    }
    return begin >= end;
}

/* Of several that the code may choose, the one that points nearest. */
static uint32_t base_of(const struct witness_query *query, const struct flow_op *access, uint64_t address) {
    const struct derivation *derivation = &query->derivations[access->in[0]];
    uint64_t bases = rl_has_base(derivation) ? derivation->bases & query->launch->pointers : 0, least = UINT64_MAX,
             pointer;
    uint32_t nearest = PTX_NO_BASE;
    for (uint32_t i = 0; i < query->facts->base_count; i++) {
        if (!(bases >> i & 1) || query->facts->bases[i].kind != PTX_BASE_WORD) continue;
        memcpy(&pointer, (const char *)query->launch->arguments + query->facts->bases[i].offset, sizeof pointer);
        uint64_t distance = MIN(address - pointer, pointer - address);
        if (distance < least) nearest = i;
        least = MIN(least, distance);
    }
    return nearest;
}

static bool judge_access(struct flow_thread *thread, const struct flow_op *access, uint64_t address, uint64_t size) {
    struct witness_search *search = (struct witness_search *)thread;
    bool writes = access->value & PTX_WRITES;
    if (is_allowed(search->query, address, address + size, writes)) return false;
    *search->out = (struct ptx_witness){true, writes, base_of(search->query, access, address), address, .size = size};
    memcpy(search->out->block, thread->block, sizeof thread->block);
    memcpy(search->out->thread, thread->thread, sizeof thread->thread);
    return true;
}

static void follow_block(struct witness_search *search, const uint32_t block[3]) {
    struct flow_thread *thread = &search->thread;
    const uint32_t *shape = thread->launch->block;
    uint32_t count = shape[0] * shape[1] * shape[2];
    memcpy(thread->block, block, sizeof thread->block);
    for (uint32_t i = 0; i < count && thread->steps_left && !search->out->found; i++) {
        uint32_t index = search->from_last ? count - 1 - i : i;
        memcpy(thread->thread, (uint32_t[]){index % shape[0], index / shape[0] % shape[1], index / shape[0] / shape[1]},
               sizeof thread->thread);
        rl_flow_thread_run(thread);
    }
}

/* An extent that is as wide as an index can reach is the same for every block, and so tells nothing. */
static reel_status may_stray(struct witness_search *search, struct block_box box, bool *out) {
    const struct witness_query *query = search->query;
    TRY(rl_flow_extents(query->flow, query->derivations, query->launch, box, &search->work_left, &search->footprint));
    *out = false;
    for (size_t i = 0; i < search->footprint.extents.count; i++) {
        const struct ptx_extent *extent = &search->footprint.extents.items[i];
        *out |= extent->block_end - extent->block_begin < INT32_MAX &&
                !is_allowed(query, extent->begin, extent->end, extent->use & PTX_WRITES);
    }
    return REEL_OK;
}

static reel_status search_box(struct witness_search *search, struct block_box box) {
    bool is_suspect;
    if (search->out->found || !search->boxes_left || !search->work_left || !search->thread.steps_left) return REEL_OK;
    search->boxes_left--;
    TRY(may_stray(search, box, &is_suspect));
    if (!is_suspect) return REEL_OK;
    int axis = box.first[2] < box.last[2] ? 2 : box.first[1] < box.last[1];
    if (box.first[axis] == box.last[axis]) {
        follow_block(search, box.first);
        return REEL_OK;
    }
    struct block_box halves[2] = {box, box};
    halves[0].last[axis] = box.first[axis] + (box.last[axis] - box.first[axis]) / 2;
    halves[1].first[axis] = halves[0].last[axis] + 1;
    TRY(search_box(search, halves[search->from_last]));
    return search_box(search, halves[!search->from_last]);
}

/* The first and the last block are followed anyway, for the accesses that have no bounds. */
static reel_status search_from_both_ends(struct witness_search *search) {
    struct block_box grid = rl_whole_grid(search->query->launch);
    TRY(rl_flow_thread_init(&search->thread));
    for (int end = 0; end < 2; end++) {
        search->from_last = end;
        search->boxes_left = MAX_BOXES;
        search->work_left = FLOW_MAX_WORK;
        search->thread.steps_left = MAX_THREAD_STEPS;
        TRY(search_box(search, grid));
        follow_block(search, end ? grid.last : grid.first);
    }
    return REEL_OK;
}

reel_status rl_flow_find_witness(const struct witness_query *query, struct ptx_witness *out) {
    struct witness_search search = {{query->flow, query->launch, .on_access = judge_access}, query, .out = out};
    reel_status status = search_from_both_ends(&search);
    rl_flow_thread_free(&search.thread);
    free(search.footprint.extents.items);
    return status;
}
