/* The calls that create, wrap and wait for a user's buffers. */
#include "runtime/stream/buffer.h"

#include "runtime/core/call.h"
#include "runtime/core/callback.h"
#include "runtime/stream/reclaim.h"
#include "runtime/stream/tracker.h"

static UNLOCKS reel_status create(struct device *device, size_t size, uint32_t flags, reel_buffer *out) {
    struct buffer *buffer;
    TRY(NOT_NULL(out));
    TRY(rl_check_flags("flags", flags, REEL_BUFFER_HOST));
    TRY(rl_buffer_create(device, size, MEMORY_ZEROED | (flags & REEL_BUFFER_HOST ? MEMORY_HOST : 0), &buffer));
    return rl_buffer_publish(buffer, size, out);
}

reel_status reel_buffer_create(reel_device device, size_t size, uint32_t flags, reel_buffer *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? create(self, size, flags, out) : call.status);
}

/* ---- Wraps ---- */

/* It is allocated with the wrap, so that it cannot be lost. */
struct release_callback {
    struct deferred deferred;
    void (*function)(void *user);
    void *user;
};

struct wrap {
    struct buffer buffer;
    struct release_callback *on_release; /* or NULL */
};

static UNLOCKS void run_release_callback(struct device *device, struct deferred *deferred) {
    struct release_callback callback = *(struct release_callback *)deferred;
    struct callback_frame frame;
    free(deferred);
    rl_callback_begin(&frame, device, CALLBACK_NOTIFICATION);
    callback.function(callback.user);
    rl_callback_end(&frame);
}

static reel_status destroy_wrap(struct object *object) {
    struct wrap *wrap = (struct wrap *)object;
    rl_buffer_unregister(&wrap->buffer);
    if (wrap->on_release) rl_defer(object->device, &wrap->on_release->deferred);
    return REEL_OK;
}

static UNLOCKS reel_status wrap(struct device *device, void *address, size_t size, void (*on_release)(void *user),
                                void *user, reel_buffer *out) {
    static const struct object_class class = {KIND_BUFFER, .destroy = destroy_wrap};
    const struct native_calls *native = device->backend->native;
    struct release_callback *callback = NULL;
    struct wrap *made;
    TRY(NOT_NULL(out));
    if (size) TRY(NOT_NULL(address));
    if (size > SIZE_MAX / 4 || (uintptr_t)address > UINTPTR_MAX - size)
        return FAIL(REEL_INVALID, "%zu bytes from %p reach past the end of memory", size, address);
    if (size && native) TRY(UNLOCKED(device, native->check_memory(device->backend, address, size)));
    rl_reclaim(device);
    TRY(CREATE(device, &class, made));
    reel_status status = rl_buffer_register(&made->buffer, address, size);
    if (status == REEL_OK && on_release) status = NEW(callback, 1);
    if (status != REEL_OK) DROP(made);
    TRY(status);
    status = rl_buffer_publish(&made->buffer, 0, out);
    if (status == REEL_OK && callback)
        *(made->on_release = callback) = (struct release_callback){{.run = run_release_callback}, on_release, user};
    else
        free(callback);
    return status;
}

reel_status reel_buffer_wrap(reel_device device, void *address, size_t size, void (*on_release)(void *user), void *user,
                             reel_buffer *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? wrap(self, address, size, on_release, user, out) : call.status);
}

/* ---- Asking and waiting ---- */

static reel_status get_address(const struct buffer *buffer, reel_buffer handle, void **out) {
    struct slice slice;
    TRY(NOT_NULL(out));
    TRY(rl_find_slice(buffer->object.device, handle, "the buffer", &slice));
    *out = slice.address;
    return REEL_OK;
}

reel_status reel_buffer_get_address(reel_buffer buffer, void **out) {
    CLEAR(out);
    struct call call;
    struct buffer *self = rl_enter(&call, __func__, buffer.id, KIND_BUFFER);
    return rl_leave(&call, self ? get_address(self, buffer, out) : call.status);
}

static UNLOCKS reel_status sync_buffer(struct buffer *buffer, reel_buffer handle) {
    struct slice slice;
    TRY(rl_find_slice(buffer->object.device, handle, "the buffer", &slice));
    if (buffer->opaque_module) TRY(rl_await_uses(buffer->opaque_module));
    TRY(rl_await_uses(&buffer->object));
    rl_reclaim_and_trim(buffer->object.device, TRIM_WITHOUT_WAITING);
    return REEL_OK;
}

reel_status reel_buffer_sync(reel_buffer buffer) {
    struct call call;
    struct buffer *self = rl_enter(&call, __func__, buffer.id, KIND_BUFFER);
    return rl_leave(&call, self ? sync_buffer(self, buffer) : call.status);
}
