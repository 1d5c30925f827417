/* Timing variants of the same work against each other. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <reel/reel.h>

struct variant {
    const char *name;
    void (*run)(struct variant *self);  /* queues the work once */
    void (*wait)(struct variant *self); /* until it is done */
    /* Resets its data, before a comparison of outcomes and, if `most_runs` is set, before timed runs. May be NULL. */
    void (*rewind)(struct variant *self);
    size_t most_runs; /* that may be timed after a rewind, or 0 for any number with no rewind */
    struct stage *stage;
    reel_stream stream;
    reel_graph graph;
    void *state;
    unsigned round;  /* runs so far */
    bool never_pile; /* a wait must follow each run */
    /* Medians, in microseconds: a run among many back to back, a run with its wait, and the run's call alone. */
    double steady, single, host;
};

double now_us(void);
double median(double *samples, size_t count); /* sorts them */
void run_and_wait(struct variant *variant, size_t runs);
/* For a `run` that does its own waiting. */
struct variant blocking(const char *name, void (*run)(struct variant *self), void *state);
void wait_for_stream(struct variant *variant);

/* Takes the variants in turn, several times over, with as many runs as fit into about `seconds` in all. */
void measure(struct variant *variants, size_t count, double seconds);
/* Sets only `host`, for a difference far below what a long wait does to the next call by leaving the caches cold. The
 * variants alternate, each with a few runs back to back; `between` follows each run untimed, and may be NULL. */
void measure_calls(struct variant *variants, size_t count, void (*between)(struct variant *variant), double seconds);

#endif
