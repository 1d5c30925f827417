/* Reel: record many small GPU ops once, and replay them fast and safely.
 *
 * The one rule: however Reel schedules your ops, the result is that of running
 * them one after another, in the order you wrote them.
 *
 * Any thread may call anything, and its current CUDA context is left as it was.
 * Whatever queues work takes the stream first. A call "blocks" if it waits for queued work, as
 * every `_sync` does. One that does not block may still wait for room in a full queue.
 * A call that takes no stream acts at once, also while a stream captures, and is not recorded.
 * In an options struct zero means the default, and NULL means all defaults.
 * Unknown flags and a non-zero `reserved` are REEL_INVALID.
 * A later release may add values to any enum, also to those that Reel gives out.
 * A failed call zeroes its `out`. Text returned through `out_text` is yours to free().
 */
#ifndef REEL_REEL_H
#define REEL_REEL_H

#include "argument.h"
#include "buffer.h"
#include "control.h"
#include "device.h"
#include "graph.h"
#include "handle.h"
#include "inspect.h"
#include "library.h"
#include "module.h"
#include "native.h"
#include "observe.h"
#include "op.h"
#include "pipeline.h"
#include "status.h"
#include "step.h"
#include "stream.h"

#endif
