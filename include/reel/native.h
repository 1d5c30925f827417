/* Living with other CUDA code.
 * Native handles are the driver's, in the primary context; a wrapper never owns one. Only a shared
 * stream gives out its handle, and a wrapped one is shared. A capture of a shared stream takes in the
 * raw work queued on it, and a step on one queues each op at once.
 * None of these blocks, and a capture records only reel_native. On the CPU device, all but
 * reel_buffer_wrap are REEL_UNSUPPORTED. */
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
 * among themselves, and do not start early. */
reel_status reel_kernel_wrap(reel_device device, void *native_function, reel_kernel *out);
/* A buffer from memory that the device can address. `on_release`, unless NULL, runs inside a later
 * Reel call, with no lock held, once nothing uses the memory. */
reel_status reel_buffer_wrap(reel_device device, void *address, size_t size, void (*on_release)(void *user), void *user,
                             reel_buffer *out);

#ifdef __cplusplus
}
#endif

#endif
