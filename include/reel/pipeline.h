/* Pipelines: a stream for each stage, and up to `depth` items in flight.
 * The streams are the pipeline's own, so no capture records these calls. */
#ifndef REEL_PIPELINE_H
#define REEL_PIPELINE_H

#include "graph.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes a pipeline, and copies the list of stages. Does not block. */
reel_status reel_pipeline_create(reel_device device, const reel_body *stages, size_t count, size_t depth,
                                 reel_pipeline *out);
/* Calls each stage with the item, on this thread and inside a step, to queue its ops behind those of the stage before.
 * Blocks while `depth` items are not yet popped; REEL_NOT_READY means that the item was not taken. The timeout is for
 * that wait only, and a stage's own calls may block. An item whose stage fails skips the later ones, and its push still
 * succeeds. */
reel_status reel_pipeline_push(reel_pipeline pipeline, void *item, uint64_t timeout_ns);
/* Blocks until the oldest item has finished, and returns its status, setting `out_item` even if that is a failure.
 * An empty pipeline waits for a push. After a timeout `out_item` is NULL, and the item stays in flight. */
reel_status reel_pipeline_pop(reel_pipeline pipeline, uint64_t timeout_ns, void **out_item);

#ifdef __cplusplus
}
#endif

#endif
