/* Devices: a GPU, or the CPU. None of these calls is recorded by a capture. */
#ifndef REEL_DEVICE_H
#define REEL_DEVICE_H

#include "handle.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct reel_device_options {
    /* "cuda", "cuda:N", "cuda:current" or "cpu". NULL reads REEL_DEVICE, else takes the
     * first GPU, else the CPU. A GPU that is there but broken is an error. */
    const char *spec;
    bool check; /* check mode, which runs each op alone and tests its declarations; REEL_CHECK=1 turns it on too */
    uint64_t reserved[4];
} reel_device_options;

typedef struct reel_device_info {
    char name[128];
    bool is_gpu;
    /* As in 0, 90, 132 and 12040. The CPU's multiprocessors are its threads. */
    int ordinal, compute_capability, multiprocessors, driver_version;
    size_t memory_total, memory_free;
    size_t memory_used, memory_peak; /* by live buffers and graphs, without pools and staging */
    size_t live_objects;             /* with those that are released but not yet freed */
    uint64_t reserved[4];
} reel_device_info;

/* Starts the driver and counts its GPUs: 0 without a driver, an error with a broken one. Does not block. */
reel_status reel_gpu_count(int *out);
/* Opens a device. Each open stands alone, with handles of its own. Does not block, but a GPU takes a while to start.
 * A GPU is REEL_UNSUPPORTED while one of its green contexts is current, since the work would leave that partition. */
reel_status reel_device_open(const reel_device_options *options, reel_device *out);
/* Blocks until queued work has finished, then releases all that was made on it. Open captures are
 * discarded. It works on a lost device, and the device is closed even if the work failed. */
reel_status reel_device_close(reel_device device);
/* Blocks until all its streams have finished the work queued so far, open steps included, and frees
 * what was released. An open capture goes on. */
reel_status reel_device_sync(reel_device device);
/* Describes the hardware, and what is held on it now. Does not block. */
reel_status reel_device_get_info(reel_device device, reel_device_info *out);

#ifdef __cplusplus
}
#endif

#endif
