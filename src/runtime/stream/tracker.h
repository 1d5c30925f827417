/* Each object's tracker knows the latest work of each stream that reads it or writes it. That orders the streams, and
 * tells when a released object may be destroyed.
 *
 * To claim an object for a ticket is to make the ticket wait for the other streams' conflicting uses, and to enter the
 * ticket as a use. For example:
 *
 *     The call             Waits for     Writes   Reads
 *     A1 writes x                        A1
 *     B1 reads x           A1            A1       B1
 *     C1 reads x           A1            A1       B1 C1
 *     B2 writes x          C1            B2       B1         (B is behind A1 already, and B2 now stands for A1 and C1)
 *
 * A graph's launch must not grow with its buffers, so a graph's claims stand from one launch to the next (standing.h).
 */
#ifndef REEL_RUNTIME_STREAM_TRACKER_H
#define REEL_RUNTIME_STREAM_TRACKER_H

#include "runtime/stream/ticket.h"

struct tracker {
    size_t references;
    struct tracker *merged_into;  /* if set, it holds that one and has no uses of its own */
    struct map reads, writes;     /* sets of timepoints */
    bool contended;               /* somebody has had to wait for a use, so later ones get a fence of their own */
    uint64_t read_by, written_by; /* the numbers of the tickets that claimed it last */

    struct map standing; /* from the address of a struct standing_claims to its claim, as below */
    /* Of the active ones: the number of their timeline, or SEVERAL_TIMELINES; and whether any writes. Both may
     * overstate. */
    uint64_t standing_timeline;
    bool has_standing_write;
};

#define SEVERAL_TIMELINES UINT64_MAX

/* A standing claim is a sum of these: one for each range that reads or writes, and whether it is active. */
#define CLAIM_READ ((uint64_t)1)
#define CLAIM_WRITE ((uint64_t)1 << 31)
#define CLAIM_ACTIVE ((uint64_t)1 << 62)

static inline bool rl_claim_writes(uint64_t claim) {
    return claim % CLAIM_ACTIVE >= CLAIM_WRITE;
}

/* The claims of one graph on one timeline. An active one counts as a use by the latest launch. */
struct standing_claims {
    size_t references; /* from the graph, and from the trackers that list it */
    struct timepoint latest_launch;
    struct map inactive; /* the addresses of the trackers that the next launch must claim. It holds them */
    struct map waits;    /* that a launch was to make. One that fails to leaves them to the next */
    bool is_incomplete;  /* the host had no memory for some change, so it must be made anew */
};

/* NULL if it has none yet. */
struct tracker *rl_tracker_of(struct object *object);
reel_status rl_get_tracker(struct object *object, struct tracker **out);
reel_status rl_claim_tracker(struct ticket *ticket, struct tracker *tracker, bool writes);
/* Turns an active claim into an ordinary use, and leaves it to the graph's next launch. After a failure it stays
 * active. */
reel_status rl_deactivate_claim(const struct device *device, struct tracker *tracker, struct map_entry *claim);
void rl_list_as_inactive(struct standing_claims *claims, struct tracker *tracker);
void rl_standing_claims_drop(struct standing_claims *claims);

/* After a failure some claims may have been made, so the ticket must still be begun and finished. */
reel_status rl_claim_ops(struct ticket *ticket, const struct op *ops, size_t count);
reel_status rl_claim_for_writing(struct ticket *ticket, struct object *object);
/* Enters a use that orders nothing. It cannot fail if the object has had one on that timeline, and no other. */
reel_status rl_note_use(struct object *object, struct timepoint point);

/* Copies the uses that may not be done into `reclaiming.uses`, once, and asks for fences right behind them. */
reel_status rl_collect_uses(struct object *object);
/* Waits until no work that has claimed it so far is running. */
UNLOCKS reel_status rl_await_uses(struct object *object);
/* Whether all its uses are known to be done, or to come before the next work on `behind`, which may be NULL. */
bool rl_is_idle(struct object *object, const struct timeline *behind);

/* From now on the two count as one object. */
reel_status rl_share_tracker(struct object *object, struct object *other);
void rl_tracker_drop(struct tracker *tracker);

#endif
