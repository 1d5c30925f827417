/* Green contexts, virtual memory and managed memory, with the real driver. */
#include "conformance/basics.h"
#include "peer.h"

enum { MULTIPROCESSORS = 16, MARKS = 256 };

/* Each block marks the multiprocessor that it runs on. */
static const char mark_ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                               ".visible .entry mark(.param .u64 marks) {\n.reg .b64 %to, %at;\n.reg .b32 %sm;\n"
                               "ld.param.u64 %to, [marks];\nmov.u32 %sm, %smid;\nmul.wide.u32 %at, %sm, 4;\n"
                               "add.u64 %at, %to, %at;\nst.global.u32 [%at], 1;\nnanosleep.u32 20000;\nret;\n}\n";

/* Gives its number of multiprocessors. */
static unsigned enter_green_context(void) {
    CUdevResource all, part;
    CUdevResourceDesc description;
    CUgreenCtx green;
    CUcontext context;
    CHECK_DRIVER(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    CHECK_DRIVER(cuDevSmResourceSplitByCount(&part, &(unsigned){1}, &all, NULL, 0, MULTIPROCESSORS));
    CHECK_DRIVER(cuDevResourceGenerateDesc(&description, &part, 1));
    CHECK_DRIVER(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK_DRIVER(cuCtxFromGreenCtx(&context, green));
    CHECK_DRIVER(cuCtxSetCurrent(context));
    return part.sm.smCount;
}

TEST_ALONE(a_green_context_and_its_streams_are_refused) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    CUstream stream;
    enter_green_context();
    CHECK_DRIVER(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK_FAILS(reel_device_open(&(reel_device_options){.spec = "cuda:current"}, &(reel_device){0}), REEL_UNSUPPORTED,
                "green context");
    CHECK_FAILS(reel_stream_wrap(peer.device, NULL, &(reel_stream){0}), REEL_UNSUPPORTED, "green context");
    CHECK_FAILS(reel_stream_wrap(peer.device, stream, &(reel_stream){0}), REEL_INVALID, "green context");
    CHECK_DRIVER(cuCtxSetCurrent(peer.context));
    peer_close(&peer);
}

static CUgraph capture_marks(void *marks) {
    CUmodule module;
    CUfunction mark;
    CUstream stream;
    CUgraph graph;
    CHECK_DRIVER(cuModuleLoadData(&module, mark_ptx));
    CHECK_DRIVER(cuModuleGetFunction(&mark, module, "mark"));
    CHECK_DRIVER(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK_DRIVER(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    for (int i = 0; i < 3; i++)
        CHECK_DRIVER(cuLaunchKernel(mark, 256, 1, 1, 256, 1, 1, 0, stream, (void *[]){&marks}, NULL));
    CHECK_DRIVER(cuStreamEndCapture(stream, &graph));
    return graph;
}

TEST_ALONE(an_imported_graph_of_a_green_context_stays_in_its_partition) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    reel_buffer marks = fixture_buffer(peer.fixture, NULL, 4 * (size_t)MARKS);
    reel_import_options options = {.images = &(reel_image){mark_ptx, .size = sizeof mark_ptx - 1}, .image_count = 1};
    unsigned allowed = enter_green_context(), used = 0;
    reel_graph graph;
    CHECK_OK(reel_graph_import(peer.device, capture_marks(address_of(marks)), &options, &graph));
    CHECK_OK(reel_graph_launch(peer.stream, graph));
    for (size_t i = 0; i < MARKS; i++) used += read_word(peer.fixture, marks, i);
    CHECK_THAT(used > 0 && used <= allowed, "it ran on %u multiprocessors, of the partition's %u", used, allowed);
    CHECK_DRIVER(cuCtxSetCurrent(peer.context));
    peer_close(&peer);
}

TEST_ALONE(a_reservation_is_wrapped_once_all_of_it_is_mapped_and_accessible) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    const size_t piece = 2 << 20, order[] = {0, 2, 1};
    CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr base;
    reel_buffer buffer;
    CHECK_DRIVER(cuMemAddressReserve(&base, 3 * piece, 0, 0, 0));
    void *address = (void *)(uintptr_t)base;
    for (size_t i = 0; i < 3; i++) {
        CUmemGenericAllocationHandle memory;
        if (i)
            CHECK_FAILS(reel_buffer_wrap(peer.device, address, 3 * piece, NULL, NULL, &buffer), REEL_INVALID, "hole");
        CHECK_DRIVER(cuMemCreate(&memory, piece, &kind, 0));
        CHECK_DRIVER(cuMemMap(base + order[i] * piece, piece, 0, memory, 0));
        CHECK_STATUS(reel_buffer_wrap(peer.device, address, 3 * piece, NULL, NULL, &buffer), REEL_INVALID);
        CHECK_DRIVER(cuMemSetAccess(base + order[i] * piece, piece, &access, 1));
    }
    CHECK_OK(reel_buffer_wrap(peer.device, address, 3 * piece, NULL, NULL, &buffer));
    CHECK_OK(reel_fill(peer.stream, buffer, reel_u32(7)));
    CHECK_EQUAL(read_word(peer.fixture, buffer, piece / 4), 7);
    peer_close(&peer);
}

TEST(managed_memory_is_copied_in_a_graph_and_can_be_bound) {
    enum { BYTES = 1 << 20 };
    struct peer peer = peer_open(STREAM_PRIVATE);
    struct fixture f = peer.fixture;
    reel_buffer managed, host = host_buffer(f, BYTES), own = fixture_buffer(f, NULL, BYTES);
    CUdeviceptr memory;
    CHECK_DRIVER(cuMemAllocManaged(&memory, BYTES, CU_MEM_ATTACH_GLOBAL));
    CHECK_OK(reel_buffer_wrap(f.device, (void *)(uintptr_t)memory, BYTES, NULL, NULL, &managed));
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_copy(f.stream, host, managed));
    reel_graph graph = end_capture(f);
    for (uint32_t round = 1; round <= 2; round++) {
        if (round == 2) CHECK_OK(reel_graph_bind(graph, managed, own));
        CHECK_OK(reel_fill(f.stream, round == 2 ? own : managed, reel_u32(round)));
        CHECK_OK(reel_graph_launch(f.stream, graph));
        CHECK_EQUAL(read_word(f, host, BYTES / 4 - 1), round);
    }
    peer_close(&peer);
    CHECK_DRIVER(cuMemFree(memory));
}
