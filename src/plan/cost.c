/* Every op is counted as some launches, and some threads of a light kernel. */
#include "plan/cost.h"

#include <math.h>

enum { BYTES_FOR_A_THREAD = 8, PRODUCTS_FOR_A_THREAD = 64, BUTTERFLIES_FOR_A_THREAD = 8 };

static double launches_of(const struct op *op) {
    static const double launches[] = {[OP_KERNEL] = 1, [OP_COPY] = 3,   [OP_GEMM] = 4, [OP_FFT] = 3,   [OP_CALL] = 30,
                                      [OP_NATIVE] = 4, [OP_SWITCH] = 2, [OP_CASE] = 3, [OP_WHILE] = 10};
    return launches[op->kind];
}

static double threads_of(const struct op *op) {
    if (op->kind == OP_KERNEL) return (double)rl_blocks(&op->shape) * (double)rl_block_threads(&op->shape);
    if (op->kind == OP_COPY) return (double)((const struct copy_op *)op->bytes)->size / BYTES_FOR_A_THREAD;
    if (op->kind == OP_GEMM) {
        const struct gemm_op *gemm = op->bytes;
        return (double)gemm->m * (double)gemm->n * (double)gemm->k * (double)gemm->batch / PRODUCTS_FOR_A_THREAD;
    }
    if (op->kind != OP_FFT) return 0;
    const struct fft_shape *shape = &((const struct fft_op *)op->bytes)->shape;
    double points = 1;
    for (size_t i = 0; i < shape->rank; i++) points *= (double)shape->size[i];
    return (double)shape->batch * points * log2(points) / BUTTERFLIES_FOR_A_THREAD;
}

/* A library shapes its grid to fill an empty device evenly, and may take twice as long on one that is in use. */
struct cost rl_cost(const struct op *op, const struct traits *traits) {
    struct cost cost = {0};
    for (const struct op *part = op; part <= op + op->inner; part++) {
        double busy = threads_of(part) / (double)traits->resident_threads * traits->wave_ns;
        cost.time += launches_of(part) * traits->op_ns + busy;
        cost.busy += busy;
        if (rl_op_is_library_call(part)) cost.interference = MAX(cost.interference, busy);
    }
    return cost;
}
