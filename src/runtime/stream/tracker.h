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
 * A graph's launch must not grow with its buffers, so a graph makes standing claims, and its later launches on that
 * stream only move the timeline's `latest_launch`. A standing claim counts as a use by that launch. Another stream
 * that meets one turns it into an ordinary claim and counts a revocation, which makes the graph claim again. */
#ifndef REEL_RUNTIME_STREAM_TRACKER_H
#define REEL_RUNTIME_STREAM_TRACKER_H

#include "runtime/stream/ticket.h"

enum claim_term { CLAIM_ONCE, CLAIM_STANDING };

/* After a failure some claims may have been made, so the ticket must still be begun and finished. */
reel_status rl_claim_ops(struct ticket *ticket, const struct op *ops, size_t count, enum claim_term term);
reel_status rl_claim_for_writing(struct ticket *ticket, struct object *object);
/* Enters a use that orders nothing. It cannot fail if the object has had one on that timeline, and no other. */
reel_status rl_note_use(struct object *object, struct timepoint point);
/* A graph is about to drop the resource, so its standing claim must now name its latest launch. */
void rl_settle_standing_claim(struct resource *resource, struct timepoint latest_launch);

/* Adds the uses that may not be done to a set of timepoints, as a released object must wait for them. */
reel_status rl_collect_uses(struct object *object, struct map *out);
/* Waits until no work that has claimed it so far is running. */
UNLOCKS reel_status rl_await_uses(struct object *object);
bool rl_is_idle(struct object *object);

/* From now on the two count as one object. */
reel_status rl_share_tracker(struct object *object, struct object *other);
void rl_tracker_drop(struct tracker *tracker);

#endif
