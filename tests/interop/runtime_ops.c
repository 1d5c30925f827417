/* A runtime API program's kernels as Reel's ops: wrapped, as raw work, and in native ops. */
#include "runtime.h"

#include <stdatomic.h>
#include <unistd.h>

static reel_kernel wrap(const struct runtime_program *program, const void *symbol) {
    cudaFunction_t function;
    reel_kernel kernel;
    CHECK_RUNTIME(cudaGetFuncBySymbol(&function, symbol));
    CHECK_OK(reel_kernel_wrap(program->fixture.device, function, &kernel));
    return kernel;
}

static reel_graph capture_wrapped(const struct runtime_program *program, reel_kernel kernel, uint32_t plan) {
    reel_graph graph;
    CHECK_OK(reel_capture_begin(program->fixture.stream, &(reel_capture_options){.plan = plan}));
    for (uint32_t i = 0; i < 10; i++)
        REEL_LAUNCH(program->fixture.stream, kernel, reel_cover(1, 1), reel_inout(program->buffers[i % 2]),
                    reel_u32(i));
    CHECK_OK(reel_capture_end(program->fixture.stream, &graph));
    CHECK_OK(reel_graph_launch(program->fixture.stream, graph));
    check_numbers(program, 2468, 13579);
    return graph;
}

TEST(wrapped_kernels_start_early_and_branch_only_if_asked) {
    struct runtime_program program = runtime_open();
    reel_kernel kernel = wrap(&program, append_digit);
    check_plan(&program, capture_wrapped(&program, kernel, 0), 9, 1);
    check_plan(&program, capture_wrapped(&program, kernel, REEL_PLAN_INFER), 8, 2);
    runtime_close(&program);
}

enum { CLOSED, OPEN, TIMED_OUT };

static void wait_at_gate(void *gate) {
    for (int waited_ms = 0; *(atomic_int *)gate == CLOSED && waited_ms < 8000; waited_ms++) usleep(1000);
    atomic_compare_exchange_strong((atomic_int *)gate, &(int){CLOSED}, TIMED_OUT);
}

TEST(wrapping_does_not_wait_for_a_stream_that_is_held_up) {
    static atomic_int gate;
    struct runtime_program program = runtime_open();
    append_to_both(&program, "1"); /* the driver's own lazy loading would wait too */
    check_numbers(&program, 1, 1);
    CHECK_RUNTIME(cudaLaunchHostFunc(program.raw, wait_at_gate, &gate));
    append_to_both(&program, "2");
    reel_kernel kernel = wrap(&program, append_digit);
    CHECK_EQUAL(atomic_exchange(&gate, OPEN), CLOSED);
    check_numbers(&program, 2, 2);
    check_plan(&program, capture_wrapped(&program, kernel, 0), 0, 1);
    check_plan(&program, capture_wrapped(&program, wrap(&program, append_digit), 0), 9, 1);
    runtime_close(&program);
}

TEST(a_wrapped_kernel_with_variables_keeps_its_order) {
    struct runtime_program program = runtime_open();
    CHECK_RUNTIME(cudaMemcpyToSymbol(constant_digit, &(uint32_t){0}, sizeof(uint32_t), 0, cudaMemcpyHostToDevice));
    CHECK_RUNTIME(cudaDeviceSynchronize());
    check_plan(&program, capture_wrapped(&program, wrap(&program, append_with_variables), REEL_PLAN_INFER), 9, 1);
    runtime_close(&program);
}

TEST(raw_work_starts_early_and_branches_only_if_asked) {
    struct runtime_program program = runtime_open();
    for (size_t infers = 0; infers < 2; infers++) {
        reel_graph graph;
        CHECK_OK(reel_capture_begin(program.shared, &(reel_capture_options){.plan = infers ? REEL_PLAN_INFER : 0}));
        CHECK_OK(reel_fill(program.shared, program.buffers[1], reel_u64(9)));
        append_to_both(&program, "12345");
        CHECK_OK(reel_capture_end(program.shared, &graph));
        check_plan(&program, graph, 9 - infers, 1 + infers);
        CHECK_OK(reel_graph_launch(program.shared, graph));
        check_numbers(&program, 12345, 912345);
    }
    runtime_close(&program);
}

static reel_status append_in_body(void *stream, void *const *addresses, void *digit) {
    launch_raw(append_digit, stream, addresses[0], *(uint32_t *)digit);
    return REEL_OK;
}

static void append_purely(const struct runtime_program *program, size_t which, uint32_t digit) {
    reel_arg access = reel_inout(program->buffers[which]);
    CHECK_OK(reel_native_pure(program->fixture.stream, append_in_body, &digit, &access, 1));
}

TEST(pure_native_ops_are_ordered_by_their_accesses_alone) {
    struct runtime_program program = runtime_open();
    reel_graph graph;
    append_purely(&program, 0, 9);
    CHECK_OK(reel_capture_begin(program.fixture.stream, NULL));
    for (uint32_t i = 0; i < 6; i++) append_purely(&program, i % 2, i);
    CHECK_OK(reel_capture_end(program.fixture.stream, &graph));
    check_plan(&program, graph, 0, 2);
    CHECK_OK(reel_graph_launch(program.fixture.stream, graph));
    check_numbers(&program, 9024, 135);
    runtime_close(&program);
}

static double metric(const struct runtime_program *program, const char *name) {
    char *text;
    CHECK_OK(reel_device_metrics(program->fixture.device, &text));
    const char *line = strstr(text, name);
    CHECK_THAT(line, "there is no %s in: %s", name, text);
    double value = strtod(line + strcspn(line, " "), NULL);
    free(text);
    return value;
}

TEST(a_pure_native_op_does_not_cut_a_step) {
    enum { ROUNDS = 8, ROUNDS_BEFORE_THE_GRAPH = 2 };
    struct runtime_program program = runtime_open();
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        CHECK_OK(reel_step_begin(program.fixture.stream));
        CHECK_OK(reel_fill(program.fixture.stream, program.buffers[0], reel_u64(9)));
        append_purely(&program, 0, round);
        CHECK_OK(reel_copy(program.fixture.stream, program.buffers[1], program.buffers[0]));
        append_purely(&program, 1, round + 1);
        CHECK_OK(reel_step_end(program.fixture.stream));
        check_numbers(&program, 90 + round, 900 + 11 * round + 1);
    }
    CHECK_EQUAL(metric(&program, "\nreel_step_hits_total"), ROUNDS - ROUNDS_BEFORE_THE_GRAPH);
    runtime_close(&program);
}
