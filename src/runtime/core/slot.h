/* The table of open devices. A handle's id is a generation, an index among its device's handles, and a slot. A device's
 * mutex lives in its slot and is never freed, so any 64 bits can be tried as a handle, even while the device closes. */
#ifndef REEL_RUNTIME_CORE_SLOT_H
#define REEL_RUNTIME_CORE_SLOT_H

#include "runtime/core/state.h"

enum { SLOT_BITS = 8, SLOTS = 1 << SLOT_BITS, INDEX_BITS = 24 };

/* Makes the device reachable by handles, and locks it. */
WITHOUT_LOCK reel_status rl_slot_claim(struct device *device);
/* Makes all its handles stale, and unlocks it. */
void rl_slot_vacate(struct device *device);
/* Locks the device that a handle names. NULL if that is not open. */
WITHOUT_LOCK struct device *rl_slot_lock(uint64_t id);
/* Whether the handle is of an open device. It takes no lock. */
bool rl_slot_is_open(uint64_t id);
uint64_t rl_slot_new_id(struct device *device, uint32_t index);

static inline uint32_t rl_index_of(uint64_t id) {
    return (uint32_t)id >> SLOT_BITS;
}

#endif
