/* Each cut costs the device about 3 us, so the parts double in length. The device then never waits for a host that
 * prepares ops twice as fast as it runs them. The places are counted from the start, so that lists which begin alike
 * share their first parts. No cut may lengthen the longest path, as one between two branches would. */
#include "plan/cuts.h"

#include "plan/conflicts.h"
#include "plan/cost.h"

/* Preparing the ops of a shorter first part takes less time than its cut would cost. */
enum { FEWEST_FIRST_OPS = 16, FEWEST_LAST_OPS = 64 };

struct paths {
    double own;        /* the op's time */
    double up_to;      /* of the longest path that ends with it */
    double from;       /* of the longest that begins with it */
    double all_before; /* of the longest among the ops before it */
    double all_from;   /* of the longest among it and the later ones */
};

/* The ops of a body count with the op that holds them, and have no paths of their own. */
static double measure_forwards(const struct op *ops, const struct conflicts *conflicts, const struct traits *traits,
                               struct paths *paths) {
    struct policy policy = rl_default_policy(traits, 0);
    double longest = 0;
    for (size_t i = 0; i < conflicts->count; i = rl_op_after(ops, i)) {
        struct edge_list list = conflicts->before[i];
        double start = 0;
        for (uint32_t at = list.first; at < list.first + list.count; at++)
            start = MAX(start, paths[conflicts->edges.items[at]].up_to);
        double own = rl_cost(&ops[i], traits, &policy).time;
        paths[i] = (struct paths){own, start + own, .all_before = longest};
        longest = MAX(longest, start + own);
    }
    return longest;
}

static void measure_backwards(const struct conflicts *conflicts, struct paths *paths) {
    double longest = 0;
    for (size_t i = conflicts->count; i-- > 0;) {
        struct edge_list list = conflicts->before[i];
        paths[i].from += paths[i].own;
        paths[i].all_from = longest = MAX(longest, paths[i].from);
        for (uint32_t at = list.first; at < list.first + list.count; at++) {
            struct paths *earlier = &paths[conflicts->edges.items[at]];
            earlier->from = MAX(earlier->from, paths[i].from);
        }
    }
}

static reel_status find_from(const struct op *ops, const struct conflicts *conflicts, const struct traits *traits,
                             size_t first, size_t *out) {
    struct paths *paths;
    TRY(NEW(paths, conflicts->count));
    double longest = measure_forwards(ops, conflicts, traits, paths);
    measure_backwards(conflicts, paths);
    for (size_t i = 0; i + FEWEST_LAST_OPS <= conflicts->count && !*out; i = rl_op_after(ops, i))
        if (i >= first && paths[i].all_before + paths[i].all_from <= longest + traits->op_ns / 2.0) *out = i;
    free(paths);
    return REEL_OK;
}

reel_status rl_find_cut(const struct op *ops, size_t count, size_t before, const struct traits *traits, size_t *out) {
    size_t first = MAX(before, (size_t)FEWEST_FIRST_OPS);
    struct conflicts conflicts;
    *out = 0;
    if (before + count < FEWEST_OPS_TO_CUT || first + FEWEST_LAST_OPS > count) return REEL_OK;
    TRY(rl_conflicts_find(ops, count, &conflicts));
    reel_status status = find_from(ops, &conflicts, traits, first, out);
    rl_conflicts_free(&conflicts);
    return status;
}
