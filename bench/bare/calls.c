/* Loading by name. The few library calls are declared here, because their headers are often not installed. */
#include "bare/calls.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { NO_TRANSPOSE = 0, TRANSPOSE = 1, FFT_FORWARD = -1, PHILOX4_32_10 = 161 };

struct driver driver;

/* A CUdeviceptr is passed as a pointer is. */
struct blas {
    void *handle;
    int (*create)(void **handle), (*destroy)(void *handle), (*set_stream)(void *handle, CUstream stream);
    int (*set_workspace)(void *handle, CUdeviceptr workspace, size_t size);
    int (*sgemm)(void *handle, int transpose_a, int transpose_b, int m, int n, int k, const float *alpha, CUdeviceptr a,
                 int lda, CUdeviceptr b, int ldb, const float *beta, CUdeviceptr c, int ldc);
    int (*sgemm_batched)(void *handle, int transpose_a, int transpose_b, int m, int n, int k, const float *alpha,
                         CUdeviceptr a, int lda, long long stride_a, CUdeviceptr b, int ldb, long long stride_b,
                         const float *beta, CUdeviceptr c, int ldc, long long stride_c, int count);
};

struct fft {
    int plan;
    enum fft_type type;
    int (*create)(int *plan, int points, int type, int batch), (*destroy)(int plan);
    int (*set_stream)(int plan, CUstream stream), (*run)(int plan, CUdeviceptr from, CUdeviceptr to, int direction);
    int (*run_real)(int plan, CUdeviceptr from, CUdeviceptr to);
};

struct philox {
    void *generator;
    int (*create)(void **generator, int type), (*destroy)(void *generator);
    int (*set_stream)(void *generator, CUstream stream), (*set_seed)(void *generator, unsigned long long seed);
    int (*uniform)(void *generator, CUdeviceptr to, size_t count);
};

/* Takes the newest version down to 10, from the loader's path or else from the toolkit. */
static void *open_library(const char *name) {
    static const char *const folders[] = {"", BENCH_TOOLKIT_LIBRARIES "/"};
    for (int version = CUDA_VERSION / 1000; version >= 10; version--)
        for (size_t i = 0; i < COUNT(folders); i++) {
            char path[1024];
            snprintf(path, sizeof path, "%slib%s.so.%d", folders[i], name, version);
            void *library = dlopen(path, RTLD_NOW);
            if (library) return library;
        }
    fail("lib%s was not found", name);
}

static void find(void *library, const char *name, void *function) {
    void *symbol = dlsym(library, name);
    if (!symbol) fail("%s was not found", name);
    memcpy(function, (const void *)&symbol, sizeof symbol);
}

#define FIND(library, name, function) find(library, name, (void *)&(function))
#define SYMBOL(name) #name
#define FIND_IN_DRIVER(name) FIND(library, SYMBOL(name), driver.name);

void load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) fail("%s", dlerror());
    DRIVER_CALLS(FIND_IN_DRIVER)
}

void check_driver(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS) return;
    const char *name = NULL;
    driver.cuGetErrorName(result, &name);
    fail("the baseline's %s gave %s (%d)", call, name ? name : "an unknown error", (int)result);
}

static void check_library(int status, const char *call) {
    if (status) fail("the baseline's %s gave status %d", call, status);
}

#define LIBRARY(call) check_library(call, #call)

static void blas_destroy(void *thing) {
    const struct blas *blas = thing;
    blas->destroy(blas->handle);
}

struct blas *blas_create(CUstream stream, CUdeviceptr workspace, size_t workspace_size) {
    struct blas *blas = allocate(sizeof *blas);
    void *library = open_library("cublas");
    FIND(library, "cublasCreate_v2", blas->create);
    FIND(library, "cublasDestroy_v2", blas->destroy);
    FIND(library, "cublasSetStream_v2", blas->set_stream);
    FIND(library, "cublasSetWorkspace_v2", blas->set_workspace);
    FIND(library, "cublasSgemm_v2", blas->sgemm);
    FIND(library, "cublasSgemmStridedBatched", blas->sgemm_batched);
    LIBRARY(blas->create(&blas->handle));
    defer(blas_destroy, blas);
    LIBRARY(blas->set_stream(blas->handle, stream)); /* first, because it resets the workspace */
    LIBRARY(blas->set_workspace(blas->handle, workspace, workspace_size));
    return blas;
}

void blas_multiply(const struct blas *blas, int m, int n, int k, CUdeviceptr a, CUdeviceptr b, CUdeviceptr c) {
    const float one = 1, zero = 0;
    LIBRARY(blas->sgemm(blas->handle, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k, &one, a, m, b, k, &zero, c, m));
}

void blas_apply_at_once(const struct blas *blas, struct products p) {
    const float one = 1, zero = 0;
    LIBRARY(blas->sgemm(blas->handle, TRANSPOSE, NO_TRANSPOSE, p.rows, p.count, p.columns, &one, p.matrix, p.columns,
                        p.from, p.columns, &zero, p.to, p.rows));
}

void blas_apply_batched(const struct blas *blas, struct products p) {
    const float one = 1, zero = 0;
    LIBRARY(blas->sgemm_batched(blas->handle, TRANSPOSE, NO_TRANSPOSE, p.rows, 1, p.columns, &one, p.matrix, p.columns,
                                0, p.from, p.columns, p.columns, &zero, p.to, p.rows, p.rows, p.count));
}

static void fft_destroy(void *thing) {
    const struct fft *fft = thing;
    fft->destroy(fft->plan);
}

struct fft *fft_create(CUstream stream, int points, enum fft_type type, int batch) {
    struct fft *fft = allocate(sizeof *fft);
    void *library = open_library("cufft");
    FIND(library, "cufftPlan1d", fft->create);
    FIND(library, "cufftDestroy", fft->destroy);
    FIND(library, "cufftSetStream", fft->set_stream);
    FIND(library, "cufftExecC2C", fft->run);
    FIND(library, "cufftExecR2C", fft->run_real);
    fft->type = type;
    LIBRARY(fft->create(&fft->plan, points, (int)type, batch));
    defer(fft_destroy, fft);
    LIBRARY(fft->set_stream(fft->plan, stream));
    return fft;
}

void fft_forward(const struct fft *fft, CUdeviceptr from, CUdeviceptr to) {
    if (fft->type == FFT_REAL)
        LIBRARY(fft->run_real(fft->plan, from, to));
    else
        LIBRARY(fft->run(fft->plan, from, to, FFT_FORWARD));
}

static void philox_destroy(void *thing) {
    const struct philox *philox = thing;
    philox->destroy(philox->generator);
}

struct philox *philox_create(CUstream stream, unsigned long long seed) {
    struct philox *philox = allocate(sizeof *philox);
    void *library = open_library("curand");
    FIND(library, "curandCreateGenerator", philox->create);
    FIND(library, "curandDestroyGenerator", philox->destroy);
    FIND(library, "curandSetStream", philox->set_stream);
    FIND(library, "curandSetPseudoRandomGeneratorSeed", philox->set_seed);
    FIND(library, "curandGenerateUniform", philox->uniform);
    LIBRARY(philox->create(&philox->generator, PHILOX4_32_10));
    defer(philox_destroy, philox);
    LIBRARY(philox->set_stream(philox->generator, stream));
    LIBRARY(philox->set_seed(philox->generator, seed));
    return philox;
}

void philox_uniform(const struct philox *philox, CUdeviceptr to, size_t count) {
    LIBRARY(philox->uniform(philox->generator, to, count));
}
