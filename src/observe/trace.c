/* Traces in the JSON trace event format: a process for the device, and a thread for each stream. */
#include "base/clock.h"
#include "observe/state.h"
#include "observe/trace_file.h"

#include <inttypes.h>

enum {
    MAX_TRACE_BYTES = 32 << 20,
    FILE_BUFFER_BYTES = 1 << 20,
    END_BYTES = 128,
    EVENT_BYTES = 3 * (6 * MAX_NAME_BYTES + 256), /* with the names of its process and its track, all escaped */
};

static void add_process_name(struct trace *trace, const struct device *device) {
    const char *label = device->object.resource.label;
    rl_text_print(&trace->events, ",\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%u,\"args\":{\"name\":\"",
                  trace->process);
    rl_text_escape(&trace->events, SYNTAX_JSON, label ? label : device->backend->native ? "GPU" : "CPU");
    rl_text_print(&trace->events, "\"}}");
}

/* Names the track at its first use. */
static uint64_t track_of(struct trace *trace, struct stream_observations *observations, bool aside) {
    const struct stream *stream = observations->stream;
    const char *label = stream->object.resource.label;
    uint64_t track = 2 * stream->ordinal + aside;
    uint64_t *named = &observations->tracks_named[trace == &stream->object.device->observations->trace][aside];
    if (*named == trace->began) return track;
    *named = trace->began;
    rl_text_print(&trace->events,
                  ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%u,\"tid\":%" PRIu64 ",\"args\":{\"name\":\"",
                  trace->process, track);
    if (label)
        rl_text_escape(&trace->events, SYNTAX_JSON, label);
    else
        rl_text_print(&trace->events, "stream %zu", stream->ordinal);
    rl_text_print(&trace->events, "%s\"}}", aside ? " (steps cut inside a span)" : "");
    return track;
}

static void add_event(struct trace *trace, struct stream_observations *observations, const struct sample *sample,
                      bool aside) {
    const struct name *name = sample->name;
    if (!trace->origin) {
        /* A GPU's clock counts from 1970, which leaves a reader's floating point no digits for nanoseconds. This origin
         * lies before the trace began, so it also suits the streams that have yet to report. */
        trace->origin = sample->begin - MIN(rl_now_ns() - trace->began, sample->begin - 1);
        add_process_name(trace, observations->stream->object.device);
    }
    if (sample->begin < trace->origin) return;
    uint64_t track = track_of(trace, observations, aside);
    rl_text_print(&trace->events,
                  ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"pid\":%u,\"tid\":%" PRIu64 ",\"ts\":%s,\"dur\":%s,\"name\":\"",
                  name->launch_kind ? name->launch_kind : "span", trace->process, track,
                  rl_decimal(sample->begin - trace->origin, 3).text, rl_decimal(sample->end - sample->begin, 3).text);
    rl_text_escape(&trace->events, SYNTAX_JSON, name->text);
    rl_text_print(&trace->events, "\"}");
}

static void free_trace(struct trace *trace) {
    free(trace->events.bytes.items);
    *trace = (struct trace){0};
}

/* ---- To a file ---- */

static void write_out(struct file_trace *file) {
    char *events;
    size_t size = file->trace.events.bytes.count;
    if (!size && !file->trace.events.failed) return;
    reel_status status = rl_text_finish(&file->trace.events, &events);
    rl_keep_failure(&file->failure, status == REEL_OK ? rl_trace_file_append(events, size) : status);
    free(events);
}

static void write_deferred(struct device *device, struct deferred *deferred) {
    (void)deferred;
    write_out(&device->observations->file);
}

reel_status rl_traces_open(struct device *device) {
    struct trace *trace = &device->observations->file.trace;
    const char *path = secure_getenv("REEL_TRACE");
    if (!path || !*path) return REEL_OK;
    TRY(rl_trace_file_join(path, &trace->process, &trace->began));
    device->tracing = trace->active = true;
    return REEL_OK;
}

reel_status rl_traces_close(struct device *device) {
    struct file_trace *file = &device->observations->file;
    write_out(file);
    if (file->trace.active) rl_trace_file_leave();
    free_trace(&file->trace);
    free_trace(&device->observations->trace);
    return rl_report(&file->failure);
}

/* ---- Events ---- */

/* The end always has room, so a host that runs out of memory loses only the events from then on. */
static bool make_room_for_event(struct trace *trace) {
    size_t used = trace->events.bytes.count;
    return used < MAX_TRACE_BYTES && RESERVE(trace->events.bytes, used + EVENT_BYTES + END_BYTES) == REEL_OK;
}

void rl_traces_add(struct stream_observations *observations, const struct sample *sample, bool aside) {
    struct device *device = observations->stream->object.device;
    struct trace *trace = &device->observations->trace;
    struct file_trace *file = &device->observations->file;
    if (trace->active && make_room_for_event(trace))
        add_event(trace, observations, sample, aside);
    else if (trace->active)
        trace->dropped++;
    if (!file->trace.active) return;
    add_event(&file->trace, observations, sample, aside);
    if (file->trace.events.bytes.count >= FILE_BUFFER_BYTES) write_out(file);
    file->deferred.run = write_deferred;
    rl_defer(device, &file->deferred);
}

uint32_t rl_launch_stamp(struct device *device, const char *kind, const char *label) {
    struct names *names = &device->observations->names;
    struct name *name;
    /* The kind's own name comes first, so that it is there once there is no room for more labels. */
    if (rl_name_intern(names, kind, kind, &name) != REEL_OK) return 0;
    uint32_t unlabelled = name->stamp;
    return label && rl_name_intern(names, kind, label, &name) == REEL_OK ? name->stamp : unlabelled;
}

/* ---- To memory ---- */

static UNLOCKS reel_status begin(struct device *device) {
    struct trace *trace = &device->observations->trace;
    if (!trace->active) TRY(rl_device_drain(device));
    if (trace->active) return FAIL(REEL_INVALID, "a trace has begun already; end it with reel_trace_end");
    struct text events = {0};
    TRY(RESERVE(events.bytes, sizeof TRACE_HEAD + END_BYTES));
    rl_text_print(&events, TRACE_HEAD);
    *trace = (struct trace){.active = true, .events = events, .began = rl_now_ns(), .process = 1};
    device->tracing = true;
    return REEL_OK;
}

reel_status reel_trace_begin(reel_device device) {
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? begin(self) : call.status);
}

static UNLOCKS reel_status end(struct device *device, char **out_text) {
    struct trace *trace = &device->observations->trace;
    TRY(NOT_NULL(out_text));
    if (trace->active) TRY(rl_device_drain(device));
    if (!trace->active) return FAIL(REEL_INVALID, "no trace has begun; begin one with reel_trace_begin");
    rl_text_print(&trace->events, "\n],\"otherData\":{\"dropped_events\":%" PRIu64 "}}\n", trace->dropped);
    reel_status status = rl_text_finish(&trace->events, out_text);
    free_trace(trace);
    device->tracing = device->observations->file.trace.active;
    return status;
}

reel_status reel_trace_end(reel_device device, char **out_text) {
    CLEAR(out_text);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? end(self, out_text) : call.status);
}
