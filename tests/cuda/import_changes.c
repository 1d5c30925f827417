/* Imported graphs that are updated or captured, and those that Reel cannot edit. */
#include "importing.h"

static void update(reel_graph graph, struct source_graph source) {
    CHECK_OK(reel_graph_update(graph, source.graph));
    source_destroy(&source);
}

#define CHECK_CHANGES(graph, wanted_patches, wanted_rebuilds)                                                          \
    do {                                                                                                               \
        CHECK_EQUAL(fixture_graph_info(graph).patches, wanted_patches);                                                \
        CHECK_EQUAL(fixture_graph_info(graph).rebuilds, wanted_rebuilds);                                              \
    } while (0)

TEST(an_update_patches_the_nodes_that_differ_and_rebuilds_for_a_new_node) {
    struct import_bench bench = import_bench_open();
    reel_graph graph = imported(bench, chain_source(bench, 3, 1), with_image(0));
    size_t instantiations = shim->calls_of("cuGraphInstantiateWithFlags");
    update(graph, chain_source(bench, 3, 1));
    CHECK_CHANGES(graph, 0, 0);
    struct source_graph source = chain_source(bench, 2, 1);
    add_chain(&source, 0, 1, 10);
    update(graph, source);
    CHECK_CHANGES(graph, 1, 0);
    CHECK_EQUAL(shim->calls_of("cuGraphInstantiateWithFlags"), instantiations);
    CHECK_EQUAL(word_after(bench, graph, 0), 12);
    update(graph, chain_source(bench, 4, 100));
    CHECK_CHANGES(graph, 1, 1);
    CHECK(fixture_graph_info(graph).nodes == 4 && fixture_graph_info(graph).early_starts == 3);
    CHECK_EQUAL(word_after(bench, graph, 0), 412);
    rig_close(bench.fixture);
}

TEST(an_update_whose_pointers_come_to_overlap_gets_the_order_back) {
    struct import_bench bench = import_bench_open();
    struct source_graph apart = chain_source(bench, 4, 1);
    add_chain(&apart, 1, 4, 1);
    reel_graph graph = imported(bench, apart, with_image(REEL_PLAN_NO_EARLY_START));
    CHECK_EQUAL(fixture_graph_info(graph).lanes, 2);
    update(graph, chain_source(bench, 8, 1));
    CHECK_CHANGES(graph, 0, 1);
    CHECK_OUTLINE(graph, "add add<0 add<1 add<2 add<3 add<4 add<5 add<6");
    rig_close(bench.fixture);
}

TEST(only_an_imported_graph_can_be_updated) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = chain_source(bench, 1, 1);
    begin_ops(bench.fixture, REPLAYED);
    CHECK_OK(reel_fill(bench.fixture.stream, bench.words, reel_u32(7)));
    reel_graph captured = end_capture(bench.fixture);
    CHECK_FAILS(reel_graph_update(captured, source.graph), REEL_INVALID, "captured, not imported", "reel_graph_set");
    CHECK_EQUAL(word_after(bench, captured, 0), 7);
    CHECK_FAILS(reel_graph_update(imported(bench, source, with_image(0)), NULL), REEL_INVALID, "native_graph is NULL");
    rig_close(bench.fixture);
}

TEST(an_empty_graph_is_imported_launched_and_updated) {
    struct import_bench bench = import_bench_open();
    reel_graph graph = imported(bench, empty_source(bench), with_image(0));
    CHECK_EQUAL(fixture_graph_info(graph).nodes, 0);
    CHECK_EXPLAINS(graph, "Nodes: 0,");
    CHECK_EQUAL(word_after(bench, graph, 0), 0);
    update(graph, chain_source(bench, 2, 1));
    CHECK_EQUAL(word_after(bench, graph, 0), 2);
    update(graph, empty_source(bench));
    CHECK_EQUAL(word_after(bench, graph, 0), 2);
    rig_close(bench.fixture);
}

/* The captured early copies must outlive the imported graph, whose images they came from. */
TEST(a_capture_keeps_an_imported_graph_as_it_stood) {
    struct import_bench bench = import_bench_open();
    reel_graph inner = imported(bench, chain_source(bench, 2, 1), with_image(0));
    begin_ops(bench.fixture, REPLAYED);
    CHECK_OK(reel_fill(bench.fixture.stream, word_of(bench.words, 0), reel_u32(100)));
    CHECK_OK(reel_graph_launch(bench.fixture.stream, inner));
    update(inner, chain_source(bench, 2, 10));
    CHECK_OK(reel_graph_launch(bench.fixture.stream, inner));
    reel_graph outer = end_capture(bench.fixture);
    update(inner, chain_source(bench, 3, 1000));
    CHECK_EQUAL(word_after(bench, outer, 0), 122);
    long modules = shim->live("modules");
    CHECK_OK(reel_release(inner.id));
    CHECK_OK(reel_device_sync(bench.fixture.device));
    CHECK_EQUAL(shim->live("modules"), modules);
    CHECK_EQUAL(word_after(bench, outer, 0), 122);
    CHECK_OK(reel_release(outer.id));
    CHECK_OK(reel_device_sync(bench.fixture.device));
    CHECK_EQUAL(shim->live("modules"), modules - 1);
    rig_close(bench.fixture);
}

/* ---- Graphs that the driver cannot clone ---- */

static const struct {
    CUgraphNodeType type;
    const char *cause;
} obstacles[] = {{CU_GRAPH_NODE_TYPE_CONDITIONAL, "it has a conditional node"},
                 {CU_GRAPH_NODE_TYPE_MEM_ALLOC, "it allocates or frees memory"},
                 {CU_GRAPH_NODE_TYPE_MEM_FREE, "it allocates or frees memory"}};

/* Two kernels that add 1 to word 0, and a node of that type which does nothing. */
static struct source_graph source_with(struct import_bench bench, CUgraphNodeType type) {
    static uint32_t never; /* the stand-in's handle of a condition is the address of its value */
    struct source_graph source = chain_source(bench, 2, 1);
    CUgraphNodeParams node = {.type = type};
    if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
        node.conditional.handle = (uintptr_t)&never;
        node.conditional.size = 1;
        node.conditional.ctx = source.context;
    }
    source_node(&source, &node);
    return source;
}

TEST(a_graph_that_cannot_be_cloned_runs_unchanged_and_says_why) {
    struct import_bench bench = import_bench_open();
    for (size_t i = 0; i < COUNT_OF(obstacles); i++) {
        reel_graph graph = imported(bench, source_with(bench, obstacles[i].type), with_image(0));
        CHECK_EQUAL(word_after(bench, graph, 0), 2 * (i + 1));
        CHECK_EQUAL(fixture_graph_info(graph).early_starts, 0);
        CHECK(instantiated(graph)->count == 3 && !node_at(instantiated(graph), 1)->edges->programmatic);
        CHECK_EXPLAINS(graph, "What runs as it was given:", obstacles[i].cause, "1 x the whole graph");
    }
    rig_close(bench.fixture);
}

TEST(a_graph_that_cannot_be_cloned_is_refused_while_it_has_an_executable) {
    struct import_bench bench = import_bench_open();
    for (size_t i = 0; i < COUNT_OF(obstacles); i++) {
        struct source_graph source = source_with(bench, obstacles[i].type);
        reel_graph first, second;
        CHECK_OK(reel_graph_import(bench.fixture.device, source.graph, NULL, &first));
        CHECK_FAILS(reel_graph_import(bench.fixture.device, source.graph, NULL, &second), REEL_UNSUPPORTED,
                    obstacles[i].cause, "one executable at a time");
        CHECK_OK(reel_release(first.id));
        CHECK_OK(reel_device_sync(bench.fixture.device));
        CHECK_EQUAL(word_after(bench, imported(bench, source, with_image(0)), 0), 2 * (i + 1));
    }
    rig_close(bench.fixture);
}

TEST(a_graph_that_cannot_be_cloned_is_refused_in_a_capture) {
    struct import_bench bench = import_bench_open();
    for (size_t i = 0; i < COUNT_OF(obstacles); i++) {
        reel_graph graph = imported(bench, source_with(bench, obstacles[i].type), with_image(0));
        begin_ops(bench.fixture, REPLAYED);
        CHECK_FAILS(reel_graph_launch(bench.fixture.stream, graph), REEL_UNSUPPORTED, "cannot be part of another",
                    obstacles[i].cause);
        CHECK_STATUS(reel_capture_end(bench.fixture.stream, NULL), REEL_UNSUPPORTED);
        CHECK_EQUAL(word_after(bench, graph, 0), 2 * (i + 1));
    }
    rig_close(bench.fixture);
}

TEST(updates_lead_to_and_from_a_graph_that_cannot_be_cloned) {
    struct import_bench bench = import_bench_open();
    reel_graph graph = imported(bench, chain_source(bench, 2, 10), with_image(0));
    struct source_graph source = source_with(bench, CU_GRAPH_NODE_TYPE_CONDITIONAL);
    CHECK_OK(reel_graph_update(graph, source.graph));
    CHECK_EQUAL(word_after(bench, graph, 0), 2);
    *(uint32_t *)source.graph->first->pointers[2] = 5;
    update(graph, source);
    CHECK_EQUAL(fixture_graph_info(graph).rebuilds, 1);
    CHECK_EQUAL(word_after(bench, graph, 0), 8);
    update(graph, chain_source(bench, 2, 100));
    CHECK_OUTLINE(graph, "add add<0"); /* the image has lapsed, since its module may have been replaced meanwhile */
    CHECK_EQUAL(word_after(bench, graph, 0), 208);
    rig_close(bench.fixture);
}
