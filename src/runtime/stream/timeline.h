/* A timeline is a stream's queue on the device, and what the host knows of its progress.
 *
 * Work takes serial numbers in the order of the calls, so a timepoint is a timeline and a serial. A serial is first
 * taken, then queued on the device, and then done. A timepoint costs nothing until somebody needs to wait for it. Only
 * then is a fence recorded, at the end of whatever is queued by that time. */
#ifndef REEL_RUNTIME_STREAM_TIMELINE_H
#define REEL_RUNTIME_STREAM_TIMELINE_H

#include "runtime/core/state.h"

/* It names the timeline by its number, so it may outlive it. All timepoints of a timeline that has gone are done. */
struct timepoint {
    uint64_t timeline, serial;
};

/* The stream holds a reference, and so does a thread that releases the lock while it looks at the timeline. */
struct timeline {
    struct object object;
    struct object *stream;
    struct queue *queue;
    bool shared, wrapped; /* other code queues on it too; that code owns the queue */
    bool sealed;          /* the queue may not be touched: the driver is capturing it, or its owner has taken it back */

    uint64_t last, queued, done;
    pthread_cond_t changed; /* `queued` or `is_queue_locked` has */

    /* See ticket.h. */
    struct ticket *first_ticket, *last_ticket;
    struct ticket *open_ticket; /* the last, while a step may add ops to it */
    struct map waited;          /* the timepoints of other timelines that this one is already behind */

    ARRAY(struct timeline_fence *) fences; /* not known to have passed; the oldest first */
    bool is_queue_locked;                  /* a thread is recording a fence or polling the queue */
    bool wants_fence;                      /* the next thread that has the turn is to record one */

    /* The latest use of each object that is an op's `keeps`. All threads may launch one module's kernels, and a tracker
     * that all of them wrote would cost each launch several cache misses. */
    struct map needed;
    uint64_t latest_undeclared; /* work that does not say what it touches */

    struct intervals unused; /* the objects that wait for it, by serial */
    size_t unused_bytes;
    uint64_t latest_awaited; /* by an unused object, now or once it is done with other timelines */
    bool is_released;        /* its stream is */

    struct stream_observations *observations; /* or NULL */
};

static inline uint64_t rl_timeline_number(const struct timeline *timeline) {
    return timeline->object.resource.number;
}

/* The timeline of a timepoint that is not known to be done, or else NULL. */
static inline struct timeline *rl_unfinished(const struct device *device, struct timepoint point) {
    struct timeline *timeline = rl_map_pointer(rl_map_get(&device->timelines, point.timeline));
    return timeline && timeline->done < point.serial ? timeline : NULL;
}

/* A set of timepoints is a map from the number of a timeline to its latest serial. */
static inline struct timepoint rl_timepoint_at(const struct map *set, size_t index) {
    return (struct timepoint){set->entries[index].key, set->entries[index].value};
}

/* Before the set grows it forgets what is done, so that it does not collect every stream that there has been. */
reel_status rl_timepoints_add(const struct device *device, struct map *set, struct timepoint point);

/* Takes the queue over, also on failure. */
UNLOCKS reel_status rl_timeline_create(struct object *stream, struct queue *queue, bool shared, bool wrapped,
                                       struct timeline **out);
/* Makes it unreachable, once all its work is done, and drops the stream's reference. */
void rl_timeline_close(struct timeline *timeline);
UNLOCKS void rl_timelines_free_spare_fences(struct device *device);

/* Gives the last of `count` new serials. */
uint64_t rl_take_serials(struct timeline *timeline, size_t count);
/* A shared queue may have work that Reel has not seen, such as a kernel that PyTorch launched after Reel's last op.
 * This gives all such work so far a serial, so that it can be waited for, and gives the timeline's last. */
uint64_t rl_count_raw_work(struct timeline *timeline);
void rl_timeline_advance(struct timeline *timeline, uint64_t done);

/* Counts the bytes of an object that begins to wait for it, or their negation for one that stops. */
void rl_count_unused_bytes(struct timeline *timeline, size_t bytes);

/* For the rest, the caller holds a reference. */

/* Refuses a shared queue that other code is capturing. */
UNLOCKS reel_status rl_check_not_captured(struct timeline *timeline);
/* Sees that a fence stands behind all that is queued. */
UNLOCKS reel_status rl_timeline_fence(struct timeline *timeline);
/* The same for a shared queue that has no tickets, after which nothing touches it. */
UNLOCKS reel_status rl_timeline_seal(struct timeline *timeline);
/* Brings `done` up to date without waiting for work or for room, and sees that later polls can go further. */
UNLOCKS void rl_timeline_poll(struct timeline *timeline);
/* These wait for a serial that is queued: the first on the host, and the second on the queue of `timeline`. */
UNLOCKS reel_status rl_timeline_sync(struct timeline *timeline, uint64_t serial);
UNLOCKS reel_status rl_timeline_follow(struct timeline *timeline, struct timeline *other, uint64_t serial);

#endif
