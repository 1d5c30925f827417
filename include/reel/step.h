/* Steps: graphs without managing graphs.
 * Put the two calls around a loop body. Its ops are recorded, matched with a kept graph, patched where they differ, and
 * launched. Anything may change from round to round. The ops count as queued: a sync, a download, a large upload, an
 * event, a native op or a conflicting op on another stream launches them first. On a shared stream each op is queued at
 * once. A long step runs in parts, so its first ops may start before its end. */
#ifndef REEL_STEP_H
#define REEL_STEP_H

#include "handle.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Opens a step; steps do not nest. Does not block. In a capture it is REEL_CAPTURE_FAILED. */
reel_status reel_step_begin(reel_stream stream);
/* Launches the ops without waiting for them, and always ends the step. It returns the step's first failure; the ops
 * before that one still run. With no step open, as in a capture, it is REEL_INVALID. If memory runs out it waits for
 * the device, as an allocation does, to free what has been released. */
reel_status reel_step_end(reel_stream stream);

#ifdef __cplusplus
}
#endif

#endif
