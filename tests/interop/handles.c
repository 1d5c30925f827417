/* Native handles in and out. */
#include "peer.h"

static void count_call(void *user) {
    ++*(int *)user;
}

TEST(a_wrapped_buffer_is_given_back_after_its_last_use) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    CUdeviceptr memory;
    reel_buffer wrapped;
    reel_graph graph;
    int releases = 0;
    CHECK_DRIVER(cuMemAlloc(&memory, 8));
    CHECK_OK(reel_buffer_wrap(peer.device, (void *)(uintptr_t)memory, 8, count_call, &releases, &wrapped));
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_OK(reel_fill(peer.stream, wrapped, reel_u64(42)));
    CHECK_OK(reel_copy(peer.stream, peer.number, wrapped));
    CHECK_OK(reel_capture_end(peer.stream, &graph));
    CHECK_OK(reel_release(wrapped.id));
    CHECK_OK(reel_graph_launch(peer.stream, graph));
    CHECK_EQUAL(take_number(&peer), 42);
    CHECK_EQUAL(releases, 0);
    CHECK_OK(reel_release(graph.id));
    CHECK_OK(reel_device_sync(peer.device));
    CHECK_EQUAL(releases, 1);
    peer_close(&peer);
    CHECK_DRIVER(cuMemFree(memory));
}

TEST(memory_that_the_driver_does_not_know_cannot_be_wrapped) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    CUdeviceptr memory;
    reel_buffer wrapped;
    CHECK_DRIVER(cuMemAlloc(&memory, 256));
    CHECK_STATUS(reel_buffer_wrap(peer.device, &peer, sizeof peer, NULL, NULL, &wrapped), REEL_INVALID);
    CHECK_STATUS(reel_buffer_wrap(peer.device, (void *)(uintptr_t)memory, (size_t)1 << 40, NULL, NULL, &wrapped),
                 REEL_INVALID);
    CHECK_DRIVER(cuMemFree(memory));
    peer_close(&peer);
}

/* Hands the number from a raw stream to Reel's and back. */
static void relay(const struct peer *peer, reel_event event, CUevent raw_event) {
    raw_append(peer, peer->side, 1);
    CHECK_DRIVER(cuEventRecord(raw_event, peer->side));
    CHECK_OK(reel_stream_wait(peer->stream, event));
    CHECK_OK(append(peer, peer->stream, 2));
    CHECK_OK(reel_stream_record(peer->stream, event));
    CHECK_DRIVER(cuStreamWaitEvent(peer->side, raw_event, 0));
    raw_append(peer, peer->side, 3);
    CHECK_DRIVER(cuEventRecord(raw_event, peer->side));
    CHECK_OK(reel_event_sync(event));
    CHECK_DRIVER(cuEventQuery(raw_event));
    CHECK_EQUAL(take_number(peer), 123);
}

TEST(events_order_work_in_both_directions) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    reel_event wrapped, own;
    void *raw_event;
    double seconds = 0;
    CHECK_OK(reel_event_wrap(peer.device, peer.event, &wrapped));
    relay(&peer, wrapped, peer.event);
    CHECK_OK(reel_event_create(peer.device, REEL_EVENT_TIMED, &own));
    CHECK_OK(reel_get_native(own.id, &raw_event));
    relay(&peer, own, raw_event);
    CHECK_OK(reel_event_elapsed(wrapped, own, &seconds));
    CHECK(seconds > 0);
    peer_close(&peer);
}

TEST(a_wrapped_kernel_is_checked_captured_and_patched) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    reel_shape one = reel_cover(1, 1);
    reel_kernel kernel;
    reel_graph graph;
    CHECK_OK(reel_kernel_wrap(peer.device, peer.function, &kernel));
    CHECK_STATUS(REEL_LAUNCH(peer.stream, kernel, one, reel_inout(peer.number)), REEL_INVALID);
    CHECK_STATUS(REEL_LAUNCH(peer.stream, kernel, one, reel_inout(peer.number), reel_u64(1)), REEL_INVALID);
    CHECK_OK(REEL_LAUNCH(peer.stream, kernel, one, reel_inout(peer.number), reel_u32(1)));
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_OK(append(&peer, peer.stream, 2));
    CHECK_OK(REEL_LAUNCH(peer.stream, kernel, one, reel_inout(peer.number), reel_named("digit", reel_u32(3))));
    CHECK_OK(append(&peer, peer.stream, 4));
    CHECK_OK(reel_capture_end(peer.stream, &graph));
    CHECK_OK(reel_graph_launch(peer.stream, graph));
    CHECK_OK(reel_graph_set(graph, "digit", reel_u32(5)));
    CHECK_OK(reel_graph_launch(peer.stream, graph));
    CHECK_EQUAL(take_number(&peer), 1234254);
    peer_close(&peer);
}

TEST(the_driver_can_use_reels_module_kernel_and_graph) {
    struct peer peer = peer_open(STREAM_SHARED);
    void *module, *native_graph, *executable;
    reel_graph graph;
    size_t nodes = 0;
    CHECK_OK(reel_get_native(peer.kernel.id, (void **)&peer.function));
    raw_append(&peer, peer.raw, 1);
    CHECK_OK(reel_get_native(peer.module.id, &module));
    CHECK_DRIVER(cuModuleGetFunction(&peer.function, module, "append"));
    raw_append(&peer, peer.raw, 2);
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_OK(append(&peer, peer.stream, 3));
    CHECK_OK(append(&peer, peer.stream, 4));
    CHECK_OK(reel_capture_end(peer.stream, &graph));
    CHECK_OK(reel_graph_get_native(graph, &native_graph, &executable));
    CHECK_DRIVER(cuGraphGetNodes(native_graph, NULL, &nodes));
    CHECK_EQUAL(nodes, 2);
    CHECK_DRIVER(cuGraphLaunch(executable, peer.raw));
    CHECK_EQUAL(take_number(&peer), 1234);
    peer_close(&peer);
}

static reel_graph spanned_append(const struct peer *peer, reel_stream stream) {
    reel_graph graph;
    CHECK_OK(reel_capture_begin(stream, NULL));
    CHECK_OK(reel_span_begin(stream, "append"));
    CHECK_OK(append(peer, stream, 7));
    CHECK_OK(reel_span_end(stream));
    CHECK_OK(reel_capture_end(stream, &graph));
    return graph;
}

TEST(a_raw_launch_of_a_graph_with_spans_needs_no_stream_of_reels_and_takes_no_sample) {
    struct peer peer = peer_open(STREAM_SHARED);
    reel_stream brief;
    reel_span_stats stats;
    void *executable;
    CHECK_OK(reel_stream_create(peer.device, NULL, &brief));
    reel_graph graph = spanned_append(&peer, brief);
    CHECK_OK(reel_graph_get_native(graph, NULL, &executable));
    CHECK_OK(reel_graph_launch(brief, graph));
    CHECK_OK(reel_release(brief.id));
    CHECK_OK(reel_device_sync(peer.device));
    CHECK_DRIVER(cuGraphLaunch(executable, peer.raw));
    CHECK_OK(reel_graph_launch(peer.stream, graph));
    CHECK_DRIVER(cuGraphLaunch(executable, peer.raw));
    CHECK_EQUAL(take_number(&peer), 7777);
    CHECK_OK(reel_span_get_stats(peer.device, "append", &stats));
    CHECK(stats.count == 2 && stats.dropped == 0);
    peer_close(&peer);
}

TEST(a_private_stream_and_a_buffer_have_no_native_handle) {
    struct peer peer = peer_open(STREAM_WRAPPED);
    void *native;
    CHECK_OK(reel_get_native(peer.stream.id, &native));
    CHECK(native == peer.raw);
    CHECK_FAILS(reel_get_native(peer.fixture.stream.id, &native), REEL_INVALID, "shared");
    CHECK_FAILS(reel_get_native(peer.number.id, &native), REEL_INVALID, "buffer");
    peer_close(&peer);
}

TEST(the_context_is_the_primary_one_and_can_be_made_current) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    reel_device device;
    void *context;
    CHECK_DRIVER(cuCtxSetCurrent(NULL));
    CHECK_OK(reel_device_make_current(peer.device));
    CHECK(current_context() == peer.context);
    CHECK_OK(reel_device_open(&(reel_device_options){.spec = "cuda:current"}, &device));
    CHECK_OK(reel_get_native(device.id, &context));
    CHECK(context == peer.context);
    CHECK_OK(reel_device_close(device));
    peer_close(&peer);
}
