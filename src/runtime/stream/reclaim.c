/* An unused object waits for one of its uses at a time, in that timeline's `unused`. When the timeline gets there, it
 * puts the object back on the device's list, to be looked at again. */
#include "runtime/stream/reclaim.h"

#include "runtime/core/cache.h"
#include "runtime/stream/tracker.h"

enum {
    MAX_UNUSED_BYTES = 256 << 20, /* that wait for one timeline */
    POLLS_IN_A_CALL = 16,         /* so that a call does not grow with the number of busy streams */
    MAX_ROUNDS =
        8, /* of waiting. To destroy an object may leave others unused, and other threads may release for ever */
};

/* False if all its uses are done. */
static bool wait_for_next_use(struct object *object) {
    struct map *uses = &object->reclaiming.uses;
    while (uses->count) {
        struct timepoint use = rl_timepoint_at(uses, uses->count - 1);
        struct timeline *timeline = rl_unfinished(object->device, use);
        rl_map_remove(uses, use.timeline);
        if (!timeline) continue;
        rl_intervals_insert(&timeline->unused, &object->reclaiming.place, use.serial, use.serial + 1);
        rl_count_unused_bytes(timeline, object->bytes);
        (void)rl_map_put(&object->device->reclaiming, use.timeline, (uintptr_t)timeline); /* it has room */
        return true;
    }
    return false;
}

static UNLOCKS void destroy(struct object *object) {
    if (object->class->destroy) rl_keep_failure(&object->device->failed_free, object->class->destroy(object));
    rl_object_set_counted(object, false);
    rl_object_set_bytes(object, 0);
    rl_tracker_drop(object->tracker);
    rl_map_free(&object->reclaiming.uses);
    free(object->resource.label);
    free(object);
}

/* If the host has no memory to collect its uses, the object stays on the list for a later call. */
static UNLOCKS void destroy_or_enqueue_unused(struct device *device) {
    for (struct object *object; (object = device->unused.first);) {
        if (rl_collect_uses(object) != REEL_OK) return;
        device->unused.first = object->reclaiming.next;
        if (!wait_for_next_use(object)) destroy(object);
    }
}

/* The timelines take turns, backwards since the last entry takes the place of one that is removed. */
static UNLOCKS void poll_next(struct device *device) {
    if (device->next_to_poll == 0 || device->next_to_poll > device->reclaiming.count)
        device->next_to_poll = device->reclaiming.count;
    struct timeline *timeline = rl_map_pointer(device->reclaiming.entries[--device->next_to_poll].value);
    HOLD(timeline);
    rl_timeline_poll(timeline);
    DROP(timeline);
}

void rl_reclaim(struct device *device) {
    destroy_or_enqueue_unused(device);
    size_t polls = MIN((size_t)device->reclaiming.count, (size_t)POLLS_IN_A_CALL);
    if (polls == device->reclaiming.count) device->next_to_poll = 0;
    while (polls-- && device->reclaiming.count) poll_next(device);
    destroy_or_enqueue_unused(device);
}

void rl_reclaim_and_trim(struct device *device, enum trim depth) {
    rl_reclaim(device);
    if (!device->busy_timelines) depth = MAX(depth, TRIM_WHILE_IDLE);
    if (device->calls->trim)
        rl_keep_failure(&device->failed_free, UNLOCKED(device, device->calls->trim(device->backend, depth)));
}

/* The work is queued whatever comes of the wait, and the next sync reports a failure. */
void rl_bound_unused_bytes(struct timeline *timeline) {
    struct device *device = timeline->object.device;
    while (timeline->unused_bytes > MAX_UNUSED_BYTES) {
        uint64_t oldest = rl_intervals_first(&timeline->unused, 0, UINT64_MAX)->begin;
        if (rl_await_done(device, (struct timepoint){rl_timeline_number(timeline), oldest}) != REEL_OK) return;
        destroy_or_enqueue_unused(device);
    }
    /* A program that makes a stream for each job never queues on the earlier ones again. They pile up only behind some
     * stream that they all follow, so the new job waits for the streams that it follows. */
    for (size_t i = 0; device->bytes_behind_released > MAX_UNUSED_BYTES && i < timeline->waited.count; i++) {
        if (rl_await_done(device, rl_timepoint_at(&timeline->waited, i)) != REEL_OK) return;
        rl_reclaim(device);
    }
}

/* A caller that has a turn may not wait for what has yet to be queued. False if there was nothing to wait for. */
static UNLOCKS bool await_uses_of_unused(struct device *device, bool has_turn) {
    bool any = false;
    for (size_t i = device->timelines.count; i > 0; i = MIN(i - 1, (size_t)device->timelines.count)) {
        const struct timeline *timeline = rl_map_pointer(device->timelines.entries[i - 1].value);
        struct timepoint point = {rl_timeline_number(timeline),
                                  MIN(timeline->latest_awaited, has_turn ? timeline->queued : UINT64_MAX)};
        if (point.serial > timeline->done) any |= rl_await_done(device, point) == REEL_OK;
    }
    return any;
}

reel_status rl_reclaim_all(struct device *device) {
    destroy_or_enqueue_unused(device);
    for (int round = 0; round < MAX_ROUNDS && await_uses_of_unused(device, false); round++)
        destroy_or_enqueue_unused(device);
    return device->unused.first ? FAIL(REEL_OUT_OF_MEMORY, "the host has no memory to wait for released objects")
                                : REEL_OK;
}

/* ---- When memory runs out ---- */

struct work_area {
    struct object object;
    void *address;
};

static UNLOCKS reel_status free_work_area(struct object *object) {
    struct device *device = object->device;
    void *address = ((struct work_area *)object)->address;
    return address ? UNLOCKED(device, device->calls->free(device->backend, address, 0)) : REEL_OK;
}

/* Gives false once the queue has no more. The graphs that name them have just been evicted. */
static bool give_up_work_area(struct timeline *timeline) {
    static const struct object_class class = {.destroy = free_work_area};
    struct device *device = timeline->object.device;
    struct work_area *area;
    if (CREATE(device, &class, area) != REEL_OK) return false;
    struct timepoint use = {rl_timeline_number(timeline), timeline->queued};
    if (rl_note_use(&area->object, use) == REEL_OK)
        area->address = device->calls->queue_take_work_area(timeline->queue);
    area->object.reclaiming.has_uses = !area->address; /* then there is nothing to wait for */
    DROP(area);
    return area->address;
}

static void empty_caches(struct device *device, const struct timeline *own) {
    rl_caches_evict(device, (struct eviction){.what = EVICT_ALL, .own = own});
    for (size_t i = 0; device->calls->queue_take_work_area && i < device->timelines.count; i++) {
        struct timeline *timeline = rl_map_pointer(device->timelines.entries[i].value);
        if (timeline != own && rl_turn_is_taken(timeline)) continue;
        while (give_up_work_area(timeline)) continue;
    }
}

void rl_make_room(struct device *device, const struct timeline *own) {
    struct failure failure = {0};
    rl_keep_failure(&failure, REEL_OUT_OF_MEMORY);
    /* The caller's ticket is not queued yet, but its earlier ops may be using a work area. */
    bool may_go_on = !own || UNLOCKED(device, device->calls->queue_sync(own->queue)) == REEL_OK;
    for (int round = 0; round < MAX_ROUNDS && may_go_on; round++) {
        empty_caches(device, own);
        destroy_or_enqueue_unused(device);
        may_go_on = await_uses_of_unused(device, own);
    }
    rl_reclaim_and_trim(device, TRIM_ALL);
    (void)rl_report(&failure);
}
