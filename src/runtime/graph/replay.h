/* A replay is a list of ops that has been planned and built. Graphs and steps both launch through one. One thread at a
 * time changes or launches it, in the turn of a ticket. */
#ifndef REEL_RUNTIME_GRAPH_REPLAY_H
#define REEL_RUNTIME_GRAPH_REPLAY_H

#include "ir/recording.h"
#include "plan/update.h"
#include "runtime/stream/ticket.h"

/* It is an object of its own because it must outlive its launches. */
struct build {
    struct object object;
    struct schedule schedule;
    struct executable *executable; /* NULL if there are no ops */
    size_t first_bytes;            /* without those of its rewritten plans */
    uint32_t setbacks;             /* as in struct tuned_launch */
    uint64_t launches;
};

struct replay {
    struct recording recording; /* what the nodes have now */
    ARRAY(uint32_t) stamps;     /* the ops that are */
    reel_capture_options options;
    struct queue *only_on; /* as in struct build_input */
    size_t room;           /* for rewritten plans; 0 for no bound */
    struct build *build;
    bool needs_all_patched; /* as in struct patched_ops */
};

struct planning rl_planning(const struct device *device, uint32_t switches);

/* Copies the ops into a zeroed replay. It needs the lock only if the recording holds what its ops use. */
reel_status rl_replay_set_ops(struct replay *replay, const struct op *ops, size_t count);
/* The same without a copy. It takes the memory over, and leaves the holding to the caller. */
reel_status rl_replay_take_ops(struct replay *replay, struct recording recording);
void rl_replay_free(struct replay *replay);
/* Plans and builds its ops. After a failure it has the build that it had. `own` is as for rl_make_room. */
UNLOCKS reel_status rl_replay_build(struct device *device, struct replay *replay, const struct timeline *own);
/* Runs rl_update, and adds the patches to `patches`, which may be NULL, and to the device's. */
UNLOCKS enum update_result rl_replay_update(struct replay *replay, struct revision *revision, uint64_t *patches);

/* Free the outcomes afterwards. */
reel_status rl_replay_report(const struct replay *replay, bool with_outcomes, struct tuning_report *out);

/* `graph` is NULL for a step. */
UNLOCKS reel_status rl_replay_launch(struct ticket *ticket, const struct replay *replay, const struct object *graph);
/* The launch alone, for the observer. */
UNLOCKS reel_status rl_replay_queue(struct ticket *ticket, const struct replay *replay);
UNLOCKS reel_status rl_replay_upload(struct ticket *ticket, const struct replay *replay);

#endif
