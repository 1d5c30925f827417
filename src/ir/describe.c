/* An op in words. */
#include "ir/describe.h"

#include <inttypes.h>

const char *rl_op_title(const struct op *op) {
    return op->kind == OP_KERNEL && !rl_op_is_users_kernel(op) ? op->call : rl_op_name(op);
}

static void add_extent(struct text *text, const char *what, const uint32_t extent[3]) {
    int rank = extent[2] > 1 ? 3 : extent[1] > 1 ? 2 : 1;
    for (int i = 0; i < rank; i++) rl_text_print(text, "%s%u", i ? "x" : what, extent[i]);
}

static void add_launch(struct text *text, const reel_shape *shape) {
    add_extent(text, "grid ", shape->grid);
    add_extent(text, ", block ", shape->block);
    if (shape->cluster[0]) add_extent(text, ", cluster ", shape->cluster);
    if (shape->shared_bytes) rl_text_print(text, ", %u shared bytes", shape->shared_bytes);
}

static void add_batch(struct text *text, reel_type type, size_t batch) {
    rl_text_print(text, ", %s", rl_type_name(type));
    if (batch > 1) rl_text_print(text, ", batch %zu", batch);
}

static void add_gemm(struct text *text, const struct gemm_op *gemm) {
    rl_text_print(text, "%zux%zu, k %zu", gemm->by_rows ? gemm->n : gemm->m, gemm->by_rows ? gemm->m : gemm->n,
                  gemm->k);
    add_batch(text, gemm->type, gemm->batch);
}

static void add_fft(struct text *text, const struct fft_shape *shape) {
    for (size_t i = 0; i < shape->rank; i++) rl_text_print(text, "%s%zu", i ? "x" : "", shape->size[i]);
    add_batch(text, shape->type, shape->batch);
}

static void add_case(struct text *text, const struct case_op *values) {
    rl_text_print(text, "%u", values->low);
    if (values->high == UINT32_MAX)
        rl_text_print(text, " or more");
    else if (values->high != values->low)
        rl_text_print(text, " to %u", values->high);
}

void rl_op_add_shape(struct text *text, const struct op *op) {
    switch (op->kind) {
    case OP_KERNEL: add_launch(text, &op->shape); break;
    case OP_COPY: rl_text_print(text, "%zu bytes", ((const struct copy_op *)op->bytes)->size); break;
    case OP_GEMM: add_gemm(text, op->bytes); break;
    case OP_FFT: add_fft(text, &((const struct fft_op *)op->bytes)->shape); break;
    case OP_CASE: add_case(text, op->bytes); break;
    case OP_WHILE:
        rl_text_print(text, "at most %" PRIu64 " rounds", ((const struct while_op *)op->bytes)->max_rounds);
        break;
    default: break;
    }
}
