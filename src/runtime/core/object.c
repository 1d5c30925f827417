/* Creating, counting and naming objects. */
#include "runtime/core/object.h"

#include "base/utf8.h"
#include "runtime/core/state.h"

#include <inttypes.h>

void rl_object_list_unused(struct object *object) {
    struct object_list *list = &object->device->unused;
    object->reclaiming.next = NULL;
    *(list->first ? &list->last->reclaiming.next : &list->first) = object;
    list->last = object;
}

static void on_unused(struct resource *resource) {
    struct object *object = rl_object_of(resource);
    if (!object->class->unused || object->class->unused(object)) rl_object_list_unused(object);
}

void *rl_object_create(struct device *device, const struct object_class *class, size_t size) {
    struct object *object = rl_allocate(1, size);
    if (object) *object = (struct object){{1, ++device->numbers, NULL, on_unused}, .class = class, .device = device};
    return object;
}

void rl_object_set_counted(struct object *object, bool counted) {
    object->device->counters.live_objects += (size_t)counted - (size_t)object->counted;
    object->counted = counted;
}

void rl_object_set_bytes(struct object *object, size_t bytes) {
    struct counters *counters = &object->device->counters;
    counters->memory_used += bytes - object->bytes;
    counters->memory_peak = MAX(counters->memory_peak, counters->memory_used);
    object->bytes = bytes;
}

reel_status rl_object_set_label(struct object *object, const char *label) {
    char *copy = label ? rl_copy_text(label, strlen(label)) : NULL;
    if (label && !copy) return REEL_OUT_OF_MEMORY;
    free(object->resource.label);
    object->resource.label = copy;
    return REEL_OK;
}

const char *rl_kind_name(enum object_kind kind) {
    static const char *const names[] = {"object", "device", "stream", "event",     "buffer",
                                        "module", "kernel", "graph",  "generator", "pipeline"};
    return names[kind];
}

struct title rl_title(const struct object *object) {
    const char *kind = rl_kind_name(object->class->kind);
    struct title title;
    if (object->resource.label)
        snprintf(title.text, sizeof title.text, "%s \"%.*s\"", kind, rl_utf8_cut(object->resource.label, 128),
                 object->resource.label);
    else if (object->id)
        snprintf(title.text, sizeof title.text, "%s 0x%" PRIx64, kind, object->id);
    else
        snprintf(title.text, sizeof title.text, "a released %s", kind);
    return title;
}
