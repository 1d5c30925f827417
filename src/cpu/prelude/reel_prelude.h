/* Comes before every CUDA source that is compiled for the CPU device. It includes no system header: that keeps
 * compilation short, and leaves the same names free as NVRTC does.
 *
 * __global__, __device__, __constant__, __managed__, __shared__, __noinline__ and __launch_bounds__ pass through the
 * preprocessor, and translate.c replaces them. Every symbol of the prelude's that holds data has "__reel" in its name,
 * which keeps it out of a module's variables. What its macros expand to has only reserved words, and
 * macros.c keeps the user's macros out of the rest. */
#pragma once

#include "reel_hide_macros.h"

#define __REEL_CPU__ 1
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDA_ARCH__ 800
/* The oldest CUDA that Reel supports. After an error, build.c compiles again without a version. */
#ifndef __REEL_FEWER_NAMES__
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define CUDART_VERSION 12040
#endif

#define __global__ __global__
#define __device__ __device__
#define __constant__ __constant__
#define __shared__ __shared__
#define __host__
#define __grid_constant__
#define __maxnreg__(count)
#define __forceinline__ inline __attribute__((__always_inline__))
#define __align__(bytes) __attribute__((__aligned__(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#ifndef __clang__
#define __builtin_assume(condition) ((void)0)
#endif
#define NULL __null
/* It would let the compiler move a load or a store across a barrier, while other threads use the same pointer. */
#define __restrict__
#define __restrict

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

extern "C" {
int printf(const char *format, ...);
void *malloc(size_t size) noexcept;
void free(void *memory) noexcept;
void *memcpy(void *to, const void *from, size_t size) noexcept;
void *memset(void *to, int byte, size_t size) noexcept;
}

namespace __reel {
template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
template <class T, class... Choices> constexpr bool one_of = (same<T, Choices> || ...);
template <class...> constexpr bool never = false;

template <bool, class T> struct enable {};
template <class T> struct enable<true, T> { using type = T; };
template <bool condition, class T = int> using when = typename enable<condition, T>::type;
/* A parameter of this type takes no part in deduction. */
template <class T> using exactly = when<true, T>;

template <class To, class From> __forceinline__ To bits_as(const From &from) {
    To to{};
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}
} // namespace __reel

#include "reel_constants.h"
#include "reel_short_names.h"
#include "reel_vectors.h"

#include "reel_launch.h"

#include "assert.h"
#include "reel_atomics.h"
#include "reel_intrinsics.h"
#include "reel_math.h"
#include "reel_sync.h"

#include "reel_restore_macros.h"
