/* Fourier transforms in every layout, and the layouts that are refused. */
#include "transform.h"

#include <dlfcn.h>
#include <fenv.h>
#include <math.h>

/* cuFFT may compile kernels for each new plan, so on a GPU the two types take turns from one layout to the next. */
static void check_layouts(struct transform transform, const reel_fft_layout *layouts, size_t count) {
    struct fixture f = fixture_open();
    for (size_t i = 0; i < count; i++) {
        transform.layout = layouts[i];
        for (size_t variant = 0; variant < 8; variant++) {
            transform.layout.kind = REEL_FFT_R2C + variant % 4;
            transform.layout.type = REEL_F32 + (variant / 4 + i) % 2;
            bool is_complex = transform.layout.kind >= REEL_FFT_FORWARD;
            if ((!f.is_gpu || variant < 4) && (is_complex || !transform.in_place)) check_transform(f, transform);
        }
    }
    fixture_close(f);
}

#define CHECK_LAYOUTS(transform, ...)                                                                                  \
    check_layouts(transform, (reel_fft_layout[]){__VA_ARGS__}, COUNT_OF(((reel_fft_layout[]){__VA_ARGS__})))

static const struct transform plain;

TEST(a_transform_by_hand_has_the_usual_signs_and_no_scale) {
    struct fixture f = fixture_open();
    reel_buffer from = fixture_buffer(f, (double[]){0, 0, 1, 0, 0, 0, 0, 0}, 64), to = fixture_buffer(f, NULL, 64);
    for (int sign = -1; sign <= 1; sign += 2) {
        reel_fft_layout layout = {sign < 0 ? REEL_FFT_FORWARD : REEL_FFT_INVERSE, REEL_F64, .size = {4}};
        CHECK_OK(reel_fft(f.stream, &layout, to, from));
        double wanted[] = {1, 0, 0, sign, -1, 0, 0, -sign}, *found = downloaded(f, to);
        for (size_t i = 0; i < COUNT_OF(wanted); i++) CHECK(fabs(found[i] - wanted[i]) < 1e-15);
        free(found);
    }
    fixture_close(f);
}

enum { IMPULSE_LENGTH = 100 };

static void *impulse_transformed_under(int rounding) {
    struct fixture f = fixture_open();
    if (f.is_gpu) {
        fixture_close(f);
        test_skip("cuFFT makes its own tables");
    }
    reel_buffer values = fixture_buffer(f, (double[2 * IMPULSE_LENGTH]){[2] = 1}, sizeof(double[2 * IMPULSE_LENGTH]));
    CHECK(fesetround(rounding) == 0);
    CHECK_OK(
        reel_fft(f.stream, &(reel_fft_layout){REEL_FFT_FORWARD, REEL_F64, .size = {IMPULSE_LENGTH}}, values, values));
    CHECK(fesetround(FE_TONEAREST) == 0);
    void *result = downloaded(f, values);
    fixture_close(f);
    return result;
}

TEST(a_transform_does_not_depend_on_the_callers_rounding_mode) {
    void *usual = impulse_transformed_under(FE_TONEAREST), *upward = impulse_transformed_under(FE_UPWARD);
    CHECK(memcmp(usual, upward, sizeof(double[2 * IMPULSE_LENGTH])) == 0);
    free(usual);
    free(upward);
}

TEST(transforms_of_length_1) {
    CHECK_LAYOUTS(plain, {.size = {1}}, {.size = {1}, .batch = 5}, {.size = {1, 1, 1}, .batch = 2});
}

TEST(transforms_of_length_2) {
    CHECK_LAYOUTS(plain, {.size = {2}}, {.size = {2}, .batch = 3});
}

TEST(transforms_of_even_odd_and_prime_lengths) {
    CHECK_LAYOUTS(plain, {.size = {64}, .batch = 3}, {.size = {64}}, {.size = {15}, .batch = 4},
                  {.size = {131}, .batch = 2});
}

TEST(transforms_in_two_and_three_dimensions) {
    CHECK_LAYOUTS(plain, {.size = {15, 64}, .batch = 2}, {.size = {2, 64, 15}, .batch = 3});
}

TEST(transforms_with_a_dimension_of_length_1) {
    CHECK_LAYOUTS(plain, {.size = {1, 64}, .batch = 2}, {.size = {64, 1}, .batch = 2}, {.size = {15, 1, 64}});
}

TEST(complex_transforms_in_place) {
    CHECK_LAYOUTS((struct transform){.in_place = true}, {.size = {15, 64}, .batch = 2}, {.size = {131}, .batch = 2},
                  {.size = {1}});
}

TEST(transforms_of_slices_that_are_aligned_to_one_real_number) {
    static const struct transform ways[] = {
        {.misaligned_from = true}, {.misaligned_to = true}, {.misaligned_from = true, .in_place = true}};
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        CHECK_LAYOUTS(ways[i], {.size = {64}, .batch = 3}, {.size = {64}}, {.size = {15}, .batch = 4});
}

/* Too long for sums of n squared terms, in the test and in the device alike. */
TEST(a_long_transform_turns_an_impulse_into_a_wave) {
    enum { DELAY = 12345 };
    static const size_t lengths[] = {1 << 17, 100003};
    struct fixture f = fixture_open();
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        size_t length = lengths[i];
        reel_buffer data = fixture_buffer(f, NULL, length * sizeof(float complex));
        CHECK_OK(reel_fill(f.stream, word_of(data, 2 * DELAY), reel_f32(1)));
        CHECK_OK(reel_fft(f.stream, &(reel_fft_layout){REEL_FFT_FORWARD, REEL_F32, .size = {length}}, data, data));
        float complex *wave = downloaded(f, data);
        for (size_t k = 0; k < length; k++)
            CHECK_THAT(cabs(wave[k] - cexp(-2 * M_PI * I * (double)(k * DELAY % length) / (double)length)) < 5e-5,
                       "frequency %zu of %zu is %g%+gi", k, length, crealf(wave[k]), cimagf(wave[k]));
        free(wave);
    }
    fixture_close(f);
}

static struct {
    void *(*plan)(int rank, const int *lengths, double complex *in, double complex *out, int sign, unsigned flags);
    void (*execute)(void *plan), (*destroy)(void *plan);
} fftw;

static void by_fftw(int rank, const int *lengths, double complex *values, int sign) {
    enum { ESTIMATE = 64 };
    void *plan = fftw.plan(rank, lengths, values, values, sign, ESTIMATE);
    CHECK(plan);
    fftw.execute(plan);
    fftw.destroy(plan);
}

TEST(large_transforms_agree_with_fftw) {
    fixture_need_device();
    void *library = dlopen("libfftw3.so.3", RTLD_NOW);
    if (!library) test_skip("FFTW is not installed");
    fftw.plan = dlsym(library, "fftw_plan_dft");
    fftw.execute = dlsym(library, "fftw_execute");
    fftw.destroy = dlsym(library, "fftw_destroy_plan");
    CHECK(fftw.plan && fftw.execute && fftw.destroy);
    CHECK_LAYOUTS((struct transform){.reference = by_fftw}, {.size = {10007}}, {.size = {24, 35, 18}});
}

/* Each device keeps at most 32 idle plans. A GPU's differ by batch too, and those are quicker to make. */
TEST(graphs_and_queued_work_outlive_the_cache_of_plans) {
    enum { SHAPES = 80, RECORDED = SHAPES / 2 };
    struct fixture f = fixture_open();
    struct transform *all = allocate(SHAPES * sizeof *all);
    for (size_t i = 0; i < SHAPES; i++) {
        all[i].layout =
            (reel_fft_layout){REEL_FFT_C2R, REEL_F32, {f.is_gpu ? 64 : i + 1}, .batch = f.is_gpu ? i + 1 : 1};
        transform_prepare(f, &all[i]);
    }
    begin_ops(f, REPLAYED);
    for (size_t i = 0; i < RECORDED; i++) transform_queue(f, &all[i]);
    reel_graph graph = end_capture(f);
    for (int round = 0; round < 2; round++) {
        for (size_t i = RECORDED; i < SHAPES; i++) transform_queue(f, &all[i]);
        CHECK_OK(reel_graph_launch(f.stream, graph));
        for (size_t i = 0; i < SHAPES; i++) free(transform_check(f, &all[i]));
    }
    for (size_t i = 0; i < SHAPES; i++) transform_free(&all[i]);
    free(all);
    fixture_close(f);
}

/* ---- Refusals ---- */

TEST(a_bad_fft_layout_is_refused) {
    static const struct {
        reel_fft_layout layout;
        const char *words;
    } cases[] = {
        {{0, REEL_F32, .size = {4}}, "kind must be from 1 to 4, but is 0"},
        {{REEL_FFT_INVERSE + 1, REEL_F32, .size = {4}}, "but is 5"},
        {{REEL_FFT_R2C, REEL_F16, .size = {4}}, "type must be f32 (1) or f64 (2), but is 3"},
        {{REEL_FFT_R2C, REEL_F32, .size = {0}}, "{0, 0, 0}"},
        {{REEL_FFT_R2C, REEL_F32, .size = {4, 0, 4}}, "{4, 0, 4}"},
        {{REEL_FFT_R2C, REEL_F32, .size = {4}, .reserved[0] = 1}, "reserved"},
        {{REEL_FFT_R2C, REEL_F32, .size = {32}}, "to needs 136 bytes, but buffer \"spectrum\" has 128"},
        {{REEL_FFT_R2C, REEL_F64, .size = {13}}, "from needs 104 bytes, but buffer \"signal\" has 96"},
        {{REEL_FFT_C2R, REEL_F32, .size = {3, 8}}, "from needs 120 bytes"},
        {{REEL_FFT_FORWARD, REEL_F32, .size = {2, 2, 2}, .batch = 3}, "to needs 192 bytes"},
    };
    struct fixture f = fixture_open();
    reel_buffer to = fixture_buffer(f, NULL, 128), from = fixture_buffer(f, NULL, 96);
    CHECK_OK(reel_set_label(to.id, "spectrum"));
    CHECK_OK(reel_set_label(from.id, "signal"));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(reel_fft(f.stream, &cases[i].layout, to, from), REEL_INVALID, "reel_fft", cases[i].words);
    fixture_close(f);
}

TEST(fft_sizes_that_overflow) {
    static const reel_fft_layout layouts[] = {
        {REEL_FFT_FORWARD, REEL_F32, .size = {(size_t)1 << 61}},
        {REEL_FFT_R2C, REEL_F32, .size = {SIZE_MAX}},
        {REEL_FFT_INVERSE, REEL_F64, .size = {1 << 20, 1 << 20, 1 << 20}},
        {REEL_FFT_C2R, REEL_F32, .size = {4}, .batch = (size_t)1 << 62},
    };
    struct fixture f = fixture_open();
    reel_buffer to = fixture_buffer(f, NULL, 64), from = fixture_buffer(f, NULL, 64);
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        CHECK_FAILS(reel_fft(f.stream, &layouts[i], to, from), REEL_INVALID, "bytes of to overflow", "size {", "batch");
    fixture_close(f);
}

TEST(only_a_complex_transform_may_overlap_its_input_and_only_exactly) {
    struct fixture f = fixture_open();
    reel_buffer all = fixture_buffer(f, NULL, 256);
    reel_fft_layout layout = {REEL_FFT_FORWARD, REEL_F32, .size = {8}};
    CHECK_FAILS(reel_fft(f.stream, &layout, reel_slice(all, 56, 64), all), REEL_INVALID, "overlap", "8 bytes");
    CHECK_FAILS(reel_fft(f.stream, &layout, reel_slice(all, 130, 64), all), REEL_INVALID, "aligned to 4 bytes");
    for (layout.kind = REEL_FFT_R2C; layout.kind <= REEL_FFT_C2R; layout.kind++)
        CHECK_FAILS(reel_fft(f.stream, &layout, all, all), REEL_INVALID, "overlap", "32 bytes");
    fixture_close(f);
}
