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

/* The replay may be behind, or in another thread's hands, so the ops are planned again. The planner is a pure function.
 */
static reel_status draw(struct graph *graph, char **out_text) {
    const struct device *device = graph->object.device;
    const struct op *ops = graph->recording.ops.items;
    struct conflicts conflicts;
    struct plan plan;
    TRY(NOT_NULL(out_text));
    TRY(rl_graph_check_bindings(graph));
    TRY(rl_conflicts_find(ops, graph->recording.ops.count, &conflicts));
    struct policy policy =
        rl_default_policy(&device->backend->traits, graph->replay.options.plan | device->plan_switches);
    reel_status status = rl_plan(ops, &conflicts, &device->backend->traits, &policy, &plan);
    rl_conflicts_free(&conflicts);
    TRY(status);
    struct picture picture = {.title = graph->object.resource.label,
                              .ops = ops,
                              .plan = &plan,
                              .early_start = device->backend->traits.early_start,
                              .span_name = span_name,
                              .context = &device->observations->names,
                              .base = base};
    status = rl_dot(&picture, out_text);
    rl_plan_free(&plan);
    return status;
}

reel_status reel_graph_dot(reel_graph graph, char **out_text) {
    CLEAR(out_text);
    struct call call;
    struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
    return rl_leave(&call, self ? draw(self, out_text) : call.status);
}
