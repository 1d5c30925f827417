/* Kernels with required blocks and clusters, clusters of 16 and sm_90a code: in each form, and by each way to launch.
 */
#include "conformance/basics.h"
#include "peer.h"

enum { WORDS = 1 << 14, CHAIN = 3 };

static const struct subject {
    const char *name;
    reel_shape shape; /* the smallest */
    bool is_required, starts_early;
    uint32_t driver_grid; /* of that shape */
} subjects[] = {
    {"any", {{16, 1, 1}, {32, 1, 1}, .cluster = {16, 1, 1}}, false, false, 16},
    {"sixteens", {{16, 1, 1}, .block = {32, 1, 1}}, false, false, 16},
    {"warpgroup", {{1, 1, 1}, .block = {128, 1, 1}}, false, true, 1},
    {"sized", {{1, 1, 1}, .block = {96, 1, 1}}, true, true, 1},
    {"sized_pairs", {{2, 1, 1}, {32, 2, 1}, .cluster = {2, 1, 1}}, true, false, 1},
};

enum { SUBJECTS = CUDA_VERSION >= 13000 ? 5 : 3 }; /* older toolkits lack __block_size__ */

static struct fixture f;
static reel_buffer words;
static const char *form;

static struct peer open_sm_90(void) {
    struct peer peer = peer_open(STREAM_PRIVATE);
    f = peer.fixture;
    if (fixture_info(f).compute_capability != 90) test_skip("needs sm_90");
    words = fixture_buffer(f, NULL, 4 * (size_t)WORDS);
    return peer;
}

static void check_counts(const struct subject *subject, const char *way, uint32_t times) {
    uint32_t *found = downloaded(f, words);
    uint32_t threads = times * subject->shape.grid[0] * subject->shape.block[0] * subject->shape.block[1];
    for (uint32_t i = 0; i < WORDS; i++)
        CHECK_THAT(found[i] == (i < threads ? CHAIN : 0), "%s of %s, %s: word %u is %u, with %u threads", subject->name,
                   form, way, i, found[i], threads);
    free(found);
    CHECK_OK(reel_fill(f.stream, words, reel_u32(0)));
    CHECK_OK(reel_stream_sync(f.stream));
}

static void launch_chain(const struct subject *subject, reel_kernel kernel, uint32_t times) {
    reel_shape shape = subject->shape;
    shape.grid[0] *= times;
    for (int i = 0; i < CHAIN; i++) CHECK_OK(REEL_LAUNCH(f.stream, kernel, shape, reel_inout(words)));
}

static void check_advice(const struct subject *subject, reel_kernel kernel) {
    uint32_t threads = subject->shape.block[0] * subject->shape.block[1];
    reel_kernel_info info;
    reel_shape shape;
    CHECK_OK(reel_kernel_get_info(kernel, &info));
    CHECK_OK(reel_kernel_get_shape(kernel, &shape));
    CHECK_THAT(!subject->is_required || (info.max_block_threads == threads && info.best_block_threads == threads &&
                                         !memcmp(&shape, &subject->shape, sizeof shape)),
               "%s of %s: most %u, best %u, block %u x %u, cluster %u", subject->name, form, info.max_block_threads,
               info.best_block_threads, shape.block[0], shape.block[1], shape.cluster[0]);
    CHECK_OK(REEL_LAUNCH(f.stream, kernel, shape, reel_inout(words)));
    CHECK_OK(reel_fill(f.stream, words, reel_u32(0)));
}

static void check_kernel(const struct subject *subject, reel_kernel kernel, bool has_ptx) {
    check_advice(subject, kernel);
    launch_chain(subject, kernel, 2);
    check_counts(subject, "eager", 2);
    begin_ops(f, REPLAYED);
    launch_chain(subject, kernel, 3);
    reel_graph graph = end_capture(f);
    CHECK_EQUAL(fixture_graph_info(graph).early_starts, has_ptx && subject->starts_early ? CHAIN - 1 : 0);
    CHECK_OK(reel_graph_launch(f.stream, graph));
    check_counts(subject, "replayed", 3);
    for (uint32_t times = 1; times <= 4; times++) {
        CHECK_OK(reel_step_begin(f.stream));
        launch_chain(subject, kernel, times);
        CHECK_OK(reel_step_end(f.stream));
        check_counts(subject, "in a step", times);
    }
}

static void check_file(const char *path, bool has_ptx) {
    reel_module module = open_module(f, form = path, NULL);
    for (const struct subject *subject = subjects; subject < subjects + SUBJECTS; subject++)
        check_kernel(subject, fixture_kernel(module, subject->name), has_ptx);
}

TEST(required_shapes_work_in_every_form_of_module) {
    struct peer peer = open_sm_90();
    check_file(IMAGES_DIR "shapes.ptx", true);
    check_file(IMAGES_DIR "shapes.cubin", false);
    check_file(IMAGES_DIR "shapes.fatbin", false);
    peer_close(&peer);
}

TEST_ALONE(required_shapes_work_in_rewritten_plans) {
    setenv("REEL_REWRITE", "specialise,unroll,merge,fuse", 1);
    struct peer peer = open_sm_90();
    check_file(IMAGES_DIR "shapes.ptx", true);
    peer_close(&peer);
}

static CUfunction function_in(const char *path, const char *name) {
    CUmodule module;
    CUfunction function;
    CHECK_DRIVER(cuModuleLoad(&module, form = path));
    CHECK_DRIVER(cuModuleGetFunction(&function, module, name));
    return function;
}

TEST(required_shapes_work_in_wrapped_kernels) {
    struct peer peer = open_sm_90();
    for (const struct subject *subject = subjects; subject < subjects + SUBJECTS; subject++) {
        reel_kernel kernel;
        CHECK_OK(reel_kernel_wrap(f.device, function_in(IMAGES_DIR "shapes.cubin", subject->name), &kernel));
        check_kernel(subject, kernel, false);
    }
    peer_close(&peer);
}

static reel_image read_ptx(void) {
    static char text[1 << 16];
    FILE *file = fopen(IMAGES_DIR "shapes.ptx", "r");
    CHECK(file);
    reel_image image = {text, .size = fread(text, 1, sizeof text, file)};
    fclose(file);
    return image;
}

static void check_import(const struct peer *peer, const struct subject *subject) {
    CUfunction function = function_in(IMAGES_DIR "shapes.ptx", subject->name);
    const uint32_t *block = subject->shape.block;
    void *address = address_of(words);
    reel_image image = read_ptx();
    reel_graph graph;
    CUgraph native;
    CHECK_DRIVER(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    CHECK_DRIVER(cuStreamBeginCapture(peer->side, CU_STREAM_CAPTURE_MODE_RELAXED));
    for (int i = 0; i < CHAIN; i++)
        CHECK_DRIVER(cuLaunchKernel(function, 2 * subject->driver_grid, 1, 1, block[0], block[1], 1, 0, peer->side,
                                    (void *[]){&address}, NULL));
    CHECK_DRIVER(cuStreamEndCapture(peer->side, &native));
    CHECK_OK(reel_graph_import(f.device, native, &(reel_import_options){.images = &image, .image_count = 1}, &graph));
    CHECK_DRIVER(cuGraphDestroy(native));
    CHECK_THAT(!subject->starts_early || fixture_graph_info(graph).early_starts == CHAIN - 1, "%s starts late",
               subject->name);
    CHECK_OK(reel_graph_launch(f.stream, graph));
    check_counts(subject, "imported", 2);
}

TEST(required_shapes_work_in_imports) {
    struct peer peer = open_sm_90();
    for (const struct subject *subject = subjects; subject < subjects + SUBJECTS; subject++)
        check_import(&peer, subject);
    peer_close(&peer);
}
