/* Captures. Reel keeps its own list of ops and the driver is not capturing, except on a shared stream. There it
 * captures alongside, and each stretch of raw work becomes a native op. */
#ifndef REEL_RUNTIME_GRAPH_CAPTURE_H
#define REEL_RUNTIME_GRAPH_CAPTURE_H

#include "runtime/stream/stream.h"

/* Relaxed outside a capture. */
reel_native_mode rl_capture_native_mode(const struct stream *stream);

#endif
