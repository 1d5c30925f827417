/* Importing the graphs of a runtime API program. */
#include "runtime.h"

#include <stdatomic.h>
#include <unistd.h>

static cudaGraph_t graph_of_digits(const struct runtime_program *program, const char *digits) {
    begin_capture(program);
    append_to_both(program, digits);
    return end_capture(program);
}

/* Destroys the driver's graph. */
static reel_graph import(const struct runtime_program *program, cudaGraph_t native) {
    reel_graph graph;
    CHECK_OK(reel_graph_import(program->fixture.device, native, NULL, &graph));
    CHECK_RUNTIME(cudaGraphDestroy(native));
    return graph;
}

static void update(reel_graph graph, cudaGraph_t native) {
    CHECK_OK(reel_graph_update(graph, native));
    CHECK_RUNTIME(cudaGraphDestroy(native));
}

TEST(an_import_finds_the_ptx_in_the_program) {
    struct runtime_program program = runtime_open();
    reel_graph graph = import(&program, graph_of_digits(&program, "12345"));
    check_plan(&program, graph, 8, 2);
    CHECK_OK(reel_graph_launch(program.fixture.stream, graph));
    CHECK_OK(reel_graph_launch(program.shared, graph));
    check_numbers(&program, 1234512345, 1234512345);
    runtime_close(&program);
}

TEST(early_copies_share_the_programs_variables) {
    struct runtime_program program = runtime_open();
    uint32_t count = 0;
    begin_capture(&program);
    for (uint32_t i = 0; i < 4; i++) launch_raw(append_with_variables, program.raw, program.numbers[i % 2], i);
    reel_graph graph = import(&program, end_capture(&program));
    check_plan(&program, graph, 3, 1);
    CHECK_RUNTIME(cudaMemcpyToSymbol(launch_count, &count, sizeof count, 0, cudaMemcpyHostToDevice));
    for (uint32_t added = 1; added <= 2; added++) {
        CHECK_RUNTIME(cudaMemcpyToSymbol(constant_digit, &added, sizeof added, 0, cudaMemcpyHostToDevice));
        CHECK_RUNTIME(cudaDeviceSynchronize());
        CHECK_OK(reel_graph_launch(program.fixture.stream, graph));
        check_numbers(&program, 2 + 11 * added, 13 + 11 * added);
    }
    CHECK_RUNTIME(cudaMemcpyFromSymbol(&count, launch_count, sizeof count, 0, cudaMemcpyDeviceToHost));
    CHECK_EQUAL(count, 8);
    runtime_close(&program);
}

TEST(an_update_changes_neither_queued_launches_nor_a_capture) {
    struct runtime_program program = runtime_open();
    reel_stream stream = program.fixture.stream;
    reel_graph graph = import(&program, graph_of_digits(&program, "123")), outer;
    CHECK_OK(reel_capture_begin(stream, NULL));
    CHECK_OK(reel_graph_launch(stream, graph));
    CHECK_OK(reel_capture_end(stream, &outer));
    CHECK_OK(reel_graph_launch(stream, graph));
    update(graph, graph_of_digits(&program, "456"));
    CHECK_OK(reel_graph_launch(program.shared, graph));
    CHECK_EQUAL(fixture_graph_info(graph).patches, 6);
    CHECK_EQUAL(fixture_graph_info(graph).rebuilds, 0);
    update(graph, graph_of_digits(&program, "78"));
    CHECK_OK(reel_graph_launch(stream, graph));
    CHECK_EQUAL(fixture_graph_info(graph).rebuilds, 1);
    CHECK_OK(reel_release(graph.id));
    CHECK_OK(reel_graph_launch(stream, outer));
    check_numbers(&program, 12345678123, 12345678123);
    runtime_close(&program);
}

static cudaGraph_t graph_that_allocates(const struct runtime_program *program, uint32_t digit) {
    uint64_t *temporary, *number = program->numbers[0];
    begin_capture(program);
    CHECK_RUNTIME(cudaMallocAsync((void **)&temporary, sizeof *number, program->raw));
    CHECK_RUNTIME(cudaMemcpyAsync(temporary, number, sizeof *number, cudaMemcpyDeviceToDevice, program->raw));
    launch_raw(append_digit, program->raw, temporary, digit);
    CHECK_RUNTIME(cudaMemcpyAsync(number, temporary, sizeof *number, cudaMemcpyDeviceToDevice, program->raw));
    CHECK_RUNTIME(cudaFreeAsync(temporary, program->raw));
    return end_capture(program);
}

TEST(a_graph_that_allocates_runs_as_it_is) {
    struct runtime_program program = runtime_open();
    reel_stream stream = program.fixture.stream;
    cudaGraph_t native = graph_that_allocates(&program, 1);
    cudaGraphExec_t exec;
    reel_graph graph;
    CHECK_RUNTIME(cudaGraphInstantiate(&exec, native, 0));
    CHECK_FAILS(reel_graph_import(program.fixture.device, native, NULL, &graph), REEL_UNSUPPORTED, "one executable");
    CHECK_RUNTIME(cudaGraphExecDestroy(exec));
    graph = import(&program, native);
    check_explains(graph, "it allocates or frees memory");
    CHECK_OK(reel_graph_launch(stream, graph));
    update(graph, graph_of_digits(&program, "23"));
    CHECK_OK(reel_graph_launch(stream, graph));
    update(graph, graph_that_allocates(&program, 4));
    CHECK_OK(reel_graph_launch(stream, graph));
    check_numbers(&program, 1234, 23);
    runtime_close(&program);
}

static void count_destruction(void *count) {
    ++*(atomic_int *)count;
}

static cudaGraph_t graph_with_user_object(const struct runtime_program *program, atomic_int *destructions) {
    cudaGraph_t graph = graph_of_digits(program, "12");
    cudaUserObject_t object;
    CHECK_RUNTIME(cudaUserObjectCreate(&object, destructions, count_destruction, 1, cudaUserObjectNoDestructorSync));
    CHECK_RUNTIME(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    return graph;
}

/* The driver destroys a user object on a thread of its own, so only the test's time limit ends a wait in vain. */
TEST(an_imported_graph_holds_the_user_objects_of_its_latest_version) {
    static atomic_int first, second;
    struct runtime_program program = runtime_open();
    reel_graph graph = import(&program, graph_with_user_object(&program, &first));
    CHECK_OK(reel_graph_launch(program.fixture.stream, graph));
    check_numbers(&program, 12, 12);
    CHECK_EQUAL(first, 0);
    update(graph, graph_with_user_object(&program, &second));
    CHECK_OK(reel_graph_launch(program.fixture.stream, graph));
    check_numbers(&program, 12, 12);
    CHECK_EQUAL(second, 0);
    runtime_close(&program);
    while (!first || !second) usleep(1000);
}
