/* Linear forms over symbols, and their bounds under linear constraints.
 *
 * A symbol is a whole number within bounds, such as a thread's index or a loop's count of rounds. A form stands for an
 * op's value modulo 2 to the op's width, so sums and multiples need no thought of overflow. Only where the value's
 * size matters, as in a comparison, must rl_read_exactly first show that it does not wrap. */
#ifndef REEL_PTX_FOOTPRINT_LINEAR_H
#define REEL_PTX_FOOTPRINT_LINEAR_H

#include "ptx/footprint/fold.h"

/* Both are included. INT64_MIN and INT64_MAX stand for no bound. */
struct bounds {
    int64_t low, high;
};

#define NO_BOUNDS ((struct bounds){INT64_MIN, INT64_MAX})

static inline bool rl_is_bounded(struct bounds bounds) {
    return bounds.low != INT64_MIN && bounds.high != INT64_MAX;
}

static inline struct bounds rl_hull(struct bounds a, struct bounds b) {
    return (struct bounds){MIN(a.low, b.low), MAX(a.high, b.high)};
}

/* Of a type, as far as an int64_t goes. */
struct bounds rl_type_bounds(unsigned bits, bool is_signed);

enum { MAX_TERMS = 8 };

struct form {
    int64_t constant;
    uint32_t count;
    uint32_t symbols[MAX_TERMS]; /* rising */
    int64_t factors[MAX_TERMS];  /* none is 0 */
};

static inline struct form rl_constant_form(int64_t constant) {
    return (struct form){.constant = constant};
}

static inline struct form rl_symbol_form(uint32_t symbol) {
    return (struct form){0, 1, {symbol}, {1}};
}

int64_t rl_factor_of(const struct form *form, uint32_t symbol);
struct form rl_without_symbol(struct form form, uint32_t symbol);
bool rl_is_multiple_of(const struct form *form, int64_t divisor);

/* Gives a + factor * b, modulo 2^bits, or exactly if `bits` is 0. False if that overflows or has too many terms. */
bool rl_add_multiple(const struct form *a, int64_t factor, const struct form *b, unsigned bits, struct form *out);

/* It says that its form is at most 0. Those that hold at one place form a list. */
struct constraint {
    struct form form;
    uint32_t next, length; /* `next` is 1 + an index, or 0 */
};

/* What is known of the symbols at one place of a kernel. */
struct context {
    struct bounds *symbols;
    ARRAY(struct constraint) constraints; /* of all places */
    uint32_t list;                        /* of this one, counted like `next` */
    bool is_impossible;                   /* they contradict each other, so no thread comes here */
    bool is_out_of_memory;
    size_t *work_left; /* each constraint that is tried takes 1. At 0, bounds come from the symbols alone */
};

struct bounds rl_bounds_of(const struct context *context, const struct form *form);
/* Adds that a - b is at most `most`. */
void rl_constrain(struct context *context, const struct form *a, const struct form *b, int64_t most);
void rl_constrain_within(struct context *context, const struct form *form, struct bounds bounds);

/* A form that equals a value as a number, not only modulo its width. */
struct exact {
    struct form form;
    struct bounds bounds;
};

/* Reads the low bits of a form as a type. False if they may wrap. */
bool rl_read_exactly(const struct context *context, const struct form *form, unsigned bits, bool is_signed,
                     struct exact *out);

#endif
