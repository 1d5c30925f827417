/* The kernels of the scenarios. Each mixes `count` words of `from` into `to`, so that the result shows their order. */
#ifdef __REEL_CPU__
#include <unistd.h>
#endif

#if !defined(__REEL_CPU__) && __CUDA_ARCH__ >= 900
#define GRID_CONTROL(what) asm volatile("griddepcontrol." what ";" ::: "memory")
#else
#define GRID_CONTROL(what)
#endif

#define OTHER_PARAMETERS                                                                                               \
    int *extra, unsigned long long *times, unsigned to_at, unsigned from_at, unsigned count, unsigned delay
#define KERNEL(name) extern "C" __global__ void name(unsigned *to, const unsigned *from, OTHER_PARAMETERS)
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

static __device__ unsigned long long now() {
    unsigned long long nanoseconds = 0;
#ifndef __REEL_CPU__
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds)::"memory");
#endif
    return nanoseconds;
}

static __device__ void linger(unsigned microseconds) {
#ifdef __REEL_CPU__
    if (microseconds && threadIdx.x == 0) usleep(microseconds);
#else
    for (unsigned long long start = now(); now() - start < 1000ULL * microseconds;) __nanosleep(500);
#endif
}

#define BLEND(to, from)                                                                                                \
    linger(delay);                                                                                                     \
    if (INDEX < count) (to) = 3 * (to) + (from)

KERNEL(blend) {
    BLEND(to[to_at + INDEX], from[from_at + INDEX]);
}

KERNEL(scatter) {
    BLEND(to[extra[INDEX]], from[from_at + INDEX]);
}

KERNEL(gather) {
    BLEND(to[to_at + INDEX], from[extra[INDEX]]);
}

KERNEL(through_pointer) {
    unsigned *loaded = *(unsigned **)extra;
    BLEND(loaded[to_at + INDEX], from[from_at + INDEX]);
}

struct pointers {
    unsigned *to;
    const unsigned *from;
};

extern "C" __global__ void through_struct(pointers both, OTHER_PARAMETERS) {
    BLEND(both.to[to_at + INDEX], both.from[from_at + INDEX]);
}

KERNEL(blend_volatile) {
    BLEND(to[to_at + INDEX], ((const volatile unsigned *)from)[from_at + INDEX]);
}

/* Waits until the first word of `extra` is not 0. */
KERNEL(spin) {
    while (atomicAdd(extra, 0) == 0) {
    }
    BLEND(to[to_at + INDEX], from[from_at + INDEX]);
}

/* Its prologue reads weights from `extra`. It notes when that began, and when the kernel ended. */
KERNEL(layer) {
    unsigned long long start = now();
    if (INDEX >= count) return;
    unsigned weight = extra[to_at + INDEX];
    /* The trigger depends on the weight, or the assembler could put off its load until after the wait. */
    if (weight) GRID_CONTROL("launch_dependents");
    GRID_CONTROL("wait");
    BLEND(to[to_at + INDEX], from[from_at + INDEX] ^ weight);
    if (INDEX != 0) return;
    times[0] = start;
    times[1] = now();
}
