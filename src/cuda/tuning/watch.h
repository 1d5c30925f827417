/* What has changed in a graph's ops since the watching began. Only what has not may be compiled in. */
#ifndef REEL_CUDA_TUNING_WATCH_H
#define REEL_CUDA_TUNING_WATCH_H

#include "plan/rewrite/rewriting.h"

/* A zeroed one is empty. */
struct op_watch {
    struct recording first; /* the ops as they were */
    struct op_history *histories;
    bool *changed_bytes;
    size_t byte_count;
};

/* Free `out` afterwards, also on failure. The second takes the history over from another watch. */
reel_status rl_watch_begin(const struct op *ops, size_t count, struct op_watch *out);
reel_status rl_watch_copy(const struct op_watch *watch, const struct op *ops, struct op_watch *out);
void rl_watch_note(struct op_watch *watch, size_t index, const struct op *op);
void rl_watch_free(struct op_watch *watch);

#endif
