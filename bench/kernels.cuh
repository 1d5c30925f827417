// What the benchmark's kernels and their expert forms share.
#define KERNEL extern "C" __global__ void

__device__ int thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ float warp_sum(float value) {
    for (int distance = 16; distance; distance >>= 1) value += __shfl_xor_sync(~0u, value, distance);
    return value;
}

__device__ float block_sum(float value) {
    __shared__ float of_warp[32];
    unsigned lane = threadIdx.x & 31;
    value = warp_sum(value);
    if (lane == 0) of_warp[threadIdx.x >> 5] = value;
    __syncthreads();
    value = warp_sum(lane < (blockDim.x >> 5) ? of_warp[lane] : 0.f);
    __syncthreads();
    return value;
}
