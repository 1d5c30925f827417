/* Pairs a stream's stamps as they come back from the device, and keeps each span's statistics. */
#include "observe/state.h"

static void add_sample(struct name *name, uint64_t time) {
    name->min = name->count ? MIN(name->min, time) : time;
    name->max = MAX(name->max, time);
    name->last = time;
    name->total += time;
    name->count++;
}

static bool is_whole(const struct sample *sample) {
    return sample->begin && sample->end >= sample->begin;
}

static void begin_span(struct open_spans *open, struct name *name, uint64_t time) {
    if (open->depth < MAX_OPEN_SPANS)
        open->spans[open->depth] = (struct sample){name, time, 0};
    else
        name->dropped++;
    open->depth++;
}

static void end_span(struct stream_observations *observations, uint64_t time) {
    struct open_spans *open = &observations->spans;
    if (!open->depth) return; /* its beginning failed to be queued */
    open->launch_cuts_span |= open->depth <= open->depth_at_launch;
    if (--open->depth >= MAX_OPEN_SPANS) return;
    struct sample *span = &open->spans[open->depth];
    span->end = time;
    if (is_whole(span) && rl_sink_offer(observations->stream->object.device, span)) {
        add_sample(span->name, span->end - span->begin);
        rl_traces_add(observations, span, false);
    } else {
        span->name->dropped++;
    }
}

static void begin_launch(struct open_spans *open, struct name *name, uint64_t time) {
    open->launch = (struct sample){name, time, 0};
    open->depth_at_launch = open->depth;
    open->launch_cuts_span = false;
}

static void end_launch(struct stream_observations *observations, uint64_t time) {
    struct open_spans *open = &observations->spans;
    open->launch.end = time;
    if (is_whole(&open->launch))
        rl_traces_add(observations, &open->launch, open->launch_cuts_span || open->depth != open->depth_at_launch);
    open->launch.begin = 0;
}

void rl_stamp_arrived(struct stream_observations *observations, uint32_t what, uint64_t time) {
    struct name *name = rl_name_of(&observations->stream->object.device->observations->names, what);
    if (name) {
        (name->launch_kind ? begin_launch : begin_span)(&observations->spans, name, time);
    } else if (what == STAMP_LAUNCH_END) {
        end_launch(observations, time);
    } else {
        end_span(observations, what == STAMP_END ? time : 0);
    }
}

/* The last entry takes the place of one that is removed meanwhile, so going backwards misses none. */
void rl_samples_poll(struct device *device) {
    for (size_t i = device->timelines.count; i > 0; i = MIN(i - 1, (size_t)device->timelines.count)) {
        struct timeline *timeline = rl_map_pointer(device->timelines.entries[i - 1].value);
        if (!timeline->observations) continue;
        HOLD(timeline);
        rl_timeline_poll(timeline);
        DROP(timeline);
    }
}

static UNLOCKS reel_status get_stats(struct device *device, const char *text, reel_span_stats *out) {
    TRY(NOT_NULL(out));
    TRY(rl_check_name("name", text));
    const struct name *name = rl_name_find(&device->observations->names, NULL, text);
    if (!name) return FAIL(REEL_NOT_FOUND, "no span named \"%s\" was begun on this device", text);
    rl_samples_poll(device);
    *out = (reel_span_stats){.count = name->count,
                             .dropped = name->dropped,
                             .last = rl_seconds(name->last),
                             .total = rl_seconds(name->total),
                             .min = rl_seconds(name->min),
                             .max = rl_seconds(name->max)};
    return REEL_OK;
}

reel_status reel_span_get_stats(reel_device device, const char *name, reel_span_stats *out) {
    CLEAR(out);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? get_stats(self, name, out) : call.status);
}
