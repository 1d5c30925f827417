/* Device time without waiting. A stamp is a kernel that writes the time to its stream's ring in pinned memory. The
 * device knows nothing else: the host keeps a ring of its own that says what each stamp is of. */
#include "observe/state.h"

/* So that a sink hears of samples also in a program that never syncs. */
enum { STAMPS_BETWEEN_POLLS = 256 };

static void free_observations(struct stream_observations *observations) {
    DROP(observations->stamps.count);
    DROP(observations->stamps.ring);
    free(observations);
}

void rl_forget_stream(struct timeline *timeline) {
    free_observations(timeline->observations);
    timeline->observations = NULL;
}

/* `flags` are for the allocations. */
static UNLOCKS reel_status observe_stream(struct timeline *timeline, uint32_t flags) {
    struct device *device = timeline->object.device;
    struct stream_observations *made;
    if (timeline->observations) return REEL_OK;
    TRY(NEW(made, 1));
    made->stream = (struct stream *)timeline->stream;
    flags |= MEMORY_ZEROED;
    reel_status status = rl_buffer_create(device, sizeof(uint64_t), flags, &made->stamps.count);
    if (status == REEL_OK)
        status = rl_buffer_create(device, STAMP_RING * sizeof(uint64_t), flags | MEMORY_HOST, &made->stamps.ring);
    if (status == REEL_OK && !timeline->observations)
        timeline->observations = made;
    else
        free_observations(made);
    return status;
}

static struct stamp_job job_of(const struct stamps *stamps) {
    return (struct stamp_job){(uint64_t *)stamps->count->address, (uint64_t *)stamps->ring->address};
}

reel_status rl_get_stamp_job(struct timeline *timeline, struct stamp_job *out) {
    TRY(observe_stream(timeline, 0));
    *out = job_of(&timeline->observations->stamps);
    return REEL_OK;
}

struct op rl_stamp_op(const struct timeline *timeline, uint32_t what, struct stamp_job *job) {
    *job = job_of(&timeline->observations->stamps);
    return (struct op){.kind = OP_KERNEL,
                       .flags = OP_BARRIER,
                       .stamp = what,
                       .bytes = job,
                       .byte_count = sizeof *job,
                       .call = what == STAMP_END ? "reel_span_end" : "reel_span_begin",
                       .kernel = timeline->object.device->backend->builtins[BUILTIN_STAMP],
                       .shape = {.grid = {1, 1, 1}, .block = {1, 1, 1}}};
}

static void hand_over_oldest(struct stream_observations *observations, bool finished) {
    struct stamps *stamps = &observations->stamps;
    size_t at = stamps->collected++ % STAMP_RING;
    rl_stamp_arrived(observations, stamps->expected[at].what, finished ? job_of(stamps).ring[at] : 0);
}

void rl_collect_stamps(struct timeline *timeline) {
    const struct stamps *stamps = &timeline->observations->stamps;
    while (stamps->collected < stamps->announced &&
           stamps->expected[stamps->collected % STAMP_RING].serial <= timeline->done)
        hand_over_oldest(timeline->observations, !timeline->object.device->lost.status);
}

/* A stamp is announced before it is queued, and withdrawn if that fails. */
static UNLOCKS void announce(const struct ticket *ticket, uint32_t what) {
    struct stamps *stamps = &ticket->timeline->observations->stamps;
    if (stamps->announced % STAMPS_BETWEEN_POLLS == STAMPS_BETWEEN_POLLS - 1) rl_timeline_poll(ticket->timeline);
    /* The device is about to write over the oldest. */
    if (stamps->announced - stamps->collected == STAMP_RING) hand_over_oldest(ticket->timeline->observations, false);
    stamps->expected[stamps->announced++ % STAMP_RING] = (struct expected_stamp){ticket->last, what};
}

static void withdraw(const struct ticket *ticket, size_t count) {
    struct stamps *stamps = &ticket->timeline->observations->stamps;
    stamps->announced -= count;
    stamps->collected = MIN(stamps->collected, stamps->announced);
}

reel_status rl_queue_stamp(struct ticket *ticket, uint32_t what) {
    struct stamp_job job;
    struct op op = rl_stamp_op(ticket->timeline, what, &job);
    announce(ticket, what);
    reel_status status = rl_queue_op(ticket->timeline, &op);
    if (status != REEL_OK) withdraw(ticket, 1);
    return status;
}

reel_status rl_launch_with_stamps(struct ticket *ticket, const struct replay *replay, const struct object *graph) {
    struct device *device = ticket->timeline->object.device;
    uint32_t what =
        device->tracing ? rl_launch_stamp(device, graph ? "graph" : "step", graph ? graph->resource.label : NULL) : 0;
    /* A launch that cannot be traced still runs. */
    bool traced =
        what && observe_stream(ticket->timeline, MEMORY_NO_RETRY) == REEL_OK && rl_queue_stamp(ticket, what) == REEL_OK;
    for (size_t i = 0; i < replay->stamps.count; i++)
        announce(ticket, replay->recording.ops.items[replay->stamps.items[i]].stamp);
    reel_status status = rl_replay_queue(ticket, replay);
    if (status != REEL_OK && replay->stamps.count) withdraw(ticket, replay->stamps.count);
    if (traced) (void)rl_queue_stamp(ticket, STAMP_LAUNCH_END);
    return status;
}
