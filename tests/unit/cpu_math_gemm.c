/* GEMM on the CPU device against float64 loops, with OpenBLAS and without. */
#include "cpu_device.h"

#include "cpu/openblas.h"

#include <math.h>

static double from_half(reel_type type, unsigned bits) {
    int digits = type == REEL_F16 ? 10 : 7, top = type == REEL_F16 ? 31 : 255;
    int exponent = (int)(bits >> digits) & top, fraction = (int)bits & ((1 << digits) - 1);
    double size = ldexp(exponent ? fraction + (1 << digits) : fraction, MAX(exponent, 1) - top / 2 - digits);
    if (exponent == top) size = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

static double get(reel_type type, const void *values, size_t index) {
    if (type == REEL_F64) return ((const double *)values)[index];
    return type == REEL_F32 ? ((const float *)values)[index] : from_half(type, ((const uint16_t *)values)[index]);
}

/* Numbers of either sign whose size lies from 0.5 to 1. */
static void *random_values(reel_type type, size_t count) {
    static uint64_t state = 1;
    void *values = malloc(count * rl_type_bytes(type));
    CHECK(values);
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        double value = (state >> 63 ? -0x1p-53 : 0x1p-53) * (double)(state >> 11 | 1ULL << 52);
        if (type == REEL_F64) ((double *)values)[i] = value;
        if (type == REEL_F32) ((float *)values)[i] = (float)value;
        if (type == REEL_F16) ((uint16_t *)values)[i] = (state >> 48 & 0x83FF) | 0x3800;
        if (type == REEL_BF16) ((uint16_t *)values)[i] = (state >> 48 & 0x807F) | 0x3F00;
    }
    return values;
}

static struct op op_of(struct gemm_op *gemm) {
    return (struct op){.kind = OP_GEMM, .byte_count = sizeof *gemm, .bytes = gemm};
}

static void check_result(const struct gemm_op *op, const void *old_c, size_t count) {
    double rounding = op->type_c == REEL_F16 ? 0x1p-11 : op->type_c == REEL_BF16 ? 0x1p-8 : 0;
    double slack = (double)(op->k + 2) * (op->type == REEL_F64 ? 1e-14 : 2e-6);
    for (size_t at = 0; at < count; at++) {
        size_t item = at / op->stride_c, column = at % op->stride_c / op->ldc, row = at % op->stride_c % op->ldc;
        double found = get(op->type_c, op->c, at), old = get(op->type_c, old_c, at), sum = 0;
        if (row >= op->m || column >= op->n) {
            CHECK(found == old || (isnan(found) && isnan(old)));
            continue;
        }
        for (size_t i = 0; op->alpha != 0 && i < op->k; i++)
            sum +=
                get(op->type, op->a, item * op->stride_a + (op->transpose_a ? row * op->lda + i : i * op->lda + row)) *
                get(op->type, op->b,
                    item * op->stride_b + (op->transpose_b ? i * op->ldb + column : column * op->ldb + i));
        double wanted = op->alpha * sum + (op->beta != 0 ? op->beta * old : 0);
        CHECK_THAT(fabs(found - wanted) <= slack + rounding * fabs(wanted), "type %d, %zu x %zu x %zu: %g, not %g",
                   op->type, op->m, op->n, op->k, found, wanted);
    }
}

/* Runs it eagerly, and at the same time in two lanes of a graph. What may not be read is filled with NaN. */
static void check_product(struct gemm_op op, size_t gap) {
    op.lda = (op.transpose_a ? op.k : op.m) + gap;
    op.ldb = (op.transpose_b ? op.n : op.k) + 2 * gap;
    op.ldc = op.m + 3 * gap;
    op.stride_a = op.lda * (op.transpose_a ? op.m : op.k) + gap;
    op.stride_c = op.ldc * op.n + gap;
    size_t count_b = op.ldb * (op.transpose_b ? op.k : op.n), count = op.stride_c * op.batch;
    size_t bytes = count * rl_type_bytes(op.type_c);
    op.stride_b = gap ? count_b : 0;
    void *a = random_values(op.type, op.stride_a * op.batch), *b = random_values(op.type, count_b * op.batch);
    void *old_c = random_values(op.type_c, count);
    if (op.beta == 0) memset(old_c, 0xFF, bytes);
    if (op.alpha == 0) memset(a, 0xFF, op.stride_a * rl_type_bytes(op.type));
    op.a = a;
    op.b = b;
    struct gemm_op copies[3] = {op, op, op};
    for (size_t i = 0; i < 3; i++) copies[i].c = memcpy(random_values(op.type_c, count), old_c, bytes);
    struct executable *graph =
        build((struct planned[]){{.op = op_of(copies + 1)}, {.op = op_of(copies + 2), .lane = 1}}, 2);
    OK(cpu->launch(other_queue, graph));
    run_now(op_of(copies));
    OK(cpu->queue_sync(other_queue));
    check_result(copies, old_c, count);
    CHECK(memcmp(copies[0].c, copies[1].c, bytes) == 0 && memcmp(copies[0].c, copies[2].c, bytes) == 0);
    OK(cpu->executable_destroy(graph));
    for (size_t i = 0; i < 3; i++) free(copies[i].c);
    free(a);
    free(b);
    free(old_c);
}

static void check_layouts(void) {
    static const reel_type types[][2] = {{REEL_F32, REEL_F32},   {REEL_F64, REEL_F64}, {REEL_F16, REEL_F16},
                                         {REEL_BF16, REEL_BF16}, {REEL_F16, REEL_F32}, {REEL_BF16, REEL_F32}};
    static const struct gemm_op cases[] = {{.m = 1, .n = 1, .k = 1, .batch = 1, .alpha = 1},
                                           {.m = 37, .n = 5, .k = 11, .batch = 3, .alpha = -1.5, .beta = 0.25},
                                           {.m = 3, .n = 34, .k = 2, .batch = 2, .alpha = 2},
                                           {.m = 4, .n = 3, .k = 5, .batch = 2, .beta = -2}};
    open_cpu();
    for (size_t type = 0; type < COUNT_OF(types); type++) {
        for (size_t variant = 0; variant < 8 * COUNT_OF(cases); variant++) {
            struct gemm_op op = cases[variant / 8];
            op.type = types[type][0];
            op.type_c = types[type][1];
            op.transpose_a = variant & 1;
            op.transpose_b = variant >> 1 & 1;
            check_product(op, variant >> 2 & 1);
        }
    }
    check_product(
        (struct gemm_op){.m = 150, .n = 140, .k = 130, .batch = 1, .alpha = 1, .type = REEL_F32, .type_c = REEL_F32},
        0);
    close_cpu();
}

TEST_ALONE(every_layout_by_openblas) {
    if (rl_library_load(&rl_openblas_library) != REEL_OK) test_skip("%s", rl_cause());
    check_layouts();
}

TEST_ALONE(every_layout_by_plain_loops) {
    setenv("REEL_OPENBLAS", "/no/such/library.so", 1);
    setenv("REEL_CPU_THREADS", "3", 1);
    check_layouts();
    CHECK(!rl_openblas_library.handle);
}

TEST_ALONE(an_openblas_with_64_bit_integers_is_noticed_and_not_called) {
    setenv("REEL_OPENBLAS", WIDE_BLAS_PATH, 1);
    CHECK_STATUS(rl_openblas_load(), REEL_UNSUPPORTED);
    CHECK_CONTAINS(rl_cause(), "has 64-bit integers");
    check_layouts();
}

/* A half times 3 or 3/8 is exact in f32, so only the last rounding shows: it meets ties, subnormals and
 * overflow. */
static void check_rounding(reel_type type, double factor) {
    enum { ALL = 1 << 16 };
    static uint16_t values[ALL], results[ALL];
    uint16_t one = type == REEL_F16 ? 0x3C00 : 0x3F80;
    int digits = type == REEL_F16 ? 10 : 7, lowest = type == REEL_F16 ? -14 : -126;
    for (size_t i = 0; i < ALL; i++) values[i] = (uint16_t)i;
    run_now(OP(OP_GEMM, struct gemm_op, .a = values, .b = &one, .c = results, .alpha = factor, .m = ALL, .n = 1, .k = 1,
               .lda = ALL, .ldb = 1, .ldc = ALL, .batch = 1, .type = type, .type_c = type));
    for (unsigned i = 0; i < ALL; i++) {
        double wanted = factor * from_half(type, i), found = from_half(type, results[i]);
        if (isfinite(wanted) && wanted != 0) {
            double unit = ldexp(1, MAX(ilogb(wanted), lowest) - digits);
            wanted = nearbyint(wanted / unit) * unit;
            if (fabs(wanted) >= ldexp(1, 2 - lowest)) wanted *= INFINITY;
        }
        CHECK_THAT(found == wanted || (isnan(found) && isnan(wanted)), "%#x gives %a, not %a", i, found, wanted);
    }
}

TEST_ALONE(every_half_is_rounded_to_nearest_even) {
    open_cpu();
    for (reel_type type = REEL_F16; type <= REEL_BF16; type++) {
        check_rounding(type, 3);
        check_rounding(type, 0.375);
    }
    close_cpu();
}
