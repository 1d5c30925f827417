/* Each compiler's kernels as chains, in which every launch reads what the one before wrote: a replay gives the eager
 * bits, and starts early unless it has a reason. */
#include "gpu.h"

enum { ITEMS = 1024, BLOCK = 128, ROUNDS = 20, MOST_PARAMETERS = 8 };

struct chain {
    reel_kernel kernel;
    reel_shape shape;
    uint32_t parameters;
    reel_buffer buffers[2];
};

static struct chain make_chain(const struct gpu *gpu, const char *name, uint32_t flags) {
    struct chain chain = {.kernel = gpu_kernel(gpu, name), .shape = reel_cover(ITEMS, BLOCK)};
    reel_kernel_info info;
    CHECK_OK(reel_kernel_get_info(chain.kernel, &info));
    CHECK(info.parameters <= MOST_PARAMETERS);
    chain.parameters = info.parameters;
    chain.shape.flags = flags;
    chain.shape.shared_bytes = 1024; /* for Triton's sums */
    for (int i = 0; i < 2; i++) chain.buffers[i] = gpu_buffer(gpu, ITEMS * sizeof(float));
    return chain;
}

static void queue_chain(reel_stream stream, const struct chain *chain, int length) {
    for (int i = 0; i < length; i++) {
        reel_arg args[MOST_PARAMETERS] = {reel_out(chain->buffers[1 - i % 2]), reel_in(chain->buffers[i % 2]),
                                          reel_i32(ITEMS)};
        /* Triton adds pointers to scratch memory, which this kernel does not use. */
        for (int extra = 3; extra < MOST_PARAMETERS; extra++) args[extra] = reel_null();
        CHECK_OK(reel_launch(stream, chain->kernel, chain->shape, args, chain->parameters));
    }
}

/* New data each round, since the kernels converge and stale data would soon look right. */
static void upload_round(reel_stream stream, const struct chain *chain, int round) {
    float values[ITEMS];
    for (int i = 0; i < ITEMS; i++) values[i] = (float)((i * 37 + round * 101) % 1009) - 500;
    CHECK_OK(reel_upload(stream, chain->buffers[0], values, sizeof values));
}

static void check_chain(const struct gpu *gpu, const struct corpus_kernel *kernel) {
    enum { LENGTH = 6 };
    struct chain chain = make_chain(gpu, kernel->name, kernel->launch_flags);
    reel_graph graph;
    CHECK_OK(reel_capture_begin(gpu->stream, NULL));
    queue_chain(gpu->stream, &chain, LENGTH);
    CHECK_OK(reel_capture_end(gpu->stream, &graph));
    check_early_starts(graph, kernel->name, kernel->reason);
    if (!kernel->reason) CHECK_EQUAL(info_of(graph).early_starts, LENGTH - 1);
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t before[ITEMS], replayed[ITEMS], eager[ITEMS];
        upload_round(gpu->stream, &chain, round);
        CHECK_OK(reel_download(gpu->stream, before, chain.buffers[0], sizeof before));
        CHECK_OK(reel_graph_launch(gpu->stream, graph));
        CHECK_OK(reel_download(gpu->stream, replayed, chain.buffers[0], sizeof replayed));
        upload_round(gpu->stream, &chain, round);
        queue_chain(gpu->stream, &chain, LENGTH);
        CHECK_OK(reel_download(gpu->stream, eager, chain.buffers[0], sizeof eager));
        CHECK_THAT(memcmp(before, eager, sizeof eager) != 0, "%s did nothing", kernel->name);
        CHECK_THAT(memcmp(replayed, eager, sizeof eager) == 0, "%s differs in round %d", kernel->name, round);
    }
}

static void check_chains(const char *path, const struct corpus_kernel *kernels) {
    struct gpu gpu = gpu_open(path);
    for (; kernels->name; kernels++) check_chain(&gpu, kernels);
    CHECK_OK(reel_device_close(gpu.device));
}

#define NVCC_TEST(flavour)                                                                                             \
    TEST(nvcc_##flavour##_starts_early_with_the_eager_bits) {                                                          \
        check_chains(built_by_nvcc("ordinary." #flavour ".ptx"), ordinary_kernels);                                    \
        check_chains(built_by_nvcc("primitives." #flavour ".ptx"), primitive_kernels);                                 \
    }

NVCC_TEST(O3)
NVCC_TEST(G)
NVCC_TEST(lineinfo)
NVCC_TEST(sm_75)

TEST(clang_starts_early_with_the_eager_bits) {
    check_chains(KERNEL_SOURCES "/ordinary.clang.ptx", ordinary_kernels);
}

TEST(nvrtc_starts_early_with_the_eager_bits) {
    check_chains(KERNEL_SOURCES "/ordinary.cu", ordinary_kernels);
}

TEST(triton_starts_early_with_the_eager_bits) {
    need_gpu();
    check_chains(built_by_triton("launched.triton.ptx"), triton_kernels);
}

/* Code for sm_90a runs on no other chip. */
static void check_hopper_chains(const struct corpus_kernel *kernels) {
    if (need_gpu() != 90) test_skip("the kernels are built for sm_90a");
    check_chains(built_by_nvcc("hopper.O3.ptx"), kernels);
}

TEST(bulk_copies_and_warpgroups_start_early_with_the_eager_bits) {
    check_hopper_chains(asynchronous_kernels);
}

TEST(kernels_with_their_own_griddepcontrol_start_early_with_the_eager_bits) {
    check_hopper_chains(self_ordering_kernels);
}

TEST(declined_kernels_give_their_reason_and_the_eager_bits) {
    check_chains(built_by_nvcc("special.O3.ptx"), special_kernels);
}

static void check_side_by_side(const char *path, const char *kernel) {
    struct gpu gpu = gpu_open(path);
    reel_graph graph;
    CHECK_OK(reel_capture_begin(gpu.stream, NULL));
    for (int i = 0; i < 4; i++) {
        struct chain chain = make_chain(&gpu, kernel, 0);
        queue_chain(gpu.stream, &chain, 40);
    }
    CHECK_OK(reel_capture_end(gpu.stream, &graph));
    CHECK_THAT(info_of(graph).lanes > 1, "the chains of %s from %s share one lane", kernel, path);
    CHECK_OK(reel_graph_launch(gpu.stream, graph));
    CHECK_OK(reel_stream_sync(gpu.stream));
    CHECK_OK(reel_device_close(gpu.device));
}

TEST(compiler_tables_do_not_serialise_independent_chains) {
    check_side_by_side(KERNEL_SOURCES "/ordinary.clang.ptx", "talkative");
    check_side_by_side(built_by_nvcc("ordinary.O3.ptx"), "talkative");
    check_side_by_side(built_by_nvcc("primitives.G.ptx"), "block_sum");
}
