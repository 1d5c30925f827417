/* A stand-in for the driver, cuBLAS, cuFFT and NVRTC, in one library. Threads may call it at once, each
 * with graphs and streams of its own.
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
    int multiprocessors;     /* 0 stands for 132 */
    int newest_ptx;          /* as in 84; 0 for any version */
    bool lacks_pools;
    bool lacks_concurrent_managed_access;
    CUcontext green;             /* the stand-in's one green context, for a test to make current */
    bool default_stream_is_busy; /* with the tables of an FFT plan, until somebody waits for it */
    bool cubins_wait;            /* their kernels count as having a griddepcontrol.wait */
    bool launches_need_context;  /* and do not go by their stream's */
    bool libraries_copy;         /* a library call queues a copy besides its kernel */
    bool libraries_allocate;     /* a library call that is captured adds an allocation node */
    unsigned library_cluster;    /* the blocks in a cluster of that kernel, or 0 */
    const char *lacks;           /* an entry point */
    CUresult start;              /* what cuInit gives */
    CUresult fault;              /* sticks, once the kernel named "fault" has run */
    char complaint[256];         /* the first */
    uint64_t order_seed;         /* unless 0, a graph's nodes run in a random order that its edges allow */
    _Atomic size_t links;        /* how often cuLinkComplete has assembled something */
    bool takes_rewritten;        /* else its assembler refuses the kernels of tuning, which only `run_kernel` can run */
    _Atomic(CUgraphExec) last_upload;
    /* Offered every kernel before the stand-in's own list. It says whether it ran it. */
    bool (*run_kernel)(const struct CUgraphNode_st *node);
    /* If either is set, events read a clock that moves only by what these give: one for each node that runs, a plain
     * launch too, and one for each launch of an executable. */
    uint64_t (*node_ns)(const struct CUgraphNode_st *node);
    uint64_t (*launch_ns)(const struct CUgraphExec_st *exec);
    /* An event that is recorded while this is not 0 has not passed, nor is its stream idle, until the number changes.
     * The work still runs at once. Only queries and times show it: a call that waits returns as ever. */
    _Atomic unsigned hold;
    _Atomic(CUstream) held_stream; /* unless NULL, only this stream's events are held */
    /* Makes a test's own memory known as a mapping of device memory, or as managed. NULL forgets all such. */
    void (*map)(void *address, size_t size, bool is_managed);
};

enum { MAX_PARAMETERS = 16, MAX_ARGUMENT_BYTES = 32764 };

struct CUfunc_st {
    char name[128];
    bool waits; /* it has a griddepcontrol.wait */
    size_t parameter_count, offsets[MAX_PARAMETERS], sizes[MAX_PARAMETERS];
    CUmodule module;
    _Atomic int most_dynamic_shared; /* 0 until it is set */
    _Atomic int carveout_plus_one;
    _Atomic bool may_have_large_clusters;
    unsigned required_block[3], required_cluster[3]; /* or zeros */
    bool blocks_are_clusters;
    struct CUfunc_st *next;
};

struct standin_variable {
    char name[128];
    void *address;
    size_t size;
    struct standin_variable *next;
};

struct CUmod_st {
    bool is_of_library; /* then a node names each of its functions as a CUkernel too */
    bool is_cubin;
    int target; /* as in 90 */
    char *text; /* unless it is a cubin */
    CUfunction functions;
    struct standin_variable *variables;
};

/* The driver's numbers. The kinds from SIGNAL_NODE to BATCH_NODE keep no parameters and do nothing. */
enum node_kind {
    KERNEL_NODE,
    COPY_NODE,
    MEMSET_NODE,
    HOST_NODE,
    CHILD_NODE,
    EMPTY_NODE,
    WAIT_NODE,
    RECORD_NODE,
    SIGNAL_NODE,
    ALLOCATION_NODE = 10,
    FREE_NODE,
    BATCH_NODE,
    CONDITIONAL_NODE
};

struct standin_edge {
    CUgraphNode from;
    bool programmatic;
    CUgraphEdgeData data;
};

struct CUgraphNode_st {
    enum node_kind kind;
    CUgraph graph;
    CUgraphNode next;
    uint64_t id, origin;        /* a node of a clone or an executable has the id of the one it was copied from */
    struct standin_edge *edges; /* those that lead here, as they were added */
    size_t edge_count, dependent_count;
    size_t visit;        /* equals its graph's once a walk has been here */
    CUgraphNode partner; /* during a copy or an update */
    bool disabled, device_updatable;

    CUDA_KERNEL_NODE_PARAMS kernel;
    unsigned char *arguments; /* its own */
    void *pointers[MAX_PARAMETERS];
    CUlaunchAttributeValue cooperative, cluster;
    CUDA_MEMCPY3D copy;
    CUDA_MEMSET_NODE_PARAMS memset;
    CUDA_HOST_NODE_PARAMS host;
    CUevent event;
    CUDA_CONDITIONAL_NODE_PARAMS conditional;
    CUgraph inner; /* the child, or the body */
};

/* Nodes are listed as they were added. */
struct CUgraph_st {
    CUgraphNode first, last;
    size_t count, visit;
    uint64_t id;
    bool is_body, is_child;
};

struct CUgraphExec_st {
    CUgraph graph;
    uint64_t origin, flags;
    CUgraphExec next;
};

struct CUstream_st {
    bool is_green;
    CUgraph capture;
    CUgraphNode tail;      /* as cuStreamGetCaptureInfo last gave it */
    _Atomic unsigned hold; /* that of its latest event */
};

/* The one parameter of the kernels "gemm" and "fft", which the libraries queue. */
struct library_job {
    void *workspace;
    size_t workspace_bytes;
    const float *a, *b;
    float *c; /* gets a[0] * b[0] of a GEMM, and a[0] of an FFT: enough to show which memory a call uses */
    uint64_t math_mode;
};

#endif
