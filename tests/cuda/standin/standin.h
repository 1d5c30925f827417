/* A stand-in for the driver, cuBLAS, cuFFT and NVRTC, in one library, for one thread at a time.
 *
 * Device memory is the host's, and work runs inside the call that queues it. It compiles nothing: it reads kernels'
 * signatures from PTX, and knows by name what a few of them do. Its NVRTC takes PTX for source and gives it back. A
 * call that breaks a rule of the real thing is refused, and leaves a complaint. Its objects are open to the tests. */
#ifndef REEL_TESTS_STANDIN_H
#define REEL_TESTS_STANDIN_H

#include "cuda/driver_types.h"

#include <stdbool.h>

struct standin {
    int version, chip, gpus; /* as in 12040, 90 and 1 */
    bool lacks_pools;
    bool cubins_wait;           /* their kernels count as having a griddepcontrol.wait */
    bool launches_need_context; /* and do not go by their stream's */
    bool libraries_copy;        /* a library call queues a copy besides its kernel */
    unsigned library_cluster;   /* the blocks in a cluster of that kernel, or 0 */
    const char *lacks;          /* an entry point */
    CUresult start;             /* what cuInit gives */
    CUresult fault;             /* sticks, once the kernel named "fault" has run */
    char complaint[256];        /* the first */
};

enum { MAX_PARAMETERS = 16, MAX_ARGUMENT_BYTES = 1088, MAX_EDGES = 16 };

struct CUfunc_st {
    char name[128];
    bool waits; /* it has a griddepcontrol.wait */
    size_t parameter_count, offsets[MAX_PARAMETERS], sizes[MAX_PARAMETERS];
    struct CUfunc_st *next;
};

struct CUmod_st {
    bool is_cubin;
    CUfunction functions;
    char variable_name[64]; /* it may have one, a .u32 */
    uint32_t variable;
};

enum node_kind { KERNEL_NODE, COPY_NODE, HOST_NODE = 3, CHILD_NODE, EMPTY_NODE, CONDITIONAL_NODE = 13 };

struct CUgraphNode_st {
    enum node_kind kind;
    CUgraph graph;
    CUgraphNode next, origin; /* an executable's nodes are copies */
    struct {
        CUgraphNode from;
        bool programmatic;
    } edges[MAX_EDGES];
    size_t edge_count;

    CUDA_KERNEL_NODE_PARAMS kernel;
    _Alignas(8) unsigned char arguments[MAX_ARGUMENT_BYTES];
    void *pointers[MAX_PARAMETERS];
    CUlaunchAttributeValue cooperative, cluster;
    CUDA_MEMCPY3D copy;
    CUDA_HOST_NODE_PARAMS host;
    CUDA_CONDITIONAL_NODE_PARAMS conditional;
    CUgraph inner; /* the child, or the body */
};

/* Nodes are listed as they were added. Edges must follow that order, so it is also the one in which they run. */
struct CUgraph_st {
    CUgraphNode first, last;
    size_t count;
    bool is_body;
};

struct CUgraphExec_st {
    CUgraph graph;
};

struct CUstream_st {
    CUgraph capture;
};

/* The one parameter of the kernels "gemm" and "fft", which the libraries queue. */
struct library_job {
    void *workspace;
    size_t workspace_bytes;
    const float *a, *b;
    float *c; /* gets a[0] * b[0] of a GEMM, and a[0] of an FFT: enough to show which memory a call uses */
};

#endif
