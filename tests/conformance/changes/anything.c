/* A step gives the eager result, whatever changes from round to round. */
#include "conformance/rounds.h"

enum { ROUNDS = 12, BUFFERS = 3, WORDS = 1 << 14, BYTES = 4 * WORDS };

struct scene {
    struct fixture f;
    reel_stream stream;
    reel_kernel affine;
    reel_buffer buffers[BUFFERS];
    reel_rng rng;
};

typedef void round_body(const struct scene *scene, uint32_t round);

/* Small whole floats, so that every product of them is exact. */
static struct scene set_scene(struct fixture f, reel_kernel affine) {
    struct scene scene = {.f = f, .stream = f.stream, .affine = affine};
    float *numbers = allocate(BYTES);
    uint64_t seed = 1;
    for (size_t i = 0; i < BUFFERS; i++) {
        for (size_t j = 0; j < WORDS; j++) numbers[j] = (float)(next_random(&seed) % 7);
        scene.buffers[i] = fixture_buffer(f, numbers, BYTES);
    }
    free(numbers);
    CHECK_OK(reel_rng_create(f.device, 5, &scene.rng));
    return scene;
}

/* Gives every buffer as it was after each round. The host does not wait in between. */
static unsigned char *history(struct fixture f, reel_kernel affine, round_body *body, bool in_steps,
                              struct tally *out) {
    struct scene scene = set_scene(f, affine);
    reel_buffer log = fixture_buffer(f, NULL, (size_t)ROUNDS * BUFFERS * BYTES);
    hold_up(f.stream);
    struct tally start = tally_now(f);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (in_steps) CHECK_OK(reel_step_begin(f.stream));
        body(&scene, round);
        if (in_steps) CHECK_OK(reel_step_end(f.stream));
        for (size_t i = 0; i < BUFFERS; i++)
            CHECK_OK(reel_copy(f.stream, reel_slice(log, (round * BUFFERS + i) * BYTES, BYTES), scene.buffers[i]));
    }
    *out = tally_since(f, start);
    out->eager_ops -= ROUNDS * BUFFERS;
    return downloaded(f, log);
}

/* Gives what the steps counted. */
static struct tally compare_with_eager(round_body *body) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    struct tally tally;
    unsigned char *wanted = history(f, affine, body, false, &tally), *found = history(f, affine, body, true, &tally);
    for (size_t i = 0; i < (size_t)ROUNDS * BUFFERS; i++)
        CHECK_THAT(memcmp(found + i * BYTES, wanted + i * BYTES, BYTES) == 0, "buffer %zu differs after round %zu",
                   i % BUFFERS, i / BUFFERS);
    free(wanted);
    free(found);
    fixture_close(f);
    return tally;
}

static void mix(const struct scene *scene, reel_buffer to, reel_buffer from, uint32_t add) {
    CHECK_OK(launch_affine(scene->stream, scene->affine, to, from, 3, add));
}

static void same_each_round(const struct scene *scene, uint32_t round) {
    (void)round;
    mix(scene, scene->buffers[1], scene->buffers[0], 1);
    mix(scene, scene->buffers[0], scene->buffers[1], 2);
    CHECK_OK(reel_rng_bits(scene->stream, scene->rng, scene->buffers[2]));
}

TEST(a_step_runs_eagerly_at_first_is_built_the_second_time_and_then_replayed) {
    struct tally tally = compare_with_eager(same_each_round);
    CHECK_EQUAL(tally.builds, 1);
    CHECK_EQUAL(tally.launches, ROUNDS - 1);
    CHECK_EQUAL(tally.hits, ROUNDS - 2);
    CHECK_EQUAL(tally.patches, 0);
}

static void one_value(const struct scene *scene, uint32_t round) {
    for (uint32_t i = 0; i < 20; i++)
        mix(scene, scene->buffers[i % 3], scene->buffers[(i + 2) % 3], i == 7 ? round : i);
}

TEST(a_changed_value_patches_one_node) {
    struct tally tally = compare_with_eager(one_value);
    CHECK_EQUAL(tally.eager_ops, 20);
    CHECK_EQUAL(tally.builds, 1);
    CHECK_EQUAL(tally.patches, ROUNDS - 2);
}

static void uploaded_bytes(const struct scene *scene, uint32_t round) {
    static const size_t sizes[] = {4, 1000, 8192, BYTES};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        unsigned char *bytes = random_bytes(sizes[i], round * COUNT_OF(sizes) + i);
        reel_buffer to = reel_slice(scene->buffers[0], 0, sizes[i]);
        CHECK_OK(reel_upload(scene->stream, to, bytes, sizes[i]));
        memset(bytes, 0, sizes[i]);
        free(bytes);
        mix(scene, reel_slice(scene->buffers[1 + i / 3], i % 3 * 8192, sizes[i]), to, 0);
    }
}

TEST(uploaded_bytes_of_any_size_change) {
    CHECK_EQUAL(compare_with_eager(uploaded_bytes).launches, ROUNDS - 1);
}

static void swapped_buffers(const struct scene *scene, uint32_t round) {
    for (uint32_t i = 0; i < 11; i++)
        mix(scene, scene->buffers[(round + i + 1) % 2], scene->buffers[(round + i) % 2], i);
}

TEST(buffers_that_swap_end_with_a_graph_for_each_way_round) {
    struct tally tally = compare_with_eager(swapped_buffers);
    CHECK_EQUAL(tally.builds, 2);
    CHECK(tally.patches <= 3 * 11);
}

/* Two chains that are apart in some rounds, and in others feed each other. */
static void changing_overlaps(const struct scene *scene, uint32_t round) {
    reel_buffer first = reel_slice(scene->buffers[0], 0, BYTES / 2);
    reel_buffer second = reel_slice(scene->buffers[0], round % 3 * BYTES / 4, BYTES / 2);
    for (uint32_t i = 0; i < 16; i++) mix(scene, i < 8 ? first : second, i < 8 ? first : second, i);
}

TEST(ranges_that_come_to_overlap_get_another_plan) {
    struct tally tally = compare_with_eager(changing_overlaps);
    CHECK(tally.builds >= 2 && tally.builds <= 4);
    CHECK(tally.launches >= ROUNDS - 3);
}

static void changing_grids(const struct scene *scene, uint32_t round) {
    static const size_t words[ROUNDS] = {100, 200, WORDS, 1, 0, 0, 0, 5000, 0, 129, 0, WORDS};
    mix(scene, scene->buffers[1], scene->buffers[0], round);
    mix(scene, reel_slice(scene->buffers[0], 0, 4 * words[round]), scene->buffers[1], 1);
    mix(scene, scene->buffers[2], scene->buffers[0], 2);
}

TEST(a_grid_grows_shrinks_to_nothing_and_comes_back) {
    struct tally tally = compare_with_eager(changing_grids);
    CHECK(tally.builds <= 3);
    CHECK(tally.launches >= ROUNDS - 3);
}

static void changing_products(const struct scene *scene, uint32_t round) {
    reel_gemm_layout layout = {.m = 1 + 9 * round, .n = 64 - round, .k = 8 + round % 4 * 20, .type = REEL_F32};
    CHECK_OK(reel_gemm(scene->stream, &layout, 1 + round, scene->buffers[0], scene->buffers[1], round % 2,
                       scene->buffers[2]));
}

TEST(the_sizes_and_factors_of_a_gemm_change) {
    CHECK(compare_with_eager(changing_products).launches > 0);
}

/* The refusal takes the stream's graphs and work areas away, while its earlier rounds are still queued. */
static void products_as_memory_runs_out(const struct scene *scene, uint32_t round) {
    reel_gemm_layout layout = {.m = 8, .n = 8, .k = WORDS / 8, .type = REEL_F32}; /* summed in parts, in a work area */
    CHECK_OK(reel_gemm(scene->stream, &layout, 1 + round, scene->buffers[0], scene->buffers[1], 0, scene->buffers[2]));
    if (round % 4 == 3)
        CHECK_STATUS(reel_buffer_create(scene->f.device, (size_t)1 << 60, 0, &(reel_buffer){0}), REEL_OUT_OF_MEMORY);
}

TEST(steps_go_on_after_memory_has_run_out) {
    CHECK(compare_with_eager(products_as_memory_runs_out).evictions >= 2);
}

static void transform(const struct scene *scene, size_t length, uint32_t round) {
    reel_fft_layout layout = {.kind = REEL_FFT_FORWARD, .type = REEL_F32, .size = {length}};
    CHECK_OK(reel_fft(scene->stream, &layout, reel_slice(scene->buffers[1], 2048 * round, 8 * length),
                      reel_slice(scene->buffers[0], 0, 8 * length)));
}

/* On a GPU a transform's node takes no other length, and the moving output has it patched in every round. */
static void one_change_of_length(const struct scene *scene, uint32_t round) {
    transform(scene, round < 4 ? 64 : 128, round);
}

static void alternating_lengths(const struct scene *scene, uint32_t round) {
    transform(scene, round % 2 ? 64 : 128, round);
}

static void ever_new_lengths(const struct scene *scene, uint32_t round) {
    transform(scene, (size_t)2 << round, round);
}

TEST(a_step_whose_patch_is_refused_is_built_once_more) {
    struct tally tally = compare_with_eager(one_change_of_length);
    CHECK(tally.builds <= 2);
    CHECK_EQUAL(tally.launches, ROUNDS - 1);
    tally = compare_with_eager(alternating_lengths);
    CHECK(tally.builds <= 2);
    CHECK_EQUAL(tally.launches, ROUNDS - 1);
}

TEST(a_step_whose_patches_are_always_refused_is_built_ever_more_rarely) {
    CHECK(compare_with_eager(ever_new_lengths).builds <= 5);
}

static void changing_ops(const struct scene *scene, uint32_t round) {
    mix(scene, scene->buffers[1], scene->buffers[0], round);
    if (round % 3 == 0) CHECK_OK(reel_fill(scene->stream, word_of(scene->buffers[1], round), reel_u32(round)));
    if (round % 3 == 1) CHECK_OK(reel_copy(scene->stream, scene->buffers[2], scene->buffers[1]));
    if (round % 3 == 2) CHECK_OK(reel_rng_normal(scene->stream, scene->rng, REEL_F32, round, 1, scene->buffers[1]));
    mix(scene, scene->buffers[0], scene->buffers[1], 1);
}

TEST(bodies_that_take_turns_each_keep_their_graph) {
    struct tally tally = compare_with_eager(changing_ops);
    CHECK_EQUAL(tally.builds, 3);
    CHECK_EQUAL(tally.hits, ROUNDS - 6);
}

static void settling(const struct scene *scene, uint32_t round) {
    for (uint32_t i = 0; i <= (round < 7 ? round : 7); i++) mix(scene, scene->buffers[0], scene->buffers[0], round);
}

TEST(a_step_runs_eagerly_while_it_differs_and_is_built_once_when_it_settles) {
    struct tally tally = compare_with_eager(settling);
    CHECK_EQUAL(tally.eager_ops, 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8);
    CHECK_EQUAL(tally.builds, 1);
    CHECK_EQUAL(tally.launches, ROUNDS - 8);
}

/* A download, a sync, a record and a wait each cut the step, and the parts differ in length. */
static void five_parts(const struct scene *scene, uint32_t round) {
    reel_event event = new_event(scene->f, 0);
    uint32_t value = round;
    for (uint32_t part = 0; part < 5; part++) {
        for (uint32_t i = 0; i <= part; i++) mix(scene, scene->buffers[0], scene->buffers[0], value);
        if (part == 0) value = read_word(scene->f, scene->buffers[0], round);
        if (part == 1) CHECK_OK(reel_stream_sync(scene->stream));
        if (part == 2) CHECK_OK(reel_stream_record(scene->stream, event));
        if (part == 3) CHECK_OK(reel_stream_wait(scene->stream, event));
    }
}

TEST(the_parts_of_a_step_that_is_cut_are_all_graphs) {
    struct tally tally = compare_with_eager(five_parts);
    CHECK_EQUAL(tally.builds, 5);
    CHECK_EQUAL(tally.launches, 5 * (ROUNDS - 1));
}

static void short_lived_buffers(const struct scene *scene, uint32_t round) {
    reel_buffer temporary = fixture_buffer(scene->f, NULL, BYTES);
    mix(scene, reel_slice(temporary, 0, BYTES / 2), scene->buffers[0], round);
    CHECK_OK(reel_copy(scene->stream, scene->buffers[0], temporary));
    CHECK_OK(reel_release(temporary.id));
    if (round % 4 == 3) CHECK_OK(reel_device_sync(scene->f.device));
}

TEST(buffers_are_created_and_released_inside_a_step) {
    CHECK_EQUAL(compare_with_eager(short_lived_buffers).launches, ROUNDS - 1);
}
