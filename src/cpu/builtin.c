/* Builds Reel's own kernels as C, with one thread in a block, so that they need no C++ compiler. */
#include "cpu/builtin.h"

#include "base/clock.h"

#include <string.h>

struct axis {
    unsigned x;
};

static _Thread_local struct axis blockIdx, gridDim;
static const struct axis threadIdx = {0}, blockDim = {1};

#define KERNEL static void
#define HELPER static inline
#define BY_VALUE
#define SHARED static _Thread_local
#define __syncthreads() ((void)0)
#define count_up(counter) __atomic_fetch_add(counter, 1U, __ATOMIC_ACQ_REL)
#define now_ns rl_now_ns

#include "kernels/builtin.cu"

#define DEFINE_RUNNER(constant, function, job)                                                                         \
    static reel_status run_##function(const struct cpu_kernel *kernel, const reel_shape *shape, const void *bytes,     \
                                      uint64_t first, uint64_t end) {                                                  \
        (void)kernel;                                                                                                  \
        gridDim.x = shape->grid[0];                                                                                    \
        for (blockIdx.x = (unsigned)first; blockIdx.x < end; blockIdx.x++) function(*(const struct job *)bytes);       \
        return REEL_OK;                                                                                                \
    }
BUILTINS(DEFINE_RUNNER)

#define DESCRIBE(constant, function, job)                                                                              \
    [constant] = {{.symbol = #function,                                                                                \
                   .name = &#function[sizeof "builtin_" - 1],                                                          \
                   .parameters = &(const struct parameter){0, sizeof(struct job), VALUE_ANY},                          \
                   .parameter_count = 1,                                                                               \
                   .parameter_bytes = sizeof(struct job),                                                              \
                   .max_block_threads = 1024,                                                                          \
                   .best_block_threads = 256,                                                                          \
                   .declined = "it runs on the CPU"},                                                                  \
                  run_##function},

const struct cpu_kernel rl_cpu_builtins[BUILTIN_COUNT] = {BUILTINS(DESCRIBE)};
