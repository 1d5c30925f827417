/* Tries a seed: imports its graph, updates it again and again, and each time compares Reel's launch with the driver's.
 */
#ifndef REEL_TESTS_IMPORT_TRIAL_H
#define REEL_TESTS_IMPORT_TRIAL_H

#include "worker.h"

enum { GRAPHS_PER_SEED = 10, MAX_THREADS = 64 };

struct totals {
    _Atomic size_t graphs, early_starts, branched_graphs, patches, rebuilds;
    _Atomic size_t failed_seeds,
        refused_graphs; /* the second are the generator's fault: the driver did not take them */
};

/* One graph, after Reel has taken it. */
struct round {
    struct worker *worker;
    const struct program *program;
    CUgraph given;
    reel_graph graph;
    steps declared; /* through reel_import_options */
};

struct trial {
    size_t graphs_per_seed;
    bool lies; /* declares that no kernel touches what another does */
    /* Each may be NULL. The first runs before the launches, and the second in place of them. */
    bool (*before_launches)(const struct round *round);
    bool (*instead_of_launches)(const struct round *round);
    FILE *log;           /* for the report of a failure, or NULL */
    bool shows_progress; /* so that a run which is cut short has told how far it came */
    struct totals totals;
};

bool try_seed(struct trial *trial, struct worker *worker, uint64_t seed);
/* Stops after a few failures. Gives whether every seed passed, and the driver refused no graph. */
bool try_seeds(struct trial *trial, const struct machine *machine, uint64_t first, uint64_t count, size_t threads);
void print_totals(const struct totals *totals, FILE *file);

#endif
