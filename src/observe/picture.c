/* Draws or explains a graph as its next launch would run. */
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

typedef reel_status (*plan_printer)(const struct graph *graph, const struct op *ops, const struct schedule *schedule,
                                    const struct tuning_report *tuning, char **out_text);

static reel_status draw(const struct graph *graph, const struct op *ops, const struct schedule *schedule,
                        const struct tuning_report *tuning, char **out_text) {
    struct device *device = graph->object.device;
    struct picture picture = {.title = graph->object.resource.label,
                              .ops = ops,
                              .plan = &schedule->plan,
                              .early_start = device->backend->traits.early_start,
                              .span_name = span_name,
                              .context = &device->observations->names,
                              .base = base,
                              .tuning = tuning};
    return graph->imported ? device->backend->native->graph_draw(graph->imported, picture, out_text)
                           : rl_dot(&picture, out_text);
}

static struct obstacle why_barrier(const struct op *op, const struct schedule *schedule) {
    if (op->kind != OP_KERNEL) return (struct obstacle){"it declares no accesses", "declare what it reads and writes"};
    if (schedule->planning.finder.find) return (struct obstacle){0};
    return (struct obstacle){"it is a raw launch", "use reel_launch with reel_auto, or capture with REEL_PLAN_INFER"};
}

static void explain_ops(const struct graph *graph, const struct op *traced, const struct schedule *schedule,
                        struct explanation *explanation) {
    const struct native_calls *native = graph->object.device->backend->native;
    if (!graph->imported) rl_explain_plan(explanation, &schedule->plan, NULL);
    for (size_t i = 0; i < schedule->plan.count; i++) {
        const struct op *op = &traced[i];
        if (op->kind == OP_NATIVE) native->graph_explain(((struct native_op *)op->bytes)->graph, explanation);
        if (!graph->imported) rl_explain_op(explanation, op, &schedule->plan, i, why_barrier(op, schedule));
    }
}

static UNLOCKS reel_status explain(const struct graph *graph, const struct op *ops, const struct schedule *schedule,
                                   const struct tuning_report *tuning, char **out_text) {
    struct explanation explanation = {0};
    struct traced_ops traced;
    struct text text = {0};
    reel_status status =
        UNLOCKED(graph->object.device, rl_trace_ops(ops, schedule->plan.count, &schedule->planning.finder, &traced));
    if (status == REEL_OK) explain_ops(graph, traced.ops, schedule, &explanation);
    if (status == REEL_OK) rl_explanation_print(&explanation, "", &text);
    rl_print_tuning(tuning, "", &text);
    rl_explanation_free(&explanation);
    rl_traced_ops_free(&traced);
    if (status == REEL_OK) return rl_text_finish(&text, out_text);
    free(text.bytes.items);
    return status;
}

/* The replay may lack the latest changes, or be in another thread's hands, so a copy of the ops is planned again. */
static UNLOCKS reel_status print(struct graph *graph, plan_printer printer, char **out_text) {
    struct device *device = graph->object.device;
    struct planning planning = rl_planning(device, graph->replay.options.plan);
    struct recording copy = {.holds = true};
    struct schedule schedule = {0};
    struct tuning_report tuning = {0};
    TRY(NOT_NULL(out_text));
    TRY(rl_graph_check_bindings(graph));
    reel_status status = rl_recording_append(&copy, graph->recording.ops.items, graph->recording.ops.count);
    if (status == REEL_OK) status = UNLOCKED(device, rl_schedule(copy.ops.items, copy.ops.count, &planning, &schedule));
    if (status == REEL_OK) status = rl_replay_report(&graph->replay, true, &tuning);
    if (status == REEL_OK) status = printer(graph, copy.ops.items, &schedule, &tuning, out_text);
    free(tuning.outcomes.items);
    rl_schedule_free(&schedule);
    rl_recording_free(&copy);
    return status;
}

reel_status reel_graph_explain(reel_graph graph, char **out_text) {
    CLEAR(out_text);
    struct call call;
    struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
    return rl_leave(&call, self ? print(self, explain, out_text) : call.status);
}

reel_status reel_graph_dot(reel_graph graph, char **out_text) {
    CLEAR(out_text);
    struct call call;
    struct graph *self = rl_enter(&call, __func__, graph.id, KIND_GRAPH);
    return rl_leave(&call, self ? print(self, draw, out_text) : call.status);
}
