/* Kernels that would trip a careless analysis of footprints, each with launches that follow from a seed.
 *
 * A launch has four regions. Its pointers point near the middle of one, so that negative indexes stay inside. The
 * regions lie a terabyte apart, so an index of 32 bits never leads from one to another. */
#ifndef REEL_TESTS_INTERPRETER_CORPUS_H
#define REEL_TESTS_INTERPRETER_CORPUS_H

#include "interpreter.h"

enum { CORPUS_REGIONS = 4, CORPUS_REGION_BYTES = 64 << 10, CORPUS_MOST_PARAMETER_BYTES = 128 };

/* nvcc's -O3 and -G. The latter keeps its calls, its stack and its generic addresses. Hand-written PTX is in both. */
enum corpus_build { CORPUS_OPTIMISED, CORPUS_DEBUG, CORPUS_BUILDS };

struct corpus_launch {
    /* These two last as long as the process. Launches of one file share its module, so run only the latest. */
    const char *ptx;
    struct interpreter_module *module;     /* it gives the variables' addresses */
    struct interpreter_launch launch;      /* the kernel's name, the parameters, the shape and the regions */
    struct interpreter_variable *variable; /* the one that the seed fills, or NULL. The kernel writes no other */
    /* It may access memory outside its regions. Any other launch is well defined: it stays inside them, and its result
     * does not depend on the order of its threads. */
    bool is_wild;

    struct interpreter_region regions[CORPUS_REGIONS];
    unsigned char parameters[CORPUS_MOST_PARAMETER_BYTES];
    unsigned char bytes[CORPUS_REGIONS][CORPUS_REGION_BYTES];
};

size_t corpus_count(void);
/* The name of its kernel, which a few entries share. */
const char *corpus_name(size_t entry);
/* Skips the test if nvcc was not found when the tests were built. */
void corpus_need(void);

/* free() the result. `addresses` has one for each region, aligned to 256 bytes, or is NULL for the usual ones. */
struct corpus_launch *corpus_prepare(size_t entry, enum corpus_build build, uint64_t seed, const uint64_t *addresses);
/* Fails the test unless the launch runs to its end. `on_access` may be NULL. */
void corpus_run(struct corpus_launch *launch, interpreter_callback *on_access, void *user);

#endif
