/* Cooperative groups within a block: the block, and tiles of up to a warp. A grid only tells its size and ranks. */
#pragma once

#include "reel_hide_macros.h"

namespace __reel {
inline unsigned tile_mask(unsigned width) {
    return ~0U >> (32 - width) << (lane() & -width);
}
} // namespace __reel

namespace cooperative_groups {
struct thread_block {
    static void sync() {
        __syncthreads();
    }
    static unsigned thread_rank() {
        return __reel::thread_rank();
    }
    static unsigned num_threads() {
        return blockDim.x * blockDim.y * blockDim.z;
    }
    static unsigned size() {
        return num_threads();
    }
    static dim3 group_index() {
        return blockIdx;
    }
    static dim3 thread_index() {
        return threadIdx;
    }
    static dim3 dim_threads() {
        return blockDim;
    }
    static dim3 group_dim() {
        return blockDim;
    }
};

struct grid_group {
    using count = unsigned long long;
    static count num_blocks() {
        return count(gridDim.x) * gridDim.y * gridDim.z;
    }
    static count block_rank() {
        return (count(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static count num_threads() {
        return num_blocks() * thread_block::size();
    }
    static count size() {
        return num_threads();
    }
    static count thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    template <class... T> static void sync() {
        static_assert(__reel::never<T...>,
                      "the CPU device does not support grid synchronization (cooperative launches)");
    }
};

/* A block or a tile whose size is known only at run time. */
struct thread_group {
    unsigned width; /* 0 for the block */

    explicit thread_group(unsigned width) : width(width) {}
    thread_group(thread_block) : width(0) {}

    unsigned num_threads() const {
        return width ? width : thread_block::size();
    }
    unsigned size() const {
        return num_threads();
    }
    unsigned thread_rank() const {
        return __reel::thread_rank() % size();
    }
    void sync() const {
        width ? __syncwarp(__reel::tile_mask(width)) : __syncthreads();
    }
};

template <unsigned width, class Parent = void> struct thread_block_tile {
    static_assert(width <= 32, "the CPU device does not support tiles of more than one warp");
    static_assert(width > 0 && (width & (width - 1)) == 0, "a tile's size is a power of two");
    unsigned parent_size;

    explicit thread_block_tile(unsigned parent_size) : parent_size(parent_size) {}
    template <class Other> thread_block_tile(thread_block_tile<width, Other> tile) : parent_size(tile.parent_size) {}
    operator thread_group() const {
        return thread_group(width);
    }

    static constexpr unsigned num_threads() {
        return width;
    }
    static constexpr unsigned size() {
        return width;
    }
    static unsigned thread_rank() {
        return __reel::thread_rank() % width;
    }
    unsigned meta_group_rank() const {
        return __reel::thread_rank() % parent_size / width;
    }
    unsigned meta_group_size() const {
        return (parent_size + width - 1) / width;
    }
    static void sync() {
        __syncwarp(mask());
    }
    static int any(int vote) {
        return __any_sync(mask(), vote);
    }
    static int all(int vote) {
        return __all_sync(mask(), vote);
    }
    static unsigned ballot(int vote) {
        return __ballot_sync(mask(), vote) >> (__reel::lane() & -width);
    }
    template <class T> static T shfl(T value, int source) {
        return __shfl_sync(mask(), value, source, width);
    }
    template <class T> static T shfl_up(T value, unsigned delta) {
        return __shfl_up_sync(mask(), value, delta, width);
    }
    template <class T> static T shfl_down(T value, unsigned delta) {
        return __shfl_down_sync(mask(), value, delta, width);
    }
    template <class T> static T shfl_xor(T value, unsigned flipped) {
        return __shfl_xor_sync(mask(), value, flipped, width);
    }

  private:
    static unsigned mask() {
        return __reel::tile_mask(width);
    }
};

inline thread_block this_thread_block() {
    return {};
}
inline grid_group this_grid() {
    return {};
}
template <class Group> void sync(const Group &group) {
    group.sync();
}

template <unsigned width, class Parent> thread_block_tile<width, Parent> tiled_partition(const Parent &parent) {
    return thread_block_tile<width, Parent>(parent.size());
}

inline thread_group tiled_partition(thread_group, unsigned width) {
    if (width == 0 || width > 32 || (width & (width - 1)))
        __reel::__fail("a tile's size is a power of two up to 32", "cooperative_groups.h", __LINE__);
    return thread_group(width);
}
} // namespace cooperative_groups

#include "reel_restore_macros.h"
