/* The driver's objects behind Reel's. */
#include "ops/event.h"
#include "runtime/stream/module.h"
#include "runtime/stream/stream.h"

static reel_status get_native_stream(const struct stream *stream, void **out) {
    if (!stream->timeline->shared)
        return FAIL(REEL_INVALID, "only a shared stream gives out its handle, and %s was not created so",
                    rl_title(&stream->object).text);
    *out = stream->object.device->backend->native->of_queue(stream->timeline->queue);
    return REEL_OK;
}

static reel_status get_native(struct object *object, void **out) {
    struct backend *backend = object->device->backend;
    const struct native_calls *native = backend->native;
    TRY(NOT_NULL(out));
    TRY(rl_check_native(object->device));
    switch (object->class->kind) {
    case KIND_DEVICE: *out = native->context(backend); return REEL_OK;
    case KIND_STREAM: return get_native_stream((struct stream *)object, out);
    case KIND_MODULE: *out = native->of_program(((struct module *)object)->program); return REEL_OK;
    case KIND_KERNEL: *out = native->of_kernel(((struct kernel_handle *)object)->kernel); return REEL_OK;
    case KIND_EVENT:
        ((struct event *)object)->exposed = true;
        *out = native->of_fence(((struct event *)object)->fence);
        return REEL_OK;
    default:
        return FAIL(REEL_INVALID, "the handle must be of a device, stream, event, module or kernel, but is %s",
                    rl_title(object).text);
    }
}

reel_status reel_get_native(uint64_t id, void **out) {
    CLEAR(out);
    struct call call;
    struct object *self = rl_enter(&call, __func__, id, KIND_ANY);
    return rl_leave(&call, self ? get_native(self, out) : call.status);
}

static UNLOCKS reel_status make_current(struct device *device) {
    TRY(rl_check_native(device));
    return UNLOCKED(device, device->backend->native->make_current(device->backend));
}

reel_status reel_device_make_current(reel_device device) {
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? make_current(self) : call.status);
}
