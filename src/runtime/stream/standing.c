/* Making, moving and ending standing claims. tracker.c deactivates them. */
#include "runtime/stream/standing.h"

static uint64_t claim_of(const struct range *range) {
    return range->flags & RANGE_WRITE ? CLAIM_WRITE : CLAIM_READ;
}

static reel_status add_range(struct standing_claims *claims, struct object *owner, uint64_t added) {
    struct tracker *tracker;
    TRY(rl_get_tracker(owner, &tracker));
    struct map_entry *claim = rl_map_find(&tracker->standing, (uintptr_t)claims);
    if (claim) TRY(rl_deactivate_claim(owner->device, tracker, claim));
    TRY(rl_map_put(&tracker->standing, (uintptr_t)claims, (claim ? claim->value : 0) + added));
    claims->references += !claim;
    rl_list_as_inactive(claims, tracker);
    return REEL_OK;
}

/* Takes one range from the claim, or all of them if `removed` is 0. If the host has no memory to enter the latest
 * launch, the claim stays active and stands for it. */
static void remove_range(struct standing_claims *claims, struct object *owner, uint64_t removed) {
    struct tracker *tracker = rl_tracker_of(owner);
    struct map_entry *claim = tracker ? rl_map_find(&tracker->standing, (uintptr_t)claims) : NULL;
    if (!claim) return;
    if (rl_deactivate_claim(owner->device, tracker, claim) != REEL_OK) {
        claims->is_incomplete = true;
        return;
    }
    if (removed && claim->value > removed) {
        claim->value -= removed;
        return;
    }
    rl_map_remove(&tracker->standing, (uintptr_t)claims);
    claims->references--; /* the graph still has one */
    if (!rl_map_find(&claims->inactive, (uintptr_t)tracker)) return;
    rl_map_remove(&claims->inactive, (uintptr_t)tracker);
    rl_tracker_drop(tracker);
}

void rl_move_standing_claim(struct standing_claims *claims, const struct range *range, struct resource *owner) {
    if (!claims) return;
    if (add_range(claims, rl_object_of(owner), claim_of(range)) != REEL_OK) claims->is_incomplete = true;
    remove_range(claims, rl_object_of(range->owner), claims->is_incomplete ? 0 : claim_of(range));
}

/* The first launch made the entry. */
static void note_needed(struct resource *needed, struct timepoint launch) {
    struct timeline *timeline = rl_unfinished(rl_object_of(needed)->device, launch);
    struct map_entry *use = timeline ? rl_map_find(&timeline->needed, needed->number) : NULL;
    if (use) use->value = MAX(use->value, launch.serial);
}

void rl_end_standing_claims(struct standing_claims *claims, const struct recording *recording) {
    if (!claims) return;
    claims->is_incomplete = true; /* so that no tracker is listed again */
    for (size_t i = 0; i < recording->ops.count; i++) {
        const struct op *op = &recording->ops.items[i];
        if (op->keeps) note_needed(op->keeps, claims->latest_launch);
        for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
            if (range->owner) remove_range(claims, rl_object_of(range->owner), 0);
    }
    for (size_t i = 0; i < claims->inactive.count; i++)
        rl_tracker_drop(rl_map_pointer(claims->inactive.entries[i].key));
    rl_map_free(&claims->inactive);
    rl_map_free(&claims->waits);
    rl_standing_claims_drop(claims);
}

/* ---- Launches ---- */

static reel_status make_claims(struct ticket *ticket, const struct recording *recording,
                               struct standing_claims *claims) {
    TRY(rl_claim_ops(ticket, recording->ops.items, recording->ops.count));
    for (size_t i = 0; i < recording->ops.count; i++) {
        const struct op *op = &recording->ops.items[i];
        for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
            if (range->owner) TRY(add_range(claims, rl_object_of(range->owner), claim_of(range)));
    }
    return REEL_OK;
}

static reel_status activate(struct ticket *ticket, struct standing_claims *claims, struct tracker *tracker) {
    uint64_t own = claims->latest_launch.timeline;
    while (tracker->merged_into) tracker = tracker->merged_into;
    struct map_entry *claim = rl_map_find(&tracker->standing, (uintptr_t)claims);
    if (!claim) return REEL_OK;
    TRY(rl_claim_tracker(ticket, tracker, rl_claim_writes(claim->value)));
    claim->value |= CLAIM_ACTIVE;
    tracker->standing_timeline =
        tracker->standing_timeline && tracker->standing_timeline != own ? SEVERAL_TIMELINES : own;
    tracker->has_standing_write |= rl_claim_writes(claim->value);
    return REEL_OK;
}

/* A launch may be refused a wait, and by then the next may have taken its ticket. So each repeats the waits so far. */
static reel_status share_waits(struct ticket *ticket, struct standing_claims *claims) {
    for (size_t i = 0; i < claims->waits.count; i++)
        TRY(rl_ticket_add_wait(ticket, rl_timepoint_at(&claims->waits, i)));
    rl_map_free(&claims->waits);
    for (size_t i = 0; i < ticket->waits.count; i++)
        TRY(rl_timepoints_add(ticket->timeline->object.device, &claims->waits, rl_timepoint_at(&ticket->waits, i)));
    return REEL_OK;
}

static reel_status renew(struct ticket *ticket, struct standing_claims *claims) {
    claims->latest_launch = (struct timepoint){rl_timeline_number(ticket->timeline), ticket->last};
    while (claims->inactive.count) {
        uint64_t tracker = claims->inactive.entries[claims->inactive.count - 1].key;
        TRY(activate(ticket, claims, rl_map_pointer(tracker)));
        rl_map_remove(&claims->inactive, tracker);
        rl_tracker_drop(rl_map_pointer(tracker));
    }
    return share_waits(ticket, claims);
}

reel_status rl_claim_launch(struct ticket *ticket, const struct recording *recording, struct standing_claims **claims) {
    reel_status status = REEL_OK;
    if (!*claims || (*claims)->is_incomplete ||
        (*claims)->latest_launch.timeline != rl_timeline_number(ticket->timeline)) {
        rl_end_standing_claims(*claims, recording);
        TRY(NEW(*claims, 1));
        (*claims)->references = 1;
        status = make_claims(ticket, recording, *claims);
    }
    if (status == REEL_OK) status = renew(ticket, *claims);
    if (status != REEL_OK) (*claims)->is_incomplete = true;
    return status;
}
