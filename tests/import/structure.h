/* Judges the graph that Reel has made in the stand-in, against the given graph and the program's true accesses. */
#ifndef REEL_TESTS_IMPORT_STRUCTURE_H
#define REEL_TESTS_IMPORT_STRUCTURE_H

#include "cuda/standin/standin.h"
#include "trial.h"

/* A graph with its children taken apart, in terms of the program's steps. Empty nodes and children have no entry. */
struct flat_graph {
    steps present;
    CUgraphNode nodes[MAX_STEPS];
    steps finished_at_start[MAX_STEPS], finished_at_wait[MAX_STEPS];
};

struct gains {
    size_t freed_pairs, early_edges, fills, copies; /* the last two are nodes that became kernels */
    size_t given_early_edges, untraceable_pairs;    /* how often those rules had something to check */
};

/* The step that a node stands for, or -1. */
int step_of(const struct round *round, const struct CUgraphNode_st *node);
bool flatten(const struct round *round, CUgraph graph, struct flat_graph *out);
bool is_untraceable(const struct round *round, size_t index);
bool check_structure(const struct round *round, CUgraph edited, struct gains *gains);

#endif
