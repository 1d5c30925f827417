/* The stand-in's devices, contexts and memory. */
#include "parts.h"

#include <stdio.h>

enum { MEMORY_BYTES = 1 << 30, MAX_CONTEXT_DEPTH = 8 };

static struct CUctx_st {
    _Atomic int retains;
    _Atomic CUdevice device;
} primary, green;

static void map(void *address, size_t size, bool is_managed);

struct standin standin = {.version = OLDEST_DRIVER, .chip = 90, .gpus = 1, .green = &green, .map = map};

held_lock take_lock(void) {
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_lock(&lock);
    return &lock;
}

CUresult complain(const char *function, const char *rule) {
    LOCK();
    if (!*standin.complaint) snprintf(standin.complaint, sizeof standin.complaint, "%s needs %s", function, rule);
    return CUDA_ERROR_INVALID_VALUE;
}

void *zeroed(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) abort();
    return memory;
}

CUresult cuInit(unsigned flags) {
    REQUIRE(flags == 0);
    return standin.start;
}

CUresult cuDriverGetVersion(int *out) {
    *out = standin.version;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult result, const char **out) {
    *out = result == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR_OF_THE_STAND_IN";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult result, const char **out) {
    *out = result == CUDA_ERROR_INVALID_VALUE ? standin.complaint : "the stand-in says no";
    return CUDA_SUCCESS;
}

/* ---- Devices ---- */

CUresult cuDeviceGetCount(int *out) {
    *out = standin.gpus;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *out, int ordinal) {
    REQUIRE(ordinal >= 0 && ordinal < standin.gpus);
    *out = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *out, int size, CUdevice device) {
    snprintf(out, (size_t)size, "Stand-in %d", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *out, CUdevice_attribute attribute, CUdevice device) {
    REQUIRE(device < standin.gpus);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        *out = standin.multiprocessors ? standin.multiprocessors : 132;
        break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: *out = 2048; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *out = standin.chip / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *out = standin.chip % 10; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *out = 227 << 10; break;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: *out = 32; break;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: *out = !standin.lacks_pools; break;
    default: return complain(__func__, "an attribute that the stand-in knows");
    }
    return CUDA_SUCCESS;
}

/* ---- Contexts: all GPUs share one ---- */

static _Thread_local CUcontext contexts[MAX_CONTEXT_DEPTH]; /* the first stays NULL */
static _Thread_local size_t depth;
static _Thread_local CUstreamCaptureMode capture_mode;

CUcontext primary_context(void) {
    return &primary;
}

bool primary_is_current(void) {
    return contexts[depth] == &primary && primary.retains > 0;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device) {
    primary.retains++;
    primary.device = device;
    *out = &primary;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    REQUIRE(device < standin.gpus && primary.retains > 0);
    primary.retains--;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *out_flags, int *out_active) {
    REQUIRE(device < standin.gpus);
    *out_flags = 0;
    *out_active = primary.retains > 0;
    return CUDA_SUCCESS;
}

/* As with the real one, the retains stay. Unlike it, this one frees nothing. */
CUresult cuDevicePrimaryCtxReset(CUdevice device) {
    REQUIRE(device < standin.gpus);
    standin.fault = CUDA_SUCCESS;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *out) {
    *out = contexts[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    REQUIRE(context && depth + 1 < MAX_CONTEXT_DEPTH);
    contexts[++depth] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *out) {
    REQUIRE(depth > 0);
    *out = contexts[depth--];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    depth -= depth > 0;
    return context ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}

CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx *out) {
    REQUIRE(contexts[depth]);
    *out = ((uintptr_t)stream > 2 ? stream->is_green : contexts[depth] == &green) ? (CUgreenCtx)&green : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *out) {
    *out = green.device;
    if (contexts[depth] == &green) return CUDA_SUCCESS;
    ENTER();
    *out = primary.device;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CUstreamCaptureMode old = capture_mode;
    capture_mode = *mode;
    *mode = old;
    return CUDA_SUCCESS;
}

/* ---- Memory ---- */

enum source { PLAIN, PINNED, POOLED, VARIABLE, MAPPED, MANAGED };

static struct block {
    char *address;
    size_t size;
    enum source source;
    struct block *next;
} * blocks;
static size_t bytes_used;

static const struct block *block_of(const void *address, size_t size) {
    for (const struct block *block = blocks; block; block = block->next)
        if (size <= block->size && (uintptr_t)address - (uintptr_t)block->address <= block->size - size) return block;
    return NULL;
}

bool is_device_memory(const void *address, size_t size) {
    LOCK();
    return block_of(address, size) != NULL;
}

bool is_managed_memory(const void *address) {
    LOCK();
    const struct block *block = block_of(address, 1);
    return block && block->source == MANAGED;
}

static void map(void *address, size_t size, bool is_managed) {
    LOCK();
    for (struct block **link = &blocks, *block; !address && (block = *link);) {
        if (block->source < MAPPED) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        free(block);
    }
    if (!address) return;
    struct block *block = zeroed(sizeof *block);
    *block = (struct block){address, size, is_managed ? MANAGED : MAPPED, blocks};
    blocks = block;
}

static void *new_block(enum source source, size_t size) {
    LOCK();
    void *address;
    if (size > MEMORY_BYTES - bytes_used || posix_memalign(&address, 256, size) != 0) return NULL;
    struct block *block = zeroed(sizeof *block);
    *block = (struct block){address, size, source, blocks};
    blocks = block;
    bytes_used += size;
    return address;
}

static CUresult allocate(enum source source, size_t size, void *out) {
    ENTER();
    /* Otherwise anyone's capture in the global mode would bar the call. */
    REQUIRE(capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED);
    REQUIRE(size > 0);
    void *address = new_block(source, size);
    if (!address) return CUDA_ERROR_OUT_OF_MEMORY;
    memset(address, 0xAB, MIN(size, (size_t)4096));
    memcpy(out, &address, sizeof address);
    return CUDA_SUCCESS;
}

static CUresult release(enum source source, void *address) {
    LOCK();
    struct block **link = &blocks;
    while (*link && (*link)->address != address) link = &(*link)->next;
    struct block *block = *link;
    REQUIRE(block && block->source == source);
    *link = block->next;
    bytes_used -= block->size;
    free(address);
    free(block);
    return standin.fault;
}

void *allocate_variable(size_t size) {
    void *address = new_block(VARIABLE, size);
    if (!address) abort();
    return memset(address, 0, size);
}

void free_variable(void *address) {
    release(VARIABLE, address);
}

CUresult cuMemGetInfo(size_t *out_free, size_t *out_total) {
    ENTER();
    LOCK();
    *out_free = MEMORY_BYTES - bytes_used;
    *out_total = MEMORY_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *out, size_t size) {
    return allocate(PLAIN, size, out);
}

CUresult cuMemFree(CUdeviceptr pointer) {
    return release(PLAIN, as_address(pointer));
}

CUresult cuMemHostAlloc(void **out, size_t size, unsigned flags) {
    REQUIRE(flags & CU_MEMHOSTALLOC_DEVICEMAP);
    return allocate(PINNED, size, out);
}

CUresult cuMemFreeHost(void *address) {
    return release(PINNED, address);
}

CUresult cuMemPoolCreate(CUmemoryPool *out, const CUmemPoolProps *properties) {
    ENTER();
    REQUIRE(!standin.lacks_pools && properties->location.id == primary.device);
    *out = zeroed(1);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
    free(pool);
    return standin.fault;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
    REQUIRE(pool && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && value);
    return CUDA_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream) {
    REQUIRE(pool && stream && !stream->capture);
    return allocate(POOLED, size, out);
}

CUresult cuMemFreeAsync(CUdeviceptr pointer, CUstream stream) {
    REQUIRE(stream && !stream->capture);
    return release(POOLED, as_address(pointer));
}

CUresult cuMemsetD8Async(CUdeviceptr pointer, unsigned char value, size_t size, CUstream stream) {
    ENTER();
    REQUIRE(stream && !stream->capture && is_device_memory(as_address(pointer), size));
    memset(as_address(pointer), value, size);
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *out, CUpointer_attribute attribute, CUdeviceptr pointer) {
    ENTER();
    LOCK();
    const struct block *block = block_of(as_address(pointer), 1);
    if (!block) return CUDA_ERROR_INVALID_VALUE;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *(CUdeviceptr *)out = pointer; break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)out = block->source == PINNED ? 1 : CU_MEMORYTYPE_DEVICE; break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)out = block->source == MANAGED; break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: *(unsigned *)out = block->source == PLAIN; break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: *(const void **)out = block->source == POOLED ? &blocks : NULL; break;
    default: *(unsigned *)out = 0;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *out_begin, size_t *out_size, CUdeviceptr pointer) {
    ENTER();
    LOCK();
    const struct block *block = block_of(as_address(pointer), 1);
    if (!block) return CUDA_ERROR_NOT_FOUND;
    *out_begin = (uintptr_t)block->address;
    *out_size = block->size;
    return CUDA_SUCCESS;
}
