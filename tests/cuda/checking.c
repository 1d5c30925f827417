/* What check mode asks of the driver. The stand-in's "store_at" writes to a word whose index it loads. */
#include "rig.h"

#define MIB ((size_t)1 << 20)

enum { ARENA_BYTES = 16 << 20, CHUNK = 256 << 10 };

static const char PTX[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".visible .entry store_at(.param .u64 words, .param .u64 index) {\n"
                          "    .reg .b64 %words, %at;\n"
                          "    .reg .b32 %index;\n"
                          "    ld.param.u64 %words, [words];\n"
                          "    ld.param.u64 %at, [index];\n"
                          "    ld.global.u32 %index, [%at];\n"
                          "    mul.wide.u32 %at, %index, 4;\n"
                          "    add.u64 %at, %words, %at;\n"
                          "    st.global.u32 [%at], 0x501;\n"
                          "    ret;\n"
                          "}\n";

static struct fixture f;
static reel_kernel store_at;
static reel_buffer arena, place;

/* That mode prints every failure, which would read like one of the suite. */
static void open_checked(void) {
    reel_module module;
    use_standin();
    CHECK(stderr = fopen("/dev/null", "w"));
    CHECK_OK(reel_device_open(&(reel_device_options){.spec = "cuda", .check = true}, &f.device));
    CHECK_OK(reel_stream_create(f.device, NULL, &f.stream));
    CHECK_OK(reel_module_load(f.device, PTX, sizeof PTX - 1, &module));
    store_at = fixture_kernel(module, "store_at");
    arena = fixture_buffer(f, NULL, ARENA_BYTES);
    place = fixture_buffer(f, NULL, 4);
    CHECK_OK(reel_fill(f.stream, arena, reel_u32(1)));
}

static reel_status store(size_t offset) {
    CHECK_OK(reel_fill(f.stream, place, reel_u32((uint32_t)(offset / 4))));
    return REEL_LAUNCH(f.stream, store_at, ONE_THREAD, reel_out(word_of(arena, 0)), reel_in(place));
}

TEST_ALONE(the_code_shows_that_two_raw_launches_conflict_across_a_capture) {
    reel_stream other;
    open_checked();
    void *addresses[] = {address_of(arena), address_of(place)}, *parameters[] = {&addresses[0], &addresses[1]};
    CHECK_OK(reel_fill(f.stream, place, reel_u32(0)));
    CHECK_OK(reel_stream_create(f.device, NULL, &other));
    CHECK_OK(reel_capture_begin(f.stream, NULL));
    CHECK_OK(reel_launch_raw(f.stream, store_at, ONE_THREAD, parameters));
    CHECK_OK(reel_launch_raw(other, store_at, ONE_THREAD, parameters));
    CHECK_FAILS(reel_capture_end(f.stream, &(reel_graph){0}), REEL_CHECK_FAILED, "and wrote buffer", "no replay");
    rig_close(f);
}

static size_t downloads_of_a_store(void) {
    size_t before = shim->calls_of("cuMemcpyAsync");
    CHECK_OK(store(0));
    return shim->calls_of("cuMemcpyAsync") - before;
}

TEST_ALONE(check_mode_downloads_only_the_chunks_that_have_changed) {
    open_checked();
    CHECK(downloads_of_a_store() >= ARENA_BYTES / CHUNK - 1);
    size_t for_the_edges = downloads_of_a_store();
    CHECK(for_the_edges <= 6);
    CHECK_OK(reel_fill(f.stream, word_of(arena, MIB), reel_u32(2)));
    CHECK_EQUAL(downloads_of_a_store(), for_the_edges + 1);
    rig_close(f);
}

TEST_ALONE(check_mode_needs_no_device_memory_and_does_without_pinned_memory) {
    open_checked();
    size_t allocations = shim->calls_of("cuMemAllocFromPoolAsync");
    CHECK(allocations > 0);
    fail_call("cuMemHostAlloc", 1, CUDA_ERROR_OUT_OF_MEMORY);
    CHECK_FAILS(store(5 * MIB), REEL_CHECK_FAILED, numeral("first at byte ", 5 * MIB + 1).text);
    CHECK(shim->failed);
    CHECK_FAILS(store(6 * MIB), REEL_CHECK_FAILED, numeral("first at byte ", 6 * MIB + 1).text);
    CHECK_EQUAL(shim->calls_of("cuMemAllocFromPoolAsync"), allocations);
    rig_close(f);
}

TEST_ALONE(a_download_that_fails_leaves_no_false_copy_of_a_chunk) {
    open_checked();
    fail_call("cuMemcpyAsync", 10, DRIVER_ERROR_UNKNOWN);
    CHECK_STATUS(store(0), REEL_DRIVER_FAILED);
    for (size_t offset = 6 * CHUNK; offset < 12 * CHUNK; offset += CHUNK)
        CHECK_FAILS(store(offset), REEL_CHECK_FAILED, numeral("first at byte ", offset + 1).text);
    rig_close(f);
}

TEST_ALONE(check_mode_compares_nothing_for_a_kernel_that_stays_inside_and_does_not_run_one_that_leaves) {
    open_checked();
    reel_kernel add = rig_kernel(f, "add");
    size_t launches = shim->calls_of("cuLaunchKernelEx"), downloads = shim->calls_of("cuMemcpyAsync");
    CHECK_OK(launch_add(f.stream, add, word_of(arena, 1), word_of(arena, 0), reel_u32(1)));
    CHECK_FAILS(launch_add(f.stream, add, reel_slice(arena, 8, 2), word_of(arena, 0), reel_u32(1)), REEL_CHECK_FAILED,
                "wrote outside", "first at byte 10 of");
    CHECK_EQUAL(shim->calls_of("cuLaunchKernelEx"), launches + 1);
    CHECK_EQUAL(shim->calls_of("cuMemcpyAsync"), downloads);
    rig_close(f);
}

TEST_ALONE(check_mode_does_not_take_printing_for_a_write_to_any_address) {
    static const char ptx[] = PRINTING_PTX;
    reel_module module;
    open_checked();
    CHECK_OK(reel_module_load(f.device, ptx, sizeof ptx - 1, &module));
    size_t downloads = shim->calls_of("cuMemcpyAsync");
    CHECK_OK(
        launch_add(f.stream, fixture_kernel(module, "add_line"), word_of(arena, 1), word_of(arena, 0), reel_u32(1)));
    CHECK_EQUAL(shim->calls_of("cuMemcpyAsync"), downloads);
    rig_close(f);
}

static reel_status queue_nothing(void *native_stream, void *const *addresses, void *user) {
    (void)native_stream, (void)addresses, (void)user;
    return REEL_OK;
}

TEST_ALONE(a_recorded_native_body_that_queues_nothing_is_reported_unless_it_only_reads) {
    open_checked();
    for (size_t accesses = 0; accesses < 2; accesses++) {
        begin_ops(f, REPLAYED);
        CHECK_OK(reel_native(f.stream, queue_nothing, NULL, (reel_arg[]){reel_in(place)}, 1));
        CHECK_FAILS(reel_native(f.stream, queue_nothing, NULL, (reel_arg[]){reel_out(place)}, accesses),
                    REEL_CHECK_FAILED, "queued nothing", "default stream");
        CHECK_FAILS(reel_capture_end(f.stream, &(reel_graph){0}), REEL_CHECK_FAILED, "queued nothing");
    }
    rig_close(f);
}

TEST_ALONE(an_eager_native_op_that_conflicts_with_a_capture_is_reported) {
    open_checked();
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(f.stream, place, reel_u32(1)));
    CHECK_OK(reel_native(beside(f).stream, queue_nothing, NULL, (reel_arg[]){reel_in(place)}, 1));
    CHECK_FAILS(reel_capture_end(f.stream, &(reel_graph){0}), REEL_CHECK_FAILED, "the op of reel_native ran");
    rig_close(f);
}
