/* Calls of cuBLAS and cuFFT in the stand-in: their nodes, workspaces and patches. */
#include "inspect.h"

/* Large enough to be worth a lane. */
enum { SIDE = 256, BYTES = SIDE * SIDE * 4 };

static const reel_gemm_layout square = {.m = SIDE, .n = SIDE, .k = SIDE, .type = REEL_F32};

static reel_buffer matrix(struct fixture fixture, float value) {
    reel_buffer buffer = fixture_buffer(fixture, NULL, BYTES);
    CHECK_OK(reel_fill(fixture.stream, buffer, reel_f32(value)));
    return buffer;
}

static float first_of(struct fixture fixture, reel_buffer buffer) {
    float value;
    CHECK_OK(reel_download(fixture.stream, &value, word_of(buffer, 0), sizeof value));
    return value;
}

static reel_graph squaring(struct fixture fixture, reel_buffer to, reel_buffer from) {
    CHECK_OK(reel_capture_begin(fixture.stream, NULL));
    CHECK_OK(reel_gemm(fixture.stream, &square, 1, from, from, 0, to));
    return end_capture(fixture);
}

static const struct library_job *job_at(reel_graph graph, size_t index) {
    return node_at(built(graph), index)->pointers[0];
}

static bool share_workspace(const struct library_job *one, const struct library_job *other) {
    uintptr_t first = (uintptr_t)one->workspace, second = (uintptr_t)other->workspace;
    return first < second + other->workspace_bytes && second < first + one->workspace_bytes;
}

TEST(a_library_call_becomes_a_kernel_behind_which_the_next_starts_early) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0), c = matrix(fixture, 0);
    reel_kernel add = rig_kernel(fixture, "add");
    CHECK_OK(reel_capture_begin(fixture.stream, NULL));
    CHECK_OK(launch_add(fixture.stream, add, a, a, reel_u32(0)));
    CHECK_OK(reel_gemm(fixture.stream, &square, 1, a, a, 0, b));
    CHECK_OK(launch_add(fixture.stream, add, c, b, reel_u32(0)));
    reel_graph graph = end_capture(fixture);
    CHECK_OUTLINE(graph, "add gemm<0 add~1");
    CHECK_OK(reel_graph_launch(fixture.stream, graph));
    CHECK(first_of(fixture, c) == 9);
    rig_close(fixture);
}

static void check_settings_as_cublas(size_t workspace_bytes) {
    struct fixture fixture = standin_open();
    reel_gemm_layout small = {.m = 2, .n = 2, .k = SIDE, .type = REEL_F32};
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0);
    CHECK_OK(reel_capture_begin(fixture.stream, NULL));
    CHECK_OK(reel_gemm_as_cublas(fixture.stream, &small, 1, a, a, 0, b));
    CHECK_OK(reel_gemm(fixture.stream, &small, 1, b, b, 0, a));
    reel_graph graph = end_capture(fixture);
    CHECK(job_at(graph, 0)->workspace_bytes == workspace_bytes && job_at(graph, 0)->math_mode == 0);
    CHECK(job_at(graph, 1)->workspace_bytes == 1 << 20 && job_at(graph, 1)->math_mode == 16);
    CHECK_OK(reel_graph_launch(fixture.stream, graph));
    CHECK(first_of(fixture, a) == 81);
    rig_close(fixture);
}

TEST_ALONE(only_a_product_as_cublas_gets_its_default_workspace_and_math_mode) {
    unsetenv("CUBLAS_WORKSPACE_CONFIG");
    check_settings_as_cublas(32 << 20);
    standin->chip = 80;
    check_settings_as_cublas(4 << 20);
    setenv("CUBLAS_WORKSPACE_CONFIG", ":16:8:8192:2", 1);
    check_settings_as_cublas(8 << 20);
}

TEST(calls_that_may_run_side_by_side_have_separate_workspaces) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0), c = matrix(fixture, 0), d = matrix(fixture, 0);
    reel_fft_layout transform = {.kind = REEL_FFT_FORWARD, .type = REEL_F32, .size = {BYTES / 8}};
    CHECK_OK(reel_capture_begin(fixture.stream, NULL));
    CHECK_OK(reel_gemm(fixture.stream, &square, 1, a, a, 0, b));
    CHECK_OK(reel_gemm(fixture.stream, &square, 1, a, a, 0, c));
    CHECK_OK(reel_fft(fixture.stream, &transform, d, a));
    reel_graph graph = end_capture(fixture), other = squaring(fixture, b, a);
    CHECK_OUTLINE(graph, "builtin_copy gemm<0 gemm<0 fft<0");
    for (size_t i = 1; i <= 3; i++) {
        CHECK(!share_workspace(job_at(graph, i), job_at(graph, i % 3 + 1)));
        CHECK(!share_workspace(job_at(graph, i), job_at(other, 0)));
    }
    rig_close(fixture);
}

static const reel_gemm_layout wide = {.m = 512, .n = 512, .k = 1, .type = REEL_F32}; /* takes the largest workspace */

TEST(the_steps_of_a_stream_share_workspaces_and_stay_in_its_cache) {
    enum { PRODUCTS = 8, PRODUCT_BYTES = 4 * BYTES, ROUNDS = 12 };
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), products = fixture_buffer(fixture, NULL, PRODUCTS * PRODUCT_BYTES);
    size_t launches = shim->calls_of("cuGraphLaunch");
    long allocations = shim->live("allocations");
    for (size_t round = 0; round < ROUNDS; round++) {
        CHECK_OK(reel_step_begin(fixture.stream));
        for (size_t i = round % 2; i < PRODUCTS; i++)
            CHECK_OK(
                reel_gemm(fixture.stream, &wide, 1, a, a, 0, reel_slice(products, i * PRODUCT_BYTES, PRODUCT_BYTES)));
        CHECK_OK(reel_step_end(fixture.stream));
    }
    CHECK_EQUAL(shim->calls_of("cuGraphLaunch") - launches, ROUNDS - 2);
    CHECK_EQUAL(shim->live("graphs"), 2 + PRODUCTS + (PRODUCTS - 1)); /* each keeps the captures of its calls */
    CHECK_EQUAL(shim->live("allocations") - allocations, PRODUCTS);
    rig_close(fixture);
}

static const struct library_job *job_in(CUgraphNode conditional) {
    CHECK(conditional->kind == CONDITIONAL_NODE);
    return conditional->inner->first->pointers[0];
}

TEST(the_cases_of_a_switch_share_a_workspace_but_not_with_a_switch_beside_it) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), selector = fixture_buffer(fixture, NULL, 4);
    reel_graph bodies[] = {squaring(fixture, matrix(fixture, 0), a), squaring(fixture, matrix(fixture, 0), a)};
    CHECK_OK(reel_capture_begin(fixture.stream, NULL));
    for (int i = 0; i < 2; i++) CHECK_OK(reel_if(fixture.stream, selector, bodies[i], bodies[i]));
    reel_graph graph = end_capture(fixture);
    CHECK_OUTLINE(graph, "builtin_copy decide~0 if<1(gemm) if<2(gemm) decide~0 if<4(gemm) if<5(gemm)");
    CUgraph nodes = built(graph);
    CHECK(share_workspace(job_in(node_at(nodes, 2)), job_in(node_at(nodes, 3))));
    CHECK(!share_workspace(job_in(node_at(nodes, 2)), job_in(node_at(nodes, 5))));
    rig_close(fixture);
}

TEST(a_stream_keeps_only_the_newest_of_its_large_workspaces) {
    enum { LENGTH = 1 << 20, ROW_BYTES = 4 * LENGTH + 8, FIRST_LARGE = 9, BATCH = 12 };
    struct fixture fixture = standin_open();
    reel_buffer from = fixture_buffer(fixture, NULL, BATCH * ROW_BYTES), to = fixture_buffer(fixture, NULL, from.size);
    long allocations = shim->live("allocations");
    for (size_t batch = FIRST_LARGE; batch <= BATCH; batch++)
        CHECK_OK(reel_fft(fixture.stream, &(reel_fft_layout){REEL_FFT_C2R, REEL_F32, .size = {LENGTH}, .batch = batch},
                          to, from));
    CHECK_EQUAL(shim->live("allocations") - allocations, 1);
    rig_close(fixture);
}

static void square_in_steps(struct fixture fixture, reel_buffer to, reel_buffer from) {
    for (int round = 0; round < 3; round++) {
        CHECK_OK(reel_step_begin(fixture.stream));
        CHECK_OK(reel_gemm(fixture.stream, &square, 1, from, from, 0, to));
        CHECK_OK(reel_step_end(fixture.stream));
    }
}

TEST(a_stream_gives_up_its_workspaces_when_memory_runs_out) {
    enum { LENGTH = 1 << 20, BATCH = 9 };
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0), none;
    reel_buffer from = fixture_buffer(fixture, NULL, BATCH * (4 * LENGTH + 8)),
                to = fixture_buffer(fixture, NULL, from.size);
    CHECK(first_of(fixture, a) == 3);
    CHECK_STATUS(reel_buffer_create(fixture.device, 2 * fixture_info(fixture).memory_total, 0, &none),
                 REEL_OUT_OF_MEMORY);
    long allocations = shim->live("allocations");
    for (int turn = 0; turn < 2; turn++) {
        CHECK_OK(reel_fft(fixture.stream, &(reel_fft_layout){REEL_FFT_C2R, REEL_F32, .size = {LENGTH}, .batch = BATCH},
                          to, from));
        square_in_steps(fixture, b, a);
        CHECK_EQUAL(shim->live("allocations") - allocations, 2);
        CHECK_STATUS(reel_buffer_create(fixture.device, 2 * fixture_info(fixture).memory_total, 0, &none),
                     REEL_OUT_OF_MEMORY);
        CHECK_EQUAL(shim->live("allocations"), allocations);
    }
    CHECK(first_of(fixture, b) == 9);
    rig_close(fixture);
}

static void fail_next_allocation(void) {
    fail_call("cuMemAllocFromPoolAsync", 1, CUDA_ERROR_OUT_OF_MEMORY);
}

/* Leaves less free than a `wide` product's workspace. */
static void fill_device(struct fixture fixture) {
    while (reel_buffer_create(fixture.device, 8 << 20, 0, &(reel_buffer){0}) == REEL_OK) continue;
}

/* The same, with more than that in idle scratch. */
static void crowd_with_scratch(struct fixture fixture) {
    reel_buffer scratch;
    CHECK_OK(reel_buffer_scratch(fixture.stream, 64 << 20, &scratch));
    fill_device(fixture);
    CHECK_OK(reel_release(scratch.id));
}

TEST(a_call_makes_room_for_its_workspace_eagerly_and_in_a_step) {
    for (int in_step = 0; in_step < 2; in_step++) {
        struct fixture fixture = standin_open();
        reel_buffer a = matrix(fixture, 3), product = fixture_buffer(fixture, NULL, 4 * BYTES);
        crowd_with_scratch(beside(fixture));
        if (in_step) CHECK_OK(reel_step_begin(fixture.stream));
        CHECK_OK(reel_gemm(fixture.stream, &wide, 1, a, a, 0, product));
        if (in_step) CHECK_OK(reel_step_end(fixture.stream));
        CHECK(first_of(fixture, product) == 9);
        rig_close(fixture);
    }
}

TEST(an_open_step_is_right_after_another_stream_has_taken_its_workspace) {
    struct fixture fixture = standin_open(), other = beside(fixture);
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0), none;
    square_in_steps(fixture, b, a);
    CHECK_OK(reel_fill(fixture.stream, b, reel_u32(0)));
    CHECK_OK(reel_step_begin(fixture.stream));
    CHECK_OK(reel_gemm(fixture.stream, &square, 1, a, a, 0, b));
    CHECK_STATUS(reel_buffer_scratch(other.stream, 2 * fixture_info(fixture).memory_total, &none), REEL_OUT_OF_MEMORY);
    CHECK_OK(reel_step_end(fixture.stream));
    CHECK(first_of(fixture, b) == 9); /* the stand-in complains of a workspace that is gone */
    rig_close(fixture);
}

TEST_ALONE(check_mode_does_not_repeat_a_call_whose_wait_failed) {
    struct fixture fixture = {.is_gpu = true};
    use_standin();
    CHECK_OK(reel_device_open(&(reel_device_options){.spec = "cuda", .check = true}, &fixture.device));
    fixture = beside(fixture);
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0);
    CHECK_OK(reel_gemm(fixture.stream, &square, 1, a, a, 1, b));
    fail_call("cuStreamSynchronize", 2, CUDA_ERROR_OUT_OF_MEMORY); /* the first wait is for earlier work */
    CHECK_STATUS(reel_gemm(fixture.stream, &square, 1, a, a, 1, b), REEL_OUT_OF_MEMORY);
    CHECK_EQUAL(shim->calls_of("cublasGemmEx"), 2);
    rig_close(fixture);
}

TEST(a_call_that_cuts_a_full_step_does_not_hide_that_the_part_before_ran_out_of_memory) {
    enum { FULL_STEP = 1 << 16 };
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), product = fixture_buffer(fixture, NULL, 4 * BYTES);
    fill_device(fixture);
    CHECK_OK(reel_step_begin(fixture.stream));
    CHECK_OK(reel_gemm(fixture.stream, &wide, 1, a, a, 0, product));
    for (int i = 1; i < FULL_STEP; i++) CHECK_OK(reel_fill(fixture.stream, word_of(product, 1), reel_u32(1)));
    (void)reel_gemm(fixture.stream, &wide, 1, a, a, 0, product);
    CHECK_STATUS(reel_step_end(fixture.stream), REEL_OUT_OF_MEMORY);
    rig_close(fixture);
}

TEST_ALONE(a_build_that_runs_out_of_memory_evicts_the_steps_whose_workspaces_it_takes) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0), c = matrix(fixture, 0);
    square_in_steps(fixture, b, a);
    for (int round = 0; round < 2; round++) { /* the second is built, and its second lane needs a workspace */
        CHECK_OK(reel_step_begin(fixture.stream));
        CHECK_OK(reel_gemm(fixture.stream, &square, 1, a, a, 0, b));
        CHECK_OK(reel_gemm(fixture.stream, &square, 1, a, a, 0, c));
        if (round) fail_next_allocation();
        CHECK_OK(reel_step_end(fixture.stream));
    }
    CHECK(shim->failed);
    CHECK_OK(reel_device_sync(fixture.device));
    size_t launches = shim->calls_of("cuGraphLaunch");
    square_in_steps(fixture, b, a);                             /* the stand-in complains of a workspace that is gone */
    CHECK_EQUAL(shim->calls_of("cuGraphLaunch") - launches, 2); /* its first round is eager again */
    rig_close(fixture);
}

TEST_ALONE(a_workspace_is_not_freed_while_its_stream_may_still_use_it) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0), none;
    square_in_steps(fixture, b, a);
    size_t frees = shim->calls_of("cuMemFreeAsync");
    shim->refused[0] = "cuStreamSynchronize";
    shim->refused[1] = "cuEventSynchronize";
    shim->refused[2] = "cuStreamQuery";
    fail_next_allocation();
    CHECK(reel_buffer_create(fixture.device, 4, 0, &none) != REEL_OK);
    memset(shim->refused, 0, sizeof shim->refused);
    CHECK_EQUAL(shim->calls_of("cuMemFreeAsync") - frees, 1); /* the buffer's second try, undone */
    CHECK_OK(reel_device_sync(fixture.device));
    CHECK_EQUAL(shim->calls_of("cuMemFreeAsync") - frees, 2);
    rig_close(fixture);
}

TEST(a_graph_keeps_its_workspace_when_another_is_released) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0);
    reel_graph kept = squaring(fixture, b, a);
    CHECK_OK(reel_device_sync(fixture.device));
    long allocations = shim->live("allocations");
    CHECK_OK(reel_release(squaring(fixture, b, a).id));
    CHECK_OK(reel_device_sync(fixture.device));
    CHECK_EQUAL(shim->live("allocations"), allocations);
    CHECK_OK(reel_graph_launch(fixture.stream, kept));
    CHECK(first_of(fixture, b) == 9);
    rig_close(fixture);
}

/* For a graph from `squaring`. */
static uint64_t rebuilds_to_square_another(struct fixture fixture, reel_graph graph, reel_buffer to, reel_buffer from) {
    CHECK_OK(reel_graph_bind(graph, from, matrix(fixture, 5)));
    CHECK_OK(reel_graph_launch(fixture.stream, graph));
    CHECK(first_of(fixture, to) == 25);
    return fixture_graph_info(graph).rebuilds;
}

static void check_call_is_patched(const char *outline) {
    struct fixture fixture = rig_open();
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0);
    reel_graph graph = squaring(fixture, b, a);
    CHECK_OUTLINE(graph, outline);
    CHECK_EQUAL(rebuilds_to_square_another(fixture, graph, b, a), 0);
    rig_close(fixture);
}

TEST(binding_patches_a_library_call) {
    use_standin();
    check_call_is_patched("gemm");
}

TEST_ALONE(a_call_that_is_more_than_kernels_is_a_child_graph_and_is_patched) {
    use_standin();
    standin->libraries_copy = true;
    check_call_is_patched("child(copy gemm<0)");
}

TEST_ALONE(a_call_that_allocates_stays_in_one_graph_and_is_built_again_for_a_change) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0);
    void *native;
    standin->libraries_allocate = true;
    reel_graph graph = squaring(fixture, b, a);
    CHECK_OK(reel_graph_get_native(graph, &native, NULL));
    CHECK_EQUAL(((CUgraph)native)->first->next->kind, ALLOCATION_NODE);
    CHECK_EQUAL(rebuilds_to_square_another(fixture, graph, b, a), 1);
    rig_close(fixture);
}

TEST_ALONE(a_call_whose_nodes_change_is_built_again) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0);
    reel_graph graph = squaring(fixture, b, a);
    standin->libraries_copy = true;
    CHECK_EQUAL(rebuilds_to_square_another(fixture, graph, b, a), 1);
    rig_close(fixture);
}

TEST_ALONE(a_call_whose_cluster_changes_is_built_again_as_a_line_and_as_a_child) {
    struct fixture fixture = standin_open();
    for (int is_child = 0; is_child < 2; is_child++) {
        reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0);
        standin->libraries_copy = is_child;
        standin->library_cluster = 2;
        reel_graph graph = squaring(fixture, b, a);
        standin->library_cluster = 4;
        CHECK_EQUAL(rebuilds_to_square_another(fixture, graph, b, a), 1);
    }
    rig_close(fixture);
}

TEST_ALONE(a_call_is_patched_on_a_chip_without_clusters) {
    use_standin();
    standin->chip = 80;
    check_call_is_patched("gemm");
}

static struct fixture closed_at_exit;

static void close_and_check_cublas_is_left_alone(void) {
    CHECK_OK(reel_device_close(closed_at_exit.device));
    CHECK_EQUAL(shim->live("cuBLAS handles"), 1);
    _Exit(0); /* before a leak checker finds that handle */
}

TEST_ALONE(an_exit_handler_from_before_a_library_started_does_not_call_it) {
    closed_at_exit = standin_open();
    CHECK_EQUAL(atexit(close_and_check_cublas_is_left_alone), 0);
    reel_buffer a = matrix(closed_at_exit, 3);
    CHECK_OK(reel_gemm(closed_at_exit.stream, &square, 1, a, a, 0, matrix(closed_at_exit, 0)));
}

TEST(a_transform_goes_through_the_workspace_where_cufft_would_overwrite_or_refuse_a_side) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), odd = reel_slice(matrix(fixture, 0), 4, 64);
    reel_fft_layout transform = {.kind = REEL_FFT_C2R, .type = REEL_F32, .size = {16}};
    CHECK_OK(reel_capture_begin(fixture.stream, NULL));
    CHECK_OK(reel_fft(fixture.stream, &transform, odd, reel_slice(a, 0, 72)));
    reel_graph graph = end_capture(fixture);
    CHECK_OUTLINE(graph, "builtin_copy fft<0 builtin_copy<1");
    CHECK_OK(reel_graph_launch(fixture.stream, graph));
    CHECK(first_of(fixture, odd) == 3);
    rig_close(fixture);
}

TEST(idle_plans_are_bounded) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3);
    for (size_t length = 2; length < 100; length++) {
        reel_buffer part = reel_slice(a, 0, 8 * length);
        CHECK_OK(
            reel_fft(fixture.stream, &(reel_fft_layout){REEL_FFT_FORWARD, REEL_F32, .size = {length}}, part, part));
    }
    CHECK(shim->live("cuFFT plans") <= 32);
    rig_close(fixture);
}

TEST_ALONE(a_private_capture_that_was_broken_is_tried_again) {
    struct fixture fixture = standin_open();
    reel_buffer a = matrix(fixture, 3), b = matrix(fixture, 0);
    fail_call("cuStreamEndCapture", 1, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    CHECK_OK(reel_graph_launch(fixture.stream, squaring(fixture, b, a)));
    CHECK_EQUAL(shim->calls_of("cuStreamEndCapture"), 2);
    CHECK(first_of(fixture, b) == 9);
    rig_close(fixture);
}
