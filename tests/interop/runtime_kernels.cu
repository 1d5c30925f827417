#include "runtime_kernels.h"

static __constant__ uint32_t added_digit;
static __device__ uint32_t launches;

static __device__ __noinline__ void append_slowly(uint64_t *number, uint32_t digit) {
    uint64_t before = *number;
    __nanosleep(100000);
    *number = 10 * before + digit;
}

static __global__ void append(uint64_t *number, uint32_t digit) {
    append_slowly(number, digit);
}

static __global__ void append_and_count(uint64_t *number, uint32_t digit) {
    append_slowly(number, digit + added_digit);
    launches++;
}

const void *const append_digit = (const void *)append, *const append_with_variables = (const void *)append_and_count;
const void *const constant_digit = &added_digit, *const launch_count = &launches;
