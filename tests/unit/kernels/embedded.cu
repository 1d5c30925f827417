/* The source of the fatbins and libraries that tests/unit/fatbins.cmake builds. */
#ifndef FACTOR
#define FACTOR 3
#endif

extern "C" __global__ void embedded_scale(int *values) {
    values[threadIdx.x] *= FACTOR;
}

extern "C" __global__ void embedded_clear(int *values) {
    values[threadIdx.x] = 0;
}
