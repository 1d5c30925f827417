/* Assigns ops to lanes by taking the graph apart. A lane is a line of ops that run one after another, as on a stream.
 *
 * If a set of ops falls into independent groups, each group is kept whole, so that two chains never share a lane by
 * turns. If it is connected, it is cut at the ops that every path passes through, and each section between them is
 * assigned by itself. What is neither goes to a list scheduler. A lane is opened only if it saves more than it costs.
 */
#include "plan/lanes.h"

#include "plan/cost.h"

#define NONE UINT32_MAX

/* What is known of an op, within the set being looked at. */
struct item {
    struct cost cost;
    uint32_t set;             /* the number of the last set that it was in */
    uint32_t parent;          /* toward the root of its group */
    uint32_t first_successor; /* in the order written */
    uint32_t critical;        /* its successor on the longest path that begins with it */
    double weight, finish;    /* of its group, or of that path; when it is expected to end */
    uint8_t lane;
};

/* An op in a list. A set is a stretch of the list, in the order written. */
struct member {
    uint32_t op, group;
    double weight; /* of its group */
    bool cut;
};

struct scheduler {
    const struct op *ops;
    const struct conflicts *conflicts;
    const struct traits *traits;
    const struct policy *policy;
    struct item *items;
    struct member *members;
    uint32_t sets;
};

struct set {
    struct member *members;
    size_t count;
};

struct lanes {
    size_t first, count;
};

static void assign(struct scheduler *scheduler, struct set set, struct lanes lanes, uint32_t depth);

/* Runs the statement for each op of the current set that `op` must follow. */
#define FOR_EACH(earlier, scheduler, op)                                                                               \
    for (uint32_t at = (scheduler)->conflicts->before[op].first, stop = at + (scheduler)->conflicts->before[op].count, \
                  earlier; /* NOLINT(bugprone-macro-parentheses) */                                                    \
         at < stop; at++)                                                                                              \
        if ((earlier) = (scheduler)->conflicts->edges.items[at], (scheduler)->items[earlier].set == (scheduler)->sets)

static struct cost enter_set(struct scheduler *scheduler, struct set set) {
    struct cost total = {0};
    bool begins_graph = false;
    scheduler->sets++;
    for (size_t i = 0; i < set.count; i++) {
        struct item *item = &scheduler->items[set.members[i].op];
        item->set = scheduler->sets;
        total.time += item->cost.time;
        total.busy += item->cost.busy;
        total.interference = MAX(total.interference, item->cost.interference);
        begins_graph |= set.members[i].op == 0;
    }
    if (begins_graph) total.interference += scheduler->traits->roots_ns;
    return total;
}

/* `longest` is what no number of lanes can shorten. */
static size_t lanes_worth_opening(const struct scheduler *scheduler, struct cost total, double longest, size_t most) {
    size_t best = 1;
    double best_time = total.time;
    for (size_t count = 2; count <= most; count++) {
        double even = total.busy + (total.time - total.busy) / (double)count;
        double time = MAX(even, longest) + total.interference + (double)(count - 1) * scheduler->traits->lane_ns;
        if (time >= best_time) continue;
        best = count;
        best_time = time;
    }
    return best;
}

/* ---- Independent groups ---- */

static uint32_t root_of(struct item *items, uint32_t op) {
    while (items[op].parent != op) op = items[op].parent = items[items[op].parent].parent;
    return op;
}

static int heaviest_first(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    if (a->weight != b->weight) return a->weight < b->weight ? 1 : -1;
    if (a->group != b->group) return a->group < b->group ? -1 : 1;
    return a->op < b->op ? -1 : 1;
}

/* Returns how many groups there are. If several, the members are sorted by group. */
static size_t find_groups(struct scheduler *scheduler, struct set set) {
    struct item *items = scheduler->items;
    size_t groups = set.count;
    for (size_t i = 0; i < set.count; i++) {
        uint32_t op = set.members[i].op;
        items[op].parent = op;
        items[op].weight = items[op].cost.time;
        FOR_EACH (earlier, scheduler, op) {
            uint32_t a = root_of(items, op), b = root_of(items, earlier);
            if (a == b) continue;
            items[MAX(a, b)].parent = MIN(a, b);
            items[MIN(a, b)].weight += items[MAX(a, b)].weight;
            groups--;
        }
    }
    if (groups == 1) return 1;
    for (struct member *member = set.members; member < set.members + set.count; member++) {
        member->group = root_of(items, member->op);
        member->weight = items[member->group].weight;
    }
    qsort(set.members, set.count, sizeof *set.members, heaviest_first);
    return groups;
}

static size_t lightest(const double *loads, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (loads[i] < loads[best]) best = i;
    return best;
}

/* Each group goes to the lightest bin. A bin is one lane, or several for a group with that share of the work. */
static void assign_groups(struct scheduler *scheduler, struct set set, struct cost total, size_t groups,
                          struct lanes lanes, uint32_t depth) {
    size_t bins = lanes_worth_opening(scheduler, total, set.members[0].weight, MIN(groups, lanes.count));
    size_t spare = lanes.count - bins, next_lane = lanes.first;
    struct lanes lanes_of[MAX_LANES] = {{0}};
    double loads[MAX_LANES] = {0};
    for (size_t begin = 0, end = 0; begin < set.count; begin = end) {
        const struct member first = set.members[begin];
        while (end < set.count && set.members[end].group == first.group) end++;
        size_t bin = lightest(loads, bins);
        if (lanes_of[bin].count == 0) {
            size_t share = (size_t)((double)lanes.count * first.weight / total.time);
            size_t extra = share > 1 ? MIN(share - 1, spare) : 0;
            lanes_of[bin] = (struct lanes){next_lane, 1 + extra};
            next_lane += 1 + extra;
            spare -= extra;
        }
        loads[bin] += first.weight;
        assign(scheduler, (struct set){set.members + begin, end - begin}, lanes_of[bin], depth + 1);
    }
}

/* ---- Sections in series ---- */

/* An op is a cut if every path passes through it. That is so if no edge can lead past it: each earlier op has its first
 * successor at or before the op, and each later op has its last predecessor at or after it. */
static bool find_cuts(struct scheduler *scheduler, struct set set) {
    struct item *items = scheduler->items;
    for (size_t i = 0; i < set.count; i++) items[set.members[i].op].first_successor = NONE;
    uint32_t lowest_reach = NONE, highest_reach = 0;
    for (size_t i = set.count; i-- > 0;) {
        uint32_t op = set.members[i].op, after_last_predecessor = 0;
        set.members[i].cut = lowest_reach > op;
        FOR_EACH (earlier, scheduler, op) {
            items[earlier].first_successor = op;
            after_last_predecessor = MAX(after_last_predecessor, earlier + 1);
        }
        lowest_reach = MIN(lowest_reach, after_last_predecessor);
    }
    bool any = false;
    for (struct member *member = set.members; member < set.members + set.count; member++) {
        member->cut &= highest_reach <= member->op;
        any |= member->cut;
        highest_reach = MAX(highest_reach, items[member->op].first_successor);
    }
    return any;
}

static void assign_sections(struct scheduler *scheduler, struct set set, struct lanes lanes, uint32_t depth) {
    for (size_t begin = 0, end = 0; begin < set.count; begin = ++end) {
        while (end < set.count && !set.members[end].cut) end++;
        if (end < set.count) scheduler->items[set.members[end].op].lane = (uint8_t)lanes.first;
        if (end > begin) assign(scheduler, (struct set){set.members + begin, end - begin}, lanes, depth + 1);
    }
}

/* ---- Anything else ---- */

/* Finds each op's critical successor. Returns the longest path of all. */
static double find_critical_successors(struct scheduler *scheduler, struct set set) {
    struct item *items = scheduler->items;
    double longest = 0;
    for (size_t i = 0; i < set.count; i++) {
        items[set.members[i].op].critical = NONE;
        items[set.members[i].op].weight = 0;
    }
    for (size_t i = set.count; i-- > 0;) {
        uint32_t op = set.members[i].op;
        items[op].weight += items[op].cost.time;
        longest = MAX(longest, items[op].weight);
        FOR_EACH (earlier, scheduler, op) {
            if (items[op].weight < items[earlier].weight) continue;
            items[earlier].weight = items[op].weight;
            items[earlier].critical = op;
        }
    }
    return longest;
}

static double start_in_lane(const struct scheduler *scheduler, uint32_t op, size_t lane, uint32_t tail) {
    const struct item *items = scheduler->items;
    double start = tail == NONE ? 0 : items[tail].finish;
    FOR_EACH (earlier, scheduler, op) {
        start = MAX(start, items[earlier].finish + (items[earlier].lane == lane ? 0 : scheduler->traits->lane_ns));
    }
    return start;
}

/* An op goes to the lane where it can start first. A lane is best used by the critical successor of its last op, so
 * any other op pays for taking it. */
static void schedule(struct scheduler *scheduler, struct set set, struct cost total, struct lanes lanes) {
    struct item *items = scheduler->items;
    size_t count = lanes_worth_opening(scheduler, total, find_critical_successors(scheduler, set), lanes.count);
    uint32_t tails[MAX_LANES];
    for (size_t i = 0; i < MAX_LANES; i++) tails[i] = NONE;
    for (size_t i = 0; i < set.count; i++) {
        uint32_t op = set.members[i].op;
        size_t best = 0;
        double best_start = 0, best_score = 0;
        for (size_t lane = 0; lane < count; lane++) {
            uint32_t critical = tails[lane] == NONE ? NONE : items[tails[lane]].critical;
            double start = start_in_lane(scheduler, op, lanes.first + lane, tails[lane]), score = start;
            if (critical != op) score += scheduler->traits->lane_ns;
            if (critical != NONE && critical > op) score += items[op].cost.time;
            if (lane > 0 && score >= best_score) continue;
            best = lane;
            best_start = start;
            best_score = score;
        }
        items[op].lane = (uint8_t)(lanes.first + best);
        items[op].finish = best_start + items[op].cost.time;
        tails[best] = op;
    }
}

static void assign(struct scheduler *scheduler, struct set set, struct lanes lanes, uint32_t depth) {
    if (lanes.count == 1 || set.count == 1) {
        for (size_t i = 0; i < set.count; i++) scheduler->items[set.members[i].op].lane = (uint8_t)lanes.first;
        return;
    }
    struct cost total = enter_set(scheduler, set);
    bool may_split = depth < scheduler->policy->split_depth;
    size_t groups = may_split ? find_groups(scheduler, set) : 1;
    if (groups > 1)
        assign_groups(scheduler, set, total, groups, lanes, depth);
    else if (may_split && find_cuts(scheduler, set))
        assign_sections(scheduler, set, lanes, depth);
    else
        schedule(scheduler, set, total, lanes);
}

/* For the ops from `begin` to `end` that lie in no deeper body. */
static void assign_body(struct scheduler *scheduler, size_t begin, size_t end, struct plan *plan) {
    struct set set = {scheduler->members, 0};
    for (size_t i = begin; i < end; i = rl_op_after(scheduler->ops, i)) {
        scheduler->items[i].cost = rl_cost(&scheduler->ops[i], scheduler->traits, scheduler->policy);
        set.members[set.count++] = (struct member){.op = (uint32_t)i};
    }
    if (set.count) assign(scheduler, set, (struct lanes){0, scheduler->policy->lanes}, 0);
    uint8_t numbers[MAX_LANES] = {0}, used = 0; /* from 1, in the order of first use */
    for (size_t i = begin; i < end; i = rl_op_after(scheduler->ops, i)) {
        uint8_t *number = &numbers[scheduler->items[i].lane];
        if (!*number) *number = ++used;
        plan->nodes[i].lane = (uint8_t)(*number - 1);
    }
    plan->lanes = MAX(plan->lanes, used);
}

static reel_status assign_all(struct scheduler *scheduler, struct plan *plan) {
    TRY(NEW(scheduler->items, plan->count));
    TRY(NEW(scheduler->members, plan->count));
    assign_body(scheduler, 0, plan->count, plan);
    for (size_t i = 0; i < plan->count; i++)
        if (rl_op_has_own_graph(&scheduler->ops[i]))
            assign_body(scheduler, i + 1, rl_op_after(scheduler->ops, i), plan);
    return REEL_OK;
}

reel_status rl_assign_lanes(const struct op *ops, const struct conflicts *conflicts, const struct traits *traits,
                            struct plan *plan) {
    struct scheduler scheduler = {.ops = ops, .conflicts = conflicts, .traits = traits, .policy = &plan->policy};
    reel_status status = assign_all(&scheduler, plan);
    free(scheduler.items);
    free(scheduler.members);
    return status;
}
