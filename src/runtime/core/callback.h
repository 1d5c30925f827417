/* Running users' callbacks that may call Reel. */
#ifndef REEL_RUNTIME_CORE_CALLBACK_H
#define REEL_RUNTIME_CORE_CALLBACK_H

#include "runtime/core/state.h"

/* A body belongs to the call that was given it. A notification, such as on_release, runs inside any later call, but
 * never inside a call that another notification makes: they would nest without bound. */
enum callback_kind { CALLBACK_BODY, CALLBACK_NOTIFICATION, CALLBACK_DELIVERY /* the loop that runs notifications */ };

struct callback_frame {
    struct device *device;
    enum callback_kind kind;
    bool has_postponed; /* a call inside it has left notifications to the call outside */
    struct callback_frame *outer;
};

/* The first releases the lock, and the second takes it again. */
UNLOCKS void rl_callback_begin(struct callback_frame *frame, struct device *device, enum callback_kind kind);
void rl_callback_end(struct callback_frame *frame);
bool rl_in_callback_of(const struct device *device);
bool rl_in_notification(void); /* of any device */

/* Work that waits for the end of a public call, when its thread has no stream's turn. `run` may free it. */
struct deferred {
    UNLOCKS void (*run)(struct device *device, struct deferred *deferred);
    struct deferred *next;
    bool is_listed;
};

/* Does nothing if it is waiting already. */
void rl_defer(struct device *device, struct deferred *deferred);
UNLOCKS void rl_run_deferred(struct device *device);

#endif
