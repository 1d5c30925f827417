/* One test's device and what it makes there. */
#include "gpu.h"

#include <stdlib.h>

int need_gpu(void) {
    /* It stays open, since making the context again for each test would take most of the suite's time. */
    static reel_device first;
    int count;
    CHECK_OK(reel_gpu_count(&count));
    if (count == 0) test_skip("there is no GPU");
    if (!first.id) CHECK_OK(reel_device_open(&(reel_device_options){.spec = "cuda"}, &first));
    reel_device_info info;
    CHECK_OK(reel_device_get_info(first, &info));
    if (info.compute_capability < 90) test_skip("early start needs sm_90 or later");
    return info.compute_capability;
}

struct gpu gpu_open(const char *module_path) {
    struct gpu gpu;
    need_gpu();
    CHECK_OK(reel_device_open(&(reel_device_options){.spec = "cuda"}, &gpu.device));
    CHECK_OK(reel_stream_create(gpu.device, NULL, &gpu.stream));
    CHECK_OK(reel_module_open(gpu.device, module_path, NULL, &gpu.module));
    return gpu;
}

reel_kernel gpu_kernel(const struct gpu *gpu, const char *name) {
    reel_kernel kernel;
    CHECK_OK(reel_module_get_kernel(gpu->module, name, &kernel));
    return kernel;
}

reel_buffer gpu_buffer(const struct gpu *gpu, size_t size) {
    reel_buffer buffer;
    CHECK_OK(reel_buffer_create(gpu->device, size, 0, &buffer));
    return buffer;
}

reel_graph_info info_of(reel_graph graph) {
    reel_graph_info info;
    CHECK_OK(reel_graph_get_info(graph, &info));
    return info;
}

void check_early_starts(reel_graph graph, const char *kernel, const char *reason) {
    char *picture;
    size_t early_starts = info_of(graph).early_starts;
    CHECK_OK(reel_graph_dot(graph, &picture));
    CHECK_THAT((early_starts == 0) == (reason != NULL), "%s has %zu early starts: %s", kernel, early_starts, picture);
    if (reason) CHECK_CONTAINS(picture, reason);
    free(picture);
}
