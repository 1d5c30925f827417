/* Writes random kernels of integer arithmetic, branches, loops and calls, whose results index loads and stores. */
#ifndef REEL_TESTS_FOOTPRINTS_GENERATOR_H
#define REEL_TESTS_FOOTPRINTS_GENERATOR_H

#include <stdint.h>

enum { GENERATED_POINTERS = 24, GENERATED_NUMBERS = 4 };

/* The parameters of the kernel "k". Accesses take the pointers in turn, so that one's extent does not hide another's.
 */
struct generated_arguments {
    uint64_t pointers[GENERATED_POINTERS], numbers[GENERATED_NUMBERS];
};

/* These advance `state`, from which all else follows. */
uint32_t draw_below(uint64_t *state, uint32_t limit);
/* Mostly a small number, or one beside a power of 2 at which some type wraps. */
uint64_t draw_edge_value(uint64_t *state);
/* free() the text. Its loops need not end. */
char *generate_kernel(uint64_t *state);

#endif
