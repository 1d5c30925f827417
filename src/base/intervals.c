/* The intervals form a treap: a search tree by their beginnings that is also a heap by a hash of their addresses. The
 * hash stands in for a random priority, which keeps the tree shallow in whatever order they are inserted. */
#include "base/intervals.h"

#include "base/hash.h"

static uint64_t priority_of(const struct interval *interval) {
    return rl_mix(rl_mix(0, (uintptr_t)interval), 0);
}

static bool precedes(const struct interval *a, const struct interval *b) {
    return a->begin != b->begin ? a->begin < b->begin : (uintptr_t)a < (uintptr_t)b;
}

static uint64_t last_end_of(const struct interval *tree) {
    return tree ? tree->last_end : 0;
}

/* Brings a node up to date after its children have changed. */
static struct interval *updated(struct interval *node) {
    uint64_t below = MAX(last_end_of(node->left), last_end_of(node->right));
    node->last_end = MAX(node->end, below);
    return node;
}

/* Everything in `left` precedes everything in `right`. */
static struct interval *join(struct interval *left, struct interval *right) {
    if (!left || !right) return left ? left : right;
    if (priority_of(left) > priority_of(right)) {
        left->right = join(left->right, right);
        return updated(left);
    }
    right->left = join(left, right->left);
    return updated(right);
}

static void split(struct interval *tree, const struct interval *at, struct interval **before, struct interval **after) {
    if (!tree) {
        *before = *after = NULL;
    } else if (precedes(tree, at)) {
        split(tree->right, at, &tree->right, after);
        *before = updated(tree);
    } else {
        split(tree->left, at, before, &tree->left);
        *after = updated(tree);
    }
}

static struct interval **side_for(struct interval *tree, const struct interval *interval) {
    return precedes(interval, tree) ? &tree->left : &tree->right;
}

static struct interval *with(struct interval *tree, struct interval *interval) {
    if (!tree || priority_of(interval) > priority_of(tree)) {
        split(tree, interval, &interval->left, &interval->right);
        return updated(interval);
    }
    struct interval **side = side_for(tree, interval);
    *side = with(*side, interval);
    tree->last_end = MAX(tree->last_end, interval->end);
    return tree;
}

static struct interval *without(struct interval *tree, const struct interval *interval) {
    if (tree == interval) return join(tree->left, tree->right);
    struct interval **side = side_for(tree, interval);
    *side = without(*side, interval);
    return tree->last_end == interval->end ? updated(tree) : tree;
}

void rl_intervals_insert(struct intervals *map, struct interval *interval, uint64_t begin, uint64_t end) {
    interval->begin = begin;
    interval->end = end;
    map->root = with(map->root, interval);
}

void rl_intervals_remove(struct intervals *map, struct interval *interval) {
    map->root = without(map->root, interval);
}

/* The first interval that ends after `begin` either overlaps or begins too late, as all after it then do. */
struct interval *rl_intervals_first(const struct intervals *map, uint64_t begin, uint64_t end) {
    struct interval *node = map->root;
    while (last_end_of(node) > begin) {
        if (last_end_of(node->left) > begin)
            node = node->left;
        else if (node->end > begin)
            return node->begin < end ? node : NULL;
        else
            node = node->right;
    }
    return NULL;
}

static struct interval *last_to_end(struct interval *tree) {
    while (tree->end != tree->last_end)
        tree = tree->left && tree->left->last_end == tree->last_end ? tree->left : tree->right;
    return tree;
}

struct interval *rl_intervals_furthest(const struct intervals *map, uint64_t limit) {
    struct interval *best = NULL,
                    *best_tree = NULL; /* those that begin before the limit are nodes and their left trees */
    for (struct interval *node = map->root; node; node = node->begin < limit ? node->right : node->left) {
        if (node->begin >= limit) continue;
        if (!best || node->end > best->end) best = node;
        if (last_end_of(node->left) > last_end_of(best_tree)) best_tree = node->left;
    }
    return best && last_end_of(best_tree) > best->end ? last_to_end(best_tree) : best;
}
