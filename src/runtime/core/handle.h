/* A device's table of handles. */
#ifndef REEL_RUNTIME_CORE_HANDLE_H
#define REEL_RUNTIME_CORE_HANDLE_H

#include "runtime/core/slot.h"

struct handle {
    uint64_t id; /* 0 if free */
    struct object *object;
    uint64_t count; /* of the user's references; if free, the next free index plus 1 */
};

/* Hands the caller's reference over to a new handle, or drops it on failure. */
reel_status rl_handle_create(struct object *object, uint64_t *out);
UNLOCKS reel_status rl_handle_revoke(struct object *object);

/* The object, without a new reference. NULL if the handle names none of that kind. */
static inline void *rl_lookup(const struct device *device, uint64_t id, enum object_kind kind) {
    uint32_t index = rl_index_of(id);
    if (!id || index >= device->handles.count || device->handles.items[index].id != id) return NULL;
    struct object *object = device->handles.items[index].object;
    return kind == KIND_ANY || object->class->kind == kind ? object : NULL;
}

/* States why a lookup failed. True if the handle is stale, and false if it is invalid. `device` may be NULL. */
COLD bool rl_explain_handle(const struct device *device, uint64_t id, enum object_kind kind, const char *role);

/* Looks a handle up, and gives a status. `role` names the argument. */
#define FIND(device, handle, kind, role, out)                                                                          \
    (((out) = rl_lookup(device, (handle).id, kind))       ? REEL_OK                                                    \
     : rl_explain_handle(device, (handle).id, kind, role) ? REEL_STALE                                                 \
                                                          : REEL_INVALID)

#endif
