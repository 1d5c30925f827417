/* Buffers and the memory behind them. */
#include "base/words.h"
#include "runtime/stream.h"

/* reel_slice cannot fail, so it marks the offset of a slice that lies outside what it was cut from. */
#define OUTSIDE (SIZE_MAX / 2 + 1)

/* A wrapper's on_release, allocated with the wrapper so that it cannot be lost. */
struct farewell {
    struct deferred deferred;
    void (*function)(void *user);
    void *user;
};

reel_status rl_tracker_create(struct tracker **out) {
    TRY(NEW(*out, 1));
    (*out)->sharers = 1;
    return REEL_OK;
}

void rl_tracker_drop(struct tracker *tracker) {
    if (!tracker || --tracker->sharers) return;
    free(tracker->uses.items);
    free(tracker);
}

void rl_memory_charge(struct memory *memory, size_t bytes) {
    rl_count_memory(memory->object.device, bytes, memory->charged);
    memory->charged = bytes;
}

static void say_farewell(struct device *device, struct deferred *deferred) {
    struct farewell farewell = *(struct farewell *)deferred;
    struct callback callback;
    free(deferred);
    rl_callback_begin(&callback, device);
    farewell.function(farewell.user);
    rl_callback_end(&callback);
}

static reel_status destroy(struct object *object) {
    struct memory *memory = (struct memory *)object;
    struct device *device = object->device;
    *(memory->previous ? &memory->previous->next : &device->memories) = memory->next;
    if (memory->next) memory->next->previous = memory->previous;
    rl_memory_charge(memory, 0);
    rl_tracker_drop(memory->tracker);
    DROP(memory->guard);
    DROP(memory->parent);
    if (memory->farewell) {
        memory->farewell->deferred = (struct deferred){device->deferred, say_farewell};
        device->deferred = &memory->farewell->deferred;
    }
    if (!memory->capacity) return REEL_OK;
    return UNLOCKED(device, device->calls->free(device->backend, memory->address, memory->host ? MEMORY_HOST : 0));
}

static reel_status released(struct object *object) {
    if (((struct memory *)object)->capture) rl_scratch_released((struct memory *)object);
    return REEL_OK;
}

static bool recycle(struct object *object) {
    return rl_pool_take_back((struct memory *)object);
}

const struct object_class rl_buffer_class = {"buffer", released, recycle, destroy};

reel_status rl_memory_describe(struct device *device, void *address, size_t size, struct memory **out) {
    struct tracker *tracker;
    struct memory *memory;
    TRY(rl_tracker_create(&tracker));
    if (CREATE(device, &rl_buffer_class, memory) != REEL_OK) {
        rl_tracker_drop(tracker);
        return REEL_OUT_OF_MEMORY;
    }
    memory->address = address;
    memory->size = size;
    memory->tracker = tracker;
    memory->number = ++device->numbers;
    memory->next = device->memories;
    if (memory->next) memory->next->previous = memory;
    *out = device->memories = memory;
    return REEL_OK;
}

reel_status rl_memory_allocate(struct device *device, size_t size, uint32_t flags, struct memory **out) {
    if (size >= OUTSIDE / 2) return FAIL(REEL_OUT_OF_MEMORY, "no device has %zu bytes", size);
    rl_reap(device, false);
    void *address = NULL;
    reel_status status = REEL_OK;
    /* Check mode lets a pointer to a buffer's end pass, so no other buffer may begin there. */
    size_t padded = size + (device->checker != NULL);
    for (int attempt = 0; size && attempt < 2; attempt++) {
        status = UNLOCKED(device, device->calls->allocate(device->backend, padded, flags, &address));
        if (status != REEL_OUT_OF_MEMORY || attempt > 0 || !rl_make_room(device)) break;
    }
    TRY(status);
    if (rl_memory_describe(device, address, size, out) != REEL_OK) {
        if (size) (void)UNLOCKED(device, device->calls->free(device->backend, address, flags & MEMORY_HOST));
        return REEL_OUT_OF_MEMORY;
    }
    (*out)->capacity = size;
    (*out)->host = (*out)->object.stalls = flags & MEMORY_HOST;
    return REEL_OK;
}

reel_status rl_memory_publish(struct memory *memory, reel_buffer *out) {
    TRY(rl_handle_create(&memory->object, &out->id));
    out->size = memory->size;
    rl_memory_charge(memory, memory->capacity);
    return REEL_OK;
}

static reel_status create(struct device *device, size_t size, uint32_t flags, reel_buffer *out) {
    NEED(out);
    TRY(rl_check_flags("flags", flags, REEL_BUFFER_HOST));
    struct memory *memory;
    TRY(rl_memory_allocate(device, size, MEMORY_ZEROED | (flags & REEL_BUFFER_HOST ? MEMORY_HOST : 0), &memory));
    return rl_memory_publish(memory, out);
}

reel_status reel_buffer_create(reel_device device, size_t size, uint32_t flags, reel_buffer *out) {
    CLEAR(out);
    RETURN_CALL(device.id, &rl_device_class, 0, create(call.device, size, flags, out));
}

static void replace_tracker(struct device *device, struct tracker *old, struct tracker *new) {
    size_t replaced = 0;
    for (struct memory *memory = device->memories; memory; memory = memory->next) {
        if (memory->tracker != old) continue;
        memory->tracker = new;
        replaced++;
    }
    new->sharers += replaced;
    old->sharers -= replaced - 1;
    rl_tracker_drop(old);
}

/* All memory that the wrap overlaps counts as one buffer from now on. */
static reel_status share_tracker(struct device *device, struct memory *wrap) {
    struct range range = {.address = (uintptr_t)wrap->address, .size = wrap->size};
    for (struct memory *other = device->memories; other; other = other->next) {
        if (other->tracker == wrap->tracker ||
            !rl_ranges_overlap(&range, &(struct range){.address = (uintptr_t)other->address, .size = other->size}))
            continue;
        TRY(rl_tracker_merge(device, wrap->tracker, other->tracker));
        replace_tracker(device, other->tracker, wrap->tracker);
        wrap->constant |= other->constant;
    }
    return REEL_OK;
}

reel_status rl_memory_wrap(struct device *device, void *address, size_t size, void (*on_release)(void *user),
                           void *user, reel_buffer *out) {
    struct farewell *farewell = NULL;
    struct memory *memory = NULL;
    reel_status status = on_release ? NEW(farewell, 1) : REEL_OK;
    if (status == REEL_OK) status = rl_memory_describe(device, address, size, &memory);
    if (status == REEL_OK && (status = share_tracker(device, memory)) != REEL_OK) DROP(memory);
    if (status == REEL_OK) status = rl_memory_publish(memory, out);
    if (status != REEL_OK) {
        free(farewell);
        return status;
    }
    if (farewell) *farewell = (struct farewell){.function = on_release, .user = user};
    memory->farewell = farewell;
    return REEL_OK;
}

HOT reel_buffer reel_slice(reel_buffer buffer, size_t offset, size_t size) {
    if (buffer.offset >= OUTSIDE) return buffer;
    bool inside = offset <= buffer.size && size <= buffer.size - offset && offset < OUTSIDE;
    reel_buffer slice;
    rl_store_pair(&slice, buffer.id, inside ? buffer.offset + offset : OUTSIDE | MIN(offset, OUTSIDE - 1));
    slice.size = size;
    return slice;
}

reel_status rl_place_refuse(struct device *device, reel_buffer buffer, const char *role) {
    const struct memory *memory;
    TRY(FIND(device, buffer, &rl_buffer_class, role, memory));
    return FAIL(REEL_INVALID, "%s is a slice of %zu bytes at offset %zu, past the end of %s%s, which has %zu", role,
                buffer.size, buffer.offset & ~OUTSIDE,
                buffer.offset >= OUTSIDE ? "the range that it was cut from: all or part of " : "",
                rl_title(&memory->object).text, memory->size);
}

reel_status rl_place_fit(struct place *place, size_t needed, const char *role) {
    if (needed > place->size)
        return FAIL(REEL_INVALID, "%s needs %zu bytes, but %s%s has %zu", role, needed,
                    place->size == place->memory->size ? "" : "its slice of ", rl_title(&place->memory->object).text,
                    place->size);
    place->size = needed;
    return REEL_OK;
}

static reel_status get_address(struct device *device, reel_buffer buffer, void **out) {
    struct place place;
    NEED(out);
    TRY(rl_place(device, buffer, "the buffer", &place));
    *out = place.address;
    return REEL_OK;
}

reel_status reel_buffer_get_address(reel_buffer buffer, void **out) {
    CLEAR(out);
    RETURN_CALL(buffer.id, &rl_buffer_class, 0, get_address(call.device, buffer, out));
}

static reel_status sync_buffer(struct device *device, reel_buffer buffer) {
    struct place place;
    TRY(rl_place(device, buffer, "the buffer", &place));
    if (place.memory->guard) TRY(rl_await_tracker(device, place.memory->guard->tracker));
    TRY(rl_await_tracker(device, place.memory->tracker));
    rl_reap(device, false);
    return REEL_OK;
}

reel_status reel_buffer_sync(reel_buffer buffer) {
    RETURN_CALL(buffer.id, &rl_buffer_class, 0, sync_buffer(call.device, buffer));
}
