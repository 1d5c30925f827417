/* The slots of the open devices, and what a fork does to them. */
#include "runtime/core/slot.h"

#include <stdalign.h>
#include <stdatomic.h>

static struct slot {
    alignas(64) pthread_mutex_t mutex;
    struct device *device;
    uint32_t generation;        /* of the newest handle; it runs on from one device to the next */
    _Atomic uint32_t opened_at; /* the generation of the open device's own handle, or 0 */
} slots[SLOTS];

/* A forked child has none of the threads and none of the GPU state that the parent's devices need. */
static void empty_slots(void) {
    static struct device *abandoned[SLOTS] __attribute__((used)); /* so that leak checkers still reach them */
    for (size_t i = 0; i < SLOTS; i++) {
        if (slots[i].device) abandoned[i] = slots[i].device;
        slots[i].mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        slots[i].device = NULL;
        slots[i].opened_at = 0;
    }
}

/* This runs at load, since a fork that is under way skips the handlers that are added meanwhile. */
__attribute__((constructor)) static void start(void) {
    empty_slots();
    pthread_atfork(NULL, NULL, empty_slots);
}

static uint32_t next_generation(const struct slot *slot) {
    return slot->generation == UINT32_MAX ? 1 : slot->generation + 1;
}

reel_status rl_slot_claim(struct device *device) {
    for (uint32_t i = 0; i < SLOTS; i++) {
        pthread_mutex_lock(&slots[i].mutex);
        if (!slots[i].device) {
            slots[i].device = device;
            slots[i].opened_at = next_generation(&slots[i]);
            device->slot = i;
            device->mutex = &slots[i].mutex;
            return REEL_OK;
        }
        pthread_mutex_unlock(&slots[i].mutex);
    }
    return FAIL(REEL_INVALID, "a process may have %d devices open, and this one has", SLOTS);
}

void rl_slot_vacate(struct device *device) {
    slots[device->slot].device = NULL;
    slots[device->slot].opened_at = 0;
    pthread_mutex_unlock(device->mutex);
}

struct device *rl_slot_lock(uint64_t id) {
    struct slot *slot = &slots[id % SLOTS];
    rl_lock_mutex(&slot->mutex);
    if (slot->device && !slot->device->closing) return slot->device;
    pthread_mutex_unlock(&slot->mutex);
    return NULL;
}

bool rl_slot_is_open(uint64_t id) {
    uint32_t opened_at = slots[id % SLOTS].opened_at;
    return opened_at && id >> 32 >= opened_at;
}

uint64_t rl_slot_new_id(struct device *device, uint32_t index) {
    struct slot *slot = &slots[device->slot];
    slot->generation = next_generation(slot);
    return (uint64_t)slot->generation << 32 | (uint64_t)index << SLOT_BITS | device->slot;
}
