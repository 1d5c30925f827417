/* Attaches the observer to a device. */
#include "observe/observe.h"

#include "observe/state.h"

#include <stdio.h>

static reel_status closing(struct device *device) {
    struct observations *observations = device->observations;
    reel_status status = rl_traces_close(device);
    rl_names_free(&observations->names);
    free(observations->sink.backlog.items);
    free(observations);
    return status;
}

static void failed(const struct device *device, reel_status status) {
    if (device->checker && status != REEL_NOT_READY)
        fprintf(stderr, "%s: %s\n", reel_status_name(status), reel_error());
}

static reel_status read_check_switch(bool *check) {
    const char *value = getenv("REEL_CHECK");
    if (!value || !*value || !strcmp(value, "0")) return REEL_OK;
    *check = true;
    return !strcmp(value, "1") ? REEL_OK : FAIL(REEL_INVALID, "REEL_CHECK must be 0 or 1, but is \"%.64s\"", value);
}

reel_status rl_observe(struct device *device, bool check) {
    static const struct observer observer = {.stamped = rl_stamp_arrived,
                                             .launch_stamp = rl_launch_stamp,
                                             .abandon_spans = rl_abandon_spans,
                                             .synced = rl_sink_catch_up,
                                             .failed = failed,
                                             .closing = closing};
    TRY(read_check_switch(&check));
    TRY(NEW(device->observations, 1));
    device->observer = &observer;
    device->observations->checker.run = rl_check_op;
    if (check) device->checker = &device->observations->checker;
    reel_status status = rl_traces_open(device);
    if (status != REEL_OK) free(device->observations);
    return status;
}
