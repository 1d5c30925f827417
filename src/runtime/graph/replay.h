/* A replay is a list of ops that has been planned and built. Graphs and steps both launch through one, and change it
 * in the same way: they patch the nodes that differ while the conflicts are the same, and otherwise build again.
 *
 * One thread at a time changes or launches a replay, in the turn of a ticket. */
#ifndef REEL_RUNTIME_GRAPH_REPLAY_H
#define REEL_RUNTIME_GRAPH_REPLAY_H

#include "ir/recording.h"
#include "runtime/stream/ticket.h"

/* It is an object of its own because it must outlive its launches. */
struct build {
    struct object object;
    struct conflicts conflicts;
    struct plan plan;
    struct executable *executable; /* NULL if there are no ops */
};

struct replay {
    struct recording recording; /* what the nodes have now */
    ARRAY(uint32_t) stamps;     /* the ops that are */
    reel_capture_options options;
    struct queue *only_on; /* as in struct build_input */
    struct build *build;
};

/* Copies the ops into a zeroed replay. It needs the lock only if the recording holds what its ops use. */
reel_status rl_replay_set_ops(struct replay *replay, const struct op *ops, size_t count);
void rl_replay_free(struct replay *replay);
/* Plans and builds its ops. After a failure it has the build that it had. `own` is as for rl_make_room. */
UNLOCKS reel_status rl_replay_build(struct device *device, struct replay *replay, const struct timeline *own);
/* Makes one op and its node like another op of the same structure, and counts it if the node needed a patch. False if
 * that was refused: then the replay keeps its op, marked OP_UNKNOWN. */
WITHOUT_LOCK bool rl_replay_patch(struct replay *replay, size_t index, const struct op *op, uint64_t *patches);

/* `graph` is NULL for a step. */
UNLOCKS reel_status rl_replay_launch(struct ticket *ticket, const struct replay *replay, const struct object *graph);
/* The launch alone, for the observer. */
UNLOCKS reel_status rl_replay_queue(struct ticket *ticket, const struct replay *replay);
UNLOCKS reel_status rl_replay_upload(struct ticket *ticket, const struct replay *replay);

#endif
