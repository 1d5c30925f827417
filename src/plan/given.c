/* Both passes choose a part of the given order. For each op they go through its given ancestors from the latest back,
 * and draw an edge from each that it must follow and does not follow yet. So no edge is implied by the others. */
#include "plan/given.h"

/* Once so many pairs of ranges have been compared, any two ops count as conflicting, which is always right. */
enum { MOST_COMPARISONS = 1 << 26 };

/* A row of bits for each op, which says what it follows. */
struct ancestors {
    uint64_t *bits;
    size_t words; /* in a row */
};

struct order_chooser {
    const struct op *ops;
    struct ancestors given, chosen;
    size_t comparisons;
    /* For the edges of a plan; both NULL while the conflicts are found. */
    const struct conflicts *conflicts;
    const struct node *nodes;
};

static reel_status make_rows(size_t count, struct ancestors *out) {
    out->words = (count + 63) / 64;
    return NEW(out->bits, count * out->words);
}

static uint64_t *row_of(struct ancestors ancestors, size_t op) {
    return ancestors.bits + op * ancestors.words;
}

static void follow(struct ancestors ancestors, size_t op, size_t earlier) {
    uint64_t *row = row_of(ancestors, op);
    for (size_t word = 0; word <= earlier / 64; word++) row[word] |= row_of(ancestors, earlier)[word];
    row[earlier / 64] |= (uint64_t)1 << earlier % 64;
}

static bool may_conflict(struct order_chooser *chooser, const struct op *a, const struct op *b) {
    if ((a->flags | b->flags) & OP_BARRIER || chooser->comparisons > MOST_COMPARISONS) return true;
    chooser->comparisons += 1 + (size_t)a->range_count * b->range_count;
    for (const struct range *x = a->ranges; x < a->ranges + a->range_count; x++)
        for (const struct range *y = b->ranges; y < b->ranges + b->range_count; y++)
            if ((x->flags | y->flags) & RANGE_WRITE && rl_ranges_overlap(x, y)) return true;
    return false;
}

/* An op's edges stand in falling order. */
static bool has_edge(const struct conflicts *conflicts, size_t op, size_t earlier) {
    struct edge_list list = conflicts->before[op];
    for (uint32_t i = list.first; i < list.first + list.count && conflicts->edges.items[i] >= earlier; i++)
        if (conflicts->edges.items[i] == earlier) return true;
    return false;
}

static bool must_follow(struct order_chooser *chooser, size_t op, size_t earlier) {
    if (chooser->ops[op].kind == OP_EMPTY || chooser->ops[earlier].kind == OP_EMPTY) return false;
    if (!chooser->nodes) return may_conflict(chooser, &chooser->ops[earlier], &chooser->ops[op]);
    return chooser->nodes[op].lane == chooser->nodes[earlier].lane || has_edge(chooser->conflicts, op, earlier);
}

static reel_status choose_edges_of(struct order_chooser *chooser, size_t op, struct conflicts *out) {
    const uint64_t *given = row_of(chooser->given, op), *chosen = row_of(chooser->chosen, op);
    out->before[op].first = (uint32_t)out->edges.count;
    for (size_t word = op / 64 + 1; word-- > 0;)
        for (uint64_t left = given[word]; (left &= ~chosen[word]);) {
            size_t bit = 63 - (size_t)__builtin_clzll(left), earlier = 64 * word + bit;
            left ^= (uint64_t)1 << bit;
            if (!must_follow(chooser, op, earlier)) continue;
            TRY(PUSH(out->edges, (uint32_t)earlier));
            out->before[op].count++;
            follow(chooser->chosen, op, earlier);
        }
    return REEL_OK;
}

static reel_status choose_all(struct order_chooser *chooser, const struct conflicts *given, struct conflicts *out) {
    TRY(make_rows(given->count, &chooser->given));
    TRY(make_rows(given->count, &chooser->chosen));
    for (size_t op = 0; op < given->count; op++) {
        struct edge_list list = given->before[op];
        for (uint32_t i = list.first; i < list.first + list.count; i++)
            follow(chooser->given, op, given->edges.items[i]);
        TRY(choose_edges_of(chooser, op, out));
    }
    return REEL_OK;
}

static reel_status keep_all(const struct conflicts *given, struct conflicts *out) {
    memcpy(out->before, given->before, given->count * sizeof *out->before);
    for (size_t i = 0; i < given->edges.count; i++) TRY(PUSH(out->edges, given->edges.items[i]));
    return REEL_OK;
}

static reel_status choose(struct order_chooser chooser, const struct conflicts *given, const struct policy *policy,
                          struct conflicts *out) {
    *out = (struct conflicts){.count = given->count};
    reel_status status = NEW(out->before, given->count);
    if (status == REEL_OK)
        status = rl_may_reorder(given->count, policy) ? choose_all(&chooser, given, out) : keep_all(given, out);
    free(chooser.given.bits);
    free(chooser.chosen.bits);
    if (status != REEL_OK) rl_conflicts_free(out);
    return status;
}

reel_status rl_given_conflicts(const struct op *ops, const struct conflicts *given, const struct policy *policy,
                               struct conflicts *out) {
    return choose((struct order_chooser){.ops = ops}, given, policy, out);
}

reel_status rl_draw_given_edges(const struct op *ops, const struct conflicts *given, const struct conflicts *conflicts,
                                struct plan *plan) {
    struct conflicts drawn;
    TRY(choose((struct order_chooser){ops, .conflicts = conflicts, .nodes = plan->nodes}, given, &plan->policy,
               &drawn));
    for (size_t i = 0; i < drawn.count; i++) {
        plan->nodes[i].first_edge = drawn.before[i].first;
        plan->nodes[i].edge_count = drawn.before[i].count;
    }
    plan->edges = drawn.edges.items;
    free(drawn.before);
    return REEL_OK;
}
