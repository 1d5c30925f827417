/* Launches, their shapes and their arguments. */
#include "conformance/basics.h"

TEST(cover_and_grid_make_shapes) {
    CHECK(reel_cover(0, 32).grid[0] == 0 && reel_cover(32, 32).grid[0] == 1 && reel_cover(33, 32).grid[0] == 2);
    reel_shape shape = reel_grid(1, 2, 3, 4, 5, 6), wanted = {.grid = {1, 2, 3}, .block = {4, 5, 6}};
    CHECK(memcmp(&shape, &wanted, sizeof shape) == 0);
}

TEST(every_kind_of_value_reaches_the_kernel) {
    static const int64_t wanted[] = {-5, UINT32_MAX, INT64_MIN, INT64_MAX, 5, -4000000000001, 1, -300, 'x'};
    struct fixture f = fixture_open();
    reel_kernel kernel = basic_kernel(f, "store_values");
    IN_BOTH_MANNERS(manner) {
        reel_buffer out = fixture_buffer(f, NULL, sizeof wanted);
        int16_t small[] = {-300};
        begin_ops(f, manner);
        CHECK_OK(REEL_LAUNCH(f.stream, kernel, ONE_THREAD, reel_out(out), reel_i32(-5), reel_u32(UINT32_MAX),
                             reel_i64(INT64_MIN), reel_u64(UINT64_MAX), reel_named("gain", reel_f32(1.25F)),
                             reel_f64(-1000000000000.25), reel_null(), reel_bytes(small, 2), reel_bytes("x", 1)));
        small[0] = 0;
        end_ops(f, manner);
        CHECK(holds(f, out, wanted));
    }
    fixture_close(f);
}

TEST(every_thread_of_a_grid_in_three_dimensions_runs_once) {
    static const uint32_t extents[] = {5, 3, 4, 2, 7, 3};
    uint32_t wanted[5 * 3 * 4 * 2 * 7 * 3] = {0};
    for (uint32_t rank = 0; rank < COUNT_OF(wanted); rank++)
        for (uint32_t i = 0, rest = rank, digit = 1; i < 6; rest /= extents[i++], digit *= 10)
            wanted[rank] += rest % extents[i] * digit;
    struct fixture f = fixture_open();
    reel_kernel kernel = basic_kernel(f, "store_places");
    IN_BOTH_MANNERS(manner) {
        reel_buffer out = fixture_buffer(f, NULL, sizeof wanted);
        begin_ops(f, manner);
        CHECK_OK(REEL_LAUNCH(f.stream, kernel, reel_grid(2, 7, 3, 5, 3, 4), reel_out(out)));
        end_ops(f, manner);
        CHECK(holds(f, out, wanted));
    }
    fixture_close(f);
}

TEST(bytes_of_an_output_that_the_kernel_leaves_alone_survive) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    IN_BOTH_MANNERS(manner) {
        reel_buffer out = fixture_buffer(f, NULL, 16), in = fixture_buffer(f, (uint32_t[]){1, 2}, 8);
        begin_ops(f, manner);
        CHECK_OK(reel_fill(f.stream, out, reel_u32(9)));
        CHECK_OK(REEL_LAUNCH(f.stream, affine, reel_cover(4, 4), reel_out(reel_slice(out, 4, 12)), reel_in(in),
                             reel_u32(2), reel_u32(1), reel_u32(2)));
        end_ops(f, manner);
        CHECK(holds(f, out, (uint32_t[]){9, 3, 5, 9}));
    }
    fixture_close(f);
}

TEST(reel_also_orders_memory_that_is_reached_through_a_stored_pointer) {
    struct fixture f = fixture_open();
    reel_kernel triple = basic_kernel(f, "triple_through");
    reel_buffer word = fixture_buffer(f, NULL, 4), seen = fixture_buffer(f, NULL, 4);
    reel_buffer table = fixture_buffer(f, &(void *){address_of(word)}, sizeof(void *));
    IN_BOTH_MANNERS(manner) {
        begin_ops(f, manner);
        CHECK_OK(reel_fill(f.stream, word, reel_u32(1 + manner)));
        CHECK_OK(REEL_LAUNCH(f.stream, triple, ONE_THREAD, reel_in(table), reel_also(reel_inout(word))));
        CHECK_OK(REEL_LAUNCH(f.stream, triple, ONE_THREAD, reel_also(reel_inout(word)), reel_in(table)));
        CHECK_OK(reel_copy(f.stream, seen, word));
        end_ops(f, manner);
        CHECK_EQUAL(read_word(f, seen, 0), 9 * (1 + manner));
    }
    fixture_close(f);
}

TEST(a_raw_launch_copies_its_parameters_and_keeps_its_place) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = fixture_buffer(f, NULL, 4), seen = fixture_buffer(f, NULL, 4);
    void *address = address_of(word);
    uint32_t scale = 10, add = 0, count = 1;
    void *parameters[] = {&address, &address, &scale, &add, &count};
    IN_BOTH_MANNERS(manner) {
        begin_ops(f, manner);
        CHECK_OK(reel_fill(f.stream, word, reel_u32(manner)));
        for (add = 1; add <= 3; add++) CHECK_OK(reel_launch_raw(f.stream, affine, ONE_THREAD, parameters));
        CHECK_OK(reel_copy(f.stream, seen, word));
        end_ops(f, manner);
        CHECK_EQUAL(read_word(f, seen, 0), 1000 * manner + 123);
    }
    parameters[3] = NULL;
    CHECK_FAILS(reel_launch_raw(f.stream, affine, ONE_THREAD, parameters), REEL_INVALID, "\"affine\"", "number 4");
    fixture_close(f);
}

TEST(a_bad_shape_is_refused) {
    const struct {
        reel_shape shape;
        const char *words;
    } cases[] = {
        {reel_grid(1, 0, 1, 1, 1, 1), "1 x 0 x 1"},
        {reel_grid(1, 1, 65536, 1, 1, 1), "1 x 1 x 65536"},
        {reel_cover(SIZE_MAX, 32), "takes a grid"},
        {reel_cover((size_t)1 << 37, 32), "takes a grid"},
        {reel_cover(5, 0), "0 x 1 x 1"},
        {reel_cover(1, 1025), "1025 x 1 x 1"},
        {reel_grid(1, 1, 1, 32, 32, 2), "32 x 32 x 2"},
        {reel_grid(1, 1, 1, 1, 1, 65), "1 x 1 x 65"},
        {reel_grid(1, 1, 1, 65536, 65536, 1), "65536 x 65536 x 1"},
        {{.grid = {3, 1, 1}, .block = {1, 1, 1}, .cluster = {2, 1, 1}}, "must divide"},
        {{.grid = {2, 1, 1}, .block = {1, 1, 1}, .cluster = {2, 0, 0}}, "2 x 0 x 0"},
        {{.grid = {1, 1, 1}, .block = {1, 1, 1}, .shared_bytes = UINT32_MAX}, "4294967295"},
        {{.grid = {1, 1, 1}, .block = {1, 1, 1}, .flags = 4}, "flags"},
        {{.grid = {1, 1, 1}, .block = {1, 1, 1}, .reserved[2] = 1}, "reserved"},
    };
    struct fixture f = fixture_open();
    reel_kernel kernel = basic_kernel(f, "store_places");
    reel_buffer out = fixture_buffer(f, NULL, 4);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(REEL_LAUNCH(f.stream, kernel, cases[i].shape, reel_out(out)), REEL_INVALID, cases[i].words);
    fixture_close(f);
}

TEST(too_few_too_many_and_ill_fitting_arguments) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = fixture_buffer(f, NULL, 4);
    reel_arg args[] = {reel_out(word), reel_in(word), reel_u32(1), reel_u32(1), reel_u32(1), reel_u32(1)};
    CHECK_FAILS(reel_launch(f.stream, affine, ONE_THREAD, args, 4), REEL_INVALID, "\"affine\" takes 5", "given 4");
    CHECK_FAILS(reel_launch(f.stream, affine, ONE_THREAD, args, 6), REEL_INVALID, "\"affine\" takes 5", "given 6");
    const struct {
        reel_arg arg;
        const char *words;
    } cases[] = {
        {reel_f64(1), "\"affine\" takes 4 bytes as argument 3, but was given 8 (reel_f64)"},
        {reel_in(word), "takes 4 bytes as argument 3, but was given 8 (reel_in)"},
        {reel_bytes("ab", 2), "takes 4 bytes as argument 3, but was given 2"},
        {reel_bytes("ab", SIZE_MAX), "takes 4 bytes as argument 3"},
        {reel_bytes(NULL, 4), "NULL"},
        {reel_named(NULL, reel_u32(1)), "NULL"},
        {{{0}}, "argument 3"},
        {{{UINT32_MAX}}, "argument 3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        args[2] = cases[i].arg;
        CHECK_FAILS(reel_launch(f.stream, affine, ONE_THREAD, args, 5), REEL_INVALID, cases[i].words);
    }
    args[2] = reel_u32(1);
    args[5] = reel_also(reel_u32(1));
    CHECK_FAILS(reel_launch(f.stream, affine, ONE_THREAD, args, 6), REEL_INVALID, "argument 6", "reel_u32");
    args[1] = reel_named("input", reel_in(word));
    CHECK_FAILS(reel_launch(f.stream, affine, ONE_THREAD, args, 5), REEL_INVALID, "argument 2", "reel_graph_bind");
    args[0] = reel_i32(0);
    CHECK_FAILS(reel_launch(f.stream, affine, ONE_THREAD, args, 5), REEL_INVALID, "8 bytes as argument 1", "given 4");
    CHECK_EQUAL(read_word(f, word, 0), 0);
    fixture_close(f);
}
