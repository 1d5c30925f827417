/* Builds, patches and launches a plan on the device. */
#include "runtime/graph/replay.h"

#include "runtime/core/observer.h"
#include "runtime/stream/idle.h"
#include "runtime/stream/reclaim.h"
#include "runtime/stream/tracker.h"

static reel_status find_stamps(struct replay *replay) {
    for (uint32_t i = 0; i < replay->recording.ops.count; i++)
        if (replay->recording.ops.items[i].stamp) TRY(PUSH(replay->stamps, i));
    return REEL_OK;
}

reel_status rl_replay_set_ops(struct replay *replay, const struct op *ops, size_t count) {
    TRY(rl_recording_append(&replay->recording, ops, count));
    return find_stamps(replay);
}

reel_status rl_replay_take_ops(struct replay *replay, struct recording recording) {
    replay->recording = recording;
    replay->recording.holds = false;
    return find_stamps(replay);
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
    rl_schedule_free(&build->schedule);
    return build->executable ? UNLOCKED(device, device->calls->executable_destroy(build->executable)) : REEL_OK;
}

struct planning rl_planning(const struct device *device, uint32_t switches) {
    struct backend *backend = device->backend;
    if (device->checking || !backend->tuning) switches |= REEL_PLAN_NO_TUNING;
    return (struct planning){&backend->traits,
                             rl_default_policy(&backend->traits, switches | device->plan_switches),
                             {backend, switches & REEL_PLAN_INFER ? device->calls->find_allocation : NULL},
                             .verifies = device->checking};
}

static UNLOCKS reel_status make_executable(const struct replay *replay, struct build *build) {
    struct device *device = build->object.device;
    struct build_input input = {replay->recording.ops.items, &build->schedule.plan, replay->options.native_flags,
                                replay->only_on};
    struct executable *executable = NULL;
    size_t bytes = 0;
    TRY(UNLOCKED(device, device->calls->build(device->backend, &input, &executable, &bytes)));
    build->executable = executable;
    build->first_bytes = bytes;
    rl_object_set_bytes(&build->object, bytes);
    return REEL_OK;
}

static UNLOCKS reel_status make_build(const struct replay *replay, struct build *build, const struct timeline *own) {
    const struct recording *recording = &replay->recording;
    struct planning planning = rl_planning(build->object.device, replay->options.plan);
    TRY(UNLOCKED(build->object.device,
                 rl_schedule(recording->ops.items, recording->ops.count, &planning, &build->schedule)));
    if (!replay->recording.ops.count) return REEL_OK;
    reel_status status = make_executable(replay, build);
    if (status != REEL_OUT_OF_MEMORY) return status;
    rl_make_room(build->object.device, own);
    return make_executable(replay, build);
}

static bool is_tuned(const struct build *build) {
    return build->executable && build->schedule.planning.policy.tunes;
}

reel_status rl_replay_report(const struct replay *replay, bool with_outcomes, struct tuning_report *out) {
    const struct build *build = replay->build;
    *out = (struct tuning_report){.tuning.state = REEL_TUNING_SETTLED};
    return is_tuned(build) ? build->object.device->backend->tuning->report(build->executable, with_outcomes, out)
                           : REEL_OK;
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
    if (replay->build) build->setbacks = rl_count_setback(replay->build->setbacks, replay->build->launches);
    DROP(replay->build);
    replay->build = build;
    replay->needs_all_patched = false;
    device->counters.builds++;
    return REEL_OK;
}

static WITHOUT_LOCK reel_status patch(struct patched_ops *target, size_t index, const struct op *op) {
    const struct build *build = CONTAINER_OF(target->schedule, struct build, schedule);
    return build->object.device->calls->patch(build->executable, index, op, &build->schedule.plan.nodes[index]);
}

enum update_result rl_replay_update(struct replay *replay, struct revision *revision, uint64_t *patches) {
    struct device *device = replay->build->object.device;
    struct patched_ops target = {replay->recording.ops.items, &replay->build->schedule, replay->needs_all_patched,
                                 .patch = patch};
    if (!revision->count && !replay->needs_all_patched) return UPDATE_PATCHED;
    rl_unlock(device);
    enum update_result result = rl_update(&target, revision);
    rl_lock(device);
    if (result == UPDATE_PATCHED) replay->needs_all_patched = false;
    if (patches) *patches += target.patches;
    device->counters.patches += target.patches;
    return result;
}

static reel_status note_use(const struct ticket *ticket, struct build *build) {
    return rl_note_use(&build->object, (struct timepoint){rl_timeline_number(ticket->timeline), ticket->last});
}

static UNLOCKS reel_status queue_tuned(struct ticket *ticket, const struct replay *replay, bool only_uploads) {
    struct build *build = replay->build;
    struct device *device = build->object.device;
    struct tuned_launch launch = {replay->recording.ops.items,
                                  &build->schedule,
                                  build->setbacks,
                                  replay->room ? replay->room : SIZE_MAX,
                                  rl_brief_idle_test(device),
                                  .only_uploads = only_uploads};
    reel_status status =
        UNLOCKED(device, device->backend->tuning->launch(ticket->timeline->queue, build->executable, &launch));
    rl_object_set_bytes(&build->object, build->first_bytes + launch.bytes);
    build->launches += !only_uploads;
    device->counters.tuned_launches += launch.was_rewritten;
    device->counters.saved_nodes += launch.saved_nodes;
    device->counters.saved_ns += (uint64_t)(MAX(launch.saved_seconds, 0.0) * 1e9);
    return status;
}

reel_status rl_replay_queue(struct ticket *ticket, const struct replay *replay) {
    struct build *build = replay->build;
    struct device *device = build->object.device;
    if (!build->executable) return REEL_OK;
    TRY(note_use(ticket, build));
    return is_tuned(build) ? queue_tuned(ticket, replay, false)
                           : UNLOCKED(device, device->calls->launch(ticket->timeline->queue, build->executable));
}

reel_status rl_replay_upload(struct ticket *ticket, const struct replay *replay) {
    struct build *build = replay->build;
    struct device *device = build->object.device;
    if (!build->executable) return REEL_OK;
    TRY(note_use(ticket, build));
    return is_tuned(build) ? queue_tuned(ticket, replay, true)
                           : UNLOCKED(device, device->calls->upload(ticket->timeline->queue, build->executable));
}

reel_status rl_replay_launch(struct ticket *ticket, const struct replay *replay, const struct object *graph) {
    struct device *device = ticket->timeline->object.device;
    if (!replay->build->executable) return REEL_OK;
    bool observed = replay->stamps.count || device->tracing || device->checking;
    TRY(observed ? device->observer->launch(ticket, replay, graph) : rl_replay_queue(ticket, replay));
    device->counters.launches++;
    return REEL_OK;
}
