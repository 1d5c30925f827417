/* Code that needs a link, in the way that a macro chooses, and a kernel that recurses. */
#if defined(LAUNCHES)
__global__ void child(int *p) {
    *p = 5;
}

extern "C" __global__ void parent(int *p) {
    child<<<1, 1>>>(p);
}
#elif defined(RECURSES)
__device__ __noinline__ int descend(volatile int *from, int depth) {
    volatile int frame[32];
    frame[depth & 31] = *from;
    return depth ? descend(frame + (depth & 31), depth - 1) + frame[depth & 31] : 0;
}

extern "C" __global__ void fault_deep(int *p, int depth) {
    *p = descend(p, depth);
}

extern "C" __global__ void fault_flat(double *p) {
    *p = sin(p[0] / p[1]);
}
#else
namespace library {
__device__ int elsewhere();
}

extern "C" __global__ void caller(int *p) {
    *p = library::elsewhere();
}
#endif
