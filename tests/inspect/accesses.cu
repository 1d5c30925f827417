/* Kernels that each use their parameters in one way. tests/command/ says what `reel inspect` must find in them. */

struct views {
    const float *from;
    int count;
    float *to;
};

struct operands {
    const float *left, *right;
};

__device__ float table[32];

static __device__ __noinline__ void move(float *to, const float *from) {
    *to = *from;
}

extern "C" {

__global__ void copies(float *to, const float *from, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) to[i] = from[i];
}

__global__ void scales(float *data, double by) {
    data[threadIdx.x] *= by;
}

__global__ void counts(unsigned *total) {
    atomicAdd(total, 1);
}

__global__ void ignores(float *to, float *unused, const float *compared) {
    *to = compared != nullptr;
}

__global__ void strides(float *to, size_t stride, size_t count) {
    for (size_t i = threadIdx.x; i < count; i += blockDim.x) to[i * stride] = 0;
}

__global__ void gathers(float *to, const float *from, const int *places) {
    to[threadIdx.x] = from[places[threadIdx.x]];
}

__global__ void chooses(float *even, float *odd, int which) {
    (which & 1 ? odd : even)[threadIdx.x] = 1;
}

__global__ void calls(float *to, const float *from) {
    move(to, from);
}

__global__ void looks_up(float *to) {
    to[threadIdx.x] = table[threadIdx.x];
}

__global__ void unpacks(views both) {
    if (threadIdx.x < both.count) both.to[threadIdx.x] = both.from[threadIdx.x];
}

__global__ void adds(float *to, operands from) {
    *to = *from.left + *from.right;
}

__global__ void samples(float *to, cudaTextureObject_t texture) {
    *to = tex1Dfetch<float>(texture, 0);
}

__global__ void follows(float *const *rows, const float *from) {
    rows[blockIdx.x][threadIdx.x] = from[threadIdx.x];
}
}
