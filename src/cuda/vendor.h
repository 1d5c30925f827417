/* Calls of cuBLAS and cuFFT, queued or captured. The context is current. */
#ifndef REEL_CUDA_VENDOR_H
#define REEL_CUDA_VENDOR_H

#include "base/library.h"
#include "cuda/queue.h"

#include <stdatomic.h>

/* What a call needs besides its op. */
struct vendor_call {
    size_t workspace_bytes;     /* depends on the op alone, so that a queued call and a captured one choose alike */
    struct cuda_fft_plan *plan; /* held; NULL for a GEMM */
};

struct capture_target {
    CUgraph graph;
    CUgraphNode after;
    CUgraphNode *out_end; /* gets a node that follows all of the call's */
};

/* ---- vendor.c: these take the vendor lock ---- */

reel_status rl_vendor_queue(struct cuda_queue *queue, const struct op *op);
reel_status rl_vendor_prepare(struct gpu *gpu, const struct op *op, struct vendor_call *out);
void rl_vendor_finish(struct gpu *gpu, struct vendor_call *call);
/* Gives the graph of what the call would queue. */
reel_status rl_vendor_capture(struct gpu *gpu, const struct op *op, const struct vendor_call *call, void *workspace,
                              CUgraph *out);
/* The same behind a node of another graph, after rl_vendor_capture. A failure may leave that graph good for nothing. */
reel_status rl_vendor_capture_into(struct gpu *gpu, const struct op *op, const struct vendor_call *call,
                                   void *workspace, struct capture_target target);
/* With `exiting`, the libraries may have shut down too, and are not called. */
void rl_vendor_stop(struct gpu *gpu, bool exiting);

/* To be called once a library has started, with a flag of its own: it may shut down before the user's exit handler. */
void rl_vendor_watch_exit(atomic_flag *watched);

/* ---- blas.c, fft.c: under the vendor lock ---- */

reel_status rl_blas_prepare(struct gpu *gpu, const struct gemm_op *gemm, struct vendor_call *out);
reel_status rl_blas_run(struct gpu *gpu, CUstream stream, const struct gemm_op *gemm, struct workspace workspace);
void rl_blas_stop(struct gpu *gpu);

reel_status rl_fft_prepare(struct gpu *gpu, const struct fft_op *fft, struct vendor_call *out);
reel_status rl_fft_run(struct gpu *gpu, CUstream stream, const struct fft_op *fft, struct cuda_fft_plan *plan,
                       void *workspace);
void rl_fft_let_go(struct cuda_fft_plan *plan);
void rl_fft_stop(struct gpu *gpu, bool exiting);

#endif
