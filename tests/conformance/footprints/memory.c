/* Calls the driver without the toolkit's headers, so the few types that it needs are declared here. */
#include "memory.h"

#include <dlfcn.h>

enum { CUDA_12 = 12000, RELAXED_CAPTURE = 2, ATTACH_GLOBAL = 1, PINNED = 1, ON_DEVICE = 1, READ_WRITE = 3 };

struct location {
    int type, id;
};

struct allocation_properties {
    int type, handle_types;
    struct location location;
    uint64_t zeros[2];
};

struct access {
    struct location location;
    int flags;
};

static void *entry_point(struct scenario *s, const char *name) {
    int (*find)(const char *, void **, int, uint64_t, void *);
    void *found = NULL;
    fixture_need_gpu(s->f);
    void *driver = dlopen(driver_file(), RTLD_NOW);
    CHECK_THAT(driver && (*(void **)&find = dlsym(driver, "cuGetProcAddress_v2")), "%s", dlerror());
    CHECK_EQUAL(find(name, &found, CUDA_12, 0, NULL), 0);
    if (!found) {
        scenario_close(s);
        test_skip("the driver has no %s", name);
    }
    CHECK_OK(reel_device_make_current(s->f.device));
    return found;
}

/* `types` lists those of the function's parameters, in parentheses. */
#define CALL_DRIVER(s, name, types, ...)                                                                               \
    do {                                                                                                               \
        int(*function) types; /* NOLINT(bugprone-macro-parentheses) */                                                 \
        *(void **)&function = entry_point(s, #name);                                                                   \
        int result = function(__VA_ARGS__);                                                                            \
        CHECK_THAT(result == 0, #name " gave %d", result);                                                             \
    } while (0)

static void wrap(struct scenario *s, enum slot slot, void *address) {
    CHECK_OK(reel_buffer_wrap(s->f.device, address, sizeof s->initial[slot], NULL, NULL, &s->memory[slot]));
}

void use_device_memory(struct scenario *s, enum slot slot) {
    void *address;
    int mode = RELAXED_CAPTURE; /* The stand-in allocates in no other. */
    CALL_DRIVER(s, cuThreadExchangeStreamCaptureMode, (int *), &mode);
    CALL_DRIVER(s, cuMemAlloc, (void **, size_t), &address, sizeof s->initial[slot]);
    CALL_DRIVER(s, cuThreadExchangeStreamCaptureMode, (int *), &mode);
    wrap(s, slot, address);
}

void use_managed_memory(struct scenario *s, enum slot slot) {
    void *address;
    CALL_DRIVER(s, cuMemAllocManaged, (void **, size_t, unsigned), &address, sizeof s->initial[slot], ATTACH_GLOBAL);
    wrap(s, slot, address);
}

static void *map(struct scenario *s, uint64_t handle, size_t size, struct location location) {
    void *address;
    struct access access = {location, READ_WRITE};
    CALL_DRIVER(s, cuMemAddressReserve, (void **, size_t, size_t, void *, uint64_t), &address, size, 0, NULL, 0);
    CALL_DRIVER(s, cuMemMap, (void *, size_t, size_t, uint64_t, uint64_t), address, size, 0, handle, 0);
    CALL_DRIVER(s, cuMemSetAccess, (void *, size_t, const void *, size_t), address, size, &access, 1);
    return address;
}

void use_two_mappings(struct scenario *s, enum slot first, enum slot second) {
    struct allocation_properties properties = {PINNED, .location = {ON_DEVICE, fixture_info(s->f).ordinal}};
    size_t size;
    uint64_t handle;
    CALL_DRIVER(s, cuMemGetAllocationGranularity, (size_t *, const void *, int), &size, &properties, 0);
    CALL_DRIVER(s, cuMemCreate, (uint64_t *, size_t, const void *, uint64_t), &handle, size, &properties, 0);
    wrap(s, first, map(s, handle, size, properties.location));
    wrap(s, second, map(s, handle, size, properties.location));
    CALL_DRIVER(s, cuMemRelease, (uint64_t), handle);
}
