/* A callback of one device may call another. */
#include "conformance/contention/gate.h"

struct side {
    struct fixture own, other;
    pthread_barrier_t *in_both_sinks;
    bool has_run;
};

static void sample_the_other_device(const char *name, double seconds, void *user) {
    struct side *side = user;
    (void)name, (void)seconds;
    if (side->has_run) return;
    side->has_run = true;
    pthread_barrier_wait(side->in_both_sinks);
    CHECK_OK(reel_span_begin(side->other.stream, "span"));
    CHECK_OK(reel_span_end(side->other.stream));
    for (reel_span_stats stats = {0}; stats.count < 2;)
        CHECK_OK(reel_span_get_stats(side->other.device, "span", &stats));
}

static void take_a_sample(void *user) {
    struct side *side = user;
    CHECK_OK(reel_span_set_sink(side->own.device, sample_the_other_device, side));
    CHECK_OK(reel_span_begin(side->own.stream, "span"));
    CHECK_OK(reel_span_end(side->own.stream));
    CHECK_OK(reel_stream_sync(side->own.stream));
}

TEST(the_sinks_of_two_devices_may_call_each_others_device) {
    struct fixture first = fixture_open(), second = fixture_open();
    pthread_barrier_t in_both_sinks;
    struct side sides[] = {{first, second, &in_both_sinks, false}, {second, first, &in_both_sinks, false}};
    struct worker workers[COUNT_OF(sides)];
    CHECK_EQUAL(pthread_barrier_init(&in_both_sinks, NULL, COUNT_OF(sides)), 0);
    for (size_t i = 0; i < COUNT_OF(sides); i++) start_worker(&workers[i], take_a_sample, &sides[i], 1);
    for (size_t i = 0; i < COUNT_OF(sides); i++) join_worker(&workers[i]);
    pthread_barrier_destroy(&in_both_sinks);
    fixture_close(first);
    fixture_close(second);
}
