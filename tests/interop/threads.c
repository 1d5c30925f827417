/* Other threads' CUDA code: waits for the whole device, and contexts of its own. */
#include "ambush.h"
#include "peer.h"

enum { SIDE = 16, COUNT = SIDE * SIDE };

struct algebra {
    reel_buffer ones, product, spectrum;
};

static struct algebra algebra_create(reel_device device) {
    struct algebra algebra;
    CHECK_OK(reel_buffer_create(device, COUNT * sizeof(float), 0, &algebra.ones));
    CHECK_OK(reel_buffer_create(device, COUNT * sizeof(float), 0, &algebra.product));
    CHECK_OK(reel_buffer_create(device, (COUNT / 2 + 1) * sizeof(float[2]), 0, &algebra.spectrum));
    return algebra;
}

/* The first bin is the sum of the product, which is SIDE * COUNT times `scale`. */
static reel_status queue_algebra(reel_stream stream, const struct algebra *algebra, double scale) {
    reel_gemm_layout gemm = {.m = SIDE, .n = SIDE, .k = SIDE, .type = REEL_F32};
    reel_fft_layout fft = {.kind = REEL_FFT_R2C, .type = REEL_F32, .size = {COUNT}};
    CHECK_OK(reel_fill(stream, algebra->ones, reel_f32(1)));
    CHECK_OK(reel_gemm(stream, &gemm, scale, algebra->ones, algebra->ones, 0, algebra->product));
    return reel_fft(stream, &fft, algebra->spectrum, algebra->product);
}

static float first_bin(reel_stream stream, const struct algebra *algebra) {
    float bin;
    CHECK_OK(reel_download(stream, &bin, reel_slice(algebra->spectrum, 0, sizeof bin), sizeof bin));
    return bin;
}

static void *wait_for_device(void *context) {
    CHECK_DRIVER(cuCtxSetCurrent(context));
    (void)driver.cuCtxSynchronize(); /* fails when it meets a capture */
    return NULL;
}

static void wait_on_another_thread(void *context) {
    run_on_thread(wait_for_device, context);
}

TEST(a_wait_in_the_middle_of_a_capture_harms_neither_side) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    reel_graph graph;
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_OK(append(&peer, peer.stream, 1));
    CHECK_OK(native_append(&peer, peer.stream, 2));
    wait_on_another_thread(peer.context);
    CHECK_DRIVER(cuCtxSynchronize());
    CHECK_OK(append(&peer, peer.stream, 3));
    CHECK_OK(reel_capture_end(peer.stream, &graph));
    CHECK_OK(reel_graph_launch(peer.stream, graph));
    CHECK_EQUAL(take_number(&peer), 123);
    peer_close(&peer);
}

TEST(graphs_with_gemm_and_fft_are_built_while_another_thread_keeps_waiting) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    struct algebra algebra = algebra_create(peer.device);
    for (unsigned round = 1; round < 3 * 3 * 3 * 3; round++) {
        reel_graph graph;
        CHECK_OK(reel_capture_begin(peer.stream, NULL));
        CHECK_OK(queue_algebra(peer.stream, &algebra, round));
        ambush_begin(round, wait_on_another_thread, peer.context);
        CHECK_OK(reel_capture_end(peer.stream, &graph));
        CHECK(ambush_end() > 0 || round % 9 == 0); /* those spare the first two captures, and need no more */
        CHECK_OK(reel_graph_launch(peer.stream, graph));
        CHECK_EQUAL(first_bin(peer.stream, &algebra), round * SIDE * COUNT);
        CHECK_OK(reel_release(graph.id));
    }
    peer_close(&peer);
}

static reel_status append_and_be_hit(void *native_stream, void *const *addresses, void *user) {
    const struct peer *peer = user;
    (void)addresses;
    raw_append(peer, native_stream, 1);
    wait_on_another_thread(peer->context);
    return REEL_OK;
}

TEST(lost_native_work_was_broken_from_outside) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    reel_graph graph;
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_FAILS(reel_native(peer.stream, append_and_be_hit, &peer, NULL, 0), REEL_CAPTURE_FAILED, "outside");
    CHECK_FAILS(reel_capture_end(peer.stream, &graph), REEL_CAPTURE_FAILED, "outside");
    CHECK_EQUAL(take_number(&peer), 0);
    peer_close(&peer);
}

TEST(lost_raw_work_was_broken_from_outside) {
    struct peer peer = peer_open(STREAM_SHARED);
    reel_graph graph;
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    append_and_be_hit(peer.raw, NULL, &peer);
    CHECK_FAILS(append(&peer, peer.stream, 2), REEL_CAPTURE_FAILED, "outside");
    CHECK_FAILS(reel_capture_end(peer.stream, &graph), REEL_CAPTURE_FAILED, "outside");
    CHECK_EQUAL(take_number(&peer), 0);
    peer_close(&peer);
}

/* What three threads make, use and release in turn, each with `context` current. */
struct handover {
    CUcontext context;
    struct peer peer; /* with a device of the handover's own */
    struct algebra algebra;
    reel_stream shared, wrapped;
    reel_event event, wrapped_event;
    reel_kernel wrapped_kernel;
    reel_buffer pinned, wrapped_buffer;
    reel_rng rng;
    reel_graph graph;
};

#define CHECK_KEPT(call)                                                                                               \
    do {                                                                                                               \
        CHECK_OK(call);                                                                                                \
        CHECK_THAT(current_context() == handover->context, "%s changed the thread's context", #call);                  \
    } while (0)

static void *make_objects(void *user) {
    struct handover *handover = user;
    struct peer *peer = &handover->peer;
    int gpus;
    CHECK_DRIVER(cuCtxSetCurrent(handover->context));
    CHECK_KEPT(reel_gpu_count(&gpus));
    CHECK_KEPT(reel_device_open(&(reel_device_options){.spec = "cuda:0"}, &peer->device));
    CHECK_KEPT(reel_stream_create(peer->device, NULL, &peer->stream));
    CHECK_KEPT(reel_stream_create(peer->device, &(reel_stream_options){.shared = true}, &handover->shared));
    CHECK_KEPT(reel_event_create(peer->device, REEL_EVENT_TIMED, &handover->event));
    CHECK_KEPT(reel_buffer_create(peer->device, 8, 0, &peer->number));
    CHECK_KEPT(reel_buffer_create(peer->device, 8, REEL_BUFFER_HOST, &handover->pinned));
    CHECK_KEPT(reel_module_load(peer->device, append_ptx, strlen(append_ptx), &peer->module));
    CHECK_KEPT(reel_module_get_kernel(peer->module, "append", &peer->kernel));
    CHECK_KEPT(reel_rng_create(peer->device, 1, &handover->rng));
    CHECK_KEPT(reel_stream_wrap(peer->device, NULL, &handover->wrapped));
    CHECK_KEPT(reel_event_wrap(peer->device, peer->event, &handover->wrapped_event));
    CHECK_KEPT(reel_kernel_wrap(peer->device, peer->function, &handover->wrapped_kernel));
    CHECK_KEPT(reel_buffer_wrap(peer->device, peer->address, 8, NULL, NULL, &handover->wrapped_buffer));
    handover->algebra = algebra_create(peer->device);
    return NULL;
}

static void do_nothing(void *user) {
    (void)user;
}

static reel_status queue_every_op(reel_stream stream, void *user) {
    const struct handover *handover = user;
    const struct peer *peer = &handover->peer;
    reel_buffer scratch;
    CHECK_KEPT(reel_upload(stream, peer->number, &(uint64_t){1}, 8));
    CHECK_KEPT(
        REEL_LAUNCH(stream, peer->kernel, reel_cover(1, 1), reel_inout(peer->number), reel_named("a", reel_u32(2))));
    CHECK_KEPT(REEL_LAUNCH(stream, handover->wrapped_kernel, reel_cover(1, 1), reel_inout(peer->number), reel_u32(3)));
    CHECK_KEPT(native_append(peer, stream, 4));
    CHECK_KEPT(reel_copy(stream, handover->pinned, peer->number));
    CHECK_KEPT(reel_call(stream, do_nothing, NULL, NULL, 0));
    CHECK_KEPT(reel_buffer_scratch(stream, 8, &scratch));
    CHECK_KEPT(reel_rng_bits(stream, handover->rng, scratch));
    CHECK_KEPT(reel_copy(stream, handover->wrapped_buffer, scratch));
    CHECK_KEPT(reel_release(scratch.id));
    CHECK_KEPT(queue_algebra(stream, &handover->algebra, 1));
    return REEL_OK;
}

static void use_graphs(struct handover *handover) {
    const struct peer *peer = &handover->peer;
    reel_pipeline pipeline;
    void *item;
    for (int round = 0; round < 3; round++) {
        CHECK_KEPT(reel_step_begin(peer->stream));
        queue_every_op(peer->stream, handover);
        CHECK_KEPT(reel_step_end(peer->stream));
    }
    CHECK_KEPT(reel_pipeline_create(peer->device, (reel_body[]){queue_every_op}, 1, 1, &pipeline));
    CHECK_KEPT(reel_pipeline_push(pipeline, handover, REEL_FOREVER));
    CHECK_KEPT(reel_pipeline_pop(pipeline, REEL_FOREVER, &item));
    CHECK_EQUAL(take_number(peer), 1234);
    CHECK_KEPT(reel_capture(handover->shared, NULL, queue_every_op, handover, &handover->graph));
    CHECK_KEPT(reel_graph_upload(peer->stream, handover->graph));
    CHECK_KEPT(reel_graph_launch(peer->stream, handover->graph));
    CHECK_KEPT(reel_graph_set(handover->graph, "a", reel_u32(9)));
    CHECK_KEPT(reel_graph_launch(handover->wrapped, handover->graph));
    CHECK_EQUAL(take_number(peer), 1934);
}

static void *use_objects(void *user) {
    struct handover *handover = user;
    const struct peer *peer = &handover->peer;
    reel_device_info device_info;
    reel_kernel_info kernel_info;
    reel_module broken;
    double seconds;
    CHECK_DRIVER(cuCtxSetCurrent(handover->context));
    CHECK(reel_module_load(peer->device, append_ptx, strlen(append_ptx) - 12, &broken) != REEL_OK);
    CHECK_KEPT(reel_device_get_info(peer->device, &device_info));
    CHECK_KEPT(reel_kernel_get_info(peer->kernel, &kernel_info));
    CHECK_KEPT(reel_stream_record(peer->stream, handover->event));
    CHECK_KEPT(reel_stream_wait(handover->wrapped, handover->event));
    queue_every_op(handover->wrapped, handover);
    CHECK_KEPT(reel_stream_record(handover->wrapped, handover->wrapped_event));
    CHECK_KEPT(reel_event_sync(handover->wrapped_event));
    CHECK_KEPT(reel_event_poll(handover->event, 0));
    CHECK_KEPT(reel_event_elapsed(handover->event, handover->wrapped_event, &seconds));
    CHECK_KEPT(reel_buffer_sync(handover->pinned));
    CHECK_EQUAL(first_bin(peer->stream, &handover->algebra), SIDE * COUNT);
    CHECK_EQUAL(take_number(peer), 1234);
    use_graphs(handover);
    CHECK_KEPT(reel_device_sync(peer->device));
    return NULL;
}

static void *release_objects(void *user) {
    const struct handover *handover = user;
    const struct peer *peer = &handover->peer;
    const uint64_t ids[] = {handover->graph.id,  handover->shared.id, handover->wrapped.id, handover->event.id,
                            handover->pinned.id, handover->rng.id,    peer->module.id,      peer->number.id};
    CHECK_DRIVER(cuCtxSetCurrent(handover->context));
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) CHECK_KEPT(reel_release(ids[i]));
    CHECK_KEPT(reel_device_sync(peer->device));
    CHECK_KEPT(reel_device_close(peer->device));
    return NULL;
}

static void hand_over(const struct peer *peer, CUcontext context) {
    struct handover handover = {.context = context, .peer = *peer};
    run_on_thread(make_objects, &handover);
    run_on_thread(use_objects, &handover);
    run_on_thread(release_objects, &handover);
}

TEST(threads_with_no_context) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    hand_over(&peer, NULL);
    peer_close(&peer);
}

TEST(threads_with_a_foreign_context) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    CUcontext foreign;
    CUdevice device;
    CHECK_DRIVER(cuDeviceGet(&device, 0));
    CHECK_DRIVER(create_context(&foreign, 0, device));
    hand_over(&peer, foreign);
    CHECK_DRIVER(cuCtxDestroy(foreign));
    CHECK_DRIVER(cuCtxSetCurrent(peer.context));
    peer_close(&peer);
}
