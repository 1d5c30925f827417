/* The table of the kinds of op, after the functions that it points to. */
#include "ir/kinds.h"

#include "base/text.h"
#include "ir/op.h"

#include <inttypes.h>
#include <math.h>

/* ---- Work ---- */

static double launch_threads(const struct op *op) {
    return (double)rl_blocks(&op->shape) * (double)rl_block_threads(&op->shape);
}

static double copy_bytes(const struct op *op) {
    return (double)((const struct copy_op *)op->bytes)->size;
}

static double gemm_products(const struct op *op) {
    const struct gemm_op *gemm = op->bytes;
    return (double)gemm->m * (double)gemm->n * (double)gemm->k * (double)gemm->batch;
}

static double fft_butterflies(const struct op *op) {
    const struct fft_shape *shape = &((const struct fft_op *)op->bytes)->shape;
    double points = 1;
    for (size_t i = 0; i < shape->rank; i++) points *= (double)shape->size[i];
    return (double)shape->batch * points * log2(points);
}

/* ---- Shapes in words ---- */

static void add_extent(struct text *text, const char *what, const uint32_t extent[3]) {
    int rank = extent[2] > 1 ? 3 : extent[1] > 1 ? 2 : 1;
    for (int i = 0; i < rank; i++) rl_text_print(text, "%s%u", i ? "x" : what, extent[i]);
}

static void add_launch(struct text *text, const struct op *op) {
    const reel_shape *shape = &op->shape;
    add_extent(text, "grid ", shape->grid);
    add_extent(text, ", block ", shape->block);
    if (shape->cluster[0]) add_extent(text, ", cluster ", shape->cluster);
    if (shape->shared_bytes) rl_text_print(text, ", %u shared bytes", shape->shared_bytes);
}

static void add_copy(struct text *text, const struct op *op) {
    rl_text_print(text, "%zu bytes", ((const struct copy_op *)op->bytes)->size);
}

static void add_batch(struct text *text, reel_type type, size_t batch) {
    rl_text_print(text, ", %s", rl_type_name(type));
    if (batch > 1) rl_text_print(text, ", batch %zu", batch);
}

static void add_gemm(struct text *text, const struct op *op) {
    const struct gemm_op *gemm = op->bytes;
    rl_text_print(text, "%zux%zu, k %zu", gemm->by_rows ? gemm->n : gemm->m, gemm->by_rows ? gemm->m : gemm->n,
                  gemm->k);
    add_batch(text, gemm->type, gemm->batch);
}

static void add_fft(struct text *text, const struct op *op) {
    const struct fft_shape *shape = &((const struct fft_op *)op->bytes)->shape;
    for (size_t i = 0; i < shape->rank; i++) rl_text_print(text, "%s%zu", i ? "x" : "", shape->size[i]);
    add_batch(text, shape->type, shape->batch);
}

static void add_case(struct text *text, const struct op *op) {
    const struct case_op *values = op->bytes;
    rl_text_print(text, "%u", values->low);
    if (values->high == UINT32_MAX)
        rl_text_print(text, " or more");
    else if (values->high != values->low)
        rl_text_print(text, " to %u", values->high);
}

static void add_while(struct text *text, const struct op *op) {
    rl_text_print(text, "at most %" PRIu64 " rounds", ((const struct while_op *)op->bytes)->max_rounds);
}

/* ---- The table ---- */

/* clang-format off */
const struct kind_facts rl_op_kinds[OP_KINDS] = {
    [OP_KERNEL] = {"kernel",    .launches = 1,  .add_shape = add_launch, .work = launch_threads,  .unit = WORK_THREADS},
    [OP_COPY]   = {"copy",      .launches = 3,  .add_shape = add_copy,   .work = copy_bytes,      .unit = WORK_BYTES},
    [OP_GEMM]   = {"gemm",      .launches = 4,  .add_shape = add_gemm,   .work = gemm_products,   .unit = WORK_PRODUCTS,
                   .is_library_call = true},
    [OP_FFT]    = {"fft",       .launches = 3,  .add_shape = add_fft,    .work = fft_butterflies,
                   .unit = WORK_BUTTERFLIES, .is_library_call = true},
    [OP_CALL]   = {"host call", .launches = 30},
    [OP_NATIVE] = {"native",    .launches = 4},
    [OP_SWITCH] = {"switch",    .launches = 2,                           .body = BODY_OF_CASES, .is_conditional = true},
    [OP_CASE]   = {"case",      .launches = 3,  .add_shape = add_case,   .body = BODY_OF_OPS},
    [OP_WHILE]  = {"while",     .launches = 10, .add_shape = add_while,  .body = BODY_OF_OPS,   .is_conditional = true},
    [OP_EMPTY]  = {"empty",     .launches = 0},
};
/* clang-format on */
