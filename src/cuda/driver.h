/* The loaded driver, and its errors as Reel's. */
#ifndef REEL_CUDA_DRIVER_H
#define REEL_CUDA_DRIVER_H

#include "base/heap.h"
#include "cuda/driver_api.h"

extern struct driver_api rl_cu;

/* Loads and starts the driver. REEL_NOT_FOUND means that the machine has no GPU to offer. */
reel_status rl_driver_start(int *out_version);
COLD reel_status rl_driver_failed(const char *function, CUresult result);
/* Notes that a kernel with an unbounded stack may run from now on. A fault's message names the latest. */
void rl_suspect_stack(const char *kernel);
/* What the driver said in this thread's last failure. */
CUresult rl_driver_last_failure(void);

static inline reel_status rl_driver_said(const char *function, CUresult result) {
    if (result == CUDA_SUCCESS) return REEL_OK;
    reel_status status = rl_driver_failed(function, result);
    return status == REEL_OK ? REEL_DRIVER_FAILED : status; /* for the analyser, which sees one file at a time */
}

/* Calls the driver, and gives a status. */
#define CU(function, ...) rl_driver_said("cu" #function, rl_cu.function(__VA_ARGS__))

/* The driver did not take the call, but the host has memory and the device is not lost. */
static inline bool rl_is_refusal(reel_status status) {
    return status == REEL_DRIVER_FAILED || status == REEL_UNSUPPORTED;
}

/* Free `*out` afterwards, also on failure. */
static inline reel_status rl_list_nodes(CUgraph graph, CUgraphNode **out, size_t *out_count) {
    TRY(CU(GraphGetNodes, graph, NULL, out_count));
    TRY(NEW(*out, *out_count));
    return *out_count ? CU(GraphGetNodes, graph, *out, out_count) : REEL_OK;
}

struct listed_edges {
    CUgraphNode *from, *to;
    CUgraphEdgeData *data;
    size_t count;
};

/* Takes a zeroed `out`. Free it afterwards, also on failure. */
static inline reel_status rl_list_edges(CUgraph graph, struct listed_edges *out) {
    TRY(CU(GraphGetEdges, graph, NULL, NULL, NULL, &out->count));
    TRY(NEW(out->from, out->count));
    TRY(NEW(out->to, out->count));
    TRY(NEW(out->data, out->count));
    return out->count ? CU(GraphGetEdges, graph, out->from, out->to, out->data, &out->count) : REEL_OK;
}

static inline void rl_listed_edges_free(struct listed_edges *edges) {
    free(edges->from);
    free(edges->to);
    free(edges->data);
}

static inline CUdeviceptr rl_device_pointer(const void *address) {
    return (uintptr_t)address;
}

static inline void *rl_address(CUdeviceptr pointer) {
    return (void *)(uintptr_t)pointer; // NOLINT(performance-no-int-to-ptr)
}

#endif
