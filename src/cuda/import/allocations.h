/* The allocations that an import has looked up. Its plan is right only while they stay as they are. */
#ifndef REEL_CUDA_IMPORT_ALLOCATIONS_H
#define REEL_CUDA_IMPORT_ALLOCATIONS_H

#include "base/intervals.h"
#include "cuda/context.h"

/* One that has only its GPU is empty. */
struct known_allocations {
    struct gpu *gpu;
    struct intervals by_address;
};

/* As in struct allocation_finder. It asks the driver once for each allocation. */
reel_status rl_find_known_allocation(void *known, uintptr_t address, struct allocation *out);
bool rl_is_known_address(const struct known_allocations *known, uintptr_t address);
void rl_known_allocations_free(struct known_allocations *known);

#endif
