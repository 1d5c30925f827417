/* How the runtime reaches src/observe, which lies above it. */
#ifndef REEL_RUNTIME_CORE_OBSERVER_H
#define REEL_RUNTIME_CORE_OBSERVER_H

#include "runtime/core/state.h"

struct replay;
struct strays;
struct stream;
struct ticket;
struct timeline;

struct observer {
    /* These queue a span's stamp, a replay that has stamps or is traced, and everything in check mode. */
    UNLOCKS reel_status (*run_op)(struct ticket *ticket, const struct op *op);
    UNLOCKS reel_status (*launch)(struct ticket *ticket, const struct replay *replay, const struct object *graph);
    /* The parameters of a stamp on this timeline. */
    UNLOCKS reel_status (*get_stamp_job)(struct timeline *timeline, struct stamp_job *out);
    /* For a timeline that has observations: more of its work is done; its stream is destroyed. */
    void (*advanced)(struct timeline *timeline);
    void (*forget)(struct timeline *timeline);
    /* Nobody will end the spans that the stream's latest step left open. */
    void (*abandon_spans)(struct stream *stream);
    /* In check mode: an op runs that `run_op` does not see. A capture that has `strays` ends, and they are freed. */
    reel_status (*note_stray)(const struct timeline *timeline, const struct op *op);
    reel_status (*check_strays)(struct strays *strays, const struct op *ops, size_t count);

    UNLOCKS void (*synced)(struct device *device);                   /* a stream or the device was */
    void (*failed)(const struct device *device, reel_status status); /* a public call did; reel_error() says why */
    reel_status (*closing)(struct device *device);
};

#endif
