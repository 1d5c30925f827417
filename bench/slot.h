/* The items of the pipeline's measurement. */
#ifndef BENCH_SLOT_H
#define BENCH_SLOT_H

#include "measure.h"

enum { DEPTH = 4, ITEMS = 48 };
enum { SOURCE, INPUT, OUTPUT, RESULT, BUFFERS };

/* What one item in flight uses. Its number enters the result, so that items cannot be taken for each other. */
struct slot {
    reel_buffer buffers[BUFFERS];
    reel_kernel mix;
    int32_t words, rounds, number;
};

/* The first run is the one whose results are compared. It uses each slot once, so that no item can mend another's. */
static inline size_t items_in_run(const struct variant *variant) {
    return variant->round ? ITEMS : DEPTH;
}

#endif
