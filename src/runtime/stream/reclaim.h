/* Destroys each unused object once the work that uses it is done. That happens inside later calls: those that create
 * something, those that wait for the device, and those that queue on a stream for which too much memory is waiting. */
#ifndef REEL_RUNTIME_STREAM_RECLAIM_H
#define REEL_RUNTIME_STREAM_RECLAIM_H

#include "runtime/stream/timeline.h"

/* Destroys what is ready. It waits for no work. */
UNLOCKS void rl_reclaim(struct device *device);
/* The same after a wait for the device, when the freed memory should also go back to the system. */
UNLOCKS void rl_reclaim_and_trim(struct device *device, enum trim depth);
/* Waits for the work that unused objects wait for, and destroys them. */
UNLOCKS reel_status rl_reclaim_all(struct device *device);
/* After work was submitted, and with no turn held: waits until the timeline's unused objects are few enough bytes. */
UNLOCKS void rl_bound_unused_bytes(struct timeline *timeline);
/* After an allocation has failed: empties the caches, and frees all that it can. It leaves the cause
 * of the failure as it is. `own` is NULL if the caller has no turn, and else as in struct eviction. */
UNLOCKS void rl_make_room(struct device *device, const struct timeline *own);

#endif
