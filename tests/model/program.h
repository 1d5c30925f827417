/* A random program: a list of statements about numbered streams, buffers, graphs and events. Memory is counted in
 * 32-bit words. Any list will do, since the model leaves out the statements that are not allowed where they stand. */
#ifndef REEL_TESTS_MODEL_PROGRAM_H
#define REEL_TESTS_MODEL_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { STREAMS = 3, GRAPHS = 4, NO_GRAPH = GRAPHS, EVENTS = 2, NAMES = 2, WORDS = 256, MAX_STATEMENTS = 400 };

/* Where a program keeps its buffers. It creates and releases the first ones; the others are always there. */
enum { OWN_SLOTS = 6, HOST_SLOT = 6, VARIABLE_SLOT = 8, CONSTANT_SLOT = 9, GENERATOR_SLOT = 10, SLOTS = 12 };

enum kind {
    /* Ops. The first slice is written, unless it is a selector. */
    MIX,
    MAP,
    STIR,
    STIR_ALSO,
    STIR_RAW,
    STIR_ON_HOST,
    INTO_VARIABLE,
    FROM_VARIABLE,
    FROM_CONSTANT,
    LOWER,
    COPY,
    COPY_NATIVE,
    FILL,
    UPLOAD,
    GEMM,
    FFT,
    BITS,
    SEEK,
    IF,
    SWITCH,
    WHILE,
    LAUNCH,
    /* The rest. */
    CREATE,
    SCRATCH,
    RELEASE,
    DOWNLOAD,
    PEEK,
    CAPTURE_BEGIN,
    CAPTURE_END,
    STEP_BEGIN,
    STEP_END,
    SET,
    BIND,
    GRAPH_UPLOAD,
    GRAPH_RELEASE,
    RECORD,
    WAIT,
    STREAM_SYNC,
    STREAM_RENEW,
    DEVICE_SYNC,
    FORK, /* until the JOIN, each stream's statements run on a thread of their own */
    JOIN,
    KINDS
};

struct kind_info {
    const char *name;
    uint8_t slices, graphs;
    bool unbindable; /* it reaches its memory by an address that Reel does not pass */
    bool not_in_body;
};
extern const struct kind_info kinds[KINDS];

struct slice {
    uint16_t buffer, offset, count;
};

struct statement {
    enum kind kind;
    uint8_t stream, graphs[3];
    uint8_t variant;   /* a block size, a layout, plan switches, an event: whatever the kind has to choose */
    uint8_t name;      /* of the value, from 1; 0 if it has none */
    uint8_t automatic; /* bit i: a kernel takes slice i as reel_auto */
    bool slow, in_span;
    struct slice at[3];
    uint32_t value;
    uint64_t expected; /* the model's digest of what a DOWNLOAD or a PEEK sees */
};

struct program {
    size_t count;
    struct statement statements[MAX_STATEMENTS];
};

/* A GEMM is square and column-major. A transform has four points, whose roots of unity are exact. */
enum { GEMM_SIDE = 4, GEMM_WORDS = GEMM_SIDE * GEMM_SIDE, GEMM_TRANSPOSES = 1, GEMM_ADDS = 2 };
enum { FFT_POINTS = 4, FFT_BATCH = 4 };
enum fft_variant { REAL_TO_COMPLEX, COMPLEX_TO_REAL, FORWARD, INVERSE };

static inline uint16_t fft_words(unsigned variant, bool of_output) {
    if (variant >= FORWARD) return FFT_BATCH * 2 * FFT_POINTS;
    return FFT_BATCH * (of_output == (variant == COMPLEX_TO_REAL) ? FFT_POINTS : FFT_POINTS + 2);
}

static inline uint32_t uploaded_word(uint32_t value, uint32_t index) {
    return (value + index) * 2654435761U >> 3;
}

static inline bool is_host_slot(unsigned slot) {
    return slot >= HOST_SLOT && slot < VARIABLE_SLOT;
}

uint64_t digest_of(const uint32_t *words, size_t count);
void program_print(const struct program *program, FILE *file);
void program_generate(uint64_t seed, struct program *out);

#endif
