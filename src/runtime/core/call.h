/* The way into and out of a public call. A public function reads:
 *
 *     struct call call;
 *     struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
 *     return rl_leave(&call, self ? get_info(self, out) : call.status);
 */
#ifndef REEL_RUNTIME_CORE_CALL_H
#define REEL_RUNTIME_CORE_CALL_H

#include "base/arguments.h"
#include "runtime/core/handle.h"

struct call {
    const char *name;
    reel_status status;    /* why it did not get in */
    struct device *device; /* locked, or NULL */
    struct object *object; /* what the handle names, held for the call */
    void (*on_failure)(const struct call *call, reel_status status);
    bool is_users_status; /* its status is that of a user's function, and says nothing of this device */
};

/* Locks the handle's device and gives its object, or NULL. The first refuses a lost device. */
WITHOUT_LOCK void *rl_enter(struct call *call, const char *name, uint64_t id, enum object_kind kind);
WITHOUT_LOCK void *rl_enter_even_if_lost(struct call *call, const char *name, uint64_t id, enum object_kind kind);
/* Publishes a failure, runs what was deferred, and unlocks the device. Gives `status`. */
UNLOCKS reel_status rl_leave(struct call *call, reel_status status);

reel_status rl_check_native(const struct device *device);

#endif
