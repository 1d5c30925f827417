/* A timeline's life, its fences, and learning what is done. */
#include "runtime/stream/timeline.h"

#include "runtime/core/observer.h"

enum { FENCES_BEFORE_POLLING = 32 };

struct timeline_fence {
    struct fence *fence;
    uint64_t serial;
    size_t references; /* from its timeline, and from threads that wait for it */
    struct timeline_fence *next_spare;
};

reel_status rl_timepoints_add(const struct device *device, struct map *set, struct timepoint point) {
    struct map_entry *entry = rl_map_find(set, point.timeline);
    if (entry) {
        entry->value = MAX(entry->value, point.serial);
        return REEL_OK;
    }
    if (set->count == set->capacity) {
        for (size_t i = set->count; i-- > 0;)
            if (!rl_unfinished(device, rl_timepoint_at(set, i))) rl_map_remove(set, set->entries[i].key);
        TRY(rl_map_reserve(set, 2 * (size_t)set->count));
    }
    return rl_map_put(set, point.timeline, point.serial);
}

/* ---- Life ---- */

static UNLOCKS reel_status destroy(struct object *object) {
    struct timeline *timeline = (struct timeline *)object;
    struct device *device = object->device;
    free(timeline->fences.items);
    rl_map_free(&timeline->waited);
    rl_map_free(&timeline->needed);
    pthread_cond_destroy(&timeline->changed);
    return UNLOCKED(device, device->calls->queue_destroy(timeline->queue));
}

reel_status rl_timeline_create(struct object *stream, struct queue *queue, bool shared, bool wrapped,
                               struct timeline **out) {
    static const struct object_class class = {.destroy = destroy};
    struct device *device = stream->device;
    struct timeline *timeline;
    /* With room for every timeline in the second map, an unused object can always be made to wait. */
    if (rl_map_reserve(&device->timelines, device->timelines.count + 1) != REEL_OK ||
        rl_map_reserve(&device->reclaiming, device->timelines.count + 1) != REEL_OK ||
        CREATE(device, &class, timeline) != REEL_OK) {
        (void)UNLOCKED(device, device->calls->queue_destroy(queue));
        return REEL_OUT_OF_MEMORY;
    }
    timeline->stream = stream;
    timeline->queue = queue;
    timeline->shared = shared;
    timeline->wrapped = wrapped;
    pthread_cond_init(&timeline->changed, NULL);
    device->busy_timelines += shared; /* it may have raw work at any time */
    *out = timeline;
    return rl_map_put(&device->timelines, rl_timeline_number(timeline), (uintptr_t)timeline);
}

void rl_timeline_close(struct timeline *timeline) {
    struct device *device = timeline->object.device;
    timeline->sealed = true;
    rl_timeline_advance(timeline, timeline->last);
    if (timeline->observations) device->observer->forget(timeline);
    rl_map_remove(&device->timelines, rl_timeline_number(timeline));
    device->busy_timelines -= timeline->shared;
    DROP(timeline);
}

/* ---- Serials ---- */

uint64_t rl_take_serials(struct timeline *timeline, size_t count) {
    timeline->object.device->busy_timelines += timeline->done == timeline->last;
    return timeline->last += count;
}

/* If the last serial has yet to be queued, any fence behind it will be behind the raw work so far too. */
uint64_t rl_count_raw_work(struct timeline *timeline) {
    if (timeline->shared && !timeline->sealed && timeline->queued == timeline->last)
        timeline->queued = rl_take_serials(timeline, 1);
    return timeline->last;
}

static void drop_fence(struct device *device, struct timeline_fence *fence) {
    if (--fence->references) return;
    fence->next_spare = device->spare_fences;
    device->spare_fences = fence;
}

static void drop_passed_fences(struct timeline *timeline) {
    struct timeline_fence **fences = timeline->fences.items;
    size_t passed = 0;
    while (passed < timeline->fences.count && fences[passed]->serial <= timeline->done)
        drop_fence(timeline->object.device, fences[passed++]);
    timeline->fences.count -= passed;
    if (passed) memmove(fences, fences + passed, timeline->fences.count * sizeof *fences);
}

void rl_count_unused_bytes(struct timeline *timeline, size_t bytes) {
    timeline->unused_bytes += bytes;
    if (timeline->is_released) timeline->object.device->bytes_behind_released += bytes;
}

static void list_unused_objects(struct timeline *timeline) {
    for (struct interval *place; (place = rl_intervals_first(&timeline->unused, 0, timeline->done + 1));) {
        struct object *object = CONTAINER_OF(place, struct object, reclaiming.place);
        rl_intervals_remove(&timeline->unused, place);
        rl_count_unused_bytes(timeline, -object->bytes);
        rl_object_list_unused(object);
    }
    if (!timeline->unused.root) rl_map_remove(&timeline->object.device->reclaiming, rl_timeline_number(timeline));
}

void rl_timeline_advance(struct timeline *timeline, uint64_t done) {
    struct device *device = timeline->object.device;
    if (done <= timeline->done) return;
    timeline->done = done;
    device->busy_timelines -= done == timeline->last;
    drop_passed_fences(timeline);
    list_unused_objects(timeline);
    if (timeline->observations) device->observer->advanced(timeline);
}

/* ---- Fences ---- */

void rl_timelines_free_spare_fences(struct device *device) {
    while (device->spare_fences) {
        struct timeline_fence *fence = device->spare_fences;
        device->spare_fences = fence->next_spare;
        (void)UNLOCKED(device, device->calls->fence_destroy(fence->fence));
        free(fence);
    }
}

static UNLOCKS reel_status take_fence(struct device *device, struct timeline_fence **out) {
    struct timeline_fence *fence = device->spare_fences;
    if (fence) {
        device->spare_fences = fence->next_spare;
    } else {
        TRY(NEW(fence, 1));
        reel_status status = UNLOCKED(device, device->calls->fence_create(device->backend, false, &fence->fence));
        if (status != REEL_OK) free(fence);
        TRY(status);
    }
    fence->references = 1;
    *out = fence;
    return REEL_OK;
}

/* The earliest at or behind the serial, or NULL. */
static struct timeline_fence *fence_for(const struct timeline *timeline, uint64_t serial) {
    size_t at = timeline->fences.count;
    while (at > 0 && timeline->fences.items[at - 1]->serial >= serial) at--;
    return at < timeline->fences.count ? timeline->fences.items[at] : NULL;
}

static bool needs_fence(const struct timeline *timeline, uint64_t serial) {
    return timeline->done < serial && !fence_for(timeline, serial);
}

/* One thread at a time asks the queue anything outside a turn, so that sealing it need wait only for that one. */
static UNLOCKS void lock_queue(struct timeline *timeline) {
    while (timeline->is_queue_locked) rl_wait_for(timeline->object.device, &timeline->changed);
    timeline->is_queue_locked = true;
}

static reel_status unlock_queue(struct timeline *timeline, reel_status status) {
    timeline->is_queue_locked = false;
    pthread_cond_broadcast(&timeline->changed);
    return status;
}

static UNLOCKS reel_status ask_not_captured(struct timeline *timeline) {
    struct device *device = timeline->object.device;
    const struct native_calls *native = device->backend->native;
    bool capturing = false;
    if (!timeline->shared || !native || timeline->sealed) return REEL_OK;
    struct title title = rl_title(timeline->stream);
    TRY(UNLOCKED(device, native->is_capturing(timeline->queue, &capturing)));
    if (!capturing) return REEL_OK;
    return FAIL(REEL_CAPTURE_FAILED,
                "other code is capturing %s through the driver; Reel's work cannot be part of "
                "that graph, so capture with reel_capture_begin instead",
                title.text);
}

reel_status rl_check_not_captured(struct timeline *timeline) {
    if (!timeline->shared) return REEL_OK;
    lock_queue(timeline);
    return unlock_queue(timeline, ask_not_captured(timeline));
}

static UNLOCKS reel_status record_fence(struct timeline *timeline) {
    struct device *device = timeline->object.device;
    struct timeline_fence *fence;
    TRY(ask_not_captured(timeline));
    TRY(RESERVE(timeline->fences, timeline->fences.count + 1));
    TRY(take_fence(device, &fence));
    fence->serial = timeline->queued;
    reel_status status = UNLOCKED(device, device->calls->queue_record(timeline->queue, fence->fence));
    if (status == REEL_OK && timeline->done < fence->serial)
        timeline->fences.items[timeline->fences.count++] = fence;
    else
        drop_fence(device, fence);
    return status;
}

/* A failure only delays what polling is for, and the next sync reports it. */
static UNLOCKS void poll_fences(struct timeline *timeline) {
    struct device *device = timeline->object.device;
    for (bool passed = true; passed && timeline->fences.count;) {
        struct timeline_fence *fence = timeline->fences.items[0];
        fence->references++;
        if (UNLOCKED(device, device->calls->fence_poll(fence->fence, &passed)) != REEL_OK) passed = false;
        if (passed) rl_timeline_advance(timeline, fence->serial);
        drop_fence(device, fence);
    }
}

reel_status rl_timeline_fence(struct timeline *timeline) {
    uint64_t serial = timeline->queued;
    if (timeline->fences.count >= FENCES_BEFORE_POLLING) poll_fences(timeline);
    lock_queue(timeline);
    timeline->wants_fence = false;
    return unlock_queue(timeline, needs_fence(timeline, serial) ? record_fence(timeline) : REEL_OK);
}

/* Other threads may count raw work while this one records, hence the loop. */
reel_status rl_timeline_seal(struct timeline *timeline) {
    reel_status status = REEL_OK;
    lock_queue(timeline);
    rl_count_raw_work(timeline);
    while (status == REEL_OK && needs_fence(timeline, timeline->last)) status = record_fence(timeline);
    timeline->sealed = status == REEL_OK;
    return unlock_queue(timeline, status);
}

static UNLOCKS void poll_queue(struct timeline *timeline) {
    struct device *device = timeline->object.device;
    uint64_t serial = timeline->queued;
    bool idle = false;
    lock_queue(timeline);
    reel_status status = ask_not_captured(timeline);
    if (status == REEL_OK) status = UNLOCKED(device, device->calls->queue_poll(timeline->queue, &idle));
    if (unlock_queue(timeline, status) == REEL_OK && idle) rl_timeline_advance(timeline, serial);
}

/* A fence is left to whoever queues next. If nobody does, the queue runs dry and needs none. */
void rl_timeline_poll(struct timeline *timeline) {
    poll_fences(timeline);
    if (!timeline->fences.count && timeline->done < timeline->queued && !timeline->is_queue_locked && !timeline->sealed)
        poll_queue(timeline);
    timeline->wants_fence |= needs_fence(timeline, timeline->last);
}

/* Gives a reference to a fence at or behind the serial, or NULL if that turns out to be done. */
static UNLOCKS reel_status hold_fence_for(struct timeline *timeline, uint64_t serial, struct timeline_fence **out) {
    if (needs_fence(timeline, serial)) TRY(rl_timeline_fence(timeline));
    *out = timeline->done < serial ? fence_for(timeline, serial) : NULL;
    if (*out) (*out)->references++;
    return REEL_OK;
}

/* A shared queue is waited for through a fence, since its owner may destroy it or begin a capture meanwhile. */
reel_status rl_timeline_sync(struct timeline *timeline, uint64_t serial) {
    struct device *device = timeline->object.device;
    if (!timeline->shared && needs_fence(timeline, serial)) {
        uint64_t queued = timeline->queued;
        TRY(UNLOCKED(device, device->calls->queue_sync(timeline->queue)));
        rl_timeline_advance(timeline, queued);
        return REEL_OK;
    }
    struct timeline_fence *fence;
    TRY(hold_fence_for(timeline, serial, &fence));
    if (!fence) return REEL_OK;
    reel_status status = UNLOCKED(device, device->calls->fence_sync(fence->fence));
    if (status == REEL_OK) rl_timeline_advance(timeline, fence->serial);
    drop_fence(device, fence);
    return status;
}

reel_status rl_timeline_follow(struct timeline *timeline, struct timeline *other, uint64_t serial) {
    struct device *device = timeline->object.device;
    struct timeline_fence *fence;
    TRY(hold_fence_for(other, serial, &fence));
    if (!fence) return REEL_OK;
    reel_status status = UNLOCKED(device, device->calls->queue_wait(timeline->queue, fence->fence));
    /* Forgetting a wait only costs another. */
    if (status == REEL_OK)
        (void)rl_timepoints_add(device, &timeline->waited,
                                (struct timepoint){rl_timeline_number(other), fence->serial});
    drop_fence(device, fence);
    return status;
}
