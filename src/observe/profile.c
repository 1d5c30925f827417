/* Times a graph's ops one by one, each between two fences.
 *
 * An idle device would pass the first fence at once and then wait for the host to queue the op. So a host call holds
 * the queue until the op and both fences are in it. What two fences take with nothing between them is taken off. */
#include "base/clock.h"
#include "observe/state.h"
#include "observe/table.h"
#include "runtime/graph/launch.h"

#include <sched.h>
#include <stdatomic.h>

/* The hold has a limit, since queuing an op may itself wait for the device. */
enum { MAX_HOLD_NS = 2000000, CALIBRATIONS = 3 };

/* Threads that are queuing behind a hold. It is static because a hold may outlive its profile on a lost device. */
static atomic_int queuing;

struct profiler {
    struct op_runner runner;
    const struct op *ops;
    struct timing *timings;
    struct fence *start, *end;
    uint64_t overhead;
    bool calibrated;
};

static void hold(void *user) {
    (void)user;
    for (uint64_t deadline = rl_deadline(MAX_HOLD_NS); queuing && rl_now_ns() < deadline;) sched_yield();
}

static UNLOCKS reel_status queue_between_fences(struct profiler *profiler, struct ticket *ticket, const struct op *op) {
    struct timeline *timeline = ticket->timeline;
    struct device *device = timeline->object.device;
    struct call_op call = {hold, NULL};
    if (!device->checking) /* which waits for each op, and would wait for the hold */
        TRY(rl_queue_op(timeline, &(struct op){.kind = OP_CALL, .bytes = &call, .byte_count = sizeof call}));
    TRY(UNLOCKED(device, device->calls->queue_record(timeline->queue, profiler->start)));
    if (op) TRY(rl_run_op(ticket, op));
    return UNLOCKED(device, device->calls->queue_record(timeline->queue, profiler->end));
}

/* With no op, it times the fences alone. */
static UNLOCKS reel_status measure(struct profiler *profiler, struct ticket *ticket, const struct op *op,
                                   uint64_t *out) {
    struct device *device = ticket->timeline->object.device;
    double seconds = 0;
    queuing++;
    reel_status status = queue_between_fences(profiler, ticket, op);
    queuing--;
    TRY(status);
    TRY(UNLOCKED(device, device->calls->fence_sync(profiler->end)));
    TRY(UNLOCKED(device, device->calls->fence_elapsed(profiler->start, profiler->end, &seconds)));
    *out = seconds > 0 ? (uint64_t)(seconds * 1e9) : 0;
    return REEL_OK;
}

static UNLOCKS reel_status calibrate(struct profiler *profiler, struct ticket *ticket) {
    for (int i = 0; i < CALIBRATIONS; i++) {
        uint64_t time;
        TRY(measure(profiler, ticket, NULL, &time));
        profiler->overhead = i ? MIN(profiler->overhead, time) : time;
    }
    profiler->calibrated = true;
    return REEL_OK;
}

static UNLOCKS reel_status run_timed(struct op_runner *runner, struct ticket *ticket, const struct op *op) {
    struct profiler *profiler = (struct profiler *)runner;
    struct timing *timing = &profiler->timings[op - profiler->ops];
    uint64_t time;
    if (op->stamp) return rl_run_op(ticket, op);
    if (!profiler->calibrated) TRY(calibrate(profiler, ticket));
    TRY(measure(profiler, ticket, op, &time));
    timing->runs++;
    timing->nanoseconds += time - MIN(time, profiler->overhead);
    return REEL_OK;
}

static UNLOCKS reel_status run_and_report(struct profiler *profiler, struct ticket *ticket, struct graph *graph,
                                          char **out_text) {
    struct device *device = graph->object.device;
    TRY(NEW(profiler->timings, graph->recording.ops.count));
    TRY(UNLOCKED(device, device->calls->fence_create(device->backend, true, &profiler->start)));
    TRY(UNLOCKED(device, device->calls->fence_create(device->backend, true, &profiler->end)));
    TRY(rl_run_op_by_op(ticket, &graph->replay, &graph->object, &profiler->runner));
    device->counters.launches++;
    return rl_profile_table(graph->object.resource.label, &graph->replay, profiler->timings, out_text);
}

struct profile_action {
    struct graph_action action;
    char **out_text;
};

static UNLOCKS reel_status profile_in_turn(const struct graph_action *action, struct ticket *ticket,
                                           struct graph *graph) {
    struct device *device = graph->object.device;
    struct profiler profiler = {.runner = {run_timed}, .ops = graph->replay.recording.ops.items};
    struct failure failure = {0};
    rl_keep_failure(&failure,
                    run_and_report(&profiler, ticket, graph, ((const struct profile_action *)action)->out_text));
    if (profiler.start) (void)UNLOCKED(device, device->calls->fence_destroy(profiler.start));
    if (profiler.end) (void)UNLOCKED(device, device->calls->fence_destroy(profiler.end));
    free(profiler.timings);
    return rl_report(&failure);
}

static UNLOCKS reel_status profile(struct stream *stream, reel_graph handle, char **out_text) {
    struct profile_action action = {{profile_in_turn, .runs_ops = true}, out_text};
    TRY(NOT_NULL(out_text));
    return rl_graph_submit(stream, handle, &action.action);
}

reel_status reel_graph_profile(reel_stream stream, reel_graph graph, char **out_text) {
    CLEAR(out_text);
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? profile(self, graph, out_text) : call.status);
}
