/* A graph's claims, which stand from one launch to the next.
 *
 * The first launch on a timeline claims every buffer. Later ones only move `latest_launch`, which each active claim
 * counts as a use. A claim turns inactive when another stream's work conflicts with it, or when a binding changes it.
 * The next launch claims only those again, so it costs as much as has changed. */
#ifndef REEL_RUNTIME_STREAM_STANDING_H
#define REEL_RUNTIME_STREAM_STANDING_H

#include "ir/recording.h"
#include "runtime/stream/tracker.h"

/* `*claims` is NULL before the first launch. After a failure the ticket must still be begun and finished. */
reel_status rl_claim_launch(struct ticket *ticket, const struct recording *recording, struct standing_claims **claims);
/* The range is about to name another buffer. `claims` may be NULL, here and below. */
void rl_move_standing_claim(struct standing_claims *claims, const struct range *range, struct resource *owner);
/* Leaves the latest launch as an ordinary use of all that the ops name. */
void rl_end_standing_claims(struct standing_claims *claims, const struct recording *recording);

#endif
