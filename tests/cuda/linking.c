/* What Reel says of code that needs a link or more stack: over the stand-in, which is told to refuse, and on a GPU. */
#include "cuda/linking.h"
#include "inspect.h"

#define SOURCE REEL_SOURCE_DIR "/tests/cuda/unlinked.cu"

static struct fixture open_sm_90(void) {
    use_real_driver();
    struct fixture f = rig_open();
    if (fixture_info(f).compute_capability != 90) test_skip("needs sm_90");
    return f;
}

static reel_status try_open(struct fixture f, const char *path, const char *flag) {
    if (standin) fail_call("cuModuleLoadDataEx", 1, CUDA_ERROR_NO_BINARY_FOR_GPU);
    reel_compile_options options = {.flags = (const char *const[]){flag, NULL}};
    return reel_module_open(f.device, path, &options, &(reel_module){0});
}

static void check_binaries(struct fixture f) {
    CHECK_FAILS(try_open(f, IMAGES_DIR "calls.cubin", NULL), REEL_UNSUPPORTED, "\"library::elsewhere\"", "-dlink");
    CHECK_FAILS(try_open(f, IMAGES_DIR "calls.fatbin", NULL), REEL_UNSUPPORTED, "\"library::elsewhere\"", "-dlink");
    CHECK_FAILS(try_open(f, IMAGES_DIR "lto.fatbin", NULL), REEL_UNSUPPORTED, "LTO", "must be linked");
    CHECK_FAILS(try_open(f, IMAGES_DIR "launches.cubin", NULL), REEL_UNSUPPORTED, "from the device", "-lcudadevrt");
    CHECK_FAILS(try_open(f, IMAGES_DIR "calls.object", NULL), REEL_INVALID, "object file", "-dlink");
    CHECK_FAILS(reel_module_load(f.device, "!<arch>\n", 8, &(reel_module){0}), REEL_INVALID, "library", "-dlink");
    CHECK_FAILS(reel_module_load(f.device, "\xed\x43\x4e\x7f", 4, &(reel_module){0}), REEL_INVALID, "LTO", "link");
}

TEST_ALONE(a_binary_that_needs_a_link_is_told_so_over_the_standin) {
    struct fixture f = standin_open();
    check_binaries(f);
    CHECK_STATUS(try_open(f, IMAGES_DIR "launches.linked", NULL), REEL_UNSUPPORTED);
    CHECK(!strstr(reel_error(), "must be linked"));
}

/* An empty `advice` stands for none. */
static void check_log(const char *log, const char *advice) {
    CHECK_STATUS(rl_explain_unlinked_text(FAIL(REEL_COMPILE_FAILED, "%s", log)), REEL_COMPILE_FAILED);
    CHECK_CONTAINS(rl_cause(), log);
    CHECK_CONTAINS(rl_cause(), advice);
    CHECK_EQUAL(strcmp(rl_cause(), log) == 0, !*advice);
}

TEST(the_compilers_logs_are_explained_and_kept) {
    check_log("ptxas fatal   : Unresolved extern function '_Z1fv'", "uses \"f\" but does not define");
    check_log("Unresolved extern function '__cudaCDP2GetParameterBufferV2'", "-lcudadevrt");
    check_log("error: device-side kernel launch could not be processed", "-lcudadevrt");
    check_log("__global__ functions requires separate compilation mode", "-lcudadevrt");
    check_log("error: expected a \";\"", "");
}

TEST_ALONE(code_that_needs_a_link_is_told_so_on_a_gpu_and_the_remedy_works) {
    struct fixture f = open_sm_90();
    check_binaries(f);
    CHECK_FAILS(try_open(f, SOURCE, NULL), REEL_COMPILE_FAILED, "\"library::elsewhere\"", "-dlink");
    CHECK_FAILS(try_open(f, SOURCE, "-DLAUNCHES"), REEL_COMPILE_FAILED, "from the device", "-lcudadevrt");
    reel_kernel parent = fixture_kernel(open_module(f, IMAGES_DIR "launches.linked", NULL), "parent");
    IN_BOTH_MANNERS(manner) {
        reel_buffer word = fixture_buffer(f, NULL, 4);
        begin_ops(f, manner);
        CHECK_OK(REEL_LAUNCH(f.stream, parent, ONE_THREAD, reel_out(word)));
        end_ops(f, manner);
        CHECK_EQUAL(read_word(f, word, 0), 5);
    }
    fixture_close(f);
}

/* The stand-in's kernels of a cubin have no parameters. */
static const char *fault_of(const char *kernel) {
    struct fixture f = standin_open();
    reel_module module = open_module(f, IMAGES_DIR "recurses.cubin", NULL);
    CHECK_OK(reel_launch(f.stream, fixture_kernel(module, kernel), ONE_THREAD, NULL, 0));
    CHECK_STATUS(reel_stream_sync(f.stream), REEL_DEVICE_LOST);
    return reel_error();
}

TEST_ALONE(a_cubins_kernel_with_a_real_call_is_suspected_of_overflowing_its_stack) {
    const char *message = fault_of("fault_deep");
    CHECK_CONTAINS(message, "Kernel \"fault_deep\" may recurse");
}

TEST_ALONE(the_routines_for_division_and_sines_are_no_such_calls) {
    CHECK(!strstr(fault_of("fault_flat"), "stack"));
}

TEST_ALONE(a_stack_overflow_on_a_gpu_is_named) {
    struct fixture f = open_sm_90();
    reel_compile_options options = {.flags = (const char *const[]){"-DRECURSES", NULL}};
    reel_kernel kernel = fixture_kernel(open_module(f, SOURCE, &options), "fault_deep");
    reel_buffer word = fixture_buffer(f, NULL, 4);
    CHECK_OK(REEL_LAUNCH(f.stream, kernel, ONE_THREAD, reel_inout(word), reel_i32(2)));
    CHECK_OK(reel_stream_sync(f.stream));
    CHECK_OK(REEL_LAUNCH(f.stream, kernel, ONE_THREAD, reel_inout(word), reel_i32(100000)));
    CHECK_FAILS(reel_stream_sync(f.stream), REEL_DEVICE_LOST, "\"fault_deep\"", "stack overflow",
                "CU_LIMIT_STACK_SIZE");
}
