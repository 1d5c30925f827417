/* Claims, and the sharing of trackers among buffers that overlap. */
#include "runtime/stream/tracker.h"

/* Added to the serial of a standing claim. Such a use never looks done while its timeline exists. */
#define STANDING ((uint64_t)1 << 63)

struct tracker {
    size_t references;
    struct tracker *merged_into;  /* if set, it holds that one and has no uses of its own */
    struct map reads, writes;     /* sets of timepoints */
    bool contended;               /* somebody has had to wait for a use, so later ones get a fence of their own */
    uint64_t read_by, written_by; /* the numbers of the tickets that claimed it last */
};

void rl_tracker_drop(struct tracker *tracker) {
    while (tracker && --tracker->references == 0) {
        struct tracker *next = tracker->merged_into;
        rl_map_free(&tracker->reads);
        rl_map_free(&tracker->writes);
        free(tracker);
        tracker = next;
    }
}

/* NULL if it has none yet. */
static struct tracker *tracker_of(struct object *object) {
    struct tracker *own = object->tracker, *root = own;
    if (!own || !own->merged_into) return own;
    while (root->merged_into) root = root->merged_into;
    root->references++;
    object->tracker = root;
    rl_tracker_drop(own);
    return object->tracker;
}

COLD static reel_status get_tracker(struct object *object, struct tracker **out) {
    if (!object->tracker) {
        TRY(NEW(object->tracker, 1));
        object->tracker->references = 1;
    }
    *out = tracker_of(object);
    return REEL_OK;
}

static void revoke(const struct device *device, struct map_entry *use) {
    if (!(use->value & STANDING)) return;
    struct timeline *timeline = rl_map_pointer(rl_map_get(&device->timelines, use->key));
    use->value &= ~STANDING;
    if (!timeline) return;
    use->value = MAX(use->value, timeline->latest_launch);
    timeline->revocations++;
}

/* ---- Claims ---- */

static bool has_other_uses(const struct map *uses, uint64_t own) {
    return uses->count > 1 || (uses->count && uses->entries[0].key != own);
}

static reel_status wait_for_others(struct ticket *ticket, struct map *uses) {
    for (size_t i = 0; i < uses->count; i++) {
        if (uses->entries[i].key == rl_timeline_number(ticket->timeline)) continue;
        revoke(ticket->timeline->object.device, &uses->entries[i]);
        TRY(rl_ticket_add_wait(ticket, rl_timepoint_at(uses, i)));
    }
    return REEL_OK;
}

/* A write stands for the uses that it waits for. Those of a shared stream stay, since other code may be capturing it,
 * and then the wait is refused. */
static void forget_others(struct tracker *tracker, struct map *uses, const struct timeline *own) {
    for (size_t i = uses->count; i-- > 0;) {
        const struct timeline *other = rl_unfinished(own->object.device, rl_timepoint_at(uses, i));
        if (uses->entries[i].key == rl_timeline_number(own)) continue;
        tracker->contended |= other && rl_map_get(&own->waited, uses->entries[i].key) < uses->entries[i].value;
        if (!other || !other->shared) rl_map_remove(uses, uses->entries[i].key);
    }
}

static reel_status add_use(const struct ticket *ticket, struct map *uses, enum claim_term term) {
    struct timepoint use = {rl_timeline_number(ticket->timeline),
                            ticket->last | (term == CLAIM_STANDING ? STANDING : 0)};
    struct map_entry *known = rl_map_find(uses, use.timeline);
    if (!known) return rl_timepoints_add(ticket->timeline->object.device, uses, use);
    known->value = (known->value & STANDING) | use.serial;
    return REEL_OK;
}

COLD static reel_status claim_among_others(struct ticket *ticket, struct tracker *tracker, bool writes,
                                           enum claim_term term) {
    TRY(wait_for_others(ticket, &tracker->writes));
    if (!writes) return add_use(ticket, &tracker->reads, term);
    TRY(wait_for_others(ticket, &tracker->reads));
    TRY(add_use(ticket, &tracker->writes, term));
    forget_others(tracker, &tracker->writes, ticket->timeline);
    forget_others(tracker, &tracker->reads, ticket->timeline);
    return REEL_OK;
}

/* The ops of a step or a graph name the same buffers again and again. A claim holds for as long as its ticket takes
 * ops, since a conflicting one would have closed the ticket. */
static inline reel_status claim(struct ticket *ticket, struct object *object, bool writes, enum claim_term term) {
    struct tracker *tracker = object->tracker;
    uint64_t own = rl_timeline_number(ticket->timeline);
    if (!tracker || tracker->merged_into) TRY(get_tracker(object, &tracker));
    if (tracker->written_by == ticket->number || (!writes && tracker->read_by == ticket->number)) return REEL_OK;
    if (has_other_uses(&tracker->writes, own) || (writes && has_other_uses(&tracker->reads, own)))
        TRY(claim_among_others(ticket, tracker, writes, term));
    else
        TRY(add_use(ticket, writes ? &tracker->writes : &tracker->reads, term));
    ticket->wants_fence |= tracker->contended;
    *(writes ? &tracker->written_by : &tracker->read_by) = ticket->number;
    return REEL_OK;
}

reel_status rl_claim_for_writing(struct ticket *ticket, struct object *object) {
    return claim(ticket, object, true, CLAIM_ONCE);
}

reel_status rl_claim_ops(struct ticket *ticket, const struct op *ops, size_t count, enum claim_term term) {
    for (const struct op *op = ops; op < ops + count; op++) {
        if (rl_op_is_undeclared(op)) ticket->timeline->latest_undeclared = ticket->last;
        if (op->keeps) TRY(rl_map_put(&ticket->timeline->kept, op->keeps->number, ticket->last));
        for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
            if (range->owner) TRY(claim(ticket, rl_object_of(range->owner), range->flags & RANGE_WRITE, term));
    }
    return REEL_OK;
}

reel_status rl_note_use(struct object *object, struct timepoint point) {
    struct tracker *tracker = tracker_of(object);
    if (!tracker) TRY(get_tracker(object, &tracker));
    return rl_timepoints_add(object->device, &tracker->reads, point);
}

static void settle(struct map *uses, struct timepoint launch) {
    struct map_entry *use = rl_map_find(uses, launch.timeline);
    if (use && use->value & STANDING) use->value = MAX(use->value, launch.serial | STANDING);
}

void rl_settle_standing_claim(struct resource *resource, struct timepoint latest_launch) {
    if (!resource) return;
    struct tracker *tracker = tracker_of(rl_object_of(resource));
    struct timeline *timeline = rl_unfinished(rl_object_of(resource)->device, latest_launch);
    struct map_entry *kept = timeline ? rl_map_find(&timeline->kept, resource->number) : NULL;
    if (kept) kept->value = MAX(kept->value, latest_launch.serial);
    if (!tracker) return;
    settle(&tracker->reads, latest_launch);
    settle(&tracker->writes, latest_launch);
}

/* ---- Waiting ---- */

/* A stream that has declared an object may also reach it by its address, in a raw launch or in raw work. */
static reel_status collect_use(struct timeline *timeline, uint64_t serial, struct map *out) {
    serial = timeline->shared ? rl_count_raw_work(timeline) : MAX(serial & ~STANDING, timeline->latest_undeclared);
    if (serial <= timeline->done) return REEL_OK;
    return rl_timepoints_add(timeline->object.device, out, (struct timepoint){rl_timeline_number(timeline), serial});
}

static reel_status collect_claims(const struct device *device, const struct map *uses, struct map *out) {
    for (size_t i = 0; i < uses->count; i++) {
        struct timeline *timeline = rl_map_pointer(rl_map_get(&device->timelines, uses->entries[i].key));
        if (timeline) TRY(collect_use(timeline, uses->entries[i].value, out));
    }
    return REEL_OK;
}

static reel_status collect_kept(const struct object *object, struct map *out) {
    for (size_t i = 0; i < object->device->timelines.count; i++) {
        struct timeline *timeline = rl_map_pointer(object->device->timelines.entries[i].value);
        uint64_t serial = rl_map_get(&timeline->kept, object->resource.number);
        if (serial) TRY(collect_use(timeline, serial, out));
        rl_map_remove(&timeline->kept, object->resource.number);
    }
    return REEL_OK;
}

reel_status rl_collect_uses(struct object *object, struct map *out) {
    const struct tracker *tracker = tracker_of(object);
    if (object->class->kept_by_ops) TRY(collect_kept(object, out));
    if (!tracker) return REEL_OK;
    TRY(collect_claims(object->device, &tracker->reads, out));
    return collect_claims(object->device, &tracker->writes, out);
}

static reel_status collect_for_host(const struct device *device, struct tracker *tracker, struct map *uses,
                                    struct map *out) {
    for (size_t i = 0; i < uses->count; i++) {
        revoke(device, &uses->entries[i]);
        struct timepoint use = rl_timepoint_at(uses, i);
        const struct timeline *timeline = rl_unfinished(device, use);
        if (!timeline) continue;
        tracker->contended |= use.serial < timeline->last; /* this wait may take in the later work */
        TRY(rl_timepoints_add(device, out, use));
    }
    return REEL_OK;
}

reel_status rl_await_uses(struct object *object) {
    struct device *device = object->device;
    struct tracker *tracker = tracker_of(object);
    struct map uses = {0};
    if (!tracker) return REEL_OK;
    reel_status status = collect_for_host(device, tracker, &tracker->reads, &uses);
    if (status == REEL_OK) status = collect_for_host(device, tracker, &tracker->writes, &uses);
    if (status == REEL_OK) status = rl_await_all(device, &uses);
    rl_map_free(&uses);
    return status;
}

static bool are_done(const struct device *device, struct map *uses) {
    for (size_t i = 0; i < uses->count; i++) {
        revoke(device, &uses->entries[i]);
        if (rl_unfinished(device, rl_timepoint_at(uses, i))) return false;
    }
    return true;
}

bool rl_is_idle(struct object *object) {
    struct tracker *tracker = tracker_of(object);
    return !tracker || (are_done(object->device, &tracker->reads) && are_done(object->device, &tracker->writes));
}

/* ---- Sharing ---- */

static reel_status merge(const struct device *device, struct map *into, struct map *from) {
    for (size_t i = 0; i < from->count; i++) {
        struct map_entry *known = rl_map_find(into, from->entries[i].key);
        if (known) revoke(device, known);
        revoke(device, &from->entries[i]);
        TRY(rl_timepoints_add(device, into, rl_timepoint_at(from, i)));
    }
    return REEL_OK;
}

/* The tracker with fewer references is merged into the other, which keeps the chains short. */
reel_status rl_share_tracker(struct object *object, struct object *other) {
    struct tracker *into, *from;
    TRY(get_tracker(object, &from));
    TRY(get_tracker(other, &into));
    if (from == into) return REEL_OK;
    if (from->references > into->references) return rl_share_tracker(other, object);
    TRY(merge(object->device, &into->reads, &from->reads));
    TRY(merge(object->device, &into->writes, &from->writes));
    into->references++;
    from->merged_into = into;
    into->read_by = into->written_by = 0;
    return REEL_OK;
}
