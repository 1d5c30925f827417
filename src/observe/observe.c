/* Attaches the observer to a device. */
#include "observe/observe.h"

#include "observe/state.h"

#include <stdio.h>

static reel_status closing(struct device *device) {
    struct observations *observations = device->observations;
    reel_status status = rl_traces_close(device);
    rl_names_free(&observations->names);
    rl_mirrors_free(&observations->mirrors);
    free(observations->sink.backlog.items);
    free(observations);
    return status;
}

static void failed(const struct device *device, reel_status status) {
    if (device->checking && status != REEL_NOT_READY)
        fprintf(stderr, "%s: %s\n", reel_status_name(status), reel_error());
}

static reel_status read_check_switch(bool *check) {
    const char *value = getenv("REEL_CHECK");
    if (!value || !*value || !strcmp(value, "0")) return REEL_OK;
    *check = true;
    return !strcmp(value, "1") ? REEL_OK : FAIL(REEL_INVALID, "REEL_CHECK must be 0 or 1, but is \"%.64s\"", value);
}

static UNLOCKS reel_status run_op(struct ticket *ticket, const struct op *op) {
    return op->stamp ? rl_queue_stamp(ticket, op->stamp) : rl_check_op(ticket->timeline, op);
}

static UNLOCKS reel_status launch(struct ticket *ticket, const struct replay *replay, const struct object *graph) {
    if (ticket->timeline->object.device->checking) return rl_run_op_by_op(ticket, replay, graph, NULL);
    return rl_launch_with_stamps(ticket, replay, graph);
}

reel_status rl_observe(struct device *device) {
    static const struct observer observer = {.run_op = run_op,
                                             .launch = launch,
                                             .get_stamp_job = rl_get_stamp_job,
                                             .advanced = rl_collect_stamps,
                                             .forget = rl_forget_stream,
                                             .abandon_spans = rl_abandon_spans,
                                             .note_stray = rl_note_stray,
                                             .check_strays = rl_check_strays,
                                             .synced = rl_sink_catch_up,
                                             .failed = failed,
                                             .closing = closing};
    TRY(read_check_switch(&device->checking));
    TRY(NEW(device->observations, 1));
    device->observer = &observer;
    reel_status status = rl_traces_open(device);
    if (status != REEL_OK) free(device->observations);
    return status;
}
