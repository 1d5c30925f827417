/* The table of public calls. Each takes its arguments from a trial, which counts them and spoils one. */
#include "calls.h"

struct trial {
    const struct objects *objects;
    struct spoiler spoiler;
    int target, seen;
    bool spoiled;
    uint64_t out[64];
    size_t out_size;
};

static bool spoils(struct trial *trial, unsigned roles) {
    bool hit = roles & trial->spoiler.role && trial->seen++ == trial->target;
    trial->spoiled |= hit;
    return hit;
}

static uint64_t id_for(struct trial *trial, enum kind kind, unsigned roles) {
    bool replaced = spoils(trial, HANDLE | roles) && trial->spoiler.replacements;
    return (replaced ? trial->spoiler.replacements : trial->objects)->ids[kind];
}

static reel_buffer slice_for(struct trial *trial, size_t offset, size_t size, unsigned roles) {
    bool before = trial->spoiled;
    reel_buffer buffer = {id_for(trial, BUFFER, TYPED | NEEDED | SLICE | roles), offset, size};
    if (trial->spoiled == before) return buffer;
    return (reel_buffer){buffer.id, offset + trial->spoiler.more_offset, buffer.size + trial->spoiler.more_size};
}

static void *out_for(struct trial *trial, size_t size, unsigned roles) {
    if (spoils(trial, roles)) return NULL;
    trial->out_size = size;
    return memset(trial->out, 0xAA, size);
}

static reel_status do_nothing(reel_stream stream, void *user) {
    (void)stream, (void)user;
    return REEL_OK;
}

static reel_status queue_nothing(void *native_stream, void *const *addresses, void *user) {
    (void)native_stream, (void)addresses, (void)user;
    return REEL_OK;
}

static const reel_gemm_layout product = {.m = 1, .n = 1, .k = 1, .type = REEL_F32};
static const reel_fft_layout transform = {.kind = REEL_FFT_FORWARD, .type = REEL_F32, .size = {2}};
static const reel_body stages[] = {do_nothing};
static void *nowhere;
static void *const parameters[] = {&nowhere};

#define FIRST(type, kind) ((reel_##type){id_for(t, kind, TYPED | NEEDED)})
#define ALSO(type, kind) ((reel_##type){id_for(t, kind, TYPED | NEEDED | COMPANION)})
#define BODY ((reel_graph){id_for(t, GRAPH, TYPED | COMPANION)})
#define ANY(roles) id_for(t, EVENT, roles)
#define PART(index) slice_for(t, 16 * (size_t)(index), 16, COMPANION)
#define SELECTOR slice_for(t, 16, 4, COMPANION)
#define P(pointer) (spoils(t, POINTER) ? NULL : (pointer))
#define OUT(type) out_for(t, sizeof(type), POINTER)
#define MAYBE_OUT(type) out_for(t, sizeof(type), 0)
#define D FIRST(device, DEVICE)
#define S FIRST(stream, STREAM)
#define ACCESS(list) (spoils(t, POINTER) ? NULL : (reel_arg[]){list}), 1

// clang-format off
#define CALLS(X) \
    X(reel_retain, ANY(NEEDED)) \
    X(reel_release, ANY(0)) \
    X(reel_set_label, ANY(NEEDED), P("label")) \
    X(reel_device_close, D) \
    X(reel_device_sync, D) \
    X(reel_device_get_info, D, OUT(reel_device_info)) \
    X(reel_stream_create, D, NULL, OUT(reel_stream)) \
    X(reel_stream_sync, S) \
    X(reel_stream_record, S, ALSO(event, EVENT)) \
    X(reel_stream_wait, S, ALSO(event, EVENT)) \
    X(reel_event_create, D, 0, OUT(reel_event)) \
    X(reel_event_sync, FIRST(event, EVENT)) \
    X(reel_event_poll, FIRST(event, EVENT), 0) \
    X(reel_event_elapsed, FIRST(event, EVENT), ALSO(event, EVENT), OUT(double)) \
    X(reel_buffer_create, D, 4, 0, OUT(reel_buffer)) \
    X(reel_buffer_scratch, S, 4, OUT(reel_buffer)) \
    X(reel_buffer_get_address, slice_for(t, 0, 16, 0), OUT(void *)) \
    X(reel_buffer_sync, slice_for(t, 0, 16, 0)) \
    X(reel_module_compile, D, P(""), NULL, OUT(reel_module)) \
    X(reel_module_load, D, P(".version"), 8, OUT(reel_module)) \
    X(reel_module_open, D, P("any.cu"), NULL, OUT(reel_module)) \
    X(reel_module_get_kernel, FIRST(module, MODULE), P("affine"), OUT(reel_kernel)) \
    X(reel_module_get_variable, FIRST(module, MODULE), P("any"), OUT(reel_buffer)) \
    X(reel_kernel_get_info, FIRST(kernel, KERNEL), OUT(reel_kernel_info)) \
    X(reel_kernel_get_shape, FIRST(kernel, KERNEL), OUT(reel_shape)) \
    X(reel_kernel_describe, FIRST(kernel, KERNEL), OUT(reel_kernel_description *)) \
    X(reel_launch, S, ALSO(kernel, KERNEL), ONE_THREAD, ACCESS(reel_out(PART(0)))) \
    X(reel_launch_raw, S, ALSO(kernel, KERNEL), reel_cover(0, 1), P(parameters)) \
    X(reel_copy, S, PART(0), PART(1)) \
    X(reel_fill, S, PART(0), reel_bytes(P("x"), 1)) \
    X(reel_upload, S, PART(0), P((void *)t->out), 16) \
    X(reel_download, S, P((void *)t->out), PART(0), 16) \
    X(reel_call, S, P(free), NULL, ACCESS(reel_in(PART(0)))) \
    X(reel_gemm, S, P(&product), 1, PART(0), PART(1), 0, PART(2)) \
    X(reel_gemm_as_cublas, S, P(&product), 1, PART(0), PART(1), 0, PART(2)) \
    X(reel_fft, S, P(&transform), PART(0), PART(1)) \
    X(reel_rng_create, D, 1, OUT(reel_rng)) \
    X(reel_rng_seek, S, ALSO(rng, RNG), 1, 0) \
    X(reel_rng_bits, S, ALSO(rng, RNG), PART(0)) \
    X(reel_rng_uniform, S, ALSO(rng, RNG), REEL_F32, PART(0)) \
    X(reel_rng_normal, S, ALSO(rng, RNG), REEL_F32, 0, 1, PART(0)) \
    X(reel_capture_begin, S, NULL) \
    X(reel_capture_end, S, MAYBE_OUT(reel_graph)) \
    X(reel_capture, S, NULL, P(do_nothing), NULL, MAYBE_OUT(reel_graph)) \
    X(reel_capture_get_state, S, OUT(reel_capture_state)) \
    X(reel_graph_launch, S, ALSO(graph, GRAPH)) \
    X(reel_graph_upload, S, ALSO(graph, GRAPH)) \
    X(reel_graph_set_grid, FIRST(graph, GRAPH), P("grid"), 1, 1, 1) \
    X(reel_graph_set, FIRST(graph, GRAPH), P("value"), reel_bytes(P("four"), 4)) \
    X(reel_graph_bind, FIRST(graph, GRAPH), PART(0), PART(1)) \
    X(reel_graph_get_tuning, FIRST(graph, GRAPH), OUT(reel_tuning)) \
    X(reel_graph_get_info, FIRST(graph, GRAPH), OUT(reel_graph_info)) \
    X(reel_graph_dot, FIRST(graph, GRAPH), OUT(char *)) \
    X(reel_graph_explain, FIRST(graph, GRAPH), OUT(char *)) \
    X(reel_graph_profile, S, ALSO(graph, GRAPH), OUT(char *)) \
    X(reel_span_begin, S, P("span")) \
    X(reel_span_end, S) \
    X(reel_span_get_stats, D, P("span"), OUT(reel_span_stats)) \
    X(reel_span_set_sink, D, NULL, NULL) \
    X(reel_device_metrics, D, OUT(char *)) \
    X(reel_labelled_metrics, P(((reel_device[]){D})), 1, OUT(char *)) \
    X(reel_trace_begin, D) \
    X(reel_trace_end, D, OUT(char *)) \
    X(reel_step_begin, S) \
    X(reel_step_end, S) \
    X(reel_if, S, SELECTOR, BODY, BODY) \
    X(reel_while, S, SELECTOR, BODY, 1) \
    X(reel_switch, S, SELECTOR, P(((reel_graph[]){BODY})), 1) \
    X(reel_pipeline_create, D, P(stages), 1, 1, OUT(reel_pipeline)) \
    X(reel_pipeline_push, FIRST(pipeline, PIPELINE), NULL, 0) \
    X(reel_pipeline_pop, FIRST(pipeline, PIPELINE), 0, MAYBE_OUT(void *)) \
    X(reel_native, S, P(queue_nothing), NULL, ACCESS(reel_in(PART(0)))) \
    X(reel_native_pure, S, P(queue_nothing), NULL, ACCESS(reel_in(PART(0)))) \
    X(reel_graph_import, D, NULL, NULL, OUT(reel_graph)) \
    X(reel_graph_update, FIRST(graph, GRAPH), NULL) \
    X(reel_get_native, ANY(NEEDED), OUT(void *)) \
    X(reel_graph_get_native, FIRST(graph, GRAPH), OUT(void *), NULL) \
    X(reel_device_make_current, D) \
    X(reel_stream_wrap, D, NULL, OUT(reel_stream)) \
    X(reel_event_wrap, D, NULL, OUT(reel_event)) \
    X(reel_kernel_wrap, D, NULL, OUT(reel_kernel)) \
    X(reel_buffer_wrap, D, NULL, 4, NULL, NULL, OUT(reel_buffer))
// clang-format on

#define DEFINE(function, ...)                                                                                          \
    static reel_status try_##function(struct trial *t) {                                                               \
        return function(__VA_ARGS__);                                                                                  \
    }
CALLS(DEFINE)

#define LIST(function, ...) {#function, try_##function},
static const struct call {
    const char *name;
    reel_status (*make)(struct trial *trial);
} calls[] = {CALLS(LIST)};

struct objects create_objects(struct fixture fixture) {
    struct fixture f = beside(fixture);
    reel_module module = basic_module(f);
    reel_buffer buffer = fixture_buffer(f, NULL, OBJECT_BYTES);
    reel_rng rng;
    reel_pipeline pipeline;
    CHECK_OK(reel_rng_create(f.device, 1, &rng));
    CHECK_OK(reel_pipeline_create(f.device, stages, 1, 1, &pipeline));
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(f.stream, reel_slice(buffer, 0, 16), reel_named("value", reel_u32(1))));
    CHECK_OK(REEL_LAUNCH(f.stream, fixture_kernel(module, "store_places"), reel_named_grid("grid", ONE_THREAD),
                         reel_out(reel_slice(buffer, 0, 16))));
    reel_graph graph = end_capture(f);
    return (struct objects){{f.device.id, f.stream.id, new_event(f, REEL_EVENT_TIMED).id, module.id,
                             fixture_kernel(module, "store_places").id, graph.id, rng.id, pipeline.id, buffer.id},
                            f.is_gpu};
}

bool is_in_the_table(const char *function) {
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(calls[i].name, function) == 0) return true;
    return false;
}

static void check_failure(const struct call *call, struct trial trial, reel_status wanted, const char *words) {
    static const uint64_t zeros[COUNT_OF(trial.out)];
    reel_status status = call->make(&trial);
    size_t length = strlen(call->name);
    bool is_for_gpus = !trial.objects->is_gpu && status == REEL_UNSUPPORTED && strstr(reel_error(), "no CUDA objects");
    CHECK_THAT(is_for_gpus || (status == wanted && strstr(reel_error(), words)),
               "%s with argument %d spoiled gave %s, not %s and \"%s\"; the last error is: %s", call->name,
               trial.target, reel_status_name(status), reel_status_name(wanted), words, reel_error());
    CHECK_THAT(strncmp(reel_error(), call->name, length) == 0 && reel_error()[length] == ':', "%s said: %s", call->name,
               reel_error());
    CHECK_THAT(memcmp(trial.out, zeros, trial.out_size) == 0, "%s did not zero its output", call->name);
}

/* With zero handles the call does nothing. */
static int count_arguments(const struct call *call, enum role role) {
    struct trial trial = {&(struct objects){{0}, false}, {.role = role}, .target = INT32_MAX};
    (void)call->make(&trial);
    return trial.seen;
}

void check_spoiled_calls_fail(const struct objects *objects, struct spoiler spoiler, reel_status status,
                              const char *words) {
    int trials = 0;
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
        for (int target = count_arguments(call, spoiler.role) - 1; target >= 0; target--, trials++)
            check_failure(call, (struct trial){objects, spoiler, .target = target}, status, words);
    CHECK(trials > 20);
}

void check_every_call_fails(const struct objects *objects, reel_status status, const char *words) {
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
        check_failure(call, (struct trial){.objects = objects}, status, words);
}
