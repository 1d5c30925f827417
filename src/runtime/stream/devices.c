/* A device's own life: made, asked, synced and closed. */
#include "runtime/stream/devices.h"

#include "runtime/core/cache.h"
#include "runtime/core/call.h"
#include "runtime/core/callback.h"
#include "runtime/core/observer.h"
#include "runtime/stream/reclaim.h"
#include "runtime/stream/ticket.h"

static WITHOUT_LOCK void free_device(struct device *device) {
    device->calls->close(device->backend);
    pthread_cond_destroy(&device->changed);
    rl_map_free(&device->timelines);
    rl_map_free(&device->reclaiming);
    free(device->handles.items);
    free(device->object.resource.label);
    free(device);
}

reel_status rl_device_create(struct backend *backend, const reel_device_options *options,
                             reel_status (*prepare)(struct device *device), reel_device *out) {
    static const struct object_class class = {.kind = KIND_DEVICE};
    struct device *device;
    if (NEW(device, 1) != REEL_OK) {
        backend->calls->close(backend);
        return REEL_OUT_OF_MEMORY;
    }
    device->object = (struct object){.resource.references = 1, .class = &class, .device = device};
    device->backend = backend;
    device->calls = backend->calls;
    device->checking = options->check;
    pthread_cond_init(&device->changed, NULL);

    reel_status status = rl_read_plan_switches(&device->plan_switches);
    if (status == REEL_OK) status = RESERVE(device->handles, 1); /* so that its own handle cannot fail */
    if (status == REEL_OK) status = rl_slot_claim(device);
    if (status == REEL_OK) status = prepare(device);
    if (status == REEL_OK) status = rl_handle_create(&device->object, &out->id);
    if (status == REEL_OK) {
        rl_unlock(device);
        return REEL_OK;
    }
    if (device->mutex) rl_slot_vacate(device);
    free_device(device);
    return status;
}

static reel_status take_failed_free(struct device *device) {
    reel_status status = rl_take_failure(&device->failed_free);
    return status == REEL_OK ? status : FAIL(status, "freeing a released object failed: %s", rl_cause());
}

static UNLOCKS reel_status sync_device(struct device *device) {
    rl_caches_evict(device, (struct eviction){.what = EVICT_STALE});
    TRY(rl_device_drain(device));
    TRY(rl_reclaim_all(device));
    rl_reclaim_and_trim(device, TRIM_ALL);
    device->observer->synced(device);
    return take_failed_free(device);
}

reel_status reel_device_sync(reel_device device) {
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? sync_device(self) : call.status);
}

static UNLOCKS reel_status describe(struct device *device, reel_device_info *out) {
    TRY(NOT_NULL(out));
    reel_device_info info = {0};
    TRY(UNLOCKED(device, device->calls->describe(device->backend, &info)));
    info.memory_used = device->counters.memory_used;
    info.memory_peak = device->counters.memory_peak;
    info.live_objects = device->counters.live_objects;
    *out = info;
    return REEL_OK;
}

reel_status reel_device_get_info(reel_device device, reel_device_info *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? describe(self, out) : call.status);
}

/* Nothing may be freed under running work, so a wait that fails for another reason than a fault is tried again. */
static UNLOCKS void finish_work(struct device *device, struct failure *failure) {
    reel_status status = rl_device_drain(device);
    rl_keep_failure(failure, status);
    if (status != REEL_OK && status != REEL_DEVICE_LOST) (void)rl_device_drain(device);
    for (size_t i = 0; i < device->timelines.count; i++) {
        struct timeline *timeline = rl_map_pointer(device->timelines.entries[i].value);
        timeline->sealed = true;
        rl_timeline_advance(timeline, timeline->last);
    }
}

static UNLOCKS reel_status shut_down(struct device *device) {
    struct failure failure = {0};
    device->closing = true;
    rl_broadcast(device);
    while (device->active_calls > 1) rl_wait_for(device, &device->changed);
    for (size_t i = 1; i < device->handles.count; i++) {
        const struct handle *handle = &device->handles.items[i];
        if (handle->id && !handle->object->borrowed) rl_keep_failure(&failure, rl_handle_revoke(handle->object));
    }
    finish_work(device, &failure);
    rl_reclaim_and_trim(device, TRIM_ALL);
    rl_timelines_free_spare_fences(device);
    rl_keep_failure(&failure, take_failed_free(device));
    rl_run_deferred(device);
    rl_keep_failure(&failure, device->observer->closing(device));
    /* A fault that the user has been told of is no reason to fail again. */
    if (device->lost.status || !failure.status) return REEL_OK;
    if (device->backend->native && device->backend->native->has_shut_down()) return REEL_OK;
    return FAIL(failure.status, "the device is closed, but: %s", failure.cause);
}

reel_status reel_device_close(reel_device device) {
    struct call call;
    if (!rl_enter_even_if_lost(&call, __func__, device.id, KIND_DEVICE)) return rl_leave(&call, call.status);
    if (rl_in_callback_of(call.device))
        return rl_leave(&call, FAIL(REEL_INVALID, "a callback may not close the device that called it"));
    reel_status status = rl_publish(__func__, shut_down(call.device));
    rl_slot_vacate(call.device);
    free_device(call.device);
    return status;
}
