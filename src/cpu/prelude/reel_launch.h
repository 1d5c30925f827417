/* Where a thread is, the loop that runs a kernel's threads, and the entry that describes a kernel to the library. */
#pragma once

#include "reel_abi.h"

namespace __reel {
/* Their addresses never leave the module, so the compiler keeps them in registers through a plain loop. The alignment
 * keeps the module's thread storage off the address at which older sanitizers misjudge its size. */
alignas(64) static thread_local uint3 threadIdx;
static thread_local uint3 blockIdx;
static thread_local dim3 blockDim, gridDim;
static thread_local rl_launch *launch;
static thread_local bool has_fibers;

__forceinline__ unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__forceinline__ void publish_block() {
    launch->block_index[0] = blockIdx.x;
    launch->block_index[1] = blockIdx.y;
    launch->block_index[2] = blockIdx.z;
}

[[noreturn]] inline void __fail(const char *assertion, const char *file, unsigned line) {
    publish_block();
    launch->fail(launch, thread_rank(), assertion, file, line);
    __builtin_unreachable();
}

template <class... Rest> constexpr unsigned first_of(unsigned first, Rest...) {
    return first;
}

template <class T>
constexpr rl_kind kind_of = one_of<T, float, double>         ? RL_FLOAT
                            : __is_class(T) || __is_union(T) ? RL_OTHER
                                                             : RL_INTEGER;
template <class T> constexpr rl_kind kind_of<T *> = RL_POINTER;

template <class... Parameters> struct layout {
    rl_slot slots[sizeof...(Parameters) + 1] = {};
    unsigned count = 0, bytes = 0;

    constexpr layout() {
        (add(sizeof(Parameters), alignof(Parameters), kind_of<Parameters>), ...);
    }
    constexpr void add(unsigned size, unsigned alignment, rl_kind kind) {
        unsigned offset = (bytes + alignment - 1) / alignment * alignment;
        slots[count++] = {offset, size, kind};
        bytes = offset + size;
    }
};

template <class, unsigned...> struct indices {};
#if __has_builtin(__make_integer_seq)
template <unsigned count> using indices_below = __make_integer_seq<indices, unsigned, count>;
#else
template <unsigned count> using indices_below = indices<unsigned, __integer_pack(count)...>;
#endif

template <auto kernel, class Indices, class... Parameters> struct runner;
template <auto kernel, unsigned... index, class... Parameters>
struct runner<kernel, indices<unsigned, index...>, Parameters...> {
    static constexpr layout<Parameters...> plan{};
    static_assert(plan.bytes <= 32764, "a kernel's parameters take at most 32764 bytes");
    static_assert(!(same<Parameters, Parameters &> || ...), "a kernel's parameter cannot be a reference");

    /* A copy that is aligned, and that the kernel's stores cannot reach. */
    struct arguments {
        alignas(16) alignas(Parameters...) char bytes[plan.bytes + 1];
        __forceinline__ arguments(const void *from) {
            __builtin_memcpy(bytes, from, plan.bytes);
        }
        __forceinline__ void call() {
            kernel(*(Parameters *)(bytes + plan.slots[index].offset)...);
        }
    };

    static __forceinline__ void run_block(arguments &given, uint3 size) {
        has_fibers = false;
        for (unsigned z = 0; z < size.z; z++)
            for (unsigned y = 0; y < size.y; y++)
                for (unsigned x = 0; x < size.x; x++) {
                    threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
                    given.call();
                    if (has_fibers) return launch->finish_block(launch);
                }
    }

    static void run_blocks(rl_launch *stretch) {
        arguments given(stretch->arguments);
        const uint3 grid = {stretch->grid[0], stretch->grid[1], stretch->grid[2]};
        const uint3 size = {stretch->block[0], stretch->block[1], stretch->block[2]};
        const unsigned long long first = stretch->first_block, row = first / grid.x;
        uint3 at = {unsigned(first % grid.x), unsigned(row % grid.y), unsigned(row / grid.y)};
        launch = stretch;
        gridDim.x = grid.x, gridDim.y = grid.y, gridDim.z = grid.z;
        blockDim.x = size.x, blockDim.y = size.y, blockDim.z = size.z;
        for (unsigned long long left = stretch->end_block - first; left > 0; left--) {
            blockIdx.x = at.x, blockIdx.y = at.y, blockIdx.z = at.z;
            run_block(given, size);
            if (++at.x < grid.x) continue;
            at.x = 0;
            if (++at.y == grid.y) at.y = 0, at.z++;
        }
    }

    static void run_thread(const void *bytes, unsigned thread) {
        unsigned row = thread / blockDim.x;
        threadIdx.x = thread % blockDim.x, threadIdx.y = row % blockDim.y, threadIdx.z = row / blockDim.y;
        arguments given(bytes);
        /* Through a pointer that the compiler cannot follow, to spare it one more copy of the kernel. */
        void (*volatile function)(Parameters...) = kernel;
        function(*(Parameters *)(given.bytes + plan.slots[index].offset)...);
    }
};

/* An rl_entry whose function has its own type, since a cast is not a constant. */
template <class Function> struct entry {
    Function function;
    decltype(rl_entry::run_blocks) run_blocks;
    decltype(rl_entry::run_thread) run_thread;
    const rl_slot *slots;
    unsigned slot_count, argument_bytes;
    int listed;
};

template <auto kernel, class... Parameters> constexpr auto describe_as(void (*)(Parameters...), int listed) {
    using of = runner<kernel, indices_below<sizeof...(Parameters)>, Parameters...>;
    static_assert(sizeof(entry<decltype(kernel)>) == sizeof(rl_entry));
    return entry<decltype(kernel)>{kernel,         of::run_blocks, of::run_thread, of::plan.slots,
                                   of::plan.count, of::plan.bytes, listed};
}

template <auto kernel> constexpr auto __describe(int listed) {
    return describe_as<kernel>(kernel, listed);
}
} // namespace __reel

using __reel::blockDim;
using __reel::blockIdx;
using __reel::gridDim;
using __reel::threadIdx;
constexpr int warpSize = 32;

[[noreturn]] inline void __trap() {
    __reel::__fail(nullptr, nullptr, 0);
}
