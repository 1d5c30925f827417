/* Finds the first byte that an op has changed among those that it must leave alone, and needs no device memory for it.
 *
 * Whole chunks are compared by digests that the device takes, so only one that has changed is downloaded, to be
 * compared with its mirror. The bytes before and after them are downloaded both times. */
#include "observe/check.h"

enum { DIGESTS_AT_ONCE = 4096, DIGEST_BLOCK = 256 };

/* Bytes of one buffer, with what they held: in a mirror if they are whole chunks, and else in a copy. */
struct watched {
    const struct buffer *buffer;
    const unsigned char *address;
    size_t size;
    struct mirror *mirror;
    unsigned char *copy;
};

/* A part's chunks are asked for in order, and the first of each batch has the device take the whole batch. */
static UNLOCKS reel_status digest_of(struct watch *watch, const struct watched *part, size_t at,
                                     struct chunk_digest *out) {
    struct device *device = watch->timeline->object.device;
    size_t index = at / CHUNK_BYTES % DIGESTS_AT_ONCE;
    if (index == 0) {
        size_t chunks = MIN((part->size - at) / CHUNK_BYTES, (size_t)DIGESTS_AT_ONCE);
        _Alignas(16) struct digest_job job = {watch->digests, part->address + at, chunks};
        struct op op = {.kind = OP_KERNEL,
                        .bytes = &job,
                        .byte_count = sizeof job,
                        .kernel = device->backend->builtins[BUILTIN_DIGEST],
                        .shape = {.grid = {(uint32_t)chunks, 1, 1}, .block = {DIGEST_BLOCK, 1, 1}}};
        TRY(rl_queue_op(watch->timeline, &op));
        TRY(UNLOCKED(device, device->calls->queue_sync(watch->timeline->queue)));
    }
    *out = watch->digests[index];
    return REEL_OK;
}

/* ---- Before the op ---- */

static UNLOCKS reel_status add_copy(struct watch *watch, const struct buffer *buffer, const unsigned char *address,
                                    size_t size) {
    struct watched part = {buffer, address, size, NULL, NULL};
    if (!size) return REEL_OK;
    TRY(RESERVE(watch->parts, watch->parts.count + 1));
    TRY(NEW(part.copy, size));
    watch->parts.items[watch->parts.count++] = part;
    return rl_read_back(watch->timeline, part.copy, address, size);
}

static reel_status mirror_of(struct watch *watch, const struct buffer *buffer, struct mirror **out) {
    if (watch->mirrored != buffer) {
        TRY(RESERVE(watch->mirrors, watch->mirrors.count + 1));
        TRY(rl_mirror_take(buffer, &watch->mirrors.items[watch->mirrors.count]));
        watch->mirrors.count++;
        watch->mirrored = buffer;
    }
    *out = watch->mirrors.items[watch->mirrors.count - 1];
    return REEL_OK;
}

static UNLOCKS reel_status add_chunks(struct watch *watch, const struct buffer *buffer, const unsigned char *address,
                                      size_t size) {
    struct watched part = {buffer, address, size, NULL, NULL};
    TRY(mirror_of(watch, buffer, &part.mirror));
    for (size_t at = 0; at < size; at += CHUNK_BYTES) {
        struct chunk_digest digest;
        TRY(digest_of(watch, &part, at, &digest));
        TRY(rl_mirror_update(watch->timeline, part.mirror, address + at, digest));
    }
    return PUSH(watch->parts, part);
}

/* A full GPU may have no room even to map pinned memory. Then there are no digests, and all bytes are copied. */
static UNLOCKS reel_status pin_digests(struct watch *watch) {
    struct device *device = watch->timeline->object.device;
    void *digests = NULL;
    size_t size = DIGESTS_AT_ONCE * sizeof *watch->digests;
    reel_status status = UNLOCKED(device, device->calls->allocate(device->backend, size, MEMORY_HOST, &digests));
    if (status == REEL_OK) watch->digests = digests;
    return status == REEL_OUT_OF_MEMORY ? REEL_OK : status;
}

/* On the CPU device a copy is quicker than digests, until it is so large that malloc maps fresh pages for it. */
static size_t least_bytes_for_digests(const struct device *device) {
    return device->backend->native ? CHUNK_BYTES : 32 << 20;
}

reel_status rl_watch_add(struct watch *watch, const struct buffer *buffer, size_t offset, size_t size) {
    const unsigned char *address = buffer->address + offset;
    size_t head = MIN(rl_round_up((uintptr_t)address, CHUNK_BYTES) - (uintptr_t)address, size);
    size_t tail = (size - head) % CHUNK_BYTES, whole = size - head - tail;
    if (!watch->now) TRY(NEW(watch->now, CHUNK_BYTES));
    bool is_large = whole >= least_bytes_for_digests(watch->timeline->object.device);
    if (is_large && !watch->digests) TRY(pin_digests(watch));
    if (!is_large || !watch->digests) return add_copy(watch, buffer, address, size);
    TRY(add_copy(watch, buffer, address, head));
    TRY(add_chunks(watch, buffer, address + head, whole));
    return add_copy(watch, buffer, address + head + whole, tail);
}

/* ---- After it ---- */

/* Compares a chunk's worth of the part, or the rest of it, with `before`. NULL stands for zeros. */
static UNLOCKS reel_status compare_bytes(struct watch *watch, const struct watched *part, size_t at,
                                         const unsigned char *before, struct change *out) {
    size_t size = MIN(part->size - at, (size_t)CHUNK_BYTES), first = 0;
    TRY(rl_read_back(watch->timeline, watch->now, part->address + at, size));
    if (before && !memcmp(watch->now, before, size)) return REEL_OK;
    while (first < size && watch->now[first] == (before ? before[first] : 0)) first++;
    if (first < size)
        *out = (struct change){part->buffer, (size_t)(part->address - part->buffer->address) + at + first};
    return REEL_OK;
}

static UNLOCKS reel_status compare_chunk(struct watch *watch, const struct watched *part, size_t at,
                                         struct change *out) {
    const struct mirrored_chunk *chunk = rl_mirrored_chunk(part->mirror, part->address + at);
    struct chunk_digest digest;
    TRY(digest_of(watch, part, at, &digest));
    return rl_chunk_has_digest(chunk, digest) ? REEL_OK : compare_bytes(watch, part, at, chunk->bytes, out);
}

reel_status rl_watch_find_change(struct watch *watch, struct change *out) {
    *out = (struct change){0};
    for (size_t i = 0; i < watch->parts.count; i++) {
        const struct watched *part = &watch->parts.items[i];
        for (size_t at = 0; at < part->size && !out->buffer; at += CHUNK_BYTES)
            TRY(part->mirror ? compare_chunk(watch, part, at, out)
                             : compare_bytes(watch, part, at, part->copy + at, out));
    }
    return REEL_OK;
}

reel_status rl_watch_end(struct watch *watch, reel_status status) {
    struct device *device = watch->timeline->object.device;
    struct failure failure = {0};
    rl_keep_failure(&failure, status);
    /* After a wait that failed, the device may still be writing digests. */
    if (status != REEL_OK && watch->digests) (void)UNLOCKED(device, device->calls->queue_sync(watch->timeline->queue));
    if (watch->digests)
        rl_keep_failure(&failure, UNLOCKED(device, device->calls->free(device->backend, watch->digests, MEMORY_HOST)));
    rl_mirrors_hand_back(device, watch->mirrors.items, watch->mirrors.count);
    for (size_t i = 0; i < watch->parts.count; i++) free(watch->parts.items[i].copy);
    free(watch->parts.items);
    free(watch->mirrors.items);
    free(watch->now);
    return rl_report(&failure);
}
