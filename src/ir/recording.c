/* Recordings. An op's parts lie together in chunks that never move. */
#include "ir/recording.h"

#include "base/limits.h"

#include <stdalign.h>

enum { FIRST_CHUNK_BYTES = 2048 };

struct chunk {
    struct chunk *older;
    size_t used, size;
    alignas(16) unsigned char bytes[];
};

COLD static reel_status add_chunk(struct recording *recording, size_t at_least) {
    /* Growing with all that came before makes the newest chunk hold a whole round of a step. */
    size_t size = MAX(MAX(at_least, (size_t)FIRST_CHUNK_BYTES), 2 * recording->bytes);
    struct chunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk) return FAIL(REEL_OUT_OF_MEMORY, "the host has no memory for %zu more bytes of recorded ops", size);
    *chunk = (struct chunk){.older = recording->chunks, .size = size};
    recording->chunks = chunk;
    return REEL_OK;
}

static inline reel_status take(struct recording *recording, size_t size, unsigned char **out) {
    size = rl_round_up(size, 16);
    if (recording->bytes + size > MAX_RECORDED_BYTES)
        return FAIL(REEL_INVALID, "a recording's arguments may take %d bytes, but these need %zu", MAX_RECORDED_BYTES,
                    recording->bytes + size);
    if (!recording->chunks || recording->chunks->size - recording->chunks->used < size) TRY(add_chunk(recording, size));
    *out = recording->chunks->bytes + recording->chunks->used;
    recording->chunks->used += size;
    recording->bytes += size;
    return REEL_OK;
}

COLD static reel_status copy_names(struct recording *recording, struct op *op) {
    const struct named *names = op->names;
    unsigned char *room;
    TRY(take(recording, op->name_count * sizeof *names, &room));
    op->names = (struct named *)room;
    for (uint32_t i = 0; i < op->name_count; i++) {
        size_t size = strlen(names[i].name) + 1;
        TRY(take(recording, size, &room));
        op->names[i] = names[i];
        op->names[i].name = memcpy(room, names[i].name, size);
    }
    return REEL_OK;
}

static inline reel_status append_one(struct recording *recording, const struct op *op) {
    size_t padded = rl_round_up(op->byte_count, 8), range_bytes = op->range_count * sizeof *op->ranges;
    unsigned char *room;
    TRY(take(recording, padded + range_bytes, &room));
    struct op *copy = &recording->ops.items[recording->ops.count];
    *copy = *op;
    copy->flags = op->flags & ~(uint32_t)OP_UNKNOWN; /* that is about the nodes of the graph that it came from */
    copy->bytes = room;
    copy->ranges = (struct range *)(room + padded);
    if (padded) memset(room + padded - 8, 0, 8); /* see rl_same_recorded */
    if (op->byte_count) memcpy(copy->bytes, op->bytes, op->byte_count);
    if (range_bytes) memcpy(copy->ranges, op->ranges, range_bytes);
    if (!recording->holds) copy->name_count = 0;
    if (copy->name_count) TRY(copy_names(recording, copy));
    if (recording->holds) rl_op_hold(copy);
    recording->ops.count++;
    return REEL_OK;
}

reel_status rl_recording_append(struct recording *recording, const struct op *ops, size_t count) {
    size_t before = recording->ops.count;
    if (before + count > MAX_RECORDED_OPS)
        return FAIL(REEL_INVALID, "a recording holds at most %d ops, but this one would have %zu", MAX_RECORDED_OPS,
                    before + count);
    reel_status status = RESERVE(recording->ops, before + count);
    for (size_t i = 0; i < count && status == REEL_OK; i++) status = append_one(recording, &ops[i]);
    if (status != REEL_OK) rl_recording_truncate(recording, before);
    return status;
}

void rl_recording_truncate(struct recording *recording, size_t count) {
    for (size_t i = count; recording->holds && i < recording->ops.count; i++) rl_op_drop(&recording->ops.items[i]);
    recording->ops.count = count;
}

static void free_chunks(struct chunk *chunk) {
    while (chunk) {
        struct chunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
}

void rl_recording_reset(struct recording *recording) {
    rl_recording_truncate(recording, 0);
    recording->bytes = 0;
    if (!recording->chunks) return;
    free_chunks(recording->chunks->older);
    recording->chunks->older = NULL;
    recording->chunks->used = 0;
}

void rl_recording_free(struct recording *recording) {
    rl_recording_truncate(recording, 0);
    free_chunks(recording->chunks);
    free(recording->ops.items);
    *recording = (struct recording){.holds = recording->holds};
}

size_t rl_nesting(const struct op *ops, size_t count) {
    size_t ends[MAX_NESTING + 1], depth = 0, deepest = 0;
    for (size_t i = 0; i < count; i++) {
        while (depth && ends[depth - 1] <= i) depth--;
        if (!rl_op_is_conditional(&ops[i])) continue;
        if (depth == COUNT_OF(ends)) return depth;
        ends[depth++] = rl_op_after(ops, i);
        deepest = MAX(deepest, depth);
    }
    return deepest;
}
