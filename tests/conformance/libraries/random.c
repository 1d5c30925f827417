/* Random numbers, held against the documented formulas and against cuRAND. */
#include "numbers.h"

#include <dlfcn.h>
#include <limits.h>
#include <math.h>

#define SEED 0x0123456789ABCDEFU
#define MEAN 3.0
#define DEVIATION 0.5

enum { COUNTER_STEP = 4 << 16 }; /* the position at which the counter's first word goes up */

static uint32_t philox_word(uint64_t seed, uint64_t position) {
    uint64_t low = position / COUNTER_STEP;
    uint32_t x[4] = {(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)(position % COUNTER_STEP / 4), 0};
    for (uint32_t round = 0; round < 10; round++) {
        uint64_t first = x[0] * UINT64_C(0xD2511F53), second = x[2] * UINT64_C(0xCD9E8D57);
        x[0] = (uint32_t)(second >> 32) ^ x[1] ^ ((uint32_t)seed + round * 0x9E3779B9);
        x[2] = (uint32_t)(first >> 32) ^ x[3] ^ ((uint32_t)(seed >> 32) + round * 0xBB67AE85);
        x[1] = (uint32_t)second;
        x[3] = (uint32_t)first;
    }
    return x[position % 4];
}

enum kind { BITS, UNIFORM_F32, UNIFORM_F64, NORMAL_F32, NORMAL_F64, KINDS };

static reel_type type_of(enum kind kind) {
    return kind == UNIFORM_F64 || kind == NORMAL_F64 ? REEL_F64 : REEL_F32;
}

/* A generator, and where it should stand. */
struct dice {
    reel_rng rng;
    uint64_t seed, position;
};

static struct dice new_dice(struct fixture f, uint64_t seed) {
    struct dice dice = {.seed = seed};
    CHECK_OK(reel_rng_create(f.device, seed, &dice.rng));
    return dice;
}

static void seek(struct fixture f, struct dice *dice, uint64_t seed, uint64_t position) {
    CHECK_OK(reel_rng_seek(f.stream, dice->rng, dice->seed = seed, dice->position = position));
}

static reel_status draw(struct fixture f, struct dice dice, enum kind kind, reel_buffer to) {
    if (kind == BITS) return reel_rng_bits(f.stream, dice.rng, to);
    if (kind < NORMAL_F32) return reel_rng_uniform(f.stream, dice.rng, type_of(kind), to);
    return reel_rng_normal(f.stream, dice.rng, type_of(kind), MEAN, DEVIATION, to);
}

static double uniform_at(struct dice dice, reel_type type, size_t index) {
    if (type == REEL_F32) return (float)philox_word(dice.seed, dice.position + index) * 0x1p-32F + 0x1p-33F;
    uint64_t low = philox_word(dice.seed, dice.position + 2 * index);
    uint64_t high = philox_word(dice.seed, dice.position + 2 * index + 1);
    return ldexp((double)((high << 21) + (low >> 11) + 1), -53);
}

static double wanted_at(struct dice dice, enum kind kind, size_t index) {
    if (kind == BITS) return philox_word(dice.seed, dice.position + index);
    if (kind < NORMAL_F32) return uniform_at(dice, type_of(kind), index);
    double radius = sqrt(-2 * log(uniform_at(dice, type_of(kind), index - index % 2)));
    double angle = 2 * M_PI * uniform_at(dice, type_of(kind), index - index % 2 + 1);
    return MEAN + DEVIATION * radius * (index % 2 ? cos(angle) : sin(angle));
}

/* Checks one draw and moves the expected position past it. */
static void check_numbers(struct dice *dice, enum kind kind, const void *bytes, size_t size) {
    reel_type type = type_of(kind);
    size_t count = size / bytes_of(type);
    double tolerance = kind < NORMAL_F32 ? 0 : 64 * epsilon_of(type);
    for (size_t i = 0; i < count; i++) {
        double found = kind == BITS ? ((const uint32_t *)bytes)[i] : number_at(type, bytes, i);
        CHECK_THAT(fabs(found - wanted_at(*dice, kind, i)) <= tolerance,
                   "number %zu of %zu, of kind %d from position %llu, is %.17g, not %.17g", i, count, kind,
                   (unsigned long long)dice->position, found, wanted_at(*dice, kind, i));
    }
    dice->position += (count + (kind < NORMAL_F32 ? 0 : count % 2)) * bytes_of(type) / 4;
}

static void check_drawn(struct fixture f, struct dice *dice, enum kind kind, reel_buffer buffer) {
    void *bytes = downloaded(f, buffer);
    check_numbers(dice, kind, bytes, buffer.size);
    free(bytes);
}

/* Two generators in step, one for each manner, must give the same bits. */
static void check_counts(const size_t *counts, size_t count, uint64_t position) {
    struct fixture f = fixture_open();
    struct dice dice[] = {new_dice(f, 1), new_dice(f, 2)};
    IN_BOTH_MANNERS(manner) seek(f, &dice[manner], SEED, position);
    for (size_t i = 0; i < count * KINDS; i++) {
        enum kind kind = i % KINDS;
        size_t element = bytes_of(type_of(kind)), size = counts[i / KINDS] * element;
        unsigned char *results[2];
        IN_BOTH_MANNERS(manner) {
            struct fenced to = fenced_buffer(f, NULL, size, i % 4 * element);
            begin_ops(f, manner);
            CHECK_OK(draw(f, dice[manner], kind, to.slice));
            end_ops(f, manner);
            results[manner] = fenced_bytes(f, to);
        }
        check_numbers(&dice[EAGER], kind, results[EAGER], size);
        CHECK(memcmp(results[EAGER], results[REPLAYED], size) == 0);
        free(results[EAGER]), free(results[REPLAYED]);
    }
    fixture_close(f);
}

TEST(seed_0_gives_the_published_philox_answer) {
    struct fixture f = fixture_open();
    reel_buffer to = fixture_buffer(f, NULL, 16);
    CHECK_OK(draw(f, new_dice(f, 0), BITS, to));
    CHECK(holds(f, to, (uint32_t[]){0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}));
    fixture_close(f);
}

TEST(every_kind_follows_its_formula_at_any_count_and_alignment) {
    static const size_t counts[] = {4, 1, 2, 6, 1023, 1024, 1026, 20001};
    check_counts(counts, COUNT_OF(counts), 0);
}

TEST(no_random_numbers_and_an_odd_count_of_normal_ones) {
    static const size_t counts[] = {0, 1, 0, 3, 5, 7, 0, 2};
    check_counts(counts, COUNT_OF(counts), 0);
}

TEST(a_draw_may_cross_each_carry_of_the_position) {
    static const uint64_t carries[] = {COUNTER_STEP, UINT64_C(1) << 32, UINT64_C(1) << 50, 0};
    for (size_t i = 0; i < COUNT_OF(carries); i++) check_counts((size_t[]){21}, 1, carries[i] - 7);
}

/* More numbers than a GPU has threads, so that each takes several turns. */
TEST(a_long_draw_moves_the_position_once) {
    struct fixture f = fixture_open();
    struct dice dice = new_dice(f, SEED);
    reel_buffer all = fixture_buffer(f, NULL, 4 * (f.is_gpu ? 5000003 : 300003)), next = fixture_buffer(f, NULL, 32);
    CHECK_OK(draw(f, dice, BITS, all));
    CHECK_OK(draw(f, dice, BITS, next));
    check_drawn(f, &dice, BITS, all);
    check_drawn(f, &dice, BITS, next);
    fixture_close(f);
}

TEST(replays_and_eager_draws_go_on_along_one_stream) {
    struct fixture f = fixture_open(), other = beside(f);
    struct dice dice[] = {new_dice(f, SEED), new_dice(f, SEED + 1)};
    reel_buffer to[2 * KINDS], between = fixture_buffer(f, NULL, 12);
    for (size_t i = 0; i < COUNT_OF(to); i++) to[i] = fixture_buffer(f, NULL, 8 * (i % 3 ? 1501 : 3));
    begin_ops(f, REPLAYED);
    for (size_t i = 0; i < COUNT_OF(to); i++) CHECK_OK(draw(f, dice[i % 2], i % KINDS, to[i]));
    reel_graph graph = end_capture(f);
    for (int round = 0; round < 4; round++) {
        CHECK_OK(reel_graph_launch(f.stream, graph));
        CHECK_OK(draw(other, dice[0], BITS, between));
        for (size_t i = 0; i < COUNT_OF(to); i++) check_drawn(f, &dice[i % 2], i % KINDS, to[i]);
        check_drawn(f, &dice[0], BITS, between);
    }
    fixture_close(f);
}

TEST(a_recorded_seek_makes_every_replay_draw_the_same) {
    struct fixture f = fixture_open();
    struct dice dice = new_dice(f, SEED), start = dice;
    reel_buffer before = fixture_buffer(f, NULL, 40), after = fixture_buffer(f, NULL, 40);
    begin_ops(f, REPLAYED);
    CHECK_OK(draw(f, dice, UNIFORM_F32, before));
    seek(f, &start, UINT64_MAX, 1001);
    CHECK_OK(draw(f, dice, UNIFORM_F32, after));
    reel_graph graph = end_capture(f);
    for (int round = 0; round < 3; round++) {
        CHECK_OK(reel_graph_launch(f.stream, graph));
        check_drawn(f, &dice, UNIFORM_F32, before);
        dice = start;
        check_drawn(f, &dice, UNIFORM_F32, after);
    }
    fixture_close(f);
}

/* Each bound is five standard errors. */
TEST(normal_numbers_have_the_moments_of_a_normal_distribution) {
    enum { COUNT = 100000 };
    static const double moments[] = {0, 1, 0, 3}, variances[] = {1, 2, 15, 96};
    struct fixture f = fixture_open();
    for (enum kind kind = NORMAL_F32; kind <= NORMAL_F64; kind++) {
        reel_buffer to = fixture_buffer(f, NULL, COUNT * bytes_of(type_of(kind)));
        CHECK_OK(draw(f, new_dice(f, SEED), kind, to));
        void *numbers = downloaded(f, to);
        for (int power = 1; power <= 4; power++) {
            double sum = 0;
            for (size_t i = 0; i < COUNT; i++)
                sum += pow((number_at(type_of(kind), numbers, i) - MEAN) / DEVIATION, power);
            CHECK_THAT(fabs(sum / COUNT - moments[power - 1]) < 5 * sqrt(variances[power - 1] / COUNT),
                       "moment %d is %g", power, sum / COUNT);
        }
        free(numbers);
    }
    fixture_close(f);
}

static void *open_curand(void) {
    const char *home = getenv("CUDA_HOME");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/lib64/libcurand.so.10", home ? home : "/usr/local/cuda");
    void *library = dlopen(path, RTLD_NOW);
    if (!library) library = dlopen("libcurand.so.10", RTLD_NOW);
    if (!library) test_skip("cuRAND is not installed");
    return library;
}

static void *by_curand(void *library, enum kind kind, size_t count) {
    enum { PHILOX = 161 };
    int (*create)(void **, int) = dlsym(library, "curandCreateGeneratorHost");
    int (*set_seed)(void *, unsigned long long) = dlsym(library, "curandSetPseudoRandomGeneratorSeed");
    int (*generate)(void *, void *, size_t) = dlsym(library, kind == BITS ? "curandGenerate" : "curandGenerateUniform");
    int (*destroy)(void *) = dlsym(library, "curandDestroyGenerator");
    void *generator, *numbers = allocate(4 * count);
    CHECK(create && set_seed && generate && destroy);
    CHECK(!create(&generator, PHILOX) && !set_seed(generator, SEED) && !generate(generator, numbers, count));
    CHECK(!destroy(generator));
    return numbers;
}

TEST(bits_and_uniform_f32_equal_curands_however_the_calls_are_cut) {
    enum { COUNT = COUNTER_STEP + 5000 };
    static const size_t cuts[] = {0, 1, 3, 6, 1000, 1001, 70000, COUNTER_STEP - 1, COUNT};
    fixture_need_device();
    void *curand = open_curand();
    struct fixture f = fixture_open();
    for (enum kind kind = BITS; kind <= UNIFORM_F32; kind++) {
        void *wanted = by_curand(curand, kind, COUNT);
        IN_BOTH_MANNERS(manner) {
            struct dice dice = new_dice(f, SEED);
            reel_buffer to = fixture_buffer(f, NULL, 4 * COUNT);
            begin_ops(f, manner);
            for (size_t i = 1; i < COUNT_OF(cuts); i++)
                CHECK_OK(draw(f, dice, kind, reel_slice(to, 4 * cuts[i - 1], 4 * (cuts[i] - cuts[i - 1]))));
            end_ops(f, manner);
            CHECK(holds(f, to, wanted));
        }
        free(wanted);
    }
    fixture_close(f);
}

TEST(a_bad_draw_is_refused_and_leaves_the_position) {
    struct fixture f = fixture_open();
    struct dice dice = new_dice(f, SEED);
    reel_buffer to = fixture_buffer(f, NULL, 20);
    CHECK_OK(reel_set_label(to.id, "noise"));
    CHECK_FAILS(reel_rng_uniform(f.stream, dice.rng, REEL_F16, to), REEL_INVALID, "reel_rng_uniform", "f32", "is 3");
    CHECK_FAILS(reel_rng_normal(f.stream, dice.rng, 0, 0, 1, to), REEL_INVALID, "reel_rng_normal", "f32", "is 0");
    CHECK_FAILS(draw(f, dice, NORMAL_F64, to), REEL_INVALID, "8 bytes", "20 bytes", "\"noise\"");
    CHECK_FAILS(draw(f, dice, BITS, reel_slice(to, 0, 6)), REEL_INVALID, "reel_rng_bits", "4 bytes", "6 bytes");
    CHECK_FAILS(draw(f, dice, UNIFORM_F64, reel_slice(to, 4, 16)), REEL_INVALID, "aligned to 8 bytes", "\"noise\"");
    CHECK_OK(draw(f, dice, BITS, to));
    check_drawn(f, &dice, BITS, to);
    fixture_close(f);
}
