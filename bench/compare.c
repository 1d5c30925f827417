/* The bit-for-bit comparison of variants. */
#include "stage.h"

#include <math.h>
#include <string.h>

enum { COMPARED_RUNS = 3, WORDS_FOR_A_THREAD = 256 };

struct tally {
    uint32_t different, zero, not_finite;
};

/* It stays on the device, because a workload can hold hundreds of megabytes. */
static struct tally inspect(const struct stage *stage, reel_buffer expected) {
    struct tally tally;
    size_t words = stage->workload->words, threads = stage->machine->info.is_gpu ? words / WORDS_FOR_A_THREAD + 1 : 1;
    reel_buffer counts = new_buffer(stage->machine, sizeof tally, 0);
    must(REEL_LAUNCH(stage->stream, stage->machine->kernels[KERNEL_inspect],
                     reel_cover(threads, threads > 1 ? BLOCK_THREADS : 1), reel_in(stage->memory), reel_in(expected),
                     reel_inout(counts), reel_i32((int32_t)words)));
    must(reel_download(stage->stream, &tally, counts, sizeof tally));
    return tally;
}

void compare(struct stage *stage, struct variant *variants, size_t count) {
    const struct workload *workload = stage->workload;
    reel_buffer expected = new_buffer(stage->machine, stage->memory.size, 0);
    for (size_t i = 0; i < count; i++) {
        fill_pristine(stage->machine, stage->stream, stage->memory, workload->data == DATA_WHOLE_NUMBERS);
        run_and_wait(&variants[i], COMPARED_RUNS);
        if (i == 0) must(reel_copy(stage->stream, expected, stage->memory));
        struct tally tally = inspect(stage, expected);
        if (tally.different)
            fail("MISMATCH: %s and %s differ in %u of %zu words", variants[0].name, variants[i].name, tally.different,
                 workload->words);
        if (tally.zero > workload->words / 8 || (tally.not_finite && workload->data != DATA_BITS))
            fail("the results prove little: %u of %zu words are zero, and %u not finite", tally.zero, workload->words,
                 tally.not_finite);
    }
}

static size_t size_of(const struct outcome *outcome) {
    size_t size = 0;
    for (size_t i = 0; i < outcome->count; i++) size += outcome->buffers[i].size;
    return size;
}

static void *download_all(const struct outcome *outcome) {
    char *all = allocate(size_of(outcome)), *to = all;
    for (const reel_buffer *from = outcome->buffers; from < outcome->buffers + outcome->count; to += from++->size)
        must(reel_download(outcome->stream, to, *from, from->size));
    return all;
}

static const void *results_of(const struct outcome *outcome, struct variant *variant) {
    must(outcome->reset(outcome->stream, outcome->user));
    const void *before = download_all(outcome);
    must(reel_stream_sync(outcome->stream));
    if (variant->rewind) variant->rewind(variant);
    run_and_wait(variant, outcome->runs);
    const void *after = download_all(outcome);
    if (memcmp(before, after, size_of(outcome)) == 0) fail("the results prove nothing: %s wrote none", variant->name);
    return after;
}

void compare_outcomes(const struct outcome *outcome, struct variant *variants, size_t count) {
    const void *expected = results_of(outcome, &variants[0]);
    for (size_t i = 1; i < count; i++)
        if (memcmp(expected, results_of(outcome, &variants[i]), size_of(outcome)) != 0)
            fail("MISMATCH: %s and %s leave different bits", variants[0].name, variants[i].name);
}

double compare_within(const struct outcome *outcome, struct variant *variants, double tolerance) {
    const float *expected = results_of(outcome, &variants[0]), *found = results_of(outcome, &variants[1]);
    double largest = 0;
    for (size_t i = 0; i < size_of(outcome) / sizeof *found; i++) {
        double difference = fabs((double)expected[i] - found[i]);
        if (!(difference <= tolerance))
            fail("MISMATCH: value %zu is %.9g by %s and %.9g by %s, more than %g apart", i, expected[i],
                 variants[0].name, found[i], variants[1].name, tolerance);
        largest = fmax(largest, difference);
    }
    return largest;
}
