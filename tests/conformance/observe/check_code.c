/* Check mode refuses a kernel whose PTX shows that it leaves its slices, and no kernel that only might. */
#include "checked.h"

#ifndef KERNELS
#define KERNELS REEL_SOURCE_DIR "/tests/conformance/observe/check_code.cu"
#endif

enum { COUNT = 1000, BYTES = 4 * COUNT, BLOCK = 128 };

static struct fixture f;
static reel_module module;
static reel_buffer input, output;

static void open_kernels(void) {
    f = open_checked();
    module = open_module(f, KERNELS, NULL);
    input = labelled_buffer(f, "input", BYTES);
    output = labelled_buffer(f, "output", BYTES);
}

/* The input has no zeros, so the output shows whether a kernel ran. */
static void open_kernels_with_ptx(void) {
    struct fixture probe = fixture_open();
    fixture_need_gpu(probe);
    fixture_close(probe);
    open_kernels();
    CHECK_OK(reel_fill(f.stream, input, reel_u32(7)));
}

static reel_status run(const char *name, reel_arg to, reel_arg from, int shift, int count) {
    reel_shape shape = reel_cover(strcmp(name, "strided") == 0 ? 2 * BLOCK : COUNT, BLOCK);
    return REEL_LAUNCH(f.stream, fixture_kernel(module, name), shape, to, from, reel_i32(shift), reel_i32(count));
}

static void close_unrun(void) {
    CHECK_EQUAL(read_word(f, output, 1), 0);
    close_checked(f);
}

TEST(a_read_past_the_end_is_caught_before_the_kernel_runs) {
    open_kernels_with_ptx();
    CHECK_FAILS(run("shifted", reel_out(output), reel_in(input), 1, COUNT), REEL_CHECK_FAILED,
                "kernel \"shifted\" read outside", "first at byte 4000 of buffer \"input\"",
                "argument 2 declares 4000 bytes at offset 0", "in no buffer",
                "thread (103, 0, 0) of block (7, 0, 0) reads 4 bytes there through argument 2");
    CHECK_FAILS(run("shifted", reel_out(output), reel_in(reel_slice(input, 40, 402)), 0, 500), REEL_CHECK_FAILED,
                "first at byte 442 of", "argument 2 declares 402 bytes at offset 40", "thread (100, 0, 0)");
    close_unrun();
}

TEST(a_read_before_the_start_is_caught_before_the_kernel_runs) {
    open_kernels_with_ptx();
    CHECK_FAILS(run("shifted", reel_out(output), reel_in(reel_slice(input, 40, 400)), -2, 100), REEL_CHECK_FAILED,
                "read outside", "first at byte 32 of buffer \"input\"", "thread (0, 0, 0) of block (0, 0, 0)");
    CHECK_FAILS(run("shifted", reel_out(output), reel_in(input), -1, COUNT), REEL_CHECK_FAILED, "first at byte -4 of");
    close_unrun();
}

TEST(a_grid_stride_loop_that_goes_too_far_is_caught_before_it_runs) {
    open_kernels_with_ptx();
    CHECK_FAILS(run("strided", reel_out(output), reel_in(input), 1, COUNT), REEL_CHECK_FAILED, "read outside",
                "first at byte 4000 of buffer \"input\"", "thread (103, 0, 0) of block (1, 0, 0)");
    CHECK_FAILS(run("strided", reel_out(reel_slice(output, 0, 3600)), reel_in(input), 0, COUNT), REEL_CHECK_FAILED,
                "wrote outside", "first at byte 3600 of buffer \"output\"", "writes 4 bytes there through argument 1");
    close_unrun();
}

TEST(an_access_through_a_struct_or_a_null_pointer_is_caught_before_the_kernel_runs) {
    open_kernels_with_ptx();
    struct {
        int64_t shift;
        void *from;
    } view = {COUNT - BLOCK + 1, address_of(input)};
    CHECK_FAILS(REEL_LAUNCH(f.stream, fixture_kernel(module, "viewed"), reel_cover(BLOCK, BLOCK),
                            reel_also(reel_in(input)), reel_out(output), reel_bytes(&view, sizeof view)),
                REEL_CHECK_FAILED, "first at byte 4000 of buffer \"input\"; argument 1 declares", "through argument 3");
    CHECK_FAILS(run("shifted", reel_out(output), reel_null(), 4, COUNT), REEL_CHECK_FAILED,
                "first at 0x10; that address is in no buffer");
    close_unrun();
}

TEST(guarded_clamped_and_data_dependent_accesses_raise_no_alarm) {
    static const char *const names[] = {"guarded", "clamped", "gathered", "if_flagged"};
    open_kernels();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        for (int shift = -3; shift <= 3; shift += 3)
            CHECK_OK(run(names[i], reel_out(output), reel_in(input), shift, COUNT));
    CHECK_OK(run("strided", reel_out(output), reel_in(input), 0, COUNT));
    CHECK_OK(run("shifted", reel_out(output), reel_in(input), 5, 0));
    CHECK_OK(run("shifted", reel_out(output), reel_out(input), 0, COUNT));
    CHECK_OK(run("shifted", reel_auto(output), reel_auto(input), 0, COUNT));
    close_checked(f);
}

TEST(a_write_that_the_code_only_allows_is_caught_once_it_happens) {
    open_kernels();
    CHECK_OK(reel_fill(f.stream, reel_slice(input, 4 * 99, 16), reel_u32(0x700)));
    CHECK_FAILS(run("if_flagged", reel_out(reel_slice(output, 0, 400)), reel_in(input), 3, 100), REEL_CHECK_FAILED,
                "wrote outside", "first at byte 409 of buffer \"output\"");
    close_checked(f);
}
