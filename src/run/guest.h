/* A guest is Reel's state on one GPU inside a program that knows nothing of it: the kernels that it has met there,
 * and the thread that compiles them. */
#ifndef REEL_RUN_GUEST_H
#define REEL_RUN_GUEST_H

#include "cuda/import/import.h"

enum { MOST_GPUS = 64 };

/* Reads the graph, and has the thread compile any kernel that is new. The GPU's primary context is current. Free `out`
 * afterwards, also on failure. It may be improved only if `out_is_ready`. */
reel_status rl_guest_read(CUdevice device, CUgraph graph, struct import *out, bool *out_is_ready);
bool rl_guest_is_busy(CUdevice device);
void rl_guest_wait(CUdevice device);
/* Loads what has been compiled, for which the GPU should be idle (idle.h). A failure is that of the next read. */
bool rl_guest_needs_loading(CUdevice device);
void rl_guest_load(CUdevice device);

/* These take the state away, and the next read begins anew. The first does so only if it has kernels from that module
 * or library. They give NULL, or kernels to close once no import uses them. */
struct kernel_set *rl_guest_take_if_using(CUdevice device, const void *handle);
struct kernel_set *rl_guest_take(CUdevice device);
void rl_guest_close(struct kernel_set *kernels);

/* Starts no more threads, and waits a while for those that run. */
void rl_guests_finish(void);

#endif
