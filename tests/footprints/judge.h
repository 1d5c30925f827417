/* Runs a launch of the corpus in the interpreter, and holds its footprint against each access. */
#ifndef REEL_TESTS_FOOTPRINTS_JUDGE_H
#define REEL_TESTS_FOOTPRINTS_JUDGE_H

#include "interpreter/corpus.h"
#include "ptx/footprint.h"

/* A kernel and its analysis. */
struct analysed {
    struct ptx_outline outline;
    struct ptx_code *code;
    const struct ptx_kernel_facts *facts;
};

void analyse_kernel(const char *ptx, const char *kernel, struct analysed *out);
void analysed_free(struct analysed *analysed);

/* Whether it holds the access, both for the launch and for its block. */
bool extent_covers(const struct ptx_extent *extent, const struct interpreter_access *access);

struct touched {
    uint64_t begin, end; /* both 0 if nothing was */
};

struct verdict {
    struct corpus_launch *run; /* free() it */
    const struct analysed *kernel;
    struct ptx_launch launch;
    struct ptx_footprint footprint;
    struct touched touched[CORPUS_REGIONS][2]; /* read, and written */
    /* The first access that no extent covers; and the first whose extents all have a base in another region. */
    char missed[200], misplaced[200];
};

/* The analysis of a corpus entry is kept for the process. */
void judge_launch(size_t entry, enum corpus_build build, uint64_t seed, struct verdict *out);
void verdict_free(struct verdict *verdict);

#endif
