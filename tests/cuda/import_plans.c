/* The graphs that imports give the driver, and what Reel says about them. */
#include "importing.h"
#include "unit/scratch.h"

/* Two chains of four kernels that share no word, given as one line. */
static struct source_graph two_chains(struct import_bench bench) {
    struct source_graph source = empty_source(bench);
    add_chain(&source, 0, 4, 1);
    add_chain(&source, 1, 4, 10);
    return source;
}

/* Of `two_chains`, in a bench of its own. */
static reel_graph_info info_with(uint32_t plan) {
    struct import_bench bench = import_bench_open();
    reel_graph graph = imported(bench, two_chains(bench), with_image(plan));
    CHECK_EQUAL(word_after(bench, graph, 0), 4);
    CHECK_EQUAL(read_word(bench.fixture, bench.words, 1), 40);
    reel_graph_info info = fixture_graph_info(graph);
    CHECK(info.ops == 8 && info.nodes == 8 && info.launches == 1);
    rig_close(bench.fixture);
    return info;
}

#define CHECK_PLAN(plan, wanted_lanes, wanted_early_starts)                                                            \
    do {                                                                                                               \
        reel_graph_info info = info_with(plan);                                                                        \
        CHECK_EQUAL(info.lanes, wanted_lanes);                                                                         \
        CHECK_EQUAL(info.early_starts, wanted_early_starts);                                                           \
    } while (0)

TEST(each_plan_flag_turns_off_its_pass) {
    CHECK_PLAN(0, 2, 6);
    CHECK_PLAN(REEL_PLAN_NO_BRANCHES, 1, 7);
    CHECK_PLAN(REEL_PLAN_NO_EARLY_START, 2, 0);
    CHECK_PLAN(REEL_PLAN_AS_WRITTEN, 1, 0);
}

TEST_ALONE(the_environment_adds_to_the_plan_flags) {
    use_standin();
    setenv("REEL_PLAN", "no-branches", 1);
    CHECK_PLAN(0, 1, 7);
    CHECK_PLAN(REEL_PLAN_NO_EARLY_START, 1, 0);
}

TEST_ALONE(a_chip_before_sm_90_gets_branches_but_no_early_copies) {
    enter_scratch();
    use_standin();
    standin->chip = 89;
    CHECK_PLAN(0, 2, 0);
    CHECK_EQUAL(standin->links, 0);
}

TEST_ALONE(a_second_import_takes_its_early_copies_from_the_disk) {
    enter_scratch();
    CHECK_PLAN(0, 2, 6);
    CHECK_EQUAL(standin->links, 1);
    CHECK_PLAN(0, 2, 6);
    CHECK_EQUAL(standin->links, 1);
    setenv("REEL_CACHE_DIR", "another", 1);
    CHECK_PLAN(0, 2, 6);
    CHECK_EQUAL(standin->links, 2);
}

TEST(the_source_graph_is_left_as_it_was) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = empty_source(bench);
    reel_import_options options = with_image(0);
    reel_graph graph;
    CUgraphNode nodes[] = {source_memset(&source, 0, 1), source_add(&source, "add", 1, 0, 10),
                           source_add(&source, "add", 2, 1, 100)};
    CUfunction function = nodes[1]->kernel.func;
    CHECK_OK(reel_graph_import(bench.fixture.device, source.graph, &options, &graph));
    CHECK_OK(reel_graph_update(graph, source.graph));
    CHECK_EQUAL(fixture_graph_info(graph).early_starts, 2);
    CHECK(source.graph->count == 3 && nodes[0]->kind == MEMSET_NODE && nodes[0]->edge_count == 0);
    for (size_t i = 1; i < COUNT_OF(nodes); i++) {
        CHECK(node_at(source.graph, i) == nodes[i] && nodes[i]->kernel.func == function);
        CHECK(nodes[i]->edge_count == 1 && nodes[i]->edges->from == nodes[i - 1] && !nodes[i]->edges->programmatic);
    }
    source_destroy(&source);
    CHECK_EQUAL(word_after(bench, graph, 2), 111);
    rig_close(bench.fixture);
}

TEST(an_early_copy_gets_the_address_of_the_originals_variable) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = chain_source(bench, 1, 1);
    const struct standin_variable *bias = source_add(&source, "add_biased", 0, 0, 1)->kernel.func->module->variables;
    reel_graph graph = imported(bench, source, with_image(0));
    const struct standin_variable *table = built(graph)->last->kernel.func->module->variables;
    CHECK(table != bias && !table->next && table->size == sizeof(void *));
    CHECK(*(void **)table->address == bias->address);
    rig_close(bench.fixture);
}

/* Either module may have been built from other code under the same names. */
TEST(an_image_that_fits_two_modules_serves_neither) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = chain_source(bench, 2, 1);
    source_load(&source, source_image.bytes);
    add_chain(&source, 1, 2, 1);
    reel_graph graph = imported(bench, source, with_image(0));
    CHECK_OUTLINE(graph, "add add<0 add<1 add<2");
    CHECK_EXPLAINS(graph, "several modules have the kernels");
    rig_close(bench.fixture);
}

TEST(a_kernel_that_may_signal_keeps_its_order_and_its_code) {
    static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                              ".visible .entry add_flag(.param .u64 to, .param .u64 from, .param .u32 amount) {\n"
                              ".reg .b64 %to;\nld.param.u64 %to, [to];\nst.volatile.global.u32 [%to], 1;\nret;\n}\n";
    const reel_image images[] = {source_image, {ptx, .size = sizeof ptx - 1}};
    struct import_bench bench = import_bench_open();
    struct source_graph source = chain_source(bench, 2, 1);
    source_load(&source, ptx);
    source_add(&source, "add_flag", 1, 1, 1);
    source.module = NULL;
    add_chain(&source, 2, 2, 1);
    reel_graph graph = imported(bench, source, (reel_import_options){.images = images, .image_count = 2});
    CHECK_OUTLINE(graph, "add add~0 add_flag<1 add<2 add~3");
    CHECK_EXPLAINS(graph, "it may signal");
    rig_close(bench.fixture);
}

TEST(kernels_that_print_keep_their_order_and_start_early) {
    static const char ptx[] = PRINTING_PTX;
    const reel_image image = {ptx, .size = sizeof ptx - 1};
    struct import_bench bench = import_bench_open();
    struct source_graph source = empty_source(bench);
    source_load(&source, ptx);
    source_add(&source, "add_line", 0, 0, 1);
    source_add(&source, "add_line", 1, 1, 1);
    source_add(&source, "add_line", 2, 2, 1);
    reel_graph graph = imported(bench, source, (reel_import_options){.images = &image, .image_count = 1});
    CHECK_OUTLINE(graph, "add_line add_line~0 add_line~1");
    CHECK_EXPLAINS(graph, "it calls printf or");
    rig_close(bench.fixture);
}

TEST(the_nodes_of_a_child_graph_are_planned_and_counted) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = chain_source(bench, 1, 1), child = chain_source(bench, 2, 10);
    source_child(&source, &child);
    source_destroy(&child);
    reel_graph graph = imported(bench, source, with_image(0));
    CHECK_OUTLINE(graph, "add child<0(add add~0)");
    CHECK_EQUAL(fixture_graph_info(graph).nodes, 4);
    CHECK_EQUAL(fixture_graph_info(graph).early_starts, 1);
    CHECK_EQUAL(word_after(bench, graph, 0), 21);
    rig_close(bench.fixture);
}

/* ---- Explanations ---- */

TEST(an_explanation_counts_what_was_gained) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = two_chains(bench);
    source_memset(&source, 1, 0);
    CHECK_EXPLAINS(imported(bench, source, with_image(0)), "Nodes: 9, of which 9 are kernels.",
                   "Kernels that start early: 7.", "9 as given, and 5 as planned, in 2 lanes.",
                   "Memsets and copies that run as kernels: 1.");
    rig_close(bench.fixture);
}

TEST(an_explanation_names_kernels_without_ptx_and_the_remedy) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = two_chains(bench);
    source_add(&source, "add_biased", 2, 2, 1);
    CHECK_EXPLAINS(imported(bench, source, (reel_import_options){0}), "9 as given, and 9 as planned",
                   "Kernels that do not start early:\n  Because no PTX for it was found",
                   "Nodes that nothing moves past:\n  Because Reel has no PTX from which to tell what it touches:\n",
                   "touches:\n    8 x add\n    1 x add_biased\n    Remedy: embed the PTX",
                   "reel_import_options.images");
    rig_close(bench.fixture);
}

TEST(both_ends_of_a_programmatic_edge_keep_their_code_and_are_explained) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = chain_source(bench, 1, 1);
    CUgraphNode second = source_add(&source, "add_biased", 1, 1, 1);
    CUfunction function = second->kernel.func;
    second->edges->programmatic = function->waits = true;
    second->edges->data = (CUgraphEdgeData){.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                            .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    reel_graph graph = imported(bench, source, with_image(0));
    function->waits = false;
    CHECK_OUTLINE(graph, "add add_biased~0");
    CHECK(built(graph)->last->kernel.func == function && built(graph)->first->kernel.func->module == function->module);
    CHECK_EXPLAINS(graph, "Because it came with a programmatic edge:\n    1 x add\n    1 x add_biased\n");
    rig_close(bench.fixture);
}

TEST(nodes_that_touch_host_memory_keep_their_order_and_are_explained) {
    struct import_bench bench = import_bench_open();
    uint32_t *host = address_of(host_buffer(bench.fixture, 256));
    struct source_graph source = source_begin(bench.fixture.device, host);
    add_chain(&source, 0, 4, 1);
    add_chain(&source, 1, 4, 1);
    source_memset(&source, 2, 7);
    CHECK_EXPLAINS(imported(bench, source, with_image(0)), "9 as given, and 9 as planned",
                   "or to host, managed, mapped or module memory:\n    8 x add\n"
                   "    Remedy: allocate its buffers with cudaMalloc",
                   "Because it touches memory that is not this GPU's own, such as the host's:\n    1 x ");
    rig_close(bench.fixture);
}
