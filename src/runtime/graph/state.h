/* A graph has two lists of ops. Its recording is the graph as it stands: a set or a bind edits that under the lock, and
 * never waits. Its replay is what the device has. A launch takes a copy of the changed ops with its ticket, and patches
 * the replay in its turn. Each launch claims the graph for writing, so those turns come one after another. */
#ifndef REEL_RUNTIME_GRAPH_STATE_H
#define REEL_RUNTIME_GRAPH_STATE_H

#include "ir/names.h"
#include "plan/regions.h"
#include "runtime/graph/replay.h"
#include "runtime/stream/standing.h"

/* What the next launch has to bring to the replay. */
struct changes {
    ARRAY(uint32_t) ops; /* they have OP_UNKNOWN in the recording */
    bool conflicts_may_differ;
};

struct graph {
    struct object object;
    struct recording recording;
    bool has_own_ops; /* most graphs never change, so the two lists are one until the first change */
    bool has_native, has_undeclared;
    void *imported; /* the device's graph, if this one was imported. Its one op is then a native one that keeps that */
    size_t bytes_held; /* in scratch and uploads */

    struct name_index names;
    struct regions regions;      /* from the first bind on. The graph holds what their ranges were recorded with */
    struct stamp_job stamps_job; /* what all its stamps have, or zero before its first launch */
    struct changes changes;
    uint64_t version; /* counts the sets and binds that changed anything */

    struct standing_claims *claims;
    struct replay replay;
    uint64_t launches, patches, rebuilds;

    struct replay exported; /* for reel_graph_get_native, where the other will not do */
    uint64_t exported_version;
};

#endif
