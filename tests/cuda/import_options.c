/* What an import refuses, and what its options do. */
#include "base/limits.h"
#include "cuda/executable.h"
#include "importing.h"
#include "plan/verify.h"

#define CHECK_REFUSED(source, options, ...)                                                                            \
    do {                                                                                                               \
        reel_graph refused = {1};                                                                                      \
        CHECK_FAILS(reel_graph_import(bench.fixture.device, (source).graph, options, &refused), REEL_INVALID,          \
                    __VA_ARGS__);                                                                                      \
        CHECK_EQUAL(refused.id, 0);                                                                                    \
    } while (0)
#define OPTIONS(...) (&(reel_import_options){__VA_ARGS__})

TEST(an_import_refuses_bad_arguments_and_flags) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = chain_source(bench, 1, 1), none = {NULL};
    reel_graph graph;
    CHECK_REFUSED(none, NULL, "native_graph is NULL");
    CHECK_FAILS(reel_graph_import(bench.fixture.device, source.graph, NULL, NULL), REEL_INVALID, "out is NULL");
    CHECK_STATUS(reel_graph_import((reel_device){bench.fixture.stream.id}, source.graph, NULL, &graph), REEL_INVALID);
    CHECK_REFUSED(source, OPTIONS(.reserved[3] = 1), "reserved");
    CHECK_REFUSED(source, OPTIONS(.plan = 32), "plan");
    CHECK_REFUSED(source, OPTIONS(.native_flags = 1ULL << 40), "native_flags");
    source_destroy(&source);
    rig_close(bench.fixture);
}

TEST(an_import_refuses_bad_images) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = chain_source(bench, 1, 1);
    const reel_image bad[] = {{NULL, .size = 4}, {"text", .size = 0}, {"text", .size = (size_t)MAX_MODULE_BYTES + 1}};
    CHECK_REFUSED(source, OPTIONS(.images = &(reel_image){"text", 4, .reserved[2] = 1}, .image_count = 1),
                  "reserved[2]");
    CHECK_REFUSED(source, OPTIONS(.image_count = 1), "images is NULL, but its count is 1");
    CHECK_REFUSED(source, OPTIONS(.images = bad, .image_count = MAX_RECORDED_OPS + 1), "images may have");
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const reel_image images[] = {source_image, bad[i]};
        CHECK_REFUSED(source, OPTIONS(.images = images, .image_count = 2), "images[1] must have from 1 to");
    }
    source_destroy(&source);
    rig_close(bench.fixture);
}

TEST(an_import_refuses_bad_declarations) {
    static const char no_kernel[] = "nodes[1] is not a kernel node of the graph, or was listed before";
    struct import_bench bench = import_bench_open();
    struct source_graph source = empty_source(bench), other = chain_source(bench, 1, 1);
    CUgraphNode first = source_add(&source, "add", 0, 0, 1), second = source_add(&source, "add", 0, 0, 1);
    CUgraphNode fill = source_memset(&source, 0, 0), child = source_child(&source, &other);
    reel_access endless = {source.words, SIZE_MAX, .writes = false};
    const struct {
        reel_node_accesses node;
        const char *message;
    } cases[] = {
        {{NULL, NULL, .count = 0}, "nodes[1].native_node is NULL"},
        {{second, NULL, .count = 2}, "accesses is NULL, but its count is 2"},
        {{second, &endless, .count = MAX_RECORDED_OPS + 1}, "accesses may have"},
        {{second, &endless, .count = 1}, "access 0 of nodes[1] reaches past the last address"},
        {{second, .reserved[0] = 1}, "reserved[0] must be 0"},
        {{second, &(reel_access){.reserved[1] = 1}, .count = 1}, "reserved[1] must be 0"},
        {{first, NULL, .count = 0}, no_kernel},
        {{fill, NULL, .count = 0}, no_kernel},
        {{other.last, NULL, .count = 0}, no_kernel},
        {{child->inner->first, NULL, .count = 0}, no_kernel},
    };
    CHECK_REFUSED(source, OPTIONS(.node_count = 1), "nodes is NULL, but its count is 1");
    CHECK_REFUSED(source, OPTIONS(.nodes = &cases[0].node, .node_count = MAX_RECORDED_OPS + 1), "nodes may have");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const reel_node_accesses nodes[] = {{first, NULL, .count = 0}, cases[i].node};
        CHECK_REFUSED(source, OPTIONS(.nodes = nodes, .node_count = 2), cases[i].message);
    }
    source_destroy(&other);
    /* A refusal leaves no kernel half prepared. */
    CHECK_EQUAL(word_after(bench, imported(bench, source, (reel_import_options){0}), 0), 1);
    rig_close(bench.fixture);
}

TEST(the_cpu_device_imports_nothing) {
    struct fixture cpu = fixture_open_with(&(reel_device_options){.spec = "cpu"});
    reel_graph graph;
    CHECK_STATUS(reel_graph_import(cpu.device, &graph, NULL, &graph), REEL_UNSUPPORTED);
    fixture_close(cpu);
}

TEST(declared_accesses_free_kernels_without_ptx_until_the_next_update) {
    enum { KERNELS = 8 };
    struct import_bench bench = import_bench_open();
    struct source_graph source = empty_source(bench);
    reel_access accesses[KERNELS];
    reel_node_accesses nodes[KERNELS];
    reel_graph graph;
    for (size_t i = 0; i < KERNELS; i++) {
        accesses[i] = (reel_access){&source.words[i % 2], 4, .writes = true};
        nodes[i] = (reel_node_accesses){source_add(&source, "add", i % 2, i % 2, 1), &accesses[i], .count = 1};
    }
    CHECK_OK(
        reel_graph_import(bench.fixture.device, source.graph, OPTIONS(.nodes = nodes, .node_count = KERNELS), &graph));
    CHECK_EQUAL(fixture_graph_info(graph).lanes, 2);
    CHECK_EQUAL(fixture_graph_info(graph).early_starts, 0);
    CHECK_EQUAL(word_after(bench, graph, 1), 4);
    CHECK_OK(reel_graph_update(graph, source.graph));
    CHECK_OUTLINE(graph, "add add<0 add<1 add<2 add<3 add<4 add<5 add<6");
    source_destroy(&source);
    rig_close(bench.fixture);
}

/* ---- Programmatic edges between declared kernels ---- */

enum { MOST_DECLARED = 8 };

struct declared_line {
    struct source_graph source;
    reel_access accesses[MOST_DECLARED];
    reel_node_accesses nodes[MOST_DECLARED];
    size_t count;
    CUfunction waiting;
};

/* It adds 1 to the word. With `came_early` it has a programmatic edge and a wait of its own. */
static CUgraphNode add_declared(struct declared_line *line, size_t word, bool came_early) {
    CUgraphNode node = source_add(&line->source, came_early ? "add_biased" : "add", word, word, 1);
    line->accesses[line->count] = (reel_access){&line->source.words[word], 4, .writes = true};
    line->nodes[line->count] = (reel_node_accesses){node, &line->accesses[line->count], .count = 1};
    line->count++;
    if (!came_early) return node;
    line->waiting = node->kernel.func;
    node->edges->programmatic = line->waiting->waits = true;
    node->edges->data = rl_early_edge();
    return node;
}

static reel_graph import_declared(struct import_bench bench, struct declared_line *line, const reel_image *image) {
    reel_graph graph = imported(
        bench, line->source, *OPTIONS(.images = image, .image_count = !!image, line->nodes, .node_count = line->count));
    /* Later tests share the first module. A rewritten graph is built later, and its test has a module of its own. */
    line->waiting->waits = standin->takes_rewritten;
    return graph;
}

TEST(a_programmatic_edge_between_declared_kernels_stays_where_they_conflict) {
    struct import_bench bench = import_bench_open();
    struct declared_line line = {.source = empty_source(bench)};
    for (size_t i = 0; i < 4; i++) add_declared(&line, 0, i % 2);
    CHECK_OUTLINE(import_declared(bench, &line, NULL), "add add_biased~0 add<1 add_biased~2");
    rig_close(bench.fixture);
}

TEST(a_programmatic_edge_between_declared_kernels_goes_where_they_do_not_and_full_edges_stand_in) {
    struct import_bench bench = import_bench_open();
    struct declared_line line = {.source = empty_source(bench)};
    for (size_t i = 0; i < 8; i++) add_declared(&line, i % 2, i > 1);
    reel_graph graph = import_declared(bench, &line, NULL);
    CHECK_EQUAL(fixture_graph_info(graph).lanes, 2);
    for (CUgraphNode node = built(graph)->first; node; node = node->next)
        for (size_t i = 0; i < node->edge_count; i++) CHECK(!node->edges[i].programmatic);
    CHECK_EQUAL(word_after(bench, graph, 1), 4);
    rig_close(bench.fixture);
}

TEST(a_programmatic_edge_with_an_undeclared_end_pins_both) {
    struct import_bench bench = import_bench_open();
    struct declared_line line = {.source = empty_source(bench)};
    for (size_t i = 0; i < 4; i++) add_declared(&line, i % 2, i == 3);
    line.count--;
    CHECK_EXPLAINS(import_declared(bench, &line, NULL),
                   "Because it came with a programmatic edge:\n    1 x add\n    1 x add_biased\n");
    rig_close(bench.fixture);
}

/* The kernel behind that edge has no PTX, since its module is another. */
static reel_graph import_behind_early_copy(struct import_bench bench, bool has_second_successor) {
    struct declared_line line = {.source = empty_source(bench)};
    reel_image image = {source_image.bytes, source_image.size,
                        .native_function = add_declared(&line, 0, false)->kernel.func};
    add_declared(&line, 0, false);
    line.accesses[1].size = 8;
    source_load(&line.source, source_image.bytes);
    add_declared(&line, 0, true);
    for (size_t i = 0; has_second_successor && i < 2; i++) add_declared(&line, 0, false);
    line.source.module = NULL;
    for (size_t i = 0; has_second_successor && i < 3; i++) add_declared(&line, 1, false);
    return import_declared(bench, &line, &image);
}

TEST(a_programmatic_edge_stays_behind_an_early_copy_only_if_that_has_no_trigger) {
    struct import_bench bench = import_bench_open();
    CHECK_OUTLINE(import_behind_early_copy(bench, false), "add add~0 add_biased~1");
    CHECK_OUTLINE(import_behind_early_copy(bench, true), "add add~0 add_biased<1 add<2 add<3 add~1 add~5 add~6");
    rig_close(bench.fixture);
}

static CUgraph launched;

static uint64_t note_launch(const struct CUgraphExec_st *exec) {
    launched = exec->graph;
    return 1000;
}

/* Whether the last kernel still starts early once the two before it are rewritten, which leaves `nodes` in all. */
static bool is_early_behind_rewritten(const char *rewrites, size_t nodes) {
    CHECK(setenv("REEL_REWRITE", rewrites, 1) == 0);
    struct import_bench bench = import_bench_open();
    standin->takes_rewritten = true;
    standin->launch_ns = note_launch;
    reel_graph graph = import_behind_early_copy(bench, false);
    word_after(bench, graph, 0);
    CHECK_EQUAL(launched->count, nodes);
    CUgraphNode last = launched->first; /* the rewritten kernels are added behind it */
    CHECK(!strcmp(last->kernel.func->name, "add_biased") && last->edge_count == 1);
    bool is_early = last->edges->programmatic;
    rig_close(bench.fixture);
    return is_early;
}

TEST_ALONE(a_programmatic_edge_stays_behind_a_specialised_kernel) {
    CHECK(is_early_behind_rewritten("specialise", 3));
}

TEST_ALONE(a_programmatic_edge_becomes_ordinary_behind_a_fused_kernel) {
    CHECK(!is_early_behind_rewritten("fuse", 2));
}

/* ---- Images ---- */

TEST(an_image_with_a_function_serves_only_its_module_among_namesakes) {
    struct import_bench bench = import_bench_open();
    struct source_graph source = empty_source(bench);
    reel_image images[2];
    for (size_t i = 0; i < 3; i++) {
        source_load(&source, source_image.bytes);
        add_chain(&source, 0, 2, 1);
        if (i < 2)
            images[i] =
                (reel_image){source_image.bytes, source_image.size, .native_function = source.last->kernel.func};
    }
    CHECK_OUTLINE(imported(bench, source, *OPTIONS(.images = images, .image_count = 2)),
                  "add add~0 add~1 add~2 add<3 add<4");
    rig_close(bench.fixture);
}

TEST(images_are_copied_and_serve_updates) {
    struct import_bench bench = import_bench_open();
    struct source_graph later = chain_source(bench, 1, 1);
    void *copy = memcpy(allocate(source_image.size), source_image.bytes, source_image.size);
    reel_image image = {copy, .size = source_image.size};
    reel_graph graph = imported(bench, chain_source(bench, 1, 1), *OPTIONS(.images = &image, .image_count = 1));
    free(memset(copy, 0, image.size));
    source_add(&later, "add_biased", 0, 0, 1);
    CHECK_OK(reel_graph_update(graph, later.graph));
    CHECK_OUTLINE(graph, "add add_biased~0");
    source_destroy(&later);
    rig_close(bench.fixture);
}

TEST(native_flags_reach_the_driver_also_after_a_rebuild) {
    enum { USE_NODE_PRIORITY = 8 };
    struct import_bench bench = import_bench_open();
    struct source_graph longer = chain_source(bench, 2, 1);
    reel_graph graph = imported(bench, chain_source(bench, 1, 1), *OPTIONS(.native_flags = USE_NODE_PRIORITY));
    for (int is_rebuilt = 0; is_rebuilt < 2; is_rebuilt++) {
        void *exec;
        if (is_rebuilt) CHECK_OK(reel_graph_update(graph, longer.graph));
        CHECK_OK(reel_graph_get_native(graph, NULL, &exec));
        CHECK_EQUAL(((CUgraphExec)exec)->flags, USE_NODE_PRIORITY);
    }
    source_destroy(&longer);
    rig_close(bench.fixture);
}

/* ---- Check mode ---- */

static bool drops_edges;

/* The linker puts this in the verifier's place, so that a test can damage the plan that it sees. */
reel_status __real_rl_verify_given(const struct op *ops, const struct conflicts *given, const struct plan *plan);
reel_status __wrap_rl_verify_given(const struct op *ops, const struct conflicts *given, const struct plan *plan);

reel_status __wrap_rl_verify_given(const struct op *ops, const struct conflicts *given, const struct plan *plan) {
    if (drops_edges) plan->nodes[plan->count - 1].edge_count = 0;
    return __real_rl_verify_given(ops, given, plan);
}

/* That mode prints every failure, which would read like one of the suite. */
TEST_ALONE(only_check_mode_verifies_the_plans_of_imports_and_updates) {
    struct import_bench bench = import_bench_open();
    drops_edges = true;
    CHECK_OUTLINE(imported(bench, chain_source(bench, 2, 1), with_image(0)), "add add~0");
    rig_close(bench.fixture);

    drops_edges = false;
    setenv("REEL_CHECK", "1", 1);
    CHECK(stderr = fopen("/dev/null", "w"));
    bench = import_bench_open();
    struct source_graph source = chain_source(bench, 2, 5);
    reel_graph graph = imported(bench, chain_source(bench, 2, 1), with_image(0)), refused;
    drops_edges = true;
    CHECK_FAILS(reel_graph_import(bench.fixture.device, source.graph, NULL, &refused), REEL_CHECK_FAILED,
                "op 2 (add) does not wait for op 1 (add)");
    CHECK_FAILS(reel_graph_update(graph, source.graph), REEL_CHECK_FAILED, "the plan is wrong");
    CHECK_EQUAL(word_after(bench, graph, 0), 2);
    source_destroy(&source);
    rig_close(bench.fixture);
}
