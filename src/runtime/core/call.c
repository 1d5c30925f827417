/* Entering and leaving a public call, and the calls that take a handle of any kind. */
#include "runtime/core/call.h"

#include "base/callback.h"
#include "runtime/core/callback.h"
#include "runtime/core/observer.h"

COLD static reel_status refuse_handle(const struct device *device, uint64_t id, enum object_kind kind) {
    char role[32];
    snprintf(role, sizeof role, "the %s", kind == KIND_ANY ? "handle" : rl_kind_name(kind));
    return rl_explain_handle(device, id, kind, role) ? REEL_STALE : REEL_INVALID;
}

void *rl_enter_even_if_lost(struct call *call, const char *name, uint64_t id, enum object_kind kind) {
    *call = (struct call){.name = name, .status = rl_check_not_barred()};
    if (call->status != REEL_OK) return NULL;
    call->device = id ? rl_slot_lock(id) : NULL;
    if (call->device) {
        call->device->active_calls++;
        HOLD(call->object = rl_lookup(call->device, id, kind));
    }
    if (!call->object) call->status = refuse_handle(call->device, id, kind);
    return call->object;
}

void *rl_enter(struct call *call, const char *name, uint64_t id, enum object_kind kind) {
    if (rl_enter_even_if_lost(call, name, id, kind)) call->status = rl_report(&call->device->lost);
    return call->status == REEL_OK ? call->object : NULL;
}

COLD static void note_failure(const struct call *call, reel_status status) {
    struct device *device = call->device;
    rl_publish(call->name, status);
    if (!device) return;
    device->observer->failed(device, status);
    if (status == REEL_DEVICE_LOST && !call->is_users_status) rl_keep_failure(&device->lost, status);
    if (call->on_failure) call->on_failure(call, status);
}

/* The callbacks may make calls that fail, but the last failure is that of the call which runs them. */
COLD static UNLOCKS void run_deferred_keeping_error(const struct call *call, reel_status status) {
    char cause[MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", status == REEL_OK ? "" : rl_cause());
    rl_run_deferred(call->device);
    if (status != REEL_OK) rl_publish(call->name, FAIL(status, "%s", cause));
}

reel_status rl_leave(struct call *call, reel_status status) {
    struct device *device = call->device;
    if (status != REEL_OK) note_failure(call, status);
    if (!device) return status;
    DROP(call->object);
    if (device->deferred) run_deferred_keeping_error(call, status);
    device->active_calls--;
    if (device->closing || status == REEL_DEVICE_LOST) rl_broadcast(device);
    rl_unlock(device);
    return status;
}

static UNLOCKS reel_status count_reference(struct object *object, bool more) {
    if (object->class->kind == KIND_DEVICE)
        return FAIL(REEL_INVALID, "%s is not counted: reel_device_close ends it", rl_title(object).text);
    if (object->borrowed) return REEL_OK;
    struct handle *handle = &object->device->handles.items[rl_index_of(object->id)];
    handle->count = more ? handle->count + 1 : handle->count - 1;
    return handle->count ? REEL_OK : rl_handle_revoke(object);
}

reel_status reel_retain(uint64_t id) {
    struct call call;
    struct object *self = rl_enter(&call, __func__, id, KIND_ANY);
    return rl_leave(&call, self ? count_reference(self, true) : call.status);
}

reel_status reel_release(uint64_t id) {
    if (id == 0) return REEL_OK;
    struct call call;
    struct object *self = rl_enter_even_if_lost(&call, __func__, id, KIND_ANY);
    return rl_leave(&call, self ? count_reference(self, false) : call.status);
}

static reel_status set_label(struct object *object, const char *label) {
    TRY(rl_check_name("the label", label));
    return rl_object_set_label(object, label);
}

reel_status reel_set_label(uint64_t id, const char *label) {
    struct call call;
    struct object *self = rl_enter(&call, __func__, id, KIND_ANY);
    return rl_leave(&call, self ? set_label(self, label) : call.status);
}

reel_status rl_check_native(const struct device *device) {
    return device->backend->native ? REEL_OK : FAIL(REEL_UNSUPPORTED, "the CPU device has no CUDA objects");
}
