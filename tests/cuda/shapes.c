/* Kernels that require a block or a cluster, and those whose stack has no bound, as the stand-in is given them. */
#include "importing.h"

/* Each thread stores to its own word. */
#define KERNEL(name, directives)                                                                                       \
    ".visible .entry " name "(.param .u64 to) " directives " {\n"                                                      \
    ".reg .b64 %to, %at;\n.reg .b32 %block, %size, %thread;\nld.param.u64 %to, [to];\n"                                \
    "mov.u32 %block, %ctaid.x;\nmov.u32 %size, %ntid.x;\nmov.u32 %thread, %tid.x;\n"                                   \
    "mad.lo.u32 %thread, %block, %size, %thread;\nmul.wide.u32 %at, %thread, 4;\nadd.u64 %at, %to, %at;\n"             \
    "st.global.u32 [%at], 1;\nret;\n}\n"
#define HEADER ".version 9.0\n.target sm_90\n.address_size 64\n"

// clang-format off
static const char PTX[] = HEADER
    KERNEL("any", "")
    KERNEL("row", ".reqntid 128")
    KERNEL("tile", ".reqntid 32, 2, 1")
    KERNEL("odd", ".reqntid 3, 1, 5")
    KERNEL("lone", ".reqntid 1")
    KERNEL("row_pairs", ".reqntid 32 .reqnctapercluster 2, 1, 1")
    KERNEL("pairs", ".explicitcluster .reqnctapercluster 2, 1, 1")
    KERNEL("sized", ".blocksareclusters .reqntid 4, 1, 1 .reqnctapercluster 1, 1, 1")
    KERNEL("sized_pairs", ".blocksareclusters .reqntid 4, 1, 1 .reqnctapercluster 2, 1, 1");
// clang-format on

static struct fixture f;
static reel_buffer words;
static CUDA_KERNEL_NODE_PARAMS last_run;

static bool note_run(const struct CUgraphNode_st *node) {
    if (strncmp(node->kernel.func->name, "builtin_", strlen("builtin_")) != 0) last_run = node->kernel;
    return false;
}

static reel_module open_with(const char *ptx) {
    reel_module module;
    f = standin_open();
    standin->run_kernel = note_run;
    words = fixture_buffer(f, NULL, 1 << 16);
    CHECK_OK(reel_module_load(f.device, ptx, strlen(ptx), &module));
    return module;
}

static reel_status launch(reel_kernel kernel, reel_shape shape) {
    return REEL_LAUNCH(f.stream, kernel, shape, reel_out(words));
}

static reel_shape in_clusters(reel_shape shape, uint32_t blocks) {
    memcpy(shape.cluster, (uint32_t[]){blocks, 1, 1}, sizeof shape.cluster);
    return shape;
}

static void check_advice(reel_kernel kernel, uint32_t threads, reel_shape wanted) {
    reel_kernel_info info;
    reel_shape shape;
    CHECK_OK(reel_kernel_get_info(kernel, &info));
    CHECK_OK(reel_kernel_get_shape(kernel, &shape));
    CHECK_EQUAL(info.max_block_threads, threads);
    CHECK_EQUAL(info.best_block_threads, threads);
    CHECK(!memcmp(&shape, &wanted, sizeof shape));
    CHECK_OK(launch(kernel, shape));
}

/* Its function, as that of a module whose PTX Reel does not have. */
static reel_kernel wrapped_kernel(reel_module module, const char *name) {
    void *function;
    reel_kernel kernel;
    CHECK_OK(reel_get_native(fixture_kernel(module, name).id, &function));
    CHECK_OK(reel_kernel_wrap(f.device, function, &kernel));
    return kernel;
}

static void check_all_advice(reel_kernel (*find)(reel_module module, const char *name)) {
    use_standin();
    standin->version = 13000;
    reel_module module = open_with(PTX);
    check_advice(find(module, "any"), 1024, reel_cover(1, 1024));
    check_advice(find(module, "row"), 128, reel_cover(1, 128));
    check_advice(find(module, "tile"), 64, reel_grid(1, 1, 1, 32, 2, 1));
    check_advice(find(module, "odd"), 15, reel_grid(1, 1, 1, 3, 1, 5));
    check_advice(find(module, "lone"), 1, ONE_THREAD);
    check_advice(find(module, "pairs"), 1024, in_clusters(reel_cover(2048, 1024), 2));
    check_advice(find(module, "sized"), 4, reel_cover(4, 4));
    check_advice(find(module, "row_pairs"), 32, in_clusters(reel_cover(64, 32), 2));
    CHECK_EQUAL(last_run.gridDimX, 2);
    check_advice(find(module, "sized_pairs"), 4, in_clusters(reel_cover(8, 4), 2));
    CHECK_EQUAL(last_run.gridDimX, 1);
    CHECK_OK(launch(find(module, "tile"), ONE_THREAD));
    CHECK(last_run.blockDimX == 32 && last_run.blockDimY == 2);
    rig_close(f);
}

TEST_ALONE(a_kernel_advises_the_shape_that_its_ptx_requires) {
    check_all_advice(fixture_kernel);
}

TEST_ALONE(without_ptx_the_required_shape_is_learned_from_the_driver) {
    check_all_advice(wrapped_kernel);
}

TEST_ALONE(another_shape_is_refused_with_the_required_one) {
    reel_module module = open_with(PTX);
    reel_kernel pairs = fixture_kernel(module, "pairs"), sized_pairs = fixture_kernel(module, "sized_pairs");
    CHECK_FAILS(launch(fixture_kernel(module, "row"), reel_cover(1, 1024)), REEL_INVALID, "blocks of 128 x 1 x 1");
    CHECK_FAILS(launch(fixture_kernel(module, "tile"), reel_cover(1, 64)), REEL_INVALID, "blocks of 32 x 2 x 1");
    CHECK_FAILS(launch(pairs, in_clusters(reel_cover(4, 1), 4)), REEL_INVALID, "clusters of 2 x 1 x 1");
    CHECK_FAILS(launch(pairs, reel_cover(3, 1)), REEL_INVALID, "must divide");
    CHECK_FAILS(launch(sized_pairs, reel_cover(12, 4)), REEL_INVALID, "must divide");
    rig_close(f);
}

TEST_ALONE(a_grid_of_blocks_becomes_one_of_clusters_eagerly_in_replays_and_in_patches) {
    reel_kernel kernel = fixture_kernel(open_with(PTX), "sized_pairs");
    IN_BOTH_MANNERS(manner) {
        begin_ops(f, manner);
        CHECK_OK(launch(kernel, in_clusters(reel_grid(6 + 2 * manner, 3, 1, 4, 1, 1), 2)));
        end_ops(f, manner);
        CHECK(last_run.gridDimX == 3 + manner && last_run.gridDimY == 3);
    }
    for (uint32_t pairs = 1; pairs < 6; pairs++) {
        CHECK_OK(reel_step_begin(f.stream));
        for (int i = 0; i < 2; i++) CHECK_OK(launch(kernel, reel_cover(8 * (size_t)pairs, 4)));
        CHECK_OK(reel_step_end(f.stream));
        CHECK_OK(reel_stream_sync(f.stream));
        CHECK_EQUAL(last_run.gridDimX, pairs);
    }
    rig_close(f);
}

TEST_ALONE(a_required_block_without_clusters_starts_early) {
    reel_module module = open_with(PTX);
    begin_ops(f, REPLAYED);
    CHECK_OK(launch(fixture_kernel(module, "any"), reel_cover(1, 1)));
    CHECK_OK(launch(fixture_kernel(module, "row"), reel_cover(1, 128)));
    CHECK_OK(launch(fixture_kernel(module, "sized"), reel_cover(8, 4)));
    CHECK_OK(launch(fixture_kernel(module, "sized_pairs"), reel_cover(8, 4)));
    CHECK_OUTLINE(end_capture(f), "any row~0 sized~1 sized_pairs<2");
    rig_close(f);
}

TEST_ALONE(a_cluster_may_have_16_blocks_and_a_larger_one_is_told_that) {
    reel_kernel kernel = fixture_kernel(open_with(PTX), "any");
    IN_BOTH_MANNERS(manner) {
        begin_ops(f, manner);
        CHECK_OK(launch(kernel, in_clusters(reel_cover(32, 1), 16)));
        end_ops(f, manner);
    }
    CHECK_FAILS(launch(kernel, in_clusters(reel_cover(32, 1), 32)), REEL_INVALID, "at most 16 blocks");
    rig_close(f);
}

/* As the runtime API launches such a kernel: with a grid of clusters, and blocks of one thread. */
static void add_sized_pairs(struct source_graph *source, size_t word, unsigned clusters) {
    uint32_t *to = source->words + word;
    CUgraphNodeParams node;
    memset(&node, 0, sizeof node);
    for (node.kernel.func = source->module->functions; strcmp(node.kernel.func->name, "sized_pairs") != 0;)
        node.kernel.func = node.kernel.func->next;
    node.kernel = (CUDA_KERNEL_NODE_PARAMS){node.kernel.func, clusters, 1, 1, 1, 1, 1, .kernelParams = (void *[]){&to}};
    source_node(source, &node);
}

static size_t lanes_with_second_chain_at(size_t word) {
    struct source_graph source = source_begin(f.device, address_of(words));
    reel_graph graph;
    source_load(&source, PTX);
    for (int i = 0; i < 16; i++) add_sized_pairs(&source, i < 8 ? 0 : word, 2);
    reel_import_options options = {.images = &(reel_image){PTX, .size = sizeof PTX - 1}, .image_count = 1};
    CHECK_OK(reel_graph_import(f.device, source.graph, &options, &graph));
    source_destroy(&source);
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_EQUAL(last_run.gridDimX, 2);
    return fixture_graph_info(graph).lanes;
}

TEST_ALONE(an_imported_grid_of_clusters_has_the_footprint_of_all_its_threads) {
    open_with(PTX);
    CHECK_EQUAL(lanes_with_second_chain_at(15), 1);
    CHECK_EQUAL(lanes_with_second_chain_at(16), 2);
    rig_close(f);
}

/* ---- Stacks ---- */

// clang-format off
static const char CALLING_PTX[] = HEADER
    ".func pong();\n.func leaf() {\nret;\n}\n"
    ".func ping() {\ncall leaf;\ncall pong;\nret;\n}\n"
    ".func pong() {\ncall ping;\nret;\n}\n"
    ".visible .entry fault_in_recursion() {\ncall ping;\nret;\n}\n"
    ".visible .entry fault_in_leaf() {\ncall leaf;\ncall leaf;\nret;\n}\n"
    ".visible .entry fault_in_alloca() {\n.reg .b64 %p;\nalloca.u64 %p, 64;\nret;\n}\n";
// clang-format on

static bool blames_stack(const char *kernel, enum manner manner) {
    reel_module module = open_with(CALLING_PTX);
    reel_graph graph = {0};
    begin_ops(f, manner);
    CHECK_OK(reel_launch(f.stream, fixture_kernel(module, kernel), ONE_THREAD, NULL, 0));
    if (manner == REPLAYED) graph = end_capture(f);
    if (manner == REPLAYED) CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_FAILS(reel_stream_sync(f.stream), REEL_DEVICE_LOST, "ILLEGAL_ADDRESS");
    return strstr(reel_error(), "stack overflow") && strstr(reel_error(), "CU_LIMIT_STACK_SIZE") &&
           strstr(reel_error(), kernel);
}

TEST_ALONE(a_fault_after_a_recursive_kernel_names_it_and_the_stack) {
    CHECK_THAT(blames_stack("fault_in_recursion", REPLAYED), "%s", reel_error());
}

TEST_ALONE(a_fault_after_alloca_names_the_kernel_and_the_stack) {
    CHECK_THAT(blames_stack("fault_in_alloca", EAGER), "%s", reel_error());
}

TEST_ALONE(a_fault_after_plain_calls_says_nothing_of_the_stack) {
    CHECK(!blames_stack("fault_in_leaf", EAGER) && !strstr(reel_error(), "stack"));
}
