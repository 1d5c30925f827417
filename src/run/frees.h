/* The addresses that the program has freed lately. A plan rests on the bounds of allocations, and another allocation
 * may come to lie at a freed address. Any thread may call these. */
#ifndef REEL_RUN_FREES_H
#define REEL_RUN_FREES_H

#include "cuda/import/allocations.h"

/* Before the driver is told. */
void rl_note_free(uintptr_t address);
uint64_t rl_frees_so_far(void);
/* Whether one of them may have been freed since `*seen` frees. It moves that count on. */
bool rl_has_freed_any(const struct known_allocations *allocations, uint64_t *seen);

#endif
