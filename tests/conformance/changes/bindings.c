/* Giving a graph other buffers. */
#include "conformance/rounds.h"

TEST(slices_follow_a_binding_and_captured_is_always_the_recorded_range) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer recorded = fixture_buffer(f, NULL, 8), other = fixture_buffer(f, NULL, 32);
    begin_ops(f, REPLAYED);
    CHECK_OK(launch_affine(f.stream, affine, word_of(recorded, 0), word_of(recorded, 0), 1, 1));
    CHECK_OK(launch_affine(f.stream, affine, word_of(recorded, 1), word_of(recorded, 0), 10, 0));
    reel_graph graph = end_capture(f);
    hold_up(f.stream);
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_OK(reel_graph_bind(graph, recorded, other));
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_FAILS(reel_graph_bind(graph, other, other), REEL_NOT_FOUND, "was recorded with");
    CHECK_OK(reel_graph_bind(graph, recorded, reel_slice(other, 12, 8)));
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_OK(reel_graph_bind(graph, word_of(recorded, 1), word_of(other, 7)));
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_OK(reel_graph_bind(graph, recorded, recorded));
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK(holds(f, recorded, (uint32_t[]){2, 20}));
    CHECK(holds(f, other, (uint32_t[]){1, 10, 0, 2, 10, 0, 0, 20}));
    CHECK_EQUAL(fixture_graph_info(graph).rebuilds, 0);
    fixture_close(f);
}

TEST(an_empty_slice_goes_with_the_slice_of_its_op_that_it_points_into) {
    struct fixture f = fixture_open();
    reel_kernel measure = fixture_kernel(
        fixture_module(f, "extern \"C\" __global__ void measure(long long *to, const char *begin, const char *end) {"
                          "    *to = end - begin;"
                          "}"),
        "measure");
    reel_buffer whole = fixture_buffer(f, NULL, 32), lengths = fixture_buffer(f, NULL, 6 * 8);
    reel_buffer halves[] = {reel_slice(whole, 0, 16), reel_slice(whole, 16, 16)};
    begin_ops(f, REPLAYED);
    for (size_t i = 0; i < 6; i++) {
        reel_buffer half = halves[i / 3], empty = reel_slice(half, i % 3 * 8, 0);
        CHECK_OK(REEL_LAUNCH(f.stream, measure, ONE_THREAD, reel_out(reel_slice(lengths, 8 * i, 8)), reel_in(half),
                             reel_in(empty), reel_also(reel_in(empty))));
    }
    reel_graph graph = end_capture(f);
    for (size_t i = 0; i < 3; i++) {
        CHECK_OK(reel_graph_bind(graph, i < 2 ? halves[i] : whole, fixture_buffer(f, NULL, 32)));
        CHECK_OK(reel_graph_launch(f.stream, graph));
        CHECK(holds(f, lengths, (int64_t[]){0, 8, 16, 0, 8, 16}));
    }
    fixture_close(f);
}

TEST(a_launch_checks_all_bindings_together) {
    struct fixture f = fixture_open();
    reel_buffer a = new_word(f, 1), b = new_word(f, 2);
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_copy(f.stream, a, b));
    reel_graph graph = end_capture(f);
    CHECK_OK(reel_graph_bind(graph, a, b));
    CHECK_FAILS(reel_graph_launch(f.stream, graph), REEL_INVALID, "the bindings break op 1 (reel_copy)", "overlap");
    CHECK_OK(reel_graph_bind(graph, b, a));
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK(read_word(f, a, 0) == 1 && read_word(f, b, 0) == 1);
    fixture_close(f);
}

TEST(a_binding_that_changes_the_overlaps_leads_to_a_new_plan) {
    enum { BYTES = 1 << 18, CHAIN = 8 };
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer a = fixture_buffer(f, NULL, BYTES), b = fixture_buffer(f, NULL, BYTES);
    uint32_t wanted[2] = {0};
    begin_ops(f, REPLAYED);
    for (uint32_t i = 0; i < 2 * CHAIN; i++)
        CHECK_OK(launch_affine(f.stream, affine, i < CHAIN ? a : b, i < CHAIN ? a : b, 3, i));
    reel_graph graph = end_capture(f);
    size_t lanes_apart = fixture_graph_info(graph).lanes;
    for (uint32_t round = 0; round < 6; round++) {
        bool joined = round % 2;
        CHECK_OK(reel_graph_bind(graph, b, joined ? a : b));
        CHECK_OK(reel_graph_launch(f.stream, graph));
        for (uint32_t i = 0; i < 2 * CHAIN; i++) {
            uint32_t *word = &wanted[i >= CHAIN && !joined];
            *word = *word * 3 + i;
        }
        CHECK_EQUAL(fixture_graph_info(graph).lanes, joined ? 1 : lanes_apart);
        CHECK_EQUAL(fixture_graph_info(graph).rebuilds, round);
    }
    uint32_t *found[] = {downloaded(f, a), downloaded(f, b)};
    for (size_t i = 0; i < BYTES / 4; i++) CHECK(found[0][i] == wanted[0] && found[1][i] == wanted[1]);
    free(found[0]);
    free(found[1]);
    fixture_close(f);
}

TEST(a_bad_binding_leaves_the_graph_as_it_was) {
    struct fixture f = fixture_open();
    reel_kernel triple = basic_kernel(f, "triple_through");
    reel_buffer pair = fixture_buffer(f, NULL, 8), reached = new_word(f, 1), spare = fixture_buffer(f, NULL, 8);
    void *address = address_of(reached);
    reel_buffer pointer = fixture_buffer(f, (const void *)&address, sizeof address);
    begin_ops(f, REPLAYED);
    reel_graph empty = end_capture(f);
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(f.stream, pair, reel_u32(7)));
    CHECK_OK(REEL_LAUNCH(f.stream, triple, ONE_THREAD, reel_in(pointer), reel_also(reel_inout(reached))));
    reel_graph graph = end_capture(f);
    CHECK_FAILS(reel_graph_bind(graph, pair, word_of(spare, 0)), REEL_INVALID, "needs 8 bytes", "has 4");
    CHECK_FAILS(reel_graph_bind(graph, word_of(pair, 0), spare), REEL_INVALID, "op 1 (reel_fill)", "only partly");
    CHECK_FAILS(reel_graph_bind(graph, reached, spare), REEL_INVALID, "cannot be bound", "op 2 (reel_launch)");
    CHECK_STATUS(reel_graph_bind(graph, spare, pair), REEL_NOT_FOUND);
    CHECK_STATUS(reel_graph_bind(empty, pair, spare), REEL_NOT_FOUND);
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK(holds(f, pair, (uint32_t[]){7, 7}) && holds(f, spare, (uint32_t[]){0, 0}));
    CHECK_EQUAL(read_word(f, reached, 0), 3);
    fixture_close(f);
}

TEST(a_graph_holds_a_replacement_until_it_is_replaced_in_turn) {
    struct fixture f = fixture_open();
    reel_buffer from = new_word(f, 1), to = new_word(f, 0);
    reel_graph graph = affine_graph(f, basic_kernel(f, "affine"), to, from, 1, 0);
    size_t before = settled_info(f).live_objects;
    for (uint32_t round = 0; round < 5; round++) {
        reel_buffer replacement = new_word(f, 10 + round);
        CHECK_OK(reel_graph_bind(graph, from, replacement));
        CHECK_OK(reel_release(replacement.id));
        CHECK_OK(reel_device_sync(f.device));
        CHECK_OK(reel_graph_launch(f.stream, graph));
        CHECK_EQUAL(read_word(f, to, 0), 10 + round);
        CHECK_EQUAL(settled_info(f).live_objects, before + 1);
    }
    fixture_close(f);
}

enum { SIDE = 16, MATRIX_BYTES = 4 * SIDE * SIDE };

/* Of four matrices: the first is copied, squared and transformed, and the last is random. */
static void queue_library_ops(struct fixture f, reel_rng rng, const reel_buffer matrices[4]) {
    reel_gemm_layout product = {.m = SIDE, .n = SIDE, .k = SIDE, .type = REEL_F32};
    reel_fft_layout transform = {.kind = REEL_FFT_FORWARD, .type = REEL_F32, .size = {SIDE * SIDE / 2}};
    CHECK_OK(reel_copy(f.stream, matrices[1], matrices[0]));
    CHECK_OK(reel_gemm(f.stream, &product, 1, matrices[0], matrices[1], 0, matrices[2]));
    CHECK_OK(reel_fft(f.stream, &transform, matrices[1], matrices[2]));
    CHECK_OK(reel_rng_seek(f.stream, rng, 1, 0));
    CHECK_OK(reel_rng_uniform(f.stream, rng, REEL_F32, matrices[3]));
    CHECK_OK(reel_upload(f.stream, word_of(matrices[3], 5), "five", 4));
}

static void create_matrices(struct fixture f, uint64_t seed, reel_buffer out[4]) {
    float numbers[SIDE * SIDE];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) numbers[i] = (float)(next_random(&seed) % 5);
    for (size_t i = 0; i < 4; i++) out[i] = fixture_buffer(f, i ? NULL : numbers, MATRIX_BYTES);
}

TEST(library_ops_follow_their_bindings_and_queued_launches_keep_theirs) {
    enum { SETS = 3 };
    struct fixture f = fixture_open();
    reel_buffer eager[SETS][4], bound[SETS][4];
    reel_rng rng;
    CHECK_OK(reel_rng_create(f.device, 1, &rng));
    for (size_t set = 0; set < SETS; set++) {
        create_matrices(f, set, eager[set]);
        create_matrices(f, set, bound[set]);
        queue_library_ops(f, rng, eager[set]);
    }
    begin_ops(f, REPLAYED);
    queue_library_ops(f, rng, bound[0]);
    reel_graph graph = end_capture(f);
    hold_up(f.stream);
    for (size_t set = 0; set < SETS; set++) {
        for (size_t i = 0; i < 4; i++) CHECK_OK(reel_graph_bind(graph, bound[0][i], bound[set][i]));
        CHECK_OK(reel_graph_launch(f.stream, graph));
    }
    for (size_t i = 0; i < (size_t)SETS * 4; i++) {
        void *wanted = downloaded(f, eager[i / 4][i % 4]);
        CHECK_THAT(holds(f, bound[i / 4][i % 4], wanted), "matrix %zu of set %zu differs", i % 4, i / 4);
        free(wanted);
    }
    fixture_close(f);
}

TEST(a_nested_graph_brings_its_bindings_and_is_bound_again_from_outside) {
    struct fixture f = fixture_open();
    reel_buffer a = new_word(f, 0), b = new_word(f, 0), c = new_word(f, 0);
    reel_graph inner = affine_graph(f, basic_kernel(f, "affine"), a, a, 1, 1);
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_graph_launch(f.stream, inner));
    CHECK_OK(reel_graph_bind(inner, a, b));
    CHECK_OK(reel_graph_launch(f.stream, inner));
    reel_graph outer = end_capture(f);
    CHECK_OK(reel_graph_launch(f.stream, outer));
    CHECK_OK(reel_graph_bind(outer, b, c));
    for (int i = 0; i < 3; i++) CHECK_OK(reel_graph_launch(f.stream, outer));
    CHECK_OK(reel_graph_launch(f.stream, inner));
    CHECK(read_word(f, a, 0) == 4 && read_word(f, b, 0) == 2 && read_word(f, c, 0) == 3);
    fixture_close(f);
}

/* The driver does not let a copy's node change between device and host memory. */
TEST(a_copy_is_bound_to_host_memory_and_back) {
    enum { BYTES = 16 << 20 };
    struct fixture f = fixture_open();
    reel_buffer from = fixture_buffer(f, NULL, BYTES), to = fixture_buffer(f, NULL, BYTES);
    reel_buffer host = host_buffer(f, BYTES);
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(f.stream, word_of(from, BYTES / 4 - 1), reel_named("last", reel_u32(0))));
    CHECK_OK(reel_copy(f.stream, to, from));
    reel_graph graph = end_capture(f);
    CHECK_STATUS(reel_graph_set(graph, "first", reel_u32(0)), REEL_NOT_FOUND);
    for (uint32_t round = 1; round <= 4; round++) {
        CHECK_OK(reel_graph_set(graph, "last", reel_u32(round)));
        CHECK_OK(reel_graph_bind(graph, to, round % 2 ? host : to));
        CHECK_OK(reel_graph_launch(f.stream, graph));
    }
    CHECK_CONTAINS(reel_error(), "no value named \"first\"");
    CHECK(read_word(f, host, BYTES / 4 - 1) == 3 && read_word(f, to, BYTES / 4 - 1) == 4);
    fixture_close(f);
}
