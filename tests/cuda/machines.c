/* Machines that lack something, have something old, or break. */
#include "cuda/driver.h"
#include "cuda/nvrtc.h"
#include "inspect.h"
#include "unit/scratch.h"

#include <dlfcn.h>
#include <pthread.h>

#define MISSING "/nonexistent/missing.so"

static reel_status try_open(const char *spec, bool *out_is_gpu) {
    struct fixture fixture;
    reel_status status = reel_device_open(&(reel_device_options){.spec = spec}, &fixture.device);
    if (status != REEL_OK) return status;
    if (out_is_gpu) *out_is_gpu = fixture_info(fixture).is_gpu;
    return reel_device_close(fixture.device);
}

static void check_there_is_no_gpu(const char *reason) {
    int gpus = -1;
    bool is_gpu = true;
    unsetenv("REEL_DEVICE");
    CHECK_OK(reel_gpu_count(&gpus));
    CHECK_EQUAL(gpus, 0);
    CHECK_OK(try_open(NULL, &is_gpu));
    CHECK(!is_gpu);
    CHECK_FAILS(try_open("cuda", NULL), REEL_NOT_FOUND, "there is no GPU", reason);
}

TEST_ALONE(no_driver_means_no_gpu) {
    setenv("REEL_LIBCUDA", MISSING, 1);
    check_there_is_no_gpu("install driver");
}

TEST_ALONE(the_toolkits_stub_means_no_gpu) {
    if (access(DRIVER_STUB, R_OK) == 0) {
        setenv("REEL_LIBCUDA", DRIVER_STUB, 1);
    } else {
        use_standin();
        standin->start = CUDA_ERROR_STUB_LIBRARY;
    }
    check_there_is_no_gpu("stub");
}

TEST_ALONE(a_driver_without_a_device_means_no_gpu) {
    use_standin();
    standin->start = CUDA_ERROR_NO_DEVICE;
    check_there_is_no_gpu("sees no GPU");
}

TEST_ALONE(a_driver_that_is_too_old_is_an_error_and_not_the_cpu) {
    use_standin();
    standin->version = 12030;
    CHECK_FAILS(try_open(NULL, NULL), REEL_UNSUPPORTED, "12.3", "needs 12.4", "install driver 550");
}

TEST_ALONE(a_driver_that_lacks_a_function_names_it) {
    use_standin();
    standin->lacks = "cuFuncLoad";
    CHECK_FAILS(try_open(NULL, NULL), REEL_UNSUPPORTED, "cuFuncLoad", "install driver");
}

TEST_ALONE(a_driver_that_does_not_start_is_an_error_and_not_the_cpu) {
    use_standin();
    standin->start = (CUresult)DRIVER_ERROR_UNKNOWN;
    CHECK_FAILS(try_open(NULL, NULL), REEL_DRIVER_FAILED, "cuInit", "999");
}

TEST_ALONE(a_chip_that_is_too_old_is_named) {
    use_standin();
    standin->chip = 61;
    CHECK_FAILS(try_open(NULL, NULL), REEL_UNSUPPORTED, "sm_61", "sm_70");
    rig_check_clean();
}

TEST_ALONE(a_missing_library_says_what_to_install_and_is_found_later) {
    struct fixture fixture = standin_open();
    reel_buffer a = fixture_buffer(fixture, NULL, 16), b = fixture_buffer(fixture, NULL, 16);
    reel_gemm_layout product = {.m = 2, .n = 2, .k = 2, .type = REEL_F32};
    reel_fft_layout transform = {.kind = REEL_FFT_FORWARD, .type = REEL_F32, .size = {2}};
    reel_module module;
    setenv("REEL_CUBLAS", MISSING, 1);
    setenv("REEL_CUFFT", MISSING, 1);
    setenv("REEL_NVRTC", MISSING, 1);
    CHECK_FAILS(reel_gemm(fixture.stream, &product, 1, a, a, 0, b), REEL_UNSUPPORTED, "cuBLAS", "install");
    CHECK_FAILS(reel_fft(fixture.stream, &transform, b, a), REEL_UNSUPPORTED, "cuFFT", "install");
    CHECK_FAILS(reel_module_open(fixture.device, KERNELS_CU, NULL, &module), REEL_UNSUPPORTED, "NVRTC", "install");
    CHECK_OK(launch_add(fixture.stream, rig_kernel(fixture, "add"), b, a, reel_u32(4)));
    CHECK_EQUAL(read_word(fixture, b, 0), 4);
    setenv("REEL_CUBLAS", SHIM_PATH, 1);
    CHECK_OK(reel_gemm(fixture.stream, &product, 1, a, a, 0, b));
    rig_close(fixture);
}

TEST_ALONE(a_missing_cxx_compiler_says_what_to_install) {
    reel_device device;
    reel_module module;
    enter_scratch();
    unsetenv("REEL_CXX");
    unsetenv("CXX");
    setenv("PATH", scratch, 1);
    CHECK_OK(reel_device_open(&(reel_device_options){.spec = "cpu"}, &device));
    CHECK_FAILS(reel_module_open(device, KERNELS_CU, NULL, &module), REEL_UNSUPPORTED, "C++ compiler", "install g++");
    CHECK_OK(reel_device_close(device));
}

TEST_ALONE(a_gpu_without_pools_allocates_plainly) {
    use_standin();
    standin->lacks_pools = true;
    struct fixture fixture = rig_open();
    CHECK_EQUAL(read_word(fixture, fixture_buffer(fixture, NULL, 4), 0), 0);
    CHECK(shim->calls_of("cuMemAlloc") > 0);
    rig_close(fixture);
}

TEST_ALONE(the_current_gpu_is_that_of_the_threads_context) {
    struct fixture second, current;
    use_standin();
    standin->gpus = 2;
    CHECK_FAILS(try_open("cuda:2", NULL), REEL_NOT_FOUND, "no GPU 2", "has 2");
    CHECK_OK(reel_device_open(&(reel_device_options){.spec = "cuda:1"}, &second.device));
    CHECK_OK(reel_device_make_current(second.device));
    CHECK_OK(reel_device_open(&(reel_device_options){.spec = "cuda:current"}, &current.device));
    CHECK_EQUAL(fixture_info(current).ordinal, 1);
    fixture_close(second);
    rig_close(current);
}

TEST(running_out_of_device_memory_can_be_recovered_from) {
    struct fixture fixture = standin_open();
    size_t size = fixture_info(fixture).memory_total / 3 * 2;
    reel_buffer first, second;
    CHECK_OK(reel_buffer_scratch(fixture.stream, size, &first));
    CHECK_FAILS(reel_buffer_scratch(fixture.stream, size, &second), REEL_OUT_OF_MEMORY, "were asked for", "free");
    CHECK_OK(reel_release(first.id));
    CHECK_OK(reel_buffer_scratch(beside(fixture).stream, size, &second));
    rig_close(fixture);
}

TEST_ALONE(a_failed_free_is_reported_once_by_the_next_sync) {
    struct fixture fixture = standin_open();
    fail_call("cuMemFreeAsync", 1, DRIVER_ERROR_UNKNOWN);
    CHECK_OK(reel_release(fixture_buffer(fixture, NULL, 4).id));
    CHECK_FAILS(reel_device_sync(fixture.device), REEL_DRIVER_FAILED, "freeing a released object failed",
                "cuMemFreeAsync");
    CHECK_OK(reel_device_sync(fixture.device));
    rig_close(fixture);
}

static void check_thread_keeps(CUcontext context) {
    CUcontext found;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    CHECK(shim->real.CtxGetCurrent(&found) == CUDA_SUCCESS && found == context);
    CHECK(shim->real.ThreadExchangeStreamCaptureMode(&mode) == CUDA_SUCCESS && mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

TEST_ALONE(the_thread_keeps_a_foreign_context_and_its_capture_mode) {
    static char elsewhere;
    CUcontext foreign = (CUcontext)&elsewhere;
    rig_close(standin_open());
    check_thread_keeps(NULL);
    CHECK_EQUAL(shim->real.CtxPushCurrent(foreign), CUDA_SUCCESS);
    struct fixture fixture = rig_open();
    reel_buffer word = fixture_buffer(fixture, NULL, 4);
    reel_kernel add = rig_kernel(fixture, "add");
    check_thread_keeps(foreign);
    IN_BOTH_MANNERS(manner) {
        begin_ops(fixture, manner);
        CHECK_OK(launch_add(fixture.stream, add, word, word, reel_u32(2)));
        end_ops(fixture, manner);
        check_thread_keeps(foreign);
    }
    CHECK_EQUAL(read_word(fixture, word, 0), 4);
    rig_close(fixture);
    check_thread_keeps(foreign);
}

TEST_ALONE(a_launch_borrows_the_context_only_if_the_driver_insists) {
    use_standin();
    for (int insists = 0; insists < 2; insists++) {
        standin->launches_need_context = insists;
        struct fixture fixture = rig_open();
        reel_buffer word = fixture_buffer(fixture, NULL, 4);
        reel_kernel add = rig_kernel(fixture, "add");
        CHECK_OK(reel_capture_begin(fixture.stream, NULL));
        CHECK_OK(launch_add(fixture.stream, add, word, word, reel_u32(10)));
        reel_graph graph = end_capture(fixture);
        CHECK_OK(reel_graph_launch(fixture.stream, graph));
        size_t pushes = shim->calls_of("cuCtxPushCurrent"), launches = shim->calls_of("cuLaunchKernelEx");
        CHECK_OK(launch_add(fixture.stream, add, word, word, reel_u32(1)));
        CHECK_OK(reel_graph_launch(fixture.stream, graph));
        CHECK_EQUAL(shim->calls_of("cuCtxPushCurrent") - pushes, insists ? 2 : 0);
        CHECK_EQUAL(shim->calls_of("cuLaunchKernelEx") - launches, 1);
        CHECK_EQUAL(read_word(fixture, word, 0), 21);
        check_thread_keeps(NULL);
        rig_close(fixture);
    }
}

TEST(a_copy_within_the_host_is_a_kernel_because_the_drivers_would_block) {
    static char data[1 << 16];
    memset(data, 7, sizeof data);
    struct fixture fixture = standin_open();
    reel_buffer one, other;
    CHECK_OK(reel_buffer_create(fixture.device, sizeof data, REEL_BUFFER_HOST, &one));
    CHECK_OK(reel_buffer_create(fixture.device, sizeof data, REEL_BUFFER_HOST, &other));
    size_t copies = shim->calls_of("cuMemcpyAsync");
    CHECK_OK(reel_upload(fixture.stream, one, data, sizeof data));
    CHECK_OK(reel_copy(fixture.stream, other, one));
    CHECK(holds(fixture, other, data));
    CHECK_EQUAL(shim->calls_of("cuMemcpyAsync"), copies);
    rig_close(fixture);
}

static void *end_elsewhere(void *stream) {
    CHECK_FAILS(reel_capture_end(*(reel_stream *)stream, NULL), REEL_CAPTURE_FAILED, "the thread that began it");
    return NULL;
}

TEST(only_its_own_thread_ends_a_strict_capture_of_a_shared_stream) {
    struct fixture fixture = standin_open();
    reel_stream shared;
    pthread_t thread;
    CHECK_OK(reel_stream_create(fixture.device, &(reel_stream_options){.shared = true}, &shared));
    CHECK_OK(reel_capture_begin(shared, &(reel_capture_options){.native_mode = REEL_NATIVE_GLOBAL}));
    CHECK(pthread_create(&thread, NULL, end_elsewhere, &shared) == 0 && pthread_join(thread, NULL) == 0);
    CHECK_EQUAL(shim->live("open captures"), 1);
    CHECK_OK(reel_capture_end(shared, NULL));
    rig_close(fixture);
}

static CUDA_HOST_NODE_PARAMS held_call;

static CUresult hold_call(CUstream stream, CUhostFn function, void *user) {
    (void)stream;
    held_call = (CUDA_HOST_NODE_PARAMS){function, user};
    return CUDA_SUCCESS;
}

static void set_flag(void *user) {
    *(bool *)user = true;
}

TEST_ALONE(a_host_call_outlives_a_wrapper_that_is_released_during_a_foreign_capture) {
    struct fixture fixture = standin_open();
    reel_stream wrapper;
    CUstream raw;
    bool ran = false;
    rl_cu.LaunchHostFunc = hold_call;
    CHECK_OK(reel_device_make_current(fixture.device));
    CHECK_EQUAL(shim->real.StreamCreateWithPriority(&raw, CU_STREAM_NON_BLOCKING, 0), CUDA_SUCCESS);
    CHECK_OK(reel_stream_wrap(fixture.device, raw, &wrapper));
    CHECK_OK(reel_call(wrapper, set_flag, &ran, NULL, 0));
    CHECK_EQUAL(shim->real.StreamBeginCapture(raw, CU_STREAM_CAPTURE_MODE_RELAXED), CUDA_SUCCESS);
    CHECK_OK(reel_release(wrapper.id));
    CHECK_OK(reel_device_sync(fixture.device));
    held_call.fn(held_call.userData);
    CHECK(ran);
    CUgraph graph;
    CHECK(!shim->real.StreamEndCapture(raw, &graph) && !shim->real.GraphDestroy(graph) &&
          !shim->real.StreamDestroy(raw));
    rig_close(fixture);
}

static const char *nvrtc_for(int chip, int driver_version) {
    const struct nvrtc *nvrtc = NULL;
    CHECK_OK(rl_nvrtc_load(chip, driver_version, &nvrtc));
    return nvrtc->library->path;
}

/* A toolkit of both versions, in which each NVRTC is the stand-in under another name. */
static void check_nvrtc_chosen(int chip, int driver_version, const char *wanted) {
    enter_scratch();
    CHECK(mkdir("lib", 0700) == 0 && symlink(STANDIN_PATH, "lib/libnvrtc.so.12") == 0 &&
          symlink(STANDIN_PATH, "lib/libnvrtc.so.13") == 0);
    setenv("CUDA_HOME", scratch, 1);
    unsetenv("REEL_NVRTC");
    CHECK_CONTAINS(nvrtc_for(chip, driver_version), wanted);
}

/* The loader would take a second link to the stand-in for the same library, hence the copy. */
TEST_ALONE(neither_an_unversioned_nvrtc_nor_one_loaded_earlier_displaces_cuda_12s) {
    char root[PATH_MAX];
    enter_scratch();
    CHECK(mkdir("lib", 0700) == 0 && mkdir("new", 0700) == 0 && mkdir("new/lib", 0700) == 0);
    CHECK(symlink(STANDIN_PATH, "lib/libnvrtc.so.12") == 0);
    struct blob library;
    CHECK_OK(rl_file_read(STANDIN_PATH, 1 << 28, &library));
    CHECK_OK(rl_file_write("new/lib/libnvrtc.so", library.bytes, library.size));
    free(library.bytes);
    snprintf(root, sizeof root, "%s/new", scratch);
    setenv("CUDA_HOME", root, 1);
    setenv("CUDA_PATH", scratch, 1);
    unsetenv("REEL_NVRTC");
    CHECK_CONTAINS(nvrtc_for(90, 13000), "new/lib/libnvrtc.so");
    CHECK_CONTAINS(nvrtc_for(90, 12080), "libnvrtc.so.12");
}

TEST_ALONE(a_driver_for_cuda_12_gets_its_own_toolkit) {
    check_nvrtc_chosen(90, 12080, "libnvrtc.so.12");
}

TEST_ALONE(an_sm_70_gets_cuda_12_on_any_driver) {
    check_nvrtc_chosen(70, 13000, "libnvrtc.so.12");
}

TEST_ALONE(any_other_machine_gets_cuda_13) {
    check_nvrtc_chosen(75, 13000, "libnvrtc.so.13");
}

TEST_ALONE(a_fault_sticks_and_closing_frees_everything) {
    struct fixture fixture = standin_open();
    reel_buffer word = fixture_buffer(fixture, NULL, 4);
    reel_kernel fault = rig_kernel(fixture, "fault");
    bool ran = false;
    CHECK_OK(reel_capture_begin(fixture.stream, NULL));
    CHECK_OK(reel_launch_raw(fixture.stream, fault, ONE_THREAD, NULL));
    CHECK_OK(reel_call(fixture.stream, set_flag, &ran, NULL, 0));
    CHECK_OK(reel_graph_launch(fixture.stream, end_capture(fixture)));
    CHECK_FAILS(reel_stream_sync(fixture.stream), REEL_DEVICE_LOST, "CUDA_ERROR_ILLEGAL_ADDRESS", "new process");
    CHECK_FAILS(reel_fill(fixture.stream, word, reel_u32(1)), REEL_DEVICE_LOST, "CUDA_ERROR_ILLEGAL_ADDRESS");
    CHECK_FAILS(reel_buffer_create(fixture.device, 4, 0, &word), REEL_DEVICE_LOST, "CUDA_ERROR_ILLEGAL_ADDRESS");
    CHECK(!ran);
    rig_close(fixture);
    CHECK_FAILS(try_open("cuda", NULL), REEL_DEVICE_LOST, "CUDA_ERROR_ILLEGAL_ADDRESS");
    rig_check_clean();
}

static reel_status count_stage(reel_stream stream, void *stages) {
    (void)stream;
    ++*(int *)stages;
    return REEL_OK;
}

TEST_ALONE(an_item_that_cannot_be_handed_to_its_next_stage_fails_alone) {
    struct fixture fixture = standin_open();
    reel_pipeline pipeline;
    int stages[2] = {0};
    void *popped;
    CHECK_OK(reel_pipeline_create(fixture.device, (reel_body[]){count_stage, count_stage}, 2, 2, &pipeline));
    fail_call("cuEventRecord", 1, DRIVER_ERROR_UNKNOWN);
    for (size_t i = 0; i < 2; i++) CHECK_OK(reel_pipeline_push(pipeline, &stages[i], 0));
    CHECK_FAILS(reel_pipeline_pop(pipeline, REEL_FOREVER, &popped), REEL_DRIVER_FAILED, "stage 2", "cuEventRecord");
    CHECK(popped == &stages[0] && stages[0] == 1);
    CHECK_OK(reel_pipeline_pop(pipeline, REEL_FOREVER, &popped));
    CHECK(popped == &stages[1] && stages[1] == 2);
    rig_close(fixture);
}
