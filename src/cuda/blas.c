/* Matrix products by cuBLAS. */
#include "cuda/gpu.h"
#include "cuda/vendor.h"
#include "cuda/vendor_api.h"

/* cuBLAS uses its workspace for partial sums, so a small product needs little. 32 MiB is its advice for Hopper. */
enum { PARTIAL_SUMS = 64, SMALLEST_WORKSPACE = 1 << 20, LARGEST_WORKSPACE = 32 << 20 };
enum { FIRST_CHIP_WITH_LARGE_WORKSPACE = 90, OLDER_CHIPS_WORKSPACE = 4 << 20 };

static struct cublas_api cublas;

static const struct library_symbol symbols[] = {
#define X(result, member, symbol, ...) {#symbol, offsetof(struct cublas_api, member), false},
    CUBLAS_FUNCTIONS(X)
#undef X
};

static const char *const files[] = {"libcublas.so.13", "libcublas.so.12", NULL};

struct library rl_cublas_library = {
    .title = "cuBLAS",
    .advice = "install the CUDA toolkit's libcublas, or set CUDA_HOME to the toolkit; a driver for CUDA 12, "
              "or an sm_70, needs that of CUDA 12",
    .variable = "REEL_CUBLAS",
    .files = files,
    .in_toolkit = true,
    .symbols = symbols,
    .symbol_count = COUNT_OF(symbols),
    .table = &cublas,
};

static reel_status said(const char *function, cublasStatus_t result) {
    if (result == CUBLAS_STATUS_SUCCESS) return REEL_OK;
    bool unsupported = result == CUBLAS_STATUS_NOT_SUPPORTED || result == CUBLAS_STATUS_ARCH_MISMATCH;
    reel_status status = result == CUBLAS_STATUS_ALLOC_FAILED ? REEL_OUT_OF_MEMORY
                         : unsupported                        ? REEL_UNSUPPORTED
                                                              : REEL_DRIVER_FAILED;
    return FAIL(status, "%s gave %s", function, cublas.GetStatusName(result));
}

#define BLAS(function, ...) said("cublas" #function, cublas.function(__VA_ARGS__))

/* cuBLAS chooses its kernel by the size of the workspace. Its own would become allocation nodes in a graph, so Reel
 * gives it one of the same size. The variable lists pools as ":KiB:count", and a call takes one block of one pool. */
static size_t default_workspace(const struct gpu *gpu) {
    size_t largest = 0;
    bool is_set = false;
    for (char *rest = getenv("CUBLAS_WORKSPACE_CONFIG"); rest && *rest == ':';) {
        size_t kib = strtoul(rest + 1, &rest, 10);
        if (*rest != ':' || kib > UINT32_MAX) break;
        if (strtoul(rest + 1, &rest, 10)) largest = MAX(largest, kib << 10);
        is_set = true;
    }
    if (is_set) return largest;
    return gpu->compute_capability >= FIRST_CHIP_WITH_LARGE_WORKSPACE ? LARGEST_WORKSPACE : OLDER_CHIPS_WORKSPACE;
}

static reel_status start(struct gpu *gpu) {
    static atomic_flag watched = ATOMIC_FLAG_INIT;
    cublasHandle_t handle = NULL;
    TRY(rl_library_load_from(&rl_cublas_library, rl_first_toolkit_file(gpu->compute_capability, gpu->driver_version)));
    TRY(BLAS(Create, &handle));
    rl_vendor_watch_exit(&watched);
    gpu->blas = handle;
    gpu->default_blas_workspace = default_workspace(gpu);
    return REEL_OK;
}

void rl_blas_stop(struct gpu *gpu) {
    if (gpu->blas) (void)cublas.Destroy(gpu->blas);
}

static size_t fitted_workspace(const struct gemm_op *gemm) {
    double wanted = (double)gemm->m * (double)gemm->n * (double)gemm->batch * sizeof(float) * PARTIAL_SUMS;
    size_t bytes = SMALLEST_WORKSPACE;
    while (bytes < LARGEST_WORKSPACE && (double)bytes < wanted) bytes *= 2;
    return bytes;
}

reel_status rl_blas_prepare(struct gpu *gpu, const struct gemm_op *gemm, struct vendor_call *out) {
    if (!gpu->blas) TRY(start(gpu));
    out->workspace_bytes = gemm->as_cublas ? gpu->default_blas_workspace : fitted_workspace(gemm);
    return REEL_OK;
}

static cudaDataType data_type(reel_type type) {
    return type == REEL_F32 ? CUDA_R_32F : type == REEL_F64 ? CUDA_R_64F : type == REEL_F16 ? CUDA_R_16F : CUDA_R_16BF;
}

reel_status rl_blas_run(struct gpu *gpu, CUstream stream, const struct gemm_op *gemm, struct workspace workspace) {
    TRY(BLAS(SetStream, gpu->blas, stream)); /* this forgets the workspace, so it comes first */
    TRY(BLAS(SetWorkspace, gpu->blas, workspace.address, workspace.size));
    TRY(BLAS(SetMathMode, gpu->blas,
             gemm->as_cublas ? CUBLAS_DEFAULT_MATH : CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    bool is_f64 = gemm->type == REEL_F64;
    float narrow[] = {(float)gemm->alpha, (float)gemm->beta};
    const void *alpha = is_f64 ? (const void *)&gemm->alpha : &narrow[0],
               *beta = is_f64 ? (const void *)&gemm->beta : &narrow[1];
    cublasComputeType_t sums = is_f64             ? CUBLAS_COMPUTE_64F
                               : gemm->allow_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                  : CUBLAS_COMPUTE_32F;
    cublasOperation_t form_a = gemm->transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N,
                      form_b = gemm->transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N;
    cudaDataType in = data_type(gemm->type), out = data_type(gemm->type_c);
    int m = (int)gemm->m, n = (int)gemm->n, lda = (int)gemm->lda, ldb = (int)gemm->ldb, ldc = (int)gemm->ldc;
    int k = gemm->alpha == 0 ? 0 : (int)gemm->k; /* so that a NaN in a or b cannot show */
    if (gemm->batch == 1)
        return BLAS(GemmEx, gpu->blas, form_a, form_b, m, n, k, alpha, gemm->a, in, lda, gemm->b, in, ldb, beta,
                    gemm->c, out, ldc, sums, CUBLAS_GEMM_DEFAULT);
    return BLAS(GemmStridedBatchedEx, gpu->blas, form_a, form_b, m, n, k, alpha, gemm->a, in, lda,
                (long long)gemm->stride_a, gemm->b, in, ldb, (long long)gemm->stride_b, beta, gemm->c, out, ldc,
                (long long)gemm->stride_c, (int)gemm->batch, sums, CUBLAS_GEMM_DEFAULT);
}
