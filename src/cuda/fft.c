/* Fourier transforms by cuFFT. Plans have no work area of their own, so one plan serves every stream and graph. */
#include "cuda/gpu.h"
#include "cuda/launch.h"
#include "cuda/vendor.h"
#include "cuda/vendor_api.h"

enum { IDLE_PLANS = 32, PART_ALIGNMENT = 256 };

struct cuda_fft_plan {
    struct fft_shape shape;
    cufftHandle handle;
    size_t work_bytes, users;
};

static struct cufft_api cufft;

static const struct library_symbol symbols[] = {
#define X(result, member, symbol, ...) {#symbol, offsetof(struct cufft_api, member), false},
    CUFFT_FUNCTIONS(X)
#undef X
};

static const char *const files[] = {"libcufft.so.12", "libcufft.so.11", NULL};

struct library rl_cufft_library = {
    .title = "cuFFT",
    .advice = "install the CUDA toolkit's libcufft, or set CUDA_HOME to the toolkit; a driver for CUDA 12, "
              "or an sm_70, needs that of CUDA 12",
    .variable = "REEL_CUFFT",
    .files = files,
    .in_toolkit = true,
    .symbols = symbols,
    .symbol_count = COUNT_OF(symbols),
    .table = &cufft,
};

static reel_status said(const char *function, cufftResult result) {
    if (result == CUFFT_SUCCESS) return REEL_OK;
    bool unsupported = result == CUFFT_INVALID_SIZE || result == CUFFT_NOT_SUPPORTED;
    reel_status status = result == CUFFT_ALLOC_FAILED ? REEL_OUT_OF_MEMORY
                         : unsupported                ? REEL_UNSUPPORTED
                                                      : REEL_DRIVER_FAILED;
    return FAIL(status, "%s gave error %d", function, (int)result);
}

#define FFT(function, ...) said("cufft" #function, cufft.function(__VA_ARGS__))

/* ---- Plans ---- */

static cufftType type_of(const struct fft_shape *shape) {
    bool is_f64 = shape->type == REEL_F64;
    if (shape->kind == REEL_FFT_R2C) return is_f64 ? CUFFT_D2Z : CUFFT_R2C;
    if (shape->kind == REEL_FFT_C2R) return is_f64 ? CUFFT_Z2D : CUFFT_C2R;
    return is_f64 ? CUFFT_Z2Z : CUFFT_C2C;
}

/* cuFFT returns while a plan's tables are still on their way, on the default stream, which Reel's streams do not
 * follow. The driver refuses the first call here while a blocking stream is capturing, and a wait would then break that
 * capture. */
static reel_status await_tables(void) {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = rl_cu.StreamIsCapturing(CU_STREAM_LEGACY, &state);
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return REEL_OK;
    TRY(rl_driver_said("cuStreamIsCapturing", result));
    return CU(StreamSynchronize, CU_STREAM_LEGACY);
}

static reel_status make_plan(struct cuda_fft_plan *plan) {
    long long lengths[3];
    int rank = 0;
    /* A leading length of 1 changes nothing, and cuFFT does not take them all. */
    for (size_t i = 0; i < plan->shape.rank; i++)
        if (plan->shape.size[i] > 1 || i + 1 == plan->shape.rank) lengths[rank++] = (long long)plan->shape.size[i];
    TRY(FFT(SetAutoAllocation, plan->handle, 0));
    TRY(FFT(MakePlanMany64, plan->handle, rank, lengths, NULL, 1, 0, NULL, 1, 0, type_of(&plan->shape),
            (long long)plan->shape.batch, &plan->work_bytes));
    return await_tables();
}

/* Freeing a plan's tables waits for the work that is queued, so that need not be tracked. */
static void destroy_plan(struct cuda_fft_plan *plan) {
    (void)cufft.Destroy(plan->handle);
    free(plan);
}

static void evict_one(struct gpu *gpu) {
    size_t idle = 0, oldest = 0;
    for (size_t i = gpu->fft_plans.count; i-- > 0;) {
        if (gpu->fft_plans.items[i]->users) continue;
        oldest = i;
        idle++;
    }
    if (idle < IDLE_PLANS) return;
    destroy_plan(gpu->fft_plans.items[oldest]);
    REMOVE_AT(gpu->fft_plans, oldest);
}

static reel_status create_plan(struct gpu *gpu, const struct fft_shape *shape, struct cuda_fft_plan **out) {
    static atomic_flag watched = ATOMIC_FLAG_INIT;
    struct cuda_fft_plan *plan;
    TRY(rl_library_load_from(&rl_cufft_library, rl_first_toolkit_file(gpu->compute_capability, gpu->driver_version)));
    evict_one(gpu);
    TRY(RESERVE(gpu->fft_plans, gpu->fft_plans.count + 1));
    TRY(NEW(plan, 1));
    plan->shape = *shape;
    reel_status status = FFT(Create, &plan->handle);
    if (status != REEL_OK)
        free(plan);
    else if ((status = make_plan(plan)) != REEL_OK)
        destroy_plan(plan);
    else
        *out = plan;
    rl_vendor_watch_exit(&watched);
    return status;
}

static reel_status find_plan(struct gpu *gpu, struct fft_shape shape, struct cuda_fft_plan **out) {
    if (shape.kind == REEL_FFT_INVERSE) shape.kind = REEL_FFT_FORWARD;
    size_t at = gpu->fft_plans.count;
    while (at > 0 && memcmp(&gpu->fft_plans.items[at - 1]->shape, &shape, sizeof shape) != 0) at--;
    if (at > 0) {
        *out = gpu->fft_plans.items[at - 1];
        REMOVE_AT(gpu->fft_plans, at - 1);
    } else {
        TRY(create_plan(gpu, &shape, out));
    }
    gpu->fft_plans.items[gpu->fft_plans.count++] = *out;
    (*out)->users++;
    return REEL_OK;
}

void rl_fft_let_go(struct cuda_fft_plan *plan) {
    plan->users--;
}

void rl_fft_stop(struct gpu *gpu, bool exiting) {
    for (size_t i = 0; i < gpu->fft_plans.count; i++) {
        if (exiting)
            free(gpu->fft_plans.items[i]);
        else
            destroy_plan(gpu->fft_plans.items[i]);
    }
    free(gpu->fft_plans.items);
}

/* ---- Running ---- */

/* A side goes through the workspace if cuFFT would overwrite it, or if it is not aligned to a complex number. */
struct detours {
    size_t input_bytes, output_bytes; /* 0 for none */
    size_t input_at, output_at, end;
};

static struct detours detours_of(const struct fft_op *fft, const struct cuda_fft_plan *plan) {
    struct detours detours = {0};
    size_t complex_bytes = 2 * rl_type_bytes(fft->shape.type);
    if (fft->shape.kind == REEL_FFT_C2R || (uintptr_t)fft->from % complex_bytes)
        (void)rl_fft_bytes(&fft->shape, false, &detours.input_bytes);
    if ((uintptr_t)fft->to % complex_bytes) (void)rl_fft_bytes(&fft->shape, true, &detours.output_bytes);
    detours.input_at = rl_round_up(plan->work_bytes, PART_ALIGNMENT);
    detours.output_at = detours.input_at + rl_round_up(detours.input_bytes, PART_ALIGNMENT);
    detours.end = detours.output_at + detours.output_bytes;
    return detours;
}

reel_status rl_fft_prepare(struct gpu *gpu, const struct fft_op *fft, struct vendor_call *out) {
    TRY(find_plan(gpu, fft->shape, &out->plan));
    out->workspace_bytes = detours_of(fft, out->plan).end;
    return REEL_OK;
}

reel_status rl_fft_run(struct gpu *gpu, CUstream stream, const struct fft_op *fft, struct cuda_fft_plan *plan,
                       void *workspace) {
    struct detours detours = detours_of(fft, plan);
    void *input = detours.input_bytes ? (char *)workspace + detours.input_at : (void *)fft->from;
    void *output = detours.output_bytes ? (char *)workspace + detours.output_at : fft->to;
    bool is_inverse = fft->shape.kind == REEL_FFT_INVERSE || fft->shape.kind == REEL_FFT_C2R;
    TRY(FFT(SetStream, plan->handle, stream));
    if (plan->work_bytes) TRY(FFT(SetWorkArea, plan->handle, workspace));
    if (detours.input_bytes) TRY(rl_launch_copy(gpu, stream, input, fft->from, detours.input_bytes));
    TRY(FFT(XtExec, plan->handle, input, output, is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
    return detours.output_bytes ? rl_launch_copy(gpu, stream, fft->to, output, detours.output_bytes) : REEL_OK;
}
