/* A rewritten plan that is loaded and built. Changes to the ops reach it only when it is about to be launched. */
#ifndef REEL_CUDA_TUNING_CANDIDATE_H
#define REEL_CUDA_TUNING_CANDIDATE_H

#include "base/index_set.h"
#include "cuda/tuning/job.h"
#include "cuda/tuning/tuner.h"

struct graph_owner {
    struct gpu *gpu;
    const struct tuned_calls *calls;
    void *self;
};

struct candidate {
    struct rewriting rewriting;
    struct group_kernel *group_kernels;
    const struct kernel **kernels;
    struct lowered lowered;
    void *built;
    size_t bytes;
    struct index_set changed_ops, changed_nodes; /* since its guards were checked; since it was patched */
    struct candidate *next_retired;
};

/* Takes what the job gave. Loading waits for the whole GPU. */
reel_status rl_candidate_create(const struct graph_owner *owner, struct tuning_job *job,
                                const struct tuned_launch *launch, struct candidate **out);
/* No launch of it may be running, unless the driver alone frees what that uses. */
void rl_candidate_destroy(const struct graph_owner *owner, struct candidate *candidate);
/* Whether its guards hold for the ops as they are now. */
bool rl_candidate_holds(const struct graph_owner *owner, struct candidate *candidate, const struct op *ops,
                        struct op_watch *watch);
/* After that, patches its nodes. After a failure it must not be launched again. */
reel_status rl_candidate_patch(const struct graph_owner *owner, struct candidate *candidate, const struct op *ops);

#endif
