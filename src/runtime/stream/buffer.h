/* Buffers: memory that ops declare. Reel allocates some of them, and the rest are wraps and modules' variables. */
#ifndef REEL_RUNTIME_STREAM_BUFFER_H
#define REEL_RUNTIME_STREAM_BUFFER_H

#include "runtime/core/handle.h"

/* The first member of the struct of each class of KIND_BUFFER. */
struct buffer {
    struct object object;
    unsigned char *address;
    size_t size;
    struct interval extent; /* in the device's buffers, unless it has no bytes */
    bool host, constant;
    struct object *opaque_module; /* for a variable of such a module: any of its kernels may touch the buffer */
};

/* Part of a buffer, checked. It holds no reference. */
struct slice {
    struct buffer *buffer;
    unsigned char *address;
    size_t size;
};

/* Gives a new object its bytes. From now on it counts as one buffer with all that it overlaps. After a failure, too,
 * its class must call rl_buffer_unregister when it is destroyed. */
reel_status rl_buffer_register(struct buffer *buffer, void *address, size_t size);
void rl_buffer_unregister(struct buffer *buffer);

/* Allocates and registers the bytes of a new object, whose class is destroyed by rl_buffer_free. If memory is short
 * this makes room, so a caller that has a turn passes MEMORY_NO_RETRY. */
enum { MEMORY_NO_RETRY = 1 << 8 };
UNLOCKS reel_status rl_buffer_allocate(struct buffer *buffer, size_t size, uint32_t flags);
UNLOCKS reel_status rl_buffer_free(struct object *object);
/* A buffer that is nothing more. */
UNLOCKS reel_status rl_buffer_create(struct device *device, size_t size, uint32_t flags, struct buffer **out);
/* Hands the reference to a new handle, or drops it. `bytes` count in memory_used. */
reel_status rl_buffer_publish(struct buffer *buffer, size_t bytes, reel_buffer *out);

/* `role` names the argument. */
COLD reel_status rl_refuse_slice(const struct device *device, reel_buffer handle, const char *role);

static inline bool rl_try_slice(const struct device *device, const reel_buffer *handle, struct slice *out) {
    struct buffer *buffer = rl_lookup(device, handle->id, KIND_BUFFER);
    if (!buffer || handle->offset > buffer->size || handle->size > buffer->size - handle->offset) return false;
    *out = (struct slice){buffer, buffer->address ? buffer->address + handle->offset : NULL, handle->size};
    return true;
}

static inline reel_status rl_find_slice(const struct device *device, reel_buffer handle, const char *role,
                                        struct slice *out) {
    if (rl_try_slice(device, &handle, out)) return REEL_OK;
    return rl_refuse_slice(device, handle, role) == REEL_STALE ? REEL_STALE : REEL_INVALID;
}

/* Shortens a slice to the bytes that an op uses, which it must have. */
reel_status rl_slice_fit(struct slice *slice, size_t needed, const char *role);

static inline struct slice rl_whole(struct buffer *buffer) {
    return (struct slice){buffer, buffer->address, buffer->size};
}

/* NULL if the owner of a range is no buffer. */
static inline struct buffer *rl_buffer_of(struct resource *owner) {
    return owner && rl_object_of(owner)->class->kind == KIND_BUFFER ? (struct buffer *)owner : NULL;
}

#endif
