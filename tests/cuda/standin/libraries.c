/* The stand-in's cuBLAS and cuFFT. A call queues one kernel, whose parameter shows its memory. */
#include "cuda/vendor_api.h"
#include "parts.h"

#define X(result, member, symbol, ...) result symbol(__VA_ARGS__);
CUBLAS_FUNCTIONS(X)
CUFFT_FUNCTIONS(X)
#undef X

/* Both libraries take the driver's 0 for success, and its 1 for a failure. */
#define RULE(type, rule)                                                                                               \
    if (!(rule)) return (type)complain(__func__, #rule)

enum { FFT_WORK_BYTES = 512, MAX_PLANS = 64 };

struct cublasContext {
    CUstream stream;
    struct library_job job;
};

static bool queue(const struct cublasContext *handle, CUfunction kernel, const void *a, const void *b, void *c) {
    struct library_job job = {handle->job.workspace, handle->job.workspace_bytes, a, b, c, handle->job.math_mode};
    if (standin.libraries_copy && cuMemcpyAsync((uintptr_t)job.workspace, (uintptr_t)a, 1, handle->stream))
        return false;
    if (standin.libraries_allocate && handle->stream && handle->stream->capture) {
        CUgraph graph = handle->stream->capture;
        CUgraphNode before = graph->last, added = append(graph, &(struct CUgraphNode_st){.kind = ALLOCATION_NODE});
        if (before && cuGraphAddDependencies(graph, &before, &added, NULL, 1)) return false;
    }
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {standin.library_cluster, 1, 1}};
    CUlaunchConfig config = {4, 1, 1, 1, 1, 1, 0, handle->stream, &cluster, standin.library_cluster > 0};
    return cuLaunchKernelEx(&config, kernel, (void *[]){&job}, NULL) == CUDA_SUCCESS;
}

/* ---- cuBLAS ---- */

cublasStatus_t cublasCreate_v2(cublasHandle_t *out) {
    RULE(cublasStatus_t, primary_is_current());
    *out = zeroed(sizeof **out);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

/* As the real one does, it forgets the workspace. */
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    *handle = (struct cublasContext){stream, {.math_mode = handle->job.math_mode}};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *address, size_t size) {
    RULE(cublasStatus_t, (uintptr_t)address % 256 == 0 && size >= 16 << 10 && is_device_memory(address, size));
    handle->job.workspace = address;
    handle->job.workspace_bytes = size;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    RULE(cublasStatus_t, mode == CUBLAS_DEFAULT_MATH || mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    handle->job.math_mode = mode;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusName(cublasStatus_t status) {
    return status == CUBLAS_STATUS_ALLOC_FAILED ? "CUBLAS_STATUS_ALLOC_FAILED" : "CUBLAS_STATUS_OF_THE_STAND_IN";
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t form_a, cublasOperation_t form_b, int m, int n,
                            int k, const void *alpha, const void *a, cudaDataType type_a, int lda, const void *b,
                            cudaDataType type_b, int ldb, const void *beta, void *c, cudaDataType type_c, int ldc,
                            cublasComputeType_t sums, cublasGemmAlgo_t algorithm) {
    static struct CUfunc_st kernel = {.name = "gemm", .parameter_count = 1, .sizes = {sizeof(struct library_job)}};
    RULE(cublasStatus_t, handle->job.workspace && alpha && beta && algorithm == CUBLAS_GEMM_DEFAULT);
    RULE(cublasStatus_t, lda >= (form_a == CUBLAS_OP_N ? m : k) && ldb >= (form_b == CUBLAS_OP_N ? k : n) && ldc >= m);
    RULE(cublasStatus_t, type_a == type_b && (type_c == CUDA_R_64F) == (sums == CUBLAS_COMPUTE_64F));
    return (cublasStatus_t)!queue(handle, &kernel, a, b, c);
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t form_a, cublasOperation_t form_b,
                                          int m, int n, int k, const void *alpha, const void *a, cudaDataType type_a,
                                          int lda, long long stride_a, const void *b, cudaDataType type_b, int ldb,
                                          long long stride_b, const void *beta, void *c, cudaDataType type_c, int ldc,
                                          long long stride_c, int batch, cublasComputeType_t sums,
                                          cublasGemmAlgo_t algorithm) {
    RULE(cublasStatus_t, batch > 0 && stride_a >= 0 && stride_b >= 0 && stride_c > 0);
    return cublasGemmEx(handle, form_a, form_b, m, n, k, alpha, a, type_a, lda, b, type_b, ldb, beta, c, type_c, ldc,
                        sums, algorithm);
}

/* ---- cuFFT ---- */

static struct plan {
    bool exists, allocates;
    struct cublasContext place; /* its stream and workspace */
} plans[MAX_PLANS];

cufftResult cufftCreate(cufftHandle *out) {
    int plan = 0;
    while (plan < MAX_PLANS && plans[plan].exists) plan++;
    RULE(cufftResult, primary_is_current() && plan < MAX_PLANS);
    plans[ *out = plan] = (struct plan){.exists = true, .allocates = true};
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan) {
    RULE(cufftResult, plans[plan].exists);
    plans[plan] = (struct plan){0};
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates) {
    plans[plan].allocates = allocates;
    return CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *lengths, long long *in_embed,
                                long long in_stride, long long in_distance, long long *out_embed, long long out_stride,
                                long long out_distance, cufftType type, long long batch, size_t *out_work_bytes) {
    (void)in_stride, (void)in_distance, (void)out_stride, (void)out_distance; /* ignored without the embeddings */
    RULE(cufftResult, primary_is_current() && !plans[plan].allocates && !in_embed && !out_embed);
    RULE(cufftResult, rank >= 1 && rank <= 3 && lengths[rank - 1] > 0 && type && batch > 0);
    *out_work_bytes = plans[plan].place.job.workspace_bytes = FFT_WORK_BYTES;
    standin.default_stream_is_busy = true;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
    plans[plan].place.stream = stream;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle plan, void *address) {
    RULE(cufftResult, is_device_memory(address, FFT_WORK_BYTES));
    plans[plan].place.job.workspace = address;
    return CUFFT_SUCCESS;
}

cufftResult cufftXtExec(cufftHandle plan, void *from, void *to, int direction) {
    static struct CUfunc_st kernel = {.name = "fft", .parameter_count = 1, .sizes = {sizeof(struct library_job)}};
    RULE(cufftResult, plans[plan].place.job.workspace && abs(direction) == 1 && !standin.default_stream_is_busy);
    RULE(cufftResult, (uintptr_t)from % 8 == 0 && (uintptr_t)to % 8 == 0);
    return (cufftResult)!queue(&plans[plan].place, &kernel, from, NULL, to);
}
