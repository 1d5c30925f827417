/* Keeps a stream's backlog below what the driver can hold.
 *
 * A thread that finds the driver's queue full waits inside the launch, and meanwhile the driver stops every thread that
 * creates or destroys an event, a stream, a graph or pinned memory. A wait for an event stops nobody. So Reel counts
 * what it has queued, records an event now and then, and waits for the oldest of them before the driver's queue is
 * full. */
#ifndef REEL_CUDA_BACKLOG_H
#define REEL_CUDA_BACKLOG_H

#include "cuda/context.h"

/* The driver's queue has 1,024 entries and about 4 MiB. docs/performance.md says how these figures were measured. */
enum { BACKLOG_ENTRIES = 960, ENTRIES_BETWEEN_EVENTS = 64, PATCHES_IN_AN_ENTRY = 128 };

/* A zeroed one is empty. One thread at a time uses it. */
struct backlog {
    struct {
        CUevent event;
        size_t entries; /* since the one before */
    } ring[BACKLOG_ENTRIES / ENTRIES_BETWEEN_EVENTS + 1];
    size_t oldest, count;
    size_t entries, since_event; /* in all; after the newest event */
};

/* What an op takes at most: queued by itself, and in a graph's launch beyond the one entry that every launch takes. */
size_t rl_entries_of_op(const struct op *op);
size_t rl_entries_of_node(const struct op *op);

/* Waits until there is room for that many entries, and counts them. The context need not be current. */
reel_status rl_backlog_add(const struct gpu *gpu, CUstream stream, struct backlog *backlog, size_t entries);
reel_status rl_backlog_free(struct backlog *backlog);

#endif
