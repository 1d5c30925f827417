/* Attaches spans, traces and check mode to a device. */
#ifndef REEL_OBSERVE_OBSERVE_H
#define REEL_OBSERVE_OBSERVE_H

#include "runtime/core/state.h"

/* Called with the lock held, before the device has a handle. A failure leaves nothing behind. */
reel_status rl_observe(struct device *device);

#endif
