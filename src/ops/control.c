/* Branches and loops on the device: an op, and behind it the ops of its bodies. */
#include "base/limits.h"
#include "ops/draft.h"
#include "runtime/graph/change.h"
#include "runtime/graph/step.h"

enum { MAX_CASES = 1024 };

struct conditional_body {
    reel_graph handle;
    struct case_op values;
};

struct conditional {
    enum op_kind kind;
    const char *call;
    reel_buffer selector;
    uint64_t max_rounds;
    struct conditional_body *bodies;
    size_t body_count;
};

static reel_status check_body(const struct graph *graph) {
    const struct op *ops = graph->recording.ops.items;
    for (size_t i = 0; i < graph->recording.ops.count; i++)
        if (ops[i].kind == OP_CALL || ops[i].kind == OP_NATIVE || ops[i].stamp)
            return FAIL(REEL_INVALID, "a body holds no host call, native op or span, but op %zu of %s is from %s",
                        i + 1, rl_title(&graph->object).text, ops[i].call);
    if (rl_nesting(ops, graph->recording.ops.count) < MAX_NESTING) return REEL_OK;
    return FAIL(REEL_INVALID, "conditionals may nest %d deep, and those of %s already do", MAX_NESTING,
                rl_title(&graph->object).text);
}

static reel_status add_graph(struct recording *list, const struct conditional *conditional, struct graph *graph,
                             struct case_op values) {
    TRY(rl_graph_check_bindings(graph));
    TRY(check_body(graph));
    size_t count = graph->recording.ops.count;
    struct op head = {.kind = OP_CASE,
                      .inner = (uint32_t)count,
                      .bytes = &values,
                      .byte_count = sizeof values,
                      .call = conditional->call};
    if (count && conditional->kind == OP_SWITCH) TRY(rl_recording_append(list, &head, 1));
    return rl_recording_append(list, graph->recording.ops.items, count);
}

static reel_status add_body(struct recording *list, struct device *device, const struct conditional *conditional,
                            const struct conditional_body *body) {
    struct graph *graph;
    if (!body->handle.id) return REEL_OK;
    TRY(FIND(device, body->handle, KIND_GRAPH, "a body", graph));
    return add_graph(list, conditional, graph, body->values);
}

static reel_status add_head(struct recording *list, struct device *device, const struct conditional *conditional) {
    struct slice selector;
    struct draft draft;
    bool loops = conditional->kind == OP_WHILE;
    TRY(rl_find_slice(device, conditional->selector, "the selector", &selector));
    TRY(rl_slice_fit(&selector, sizeof(uint32_t), "the selector"));
    void *bytes = rl_draft_begin(&draft, conditional->kind, conditional->call,
                                 loops ? sizeof(struct while_op) : sizeof(struct switch_op));
    if (loops) ((struct while_op *)bytes)->max_rounds = conditional->max_rounds;
    rl_draft_access(&draft, selector, RANGE_READ, 0)->alignment = sizeof(uint32_t);
    TRY(rl_op_check_ranges(&draft.op));
    return rl_recording_append(list, &draft.op, 1);
}

static UNLOCKS reel_status submit(struct stream *stream, const struct conditional *conditional) {
    struct device *device = stream->object.device;
    struct recording list = {.holds = true};
    reel_status status = add_head(&list, device, conditional);
    for (size_t i = 0; i < conditional->body_count && status == REEL_OK; i++)
        status = add_body(&list, device, conditional, &conditional->bodies[i]);
    if (status == REEL_OK && list.ops.count > 1) {
        list.ops.items[0].inner = (uint32_t)list.ops.count - 1;
        status = rl_submit_conditional(stream, &list);
    }
    rl_recording_free(&list);
    return status;
}

reel_status reel_if(reel_stream stream, reel_buffer selector, reel_graph then, reel_graph otherwise) {
    struct conditional_body bodies[] = {{then, {1, UINT32_MAX}}, {otherwise, {0, 0}}};
    struct conditional conditional = {OP_SWITCH, __func__, selector, 0, bodies, 2};
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? submit(self, &conditional) : call.status);
}

reel_status reel_while(reel_stream stream, reel_buffer selector, reel_graph body, uint64_t max_rounds) {
    struct conditional conditional = {
        OP_WHILE, __func__, selector, max_rounds, &(struct conditional_body){.handle = body}, 1};
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? submit(self, &conditional) : call.status);
}

static UNLOCKS reel_status submit_switch(struct stream *stream, reel_buffer selector, const reel_graph *cases,
                                         size_t count) {
    struct conditional conditional = {OP_SWITCH, "reel_switch", selector, 0, NULL, count};
    if (count) TRY(NOT_NULL(cases));
    if (count > MAX_CASES) return FAIL(REEL_INVALID, "a switch may have %d cases, but this has %zu", MAX_CASES, count);
    TRY(NEW(conditional.bodies, count));
    for (uint32_t i = 0; i < count; i++) conditional.bodies[i] = (struct conditional_body){cases[i], {i, i}};
    reel_status status = submit(stream, &conditional);
    free(conditional.bodies);
    return status;
}

reel_status reel_switch(reel_stream stream, reel_buffer selector, const reel_graph *cases, size_t count) {
    struct call call;
    struct stream *self = rl_enter_op(&call, __func__, stream);
    return rl_leave(&call, self ? submit_switch(self, selector, cases, count) : call.status);
}
