/* Shared and wrapped streams, with raw work between Reel's ops. */
#include "peer.h"

static reel_status interleave(reel_stream stream, void *user) {
    const struct peer *peer = user;
    raw_append(peer, peer->raw, 1);
    CHECK_OK(append(peer, stream, 2));
    CHECK_OK(append(peer, stream, 3));
    raw_append(peer, peer->raw, 4);
    raw_append(peer, peer->raw, 5);
    CHECK_OK(append(peer, stream, 6));
    raw_append(peer, peer->raw, 7);
    return REEL_OK;
}

TEST(raw_launches_keep_their_place_eagerly_and_in_steps) {
    for (enum stream_kind kind = STREAM_SHARED; kind <= STREAM_DEFAULT; kind++) {
        struct peer peer = peer_open(kind);
        interleave(peer.stream, &peer);
        CHECK_EQUAL(take_number(&peer), 1234567);
        for (int round = 0; round < 4; round++) {
            CHECK_OK(reel_step_begin(peer.stream));
            interleave(peer.stream, &peer);
            CHECK_OK(reel_step_end(peer.stream));
            CHECK_EQUAL(take_number(&peer), 1234567);
        }
        peer_close(&peer);
    }
}

TEST(raw_launches_keep_their_place_in_a_capture_in_each_mode) {
    for (enum stream_kind kind = STREAM_SHARED; kind <= STREAM_WRAPPED; kind++) {
        struct peer peer = peer_open(kind);
        FOR_EACH_MODE(options) {
            reel_graph graph;
            CHECK_OK(reel_capture(peer.stream, &options, interleave, &peer, &graph));
            CHECK_EQUAL(take_number(&peer), 0);
            CHECK_OK(reel_graph_launch(peer.stream, graph));
            raw_append(&peer, peer.raw, 9);
            CHECK_OK(reel_graph_launch(peer.stream, graph));
            CHECK_EQUAL(take_number(&peer), 123456791234567);
        }
        peer_close(&peer);
    }
}

TEST(a_graph_replays_between_raw_launches_on_the_default_stream) {
    struct peer peer = peer_open(STREAM_DEFAULT);
    reel_graph graph;
    CHECK_OK(reel_capture_begin(peer.fixture.stream, NULL));
    CHECK_OK(append(&peer, peer.fixture.stream, 2));
    CHECK_OK(append(&peer, peer.fixture.stream, 3));
    CHECK_OK(reel_capture_end(peer.fixture.stream, &graph));
    raw_append(&peer, NULL, 1);
    CHECK_OK(reel_graph_launch(peer.stream, graph));
    raw_append(&peer, NULL, 4);
    CHECK_EQUAL(take_number(&peer), 1234);
    peer_close(&peer);
}

TEST(a_sync_waits_for_raw_work) {
    struct peer peer = peer_open(STREAM_SHARED);
    for (int whole_device = 0; whole_device < 2; whole_device++) {
        for (int i = 0; i < 50; i++) raw_append(&peer, peer.raw, 0);
        CHECK_DRIVER(cuEventRecord(peer.event, peer.raw));
        CHECK_OK(whole_device ? reel_device_sync(peer.device) : reel_stream_sync(peer.stream));
        CHECK_DRIVER(cuEventQuery(peer.event));
    }
    peer_close(&peer);
}

/* The driver bars such calls from raw code in two of the modes. */
TEST(reel_allocates_and_loads_during_a_capture_in_each_mode) {
    struct peer peer = peer_open(STREAM_SHARED);
    FOR_EACH_MODE(options) {
        reel_buffer buffer, pinned;
        reel_module module;
        reel_graph graph;
        CHECK_OK(reel_capture_begin(peer.stream, &options));
        raw_append(&peer, peer.raw, 1);
        CHECK_OK(reel_buffer_create(peer.device, 1 << 22, 0, &buffer));
        CHECK_OK(reel_buffer_create(peer.device, 64, REEL_BUFFER_HOST, &pinned));
        CHECK_OK(reel_module_load(peer.device, append_ptx, strlen(append_ptx), &module));
        CHECK_OK(reel_fill(peer.fixture.stream, buffer, reel_u32(1)));
        CHECK_OK(reel_release(buffer.id));
        CHECK_OK(reel_release(pinned.id));
        CHECK_OK(reel_stream_sync(peer.fixture.stream));
        CHECK_OK(REEL_LAUNCH(peer.stream, fixture_kernel(module, "append"), reel_cover(1, 1), reel_inout(peer.number),
                             reel_u32(2)));
        CHECK_OK(reel_capture_end(peer.stream, &graph));
        CHECK_OK(reel_graph_launch(peer.stream, graph));
        CHECK_EQUAL(take_number(&peer), 12);
    }
    peer_close(&peer);
}

static reel_status fork_and_join(reel_stream stream, void *user) {
    const struct peer *peer = user;
    (void)stream;
    raw_append(peer, peer->raw, 1);
    order_behind(peer, peer->side, peer->raw);
    raw_append(peer, peer->side, 2);
    order_behind(peer, peer->raw, peer->side);
    raw_append(peer, peer->raw, 3);
    return REEL_OK;
}

TEST(raw_only_capture_with_each_instantiate_flag) {
    struct peer peer = peer_open(STREAM_WRAPPED);
    const uint64_t flags[] = {0, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH, CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD,
                              CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        reel_graph graph;
        void *source, *executable;
        CUgraphExec bare;
        cuuint64_t found, wanted;
        CHECK_OK(
            reel_capture(peer.stream, &(reel_capture_options){.native_flags = flags[i]}, fork_and_join, &peer, &graph));
        CHECK_OK(reel_graph_upload(peer.stream, graph));
        CHECK_EQUAL(take_number(&peer), 0);
        CHECK_OK(reel_graph_launch(peer.stream, graph));
        CHECK_EQUAL(take_number(&peer), 123);
        CHECK_OK(reel_graph_get_native(graph, &source, &executable));
        CHECK_DRIVER(cuGraphExecGetFlags(executable, &found));
        /* The driver does not report every flag, so it is asked the same of an executable of its own. */
        CHECK_DRIVER(
            cuGraphInstantiateWithFlags(&bare, source, flags[i] & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD));
        CHECK_DRIVER(cuGraphExecGetFlags(bare, &wanted));
        CHECK_DRIVER(cuGraphExecDestroy(bare));
        CHECK_EQUAL(found, wanted);
    }
    peer_close(&peer);
}

/* Appends the digit in memory that the graph allocates. */
static CUdeviceptr append_in_allocation(const struct peer *peer, uint32_t digit) {
    CUdeviceptr number = (uintptr_t)peer->address, temporary;
    CHECK_DRIVER(cuMemAllocAsync(&temporary, sizeof(uint64_t), peer->raw));
    CHECK_DRIVER(cuMemcpyDtoDAsync(temporary, number, sizeof(uint64_t), peer->raw));
    CHECK_EQUAL(try_raw_append(peer, peer->raw, (void *)(uintptr_t)temporary, digit), CUDA_SUCCESS);
    CHECK_DRIVER(cuMemcpyDtoDAsync(number, temporary, sizeof(uint64_t), peer->raw));
    return temporary;
}

static uint64_t end_and_launch_twice(const struct peer *peer) {
    reel_graph graph;
    CHECK_OK(reel_capture_end(peer->stream, &graph));
    CHECK_OK(reel_graph_launch(peer->stream, graph));
    CHECK_OK(reel_graph_launch(peer->stream, graph));
    return take_number(peer);
}

TEST(raw_only_capture_with_allocation_nodes) {
    struct peer peer = peer_open(STREAM_SHARED);
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_DRIVER(cuMemFreeAsync(append_in_allocation(&peer, 4), peer.raw));
    CHECK_EQUAL(end_and_launch_twice(&peer), 44);

    reel_capture_options frees = {.native_flags = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH};
    CHECK_OK(reel_capture_begin(peer.stream, &frees));
    CUdeviceptr left = append_in_allocation(&peer, 5);
    CHECK_EQUAL(end_and_launch_twice(&peer), 55);
    CHECK_DRIVER(cuMemFree(left));
    peer_close(&peer);
}

TEST(nested_allocation_nodes_refuse_flags_that_they_were_not_built_with) {
    struct peer peer = peer_open(STREAM_SHARED);
    reel_graph inner, outer;
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_DRIVER(cuMemFreeAsync(append_in_allocation(&peer, 4), peer.raw));
    CHECK_OK(reel_capture_end(peer.stream, &inner));
    reel_capture_options frees = {.native_flags = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH};
    CHECK_OK(reel_capture_begin(peer.stream, &frees));
    CHECK_OK(reel_graph_launch(peer.stream, inner));
    CHECK_FAILS(reel_capture_end(peer.stream, &outer), REEL_UNSUPPORTED, "native_flags 0x0", "0x1");
    peer_close(&peer);
}

TEST(allocation_nodes_between_reel_ops) {
    struct peer peer = peer_open(STREAM_SHARED);
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_OK(append(&peer, peer.stream, 1));
    CHECK_DRIVER(cuMemFreeAsync(append_in_allocation(&peer, 2), peer.raw));
    CHECK_OK(append(&peer, peer.stream, 3));
    CHECK_EQUAL(end_and_launch_twice(&peer), 123123);
    peer_close(&peer);
}

TEST(the_explanation_says_that_allocation_nodes_split_the_graph) {
    struct peer peer = peer_open(STREAM_SHARED);
    reel_graph graph;
    char *text;
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_OK(append(&peer, peer.stream, 1));
    CHECK_DRIVER(cuMemFreeAsync(append_in_allocation(&peer, 2), peer.raw));
    CHECK_OK(reel_capture_end(peer.stream, &graph));
    CHECK_OK(reel_graph_explain(graph, &text));
    CHECK_CONTAINS(text, "splits the graph");
    CHECK_CONTAINS(text, "cublasSetWorkspace");
    free(text);
    peer_close(&peer);
}

TEST(a_graph_with_allocation_nodes_can_be_nested_and_profiled) {
    struct peer peer = peer_open(STREAM_SHARED);
    reel_graph inner;
    char *table;
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_DRIVER(cuMemFreeAsync(append_in_allocation(&peer, 2), peer.raw));
    CHECK_OK(append(&peer, peer.stream, 3));
    CHECK_OK(reel_capture_end(peer.stream, &inner));
    CHECK_FAILS(reel_graph_get_native(inner, NULL, &(void *){NULL}), REEL_UNSUPPORTED, "2 graphs");
    CHECK_OK(reel_graph_profile(peer.stream, inner, &table));
    free(table);
    CHECK_EQUAL(take_number(&peer), 23);
    CHECK_OK(reel_capture_begin(peer.stream, NULL));
    CHECK_OK(reel_graph_launch(peer.stream, inner));
    CHECK_OK(reel_graph_launch(peer.stream, inner));
    CHECK_EQUAL(end_and_launch_twice(&peer), 23232323);
    peer_close(&peer);
}
