/* Handles. These functions take any handle's `id`, wait for no work, and act at once in a capture.
 * Handles are small values. Zero is no object; a released one gives REEL_STALE, never a crash.
 * Queued work and graphs keep alive what they use. A slice is its buffer's handle,
 * and a kernel or a module's variable belongs to its module: none needs a release. */
#ifndef REEL_HANDLE_H
#define REEL_HANDLE_H

#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct reel_device {
    uint64_t id;
} reel_device;
typedef struct reel_stream {
    uint64_t id;
} reel_stream;
typedef struct reel_event {
    uint64_t id;
} reel_event;
typedef struct reel_module {
    uint64_t id;
} reel_module;
typedef struct reel_kernel {
    uint64_t id;
} reel_kernel;
typedef struct reel_graph {
    uint64_t id;
} reel_graph;
typedef struct reel_rng {
    uint64_t id;
} reel_rng;
typedef struct reel_pipeline {
    uint64_t id;
} reel_pipeline;
typedef struct reel_buffer {
    uint64_t id;
    size_t offset, size;
} reel_buffer;

/* Adds a reference, which takes one more release. A device is closed instead, and refuses both. */
reel_status reel_retain(uint64_t id);
/* Drops a reference; with the last, the handle is stale. 0 is allowed. What nothing uses any more is
 * gone after reel_device_sync, which reports it if freeing failed. A stream's open capture is
 * discarded, and its open step launched, which may wait for room. */
reel_status reel_release(uint64_t id);
/* Names the object in errors, pictures, traces and labelled metrics. The text is copied. */
reel_status reel_set_label(uint64_t id, const char *label);

#define REEL_FOREVER UINT64_MAX /* as a timeout */

#ifdef __cplusplus
}
#endif

#endif
