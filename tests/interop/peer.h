/* The other CUDA code of these tests: the driver, called directly, and one kernel that both sides launch.
 *
 * The kernel appends a digit to a number, slowly, so the number spells out what ran and in which order. */
#ifndef REEL_TESTS_PEER_H
#define REEL_TESTS_PEER_H

#include "support/fixture.h"

#include <cuda.h>

// clang-format off
#define DRIVER_FUNCTIONS(EACH)                                                                                         \
    EACH(cuCtxDestroy) EACH(cuCtxGetCurrent) EACH(cuCtxSetCurrent) EACH(cuCtxSynchronize) EACH(cuDeviceGet)            \
    EACH(cuDevicePrimaryCtxRetain) EACH(cuEventCreate) EACH(cuEventDestroy) EACH(cuEventQuery) EACH(cuEventRecord)     \
    EACH(cuGraphDestroy) EACH(cuGraphExecDestroy) EACH(cuGraphExecGetFlags) EACH(cuGraphInstantiateWithFlags)          \
    EACH(cuGraphGetNodes) EACH(cuGraphLaunch) EACH(cuInit) EACH(cuLaunchKernel) EACH(cuMemAlloc) EACH(cuMemAllocAsync) \
    EACH(cuMemFree) EACH(cuMemFreeAsync) EACH(cuMemcpyDtoDAsync) EACH(cuModuleGetFunction) EACH(cuModuleLoadData)      \
    EACH(cuStreamBeginCapture) EACH(cuStreamCreate) EACH(cuStreamDestroy) EACH(cuStreamEndCapture)                     \
    EACH(cuStreamIsCapturing) EACH(cuStreamSynchronize) EACH(cuStreamWaitEvent) EACH(cuModuleLoad)                    \
    EACH(cuFuncSetAttribute) EACH(cuDeviceGetDevResource) EACH(cuDevSmResourceSplitByCount) EACH(cuGreenCtxCreate)     \
    EACH(cuDevResourceGenerateDesc) EACH(cuCtxFromGreenCtx) EACH(cuMemAddressReserve) EACH(cuMemCreate) EACH(cuMemMap) \
    EACH(cuMemSetAccess) EACH(cuMemAllocManaged)
// clang-format on

#define DRIVER_MEMBER(name) __typeof__(name) *(name);
extern struct driver {
    DRIVER_FUNCTIONS(DRIVER_MEMBER)
    /* The one form that every driver has; the header's differs between toolkits. */
    CUresult (*create_context)(CUcontext *out, unsigned flags, CUdevice device);
} driver;

#define CHECK_DRIVER(call) CHECK_EQUAL(driver.call, CUDA_SUCCESS)

enum stream_kind { STREAM_PRIVATE, STREAM_SHARED, STREAM_WRAPPED, STREAM_DEFAULT };

struct peer {
    struct fixture fixture;
    enum stream_kind kind;
    reel_device device;
    reel_stream stream;
    reel_module module;
    reel_kernel kernel;
    reel_buffer number;
    CUcontext context; /* the primary one; current on the test's thread */
    CUstream raw;      /* `stream`, unless that is private */
    CUstream side;     /* one that Reel does not know */
    CUevent event;
    CUfunction function; /* the kernel, from a module that Reel does not know */
    void *address;       /* of `number` */
};

extern const char append_ptx[];

struct peer peer_open(enum stream_kind kind); /* skips the test without a GPU */
void peer_close(const struct peer *peer);     /* checks that nothing was left capturing */

reel_status append(const struct peer *peer, reel_stream stream, uint32_t digit);
CUresult try_raw_append(const struct peer *peer, CUstream stream, void *address, uint32_t digit);
void raw_append(const struct peer *peer, CUstream stream, uint32_t digit);
/* A native op that declares the number. */
reel_status native_append(const struct peer *peer, reel_stream stream, uint32_t digit);
uint64_t take_number(const struct peer *peer); /* and leaves 0 */

void order_behind(const struct peer *peer, CUstream later, CUstream earlier);
bool is_capturing(CUstream stream);
CUcontext current_context(void);
void run_on_thread(void *(*function)(void *user), void *user);

static inline reel_status status_of(CUresult result) {
    return result == CUDA_SUCCESS ? REEL_OK : REEL_DRIVER_FAILED;
}

#define FOR_EACH_MODE(options)                                                                                         \
    for (reel_capture_options options = {0}; (options).native_mode <= REEL_NATIVE_GLOBAL; (options).native_mode++)

#endif
