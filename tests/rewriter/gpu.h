/* One test's device and what it makes there. Closing the device releases it all. */
#ifndef REEL_TESTS_REWRITER_GPU_H
#define REEL_TESTS_REWRITER_GPU_H

#include "corpus.h"

struct gpu {
    reel_device device;
    reel_stream stream;
    reel_module module;
};

/* Skips the test unless there is a GPU on which kernels can start early. Gives its compute capability. */
int need_gpu(void);
struct gpu gpu_open(const char *module_path);
reel_kernel gpu_kernel(const struct gpu *gpu, const char *name);
reel_buffer gpu_buffer(const struct gpu *gpu, size_t size);

reel_graph_info info_of(reel_graph graph);
/* With a reason, no kernel starts early and the picture gives the reason. With NULL, some kernel does. */
void check_early_starts(reel_graph graph, const char *kernel, const char *reason);

#endif
