/* A follower is Reel's state for one executable of the program's, which the program keeps as its handle. It knows
 * three forms of the graph:
 *
 *     exec      the program's own executable
 *     clone     a copy of its graph, which gets the same changes, so that Reel can import it at any time
 *     served    Reel's import of the clone, and the executable that was made from that
 *
 * The executable that gets the launches is said to serve. At first that is the program's. Once the graph has been
 * launched often and its kernels are compiled and loaded, Reel's serves. A patch of a kernel then goes to Reel's alone,
 * and is deferred for the other two. When Reel cannot follow a change, it applies the deferred patches, and the
 * program's executable serves again: until the next import, or for good.
 *
 * The caller holds the follower's lock. */
#ifndef REEL_RUN_FOLLOWER_H
#define REEL_RUN_FOLLOWER_H

#include "cuda/import/import.h"

/* A node that the program has patched or disabled. */
struct followed_node {
    CUgraphNode in_source, in_clone;
    const struct given_node *imported; /* while Reel serves */
    enum leeway leeway;
    bool has_deferred_patch, is_disabled;
};

struct served_graph {
    struct import import;
    CUgraph graph;
    CUgraphExec exec; /* NULL unless Reel serves */
    uint64_t frees_seen;
    CUgraphExec last_exec; /* of the latest launch: `exec`, or a rewritten plan's */
};

struct follower_report {
    size_t number;
    uint64_t launches, served_launches, patches, updates;
    char *explanation, *tuning; /* of the latest import, if there is to be a report */
    char why_not_served[256];
};

struct follower {
    pthread_mutex_t lock;
    size_t references; /* the registry's lock guards these two */
    CUgraph source;    /* that `exec` was made from; NULL once it is destroyed */

    CUgraphExec exec;
    uint64_t flags;
    CUdevice device;
    CUcontext context;
    bool has_stopped;
    bool has_clusters;        /* these two are of the source, as it was instantiated */
    uint64_t source_topology; /* a hash */

    CUgraph clone;         /* as the program's executable stands, but for deferred patches; or NULL */
    bool has_source_nodes; /* it was made from the source, so the program's nodes can be found in it */
    struct map nodes;      /* by their handles in the source */
    struct served_graph served;
    CUresult deferred_error; /* why a deferred patch failed. The executable is then wrong, and its launches fail */

    CUevent last_launch; /* recorded behind each launch while there is a clone, for the other executable to wait for */
    bool is_last_recorded, last_was_served, must_wait;
    uint64_t launches_unserved, launches_since_update;
    uint64_t no_load_before; /* a time of rl_now_ns() */
    unsigned imports;
    struct follower_report report;
};

/* ---- follower.c ---- */

/* For a zeroed one with `exec`, `source` and `flags`. */
void rl_follower_begin(struct follower *follower);
/* Gives the report a reason why Reel does not serve. */
void rl_follower_explain(struct follower *follower, const char *why);
/* The program's executable serves from now on, and the report gives the reason. */
void rl_follower_stop(struct follower *follower, const char *why);
/* The program's executable serves until the next import. */
void rl_follower_hand_back(struct follower *follower);
/* Gives the program's executable and the clone the patches that only Reel's executable has had. */
void rl_follower_apply_deferred(struct follower *follower);
/* Stops, and destroys what belongs to the context. With `waits`, no launch of Reel's executable is left running. */
void rl_follower_end(struct follower *follower, bool waits);
/* Before a CUmodule or CUlibrary goes. */
void rl_follower_note_unload(struct follower *follower, void *handle);
/* The program's executable has taken the update. */
void rl_follower_note_update(struct follower *follower, CUgraph graph, bool is_source);

/* ---- launches.c ---- */

CUresult rl_follower_launch(struct follower *follower, CUstream stream);

/* ---- patches.c ---- */

/* True if Reel has taken the patch, and the driver is sure to take it later. */
bool rl_follower_defer_patch(struct follower *follower, CUgraphNode node, const CUgraphNodeParams *parameters);
/* The program's executable has taken these. */
void rl_follower_note_patch(struct follower *follower, CUgraphNode node, CUgraphNodeParams *parameters);
void rl_follower_note_enabled(struct follower *follower, CUgraphNode node, bool is_enabled);

static inline struct followed_node *rl_followed_node_at(const struct follower *follower, size_t index) {
    return rl_map_pointer(follower->nodes.entries[index].value);
}

#endif
