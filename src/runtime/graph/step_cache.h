/* The graphs that a stream's steps keep. Each round of a step is matched with one of them, or else runs eagerly:
 *
 *     Round   Its ops                       What happens
 *     1       a(x) b(x)                     a new structure, so it runs eagerly
 *     2       a(x) b(x)                     the structure has come twice, so it is built and kept
 *     3       a(y) b(x)                     the kept graph is the closest, and one of its nodes is patched
 *     4       a(y) c(y)                     a new structure again
 *
 * A kept graph holds nothing that its ops use. Its addresses are only compared, until a round makes them good again. */
#ifndef REEL_RUNTIME_GRAPH_STEP_CACHE_H
#define REEL_RUNTIME_GRAPH_STEP_CACHE_H

#include "ir/recording.h"
#include "runtime/core/cache.h"
#include "runtime/stream/ticket.h"

struct step_cache {
    struct cache cache;
    struct timeline *timeline; /* held */
    ARRAY(struct cached_graph *) graphs;
    size_t bytes, byte_limit;
    uint64_t rounds;
    struct map history; /* how often each hash has come */
};

/* `byte_limit` is as in reel_stream_options. */
void rl_step_cache_init(struct step_cache *cache, struct timeline *timeline, size_t byte_limit);
void rl_step_cache_free(struct step_cache *cache);
/* Queues the ops, in the turn of a ticket that has claimed what they use. A hit is a kept graph that served.
 * `structure` is a hash of their structure, and only lists with the same one share graphs. */
UNLOCKS reel_status rl_step_cache_run(struct step_cache *cache, struct ticket *ticket, const struct op *ops,
                                      size_t count, uint64_t structure, bool *out_is_hit);

#endif
