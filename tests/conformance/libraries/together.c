/* Library ops beside each other: their first use, and their work areas in graphs that run at once. */
#include "product.h"
#include "transform.h"

static void check_untouched(struct fixture f, reel_buffer buffer) {
    unsigned char *bytes = downloaded(f, buffer);
    CHECK(is_blank(bytes, buffer.size));
    free(bytes);
}

TEST_ALONE(the_first_module_gemm_and_ffts_are_inside_a_capture) {
    static const size_t lengths[] = {127, 131, 4099};
    struct fixture f = fixture_open();
    struct product product = {.layout = {.m = 48, .n = 32, .k = 40, .type = REEL_F32}, .alpha = 1};
    struct transform transforms[COUNT_OF(lengths)] = {0};
    reel_buffer word = fixture_buffer(f, &(uint32_t){UINT32_MAX}, 4);
    product_prepare(f, &product);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        transforms[i].layout = (reel_fft_layout){REEL_FFT_R2C, REEL_F32, .size = {lengths[i]}};
        transform_prepare(f, &transforms[i]);
    }

    begin_ops(f, REPLAYED);
    CHECK_OK(launch_affine(f.stream, basic_kernel(f, "affine"), word, word, 1, 8));
    product_queue(f, &product);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) transform_queue(f, &transforms[i]);
    reel_graph graph = end_capture(f);
    CHECK_OK(reel_device_sync(f.device));
    check_untouched(f, word);
    check_untouched(f, product.c.buffer.slice);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) check_untouched(f, transforms[i].to.slice);

    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_EQUAL(read_word(f, word, 0), 7);
    free(product_check(f, &product));
    product_free(&product);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        free(transform_check(f, &transforms[i]));
        transform_free(&transforms[i]);
    }
    fixture_close(f);
}

/* Ops that use a work area: a long sum of few halves, which cuBLAS splits, and a C2R of a prime length. */
struct job {
    struct product product;
    struct transform transform;
    unsigned char *product_bits, *transform_bits; /* from running each alone */
};

static void job_queue(struct fixture f, const struct job *job) {
    for (int i = 0; i < 8; i++) product_queue(f, &job->product);
    for (int i = 0; i < 8; i++) transform_queue(f, &job->transform);
}

static struct job new_job(struct fixture f, uint64_t seed) {
    struct job job = {
        .product = {.layout = {.m = 16, .n = 16, .k = f.is_gpu ? 16384 : 512, .type = REEL_F16},
                    .alpha = 1,
                    .seed = seed},
        .transform = {.layout = {REEL_FFT_C2R, REEL_F32, .size = {131}, .batch = f.is_gpu ? 64 : 4}, .seed = seed}};
    product_prepare(f, &job.product);
    transform_prepare(f, &job.transform);
    job_queue(f, &job);
    job.product_bits = product_check(f, &job.product);
    job.transform_bits = transform_check(f, &job.transform);
    return job;
}

static void job_check(struct fixture f, const struct job *job) {
    CHECK(holds(f, job->product.c.buffer.slice, job->product_bits));
    CHECK(holds(f, job->transform.to.slice, job->transform_bits));
    CHECK_OK(reel_fill(f.stream, job->product.c.buffer.slice, reel_u32(0)));
    CHECK_OK(reel_fill(f.stream, job->transform.to.slice, reel_u32(0)));
}

static void job_free(struct job *job) {
    product_free(&job->product);
    transform_free(&job->transform);
    free(job->product_bits), free(job->transform_bits);
}

static reel_graph record_jobs(struct fixture f, const struct job *jobs, size_t count) {
    begin_ops(f, REPLAYED);
    for (size_t i = 0; i < count; i++) job_queue(f, &jobs[i]);
    return end_capture(f);
}

enum { ROUNDS = 10 };

TEST(two_graphs_run_at_once_and_one_outlives_the_other) {
    struct fixture f = fixture_open(), other = beside(f);
    struct job jobs[] = {new_job(f, 1), new_job(other, 2)};
    reel_graph first = record_jobs(f, &jobs[0], 1), second = record_jobs(f, &jobs[1], 1);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        if (round <= ROUNDS) CHECK_OK(reel_graph_launch(f.stream, first));
        CHECK_OK(reel_graph_launch(other.stream, second));
        if (round == ROUNDS) CHECK_OK(reel_release(first.id));
        if (round > ROUNDS) job_queue(f, &jobs[0]);
        job_check(f, &jobs[0]);
        job_check(other, &jobs[1]);
        CHECK_OK(reel_device_sync(f.device));
    }
    for (size_t i = 0; i < COUNT_OF(jobs); i++) job_free(&jobs[i]);
    fixture_close(f);
}

TEST(library_ops_in_the_lanes_of_one_graph_share_no_work_area) {
    struct fixture f = fixture_open();
    struct job jobs[] = {new_job(f, 1), new_job(f, 2), new_job(f, 3)};
    reel_graph graph = record_jobs(f, jobs, COUNT_OF(jobs));
    CHECK(fixture_graph_info(graph).lanes > 1);
    for (int round = 0; round < ROUNDS; round++) {
        CHECK_OK(reel_graph_launch(f.stream, graph));
        for (size_t i = 0; i < COUNT_OF(jobs); i++) job_check(f, &jobs[i]);
    }
    for (size_t i = 0; i < COUNT_OF(jobs); i++) job_free(&jobs[i]);
    fixture_close(f);
}

TEST(library_ops_that_feed_each_other_replay_with_the_eager_bits) {
    enum { SIDE = 64, BYTES = 4 * SIDE * SIDE };
    static const reel_gemm_layout square = {.m = SIDE, .n = SIDE, .k = SIDE, .type = REEL_F32};
    static const reel_fft_layout forward = {REEL_FFT_FORWARD, REEL_F32, .size = {SIDE}, .batch = SIDE / 2};
    struct fixture f = fixture_open();
    reel_buffer sums[2];
    IN_BOTH_MANNERS(manner) {
        reel_buffer noise = fixture_buffer(f, NULL, BYTES), spectrum = fixture_buffer(f, NULL, BYTES);
        reel_rng rng;
        CHECK_OK(reel_rng_create(f.device, 5, &rng));
        sums[manner] = fixture_buffer(f, NULL, BYTES);
        begin_ops(f, manner);
        for (int step = 0; step < 6; step++) {
            CHECK_OK(reel_rng_normal(f.stream, rng, REEL_F32, 0, 1, noise));
            CHECK_OK(reel_fft(f.stream, &forward, spectrum, noise));
            CHECK_OK(reel_gemm(f.stream, &square, 1, spectrum, noise, 0.5, sums[manner]));
        }
        end_ops(f, manner);
    }
    void *eager = downloaded(f, sums[EAGER]);
    CHECK(number_at(REEL_F32, eager, 0) != 0 && holds(f, sums[REPLAYED], eager));
    free(eager);
    fixture_close(f);
}
