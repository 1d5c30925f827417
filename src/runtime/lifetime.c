/* From an object's creation to its end. Eager ops hold no references: an object that nothing refers to waits in a
 * queue until every stream has passed the point at which that happened. */
#include "runtime/stream.h"

/* Objects whose destruction may wait for the device are left for a moment when it is idle, up to this many. */
enum { MAX_STALLING = 64 };

/* Destroying an object retires those that it held, behind whatever has been queued meanwhile and the raw work that a
 * shared stream is assumed to have. So freeing all takes a wait for each link of the longest chain (a graph, a
 * variable, its module, a kept step), and other threads may go on releasing for ever. */
enum { MAX_ROUNDS = 6 };

static void on_unused(struct resource *resource) {
    struct object *object = (struct object *)resource;
    if (!object->class->recycle || !object->class->recycle(object)) rl_retire(object);
}

void *rl_object_create(struct device *device, const struct object_class *class, size_t size) {
    struct object *object = rl_allocate(1, size);
    if (object) *object = (struct object){{1, NULL, on_unused}, .class = class, .device = device};
    return object;
}

void rl_count_object(struct object *object, bool counted) {
    object->device->live_objects += (size_t)counted - (size_t)object->counted;
    object->counted = counted;
}

void rl_count_memory(struct device *device, size_t added, size_t removed) {
    device->memory_used += added - removed;
    device->memory_peak = MAX(device->memory_peak, device->memory_used);
}

void rl_retire(struct object *object) {
    struct device *device = object->device;
    for (size_t i = 0; i < device->streams.count; i++)
        if (device->streams.items[i]) rl_count_raw_work(device->streams.items[i]);
    struct retired *queue = object->stalls ? &device->retired_stalling : &device->retired;
    object->retired_at = device->clock;
    object->next_retired = NULL;
    *(queue->first ? &queue->last->next_retired : &queue->first) = object;
    queue->last = object;
    queue->count++;
}

/* The point that all streams have passed; UINT64_MAX if they are idle. */
static uint64_t horizon(const struct device *device) {
    uint64_t passed = UINT64_MAX;
    for (size_t i = 0; i < device->streams.count; i++) {
        const struct stream *stream = device->streams.items[i];
        if (stream && stream->done < stream->last) passed = MIN(passed, stream->done);
    }
    return passed;
}

static void destroy_first(struct device *device, struct retired *queue) {
    struct object *object = queue->first;
    queue->first = object->next_retired;
    queue->count--;
    rl_keep_failure(&device->failed_free, object->class->destroy(object));
    rl_count_object(object, false);
    free(object->resource.label);
    free(object);
}

static struct retired *ready_queue(struct device *device, bool stalling) {
    uint64_t passed = horizon(device);
    struct retired *quick = &device->retired, *slow = &device->retired_stalling;
    if (quick->first && quick->first->retired_at <= passed) return quick;
    stalling |= passed == UINT64_MAX || slow->count > MAX_STALLING;
    return stalling && slow->first && slow->first->retired_at <= passed ? slow : NULL;
}

static bool has_retired(const struct device *device) {
    return device->retired.first || device->retired_stalling.first;
}

void rl_reap(struct device *device, bool stalling) {
    if (!has_retired(device)) return;
    /* A stream that cannot be asked now only delays the freeing, and its next sync reports why. */
    for (size_t i = 0; i < device->streams.count; i++)
        if (device->streams.items[i]) (void)rl_stream_poll(device->streams.items[i]);
    for (struct retired *queue; (queue = ready_queue(device, stalling));) destroy_first(device, queue);
}

reel_status rl_drain_and_reap(struct device *device) {
    for (int round = 0; round == 0 || (round < MAX_ROUNDS && has_retired(device)); round++) {
        TRY(rl_device_drain(device, true));
        rl_reap(device, true);
    }
    return REEL_OK;
}

struct work_area {
    struct object object;
    void *address;
};

static reel_status free_work_area(struct object *object) {
    struct device *device = object->device;
    return UNLOCKED(device, device->calls->free(device->backend, ((struct work_area *)object)->address, 0));
}

/* The stream is not busy, and keeps no graph that names them. */
static void retire_work_areas(struct stream *stream) {
    static const struct object_class class = {.name = "work area", .destroy = free_work_area};
    struct device *device = stream->object.device;
    struct work_area *area = NULL;
    if (!device->calls->queue_take_work_area) return;
    while (CREATE(device, &class, area) == REEL_OK &&
           (area->address = device->calls->queue_take_work_area(stream->queue)))
        DROP(area);
    free(area);
}

static void give_up_caches(struct device *device) {
    for (size_t i = 0; i < device->streams.count; i++) {
        struct stream *stream = device->streams.items[i];
        if (!stream) continue;
        rl_pools_trim(stream, true);
        if (stream->busy) continue;
        rl_steps_evict_all(stream);
        /* Pending ops would need new ones before the old ones could be freed. */
        if (!stream->steps.pending.ops.count) retire_work_areas(stream);
    }
}

bool rl_make_room(struct device *device) {
    struct failure failure = {0};
    rl_keep_failure(&failure, REEL_OUT_OF_MEMORY);
    give_up_caches(device);
    bool any = has_retired(device);
    for (int round = 0; round < MAX_ROUNDS && has_retired(device); round++) {
        if (rl_device_drain(device, false) != REEL_OK) break;
        rl_reap(device, true);
        give_up_caches(device); /* a graph's scratch has gone back to its pool */
    }
    rl_set_cause("%s", failure.cause);
    return any;
}
