/* Explains plans to a person who wants more speed: what Reel did, and for each op that it left alone, the cause and the
 * remedy. One explanation can take in several plans, as of a graph and its children. */
#ifndef REEL_PLAN_EXPLAIN_H
#define REEL_PLAN_EXPLAIN_H

#include "base/map.h"
#include "base/text.h"
#include "image/fatbin.h"
#include "plan/plan.h"

enum finding_kind { FINDING_UNCHANGED, FINDING_LATE, FINDING_IN_PLACE, FINDING_KINDS };

/* A zeroed one is empty. It points to the names in the ops. Running out of memory sticks. */
struct explanation {
    size_t nodes, kernels, early_starts, lanes;
    size_t lowered; /* the memsets and copies that became kernels */
    /* The most nodes on one path: as they were given, and as planned. */
    size_t given_length, planned_length;
    ARRAY(struct finding) findings;
    struct map places;      /* of the findings, by a hash of their words; each is the index plus 1 */
    bool has_special_edges; /* which those lengths leave out */
    bool is_unchanged;      /* some graph runs as it was given, and its nodes are not counted */
    bool failed;
};

/* `given` is NULL for ops that were written in a line. */
void rl_explain_plan(struct explanation *explanation, const struct plan *plan, const struct conflicts *given);
/* Takes the op as the passes saw it. `why_barrier` has no cause if the op itself shows that. */
void rl_explain_op(struct explanation *explanation, const struct op *op, const struct plan *plan, size_t index,
                   struct obstacle why_barrier);
void rl_explain_finding(struct explanation *explanation, enum finding_kind kind, const char *title,
                        struct obstacle obstacle);

static inline bool rl_explanation_shows_gain(const struct explanation *explanation) {
    return explanation->early_starts || explanation->lowered || explanation->planned_length < explanation->given_length;
}

/* Each line begins with `indent`. */
void rl_explanation_print(const struct explanation *explanation, const char *indent, struct text *out);
void rl_explanation_free(struct explanation *explanation);

#endif
