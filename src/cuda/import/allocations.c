/* Remembers allocations by their addresses. */
#include "cuda/import/allocations.h"

#include "cuda/memory.h"

struct known_allocation {
    struct interval interval;
    bool is_private;
};

static struct allocation allocation_of(const struct interval *interval) {
    return (struct allocation){interval->begin, interval->end, ((const struct known_allocation *)interval)->is_private};
}

reel_status rl_find_known_allocation(void *known, uintptr_t address, struct allocation *out) {
    struct known_allocations *self = known;
    const struct interval *found = rl_intervals_first(&self->by_address, address, address + 1);
    struct known_allocation *added;
    if (found) {
        *out = allocation_of(found);
        return REEL_OK;
    }
    TRY(rl_gpu_find_allocation(self->gpu, address, out));
    if (!out->end) return REEL_OK;
    TRY(NEW(added, 1));
    added->is_private = out->is_private;
    rl_intervals_insert(&self->by_address, &added->interval, out->begin, out->end);
    return REEL_OK;
}

bool rl_is_known_address(const struct known_allocations *known, uintptr_t address) {
    return rl_intervals_first(&known->by_address, address, address + 1) != NULL;
}

void rl_known_allocations_free(struct known_allocations *known) {
    for (struct interval *interval; (interval = known->by_address.root);) {
        rl_intervals_remove(&known->by_address, interval);
        free(interval);
    }
}
