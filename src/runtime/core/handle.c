/* Making and revoking handles. */
#include "runtime/core/handle.h"

#include <inttypes.h>

static reel_status take_index(struct device *device, uint32_t *out) {
    if (device->free_handle) {
        *out = device->free_handle - 1;
        device->free_handle = (uint32_t)device->handles.items[*out].count;
        return REEL_OK;
    }
    if (device->handles.count == 1U << INDEX_BITS)
        return FAIL(REEL_OUT_OF_MEMORY, "a device may have %u handles, and this one has", 1U << INDEX_BITS);
    *out = (uint32_t)device->handles.count;
    return PUSH(device->handles, (struct handle){0});
}

reel_status rl_handle_create(struct object *object, uint64_t *out) {
    struct device *device = object->device;
    uint32_t index = 0;
    reel_status status = take_index(device, &index);
    if (status != REEL_OK) {
        DROP(object);
        return status;
    }
    *out = object->id = rl_slot_new_id(device, index);
    device->handles.items[index] = (struct handle){object->id, object, 1};
    rl_object_set_counted(object, !object->borrowed && object != &device->object);
    return REEL_OK;
}

reel_status rl_handle_revoke(struct object *object) {
    struct device *device = object->device;
    uint32_t index = rl_index_of(object->id);
    device->handles.items[index] = (struct handle){.count = device->free_handle};
    device->free_handle = index + 1;
    object->id = 0;
    reel_status status = object->class->released ? object->class->released(object) : REEL_OK;
    DROP(object);
    return status;
}

bool rl_explain_handle(const struct device *device, uint64_t id, enum object_kind kind, const char *role) {
    const char *name = rl_kind_name(kind);
    const struct object *object = device ? rl_lookup(device, id, KIND_ANY) : NULL;
    if (id == 0) return FAIL(false, "%s is the zero handle, which names no %s", role, name);
    if (object) return FAIL(false, "%s must be a handle of kind %s, but is %s", role, name, rl_title(object).text);
    if (device && id % SLOTS != device->slot && rl_slot_is_open(id))
        return FAIL(false, "%s (0x%" PRIx64 ") belongs to another device than %s", role, id,
                    rl_title(&device->object).text);
    return FAIL(true,
                "%s (0x%" PRIx64 ") names no live %s: it was released, its device was closed, or it was "
                "made before a fork",
                role, id, name);
}
