/* A random graph as plain data, with the bytes that each node touches. */
#ifndef REEL_TESTS_IMPORT_PROGRAM_H
#define REEL_TESTS_IMPORT_PROGRAM_H

#include "kernels.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { MAX_STEPS = 64, AREA_BYTES = 4 * AREA_WORDS, MAX_COUNT = 128, POINTERS = 12, LARGE_SHARED_BYTES = 64 << 10 };

/* Each is an allocation or a variable of its own. The driver does not say when it touches pageable memory, so no
 * graph writes the one area, nor reads the other. */
enum area {
    DEVICE_AREAS = 4,
    STATE_AREA = DEVICE_AREAS, /* a __device__ variable */
    WEIGHTS_AREA,              /* a __constant__ one */
    POINTERS_AREA,             /* what pointed_at() describes */
    PINNED_AREA,
    PAGEABLE_SOURCE_AREA,
    PAGEABLE_TARGET_AREA,
    AREAS
};

enum step_kind { KERNEL, MEMSET, COPY, HOST, RECORD, WAIT, EMPTY, CHILD };

enum kernel {
    MIX,
    LAYER,
    STIR,
    GATHER,
    BUNDLE,
    CHASE,
    TALLY,
    KEEP,
    WEIGH,
    DELEGATE,
    REVERSE,
    WITHHELD_MIX,
    WITHHELD_LAYER,
    KERNELS
};

extern const char *const kernel_names[KERNELS], *const area_names[AREAS];

/* A bit for each step. */
typedef uint64_t steps;

#define STEP(index) ((steps)1 << (index))
#define FOR_EACH_STEP(index, set)                                                                                      \
    for (steps rest_##index = (set), (index); rest_##index && ((index) = (steps)__builtin_ctzll(rest_##index), true);  \
         rest_##index &= rest_##index - 1)

/* Rows of bytes. It is empty if `width` is 0. */
struct slice {
    uint32_t area, offset, width, rows, pitch;
};

/* One node. The members of a child graph follow it in the list. */
struct step {
    enum step_kind kind;
    int parent;                /* the child that it is in, or -1 */
    steps after, programmatic; /* earlier steps with the same parent; the second is part of the first */
    struct slice to, from, extra;
    uint32_t value; /* a salt, whose remainder by MAX_STEPS is the step's index; for a memset, any value */

    enum kernel kernel;
    uint32_t count, first, delay, grid, block, cluster, shared_bytes;
    uint32_t element_size;
    bool is_unified, has_origin; /* how a copy names its ends */
};

struct program {
    struct step steps[MAX_STEPS];
    size_t count;
    uint32_t palette, kinds;  /* a bit for each kernel and each kind of step that may be drawn */
    uint64_t order_of_adding; /* 0, or a seed for the order in which nodes are made */
};

/* A bit for each byte. */
struct bytes {
    uint64_t bits[AREAS * AREA_BYTES / 64];
};

struct touched {
    struct bytes reads, writes; /* `reads` has every byte that is touched */
    struct bytes before_wait;   /* read before the kernel's own griddepcontrol.wait */
};

static inline bool has_own_wait(const struct step *step) {
    return step->kind == KERNEL && (step->kernel == LAYER || step->kernel == WITHHELD_LAYER);
}

static inline bool is_withheld(const struct step *step) {
    return step->kind == KERNEL && step->kernel >= WITHHELD_MIX;
}

/* Where the pointer of that index in POINTERS_AREA leads. */
struct slice pointed_at(size_t index);
bool slices_overlap(struct slice a, struct slice b);
bool has_byte(const struct bytes *bytes, size_t area, size_t offset);
bool bytes_meet(const struct bytes *a, const struct bytes *b);
bool conflict(const struct touched *a, const struct touched *b);
/* Fills one item for each step. A child touches what its members do. */
void find_touched(const struct program *program, struct touched *out);
void print_program(const struct program *program, FILE *file);

/* ---- generate.c ---- */

uint32_t draw(uint64_t *random, uint32_t limit);
/* Both give a program without races. */
void generate(struct program *out, uint64_t *random);
const char *change(struct program *program, uint64_t *random); /* says how it changed it */

#endif
