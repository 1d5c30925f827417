/* Puts tuning into words. */
#include "plan/rewrite/report.h"

/* In the order of their flags. */
static const char *const options[] = {"fuse", "merge", "specialise", "unroll", "prefetch"};
static const char *const participles[] = {"fused", "merged", "specialised", "unrolled", "prefetched"};

reel_status rl_parse_rewrites(const char *text, uint32_t *rewrites) {
    return rl_parse_words("REEL_REWRITE", text, options, COUNT_OF(options), rewrites);
}

void rl_print_outcome(const struct op_outcome *outcome, struct text *out) {
    const char *between = "";
    for (size_t i = 0; i < COUNT_OF(participles); i++) {
        if (!(outcome->rewrites >> i & 1)) continue;
        rl_text_print(out, "%s%s", between, participles[i]);
        between = ", ";
    }
    if (outcome->rewrites & (REWRITE_FUSE | REWRITE_MERGE)) rl_text_print(out, " in launch %u", outcome->node + 1);
}

static void print_counts(const struct tuning_report *report, const char *indent, struct text *out) {
    rl_text_print(out, "%sRewritten: %zu ops run as %zu nodes;", indent, report->outcomes.count, report->nodes);
    for (size_t i = 0; i < COUNT_OF(participles); i++) {
        size_t count = 0;
        for (size_t op = 0; op < report->outcomes.count; op++) count += report->outcomes.items[op].rewrites >> i & 1;
        rl_text_print(out, " %zu %s%s", count, participles[i], i + 1 < COUNT_OF(participles) ? "," : "\n");
    }
}

static void print_time(double seconds, struct text *out) {
    unsigned long long tenths = (unsigned long long)(seconds * 1e7 + 0.5);
    rl_text_print(out, "%llu.%llu us", tenths / 10, tenths % 10);
}

void rl_print_gain(const reel_tuning *tuning, struct text *out) {
    if (tuning->first_seconds <= 0) return;
    rl_text_print(out, ". A launch took ");
    print_time(tuning->first_seconds, out);
    rl_text_print(out, " at first, and takes ");
    print_time(tuning->best_seconds, out);
}

static void print_state(const struct tuning_report *report, const char *indent, struct text *out) {
    static const char *const states[] = {"waits for more launches", "is trying other plans", "has settled"};
    rl_text_print(out, "%sTuning %s", indent, states[report->tuning.state]);
    if (report->why_settled) rl_text_print(out, ": %s", report->why_settled);
    rl_print_gain(&report->tuning, out);
    rl_text_print(out, ".\n");
}

/* Only the first op of each kernel has a reason. */
void rl_print_tuning(const struct tuning_report *report, const char *indent, struct text *out) {
    bool is_off = report->tuning.state == REEL_TUNING_SETTLED && !report->why_settled && !report->outcomes.count;
    if (!is_off) print_state(report, indent, out);
    if (report->nodes) print_counts(report, indent, out);
    for (size_t i = 0; i < report->outcomes.count; i++) {
        const struct op_outcome *outcome = &report->outcomes.items[i];
        if (outcome->why_not)
            rl_text_print(out, "%s  The kernel of op %zu is not rewritten: %s.\n", indent, i + 1, outcome->why_not);
    }
}
