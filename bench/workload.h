/* A workload is a plain list of ops over regions of one block of memory. It knows nothing of who plays it. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "attempt.h"

enum { BLOCK_THREADS = 256, MOST_ARGUMENTS = 7, MOST_LANES = 6 };
enum { MIRROR_COUNT = 2, MIX_ROUNDS = 5 }; /* the places of two arguments that measurements change */

/* clang-format off */
#define KERNELS(X) \
    X(mirror) X(twist) X(countdown) X(rmsnorm) X(gemv) X(rope) X(attend) X(swiglu) X(add) X(laplace) X(dot) \
    X(total) X(axpy) X(xpay) X(decay) X(apply) X(mix) X(sweep) X(pristine) X(inspect)
#define AS_ENUM(name) KERNEL_##name,
enum kernel { KERNELS(AS_ENUM) KERNEL_COUNT };
/* clang-format on */
extern const char *const KERNEL_NAMES[KERNEL_COUNT];

struct region {
    size_t offset, count; /* in words of 4 bytes */
    size_t end;           /* of the reserved region that it is, or is a part of */
};

struct argument {
    enum { ARGUMENT_NONE, ARGUMENT_VALUE, ARGUMENT_IN, ARGUMENT_OUT, ARGUMENT_INOUT } kind;
    int32_t value;
    struct region region;
    const char *name; /* of a value that changes */
};

/* The arguments of a copy or an FFT are from and to; of a GEMM a, b and c; of a uniform fill its target. */
struct op {
    enum { OP_KERNEL, OP_COPY, OP_GEMM, OP_FFT, OP_UNIFORM } kind;
    enum kernel kernel;
    int size; /* a kernel's blocks, a square GEMM's side, a complex FFT's points */
    struct argument arguments[MOST_ARGUMENTS];
    int lane; /* the stream that an expert would put it on; Reel is never told */
};

struct workload {
    struct op *ops;
    size_t count, capacity, words;
    size_t finite_runs; /* after which its numbers may overflow, or 0 if they never do */
    int lane;           /* for the ops that are appended next */
    enum { DATA_FRACTIONS, DATA_WHOLE_NUMBERS, DATA_BITS } data;
    void (*vary)(struct workload *self, unsigned round); /* changes the ops before a run; may be NULL */
};

struct workload *workload_create(void);
struct region reserve(struct workload *workload, int words);
struct region part(struct region whole, int offset, int count);
void append(struct workload *workload, struct op op);

struct argument in(struct region region);
struct argument out(struct region region);
struct argument inout(struct region region);
struct argument value(int number);

#define BLOCKS_FOR(threads) (((threads) + BLOCK_THREADS - 1) / BLOCK_THREADS)
#define LAUNCH(workload, name, threads, ...)                                                                           \
    append(workload, (struct op){OP_KERNEL, KERNEL_##name, BLOCKS_FOR(threads), .arguments = {__VA_ARGS__}})

#endif
