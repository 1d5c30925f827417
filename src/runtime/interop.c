/* Native handles in and out. */
#include "runtime/event.h"
#include "runtime/graph.h"
#include "runtime/module.h"

reel_status rl_need_native(const struct device *device) {
    return device->backend->native ? REEL_OK : FAIL(REEL_UNSUPPORTED, "the CPU device has no CUDA objects");
}

static reel_status get_native(struct object *object, void **out) {
    struct backend *backend = object->device->backend;
    const struct native_calls *native = backend->native;
    NEED(out);
    TRY(rl_need_native(object->device));
    if (object->class == &rl_device_class) {
        *out = native->context(backend);
    } else if (object->class == &rl_stream_class) {
        if (!((struct stream *)object)->shared)
            return FAIL(REEL_INVALID, "only a shared stream gives out its handle, and %s was not created so",
                        rl_title(object).text);
        *out = native->of_queue(((struct stream *)object)->queue);
    } else if (object->class == &rl_event_class) {
        ((struct event *)object)->exposed = true;
        *out = native->of_fence(((struct event *)object)->fence);
    } else if (object->class == &rl_module_class) {
        *out = native->of_program(((struct module *)object)->program);
    } else if (object->class == &rl_kernel_class) {
        *out = native->of_kernel(((struct entry *)object)->kernel);
    } else {
        return FAIL(REEL_INVALID, "the handle must be of a device, stream, event, module or kernel, but is %s",
                    rl_title(object).text);
    }
    return REEL_OK;
}

reel_status reel_get_native(uint64_t id, void **out) {
    CLEAR(out);
    RETURN_CALL(id, NULL, 0, get_native(call.object, out));
}

static reel_status get_native_graph(struct graph *graph, void **out_graph, void **out_exec) {
    struct device *device = graph->object.device;
    void *native_graph = NULL, *native_exec = NULL;
    if (!out_graph && !out_exec) return FAIL(REEL_INVALID, "out_graph and out_exec are both NULL");
    TRY(rl_need_native(device));
    const struct replay *replay;
    TRY(rl_graph_lend(graph, &replay));
    if (!replay->executable)
        return FAIL(REEL_NOT_FOUND, "%s is empty, so the driver has no graph for it", rl_title(&graph->object).text);
    TRY(device->backend->native->of_executable(replay->executable, &native_graph, &native_exec));
    if (out_graph) *out_graph = native_graph;
    if (out_exec) *out_exec = native_exec;
    return REEL_OK;
}

reel_status reel_graph_get_native(reel_graph graph, void **out_graph, void **out_exec) {
    CLEAR(out_graph);
    CLEAR(out_exec);
    RETURN_CALL(graph.id, &rl_graph_class, 0, get_native_graph(call.thing, out_graph, out_exec));
}

static reel_status make_current(struct device *device) {
    TRY(rl_need_native(device));
    return device->backend->native->make_current(device->backend);
}

reel_status reel_device_make_current(reel_device device) {
    RETURN_CALL(device.id, &rl_device_class, 0, make_current(call.device));
}

static reel_status wrap_stream(struct device *device, void *native_stream, reel_stream *out) {
    struct queue *queue;
    NEED(out);
    TRY(rl_need_native(device));
    rl_reap(device, false);
    TRY(device->backend->native->wrap_queue(device->backend, native_stream, &queue));
    return rl_stream_create(device, queue, &(reel_stream_options){.shared = true}, true, out);
}

reel_status reel_stream_wrap(reel_device device, void *native_stream, reel_stream *out) {
    CLEAR(out);
    RETURN_CALL(device.id, &rl_device_class, 0, wrap_stream(call.device, native_stream, out));
}

static reel_status wrap_event(struct device *device, void *native_event, reel_event *out) {
    struct fence *fence;
    NEED(out);
    TRY(rl_need_native(device));
    NEED(native_event);
    rl_reap(device, false);
    TRY(device->backend->native->wrap_fence(device->backend, native_event, &fence));
    return rl_event_create(device, fence, true, true, out);
}

reel_status reel_event_wrap(reel_device device, void *native_event, reel_event *out) {
    CLEAR(out);
    RETURN_CALL(device.id, &rl_device_class, 0, wrap_event(call.device, native_event, out));
}

static reel_status wrap_kernel(struct device *device, void *native_function, reel_kernel *out) {
    struct program *program;
    NEED(out);
    TRY(rl_need_native(device));
    NEED(native_function);
    rl_reap(device, false);
    TRY(UNLOCKED(device, device->backend->native->wrap_kernel(device->backend, native_function, &program)));
    return rl_kernel_wrap(device, program, out);
}

reel_status reel_kernel_wrap(reel_device device, void *native_function, reel_kernel *out) {
    CLEAR(out);
    RETURN_CALL(device.id, &rl_device_class, 0, wrap_kernel(call.device, native_function, out));
}

static reel_status wrap_buffer(struct device *device, void *address, size_t size, void (*on_release)(void *user),
                               void *user, reel_buffer *out) {
    const struct native_calls *native = device->backend->native;
    NEED(out);
    if (size) NEED(address);
    if (size > SIZE_MAX / 4 || (uintptr_t)address > UINTPTR_MAX - size)
        return FAIL(REEL_INVALID, "%zu bytes from %p reach past the end of memory", size, address);
    if (size && native) TRY(native->check_memory(device->backend, address, size));
    rl_reap(device, false);
    return rl_memory_wrap(device, address, size, on_release, user, out);
}

reel_status reel_buffer_wrap(reel_device device, void *address, size_t size, void (*on_release)(void *user), void *user,
                             reel_buffer *out) {
    CLEAR(out);
    RETURN_CALL(device.id, &rl_device_class, 0, wrap_buffer(call.device, address, size, on_release, user, out));
}
