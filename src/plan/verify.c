/* Once a lane is known to be in order, a node that follows one of its nodes follows all the earlier ones too. So for
 * each op and each lane, it is enough to find the latest op of the lane that conflicts, and to look for a path from
 * that one. Throughout, an op's number is its index plus 1, and 0 stands for none. */
#include "plan/verify.h"

#include "base/intervals.h"

struct verifier {
    const struct op *ops;
    const struct plan *plan;
    uint32_t *reach;  /* for each node and lane, the number of the latest node that it follows or is */
    uint32_t *bodies; /* for each op that has been met, the number of the first op of its body */
};

static reel_status fail_pair(const struct verifier *verifier, size_t later, const char *relation, size_t earlier,
                             const char *reason) {
    return FAIL(REEL_CHECK_FAILED, "the plan is wrong: op %zu (%.128s) %s op %zu (%.128s), %s", later + 1,
                rl_op_name(&verifier->ops[later]), relation, earlier + 1, rl_op_name(&verifier->ops[earlier]), reason);
}

static reel_status fail_one(const struct verifier *verifier, size_t index, const char *fault) {
    return FAIL(REEL_CHECK_FAILED, "the plan is wrong: op %zu (%.128s) %s", index + 1,
                rl_op_name(&verifier->ops[index]), fault);
}

/* ---- Edges, lanes and barriers ---- */

static uint32_t *reach_of(const struct verifier *verifier, size_t index) {
    return verifier->reach + index * verifier->plan->lanes;
}

static reel_status check_path(const struct verifier *verifier, uint32_t number, size_t later, const char *reason) {
    if (!number || reach_of(verifier, later)[verifier->plan->nodes[number - 1].lane] >= number) return REEL_OK;
    return fail_pair(verifier, later, "does not wait for", number - 1, reason);
}

static reel_status trace_edges(const struct verifier *verifier, size_t index) {
    const struct plan *plan = verifier->plan;
    const struct node *node = &plan->nodes[index];
    uint32_t *reach = reach_of(verifier, index);
    for (uint32_t i = 0; i < node->edge_count; i++) {
        uint32_t from = plan->edges[node->first_edge + i];
        if (from >= plan->count) return fail_one(verifier, index, "has an edge from no op");
        if (from >= index) return fail_pair(verifier, index, "has an edge from", from, "which is not earlier");
        if (verifier->bodies[from] != verifier->bodies[index])
            return fail_pair(verifier, index, "has an edge from", from, "which is in another body");
        for (size_t lane = 0; lane < plan->lanes; lane++)
            reach[lane] = MAX(reach[lane], reach_of(verifier, from)[lane]);
    }
    return REEL_OK;
}

static bool holds_barrier(const struct op *op) {
    for (const struct op *part = op; part <= op + op->inner; part++)
        if (part->flags & OP_BARRIER) return true;
    return false;
}

/* Fills in the reach of the body's nodes. */
static reel_status check_edges(const struct verifier *verifier, size_t begin, size_t end) {
    static const char past_barrier[] = "but no op may move past a barrier";
    uint32_t tails[MAX_LANES] = {0}, last_barrier = 0;
    for (size_t i = begin; i < end; i = rl_op_after(verifier->ops, i)) {
        uint8_t lane = verifier->plan->nodes[i].lane;
        if (lane >= verifier->plan->lanes) return fail_one(verifier, i, "is in a lane that the plan does not have");
        verifier->bodies[i] = (uint32_t)begin + 1;
        TRY(trace_edges(verifier, i));
        TRY(check_path(verifier, tails[lane], i, "which is before it in its lane"));
        TRY(check_path(verifier, last_barrier, i, past_barrier));
        if (holds_barrier(&verifier->ops[i])) {
            for (size_t other = 0; other < verifier->plan->lanes; other++)
                TRY(check_path(verifier, tails[other], i, past_barrier));
            last_barrier = (uint32_t)i + 1;
        }
        tails[lane] = reach_of(verifier, i)[lane] = (uint32_t)i + 1;
    }
    return REEL_OK;
}

/* ---- Ranges ---- */

/* A range of an op or of its body. The points are the distinct addresses at which the accesses of a body begin. */
struct access {
    const struct range *range;
    uint32_t op;
    uint32_t from, to; /* the points that it covers. The first is its own */
};

/* Two accesses overlap if one covers the point at which the other begins. So two segment trees over the points find
 * the latest op that overlaps an access. Cell n has the children 2n and 2n + 1, and the leaves come last. */
struct cell {
    uint32_t covering;  /* the latest op with an access that covers all the points below this cell */
    uint32_t beginning; /* the latest op with an access that begins at one of them */
};

struct accesses {
    ARRAY(struct access) list; /* in the order of the ops */
    uintptr_t *points;
    size_t point_count;
    struct cell *reads, *writes;
};

static void note_access(struct cell *tree, size_t points, const struct access *access) {
    uint32_t number = access->op + 1;
    for (size_t at = points + access->from; at > 0; at /= 2) tree[at].beginning = number;
    for (size_t low = points + access->from, high = points + access->to; low < high; low /= 2, high /= 2) {
        if (low % 2) tree[low++].covering = number;
        if (high % 2) tree[--high].covering = number;
    }
}

static uint32_t later_of(uint32_t a, uint32_t b) {
    return MAX(a, b);
}

static uint32_t latest_overlap(const struct cell *tree, size_t points, const struct access *access) {
    uint32_t latest = 0;
    for (size_t at = points + access->from; at > 0; at /= 2) latest = later_of(latest, tree[at].covering);
    for (size_t low = points + access->from, high = points + access->to; low < high; low /= 2, high /= 2) {
        if (low % 2) latest = later_of(latest, tree[low++].beginning);
        if (high % 2) latest = later_of(latest, tree[--high].beginning);
    }
    return latest;
}

static reel_status list_accesses(const struct op *ops, size_t begin, size_t end, struct accesses *out) {
    for (size_t i = begin; i < end; i = rl_op_after(ops, i))
        for (const struct op *part = &ops[i]; part <= &ops[i] + ops[i].inner; part++)
            for (uint32_t j = 0; j < part->range_count; j++)
                if (part->ranges[j].size)
                    TRY(PUSH(out->list, (struct access){.range = &part->ranges[j], .op = (uint32_t)i}));
    return REEL_OK;
}

static int ascending(const void *left, const void *right) {
    uintptr_t a = *(const uintptr_t *)left, b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

static uint32_t points_below(const struct accesses *accesses, uintptr_t address) {
    size_t low = 0, high = accesses->point_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (accesses->points[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

static reel_status find_points(struct accesses *accesses) {
    struct access *list = accesses->list.items;
    size_t count = accesses->list.count;
    TRY(NEW(accesses->points, count));
    uintptr_t *points = accesses->points;
    for (size_t i = 0; i < count; i++) points[i] = list[i].range->address;
    qsort(points, count, sizeof *points, ascending);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || points[i] != points[i - 1]) points[accesses->point_count++] = points[i];
    for (size_t i = 0; i < count; i++) {
        list[i].from = points_below(accesses, list[i].range->address);
        list[i].to = points_below(accesses, list[i].range->address + list[i].range->size);
    }
    return REEL_OK;
}

/* Checks the ops of the other lanes against those of this one, whose own order is checked already. */
static reel_status check_against_lane(const struct verifier *verifier, const struct accesses *accesses, size_t lane) {
    size_t points = accesses->point_count;
    memset(accesses->reads, 0, 2 * points * sizeof *accesses->reads);
    memset(accesses->writes, 0, 2 * points * sizeof *accesses->writes);
    for (size_t i = 0; i < accesses->list.count; i++) {
        const struct access *access = &accesses->list.items[i];
        bool writes = access->range->flags & RANGE_WRITE;
        if (verifier->plan->nodes[access->op].lane == lane) {
            note_access(writes ? accesses->writes : accesses->reads, points, access);
            continue;
        }
        TRY(check_path(verifier, latest_overlap(accesses->writes, points, access), access->op,
                       writes ? "which writes bytes that it writes" : "which writes bytes that it reads"));
        if (writes)
            TRY(check_path(verifier, latest_overlap(accesses->reads, points, access), access->op,
                           "which reads bytes that it writes"));
    }
    return REEL_OK;
}

static reel_status check_accesses(const struct verifier *verifier, struct accesses *accesses) {
    TRY(find_points(accesses));
    TRY(NEW(accesses->reads, 2 * accesses->point_count));
    TRY(NEW(accesses->writes, 2 * accesses->point_count));
    for (size_t lane = 0; lane < verifier->plan->lanes; lane++) TRY(check_against_lane(verifier, accesses, lane));
    return REEL_OK;
}

static reel_status check_body(const struct verifier *verifier, size_t begin, size_t end) {
    TRY(check_edges(verifier, begin, end));
    struct accesses accesses = {0};
    reel_status status = list_accesses(verifier->ops, begin, end, &accesses);
    if (status == REEL_OK) status = check_accesses(verifier, &accesses);
    free(accesses.list.items);
    free(accesses.points);
    free(accesses.reads);
    free(accesses.writes);
    return status;
}

/* ---- Early start ---- */

static bool is_ordinary_kernel(const struct op *op) {
    return op->kind == OP_KERNEL && !(op->shape.flags & REEL_LAUNCH_COOPERATIVE) && !op->shape.cluster[0];
}

static bool may_precede_early_kernel(const struct op *op) {
    return rl_op_is_library_call(op) || (op->kind == OP_KERNEL && !(op->shape.flags & REEL_LAUNCH_COOPERATIVE));
}

static reel_status check_early_copy(const struct verifier *verifier, size_t index) {
    const struct op *op = &verifier->ops[index];
    if (!verifier->plan->policy.early_start)
        return fail_one(verifier, index, "takes part in an early start, which is switched off");
    if (!is_ordinary_kernel(op))
        return fail_one(verifier, index, "takes part in an early start, but is not an ordinary kernel");
    if (op->flags & OP_MAY_SIGNAL) return fail_one(verifier, index, "takes part in an early start, but may signal");
    if (rl_starts_early_as_is(op) && verifier->plan->nodes[index].trigger == TRIGGER_AT_END) return REEL_OK;
    if (op->kernel->declined) return fail_one(verifier, index, "takes part in an early start, but has no early copy");
    if (rl_block_threads(&op->shape) > op->kernel->early_block_threads)
        return fail_one(verifier, index, "takes part in an early start, but its block is too large for its early copy");
    return REEL_OK;
}

/* A kernel that feeds an early one counts even if it triggers at its end, since a new shape may move its trigger. */
static bool may_run_early_copy(const struct verifier *verifier, size_t index) {
    const struct node *node = &verifier->plan->nodes[index];
    return node->early || node->trigger != TRIGGER_AT_END ||
           (node->feeds_early && verifier->ops[index].kind == OP_KERNEL);
}

static reel_status check_early_start(const struct verifier *verifier, size_t index) {
    const struct node *node = &verifier->plan->nodes[index];
    if (may_run_early_copy(verifier, index)) TRY(check_early_copy(verifier, index));
    if (node->trigger != TRIGGER_AT_END && !node->feeds_early)
        return fail_one(verifier, index, "triggers, but feeds no early kernel");
    if (node->keeps_wait && !(verifier->ops[index].flags & OP_HARMLESS_PROLOGUE))
        return fail_one(verifier, index,
                        "keeps its own wait, but what it does before that is not known to be harmless");
    if (node->early && !node->edge_count) return fail_one(verifier, index, "starts early, but waits for nothing");
    for (uint32_t i = 0; node->early && i < node->edge_count; i++) {
        uint32_t from = verifier->plan->edges[node->first_edge + i];
        if (!may_precede_early_kernel(&verifier->ops[from]))
            return fail_pair(verifier, index, "starts early behind", from, "which is not an ordinary kernel");
        if (verifier->ops[from].flags & OP_MAY_SIGNAL)
            return fail_pair(verifier, index, "starts early behind", from, "which may signal");
    }
    return REEL_OK;
}

struct constant_write {
    struct interval interval;
    size_t op;
};

static bool is_constant(const struct range *range, uint8_t flag) {
    return range->size && (range->flags & RANGE_CONSTANT) && (range->flags & flag);
}

/* Returns how many there are. With `writes`, which has room for them, it also puts them in the map. */
static size_t find_constant_writes(const struct verifier *verifier, struct constant_write *writes,
                                   struct intervals *map) {
    size_t count = 0;
    for (size_t i = 0; i < verifier->plan->count; i++)
        for (uint32_t j = 0; j < verifier->ops[i].range_count; j++) {
            const struct range *range = &verifier->ops[i].ranges[j];
            if (!is_constant(range, RANGE_WRITE)) continue;
            if (writes) {
                writes[count].op = i;
                rl_intervals_insert(map, &writes[count].interval, range->address, range->address + range->size);
            }
            count++;
        }
    return count;
}

/* The assembler lifts an early copy's loads of its module's constants above the wait. */
static reel_status check_constant_reads(const struct verifier *verifier, const struct intervals *written) {
    for (size_t i = 0; i < verifier->plan->count; i++)
        for (uint32_t j = 0; may_run_early_copy(verifier, i) && j < verifier->ops[i].range_count; j++) {
            const struct range *range = &verifier->ops[i].ranges[j];
            if (!is_constant(range, RANGE_HIDDEN)) continue;
            struct interval *found = rl_intervals_first(written, range->address, range->address + range->size);
            if (found)
                return fail_pair(verifier, i, "takes part in an early start, but reads constants from",
                                 CONTAINER_OF(found, struct constant_write, interval)->op, "which writes them");
        }
    return REEL_OK;
}

static reel_status check_constants(const struct verifier *verifier) {
    struct intervals written = {0};
    struct constant_write *writes;
    TRY(NEW(writes, find_constant_writes(verifier, NULL, NULL)));
    find_constant_writes(verifier, writes, &written);
    reel_status status = check_constant_reads(verifier, &written);
    free(writes);
    return status;
}

/* ---- Given order ---- */

/* Each search marks the ancestors of one op with that op's number. */
struct ancestry {
    uint32_t *given, *planned, *stack;
};

static void mark_ancestors(const struct verifier *verifier, const struct conflicts *given, uint32_t op,
                           const struct ancestry *ancestry) {
    uint32_t *marks = given ? ancestry->given : ancestry->planned;
    ancestry->stack[0] = op;
    for (size_t height = 1; height;) {
        uint32_t at = ancestry->stack[--height];
        const struct node *node = &verifier->plan->nodes[at];
        struct edge_list list = given ? given->before[at] : (struct edge_list){node->first_edge, node->edge_count};
        for (uint32_t i = list.first; i < list.first + list.count; i++) {
            uint32_t earlier = given ? given->edges.items[i] : verifier->plan->edges[i];
            if (marks[earlier] != op + 1) ancestry->stack[height++] = earlier;
            marks[earlier] = op + 1;
        }
    }
}

static bool may_swap(const struct op *a, const struct op *b) {
    if (a->kind == OP_EMPTY || b->kind == OP_EMPTY) return true;
    for (const struct range *x = a->ranges; x < a->ranges + a->range_count; x++)
        for (const struct range *y = b->ranges; y < b->ranges + b->range_count; y++)
            if ((x->flags | y->flags) & RANGE_WRITE && rl_ranges_overlap(x, y)) return false;
    return !((a->flags | b->flags) & OP_BARRIER);
}

static reel_status check_given(const struct verifier *verifier, const struct conflicts *given,
                               const struct ancestry *ancestry) {
    for (uint32_t op = 0; op < given->count; op++) {
        mark_ancestors(verifier, given, op, ancestry);
        mark_ancestors(verifier, NULL, op, ancestry);
        for (uint32_t other = 0; other < given->count; other++) {
            bool was_given = ancestry->given[other] == op + 1, is_planned = ancestry->planned[other] == op + 1;
            if (is_planned && !was_given) return fail_pair(verifier, op, "waits for", other, "which it did not");
            if (was_given && !is_planned && !may_swap(&verifier->ops[other], &verifier->ops[op]))
                return fail_pair(verifier, op, "does not wait for", other, "with which it may conflict");
        }
        TRY(check_early_start(verifier, op));
    }
    return REEL_OK;
}

reel_status rl_verify_given(const struct op *ops, const struct conflicts *given, const struct plan *plan) {
    uint32_t *room;
    TRY(NEW(room, 3 * given->count + 1));
    struct ancestry ancestry = {room, room + given->count, room + 2 * given->count};
    reel_status status = check_given(&(struct verifier){ops, .plan = plan}, given, &ancestry);
    free(room);
    return status;
}

/* ---- The whole ---- */

static reel_status check_all(struct verifier *verifier, size_t count) {
    const struct op *ops = verifier->ops;
    TRY(NEW(verifier->reach, count * verifier->plan->lanes));
    TRY(NEW(verifier->bodies, count));
    TRY(check_body(verifier, 0, count));
    for (size_t i = 0; i < count; i++) {
        if (ops[i].kind == OP_CASE && verifier->plan->nodes[i].edge_count)
            return fail_one(verifier, i, "has edges, which only its switch may have");
        if (rl_op_has_own_graph(&ops[i])) TRY(check_body(verifier, i + 1, rl_op_after(ops, i)));
        TRY(check_early_start(verifier, i));
    }
    return check_constants(verifier);
}

reel_status rl_verify(const struct op *ops, size_t count, const struct plan *plan) {
    if (plan->count != count || plan->lanes > MAX_LANES)
        return FAIL(REEL_CHECK_FAILED, "the plan is wrong: it has %zu nodes in %zu lanes, for %zu ops", plan->count,
                    plan->lanes, count);
    struct verifier verifier = {.ops = ops, .plan = plan};
    reel_status status = check_all(&verifier, count);
    free(verifier.reach);
    free(verifier.bodies);
    return status;
}
