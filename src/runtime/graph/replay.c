/* Builds, patches and launches a plan on the device. */
#include "runtime/graph/replay.h"

#include "ir/compare.h"
#include "runtime/core/observer.h"
#include "runtime/stream/reclaim.h"
#include "runtime/stream/tracker.h"

reel_status rl_replay_set_ops(struct replay *replay, const struct op *ops, size_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (ops[i].stamp) TRY(PUSH(replay->stamps, i));
    return rl_recording_append(&replay->recording, ops, count);
}

void rl_replay_free(struct replay *replay) {
    DROP(replay->build);
    rl_recording_free(&replay->recording);
    free(replay->stamps.items);
    *replay = (struct replay){0};
}

static UNLOCKS reel_status destroy(struct object *object) {
    struct build *build = (struct build *)object;
    struct device *device = object->device;
    rl_conflicts_free(&build->conflicts);
    rl_plan_free(&build->plan);
    return build->executable ? UNLOCKED(device, device->calls->executable_destroy(build->executable)) : REEL_OK;
}

static WITHOUT_LOCK reel_status make_plan(const struct replay *replay, struct build *build) {
    const struct device *device = build->object.device;
    const struct op *ops = replay->recording.ops.items;
    TRY(rl_conflicts_find(ops, replay->recording.ops.count, &build->conflicts));
    struct policy policy = rl_default_policy(&device->backend->traits, replay->options.plan | device->plan_switches);
    return rl_plan(ops, &build->conflicts, &device->backend->traits, &policy, &build->plan);
}

static UNLOCKS reel_status make_executable(const struct replay *replay, struct build *build) {
    struct device *device = build->object.device;
    struct build_input input = {replay->recording.ops.items, &build->plan, replay->options.native_flags,
                                replay->only_on};
    struct executable *executable = NULL;
    size_t bytes = 0;
    TRY(UNLOCKED(device, device->calls->build(device->backend, &input, &executable, &bytes)));
    build->executable = executable;
    rl_object_set_bytes(&build->object, bytes);
    return REEL_OK;
}

static UNLOCKS reel_status make_build(const struct replay *replay, struct build *build, const struct timeline *own) {
    TRY(UNLOCKED(build->object.device, make_plan(replay, build)));
    if (!replay->recording.ops.count) return REEL_OK;
    reel_status status = make_executable(replay, build);
    if (status != REEL_OUT_OF_MEMORY) return status;
    rl_make_room(build->object.device, own);
    return make_executable(replay, build);
}

reel_status rl_replay_build(struct device *device, struct replay *replay, const struct timeline *own) {
    static const struct object_class class = {.destroy = destroy};
    struct build *build;
    rl_reclaim(device);
    TRY(CREATE(device, &class, build));
    reel_status status = make_build(replay, build, own);
    if (status != REEL_OK) DROP(build);
    TRY(status);
    for (size_t i = 0; i < replay->recording.ops.count; i++)
        replay->recording.ops.items[i].flags &= ~(uint32_t)OP_UNKNOWN;
    DROP(replay->build);
    replay->build = build;
    device->counters.builds++;
    return REEL_OK;
}

bool rl_replay_patch(struct replay *replay, size_t index, const struct op *op, uint64_t *patches) {
    struct build *build = replay->build;
    const struct backend *backend = build->object.device->backend;
    struct op *old = &replay->recording.ops.items[index];
    if (!rl_same_node(old, op)) {
        old->flags |= OP_UNKNOWN;
        if (!rl_plan_refit(&build->plan, &backend->traits, index, op)) return false;
        if (backend->calls->patch(build->executable, index, op, &build->plan.nodes[index]) != REEL_OK) return false;
        ++*patches;
    }
    rl_op_assign(old, op);
    return true;
}

static UNLOCKS reel_status queue(struct ticket *ticket, struct build *build,
                                 reel_status (*call)(struct queue *queue, struct executable *executable)) {
    if (!build->executable) return REEL_OK;
    TRY(rl_note_use(&build->object, (struct timepoint){rl_timeline_number(ticket->timeline), ticket->last}));
    return UNLOCKED(build->object.device, call(ticket->timeline->queue, build->executable));
}

reel_status rl_replay_queue(struct ticket *ticket, const struct replay *replay) {
    return queue(ticket, replay->build, replay->build->object.device->calls->launch);
}

reel_status rl_replay_upload(struct ticket *ticket, const struct replay *replay) {
    return queue(ticket, replay->build, replay->build->object.device->calls->upload);
}

reel_status rl_replay_launch(struct ticket *ticket, const struct replay *replay, const struct object *graph) {
    struct device *device = ticket->timeline->object.device;
    if (!replay->build->executable) return REEL_OK;
    bool observed = replay->stamps.count || device->tracing || device->checking;
    TRY(observed ? device->observer->launch(ticket, replay, graph) : rl_replay_queue(ticket, replay));
    device->counters.launches++;
    return REEL_OK;
}
