/* Lays out a profile: time by op, time by kernel, and the critical path. Spans are left out. */
#include "observe/table.h"

#include "base/format.h"
#include "ir/describe.h"

#include <inttypes.h>

enum { PATH_STEPS_IN_A_LINE = 16 };

struct row {
    uint64_t time;   /* with its body */
    uint64_t finish; /* of the longest path that ends with it */
    size_t before;   /* on that path: an index plus 1, or 0 */
    bool critical;
};

struct group {
    const char *title;
    struct timing timing;
};

struct table {
    const struct op *ops;
    const struct conflicts *conflicts;
    const struct plan *plan;
    const struct timing *timings;
    struct row *rows;
    struct group *groups;
    uint64_t total, critical, in_lanes;
    struct tuning_report tuning;
    struct text text;
};

/* An op with a body counts as one step, as long as all that ran in it. */
static void add_up(struct table *table) {
    for (size_t i = 0; i < table->plan->count; i++) {
        table->total += table->timings[i].nanoseconds;
        for (size_t j = i; j < rl_op_after(table->ops, i); j++) table->rows[i].time += table->timings[j].nanoseconds;
    }
}

static void follow(struct table *table, struct row *row, const uint32_t *earlier, size_t count) {
    row->finish = row->before = 0;
    for (; count; count--, earlier++) {
        if (table->rows[*earlier].finish < row->finish) continue;
        row->finish = table->rows[*earlier].finish;
        row->before = *earlier + 1;
    }
    row->finish += row->time;
}

/* Along the conflicts, or along the plan's edges, which also keep each lane's order. `out_last` is as `before`. */
static uint64_t longest_path(struct table *table, bool in_lanes, size_t *out_last) {
    const struct plan *plan = table->plan;
    const struct conflicts *conflicts = table->conflicts;
    uint64_t longest = 0;
    *out_last = 0;
    for (size_t i = 0; i < plan->count; i = rl_op_after(table->ops, i)) {
        struct row *row = &table->rows[i];
        if (in_lanes)
            follow(table, row, plan->edges + plan->nodes[i].first_edge, plan->nodes[i].edge_count);
        else
            follow(table, row, conflicts->edges.items + conflicts->before[i].first, conflicts->before[i].count);
        if (row->finish < longest) continue;
        longest = row->finish;
        *out_last = i + 1;
    }
    return longest;
}

static void find_critical_path(struct table *table) {
    size_t last;
    table->in_lanes = longest_path(table, true, &last);
    table->critical = longest_path(table, false, &last);
    for (; last; last = table->rows[last - 1].before) table->rows[last - 1].critical = true;
}

static struct decimal percent(const struct table *table, uint64_t time) {
    return rl_decimal(table->total ? (time * 1000 + table->total / 2) / table->total : 0, 1);
}

static void add_time(struct table *table, uint64_t time) {
    rl_text_print(&table->text, " %12s %6s%%  ", rl_decimal(time, 3).text, percent(table, time).text);
}

static void add_ops(struct table *table, size_t begin, size_t end, int depth) {
    struct text *text = &table->text;
    for (size_t i = begin; i < end; i = rl_op_after(table->ops, i)) {
        const struct op *op = &table->ops[i];
        if (op->stamp) continue;
        rl_text_print(text, "%6zu %c", i + 1, table->rows[i].critical ? '*' : ' ');
        if (op->kind >= OP_SWITCH)
            rl_text_print(text, " %7s", "-");
        else
            rl_text_print(text, " %7" PRIu64, table->timings[i].runs);
        add_time(table, table->rows[i].time);
        rl_text_print(text, "%*s", 2 * depth, "");
        rl_text_escape(text, SYNTAX_PLAIN, rl_op_title(op));
        rl_text_print(text, "  ");
        rl_op_add_shape(text, op);
        if (i < table->tuning.outcomes.count && table->tuning.outcomes.items[i].rewrites) {
            rl_text_print(text, "  in a replay: ");
            rl_print_outcome(&table->tuning.outcomes.items[i], text);
        }
        rl_text_print(text, "\n");
        add_ops(table, i + 1, rl_op_after(table->ops, i), depth + 1);
    }
}

static int by_title(const void *a, const void *b) {
    return strcmp(((const struct group *)a)->title, ((const struct group *)b)->title);
}

static int longest_first(const void *a, const void *b) {
    uint64_t x = ((const struct group *)a)->timing.nanoseconds, y = ((const struct group *)b)->timing.nanoseconds;
    return x == y ? by_title(a, b) : x < y ? 1 : -1;
}

static size_t make_groups(struct table *table) {
    struct group *groups = table->groups;
    size_t count = 0, merged = 0;
    for (size_t i = 0; i < table->plan->count; i++)
        if (table->timings[i].runs) groups[count++] = (struct group){rl_op_title(&table->ops[i]), table->timings[i]};
    qsort(groups, count, sizeof *groups, by_title);
    for (size_t i = 0; i < count; i++) {
        if (merged && !by_title(&groups[merged - 1], &groups[i])) {
            groups[merged - 1].timing.runs += groups[i].timing.runs;
            groups[merged - 1].timing.nanoseconds += groups[i].timing.nanoseconds;
        } else {
            groups[merged++] = groups[i];
        }
    }
    qsort(groups, merged, sizeof *groups, longest_first);
    return merged;
}

static void add_groups(struct table *table) {
    size_t count = make_groups(table);
    for (const struct group *group = table->groups; group < table->groups + count; group++) {
        rl_text_print(&table->text, "%16" PRIu64, group->timing.runs);
        add_time(table, group->timing.nanoseconds);
        rl_text_escape(&table->text, SYNTAX_PLAIN, group->title);
        rl_text_print(&table->text, "\n");
    }
}

static void add_critical_path(struct table *table) {
    size_t steps = 0;
    rl_text_print(&table->text, "\nCritical path (*): %s us, %s%% of the time in ops",
                  rl_decimal(table->critical, 3).text, percent(table, table->critical).text);
    for (size_t i = 0; i < table->plan->count; i++) {
        if (!table->rows[i].critical || table->ops[i].stamp) continue;
        rl_text_print(&table->text, "%s%s%zu", steps ? " >" : "", steps % PATH_STEPS_IN_A_LINE ? " " : "\n  ", i + 1);
        steps++;
    }
    rl_text_print(&table->text, "\nLongest path in the plan's %zu lane%s: %s us, %s%%\n", table->plan->lanes,
                  table->plan->lanes == 1 ? "" : "s", rl_decimal(table->in_lanes, 3).text,
                  percent(table, table->in_lanes).text);
}

static reel_status lay_out(struct table *table, const char *title, char **out_text) {
    struct text *text = &table->text;
    TRY(NEW(table->rows, table->plan->count));
    TRY(NEW(table->groups, table->plan->count));
    add_up(table);
    find_critical_path(table);
    rl_text_print(text, "Profile of ");
    rl_text_escape(text, SYNTAX_PLAIN, title ? title : "a graph");
    rl_text_print(text, ": %s us in ops, each run alone\n", rl_decimal(table->total, 3).text);
    rl_text_print(text, "\nBy op\n%6s %9s %12s %7s  name\n", "op", "runs", "time (us)", "share");
    add_ops(table, 0, table->plan->count, 0);
    rl_text_print(text, "\nBy kernel\n%16s %12s %7s  name\n", "runs", "time (us)", "share");
    add_groups(table);
    add_critical_path(table);
    if (table->tuning.nodes) rl_print_tuning(&table->tuning, "", text);
    return rl_text_finish(text, out_text);
}

reel_status rl_profile_table(const char *title, const struct replay *replay, const struct timing *timings,
                             char **out_text) {
    struct table table = {.ops = replay->recording.ops.items,
                          .conflicts = &replay->build->schedule.guards.conflicts,
                          .plan = &replay->build->schedule.plan,
                          .timings = timings};
    reel_status status = rl_replay_report(replay, true, &table.tuning);
    if (status == REEL_OK) status = lay_out(&table, title, out_text);
    free(table.tuning.outcomes.items);
    free(table.rows);
    free(table.groups);
    return status;
}
