/* Pipelines. All their work is queued through public calls; the runtime only keeps their books. */
#include "base/clock.h"
#include "runtime/core/call.h"
#include "runtime/core/callback.h"
#include "runtime/core/observer.h"

#include <stdio.h>

enum { MAX_STAGES = 256, MAX_DEPTH = 1 << 16 };

struct stage {
    reel_body body;
    reel_stream stream;
    reel_event handed_on;
};

struct flight {
    void *item;
    reel_event finished;
    reel_status status;
    char *cause;           /* may be NULL */
    reel_stream failed_on; /* of the stage that ran and failed, if one did */
};

struct pipeline {
    struct object object;
    struct stage *stages;
    struct flight *flights; /* a ring */
    size_t stage_count, depth;
    uint64_t pushed, popped;
    bool pushing, popping;
    pthread_t pusher, popper;
};

static UNLOCKS void release_part(struct device *device, uint64_t id) {
    struct object *part = rl_lookup(device, id, KIND_ANY);
    if (part) (void)rl_handle_revoke(part);
}

static reel_status released(struct object *object) {
    rl_broadcast(object->device);
    return REEL_OK;
}

static UNLOCKS reel_status destroy(struct object *object) {
    struct pipeline *pipeline = (struct pipeline *)object;
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        release_part(object->device, pipeline->stages[i].stream.id);
        release_part(object->device, pipeline->stages[i].handed_on.id);
    }
    for (size_t i = 0; i < pipeline->depth; i++) {
        release_part(object->device, pipeline->flights[i].finished.id);
        free(pipeline->flights[i].cause);
    }
    free(pipeline->stages);
    free(pipeline->flights);
    return REEL_OK;
}

static const struct object_class pipeline_class = {KIND_PIPELINE, .released = released, .destroy = destroy};

/* Takes a public call's message as the cause. */
static reel_status inner(reel_status status) {
    return status == REEL_OK ? status : FAIL(status, "%s", reel_error());
}

static WITHOUT_LOCK reel_status create_parts(reel_device device, struct pipeline *pipeline, const reel_body *bodies) {
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        struct stage *stage = &pipeline->stages[i];
        char label[32];
        snprintf(label, sizeof label, "stage %zu", i + 1);
        stage->body = bodies[i];
        TRY(inner(reel_stream_create(device, NULL, &stage->stream)));
        TRY(inner(reel_set_label(stage->stream.id, label)));
        TRY(inner(reel_event_create(device, 0, &stage->handed_on)));
    }
    for (size_t i = 0; i < pipeline->depth; i++)
        TRY(inner(reel_event_create(device, 0, &pipeline->flights[i].finished)));
    return REEL_OK;
}

static UNLOCKS reel_status create(struct device *device, const reel_body *stages, size_t count, size_t depth,
                                  reel_pipeline *out) {
    TRY(NOT_NULL(stages));
    TRY(NOT_NULL(out));
    if (count - 1 >= MAX_STAGES) return FAIL(REEL_INVALID, "count must be from 1 to %d, but is %zu", MAX_STAGES, count);
    if (depth - 1 >= MAX_DEPTH) return FAIL(REEL_INVALID, "depth must be from 1 to %d, but is %zu", MAX_DEPTH, depth);
    for (size_t i = 0; i < count; i++)
        if (!stages[i]) return FAIL(REEL_INVALID, "stage %zu of %zu is NULL", i + 1, count);
    struct pipeline *pipeline;
    TRY(CREATE(device, &pipeline_class, pipeline));
    reel_status status = NEW(pipeline->stages, count);
    if (status == REEL_OK) status = NEW(pipeline->flights, depth);
    if (status == REEL_OK) {
        reel_device handle = {device->object.id};
        pipeline->stage_count = count;
        pipeline->depth = depth;
        status = UNLOCKED(device, create_parts(handle, pipeline, stages));
    }
    if (status == REEL_OK) return rl_handle_create(&pipeline->object, &out->id);
    DROP(pipeline);
    return status;
}

reel_status reel_pipeline_create(reel_device device, const reel_body *stages, size_t count, size_t depth,
                                 reel_pipeline *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? create(self, stages, count, depth, out) : call.status);
}

static bool may_push(const struct pipeline *pipeline) {
    return !pipeline->pushing && pipeline->pushed - pipeline->popped < pipeline->depth;
}

static bool may_pop(const struct pipeline *pipeline) {
    return !pipeline->popping && pipeline->popped < pipeline->pushed;
}

static UNLOCKS reel_status await(struct pipeline *pipeline, bool (*ready)(const struct pipeline *), uint64_t deadline) {
    struct device *device = pipeline->object.device;
    if ((pipeline->pushing && pthread_equal(pipeline->pusher, pthread_self())) ||
        (pipeline->popping && pthread_equal(pipeline->popper, pthread_self())))
        return FAIL(REEL_INVALID, "a stage or a callback may not push to or pop from %s inside its own push or pop",
                    rl_title(&pipeline->object).text);
    for (bool in_time = true;; in_time = rl_wait_until(device, deadline)) {
        if (device->closing || !pipeline->object.id)
            return FAIL(REEL_STALE, "the pipeline was released or its device closed during the wait");
        if (ready(pipeline)) return REEL_OK;
        if (device->lost.status) return rl_report(&device->lost);
        if (!in_time)
            return FAIL(REEL_NOT_READY, "the time ran out, and %s has %zu of %zu items in flight",
                        rl_title(&pipeline->object).text, (size_t)(pipeline->pushed - pipeline->popped),
                        pipeline->depth);
    }
}

static WITHOUT_LOCK reel_status hand_on(const struct stage *from, const struct stage *to) {
    TRY(inner(reel_stream_record(from->stream, from->handed_on)));
    return inner(reel_stream_wait(to->stream, from->handed_on));
}

static WITHOUT_LOCK reel_status run_stage(const struct stage *stage, void *item) {
    TRY(inner(reel_step_begin(stage->stream)));
    reel_status returned = stage->body(stage->stream, item), ended = inner(reel_step_end(stage->stream));
    return returned == REEL_OK || returned == ended ? ended
                                                    : FAIL(returned, "it returned %s", reel_status_name(returned));
}

static WITHOUT_LOCK reel_status run_stages(const struct pipeline *pipeline, struct flight *flight) {
    const struct stage *stages = pipeline->stages, *last = stages; /* the last that is behind all the item's work */
    size_t begun = 0;
    for (; begun < pipeline->stage_count && flight->status == REEL_OK; begun++) {
        if (begun) flight->status = hand_on(last, &stages[begun]);
        if (flight->status != REEL_OK) continue;
        last = &stages[begun];
        flight->status = run_stage(last, flight->item);
        if (flight->status != REEL_OK) flight->failed_on = last->stream;
    }
    if (flight->status != REEL_OK) {
        rl_set_cause("stage %zu failed: %s", begun, rl_cause());
        flight->cause = rl_copy_text(rl_cause(), strlen(rl_cause()));
    }
    /* Should this fail, the item's work is waited for here, so that its pop is still true. */
    if (reel_stream_record(last->stream, flight->finished) == REEL_OK) return REEL_OK;
    return inner(reel_stream_sync(last->stream));
}

/* A stage that returns at its first error leaves its spans open, and later items would nest ever deeper in them. */
static void abandon_spans(struct device *device, reel_stream failed_on) {
    struct stream *stream = rl_lookup(device, failed_on.id, KIND_STREAM);
    if (stream) device->observer->abandon_spans(stream);
}

static UNLOCKS reel_status push(struct pipeline *pipeline, void *item, uint64_t timeout_ns) {
    struct device *device = pipeline->object.device;
    TRY(await(pipeline, may_push, rl_deadline(timeout_ns)));
    struct flight *flight = &pipeline->flights[pipeline->pushed % pipeline->depth];
    free(flight->cause);
    *flight = (struct flight){.item = item, .finished = flight->finished};
    pipeline->pushing = true;
    pipeline->pusher = pthread_self();
    struct callback_frame frame;
    rl_callback_begin(&frame, device, CALLBACK_BODY);
    reel_status status = run_stages(pipeline, flight);
    rl_callback_end(&frame);
    if (flight->failed_on.id) abandon_spans(device, flight->failed_on);
    pipeline->pushing = false;
    pipeline->pushed += status == REEL_OK;
    rl_broadcast(device);
    return status;
}

reel_status reel_pipeline_push(reel_pipeline pipeline, void *item, uint64_t timeout_ns) {
    struct call call;
    struct pipeline *self = rl_enter(&call, __func__, pipeline.id, KIND_PIPELINE);
    return rl_leave(&call, self ? push(self, item, timeout_ns) : call.status);
}

static UNLOCKS reel_status pop(struct call *call, struct pipeline *pipeline, uint64_t timeout_ns, void **out_item) {
    struct device *device = pipeline->object.device;
    uint64_t deadline = rl_deadline(timeout_ns);
    TRY(NOT_NULL(out_item));
    TRY(await(pipeline, may_pop, deadline));
    const struct flight *flight = &pipeline->flights[pipeline->popped % pipeline->depth];
    uint64_t now = rl_now_ns(), left = deadline == REEL_FOREVER ? REEL_FOREVER : deadline - MIN(deadline, now);
    pipeline->popping = true;
    pipeline->popper = pthread_self();
    reel_status status = UNLOCKED(device, inner(reel_event_poll(flight->finished, left)));
    pipeline->popping = false;
    rl_broadcast(device);
    if (status == REEL_NOT_READY)
        return FAIL(status, "the time ran out before the oldest item of %s had finished",
                    rl_title(&pipeline->object).text);
    /* Unless the device is lost, the item may still be running, and a later pop can wait for it again. */
    if (status != REEL_OK && status != REEL_DEVICE_LOST) return status;
    pipeline->popped++;
    *out_item = flight->item;
    if (status != REEL_OK || flight->status == REEL_OK) return status;
    call->is_users_status = true;
    return FAIL(flight->status, "%s",
                flight->cause ? flight->cause : "a stage failed, and the host had no memory to keep why");
}

/* It works on a lost device, so that the items in flight come back to their owner. */
reel_status reel_pipeline_pop(reel_pipeline pipeline, uint64_t timeout_ns, void **out_item) {
    CLEAR(out_item);
    struct call call;
    struct pipeline *self = rl_enter_even_if_lost(&call, __func__, pipeline.id, KIND_PIPELINE);
    return rl_leave(&call, self ? pop(&call, self, timeout_ns, out_item) : call.status);
}
