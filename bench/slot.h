/* The items of the pipeline's measurement. */
#ifndef BENCH_SLOT_H
#define BENCH_SLOT_H

#include <reel/reel.h>

enum { DEPTH = 4, ITEMS = 48 };
enum { SOURCE, INPUT, OUTPUT, RESULT, BUFFERS };

/* What one item in flight uses. Its number enters the result, so that items cannot be taken for each other. */
struct slot {
    reel_buffer buffers[BUFFERS];
    reel_kernel mix;
    int32_t words, rounds, number;
};

#endif
