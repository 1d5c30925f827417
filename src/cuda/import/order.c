/* Reads a graph's edges, and sorts its nodes topologically by a depth-first search. */
#include "cuda/import/import.h"

/* The graph as the driver lists it. */
struct listing {
    CUgraphNode *nodes;
    size_t node_count;
    struct listed_edges edges;
    /* The edges into a node form a list. Both hold an edge's index plus 1, or 0 at the end. */
    uint32_t *first_edge, *next_edge;
    uint32_t *stack, *cursors, *places; /* for the search; a place is the node's new index plus 1 */
};

static uint32_t index_of(const struct given_graph *graph, CUgraphNode node) {
    return (uint32_t)rl_map_get(&graph->indices, (uintptr_t)node) - 1;
}

/* Each node goes behind its ancestors, so a graph that was captured keeps the order in which it was written. */
static void place_nodes(const struct given_graph *graph, struct listing *listing) {
    uint32_t placed = 0;
    memcpy(listing->cursors, listing->first_edge, listing->node_count * sizeof *listing->cursors);
    for (uint32_t start = 0; start < listing->node_count; start++) {
        listing->stack[0] = start;
        for (size_t height = !listing->places[start]; height;) {
            uint32_t node = listing->stack[height - 1], edge = listing->cursors[node];
            if (!edge) {
                listing->places[node] = ++placed;
                height--;
                continue;
            }
            listing->cursors[node] = listing->next_edge[edge - 1];
            uint32_t earlier = index_of(graph, listing->edges.from[edge - 1]);
            if (!listing->places[earlier] && height < listing->node_count) listing->stack[height++] = earlier;
        }
    }
}

static reel_status take_edges_into(struct given_graph *graph, const struct listing *listing, uint32_t listed) {
    static const CUgraphEdgeData ordinary;
    uint32_t to = listing->places[listed] - 1;
    graph->order.before[to].first = (uint32_t)graph->order.edges.count;
    for (uint32_t edge = listing->first_edge[listed]; edge; edge = listing->next_edge[edge - 1]) {
        uint32_t from = index_of(graph, listing->edges.from[edge - 1]);
        if (from >= to) return FAIL(REEL_INVALID, "the graph's edges form a cycle");
        graph->nodes[to].last_predecessor = MAX(graph->nodes[to].last_predecessor, from + 1);
        graph->nodes[from].first_successor = MIN(graph->nodes[from].first_successor, to);
        graph->nodes[to].predecessors++;
        graph->nodes[from].successors++;
        if (memcmp(&listing->edges.data[edge - 1], &ordinary, sizeof ordinary) != 0) {
            TRY(PUSH(graph->special_edges, (struct special_edge){from, to, listing->edges.data[edge - 1]}));
            continue;
        }
        TRY(PUSH(graph->order.edges, from));
        graph->order.before[to].count++;
    }
    return REEL_OK;
}

static reel_status sort_nodes(struct given_graph *graph, struct listing *listing) {
    size_t count = listing->node_count;
    TRY(NEW(listing->next_edge, listing->edges.count));
    TRY(NEW(listing->first_edge, 4 * count));
    listing->stack = listing->first_edge + count;
    listing->cursors = listing->stack + count;
    listing->places = listing->cursors + count;
    for (uint32_t i = 0; i < count; i++) TRY(rl_map_put(&graph->indices, (uintptr_t)listing->nodes[i], i + 1));
    for (size_t i = listing->edges.count; i-- > 0;) {
        uint32_t *first = &listing->first_edge[index_of(graph, listing->edges.to[i])];
        listing->next_edge[i] = *first;
        *first = (uint32_t)i + 1;
    }
    place_nodes(graph, listing);
    TRY(NEW(graph->nodes, count));
    TRY(NEW(graph->order.before, count));
    graph->count = graph->order.count = count;
    for (uint32_t i = 0; i < count; i++) {
        graph->nodes[listing->places[i] - 1] =
            (struct given_node){listing->nodes[i], .first_successor = (uint32_t)count};
        rl_map_find(&graph->indices, (uintptr_t)listing->nodes[i])->value = listing->places[i];
    }
    for (uint32_t i = 0; i < count; i++) TRY(take_edges_into(graph, listing, i));
    return REEL_OK;
}

reel_status rl_read_order(struct given_graph *graph) {
    struct listing listing = {0};
    reel_status status = rl_list_nodes(graph->graph, &listing.nodes, &listing.node_count);
    if (status == REEL_OK) status = rl_list_edges(graph->graph, &listing.edges);
    if (status == REEL_OK) status = sort_nodes(graph, &listing);
    free(listing.nodes);
    rl_listed_edges_free(&listing.edges);
    free(listing.first_edge);
    free(listing.next_edge);
    return status;
}
