/* The life of a native op's graph. */
#include "runtime/graph/native.h"

struct native_graph {
    struct object object;
    void *graph;
};

static UNLOCKS reel_status destroy(struct object *object) {
    struct backend *backend = object->device->backend;
    return UNLOCKED(object->device, backend->native->graph_destroy(backend, ((struct native_graph *)object)->graph));
}

reel_status rl_native_graph_adopt(struct device *device, struct native_op *native, struct resource **out) {
    static const struct object_class class = {.destroy = destroy, .is_needed_by_ops = true};
    struct native_graph *made;
    if (CREATE(device, &class, made) != REEL_OK) {
        (void)UNLOCKED(device, device->backend->native->graph_destroy(device->backend, native->graph));
        return REEL_OUT_OF_MEMORY;
    }
    made->graph = native->graph;
    native->number = made->object.resource.number;
    *out = &made->object.resource;
    return REEL_OK;
}

reel_status rl_native_barrier(struct device *device, struct native_op *native, const char *call, struct op *out) {
    *out = (struct op){OP_NATIVE, OP_BARRIER, .bytes = native, .byte_count = sizeof *native, .call = call};
    return rl_native_graph_adopt(device, native, &out->keeps);
}
