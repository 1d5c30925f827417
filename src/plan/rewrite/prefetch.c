/* Lists the bytes that the nodes are the first to touch, in the order in which they read them. Each group then asks for
 * the next of those bytes that nobody has asked for, up to a distance ahead of its own. L2 is coherent, so it does no
 * harm if an op writes them in between, nor if a new count or grid makes an op read other bytes of its buffers. */
#include "plan/rewrite/rewriting.h"

#include "base/intervals.h"

enum { LINE_BYTES = 64, MOST_RANGES = 16 * MOST_REWRITTEN_OPS };

struct cold_range {
    uint64_t address, size;
    uint32_t op;
};

struct prefetcher {
    const struct rewrite_input *input;
    struct rewriting *rewriting;
    struct touches touches;
    struct intervals touched;
    struct interval *room;
    size_t used;
    ARRAY(struct cold_range) cold;
    size_t next; /* the first of those that has not been asked for; what has is cut off its front */
};

static bool is_within(const struct ptx_extent *extent, const struct allocation *allocation) {
    return allocation->is_private && extent->begin >= allocation->begin && extent->end <= allocation->end;
}

static reel_status note_extent(struct prefetcher *self, uint32_t op, const struct ptx_extent *extent) {
    if (extent->base == PTX_NO_BASE || !is_within(extent, &self->touches.bases[extent->base].allocation))
        return REEL_OK;
    const struct interval *earlier = rl_intervals_furthest(&self->touched, extent->begin + 1);
    uint64_t begin = earlier ? MAX(extent->begin, earlier->end) : extent->begin;
    if (begin >= extent->end || self->used == MOST_RANGES) return REEL_OK;
    rl_intervals_insert(&self->touched, &self->room[self->used++], extent->begin, extent->end);
    begin -= begin % LINE_BYTES;
    bool is_steady = !self->input->histories[op].may_have_moved;
    return extent->use & PTX_READS && is_steady ? PUSH(self->cold, (struct cold_range){begin, extent->end - begin, op})
                                                : REEL_OK;
}

static reel_status note_op(struct prefetcher *self, uint32_t op) {
    const struct op *given = &self->input->ops[op];
    if (given->kind != OP_KERNEL || !given->kernel->code) return REEL_OK;
    rl_touches_free(&self->touches);
    TRY(rl_find_touches(given, &self->input->finder, &self->touches));
    for (size_t i = 0; i < self->touches.footprint.extents.count; i++)
        TRY(note_extent(self, op, &self->touches.footprint.extents.items[i]));
    return REEL_OK;
}

static reel_status note_node(struct prefetcher *self, const struct rewritten_node *node) {
    const struct strand *strands = self->rewriting->strands.items;
    if (node->group == NOWHERE) return note_op(self, node->op);
    for (uint32_t at = node->strand; at != NOWHERE; at = strands[at].next)
        for (size_t i = 0; i < strands[at].ops.count; i++) TRY(note_op(self, strands[at].ops.items[i]));
    return REEL_OK;
}

/* Gives how many bytes the node asks for, of at most `most`. */
static uint64_t ask(struct prefetcher *self, struct rewritten_node *node, uint64_t most) {
    uint64_t asked = 0;
    for (size_t count = 0; asked < most && self->next < self->cold.count;) {
        struct cold_range *range = &self->cold.items[self->next];
        struct ptx_prefetch *last = count ? &node->prefetches[count - 1] : NULL;
        if (!last || last->address + last->size != range->address) {
            if (count == PTX_MAX_PREFETCHES) break;
            last = &node->prefetches[count++];
            last->address = range->address;
        }
        uint64_t size = MIN(range->size, rl_round_up(most - asked, LINE_BYTES));
        self->rewriting->placements[range->op].is_prefetched = true;
        last->size += size;
        asked += size;
        range->address += size;
        range->size -= size;
        self->next += !range->size;
    }
    return asked;
}

/* `read` and `asked` count the cold bytes from the start of the list. */
static reel_status choose(struct prefetcher *self, uint64_t *read_by_node) {
    struct rewriting *rewriting = self->rewriting;
    uint64_t read = 0, asked = 0;
    for (size_t node = 0, counted = 0; node < rewriting->nodes.count; node++) {
        TRY(note_node(self, &rewriting->nodes.items[node]));
        for (; counted < self->cold.count; counted++) read += self->cold.items[counted].size;
        read_by_node[node] = read;
    }
    for (size_t node = 0; node < rewriting->nodes.count; node++) {
        while (asked < read_by_node[node]) asked += self->cold.items[self->next++].size;
        uint64_t limit = read_by_node[node] + rewriting->recipe.prefetch_ahead;
        if (rewriting->nodes.items[node].group != NOWHERE && asked < limit)
            asked += ask(self, &rewriting->nodes.items[node], MIN(limit - asked, rewriting->recipe.prefetch_each));
    }
    return REEL_OK;
}

reel_status rl_choose_prefetches(const struct rewrite_input *input, struct rewriting *rewriting) {
    struct prefetcher self = {input, .rewriting = rewriting};
    uint64_t *read_by_node = NULL;
    if (!rewriting->recipe.prefetch_each) return REEL_OK;
    reel_status status = NEW(self.room, MOST_RANGES);
    if (status == REEL_OK) status = NEW(read_by_node, rewriting->nodes.count);
    if (status == REEL_OK) status = choose(&self, read_by_node);
    rl_touches_free(&self.touches);
    free(read_by_node);
    free(self.room);
    free(self.cold.items);
    return status;
}
