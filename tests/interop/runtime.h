/* A program on the runtime API, with two numbers to append digits to. */
#ifndef REEL_TESTS_RUNTIME_H
#define REEL_TESTS_RUNTIME_H

#include "runtime_kernels.h"
#include "support/fixture.h"

#include <cuda_runtime_api.h>

#define CHECK_RUNTIME(call) CHECK_EQUAL(call, cudaSuccess)

struct runtime_program {
    struct fixture fixture;
    bool starts_early; /* its GPU can */
    cudaStream_t raw;
    reel_stream shared; /* `raw`, wrapped */
    uint64_t *numbers[2];
    reel_buffer buffers[2]; /* `numbers`, wrapped */
};

struct runtime_program runtime_open(void); /* skips the test without a GPU */
void runtime_close(const struct runtime_program *program);

void launch_raw(const void *kernel, cudaStream_t stream, uint64_t *number, uint32_t digit);
/* Appends the digits to each number in turn, on `raw`. */
void append_to_both(const struct runtime_program *program, const char *digits);
void begin_capture(const struct runtime_program *program);
cudaGraph_t end_capture(const struct runtime_program *program);
/* Waits for the device, and leaves both 0. */
void check_numbers(const struct runtime_program *program, uint64_t first, uint64_t second);
void check_explains(reel_graph graph, const char *words);
/* `early_starts` counts only on a GPU that has them. */
void check_plan(const struct runtime_program *program, reel_graph graph, size_t early_starts, size_t lanes);

#endif
