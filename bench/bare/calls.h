/* The driver and the vendor libraries, loaded at run time so that the benchmark also starts without them. */
#ifndef BENCH_BARE_CALLS_H
#define BENCH_BARE_CALLS_H

#include "attempt.h"

#include <cuda.h>

/* cuda.h turns many of these names into versioned ones, in the members and in the symbols alike. */
/* clang-format off */
#define DRIVER_CALLS(X) \
    X(cuGetErrorName) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuLaunchKernel) \
    X(cuMemcpyDtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemsetD32Async) X(cuStreamBeginCapture) X(cuStreamEndCapture) \
    X(cuGraphInstantiateWithFlags) X(cuGraphUpload) X(cuGraphLaunch) X(cuGraphDestroy) X(cuGraphExecDestroy) \
    X(cuGraphExecUpdate) X(cuGraphCreate) X(cuGraphAddKernelNode) X(cuGraphExecKernelNodeSetParams) \
    X(cuModuleLoad) X(cuModuleUnload) X(cuModuleGetFunction) X(cuEventCreate) X(cuEventDestroy) \
    X(cuEventRecordWithFlags) X(cuEventSynchronize) X(cuStreamWaitEvent) X(cuMemcpyHtoDAsync) X(cuCtxSetCurrent) \
    X(cuGraphAddDependencies_v2) X(cuModuleLoadData) X(cuMemAlloc) X(cuMemFree)
/* clang-format on */
#define AS_MEMBER(name) __typeof__(name) *(name);

struct driver {
    DRIVER_CALLS(AS_MEMBER)
};
extern struct driver driver;

void load_driver(void);
void check_driver(CUresult result, const char *call);
#define DRIVER(name, ...) check_driver(driver.name(__VA_ARGS__), #name)

enum fft_type { FFT_COMPLEX = 0x29, FFT_REAL = 0x2a }; /* cuFFT's numbers for C2C and R2C */

struct products {
    int rows, columns, count;
    CUdeviceptr matrix, from, to;
};

/* Each is made for one stream, and lasts as long as the attempt. */
struct blas *blas_create(CUstream stream, CUdeviceptr workspace, size_t workspace_size);
/* Column-major and packed. */
void blas_multiply(const struct blas *blas, int m, int n, int k, CUdeviceptr a, CUdeviceptr b, CUdeviceptr c);
/* Both multiply `count` packed vectors by one row-major matrix: as one GEMM, and as a strided batch. */
void blas_apply_at_once(const struct blas *blas, struct products products);
void blas_apply_batched(const struct blas *blas, struct products products);
struct fft *fft_create(CUstream stream, int points, enum fft_type type, int batch);
void fft_forward(const struct fft *fft, CUdeviceptr from, CUdeviceptr to);
struct philox *philox_create(CUstream stream, unsigned long long seed);
void philox_uniform(const struct philox *philox, CUdeviceptr to, size_t count);

#endif
