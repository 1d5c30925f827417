/* Matrix products in every layout, and the layouts that are refused. */
#include "product.h"

static const reel_gemm_layout types[] = {
    {.type = REEL_F32},
    {.type = REEL_F64},
    {.type = REEL_F16},
    {.type = REEL_BF16},
    {.type = REEL_F16, .type_c = REEL_F32},
    {.type = REEL_BF16, .type_c = REEL_F32},
};

/* In every pair of types. */
static void check_in_all_types(struct fixture f, struct product product) {
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        product.layout.type = types[i].type;
        product.layout.type_c = types[i].type_c;
        check_product(f, product);
    }
}

/* The product, alone and in a batch, in every type and in both orders. */
static void check_variants(struct product product) {
    struct fixture f = fixture_open();
    reel_gemm_layout *layout = &product.layout;
    layout->stride_a = layout->m * layout->k + 1;
    layout->stride_b = layout->k * layout->n + 1;
    layout->stride_c = layout->m * layout->n + 1;
    for (int variant = 0; variant < 4; variant++) {
        layout->batch = variant & 1 ? 3 : 1;
        layout->row_major = layout->transpose_a = variant & 2;
        check_in_all_types(f, product);
    }
    fixture_close(f);
}

static void check_orders_and_transposes(struct product product) {
    struct fixture f = fixture_open();
    for (int bits = 0; bits < 8; bits++) {
        product.layout.row_major = bits & 1;
        product.layout.transpose_a = bits & 2;
        product.layout.transpose_b = bits & 4;
        check_in_all_types(f, product);
    }
    fixture_close(f);
}

TEST(a_product_by_hand_in_both_orders) {
    struct fixture f = fixture_open();
    reel_buffer a = fixture_buffer(f, (float[]){1, 2, 3, 4, 5, 6}, 24), c = fixture_buffer(f, NULL, 16);
    reel_buffer b = fixture_buffer(f, (float[]){7, 8, 9, 10, 11, 12}, 24);
    reel_gemm_layout layout = {.m = 2, .n = 2, .k = 3, .type = REEL_F32};
    CHECK_OK(reel_gemm(f.stream, &layout, 1, a, b, 0, c));
    CHECK(holds(f, c, (float[]){76, 100, 103, 136}));
    layout.row_major = true;
    CHECK_OK(reel_gemm(f.stream, &layout, 1, a, b, 0, c));
    CHECK(holds(f, c, (float[]){58, 64, 139, 154}));
    fixture_close(f);
}

TEST(packed_products_in_every_order_transpose_and_type) {
    check_orders_and_transposes((struct product){.layout = {.m = 40, .n = 24, .k = 32}, .alpha = 1.5, .beta = -0.75});
}

TEST(products_with_leading_dimensions_and_strides) {
    reel_gemm_layout layout = {.m = 13, .n = 7, .k = 19, .lda = 21, .ldb = 23, .ldc = 15, .batch = 3};
    layout.stride_a = 401, layout.stride_b = 443, layout.stride_c = 199;
    check_orders_and_transposes((struct product){.layout = layout, .alpha = -0.3, .beta = 1.1});
}

TEST(products_of_vectors_and_of_single_numbers) {
    static const reel_gemm_layout shapes[] = {
        {.m = 1, .n = 1, .k = 1}, {.m = 1, .n = 1, .k = 70}, {.m = 65, .n = 1, .k = 33}, {.m = 9, .n = 5, .k = 1}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_variants((struct product){.layout = shapes[i], .alpha = 2, .beta = 1});
}

TEST(a_batch_may_share_a_or_b_and_interleave_c) {
    static const reel_gemm_layout layouts[] = {
        {.m = 8, .n = 6, .k = 5, .batch = 4, .stride_b = 30, .stride_c = 48},
        {.m = 8, .n = 6, .k = 5, .batch = 4, .stride_a = 40, .stride_c = 48},
        {.m = 8, .n = 6, .k = 5, .batch = 4, .stride_a = 1, .stride_b = 2, .ldc = 32, .stride_c = 8},
    };
    struct fixture f = fixture_open();
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        check_in_all_types(f, (struct product){.layout = layouts[i], .alpha = 1, .beta = 0.5});
    fixture_close(f);
}

TEST(a_batch_may_be_longer_than_a_grid_is_deep) {
    struct fixture f = fixture_open();
    reel_gemm_layout layout = {.m = 2, .n = 1, .k = 2, .type = REEL_F32, .batch = 66000, .stride_b = 2, .stride_c = 2};
    check_product(f, (struct product){.layout = layout, .alpha = 1});
    fixture_close(f);
}

TEST(products_of_slices_that_are_aligned_to_one_element) {
    check_variants((struct product){.layout = {.m = 32, .n = 16, .k = 64}, .alpha = 1, .beta = 1, .misaligned = true});
}

TEST(with_beta_0_a_nan_in_c_does_not_show) {
    check_variants((struct product){.layout = {.m = 33, .n = 17, .k = 9}, .alpha = 1});
}

TEST(with_alpha_0_a_nan_in_a_or_b_does_not_show) {
    check_variants((struct product){.layout = {.m = 33, .n = 17, .k = 9}, .beta = -2});
    check_variants((struct product){.layout = {.m = 16, .n = 8, .k = 8}, .beta = 1});
}

TEST(with_alpha_and_beta_0_c_is_cleared) {
    check_variants((struct product){.layout = {.m = 33, .n = 17, .k = 9}});
}

TEST(a_product_with_k_0_scales_c) {
    check_variants((struct product){.layout = {.m = 33, .n = 17}, .alpha = 1, .beta = 0.5});
    check_variants((struct product){.layout = {.m = 5, .n = 1}, .alpha = 1});
}

TEST(a_product_with_no_rows_or_columns) {
    check_variants((struct product){.layout = {.n = 3, .k = 4}, .alpha = 1});
    check_variants((struct product){.layout = {.m = 3, .k = 4}, .alpha = 1});
}

/* A half's own sum of ones would stop at 2048, or at 256 in bf16. */
TEST(long_sums_of_halves_are_made_in_f32) {
    enum { SIDE = 8, K = 8192 };
    static const struct {
        reel_type type;
        uint16_t one;
    } halves[] = {{REEL_F16, 0x3C00}, {REEL_BF16, 0x3F80}};
    struct fixture f = fixture_open();
    reel_buffer ones = fixture_buffer(f, NULL, 2 * SIDE * K), c = fixture_buffer(f, NULL, 2 * SIDE * SIDE);
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        reel_gemm_layout layout = {.m = SIDE, .n = SIDE, .k = K, .type = halves[i].type};
        CHECK_OK(reel_fill(f.stream, ones, reel_bytes(&halves[i].one, 2)));
        CHECK_OK(reel_gemm(f.stream, &layout, 1, ones, ones, 0, c));
        void *sums = downloaded(f, c);
        for (size_t at = 0; at < SIDE * SIDE; at++) CHECK(number_at(halves[i].type, sums, at) == K);
        free(sums);
    }
    fixture_close(f);
}

/* From CUDA 13 on, cuBLAS then allocates inside the call, which a capture turns into nodes. */
TEST_ALONE(an_emulated_f64_product_is_replayed_with_the_eager_bits) {
    enum { SIDE = 1024, COUNT = SIDE * SIDE, BYTES = COUNT * sizeof(double) };
    setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "1", 1);
    setenv("CUBLAS_EMULATION_STRATEGY", "eager", 1);
    struct fixture f = fixture_open();
    fixture_need_gpu(f);
    reel_gemm_layout layout = {.m = SIDE, .n = SIDE, .k = SIDE, .type = REEL_F64};
    double *numbers = allocate(BYTES), *results[2];
    for (size_t i = 0; i < COUNT; i++) numbers[i] = 1 / (double)(1 + i % 1009);
    reel_buffer a = fixture_buffer(f, numbers, BYTES), b = fixture_buffer(f, NULL, BYTES);
    for (int is_replayed = 0; is_replayed < 2; is_replayed++) {
        reel_buffer c = fixture_buffer(f, NULL, BYTES);
        if (is_replayed) begin_ops(f, REPLAYED);
        CHECK_OK(reel_copy(f.stream, b, a));
        CHECK_OK(reel_gemm(f.stream, &layout, 1, a, b, 0, c));
        CHECK_OK(reel_gemm(f.stream, &layout, 1, a, c, 0, b));
        CHECK_OK(reel_copy(f.stream, c, b));
        if (is_replayed) end_ops(f, REPLAYED);
        results[is_replayed] = downloaded(f, c);
    }
    CHECK(results[0][COUNT - 1] > 0 && memcmp((void *)results[0], (void *)results[1], BYTES) == 0);
    free(numbers), free(results[0]), free(results[1]);
    fixture_close(f);
}

TEST(tf32_is_used_only_on_request) {
    struct fixture f = fixture_open();
    struct product product = {.layout = {.m = 256, .n = 256, .k = 64, .type = REEL_F32}, .alpha = 1};
    unsigned char *results[3];
    product_prepare(f, &product);
    for (int round = 0; round < 3; round++) {
        product.layout.allow_tf32 = round == 1;
        product_queue(f, &product);
        results[round] = product_check(f, &product);
    }
    size_t size = product.c.buffer.slice.size;
    CHECK_EQUAL(memcmp(results[0], results[1], size) != 0, f.is_gpu && fixture_info(f).compute_capability >= 80);
    CHECK(memcmp(results[0], results[2], size) == 0);
    for (int round = 0; round < 3; round++) free(results[round]);
    product_free(&product);
    check_in_all_types(f, (struct product){.layout = {.m = 64, .n = 32, .k = 16, .allow_tf32 = true}, .alpha = 1});
    fixture_close(f);
}

/* ---- Refusals ---- */

struct refusal {
    reel_gemm_layout layout;
    const char *words;
};

#define CUBE .m = 4, .n = 4, .k = 4

static void check_refusals(const struct refusal *cases, size_t count) {
    struct fixture f = fixture_open();
    reel_buffer a = fixture_buffer(f, NULL, 256), b = fixture_buffer(f, NULL, 128);
    struct fenced c = fenced_buffer(f, NULL, 192, 0);
    CHECK_OK(reel_set_label(b.id, "weights"));
    for (size_t i = 0; i < count; i++)
        CHECK_FAILS(reel_gemm(f.stream, &cases[i].layout, 1, a, b, 0, c.slice), REEL_INVALID, "reel_gemm",
                    cases[i].words);
    unsigned char *bytes = fenced_bytes(f, c);
    CHECK(is_blank(bytes, c.slice.size));
    free(bytes);
    fixture_close(f);
}

TEST(a_bad_gemm_layout_is_refused_and_writes_nothing) {
    static const struct refusal cases[] = {
        {{CUBE}, "type must be f32, f64, f16 or bf16, but is 0"},
        {{CUBE, .type = REEL_BF16 + 1}, "but is 5"},
        {{CUBE, .type = REEL_F32, .type_c = REEL_F16}, "is f16 for f32"},
        {{CUBE, .type = REEL_F64, .type_c = REEL_F32}, "is f32 for f64"},
        {{CUBE, .type = REEL_F16, .type_c = REEL_BF16}, "is bf16 for f16"},
        {{CUBE, .type = REEL_F32, .reserved[3] = 1}, "reserved"},
        {{CUBE, .type = REEL_F32, .lda = 3}, "lda must be at least 4, but is 3"},
        {{.m = 2, .n = 5, .k = 2, .type = REEL_F32, .row_major = true, .ldb = 4}, "ldb must be at least 5, but is 4"},
        {{.m = 5, .n = 2, .k = 2, .type = REEL_F32, .ldc = 2}, "ldc must be at least 5, but is 2"},
        {{.m = 1, .n = 1, .k = 65, .type = REEL_F32}, "a needs 260 bytes"},
        {{CUBE, .type = REEL_F32, .ldb = 10}, "b needs 136 bytes, but buffer \"weights\" has 128"},
        {{.m = 7, .n = 7, .k = 1, .type = REEL_F16, .type_c = REEL_F32}, "c needs 196 bytes, but its slice of"},
        {{CUBE, .type = REEL_F32, .batch = 2, .stride_b = 17, .stride_c = 16}, "b needs 132 bytes"},
        {{CUBE, .type = REEL_F32, .batch = 2}, "c overlaps itself"},
        {{CUBE, .type = REEL_F32, .batch = 2, .stride_c = 15}, "stride_c is 15"},
        {{CUBE, .type = REEL_F32, .batch = 3, .ldc = 8, .stride_c = 4}, "c overlaps itself"},
        {{CUBE, .type = REEL_F32, .batch = 2, .ldc = 7, .stride_c = 4}, "c overlaps itself"},
    };
    check_refusals(cases, COUNT_OF(cases));
}

TEST(gemm_sizes_that_overflow) {
    static const struct refusal cases[] = {
        {{.m = (size_t)1 << 32, .n = 1, .k = 1, .type = REEL_F32}, "m may be at most 2147483647, but is 4294967296"},
        {{.m = 1, .n = 1, .k = SIZE_MAX, .type = REEL_F32}, "k may be at most"},
        {{CUBE, .type = REEL_F32, .ldc = (size_t)1 << 62}, "ldc may be at most"},
        {{CUBE, .type = REEL_F32, .batch = SIZE_MAX}, "batch may be at most"},
        {{.m = INT32_MAX, .n = 1, .k = INT32_MAX, .type = REEL_F64}, "size of a overflows"},
        {{CUBE, .type = REEL_F32, .batch = 3, .stride_a = (size_t)1 << 63}, "size of a overflows"},
        {{CUBE, .type = REEL_F32, .batch = 2, .stride_b = SIZE_MAX}, "size of b overflows"},
        {{CUBE, .type = REEL_F32, .batch = 2, .stride_c = (size_t)1 << 62}, "size of c overflows"},
    };
    check_refusals(cases, COUNT_OF(cases));
}

TEST(c_may_touch_an_input_but_not_overlap_it_or_split_an_element) {
    struct fixture f = fixture_open();
    reel_gemm_layout layout = {CUBE, .type = REEL_F32};
    reel_buffer all = fixture_buffer(f, NULL, 256), input = reel_slice(all, 0, 64), next = reel_slice(all, 64, 64);
    CHECK_OK(reel_set_label(all.id, "arena"));
    CHECK_OK(reel_gemm(f.stream, &layout, 1, all, all, 0, next));
    CHECK_FAILS(reel_gemm(f.stream, &layout, 1, input, next, 0, input), REEL_INVALID, "overlap", "64 bytes", "arena");
    CHECK_FAILS(reel_gemm(f.stream, &layout, 1, input, next, 0, reel_slice(all, 124, 64)), REEL_INVALID, "4 bytes");
    CHECK_FAILS(reel_gemm(f.stream, &layout, 1, input, input, 0, reel_slice(all, 66, 64)), REEL_INVALID, "arena",
                "aligned to 4 bytes, but is 2 past");
    fixture_close(f);
}
