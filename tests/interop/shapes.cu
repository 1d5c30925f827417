/* Each thread adds 1 to a word of its own, so the words show how many threads ran, and how often. */
static __device__ void count(unsigned *words) {
    words[(blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x]++;
}

extern "C" __global__ void any(unsigned *words) {
    count(words);
}

extern "C" __global__ void __cluster_dims__(16, 1, 1) sixteens(unsigned *words) {
    count(words);
}

extern "C" __global__ void __launch_bounds__(128) warpgroup(unsigned *words) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    count(words);
}

#if __CUDACC_VER_MAJOR__ >= 13
extern "C" __global__ void __block_size__((96, 1, 1)) sized(unsigned *words) {
    count(words);
}

extern "C" __global__ void __block_size__((32, 2, 1), (2, 1, 1)) sized_pairs(unsigned *words) {
    count(words);
}
#endif
