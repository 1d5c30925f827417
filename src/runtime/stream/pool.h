/* Pools of blocks that are used again after their release: a stream's scratch, a capture's scratch, and the pinned
 * memory through which a stream uploads and downloads.
 *
 * A block keeps its tracker from one use to the next, so scratch can be handed out again at once, and its ops stay in
 * order. The host writes to staging itself, so that must have finished first. */
#ifndef REEL_RUNTIME_STREAM_POOL_H
#define REEL_RUNTIME_STREAM_POOL_H

#include "runtime/stream/buffer.h"

enum { STAGING_BLOCK_BYTES = 4 << 20, STAGING_BYTES = 64 << 20 };
enum pool_kind { POOL_SCRATCH, POOL_CAPTURE, POOL_STAGING };

struct block_pool;
struct timeline;

reel_status rl_pool_create(struct device *device, enum pool_kind kind, struct block_pool **out);
/* Frees its blocks as they come back, and then itself. It takes NULL. */
void rl_pool_close(struct block_pool *pool);
size_t rl_pool_bytes(const struct block_pool *pool);

UNLOCKS reel_status rl_scratch_take(struct block_pool *pool, const struct timeline *timeline, size_t size,
                                    reel_buffer *out);
/* Gives a block that no queued work uses, which may take a wait. The caller has no turn. */
UNLOCKS reel_status rl_staging_take(struct block_pool *pool, struct timeline *timeline, size_t size,
                                    struct buffer **out);
/* A recording that takes its scratch from `pool`, which may be NULL, now holds the resource. If that is the scratch of
 * another capture, that one may no longer use it again. */
void rl_scratch_note_holder(struct resource *resource, const struct block_pool *pool);

#endif
