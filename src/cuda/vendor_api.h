/* The parts of cuBLAS and cuFFT that Reel calls, declared here so that Reel builds without a toolkit. */
#ifndef REEL_CUDA_VENDOR_API_H
#define REEL_CUDA_VENDOR_API_H

#include <stddef.h>

/* A test includes the real headers first, and so holds the lists against the real types. */
#ifndef CUBLAS_API_H_
typedef struct cublasContext *cublasHandle_t;
typedef struct CUstream_st *cudaStream_t;
typedef enum {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_ARCH_MISMATCH = 8,
    CUBLAS_STATUS_NOT_SUPPORTED = 15
} cublasStatus_t;
typedef enum { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1 } cublasOperation_t;
typedef enum { CUBLAS_DEFAULT_MATH = 0, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16 } cublasMath_t;
typedef enum { CUBLAS_GEMM_DEFAULT = -1 } cublasGemmAlgo_t;
typedef enum {
    CUBLAS_COMPUTE_32F = 68,
    CUBLAS_COMPUTE_64F = 70,
    CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;
typedef enum { CUDA_R_32F = 0, CUDA_R_64F = 1, CUDA_R_16F = 2, CUDA_R_16BF = 14 } cudaDataType;

typedef int cufftHandle;
typedef enum {
    CUFFT_SUCCESS = 0,
    CUFFT_ALLOC_FAILED = 2,
    CUFFT_INVALID_SIZE = 8,
    CUFFT_NOT_SUPPORTED = 16
} cufftResult;
typedef enum {
    CUFFT_R2C = 0x2a,
    CUFFT_C2R = 0x2c,
    CUFFT_C2C = 0x29,
    CUFFT_D2Z = 0x6a,
    CUFFT_Z2D = 0x6c,
    CUFFT_Z2Z = 0x69
} cufftType;
enum { CUFFT_FORWARD = -1, CUFFT_INVERSE = 1 };
#endif

/* X(result, member, symbol, parameters...) */
// clang-format off
#define CUBLAS_FUNCTIONS(X)                                                                                            \
    X(cublasStatus_t, Create, cublasCreate_v2, cublasHandle_t *)                                                       \
    X(cublasStatus_t, Destroy, cublasDestroy_v2, cublasHandle_t)                                                       \
    X(cublasStatus_t, SetStream, cublasSetStream_v2, cublasHandle_t, cudaStream_t)                                     \
    X(cublasStatus_t, SetWorkspace, cublasSetWorkspace_v2, cublasHandle_t, void *, size_t)                             \
    X(cublasStatus_t, SetMathMode, cublasSetMathMode, cublasHandle_t, cublasMath_t)                                    \
    X(const char *, GetStatusName, cublasGetStatusName, cublasStatus_t)                                                \
    X(cublasStatus_t, GemmEx, cublasGemmEx, cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,       \
      const void *, const void *, cudaDataType, int, const void *, cudaDataType, int, const void *, void *,            \
      cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t)                                                        \
    X(cublasStatus_t, GemmStridedBatchedEx, cublasGemmStridedBatchedEx, cublasHandle_t, cublasOperation_t,             \
      cublasOperation_t, int, int, int, const void *, const void *, cudaDataType, int, long long, const void *,        \
      cudaDataType, int, long long, const void *, void *, cudaDataType, int, long long, int, cublasComputeType_t,      \
      cublasGemmAlgo_t)

#define CUFFT_FUNCTIONS(X)                                                                                             \
    X(cufftResult, Create, cufftCreate, cufftHandle *)                                                                 \
    X(cufftResult, Destroy, cufftDestroy, cufftHandle)                                                                 \
    X(cufftResult, SetAutoAllocation, cufftSetAutoAllocation, cufftHandle, int)                                        \
    X(cufftResult, MakePlanMany64, cufftMakePlanMany64, cufftHandle, int, long long *, long long *, long long,         \
      long long, long long *, long long, long long, cufftType, long long, size_t *)                                    \
    X(cufftResult, SetStream, cufftSetStream, cufftHandle, cudaStream_t)                                               \
    X(cufftResult, SetWorkArea, cufftSetWorkArea, cufftHandle, void *)                                                 \
    X(cufftResult, XtExec, cufftXtExec, cufftHandle, void *, void *, int)
// clang-format on

#define X(result, member, symbol, ...) result (*member)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
struct cublas_api {
    CUBLAS_FUNCTIONS(X)
};
struct cufft_api {
    CUFFT_FUNCTIONS(X)
};
#undef X

#endif
