/* Interleaved timing. */
#include "measure.h"

#include "attempt.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { FEWEST_TURNS = 3, MOST_TURNS = 15, GOOD_RUNS = 20, MOST_RUNS = 200 };

struct samples {
    size_t singles;
    double steady[MOST_TURNS], single[MOST_TURNS * MOST_RUNS], host[MOST_TURNS * MOST_RUNS];
};

double now_us(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(double *samples, size_t count) {
    qsort(samples, count, sizeof *samples, ascending);
    return samples[count / 2];
}

void run_and_wait(struct variant *variant, size_t runs) {
    for (size_t i = 0; i < runs; i++, variant->round++) variant->run(variant);
    variant->wait(variant);
}

static void already_done(struct variant *variant) {
    (void)variant;
}

struct variant blocking(const char *name, void (*run)(struct variant *self), void *state) {
    return (struct variant){name, run, already_done, .state = state, .never_pile = true};
}

void wait_for_stream(struct variant *variant) {
    must(reel_stream_sync(variant->stream));
}

static void take_turn(struct variant *variant, size_t turn, size_t runs, struct samples *samples) {
    if (variant->most_runs && runs > variant->most_runs) runs = variant->most_runs;
    if (variant->most_runs) variant->rewind(variant);
    for (size_t i = 0; i < runs; i++, variant->round++) {
        double start = now_us();
        variant->run(variant);
        double queued = now_us();
        variant->wait(variant);
        samples->single[samples->singles] = now_us() - start;
        samples->host[samples->singles++] = queued - start;
    }
    if (variant->never_pile) return;
    if (variant->most_runs) variant->rewind(variant);
    double start = now_us();
    run_and_wait(variant, runs);
    samples->steady[turn] = (now_us() - start) / (double)runs;
}

/* Returns how long one run of each takes, in all. */
static double warm_up(struct variant *variants, size_t count) {
    for (size_t i = 0; i < count; i++) run_and_wait(&variants[i], 1);
    double start = now_us();
    for (size_t i = 0; i < count; i++) run_and_wait(&variants[i], 1);
    return now_us() - start;
}

static size_t clamp(double value, size_t least, size_t most) {
    return (size_t)fmin(fmax(value, (double)least), (double)most);
}

void measure(struct variant *variants, size_t count, double seconds) {
    struct samples *samples = allocate(count * sizeof *samples);
    bool piles = false;
    for (size_t i = 0; i < count; i++) piles |= !variants[i].never_pile;
    double affordable = seconds * 1e6 / warm_up(variants, count) / (piles ? 2 : 1);
    size_t turns = clamp(piles ? affordable / GOOD_RUNS : affordable, FEWEST_TURNS, MOST_TURNS) | 1;
    size_t runs = clamp(affordable / (double)turns, 1, MOST_RUNS);
    for (size_t turn = 0; turn < turns; turn++)
        for (size_t i = 0; i < count; i++) {
            size_t next = (turn + i) % count; /* none is always first */
            take_turn(&variants[next], turn, runs, &samples[next]);
        }
    for (size_t i = 0; i < count; i++) {
        variants[i].steady = median(samples[i].steady, turns);
        variants[i].single = median(samples[i].single, samples[i].singles);
        variants[i].host = median(samples[i].host, samples[i].singles);
    }
}

void measure_calls(struct variant *variants, size_t count, void (*between)(struct variant *variant), double seconds) {
    enum { BURST = 6, MOST_BURSTS = MOST_TURNS * MOST_RUNS / BURST };
    struct samples *samples = allocate(count * sizeof *samples);
    size_t bursts = clamp(seconds * 1e6 / warm_up(variants, count) / BURST, FEWEST_TURNS, MOST_BURSTS);
    for (size_t burst = 0; burst < bursts * count; burst++) {
        struct variant *variant = &variants[burst % count];
        struct samples *own_samples = &samples[burst % count];
        for (size_t i = 0; i < BURST; i++, variant->round++) {
            double start = now_us();
            variant->run(variant);
            own_samples->host[own_samples->singles++] = now_us() - start;
            if (between) between(variant);
        }
        variant->wait(variant);
    }
    for (size_t i = 0; i < count; i++) variants[i].host = median(samples[i].host, samples[i].singles);
}
