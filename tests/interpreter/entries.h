/* How the corpus describes the launches of a kernel. */
#ifndef REEL_TESTS_INTERPRETER_ENTRIES_H
#define REEL_TESTS_INTERPRETER_ENTRIES_H

#include "corpus.h"

enum value_kind {
    VALUE_NONE,     /* it ends the arguments. As contents, it gives random words that are also ordinary floats */
    VALUE_RANGE,    /* from `low` to `high`, often an end, 0, 1, -1, or about the number of threads */
    VALUE_EDGE,     /* a little below or above a place where numbers of its size wrap, signed or unsigned */
    VALUE_UNDO,     /* the negation of the argument before, plus a number from `low` to `high` */
    VALUE_POINTER,  /* into region `low`, aligned to 16 bytes */
    VALUE_OPTIONAL, /* the same, or null */
    VALUE_DISTANCE, /* about that from region `low` to region `high`, in bytes */
};

/* A parameter, a field of one, or each element of a region. Arguments are laid out as the fields of a struct are. */
struct value {
    enum value_kind kind;
    unsigned size;
    int64_t low, high;
};

enum shape {
    SHAPE_LINE,   /* up to 5 blocks of up to 128 threads */
    SHAPE_WARPS,  /* the same, with whole warps */
    SHAPE_64,     /* the same, with 64 threads */
    SHAPE_PLANE,  /* up to 3 by 3 blocks of up to 8 by 8 */
    SHAPE_VOLUME, /* up to 3 by 3 by 3 blocks of up to 4 by 4 by 4 */
};

struct entry {
    const char *file, *kernel;
    struct value arguments[10];
    struct value contents[CORPUS_REGIONS];
    enum shape shape;
    uint32_t shared_bytes;
    const char *variable;
    struct value variable_contents;
    bool is_wild;
};

extern const struct entry corpus_entries[];

#endif
