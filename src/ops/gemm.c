/* Matrix products: the layout is checked and put in the column-major form that the devices take. */
#include "ops/draft.h"

#include <limits.h>

/* A matrix as it is stored: `lines` of `length` neighbouring elements. */
struct operand {
    const char *role;
    size_t length, lines, leading, stride, element;
    struct slice slice;
};

static reel_status check_layout(const reel_gemm_layout *layout, reel_type type_c) {
    TRY(rl_check_reserved(layout->reserved));
    if (layout->type < REEL_F32 || layout->type > REEL_BF16)
        return FAIL(REEL_INVALID, "type must be f32, f64, f16 or bf16, but is %d", (int)layout->type);
    if (type_c != layout->type && (type_c != REEL_F32 || layout->type == REEL_F64))
        return FAIL(REEL_INVALID, "type_c must be the inputs' type, or f32 for half inputs, but is %s for %s",
                    rl_type_name(type_c), rl_type_name(layout->type));
    const struct {
        const char *name;
        size_t value;
    } sizes[] = {{"m", layout->m},     {"n", layout->n},     {"k", layout->k},        {"lda", layout->lda},
                 {"ldb", layout->ldb}, {"ldc", layout->ldc}, {"batch", layout->batch}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i].value > INT_MAX)
            return FAIL(REEL_INVALID, "%s may be at most %d, but is %zu", sizes[i].name, INT_MAX, sizes[i].value);
    return REEL_OK;
}

static struct operand describe(const char *role, size_t rows, size_t columns, bool by_rows, size_t leading,
                               size_t stride, reel_type type) {
    size_t length = by_rows ? columns : rows;
    return (struct operand){
        role, length, by_rows ? rows : columns, leading ? leading : MAX(length, (size_t)1), stride, rl_type_bytes(type),
        {0}};
}

static size_t elements_spanned(const struct operand *operand) {
    return operand->length && operand->lines ? (operand->lines - 1) * operand->leading + operand->length : 0;
}

static reel_status locate(struct device *device, struct operand *operand, reel_buffer buffer, size_t batch) {
    TRY(rl_find_slice(device, buffer, operand->role, &operand->slice));
    if (operand->leading < operand->length)
        return FAIL(REEL_INVALID, "ld%s must be at least %zu, but is %zu", operand->role, operand->length,
                    operand->leading);
    size_t one = elements_spanned(operand), bytes = 0;
    if (one && (__builtin_mul_overflow(batch - 1, operand->stride, &bytes) ||
                __builtin_add_overflow(bytes, one, &bytes) || __builtin_mul_overflow(bytes, operand->element, &bytes)))
        return FAIL(REEL_INVALID, "the size of %s overflows: %zu matrices that span %zu elements, %zu apart",
                    operand->role, batch, one, operand->stride);
    return rl_slice_fit(&operand->slice, bytes, operand->role);
}

/* Matrices may interleave, as the heads of one wide matrix do. Two meet if the distance between them is that between
 * two elements of one. */
static bool overlaps_itself(const struct operand *c, size_t batch) {
    size_t span = elements_spanned(c);
    for (size_t apart = 1; apart < batch && apart * c->stride < span; apart++) {
        size_t lines = apart * c->stride / c->leading, rest = apart * c->stride % c->leading;
        if (rest < c->length || (lines + 1 < c->lines && c->leading - rest < c->length)) return true;
    }
    return false;
}

static void declare(struct draft *draft, const struct operand *operand, unsigned flags, size_t at) {
    rl_draft_access(draft, operand->slice, flags, at)->alignment = (uint8_t)operand->element;
}

static UNLOCKS reel_status submit(struct stream *stream, struct gemm_op gemm, const struct operand *a,
                                  const struct operand *b, const struct operand *c) {
    /* With nothing to sum, c is only scaled: a product with alpha 0, whose operands are not read. */
    bool only_scales = gemm.k == 0;
    if (only_scales) {
        gemm.k = 1;
        gemm.alpha = 0;
        gemm.transpose_a = gemm.transpose_b = gemm.allow_tf32 = 0;
    }
    gemm.lda = only_scales ? gemm.m : a->leading;
    gemm.ldb = only_scales ? 1 : b->leading;
    gemm.ldc = c->leading;
    gemm.stride_a = gemm.batch > 1 && !only_scales ? a->stride : 0;
    gemm.stride_b = gemm.batch > 1 && !only_scales ? b->stride : 0;
    gemm.stride_c = gemm.batch > 1 ? c->stride : 0;
    const char *call = gemm.as_cublas ? "reel_gemm_as_cublas" : "reel_gemm";
    struct draft draft;
    memcpy(rl_draft_begin(&draft, OP_GEMM, call, sizeof gemm), &gemm, sizeof gemm);
    unsigned apart = only_scales ? 0 : RANGE_APART;
    declare(&draft, c, RANGE_WRITE | apart | (gemm.beta != 0 ? RANGE_READ : 0), offsetof(struct gemm_op, c));
    declare(&draft, only_scales ? c : a, RANGE_READ, offsetof(struct gemm_op, a));
    declare(&draft, only_scales ? c : b, RANGE_READ, offsetof(struct gemm_op, b));
    return rl_draft_submit(&draft, stream);
}

static UNLOCKS reel_status gemm(struct stream *stream, bool as_cublas, const reel_gemm_layout *layout, double alpha,
                                reel_buffer a_buffer, reel_buffer b_buffer, double beta, reel_buffer c_buffer) {
    TRY(NOT_NULL(layout));
    reel_type type = layout->type, type_c = layout->type_c ? layout->type_c : type;
    TRY(check_layout(layout, type_c));
    size_t m = layout->m, n = layout->n, k = layout->k, batch = layout->batch ? layout->batch : 1;
    bool by_rows = layout->row_major;
    struct operand a = describe("a", m, k, by_rows != layout->transpose_a, layout->lda, layout->stride_a, type);
    struct operand b = describe("b", k, n, by_rows != layout->transpose_b, layout->ldb, layout->stride_b, type);
    struct operand c = describe("c", m, n, by_rows, layout->ldc, layout->stride_c, type_c);
    TRY(locate(stream->object.device, &a, a_buffer, batch));
    TRY(locate(stream->object.device, &b, b_buffer, batch));
    TRY(locate(stream->object.device, &c, c_buffer, batch));
    if (m == 0 || n == 0) return REEL_OK;
    if (overlaps_itself(&c, batch))
        return FAIL(REEL_INVALID,
                    "c overlaps itself across the batch: each matrix spans %zu elements, but stride_c is %zu",
                    elements_spanned(&c), c.stride);
    /* A row-major product is the column-major one of the transposes, in the other order. */
    struct gemm_op op = {.alpha = alpha,
                         .beta = beta,
                         .m = by_rows ? n : m,
                         .n = by_rows ? m : n,
                         .k = k,
                         .batch = batch,
                         .type = type,
                         .type_c = type_c,
                         .transpose_a = by_rows ? layout->transpose_b : layout->transpose_a,
                         .transpose_b = by_rows ? layout->transpose_a : layout->transpose_b,
                         .allow_tf32 = layout->allow_tf32 && type == REEL_F32,
                         .as_cublas = as_cublas,
                         .by_rows = by_rows};
    return submit(stream, op, by_rows ? &b : &a, by_rows ? &a : &b, &c);
}

reel_status reel_gemm(reel_stream stream, const reel_gemm_layout *layout, double alpha, reel_buffer a, reel_buffer b,
                      double beta, reel_buffer c) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? gemm(self, false, layout, alpha, a, b, beta, c) : call.status);
}

reel_status reel_gemm_as_cublas(reel_stream stream, const reel_gemm_layout *layout, double alpha, reel_buffer a,
                                reel_buffer b, double beta, reel_buffer c) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? gemm(self, true, layout, alpha, a, b, beta, c) : call.status);
}
