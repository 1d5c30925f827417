/* The hooks on stream captures, which only count those that are open. */
#include "run/idle.h"
#include "run/real.h"

static CUresult uncount_if_failed(CUresult result) {
    if (result != CUDA_SUCCESS) rl_count_captures(-1);
    return result;
}

/* The capture counts before it begins. */
#define BEGIN_CAPTURE(real_call) (rl_count_captures(1), uncount_if_failed(real_call))

/* After any other result the capture may go on. */
static CUresult uncount_if_ended(CUresult result) {
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
        result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        rl_count_captures(-1);
    return result;
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
    return BEGIN_CAPTURE(rl_real.cuStreamBeginCapture_v2(stream, mode));
}

CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, CUstreamCaptureMode mode) {
    return BEGIN_CAPTURE(rl_real.cuStreamBeginCapture_v2_ptsz(stream, mode));
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode *after,
                                     const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode) {
    return BEGIN_CAPTURE(rl_real.cuStreamBeginCaptureToGraph(stream, graph, after, edges, count, mode));
}

CUresult cuStreamBeginCaptureToGraph_ptsz(CUstream stream, CUgraph graph, const CUgraphNode *after,
                                          const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode) {
    return BEGIN_CAPTURE(rl_real.cuStreamBeginCaptureToGraph_ptsz(stream, graph, after, edges, count, mode));
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *out) {
    return uncount_if_ended(rl_real.cuStreamEndCapture(stream, out));
}

CUresult cuStreamEndCapture_ptsz(CUstream stream, CUgraph *out) {
    return uncount_if_ended(rl_real.cuStreamEndCapture_ptsz(stream, out));
}
