/* Device memory comes from a private pool, since cuMemFree waits for the whole device. */
#include "cuda/memory.h"

enum { LIBRARY_HEADROOM_BYTES = 128 << 20, SMALLEST_PAGE_BYTES = 4096 };

reel_status rl_gpu_start_memory(struct gpu *gpu) {
    int has_pools = 0;
    TRY(CU(StreamCreateWithPriority, &gpu->service_stream, CU_STREAM_NON_BLOCKING, 0));
    TRY(CU(DeviceGetAttribute, &has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, gpu->device));
    if (!has_pools) return REEL_OK;
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, gpu->ordinal}};
    TRY(CU(MemPoolCreate, &gpu->pool, &properties));
    return CU(MemPoolSetAttribute, gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){KEPT_BYTES});
}

void rl_gpu_stop_memory(struct gpu *gpu) {
    if (!gpu->service_stream) return;
    (void)rl_cu.StreamSynchronize(gpu->service_stream);
    (void)rl_cu.StreamDestroy(gpu->service_stream);
    if (gpu->pool) (void)rl_cu.MemPoolDestroy(gpu->pool);
}

static reel_status free_on_device(struct gpu *gpu, void *address) {
    if (!gpu->pool) return CU(MemFree, rl_device_pointer(address));
    reel_status status = CU(MemFreeAsync, rl_device_pointer(address), gpu->service_stream);
    gpu->pool_has_frees = true;
    return status;
}

/* The pool gives memory back to the driver only when the host waits for the stream that freed it. */
reel_status rl_gpu_trim_memory(struct gpu *gpu, enum trim depth) {
    reel_status status =
        atomic_exchange(&gpu->pool_has_frees, false) ? CU(StreamSynchronize, gpu->service_stream) : REEL_OK;
    if (depth != TRIM_WITHOUT_WAITING)
        rl_keep_last(&status, rl_pinned_trim(&gpu->pinned, depth == TRIM_ALL ? 0 : KEPT_BYTES));
    return status;
}

reel_status rl_gpu_blame_memory(reel_status status, size_t needed) {
    size_t available = 0, total = 0;
    if (status != REEL_DRIVER_FAILED || rl_cu.MemGetInfo(&available, &total) != CUDA_SUCCESS) return status;
    if (available >= needed + LIBRARY_HEADROOM_BYTES) return status;
    return FAIL(REEL_OUT_OF_MEMORY, "%s, and the GPU has only %zu bytes of memory free", rl_cause(), available);
}

static reel_status allocate_pinned(struct gpu *gpu, size_t size, uint32_t flags, void **out) {
    reel_status status = rl_pinned_allocate(&gpu->pinned, size, out);
    if (status == REEL_OK && flags & MEMORY_ZEROED) memset(*out, 0, size);
    return status == REEL_OUT_OF_MEMORY ? FAIL(status, "the host cannot pin %zu bytes: %s", size, rl_cause()) : status;
}

static reel_status allocate_on_device(struct gpu *gpu, size_t size, uint32_t flags, void **out) {
    CUdeviceptr pointer = 0;
    /* The pool would map all that is free before it gave up. */
    if (size > gpu->memory_total) return FAIL(REEL_OUT_OF_MEMORY, "that is more than it has in all");
    TRY(gpu->pool ? CU(MemAllocFromPoolAsync, &pointer, size, gpu->pool, gpu->service_stream)
                  : CU(MemAlloc, &pointer, size));
    reel_status status = flags & MEMORY_ZEROED ? CU(MemsetD8Async, pointer, 0, size, gpu->service_stream) : REEL_OK;
    if (status == REEL_OK) status = CU(StreamSynchronize, gpu->service_stream);
    if (status == REEL_OK)
        *out = rl_address(pointer);
    else
        (void)(gpu->pool ? rl_cu.MemFreeAsync(pointer, gpu->service_stream) : rl_cu.MemFree(pointer));
    return status;
}

static reel_status allocate(struct gpu *gpu, size_t size, uint32_t flags, void **out) {
    if (flags & MEMORY_HOST) return allocate_pinned(gpu, size, flags, out);
    reel_status status = allocate_on_device(gpu, size, flags, out);
    if (status != REEL_OUT_OF_MEMORY) return status;
    size_t available = 0, total = 0;
    (void)rl_cu.MemGetInfo(&available, &total);
    return FAIL(status, "%zu bytes were asked for, and the GPU has %zu of %zu free: %s", size, available, total,
                rl_cause());
}

reel_status rl_gpu_allocate(struct backend *backend, size_t size, uint32_t flags, void **out) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, allocate((struct gpu *)backend, size, flags, out));
}

reel_status rl_gpu_free(struct backend *backend, void *address, uint32_t flags) {
    struct gpu *gpu = (struct gpu *)backend;
    if (flags & MEMORY_HOST) {
        rl_pinned_free(&gpu->pinned, address);
        return REEL_OK;
    }
    RETURN_FREED_IN_CONTEXT(gpu, free_on_device(gpu, address));
}

/* Only memory from cuMemAlloc can be exported in the old way, so that attribute tells it from mapped virtual memory,
 * which may have a second address. */
static reel_status is_private(const struct gpu *gpu, CUdeviceptr pointer, bool *out) {
    unsigned type = 0, is_managed = 0, is_plain = 0;
    int ordinal = 0;
    CUmemoryPool pool = NULL;
    TRY(CU(PointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer));
    TRY(CU(PointerGetAttribute, &is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, pointer));
    if (type != CU_MEMORYTYPE_DEVICE || is_managed) return REEL_OK;
    TRY(CU(PointerGetAttribute, &ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer));
    TRY(CU(PointerGetAttribute, &is_plain, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, pointer));
    if (!is_plain) TRY(CU(PointerGetAttribute, &pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pointer));
    *out = ordinal == gpu->ordinal && (is_plain || pool);
    return REEL_OK;
}

static reel_status find_allocation(const struct gpu *gpu, CUdeviceptr pointer, struct allocation *out) {
    CUdeviceptr begin = 0;
    size_t size = 0;
    CUresult result = rl_cu.MemGetAddressRange(&begin, &size, pointer);
    *out = (struct allocation){0};
    if (result == CUDA_ERROR_NOT_FOUND || result == CUDA_ERROR_INVALID_VALUE) return REEL_OK;
    TRY(rl_driver_said("cuMemGetAddressRange", result));
    *out = (struct allocation){begin, .end = begin + size};
    return is_private(gpu, pointer, &out->is_private);
}

reel_status rl_gpu_find_allocation(void *backend, uintptr_t address, struct allocation *out) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, find_allocation((struct gpu *)backend, address, out));
}

/* ---- Wrapped memory ---- */

/* Gives the end of the mapping that the byte lies in, or 0 if kernels cannot reach it at that address. */
static reel_status find_mapping_end(CUdeviceptr byte, CUdeviceptr *out) {
    CUdeviceptr seen = 0, begin = 0;
    size_t size = 0;
    *out = 0;
    CUresult result = rl_cu.PointerGetAttribute(&seen, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, byte);
    if (result == CUDA_ERROR_INVALID_VALUE || (result == CUDA_SUCCESS && seen != byte)) return REEL_OK;
    TRY(rl_driver_said("cuPointerGetAttribute", result));
    result = rl_cu.MemGetAddressRange(&begin, &size, byte);
    if (result != CUDA_ERROR_NOT_FOUND && result != CUDA_ERROR_INVALID_VALUE)
        TRY(rl_driver_said("cuMemGetAddressRange", result));
    *out = result == CUDA_SUCCESS && begin + size > byte ? begin + size : rl_round_up(byte + 1, SMALLEST_PAGE_BYTES);
    return REEL_OK;
}

/* A reservation of virtual memory may be mapped in pieces, so each piece is asked where it ends. */
static reel_status check_mapped(void *address, size_t size) {
    CUdeviceptr first = rl_device_pointer(address);
    for (CUdeviceptr byte = first, end; byte < first + size; byte = end) {
        TRY(find_mapping_end(byte, &end));
        if (end) continue;
        return FAIL(REEL_INVALID, "the GPU cannot address byte %zu of the %zu at %p%s", (size_t)(byte - first), size,
                    address,
                    byte == first ? "; wrap device, managed or pinned memory"
                                  : ": the range has a hole there, or runs past the end of its allocation; wrap each "
                                    "mapped part by itself, or map the rest first with cuMemMap and cuMemSetAccess");
    }
    return REEL_OK;
}

reel_status rl_gpu_check_memory(struct backend *backend, void *address, size_t size) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, check_mapped(address, size));
}
