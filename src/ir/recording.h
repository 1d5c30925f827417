/* A list of ops that owns their bytes, ranges and names. A zeroed one is empty. */
#ifndef REEL_IR_RECORDING_H
#define REEL_IR_RECORDING_H

#include "base/heap.h"
#include "ir/op.h"

struct recording {
    ARRAY(struct op) ops;
    struct chunk *chunks; /* the newest first */
    size_t bytes;         /* in use in the chunks */
    bool holds;           /* it keeps alive what its ops use, and their names. A step's does neither */
};

/* Copies the ops to the end: all of them, or none. */
reel_status rl_recording_append(struct recording *recording, const struct op *ops, size_t count);
void rl_recording_truncate(struct recording *recording, size_t count);
/* Empties it, keeping its memory for the next ops. */
void rl_recording_reset(struct recording *recording);
void rl_recording_free(struct recording *recording);

/* How deep bodies lie within bodies, counting a switch and its case as one. */
size_t rl_nesting(const struct op *ops, size_t count);

#endif
