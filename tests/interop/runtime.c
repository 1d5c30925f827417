/* The runtime API's side of the tests. */
#include "runtime.h"

struct runtime_program runtime_open(void) {
    struct runtime_program program = {.fixture = fixture_open()};
    program.starts_early = fixture_info(program.fixture).compute_capability >= 90;
    CHECK_RUNTIME(cudaStreamCreateWithFlags(&program.raw, cudaStreamNonBlocking));
    CHECK_OK(reel_stream_wrap(program.fixture.device, program.raw, &program.shared));
    for (int i = 0; i < 2; i++) {
        CHECK_RUNTIME(cudaMalloc((void **)&program.numbers[i], sizeof(uint64_t)));
        CHECK_RUNTIME(cudaMemset(program.numbers[i], 0, sizeof(uint64_t)));
        CHECK_OK(reel_buffer_wrap(program.fixture.device, program.numbers[i], sizeof(uint64_t), NULL, NULL,
                                  &program.buffers[i]));
    }
    CHECK_RUNTIME(cudaDeviceSynchronize());
    return program;
}

void runtime_close(const struct runtime_program *program) {
    fixture_close(program->fixture);
    for (int i = 0; i < 2; i++) CHECK_RUNTIME(cudaFree(program->numbers[i]));
    CHECK_RUNTIME(cudaStreamDestroy(program->raw));
}

void launch_raw(const void *kernel, cudaStream_t stream, uint64_t *number, uint32_t digit) {
    const dim3 one = {1, 1, 1};
    CHECK_RUNTIME(cudaLaunchKernel(kernel, one, one, (void *[]){&number, &digit}, 0, stream));
}

void append_to_both(const struct runtime_program *program, const char *digits) {
    for (; *digits; digits++)
        for (int i = 0; i < 2; i++)
            launch_raw(append_digit, program->raw, program->numbers[i], (uint32_t)*digits - '0');
}

void begin_capture(const struct runtime_program *program) {
    CHECK_RUNTIME(cudaStreamBeginCapture(program->raw, cudaStreamCaptureModeGlobal));
}

cudaGraph_t end_capture(const struct runtime_program *program) {
    cudaGraph_t graph;
    CHECK_RUNTIME(cudaStreamEndCapture(program->raw, &graph));
    return graph;
}

void check_numbers(const struct runtime_program *program, uint64_t first, uint64_t second) {
    CHECK_OK(reel_device_sync(program->fixture.device));
    for (int i = 0; i < 2; i++) {
        uint64_t number;
        CHECK_RUNTIME(cudaMemcpy(&number, program->numbers[i], sizeof number, cudaMemcpyDeviceToHost));
        CHECK_EQUAL(number, i ? second : first);
        CHECK_RUNTIME(cudaMemset(program->numbers[i], 0, sizeof number));
    }
    CHECK_RUNTIME(cudaDeviceSynchronize());
}

void check_explains(reel_graph graph, const char *words) {
    char *text;
    CHECK_OK(reel_graph_explain(graph, &text));
    CHECK_CONTAINS(text, words);
    free(text);
}

void check_plan(const struct runtime_program *program, reel_graph graph, size_t early_starts, size_t lanes) {
    reel_graph_info info = fixture_graph_info(graph);
    char *text;
    CHECK_OK(reel_graph_explain(graph, &text));
    CHECK_THAT(info.early_starts == (program->starts_early ? early_starts : 0) && info.lanes == lanes,
               "it has %zu early starts and %zu lanes, not %zu and %zu: %s", info.early_starts, info.lanes,
               early_starts, lanes, text);
    free(text);
}
