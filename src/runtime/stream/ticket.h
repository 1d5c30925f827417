/* A ticket is a call's place in the order of all work, and it is the only way to queue anything on a timeline.
 *
 * A call takes its ticket and claims its buffers (tracker.h) without releasing the lock in between. That fixes its
 * order against every other call, so it is one op however long it takes to queue. Only then does it wait: until the
 * timeline's earlier tickets are queued, which gives it the turn, and until the work that it conflicts with is.
 *
 *     rl_ticket_take(&ticket, timeline, 1);
 *     status = rl_ticket_begin(&ticket, rl_claim_ops(&ticket, ops, count));
 *     if (status == REEL_OK) status = queue the work;
 *     return rl_ticket_finish(&ticket, status);
 *
 * A ticket waits only for earlier ones. So nothing deadlocks, no ticket is overtaken, and a full queue stops only the
 * work that follows it.
 *
 * The ops of a step share one ticket, which stays open for more. It is closed as soon as anything must follow it, and
 * counts as taken at that moment. No thread owns it: the first that needs it queued launches it. */
#ifndef REEL_RUNTIME_STREAM_TICKET_H
#define REEL_RUNTIME_STREAM_TICKET_H

#include "runtime/stream/timeline.h"

struct ticket {
    struct timeline *timeline;
    uint64_t number;      /* among its device's */
    uint64_t first, last; /* its serials */
    struct map waits;     /* the timepoints of other timelines that it must follow */
    bool waits_for_open;  /* one of them is of a ticket that was open */
    bool wants_fence;     /* somebody is likely to wait for just this work */
    bool has_turn;
    /* For a step's ticket: begins it, queues its ops and finishes it. */
    UNLOCKS void (*launch)(struct ticket *ticket);
    struct ticket *next;
};

void rl_ticket_take(struct ticket *ticket, struct timeline *timeline, size_t serials);
reel_status rl_ticket_add_wait(struct ticket *ticket, struct timepoint point);
/* Waits for the turn, and puts the queue behind the ticket's waits. It does so even if `claimed`, the status of the
 * claims, is a failure, since later work counts on that. Gives the first failure. */
UNLOCKS reel_status rl_ticket_begin(struct ticket *ticket, reel_status claimed);
/* Counts one of its serials before the last as queued, and puts a fence there. */
UNLOCKS void rl_ticket_advance(struct ticket *ticket, uint64_t serial);
/* Passes the turn on. Gives `status`, that of the work. */
UNLOCKS reel_status rl_ticket_finish(struct ticket *ticket, reel_status status);

/* Whether some thread may be using the timeline's queue, or what is cached for it. */
static inline bool rl_turn_is_taken(const struct timeline *timeline) {
    return timeline->first_ticket && timeline->first_ticket->has_turn;
}

/* These launch the open steps that they need. A caller that has a turn may ask only for what is before its ticket. */
UNLOCKS void rl_await_queued(struct timeline *timeline, uint64_t serial);
UNLOCKS reel_status rl_await_done(struct device *device, struct timepoint point);
UNLOCKS reel_status rl_await_all(struct device *device, const struct map *points);
/* Launches the steps that the timeline's open ticket has closed, so that no long chain of them builds up. */
UNLOCKS void rl_launch_closed_steps(struct timeline *timeline);
/* Waits for all work so far. */
UNLOCKS reel_status rl_device_drain(struct device *device);

#endif
