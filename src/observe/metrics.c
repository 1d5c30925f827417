/* The counters and spans of devices in the Prometheus text format. */
#include "base/callback.h"
#include "observe/state.h"

#include <inttypes.h>

struct family {
    const char *metric, *type;
    size_t field; /* of a uint64_t in struct counters or in struct name */
    const char *help;
};

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "all counters are read alike");

#define COUNTER(field) offsetof(struct counters, field)
#define SPAN(field) offsetof(struct name, field)

static const struct family totals[] = {
    {"eager_ops_total", "counter", COUNTER(eager_ops), "Ops queued one by one, outside a graph."},
    {"graph_launches_total", "counter", COUNTER(launches), "Launches of graphs, those of steps included."},
    {"graph_builds_total", "counter", COUNTER(builds), "Graphs planned and built, those of steps included."},
    {"graph_patches_total", "counter", COUNTER(patches), "Nodes changed in place."},
    {"graph_rebuilds_total", "counter", COUNTER(rebuilds), "Changes that took a new build."},
    {"tuned_launches_total", "counter", COUNTER(tuned_launches), "Launches that ran a rewritten plan."},
    {"tuning_saved_nodes_total", "counter", COUNTER(saved_nodes), "Nodes that fusing and merging spared those."},
    {"step_hits_total", "counter", COUNTER(step_hits), "Steps that reused a kept graph."},
    {"step_misses_total", "counter", COUNTER(step_misses), "Steps that found no kept graph to reuse."},
    {"step_evictions_total", "counter", COUNTER(step_evictions), "Kept graphs that were thrown away."},
    {"memory_used_bytes", "gauge", COUNTER(memory_used), "Memory that buffers and graphs hold."},
    {"memory_peak_bytes", "gauge", COUNTER(memory_peak), "The most memory that was in use at once."},
    {"live_objects", "gauge", COUNTER(live_objects), "Objects that have not been freed."},
    {"tuning_saved_seconds_total", "counter", COUNTER(saved_ns),
     "Device time that those saved, going by their trials."},
};

static const struct family of_spans[] = {
    {"span_seconds", "summary", SPAN(total), "Device time inside a span."},
    {"span_last_seconds", "gauge", SPAN(last), "A span's latest sample."},
    {"span_min_seconds", "gauge", SPAN(min), "A span's shortest sample."},
    {"span_max_seconds", "gauge", SPAN(max), "A span's longest sample."},
    {"span_dropped_total", "counter", SPAN(dropped), "Samples of a span that were lost."},
};

/* The format wants all the series of a family together, so each family gathers those of every device. */
struct exposition {
    struct text totals[COUNT_OF(totals)], of_spans[COUNT_OF(of_spans)];
    ARRAY(char *) labels; /* of the devices so far */
};

/* Either label may be NULL. */
struct series_labels {
    const char *device, *span;
};

static void add_label(struct text *text, bool is_first, const char *name, const char *value) {
    if (!value) return;
    rl_text_print(text, "%c%s=\"", is_first ? '{' : ',', name);
    rl_text_escape(text, SYNTAX_PROMETHEUS, value);
    rl_text_print(text, "\"");
}

static void add_sample(struct text *text, const char *metric, struct series_labels labels, const void *field) {
    bool is_time = strstr(metric, "_seconds") && !strstr(metric, "_count");
    uint64_t value;
    memcpy(&value, field, sizeof value);
    rl_text_print(text, "reel_%s", metric);
    add_label(text, true, "device", labels.device);
    add_label(text, !labels.device, "span", labels.span);
    if (labels.device || labels.span) rl_text_print(text, "}");
    if (is_time)
        rl_text_print(text, " %s\n", rl_decimal(value, 9).text);
    else
        rl_text_print(text, " %" PRIu64 "\n", value);
}

static void add_heading(struct text *text, const struct family *family) {
    if (text->bytes.count) return;
    rl_text_print(text, "# HELP reel_%s %s\n# TYPE reel_%s %s\n", family->metric, family->help, family->metric,
                  family->type);
}

static void add_spans(struct text *text, const struct names *names, const char *label, const char *metric,
                      size_t field) {
    for (size_t i = 0; i < names->all.count; i++) {
        const struct name *name = names->all.items[i];
        if (!name->launch_kind)
            add_sample(text, metric, (struct series_labels){label, name->text}, (const char *)name + field);
    }
}

static UNLOCKS void add_device(struct exposition *exposition, struct device *device, const char *label) {
    const struct names *names = &device->observations->names;
    rl_samples_poll(device);
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        add_heading(&exposition->totals[i], &totals[i]);
        add_sample(&exposition->totals[i], totals[i].metric, (struct series_labels){label, NULL},
                   (const char *)&device->counters + totals[i].field);
    }
    for (size_t i = 0; names->spans && i < COUNT_OF(of_spans); i++) {
        struct text *text = &exposition->of_spans[i];
        bool is_summary = of_spans[i].field == SPAN(total);
        add_heading(text, &of_spans[i]);
        add_spans(text, names, label, is_summary ? "span_seconds_sum" : of_spans[i].metric, of_spans[i].field);
        if (is_summary) add_spans(text, names, label, "span_seconds_count", SPAN(count));
    }
}

static void move_texts(struct text *to, struct text *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (from[i].bytes.count) rl_text_add(to, from[i].bytes.items, from[i].bytes.count);
        to->failed |= from[i].failed;
        free(from[i].bytes.items);
    }
}

/* Frees the exposition, also if `status` is a failure. */
static reel_status finish(struct exposition *exposition, reel_status status, char **out_text) {
    struct text text = {0};
    move_texts(&text, exposition->totals, COUNT_OF(totals));
    move_texts(&text, exposition->of_spans, COUNT_OF(of_spans));
    for (size_t i = 0; i < exposition->labels.count; i++) free(exposition->labels.items[i]);
    free(exposition->labels.items);
    if (status == REEL_OK) return rl_text_finish(&text, out_text);
    free(text.bytes.items);
    return status;
}

static UNLOCKS reel_status metrics(struct device *device, char **out_text) {
    struct exposition exposition = {0};
    TRY(NOT_NULL(out_text));
    add_device(&exposition, device, NULL);
    return finish(&exposition, REEL_OK, out_text);
}

reel_status reel_device_metrics(reel_device device, char **out_text) {
    CLEAR(out_text);
    struct call call;
    struct device *self = rl_enter(&call, __func__, device.id, KIND_DEVICE);
    return rl_leave(&call, self ? metrics(self, out_text) : call.status);
}

/* ---- With the devices' labels ---- */

static UNLOCKS reel_status add_labelled(struct exposition *exposition, struct device *device) {
    const char *given = device->object.resource.label;
    size_t place = exposition->labels.count;
    struct text label = {0};
    TRY(PUSH(exposition->labels, NULL));
    if (given)
        rl_text_print(&label, "%s", given);
    else
        rl_text_print(&label, "%zu", place);
    char **labels = exposition->labels.items;
    TRY(rl_text_finish(&label, &labels[place]));
    for (size_t i = 0; i < place; i++)
        if (!strcmp(labels[i], labels[place]))
            return FAIL(REEL_INVALID,
                        "devices[%zu] and devices[%zu] both have the label \"%.64s\"; give each its own with "
                        "reel_set_label",
                        i, place, labels[i]);
    add_device(exposition, device, labels[place]);
    return REEL_OK;
}

/* One device is locked at a time. */
static WITHOUT_LOCK reel_status add_all(struct exposition *exposition, const reel_device *devices, size_t count,
                                        char **out_text) {
    TRY(rl_check_not_barred());
    TRY(NOT_NULL(devices));
    TRY(NOT_NULL(out_text));
    if (!count) return FAIL(REEL_INVALID, "count is 0, but at least one device is needed");
    for (size_t i = 0; i < count; i++) {
        struct call call;
        struct device *self = rl_enter(&call, "reel_labelled_metrics", devices[i].id, KIND_DEVICE);
        TRY(rl_leave(&call, self ? add_labelled(exposition, self) : call.status));
    }
    return REEL_OK;
}

reel_status reel_labelled_metrics(const reel_device *devices, size_t count, char **out_text) {
    struct exposition exposition = {0};
    CLEAR(out_text);
    return rl_publish(__func__, finish(&exposition, add_all(&exposition, devices, count, out_text), out_text));
}
