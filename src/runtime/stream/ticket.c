/* Taking turns on a timeline, and waiting for work that may not be queued yet. */
#include "runtime/stream/ticket.h"

void rl_ticket_take(struct ticket *ticket, struct timeline *timeline, size_t serials) {
    *ticket = (struct ticket){timeline, ++timeline->object.device->numbers, .first = timeline->last + 1};
    ticket->last = rl_take_serials(timeline, serials);
    *(timeline->first_ticket ? &timeline->last_ticket->next : &timeline->first_ticket) = ticket;
    timeline->last_ticket = ticket;
    timeline->open_ticket = NULL;
}

/* True if the serial was that of the open ticket. */
static bool close_up_to(struct timeline *timeline, uint64_t serial) {
    if (!timeline->open_ticket || timeline->open_ticket->first > serial) return false;
    timeline->open_ticket = NULL;
    return true;
}

reel_status rl_ticket_add_wait(struct ticket *ticket, struct timepoint point) {
    const struct device *device = ticket->timeline->object.device;
    struct timeline *other = rl_unfinished(device, point);
    if (!other || rl_map_get(&ticket->timeline->waited, point.timeline) >= point.serial) return REEL_OK;
    TRY(rl_timepoints_add(device, &ticket->waits, point));
    ticket->waits_for_open |= close_up_to(other, point.serial);
    return REEL_OK;
}

static UNLOCKS void launch_or_await_first(struct timeline *timeline) {
    struct ticket *first = timeline->first_ticket;
    if (first->launch && !first->has_turn)
        first->launch(first);
    else
        rl_wait_for(timeline->object.device, &timeline->changed);
}

void rl_await_queued(struct timeline *timeline, uint64_t serial) {
    close_up_to(timeline, serial);
    HOLD(timeline);
    while (timeline->queued < serial) launch_or_await_first(timeline);
    DROP(timeline);
}

/* Later work counts on this wait, so if the queue cannot do it, the host does. */
static UNLOCKS reel_status follow(struct timeline *timeline, struct timepoint point) {
    struct timeline *other = rl_unfinished(timeline->object.device, point);
    if (!other || rl_map_get(&timeline->waited, point.timeline) >= point.serial) return REEL_OK;
    HOLD(other);
    rl_await_queued(other, point.serial);
    reel_status status = rl_timeline_follow(timeline, other, point.serial);
    if (status != REEL_OK && status != REEL_CAPTURE_FAILED) status = rl_timeline_sync(other, point.serial);
    DROP(other);
    return status;
}

/* Here and below, a fence that cannot be recorded is made up for when somebody needs it. */
reel_status rl_ticket_begin(struct ticket *ticket, reel_status claimed) {
    struct timeline *timeline = ticket->timeline;
    struct failure failure;
    failure.status = REEL_OK;
    rl_keep_failure(&failure, claimed);
    while (timeline->first_ticket != ticket) launch_or_await_first(timeline);
    ticket->has_turn = true;
    if (timeline->wants_fence) (void)rl_timeline_fence(timeline);
    for (size_t i = 0; i < ticket->waits.count; i++)
        rl_keep_failure(&failure, follow(timeline, rl_timepoint_at(&ticket->waits, i)));
    return rl_report(&failure);
}

void rl_ticket_advance(struct ticket *ticket, uint64_t serial) {
    ticket->timeline->queued = serial;
    (void)rl_timeline_fence(ticket->timeline);
}

reel_status rl_ticket_finish(struct ticket *ticket, reel_status status) {
    struct timeline *timeline = ticket->timeline;
    timeline->queued = ticket->last;
    if (status == REEL_OK && (ticket->wants_fence || timeline->wants_fence)) (void)rl_timeline_fence(timeline);
    timeline->first_ticket = ticket->next;
    if (ticket->waits.capacity) rl_map_free(&ticket->waits);
    pthread_cond_broadcast(&timeline->changed);
    return status;
}

reel_status rl_await_done(struct device *device, struct timepoint point) {
    struct timeline *timeline = rl_unfinished(device, point);
    if (!timeline) return REEL_OK;
    HOLD(timeline);
    rl_await_queued(timeline, point.serial);
    reel_status status = rl_timeline_sync(timeline, point.serial);
    DROP(timeline);
    return status;
}

reel_status rl_await_all(struct device *device, const struct map *points) {
    struct failure failure = {0};
    for (size_t i = 0; i < points->count; i++)
        rl_keep_failure(&failure, rl_await_done(device, rl_timepoint_at(points, i)));
    return rl_report(&failure);
}

/* If the ticket is closed meanwhile, whoever closed it sees to the rest. */
void rl_launch_closed_steps(struct timeline *timeline) {
    uint64_t serial = timeline->last;
    timeline->open_ticket->waits_for_open = false;
    for (size_t i = 0; timeline->open_ticket && timeline->last == serial && i < timeline->open_ticket->waits.count;
         i++) {
        struct timepoint point = rl_timepoint_at(&timeline->open_ticket->waits, i);
        struct timeline *other = rl_unfinished(timeline->object.device, point);
        if (other) rl_await_queued(other, point.serial);
    }
}

/* A queue that other code captures cannot be asked, so there only the work that Reel knows of is waited for. */
static UNLOCKS reel_status drain(struct timeline *timeline) {
    HOLD(timeline);
    uint64_t serial = rl_check_not_captured(timeline) == REEL_OK ? rl_count_raw_work(timeline) : timeline->last;
    reel_status status =
        rl_await_done(timeline->object.device, (struct timepoint){rl_timeline_number(timeline), serial});
    DROP(timeline);
    return status;
}

/* The last entry takes the place of one that is removed meanwhile, so going backwards misses none. The open steps go
 * first, since the work of any stream may be waiting for one. */
reel_status rl_device_drain(struct device *device) {
    struct failure failure = {0};
    for (size_t i = device->timelines.count; i > 0; i = MIN(i - 1, (size_t)device->timelines.count)) {
        struct timeline *timeline = rl_map_pointer(device->timelines.entries[i - 1].value);
        if (timeline->open_ticket) rl_await_queued(timeline, timeline->last);
    }
    for (size_t i = device->timelines.count; i > 0; i = MIN(i - 1, (size_t)device->timelines.count))
        rl_keep_failure(&failure, drain(rl_map_pointer(device->timelines.entries[i - 1].value)));
    return rl_report(&failure);
}
