/* A long step runs as several graphs, so that the device need not idle while the host records and patches all of it.
 * Its first round shows where it can be cut. In later rounds, each part but the last is a *head*, which is launched as
 * soon as its last op has been recorded:
 *
 *     Host    record 16, launch | record 16, launch | record 32, launch | record the rest, launch
 *     Device                    | 16 ops            | 16 ops            | 32 ops                  | the rest
 *
 * Parts are known by hashes of their structure and place, so different steps can take turns on one stream. A cut is
 * never wrong, since the parts run in order. */
#ifndef REEL_RUNTIME_GRAPH_STEP_PARTS_H
#define REEL_RUNTIME_GRAPH_STEP_PARTS_H

#include "runtime/graph/step_cache.h"

struct step_parts {
    struct step_cache cache;
    struct map heads; /* a set */
    struct map cuts;  /* for a list of ops that did not end as a head: the ops of its first part, or 0 if it is one */
    bool has_missed;  /* some head of this round found no kept graph */
};

/* A list of ops, as far as it has been recorded. */
struct step_part {
    size_t before; /* the ops in the heads before it */
    uint64_t hash;
};

static inline struct step_part rl_begin_part(size_t before) {
    return (struct step_part){before, before};
}

bool rl_is_head(const struct step_parts *parts, struct step_part part);
/* Queues the part's ops, in the turn of a ticket that has claimed what they use. */
UNLOCKS reel_status rl_run_part(struct step_parts *parts, struct ticket *ticket, struct step_part part,
                                const struct recording *recording);
/* Counts a hit or a miss. A part that is no head does so itself. */
void rl_count_round(struct step_parts *parts);
void rl_step_parts_free(struct step_parts *parts);

#endif
