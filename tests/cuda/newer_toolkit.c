/* PTX that is too new for the driver goes to the toolkit's assembler, and loses nothing. */
#include "rig.h"

#include "cuda/assemble.h"
#include "cuda/nvrtc.h"
#include "unit/scratch.h"

static void use_real_nvrtc(void) {
    unsetenv("REEL_NVRTC");
    if (rl_library_load(&rl_nvrtc_library) != REEL_OK) test_skip("%s", rl_cause());
    enter_scratch();
}

static bool is_cubin(reel_module module) {
    void *native;
    CHECK_OK(reel_get_native(module.id, &native));
    return ((CUmodule)native)->is_cubin;
}

/* The stand-in sees no parameters in a cubin, so the kernel has none. */
TEST_ALONE(source_for_an_older_driver_becomes_a_cubin_with_early_copies_and_footprints) {
    const char *source = "__device__ float lowest;\n__global__ void reset() { lowest = -INFINITY; }";
    reel_kernel_description *reset;
    use_standin();
    use_real_nvrtc();
    struct fixture f = rig_open();
    CHECK(!is_cubin(fixture_module(f, source)));
    standin->newest_ptx = 79;
    reel_module module = fixture_module(f, source);
    CHECK(is_cubin(module));
    CHECK_OK(reel_kernel_describe(fixture_kernel(module, "reset"), &reset));
    CHECK(!reset->no_early_start && !reset->untraced);
    free(reset);
    CHECK_FAILS(reel_module_compile(f.device, "__global__ void k() { asm(\"no.such;\"); }", NULL, &module),
                REEL_COMPILE_FAILED, "such");
    rig_close(f);
}

TEST_ALONE(a_variant_that_is_too_new_for_the_drivers_linker_is_assembled_once) {
    static const char ptx[] = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry none() { ret; }\n";
    static const char future[] = ".version 99.0\n.target sm_90\n.address_size 64\n";
    const struct gpu gpu = {.compute_capability = 90, .driver_version = OLDEST_DRIVER};
    struct blob cubin;
    use_standin();
    use_real_nvrtc();
    struct fixture f = rig_open();
    CHECK_OK(reel_device_make_current(f.device));
    standin->newest_ptx = 79;
    for (int turn = 0; turn < 2; turn++) {
        CHECK_OK(rl_assemble(&gpu, ptx, 32, &cubin));
        CHECK(cubin.bytes && memmem(cubin.bytes, cubin.size, ".text.none", strlen(".text.none")));
        CHECK_EQUAL(count_files("cache/*"), 1);
        free(cubin.bytes);
    }
    CHECK(rl_assemble(&gpu, future, 0, &cubin) == REEL_OK && !cubin.bytes);
    rig_close(f);
}

TEST_ALONE(a_gpu_runs_what_the_toolkit_assembled) {
    const char *source = "__device__ unsigned bias = 5;\n"
                         "__global__ void add(unsigned *to, const unsigned *from, unsigned amount) {\n"
                         "    *to = *from + amount + bias; }";
    reel_kernel_description *description;
    reel_buffer bias;
    use_real_driver();
    use_real_nvrtc();
    struct fixture f = rig_open();
    reel_buffer word = fixture_buffer(f, NULL, 4);
    fail_call("cuModuleLoadDataEx", 1, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    reel_module module = fixture_module(f, source);
    CHECK_EQUAL(count_files("cache/*"), 2); /* the PTX and the cubin */
    reel_kernel add = fixture_kernel(module, "add");
    CHECK_OK(reel_kernel_describe(add, &description));
    CHECK(!description->untraced && !description->no_early_start == (fixture_info(f).compute_capability >= 90));
    free(description);
    CHECK_OK(reel_module_get_variable(module, "bias", &bias));
    CHECK_OK(reel_fill(f.stream, bias, reel_u32(10)));
    CHECK_OK(reel_capture_begin(f.stream, NULL));
    for (int i = 0; i < 3; i++) CHECK_OK(launch_add(f.stream, add, word, word, reel_u32(1)));
    CHECK_OK(reel_graph_launch(f.stream, end_capture(f)));
    CHECK_EQUAL(read_word(f, word, 0), 33);
    rig_close(f);
}
