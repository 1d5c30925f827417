/* What tuning has done to a graph, as plain data for explanations, pictures and profiles. */
#ifndef REEL_PLAN_REWRITE_REPORT_H
#define REEL_PLAN_REWRITE_REPORT_H

#include "base/text.h"

#include <reel/graph.h>

enum { REWRITE_FUSE = 1, REWRITE_MERGE = 2, REWRITE_SPECIALISE = 4, REWRITE_UNROLL = 8, REWRITE_PREFETCH = 16 };

struct op_outcome {
    uint32_t node, rewrites;
    const char *why_not; /* static text for a kernel whose code cannot be rewritten, or NULL */
};

/* A zeroed one is that of a graph that waits. Free the outcomes when done. */
struct tuning_report {
    reel_tuning tuning;
    const char *why_settled;           /* if it was without a trial: static text */
    size_t nodes;                      /* of the rewritten plan, or 0 while the first plan serves */
    ARRAY(struct op_outcome) outcomes; /* for each op, or none */
};

/* Adds the flags that the text names, as in "merge,fuse". */
reel_status rl_parse_rewrites(const char *text, uint32_t *rewrites);
/* Adds words such as "fused, specialised in launch 3", or none. */
void rl_print_outcome(const struct op_outcome *outcome, struct text *out);
/* Adds words such as ". A launch took 9.0 us at first, and takes 6.5 us", or none. */
void rl_print_gain(const reel_tuning *tuning, struct text *out);
/* Each line begins with `indent`. */
void rl_print_tuning(const struct tuning_report *report, const char *indent, struct text *out);

#endif
