/* The graph of a native op: work that the driver captured for other people's code. The context is current. */
#ifndef REEL_CUDA_FOREIGN_H
#define REEL_CUDA_FOREIGN_H

#include "cuda/context.h"
#include "image/fatbin.h"

struct foreign {
    CUgraph graph; /* NULL for an imported one that the driver cannot clone */
    /* Why it cannot be a child graph and has only one executable, as when it allocates. It has no cause otherwise. */
    struct obstacle stands_alone;
    pthread_mutex_t lock; /* several of Reel's graphs may hold it, and the driver's graphs have no lock */
    CUgraphExec exec;     /* for running it alone; made at first need */
    uint64_t flags;       /* that it was made with */

    struct kernel_set *kernels;    /* held, if it may run their early copies */
    struct import *import;         /* what Reel made of it, or NULL */
    pthread_mutex_t import_lock;   /* guards that, and is never held while anything waits */
    bool is_imported, is_exported; /* by reel_graph_import; by reel_graph_get_native, under that lock */
    uint32_t setbacks;             /* as in struct tuned_launch */
    uint64_t launches;             /* since its last update */
};

static inline struct foreign *rl_foreign_of(const struct op *op) {
    return ((const struct native_op *)op->bytes)->graph;
}

/* With no graph yet. */
reel_status rl_foreign_create(struct foreign **out);
/* Takes the graph over, also on failure. Gives NULL for an empty one. */
reel_status rl_foreign_adopt(CUgraph graph, struct foreign **out);
/* Makes `exec`, unless an earlier call did, which must have asked for at least these flags. */
reel_status rl_foreign_instantiate(struct foreign *foreign, uint64_t flags);
reel_status rl_foreign_destroy(struct foreign *foreign);

/* For one that `is_imported`. They take its locks. */
reel_status rl_foreign_launch(struct foreign *foreign, CUstream stream, struct tuned_launch *launch);
reel_status rl_foreign_report(struct foreign *foreign, bool with_outcomes, struct tuning_report *out);
void rl_foreign_note_export(struct foreign *foreign);

/* Gives a status from `work`, done under the graph's lock. */
#define WITH_FOREIGN(foreign, work) (pthread_mutex_lock(&(foreign)->lock), rl_foreign_unlock(foreign, work))

static inline reel_status rl_foreign_unlock(struct foreign *foreign, reel_status status) {
    pthread_mutex_unlock(&foreign->lock);
    return status;
}

#endif
