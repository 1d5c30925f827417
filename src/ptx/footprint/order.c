/* Brings the blocks of a flow graph into the order and the shape that flow.h describes. */
#include "ptx/footprint/flow.h"

/* What the sort knows of a block. */
struct block_order {
    uint32_t rank;             /* in reverse postorder, or PTX_NONE if the block cannot be reached */
    uint32_t next_successor;   /* while the search is at it */
    uint32_t *edges_in[2];     /* the one forward edge that is still unjoined, and the one back edge */
    uint32_t loop, outer_loop; /* headers: of the innermost loop that it is in, and of the one around that; or 0 */
    uint32_t loop_size, depth; /* for a header */
    uint32_t place, next_place;
};

struct block_sort {
    struct flow *flow;
    struct block_order *orders;
    uint32_t *by_rank, *stack;
    uint32_t reached;
};

static void rank_blocks(struct block_sort *sort) {
    const struct flow *flow = sort->flow;
    uint32_t height = 1, count = (uint32_t)flow->blocks.count;
    for (uint32_t i = 0; i < count; i++) sort->orders[i] = (struct block_order){.rank = i ? PTX_NONE : 0};
    sort->stack[0] = sort->reached = 0;
    while (height) {
        uint32_t block = sort->stack[height - 1], which = sort->orders[block].next_successor++;
        uint32_t next = which < 2 ? flow->blocks.items[block].successors[which] : PTX_NONE;
        if (which == 2) sort->by_rank[count - ++sort->reached] = sort->stack[--height];
        if (next == PTX_NONE || sort->orders[next].rank != PTX_NONE) continue;
        sort->orders[next].rank = 0;
        sort->stack[height++] = next;
    }
    memmove(sort->by_rank, sort->by_rank + count - sort->reached, sort->reached * sizeof *sort->by_rank);
    for (uint32_t rank = 0; rank < sort->reached; rank++) sort->orders[sort->by_rank[rank]].rank = rank;
}

/* Joins edges in pairs, in new empty blocks, until each block has one forward edge and at most one back edge. The
 * array of blocks has room, so pointers into it stay good. */
static void join_edges(struct block_sort *sort) {
    struct flow *flow = sort->flow;
    for (uint32_t rank = 0; rank < sort->reached; rank++) {
        uint32_t *edge = flow->blocks.items[sort->by_rank[rank]].successors, target = *edge;
        if (target == PTX_NONE) continue;
        uint32_t **earlier = &sort->orders[target].edges_in[sort->orders[target].rank <= rank];
        if (*earlier) {
            **earlier = *edge = (uint32_t)flow->blocks.count;
            struct flow_block *join = &flow->blocks.items[flow->blocks.count++];
            *join = (struct flow_block){.successors = {target, PTX_NONE}};
            edge = join->successors;
        }
        *earlier = edge;
    }
}

/* In the order of rank, so a header's second predecessor is its latch. */
static void link_predecessors(struct block_sort *sort) {
    struct flow_block *blocks = sort->flow->blocks.items;
    for (size_t i = 0; i < sort->flow->blocks.count; i++)
        blocks[i].predecessors[0] = blocks[i].predecessors[1] = PTX_NONE;
    for (uint32_t rank = 0; rank < sort->reached; rank++)
        for (int i = 0; i < 2; i++) {
            uint32_t from = sort->by_rank[rank], to = blocks[from].successors[i];
            if (to == PTX_NONE) continue;
            blocks[to].predecessors[blocks[to].predecessors[0] != PTX_NONE] = from;
            blocks[to].is_header |= sort->orders[to].rank <= rank;
        }
}

/* Walks back from the latch. A path that leaves the loop around it, or precedes the header, is another way in. */
static reel_status mark_loop(struct block_sort *sort, uint32_t header) {
    struct block_order *orders = sort->orders, *own = &orders[header];
    own->outer_loop = own->loop;
    own->loop = header;
    own->loop_size = 1;
    own->depth = orders[own->outer_loop].depth + 1;
    if (own->depth > PTX_MAX_LOOP_DEPTH) return rl_flow_decline(sort->flow, "its loops nest too deeply to analyse");
    sort->stack[0] = rl_flow_latch(sort->flow, header);
    for (uint32_t height = 1; height;) {
        uint32_t block = sort->stack[--height];
        if (block == PTX_NONE || orders[block].loop == header) continue;
        if (orders[block].rank < own->rank || orders[block].loop != own->outer_loop)
            return rl_flow_decline(sort->flow, "it has a loop with several entries");
        orders[block].loop = header;
        own->loop_size++;
        for (int i = 0; i < 2; i++) sort->stack[height++] = sort->flow->blocks.items[block].predecessors[i];
    }
    return REEL_OK;
}

/* Each loop takes its whole run of places when its header comes. The entry stands for what is in no loop. */
static void place_blocks(struct block_sort *sort) {
    for (uint32_t rank = 0; rank < sort->reached; rank++) {
        struct block_order *own = &sort->orders[sort->by_rank[rank]];
        if (own->loop_size) {
            own->next_place = sort->orders[own->outer_loop].next_place;
            sort->orders[own->outer_loop].next_place += own->loop_size;
        }
        own->place = sort->orders[own->loop].next_place++;
    }
}

static reel_status move_blocks(struct block_sort *sort) {
    struct flow *flow = sort->flow;
    struct flow_block *sorted;
    TRY(NEW(sorted, sort->reached));
    for (uint32_t rank = 0; rank < sort->reached; rank++) {
        struct flow_block block = flow->blocks.items[sort->by_rank[rank]];
        for (int i = 0; i < 2; i++) {
            if (block.successors[i] != PTX_NONE) block.successors[i] = sort->orders[block.successors[i]].place;
            if (block.predecessors[i] != PTX_NONE) block.predecessors[i] = sort->orders[block.predecessors[i]].place;
        }
        sorted[sort->orders[sort->by_rank[rank]].place] = block;
    }
    free(flow->blocks.items);
    flow->blocks.items = sorted;
    flow->blocks.count = flow->blocks.capacity = sort->reached;
    return REEL_OK;
}

static void find_dominators_and_waits(struct flow *flow) {
    struct flow_block *blocks = flow->blocks.items;
    for (struct flow_block *block = blocks + 1; block < blocks + flow->blocks.count; block++) {
        uint32_t a = block->predecessors[0], b = block->predecessors[1];
        if (b == PTX_NONE || block->is_header) b = a;
        block->has_waited =
            (blocks[a].has_waited || blocks[a].ends_with_wait) && (blocks[b].has_waited || blocks[b].ends_with_wait);
        while (a != b)
            if (a > b)
                a = blocks[a].dominator;
            else
                b = blocks[b].dominator;
        block->dominator = a;
    }
}

static reel_status sort_blocks(struct block_sort *sort) {
    size_t most = 2 * sort->flow->blocks.count;
    TRY(RESERVE(sort->flow->blocks, most));
    TRY(NEW(sort->orders, most));
    TRY(NEW(sort->by_rank, most));
    TRY(NEW(sort->stack, most + 1));
    rank_blocks(sort);
    join_edges(sort);
    rank_blocks(sort);
    link_predecessors(sort);
    for (uint32_t rank = 0; rank < sort->reached; rank++)
        if (sort->flow->blocks.items[sort->by_rank[rank]].is_header) TRY(mark_loop(sort, sort->by_rank[rank]));
    place_blocks(sort);
    TRY(move_blocks(sort));
    find_dominators_and_waits(sort->flow);
    return REEL_OK;
}

reel_status rl_flow_sort_blocks(struct flow *flow) {
    struct block_sort sort = {.flow = flow};
    reel_status status = sort_blocks(&sort);
    free(sort.orders);
    free(sort.by_rank);
    free(sort.stack);
    return status;
}
