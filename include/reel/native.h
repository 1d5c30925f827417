/* Living with other CUDA code.
 * Native handles are the driver's, in the primary context; a wrapper never owns one. Only a shared
 * stream gives out its handle, and a wrapped one is shared. A capture of a shared stream takes in the
 * raw work queued on it, and a step on one queues each op at once.
 * Importing a graph blocks, to compile and load. So may wrapping a kernel and ending a capture of native work, but not
 * behind a stream of the device that is held up. A capture records only the native ops.
 * On the CPU device, all but reel_buffer_wrap are REEL_UNSUPPORTED. */
#ifndef REEL_NATIVE_H
#define REEL_NATIVE_H

#include "argument.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef reel_status (*reel_native_body)(void *native_stream, void *const *addresses, void *user);

/* Your own op. `body` runs once, during this call, with one address for each access; it queues work on
 * the stream that it is given, without waiting or calling Reel. The native ops and host calls of one stream
 * keep their order among themselves, and with no accesses nothing moves past one. In a capture the body gets a
 * private stream, and the graph keeps what it queued. In a step the ops so far are launched first. */
reel_status reel_native(reel_stream stream, reel_native_body body, void *user, const reel_arg *accesses, size_t count);
/* The same, on your word that the driver can capture `body`, and that its work shares nothing but the accesses with
 * other ops: no workspace, handle's state or communicator. Only those order it, and a step takes it in as a capture
 * does, by running the body on a private stream in each round. */
reel_status reel_native_pure(reel_stream stream, reel_native_body body, void *user, const reel_arg *accesses,
                             size_t count);
/* The CUcontext, CUstream, CUevent, CUmodule or CUfunction behind a handle. It stays Reel's. */
reel_status reel_get_native(uint64_t id, void **out);
/* Its CUgraph and CUgraphExec, good until it changes. One `out` may be NULL. An empty graph has none.
 * Reel does not order your launches of them with other work, and spans take no samples in those. */
reel_status reel_graph_get_native(reel_graph graph, void **out_graph, void **out_exec);
/* Makes its context current on this thread and leaves it so, for your own CUDA calls. */
reel_status reel_device_make_current(reel_device device);
/* A shared stream from a CUstream. NULL is the default stream, which cannot be captured. */
reel_status reel_stream_wrap(reel_device device, void *native_stream, reel_stream *out);
/* An event from a CUevent, which either side may record. */
reel_status reel_event_wrap(reel_device device, void *native_event, reel_event *out);
/* A kernel from a CUfunction; this one needs a release. The wrapped kernels of one stream keep their order
 * among themselves, unless REEL_PLAN_INFER shows that they need not. One whose PTX is in the program starts early. */
reel_status reel_kernel_wrap(reel_device device, void *native_function, reel_kernel *out);
/* A buffer from memory that the device can address. `on_release`, unless NULL, runs inside a later
 * Reel call, with no lock held, once nothing uses the memory. */
reel_status reel_buffer_wrap(reel_device device, void *address, size_t size, void (*on_release)(void *user), void *user,
                             reel_buffer *out);

/* ---- Importing graphs ---- */

/* PTX or a fatbin. */
typedef struct reel_image {
    const void *bytes;
    size_t size;
    /* NULL, or a CUfunction of the graph that was made from it. The image then serves that function's module alone,
     * whatever other kernels have the same names. */
    void *native_function;
    uint64_t reserved[4];
} reel_image;

typedef struct reel_access {
    const void *address;
    size_t size;
    bool writes; /* and perhaps reads */
    uint64_t reserved[4];
} reel_access;

/* Your word that a kernel node touches no other memory, and neither waits for other work nor is waited for, except
 * along its edges. */
typedef struct reel_node_accesses {
    void *native_node; /* a CUgraphNode of the graph itself, not of a child */
    const reel_access *accesses;
    size_t count;
    uint64_t reserved[4];
} reel_node_accesses;

typedef struct reel_import_options {
    uint32_t plan;         /* REEL_PLAN flags */
    uint64_t native_flags; /* for cuGraphInstantiate */
    /* What the kernels that were loaded at run time were made from. They are copied. In an update they serve only the
     * modules that every version of the graph has used. */
    const reel_image *images;
    size_t image_count;
    const reel_node_accesses *nodes;
    size_t node_count;
    uint64_t reserved[4];
} reel_import_options;

/* Makes a graph whose launch has the effect of launching `native_graph`, a CUgraph or cudaGraph_t, which is left
 * unchanged and may be destroyed. Its memory and modules stay yours to keep alive. `options` may be NULL. It returns
 * with early start in place, so it may block to compile and load. A graph with conditional or allocation nodes runs
 * unchanged, and is REEL_UNSUPPORTED if it already has an executable. A launch declares no buffers to other streams. */
reel_status reel_graph_import(reel_device device, void *native_graph, const reel_import_options *options,
                              reel_graph *out);
/* Makes an imported graph stand for another CUgraph, by patches where it can. Launches already queued are unchanged,
 * and after a failure so is the graph. It may block like an import. The import's declared accesses lapse. */
reel_status reel_graph_update(reel_graph graph, void *native_graph);

#ifdef __cplusplus
}
#endif

#endif
