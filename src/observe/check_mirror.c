/* A digest tells that a chunk has changed, but only a copy tells at which byte, and the device may have no room for
 * one. So the host keeps a mirror of each large buffer from op to op, and downloads only the chunks whose digests are
 * new.
 *
 * Nothing but its digest says whether a chunk's copy is good. So no write has to be reported here, and a mirror may
 * outlive its buffer and serve the next one at that address. */
#include "observe/check.h"

#include <unistd.h>

/* Bounds on what is kept besides the latest op's mirrors. The bytes are also at most a quarter of the host's. */
enum { MAX_IDLE_MIRRORS = 256 };
static const size_t MAX_IDLE_BYTES = (size_t)16 << 30;

static struct mirror *remove_idle(struct mirrors *mirrors, size_t index) {
    struct mirror *mirror = mirrors->idle.items[index];
    mirrors->bytes -= mirror->bytes;
    REMOVE_AT(mirrors->idle, index);
    return mirror;
}

/* A new one stands for a buffer of zeros. NULL if the host has no memory. */
static struct mirror *find_or_create(struct mirrors *mirrors, uintptr_t first, size_t chunk_count) {
    for (size_t i = mirrors->idle.count; i-- > 0;)
        if (mirrors->idle.items[i]->first == first && mirrors->idle.items[i]->chunk_count == chunk_count)
            return remove_idle(mirrors, i);
    struct mirror *mirror = rl_allocate(1, sizeof *mirror + chunk_count * sizeof *mirror->chunks);
    if (mirror) *mirror = (struct mirror){.first = first, .chunk_count = chunk_count};
    return mirror;
}

/* The list gets room for it now, so that handing it back cannot fail. */
reel_status rl_mirror_take(const struct buffer *buffer, struct mirror **out) {
    struct mirrors *mirrors = &buffer->object.device->observations->mirrors;
    uintptr_t begin = (uintptr_t)buffer->address, first = rl_round_up(begin, CHUNK_BYTES);
    TRY(RESERVE(mirrors->idle, mirrors->idle.count + mirrors->taken + 1));
    *out = find_or_create(mirrors, first, (begin + buffer->size - first) / CHUNK_BYTES);
    if (!*out) return REEL_OUT_OF_MEMORY;
    mirrors->taken++;
    return REEL_OK;
}

static void clear_chunk(struct mirror *mirror, struct mirrored_chunk *chunk) {
    if (chunk->bytes) mirror->bytes -= CHUNK_BYTES;
    free(chunk->bytes);
    *chunk = (struct mirrored_chunk){0};
}

reel_status rl_mirror_update(struct timeline *timeline, struct mirror *mirror, const unsigned char *address,
                             struct chunk_digest digest) {
    struct mirrored_chunk *chunk = rl_mirrored_chunk(mirror, address);
    if (rl_chunk_has_digest(chunk, digest)) return REEL_OK;
    if (!chunk->bytes) {
        TRY(NEW(chunk->bytes, CHUNK_BYTES));
        mirror->bytes += CHUNK_BYTES;
    }
    chunk->digest = digest;
    reel_status status = rl_read_back(timeline, chunk->bytes, address, CHUNK_BYTES);
    if (status != REEL_OK) clear_chunk(mirror, chunk);
    return status;
}

static void free_mirror(struct mirror *mirror) {
    for (size_t i = 0; i < mirror->chunk_count; i++) free(mirror->chunks[i].bytes);
    free(mirror);
}

void rl_mirrors_free(struct mirrors *mirrors) {
    for (size_t i = 0; i < mirrors->idle.count; i++) free_mirror(mirrors->idle.items[i]);
    free(mirrors->idle.items);
}

static bool are_too_many(const struct mirrors *mirrors) {
    size_t host_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return mirrors->idle.count > MAX_IDLE_MIRRORS || mirrors->bytes > MIN(MAX_IDLE_BYTES, host_bytes / 4);
}

/* Takes out a mirror whose buffer has gone, or else the oldest if there are too many. The `latest` ones stay, and an op
 * that had none does not push out those of the op before it. NULL if none has to go. */
static struct mirror *evict(struct device *device, size_t latest) {
    struct mirrors *mirrors = &device->observations->mirrors;
    for (size_t i = 0; i < mirrors->idle.count; i++) {
        uintptr_t first = mirrors->idle.items[i]->first;
        if (!rl_intervals_first(&device->buffers, first, first + 1)) return remove_idle(mirrors, i);
    }
    return latest && mirrors->idle.count > latest && are_too_many(mirrors) ? remove_idle(mirrors, 0) : NULL;
}

void rl_mirrors_hand_back(struct device *device, struct mirror *const *mirrors, size_t count) {
    struct mirrors *kept = &device->observations->mirrors;
    for (size_t i = 0; i < count; i++) {
        kept->idle.items[kept->idle.count++] = mirrors[i];
        kept->bytes += mirrors[i]->bytes;
    }
    kept->taken -= count;
    for (struct mirror *mirror; (mirror = evict(device, count));) {
        rl_unlock(device); /* freeing gigabytes takes long */
        free_mirror(mirror);
        rl_lock(device);
    }
}
