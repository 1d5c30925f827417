/* Kernels whose code shows where they read and write, and some whose code does not. */

#define INDEX ((int)(blockIdx.x * blockDim.x + threadIdx.x))

extern "C" __global__ void shifted(int *to, const int *from, int shift, int count) {
    if (INDEX < count) to[INDEX] = from[INDEX + shift];
}

extern "C" __global__ void strided(int *to, const int *from, int shift, int count) {
    for (int i = INDEX; i < count; i += gridDim.x * blockDim.x) to[i] = from[i + shift];
}

extern "C" __global__ void guarded(int *to, const int *from, int shift, int count) {
    int at = INDEX + shift;
    if (INDEX < count) to[INDEX] = at >= 0 && at < count ? from[at] : 0;
}

extern "C" __global__ void clamped(int *to, const int *from, int shift, int count) {
    if (INDEX < count) to[INDEX] = from[min(max(INDEX + shift, 0), count - 1)];
}

extern "C" __global__ void gathered(int *to, const int *from, int shift, int count) {
    if (INDEX < count) to[INDEX] = from[from[INDEX] * shift];
}

/* It would leave its slices, but only for data that is not 0. */
extern "C" __global__ void if_flagged(int *to, const int *from, int shift, int count) {
    if (INDEX < count && from[INDEX]) to[INDEX + shift] = from[INDEX + shift];
}

struct view {
    long long shift;
    const int *from;
};

extern "C" __global__ void viewed(int *to, view v) {
    to[INDEX] = v.from[INDEX + v.shift];
}
