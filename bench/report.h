/* Printing a figure beside its baseline, and judging it. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "stage.h"

/* The baseline's figure over Reel's is at least the limit; Reel's over the baseline's, or less it, at most; Reel's own
 * figure at most; or the two differ by at most so many percent. */
enum measure_kind { SPEED, RATIO, EXTRA, FIGURE, PERCENT_APART };

struct target {
    enum measure_kind kind;
    double limit;
    bool judged;
};

struct target on_gpu(const struct machine *machine, enum measure_kind kind, double limit); /* judged only there */
struct target anywhere(enum measure_kind kind, double limit);
struct target no_target(enum measure_kind kind);

void report(const char *what, double reel, const char *baseline_name, double baseline, struct target target);
const char *verdict(bool met); /* "ok" or "MISS", which it counts */

#endif
