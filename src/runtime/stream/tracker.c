/* Claims, and the sharing of trackers among buffers that overlap. */
#include "runtime/stream/tracker.h"

void rl_standing_claims_drop(struct standing_claims *claims) {
    if (--claims->references == 0) free(claims);
}

void rl_tracker_drop(struct tracker *tracker) {
    while (tracker && --tracker->references == 0) {
        struct tracker *next = tracker->merged_into;
        for (size_t i = 0; i < tracker->standing.count; i++)
            rl_standing_claims_drop(rl_map_pointer(tracker->standing.entries[i].key));
        rl_map_free(&tracker->standing);
        rl_map_free(&tracker->reads);
        rl_map_free(&tracker->writes);
        free(tracker);
        tracker = next;
    }
}

struct tracker *rl_tracker_of(struct object *object) {
    struct tracker *own = object->tracker, *root = own;
    if (!own || !own->merged_into) return own;
    while (root->merged_into) root = root->merged_into;
    root->references++;
    object->tracker = root;
    rl_tracker_drop(own);
    return root; /* NOLINT(clang-analyzer-unix.Malloc): it has the reference from above */
}

reel_status rl_get_tracker(struct object *object, struct tracker **out) {
    if (!object->tracker) {
        TRY(NEW(object->tracker, 1));
        object->tracker->references = 1;
    }
    *out = rl_tracker_of(object);
    return REEL_OK;
}

/* ---- Standing claims ---- */

void rl_list_as_inactive(struct standing_claims *claims, struct tracker *tracker) {
    if (claims->is_incomplete || rl_map_find(&claims->inactive, (uintptr_t)tracker)) return;
    claims->is_incomplete = rl_map_put(&claims->inactive, (uintptr_t)tracker, 0) != REEL_OK;
    tracker->references += !claims->is_incomplete;
}

static reel_status enter_latest_launch(const struct device *device, struct tracker *tracker,
                                       const struct map_entry *claim) {
    const struct standing_claims *claims = rl_map_pointer(claim->key);
    if (!(claim->value & CLAIM_ACTIVE)) return REEL_OK;
    return rl_timepoints_add(device, rl_claim_writes(claim->value) ? &tracker->writes : &tracker->reads,
                             claims->latest_launch);
}

/* Afterwards `reads` and `writes` are complete. */
static reel_status enter_latest_launches(const struct device *device, struct tracker *tracker) {
    for (size_t i = 0; i < tracker->standing.count; i++)
        TRY(enter_latest_launch(device, tracker, &tracker->standing.entries[i]));
    return REEL_OK;
}

reel_status rl_deactivate_claim(const struct device *device, struct tracker *tracker, struct map_entry *claim) {
    TRY(enter_latest_launch(device, tracker, claim));
    claim->value &= ~CLAIM_ACTIVE;
    rl_list_as_inactive(rl_map_pointer(claim->key), tracker);
    return REEL_OK;
}

/* Those that conflict with a claim from the timeline `own`. */
COLD static reel_status deactivate_claims(const struct device *device, struct tracker *tracker, uint64_t own,
                                          bool writes) {
    uint64_t timeline = 0;
    bool has_write = false;
    for (size_t i = 0; i < tracker->standing.count; i++) {
        struct map_entry *claim = &tracker->standing.entries[i];
        uint64_t its = ((const struct standing_claims *)rl_map_pointer(claim->key))->latest_launch.timeline;
        if (its != own && (writes || rl_claim_writes(claim->value))) TRY(rl_deactivate_claim(device, tracker, claim));
        if (!(claim->value & CLAIM_ACTIVE)) continue;
        timeline = timeline && timeline != its ? SEVERAL_TIMELINES : its;
        has_write |= rl_claim_writes(claim->value);
    }
    tracker->standing_timeline = timeline;
    tracker->has_standing_write = has_write;
    return REEL_OK;
}

/* ---- Claims ---- */

static bool has_other_uses(const struct map *uses, uint64_t own) {
    return uses->count > 1 || (uses->count && uses->entries[0].key != own);
}

static reel_status wait_for_others(struct ticket *ticket, struct map *uses) {
    for (size_t i = 0; i < uses->count; i++) {
        if (uses->entries[i].key == rl_timeline_number(ticket->timeline)) continue;
        TRY(rl_ticket_add_wait(ticket, rl_timepoint_at(uses, i)));
    }
    return REEL_OK;
}

/* A write stands for the uses that it waits for: whoever waits for the write is behind them too. That fails if the wait
 * is refused, as it is for a shared stream that other code is capturing. So the uses of shared streams stay. */
static void forget_others(struct tracker *tracker, struct map *uses, const struct timeline *own) {
    for (size_t i = uses->count; i-- > 0;) {
        const struct timeline *other = rl_unfinished(own->object.device, rl_timepoint_at(uses, i));
        if (uses->entries[i].key == rl_timeline_number(own)) continue;
        tracker->contended |= other && rl_map_get(&own->waited, uses->entries[i].key) < uses->entries[i].value;
        if (!other || !other->shared) rl_map_remove(uses, uses->entries[i].key);
    }
}

static reel_status add_use(const struct ticket *ticket, struct map *uses) {
    return rl_timepoints_add(ticket->timeline->object.device, uses,
                             (struct timepoint){rl_timeline_number(ticket->timeline), ticket->last});
}

COLD static reel_status claim_among_others(struct ticket *ticket, struct tracker *tracker, bool writes) {
    TRY(wait_for_others(ticket, &tracker->writes));
    if (!writes) return add_use(ticket, &tracker->reads);
    TRY(wait_for_others(ticket, &tracker->reads));
    TRY(add_use(ticket, &tracker->writes));
    forget_others(tracker, &tracker->writes, ticket->timeline);
    forget_others(tracker, &tracker->reads, ticket->timeline);
    return REEL_OK;
}

/* The ops of a step or a graph name the same buffers again and again. A claim holds for as long as its ticket takes
 * ops, since a conflicting one would have closed the ticket. */
reel_status rl_claim_tracker(struct ticket *ticket, struct tracker *tracker, bool writes) {
    uint64_t own = rl_timeline_number(ticket->timeline);
    if (tracker->written_by == ticket->number || (!writes && tracker->read_by == ticket->number)) return REEL_OK;
    if (tracker->standing_timeline && tracker->standing_timeline != own && (writes || tracker->has_standing_write))
        TRY(deactivate_claims(ticket->timeline->object.device, tracker, own, writes));
    if (has_other_uses(&tracker->writes, own) || (writes && has_other_uses(&tracker->reads, own)))
        TRY(claim_among_others(ticket, tracker, writes));
    else
        TRY(add_use(ticket, writes ? &tracker->writes : &tracker->reads));
    ticket->wants_fence |= tracker->contended;
    *(writes ? &tracker->written_by : &tracker->read_by) = ticket->number;
    return REEL_OK;
}

static inline reel_status claim(struct ticket *ticket, struct object *object, bool writes) {
    struct tracker *tracker = object->tracker;
    if (!tracker || tracker->merged_into) TRY(rl_get_tracker(object, &tracker));
    return rl_claim_tracker(ticket, tracker, writes);
}

reel_status rl_claim_for_writing(struct ticket *ticket, struct object *object) {
    return claim(ticket, object, true);
}

reel_status rl_claim_ops(struct ticket *ticket, const struct op *ops, size_t count) {
    for (const struct op *op = ops; op < ops + count; op++) {
        if (rl_op_is_undeclared(op)) ticket->timeline->latest_undeclared = ticket->last;
        if (op->keeps) TRY(rl_map_put(&ticket->timeline->needed, op->keeps->number, ticket->last));
        for (const struct range *range = op->ranges; range < op->ranges + op->range_count; range++)
            if (range->owner) TRY(claim(ticket, rl_object_of(range->owner), range->flags & RANGE_WRITE));
    }
    return REEL_OK;
}

reel_status rl_note_use(struct object *object, struct timepoint point) {
    struct tracker *tracker = rl_tracker_of(object);
    if (!tracker) TRY(rl_get_tracker(object, &tracker));
    return rl_timepoints_add(object->device, &tracker->reads, point);
}

/* ---- Waiting ---- */

/* A stream that has declared an object may also reach it by its address, in a raw launch or in raw work. */
static reel_status collect_use(struct timeline *timeline, uint64_t serial, struct map *out) {
    serial = timeline->shared ? rl_count_raw_work(timeline) : MAX(serial, timeline->latest_undeclared);
    if (serial <= timeline->done) return REEL_OK;
    timeline->wants_fence = true;
    timeline->latest_awaited = MAX(timeline->latest_awaited, serial);
    return rl_timepoints_add(timeline->object.device, out, (struct timepoint){rl_timeline_number(timeline), serial});
}

static reel_status collect_claims(const struct device *device, const struct map *uses, struct map *out) {
    for (size_t i = 0; i < uses->count; i++) {
        struct timeline *timeline = rl_map_pointer(rl_map_get(&device->timelines, uses->entries[i].key));
        if (timeline) TRY(collect_use(timeline, uses->entries[i].value, out));
    }
    return REEL_OK;
}

static reel_status collect_needed(const struct object *object, struct map *out) {
    for (size_t i = 0; i < object->device->timelines.count; i++) {
        struct timeline *timeline = rl_map_pointer(object->device->timelines.entries[i].value);
        uint64_t serial = rl_map_get(&timeline->needed, object->resource.number);
        if (serial) TRY(collect_use(timeline, serial, out));
        rl_map_remove(&timeline->needed, object->resource.number);
    }
    return REEL_OK;
}

/* They are copied, since a tracker that is shared with other buffers may go on being claimed for ever. */
reel_status rl_collect_uses(struct object *object) {
    struct tracker *tracker = rl_tracker_of(object);
    struct map *uses = &object->reclaiming.uses;
    if (object->reclaiming.has_uses) return REEL_OK;
    if (object->class->is_needed_by_ops) TRY(collect_needed(object, uses));
    if (tracker) {
        TRY(enter_latest_launches(object->device, tracker));
        TRY(collect_claims(object->device, &tracker->reads, uses));
        TRY(collect_claims(object->device, &tracker->writes, uses));
    }
    object->reclaiming.has_uses = true;
    return REEL_OK;
}

static reel_status collect_for_host(const struct device *device, struct tracker *tracker, struct map *uses,
                                    struct map *out) {
    for (size_t i = 0; i < uses->count; i++) {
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
    struct tracker *tracker = rl_tracker_of(object);
    struct map uses = {0};
    if (!tracker) return REEL_OK;
    TRY(enter_latest_launches(device, tracker));
    reel_status status = collect_for_host(device, tracker, &tracker->reads, &uses);
    if (status == REEL_OK) status = collect_for_host(device, tracker, &tracker->writes, &uses);
    if (status == REEL_OK) status = rl_await_all(device, &uses);
    rl_map_free(&uses);
    return status;
}

static bool are_done(const struct device *device, const struct map *uses, const struct timeline *behind) {
    for (size_t i = 0; i < uses->count; i++) {
        struct timepoint use = rl_timepoint_at(uses, i);
        const struct timeline *timeline = rl_unfinished(device, use);
        if (timeline && timeline != behind && !(behind && rl_map_get(&behind->waited, use.timeline) >= use.serial))
            return false;
    }
    return true;
}

bool rl_is_idle(struct object *object, const struct timeline *behind) {
    struct tracker *tracker = rl_tracker_of(object);
    return !tracker ||
           (enter_latest_launches(object->device, tracker) == REEL_OK &&
            are_done(object->device, &tracker->reads, behind) && are_done(object->device, &tracker->writes, behind));
}

/* ---- Sharing ---- */

static reel_status merge_uses(const struct device *device, struct map *into, const struct map *from) {
    for (size_t i = 0; i < from->count; i++) TRY(rl_timepoints_add(device, into, rl_timepoint_at(from, i)));
    return REEL_OK;
}

/* All the claims are inactive, and `into` has room. */
static void merge_claims(struct tracker *into, struct tracker *from) {
    for (size_t i = 0; i < from->standing.count; i++) {
        struct map_entry claim = from->standing.entries[i];
        uint64_t known = rl_map_get(&into->standing, claim.key);
        (void)rl_map_put(&into->standing, claim.key, known + claim.value);
        if (known) rl_standing_claims_drop(rl_map_pointer(claim.key));
    }
    rl_map_free(&from->standing);
}

/* The tracker with fewer references is merged into the other, which keeps the chains short. */
reel_status rl_share_tracker(struct object *object, struct object *other) {
    struct tracker *into, *from;
    TRY(rl_get_tracker(object, &from));
    TRY(rl_get_tracker(other, &into));
    if (from == into) return REEL_OK;
    if (from->references > into->references) return rl_share_tracker(other, object);
    if (from->standing.count || from->reads.count || from->writes.count)
        TRY(deactivate_claims(object->device, into, 0, true));
    TRY(deactivate_claims(object->device, from, 0, true));
    TRY(rl_map_reserve(&into->standing, (size_t)into->standing.count + from->standing.count));
    TRY(merge_uses(object->device, &into->reads, &from->reads));
    TRY(merge_uses(object->device, &into->writes, &from->writes));
    merge_claims(into, from);
    into->references++;
    from->merged_into = into;
    into->read_by = into->written_by = 0;
    return REEL_OK;
}
