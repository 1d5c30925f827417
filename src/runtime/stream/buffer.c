/* Allocating and slicing buffers, and finding those that overlap. */
#include "runtime/stream/buffer.h"

#include "runtime/stream/reclaim.h"
#include "runtime/stream/tracker.h"

/* reel_slice cannot fail, so it marks the offset of a slice that lies outside what it was cut from. */
#define OUTSIDE (SIZE_MAX / 2 + 1)

static reel_status join(struct buffer *buffer, struct interval *extent) {
    struct buffer *other = CONTAINER_OF(extent, struct buffer, extent);
    buffer->constant |= other->constant;
    return rl_share_tracker(&buffer->object, &other->object);
}

/* Buffers that overlap each other share a tracker already, so all that lie under the furthest of them are skipped. */
static reel_status join_overlapping(struct buffer *buffer, uintptr_t begin, uintptr_t end) {
    const struct intervals *buffers = &buffer->object.device->buffers;
    for (struct interval *first; begin < end && (first = rl_intervals_first(buffers, begin, end));) {
        struct interval *furthest = rl_intervals_furthest(buffers, MIN(first->end, end));
        TRY(join(buffer, first));
        TRY(join(buffer, furthest));
        begin = furthest->end;
    }
    return REEL_OK;
}

reel_status rl_buffer_register(struct buffer *buffer, void *address, size_t size) {
    uintptr_t begin = (uintptr_t)address;
    buffer->address = address;
    buffer->size = size;
    TRY(join_overlapping(buffer, begin, begin + size));
    if (size) rl_intervals_insert(&buffer->object.device->buffers, &buffer->extent, begin, begin + size);
    return REEL_OK;
}

void rl_buffer_unregister(struct buffer *buffer) {
    if (buffer->extent.end) rl_intervals_remove(&buffer->object.device->buffers, &buffer->extent);
}

reel_status rl_buffer_publish(struct buffer *buffer, size_t bytes, reel_buffer *out) {
    TRY(rl_handle_create(&buffer->object, &out->id));
    rl_object_set_bytes(&buffer->object, bytes);
    out->size = buffer->size;
    return REEL_OK;
}

/* ---- Reel's own ---- */

reel_status rl_buffer_allocate(struct buffer *buffer, size_t size, uint32_t flags) {
    struct device *device = buffer->object.device;
    void *address = NULL;
    if (size >= OUTSIDE / 2) return FAIL(REEL_OUT_OF_MEMORY, "no device has %zu bytes", size);
    rl_reclaim(device);
    buffer->host = flags & MEMORY_HOST;
    if (size == 0) return REEL_OK;
    /* Check mode lets a pointer to a buffer's end pass, so no other buffer may begin there. */
    size_t padded = size + device->checking;
    uint32_t kind = flags & (MEMORY_HOST | MEMORY_ZEROED);
    reel_status status = UNLOCKED(device, device->calls->allocate(device->backend, padded, kind, &address));
    if (status == REEL_OUT_OF_MEMORY && !(flags & MEMORY_NO_RETRY)) {
        rl_make_room(device, NULL);
        status = UNLOCKED(device, device->calls->allocate(device->backend, padded, kind, &address));
    }
    return status == REEL_OK ? rl_buffer_register(buffer, address, size) : status;
}

reel_status rl_buffer_free(struct object *object) {
    struct buffer *buffer = (struct buffer *)object;
    struct device *device = object->device;
    rl_buffer_unregister(buffer);
    if (!buffer->address) return REEL_OK;
    return UNLOCKED(device, device->calls->free(device->backend, buffer->address, buffer->host ? MEMORY_HOST : 0));
}

/* Its uses are taken now, so that it never waits for work that is queued after its release. */
static bool unused(struct object *object) {
    (void)rl_collect_uses(object);
    return true;
}

reel_status rl_buffer_create(struct device *device, size_t size, uint32_t flags, struct buffer **out) {
    static const struct object_class class = {KIND_BUFFER, .unused = unused, .destroy = rl_buffer_free};
    struct buffer *buffer;
    TRY(CREATE(device, &class, buffer));
    reel_status status = rl_buffer_allocate(buffer, size, flags);
    if (status == REEL_OK)
        *out = buffer;
    else
        DROP(buffer);
    return status;
}

/* ---- Slices ---- */

reel_buffer reel_slice(reel_buffer buffer, size_t offset, size_t size) {
    if (buffer.offset >= OUTSIDE) return buffer;
    bool inside = offset <= buffer.size && size <= buffer.size - offset && offset < OUTSIDE;
    return (reel_buffer){buffer.id, inside ? buffer.offset + offset : OUTSIDE | MIN(offset, OUTSIDE - 1), size};
}

reel_status rl_refuse_slice(const struct device *device, reel_buffer handle, const char *role) {
    const struct buffer *buffer;
    TRY(FIND(device, handle, KIND_BUFFER, role, buffer));
    return FAIL(REEL_INVALID, "%s is a slice of %zu bytes at offset %zu, past the end of %s%s, which has %zu", role,
                handle.size, handle.offset & ~OUTSIDE,
                handle.offset >= OUTSIDE ? "the range that it was cut from: all or part of " : "",
                rl_title(&buffer->object).text, buffer->size);
}

reel_status rl_slice_fit(struct slice *slice, size_t needed, const char *role) {
    if (needed > slice->size)
        return FAIL(REEL_INVALID, "%s needs %zu bytes, but %s%s has %zu", role, needed,
                    slice->size == slice->buffer->size ? "" : "its slice of ", rl_title(&slice->buffer->object).text,
                    slice->size);
    slice->size = needed;
    return REEL_OK;
}
