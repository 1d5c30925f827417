/* The kernels of tests/kernels, and where their images are. */
#ifndef REEL_TESTS_REWRITER_CORPUS_H
#define REEL_TESTS_REWRITER_CORPUS_H

#include "support/test.h"

#define KERNEL_SOURCES REEL_SOURCE_DIR "/tests/kernels"

/* Each takes (float *out, const float *in, int n). A list ends with no name. */
struct corpus_kernel {
    const char *name;
    const char *reason; /* part of why it is declined, or NULL if it must start early */
    uint32_t launch_flags;
};

extern const struct corpus_kernel ordinary_kernels[], primitive_kernels[], special_kernels[], triton_kernels[];
/* Both are in hopper.cu. */
extern const struct corpus_kernel asynchronous_kernels[], self_ordering_kernels[];

/* These give a path that is good until the next call, or skip the test if the compiler is missing. */
const char *built_by_nvcc(const char *file);
const char *built_by_triton(const char *file);

/* Gives the exit status, or -1 if the program did not start or was killed. */
int run_program(const char *const *arguments);

#endif
