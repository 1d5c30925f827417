/* Runs the stand-in's kernels in the PTX interpreter, Reel's early copies too. For one thread. */
#ifndef REEL_TESTS_IMPORT_INTERPRETED_H
#define REEL_TESTS_IMPORT_INTERPRETED_H

#include "structure.h"

/* Says which graph runs next. A kernel fails the test if it touches a byte that the generator does not know of. */
void interpret_round(const struct round *round);
/* For `run_kernel` of the stand-in, which runs Reel's built-in kernels itself. */
bool interpret_kernel(const struct CUgraphNode_st *node);
void forget_interpreted_modules(void);

#endif
