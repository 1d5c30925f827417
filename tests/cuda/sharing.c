/* Contexts and memory that other code has set up: green contexts, mappings with holes, and managed memory. */
#include "importing.h"

static reel_status open_gpu(const char *spec) {
    reel_device device;
    reel_status status = reel_device_open(&(reel_device_options){.spec = spec}, &device);
    return status == REEL_OK ? reel_device_close(device) : status;
}

TEST_ALONE(no_device_opens_inside_a_green_context_of_its_gpu) {
    struct fixture f = standin_open();
    reel_buffer word = fixture_buffer(f, NULL, 4);
    CHECK_EQUAL(shim->real.CtxSetCurrent(standin->green), CUDA_SUCCESS);
    CHECK_FAILS(open_gpu("cuda:current"), REEL_UNSUPPORTED, "green context", "primary context current");
    CHECK_FAILS(open_gpu("cuda:0"), REEL_UNSUPPORTED, "green context");
    CHECK_FAILS(open_gpu(NULL), REEL_UNSUPPORTED, "green context");
    CHECK_OK(open_gpu("cpu"));
    CHECK_OK(reel_fill(f.stream, word, reel_u32(3)));
    CHECK_EQUAL(read_word(f, word, 0), 3);
    standin->gpus = 2;
    CHECK_OK(open_gpu("cuda:1"));
    rig_close(f);
}

TEST_ALONE(no_stream_of_a_green_context_is_wrapped) {
    struct fixture f = standin_open();
    reel_stream stream;
    CHECK_FAILS(reel_stream_wrap(f.device, &(struct CUstream_st){.is_green = true}, &stream), REEL_INVALID,
                "green context", "leave the partition");
    CHECK_EQUAL(shim->real.CtxSetCurrent(standin->green), CUDA_SUCCESS);
    CHECK_FAILS(reel_stream_wrap(f.device, NULL, &stream), REEL_UNSUPPORTED, "green context");
    CHECK_EQUAL(shim->real.CtxSetCurrent(NULL), CUDA_SUCCESS);
    CHECK_OK(reel_stream_wrap(f.device, NULL, &stream));
    rig_close(f);
}

TEST(an_import_puts_no_kernel_of_reels_beside_those_of_a_green_context) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = empty_source(bench);
    source_memset(&source, 0, 5);
    for (int i = 0; i < 2; i++) source_add(&source, "add", 0, 0, 1)->kernel.ctx = standin->green;
    reel_graph graph = imported(bench, source, with_image(0));
    CUgraph edited = instantiated(graph);
    if (edited->first->inner) edited = edited->first->inner;
    CHECK(edited->count == 3 && edited->first->kind == MEMSET_NODE);
    CHECK(edited->last->kernel.ctx == standin->green && !strcmp(edited->last->kernel.func->name, "add"));
    CHECK_EQUAL(word_after(bench, graph, 0), 7);
    rig_close(bench.fixture);
}

TEST(a_range_is_wrapped_only_if_all_its_pieces_are_mapped) {
    enum { PIECE = 4096 };
    static _Alignas(PIECE) char range[4 * PIECE];
    struct fixture f = standin_open();
    reel_buffer buffer;
    for (size_t i = 0; i < 4; i++)
        if (i != 2) standin->map(range + i * PIECE, PIECE, false);
    CHECK_OK(reel_buffer_wrap(f.device, range + 1, 2 * PIECE - 1, NULL, NULL, &buffer));
    CHECK_FAILS(reel_buffer_wrap(f.device, range, sizeof range, NULL, NULL, &buffer), REEL_INVALID, "byte 8192", "hole",
                "wrap each mapped part");
    standin->map(range + 2 * (size_t)PIECE, PIECE, false);
    CHECK_OK(reel_buffer_wrap(f.device, range, sizeof range, NULL, NULL, &buffer));
    rig_close(f);
    standin->map(NULL, 0, false);
}

TEST_ALONE(managed_memory_is_copied_in_graphs_without_concurrent_access) {
    enum { BYTES = 64 << 10 }; /* too many for a kernel to copy to the host */
    static uint32_t memory[2][BYTES / 4] = {{1}, {2}};
    struct fixture f = standin_open();
    reel_buffer managed[2], host = host_buffer(f, BYTES);
    standin->lacks_concurrent_managed_access = true;
    standin->map(memory, sizeof memory, true);
    for (int i = 0; i < 2; i++) CHECK_OK(reel_buffer_wrap(f.device, memory[i], BYTES, NULL, NULL, &managed[i]));
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_copy(f.stream, host, managed[0]));
    CHECK_OK(reel_upload(f.stream, managed[0], (uint32_t[BYTES / 4]){9}, BYTES));
    reel_graph graph = end_capture(f);
    for (uint32_t i = 0; i < 2; i++) {
        if (i) CHECK_OK(reel_graph_bind(graph, managed[0], managed[1]));
        CHECK_OK(reel_graph_launch(f.stream, graph));
        CHECK(read_word(f, host, 0) == i + 1 && memory[i][0] == 9);
    }
    CHECK_EQUAL(fixture_graph_info(graph).rebuilds, 0);
    rig_close(f);
    standin->map(NULL, 0, false);
}
