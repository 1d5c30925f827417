/* What the files of check mode share. */
#ifndef REEL_OBSERVE_CHECK_H
#define REEL_OBSERVE_CHECK_H

#include "observe/state.h"
#include "ptx/footprint.h"

/* The flags of the ranges that an op may write, and may read. Reading a reel_out slice races with nothing. */
enum { WRITABLE = RANGE_WRITE | RANGE_AUTO, READABLE = WRITABLE | RANGE_READ };

/* A slice that the user named in the call. */
static inline bool rl_is_argument(const struct range *range) {
    return range->argument && !(range->flags & RANGE_HIDDEN);
}

/* ---- Sets of addresses (check_bytes.c) ---- */

struct byte_run {
    uint64_t begin, end;
};

/* A zeroed set is empty. Its runs are in order, and do not touch. Free their `items` when done. */
struct byte_set {
    ARRAY(struct byte_run) runs;
};

reel_status rl_byte_set_add(struct byte_set *set, uint64_t begin, uint64_t end);
/* Adds the op's ranges in buffers that have one of these flags. */
reel_status rl_byte_set_add_declared(struct byte_set *set, const struct op *op, unsigned flags);
/* Also lowers `*limit` to the next address for which the answer is the other one. */
bool rl_byte_set_has(const struct byte_set *set, uint64_t address, uint64_t *limit);

/* ---- The host's copies of buffers (check_mirror.c) ---- */

/* Chunks begin at the multiples of CHUNK_BYTES, so a buffer's first and last bytes may be in none. */
struct mirrored_chunk {
    struct chunk_digest digest;
    unsigned char *bytes; /* what had that digest, or NULL for zeros */
};

struct mirror {
    uintptr_t first; /* the address of the first chunk */
    size_t chunk_count, bytes;
    struct mirrored_chunk chunks[];
};

/* The buffer has at least one chunk. The mirror is the caller's alone, until it hands it back. */
reel_status rl_mirror_take(const struct buffer *buffer, struct mirror **out);
/* Brings a chunk up to date, given the digest that it has now. */
UNLOCKS reel_status rl_mirror_update(struct timeline *timeline, struct mirror *mirror, const unsigned char *address,
                                     struct chunk_digest digest);
/* Keeps them for later ops, and frees older ones that are of no use or take too much memory. */
UNLOCKS void rl_mirrors_hand_back(struct device *device, struct mirror *const *mirrors, size_t count);

static inline struct mirrored_chunk *rl_mirrored_chunk(struct mirror *mirror, const unsigned char *address) {
    return &mirror->chunks[((uintptr_t)address - mirror->first) / CHUNK_BYTES];
}

static inline bool rl_chunk_has_digest(const struct mirrored_chunk *chunk, struct chunk_digest digest) {
    return !memcmp(&chunk->digest, &digest, sizeof digest);
}

/* ---- Bytes that must stay (check_watch.c) ---- */

/* It begins zeroed but for the timeline, whose turn the caller has. */
struct watch {
    struct timeline *timeline;
    ARRAY(struct watched) parts;
    ARRAY(struct mirror *) mirrors;
    const struct buffer *mirrored; /* that of the last mirror */
    struct chunk_digest *digests;  /* pinned memory that the device writes them to, or NULL */
    unsigned char *now;            /* room for one chunk */
};

struct change {
    const struct buffer *buffer; /* NULL if nothing has changed */
    size_t offset;
};

/* Notes what these bytes hold. Those of one buffer are added one after another. */
UNLOCKS reel_status rl_watch_add(struct watch *watch, const struct buffer *buffer, size_t offset, size_t size);
/* Gives the first byte that has changed since, in the order in which they were added. */
UNLOCKS reel_status rl_watch_find_change(struct watch *watch, struct change *out);
/* Frees it, and passes the status on. */
UNLOCKS reel_status rl_watch_end(struct watch *watch, reel_status status);

/* ---- Footprints (check_footprint.c) ---- */

/* An access that a kernel is sure to make, and was not declared. */
struct offence {
    struct ptx_witness witness;
    const struct ptx_base *base; /* or NULL */
    uint64_t first;              /* the address of its first byte that is not allowed */
};

/* For a kernel that has code. Fails if it has an offence, and else adds all that it may write to `reached`. */
UNLOCKS reel_status rl_check_footprint(struct device *device, const struct op *op, struct byte_set *reached);

/* ---- Messages (check_blame.c) ---- */

struct phrase {
    char text[256];
};

struct phrase rl_culprit(const struct op *op);
/* A parameter's place in the call, where each reel_also takes one too. */
size_t rl_argument_number(const struct op *op, size_t parameter);
/* A buffer that the program still has, or NULL. */
const struct buffer *rl_buffer_at(const struct device *device, uintptr_t address);
/* The buffer of one of the op's arguments, or NULL. */
const struct buffer *rl_declared_buffer_at(const struct op *op, uintptr_t address);
/* Fails for a write to a byte of a declared buffer that is not declared writable. */
reel_status rl_blame_write(const struct op *op, const struct buffer *buffer, size_t offset);
reel_status rl_blame_offence(const struct device *device, const struct op *op, const struct offence *offence);

#endif
