/* The lanes are chosen by hand, in the catalog. The events between them follow from what the ops read and write. */
#include "forks.h"

/* For each lane, one more than the index of its latest op that has finished when some op has. */
struct clock {
    size_t passed[MOST_LANES];
};

static bool arguments_conflict(const struct argument *a, const struct argument *b) {
    bool overlap = a->region.offset < b->region.offset + b->region.count &&
                   b->region.offset < a->region.offset + a->region.count; /* a value's region is empty */
    return overlap && (a->kind != ARGUMENT_IN || b->kind != ARGUMENT_IN);
}

static bool ops_conflict(const struct op *a, const struct op *b) {
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        for (size_t j = 0; j < MOST_ARGUMENTS; j++)
            if (arguments_conflict(&a->arguments[i], &b->arguments[j])) return true;
    return false;
}

static void catch_up(struct clock *clock, const struct clock *other) {
    for (size_t lane = 0; lane < MOST_LANES; lane++)
        if (other->passed[lane] > clock->passed[lane]) clock->passed[lane] = other->passed[lane];
}

const struct predecessors *find_predecessors(const struct workload *workload, bool forked) {
    struct predecessors *all = allocate(workload->count * sizeof *all);
    struct clock *clocks = allocate(workload->count * sizeof *clocks);
    const struct op *ops = workload->ops;
    for (size_t op = 0; op < workload->count; op++) {
        int lane = forked ? ops[op].lane : 0;
        for (size_t earlier = op; earlier-- > 0;) {
            int its_lane = forked ? ops[earlier].lane : 0;
            if (earlier < clocks[op].passed[its_lane]) continue;
            if (its_lane != lane && !ops_conflict(&ops[op], &ops[earlier])) continue;
            all[op].ops[all[op].count++] = earlier;
            all[op].crosses_lanes |= its_lane != lane;
            catch_up(&clocks[op], &clocks[earlier]);
        }
        clocks[op].passed[lane] = op + 1;
    }
    return all;
}
