/* Draws a graph as its next launch would run. */
#include "observe/state.h"
#include "plan/dot.h"
#include "runtime/graph/change.h"

static const char *span_name(const void *names, uint32_t stamp) {
    const struct name *name = rl_name_of(names, stamp);
    return name ? name->text : NULL;
}

static uintptr_t base(struct resource *owner) {
    const struct buffer *buffer = rl_buffer_of(owner);
    return buffer ? (uintptr_t)buffer->address : (uintptr_t)owner;
}

static UNLOCKS reel_status draw_ops(const struct graph *graph, const struct recording *copy, char **out_text) {
    struct device *device = graph->object.device;
    struct planning planning = rl_planning(device, graph->replay.options.plan);
    struct schedule schedule;
    reel_status status = UNLOCKED(device, rl_schedule(copy->ops.items, copy->ops.count, &planning, &schedule));
    struct picture picture = {.title = graph->object.resource.label,
                              .ops = copy->ops.items,
                              .plan = &schedule.plan,
                              .early_start = device->backend->traits.early_start,
                              .span_name = span_name,
                              .context = &device->observations->names,
                              .base = base};
    if (status == REEL_OK) status = rl_dot(&picture, out_text);
    rl_schedule_free(&schedule);
    return status;
}

/* The replay may lack the latest changes, or be in another thread's hands, so a copy of the ops is planned again. */
static UNLOCKS reel_status draw(struct graph *graph, char **out_text) {
    struct recording copy = {.holds = true};
    TRY(NOT_NULL(out_text));
    TRY(rl_graph_check_bindings(graph));
    reel_status status = rl_recording_append(&copy, graph->recording.ops.items, graph->recording.ops.count);
    if (status == REEL_OK) status = draw_ops(graph, &copy, out_text);
    rl_recording_free(&copy);
    return status;
}

reel_status reel_graph_dot(reel_graph graph, char **out_text) {
    CLEAR(out_text);
    struct call call;
    struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
    return rl_leave(&call, self ? draw(self, out_text) : call.status);
}
