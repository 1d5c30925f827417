/* The nodes and edges that the CUDA device gives the driver, and its patches. */
#include "inspect.h"
#include "kernels/builtin.h"

struct bench {
    struct fixture fixture;
    reel_stream stream;
    reel_kernel add;
    reel_buffer words;
};

static struct bench bench_open(void) {
    struct fixture fixture = standin_open();
    return (struct bench){fixture, fixture.stream, rig_kernel(fixture, "add"), fixture_buffer(fixture, NULL, 64)};
}

static void add(const struct bench *bench, size_t to, size_t from, uint32_t amount) {
    CHECK_OK(launch_add(bench->stream, bench->add, word_of(bench->words, to), word_of(bench->words, from),
                        reel_u32(amount)));
}

static reel_graph chain(const struct bench *bench, size_t word, size_t length, uint32_t amount, uint32_t plan) {
    CHECK_OK(reel_capture_begin(bench->stream, &(reel_capture_options){.plan = plan}));
    while (length--) add(bench, word, word, amount);
    return end_capture(bench->fixture);
}

static uint32_t after_launch(const struct bench *bench, reel_graph graph, size_t word) {
    CHECK_OK(reel_graph_launch(bench->stream, graph));
    return read_word(bench->fixture, bench->words, word);
}

static bool triggers(CUgraphNode node) {
    CHECK_EQUAL(node->kernel.func->parameter_count, 4);
    return *(uint32_t *)node->pointers[3] != 0;
}

TEST(a_chain_has_programmatic_edges_and_all_but_its_last_kernel_trigger) {
    struct bench bench = bench_open();
    reel_graph graph = chain(&bench, 0, 3, 5, 0);
    CHECK_OUTLINE(graph, "add add~0 add~1");
    for (size_t i = 0; i < 3; i++) CHECK_EQUAL(triggers(node_at(built(graph), i)), i < 2);
    CHECK_EQUAL(fixture_graph_info(graph).early_starts, 2);
    CHECK_EQUAL(after_launch(&bench, graph, 0), 15);
    rig_close(bench.fixture);
}

TEST(without_early_start_the_kernels_are_the_users_own) {
    struct bench bench = bench_open();
    reel_graph graph = chain(&bench, 0, 2, 1, REEL_PLAN_NO_EARLY_START);
    void *function;
    CHECK_OK(reel_get_native(bench.add.id, &function));
    CHECK_OUTLINE(graph, "add add<0");
    CHECK(built(graph)->first->kernel.func == function && built(graph)->last->kernel.func == function);
    rig_close(bench.fixture);
}

TEST_ALONE(a_chip_before_sm_90_gets_no_early_start) {
    use_standin();
    standin->chip = 89;
    struct bench bench = bench_open();
    reel_graph body = chain(&bench, 0, 2, 1, 0);
    CHECK_OK(reel_capture_begin(bench.stream, NULL));
    add(&bench, 1, 1, 1);
    CHECK_OK(reel_while(bench.stream, word_of(bench.words, 1), body, 3));
    reel_graph graph = end_capture(bench.fixture);
    CHECK_OUTLINE(graph, "add repeat<0 while<1(add add<0 repeat<1)");
    CHECK_EQUAL(fixture_graph_info(graph).early_starts, 0);
    CHECK_EQUAL(after_launch(&bench, graph, 0), 6);
    rig_close(bench.fixture);
}

static void count_call(void *user) {
    ++*(int *)user;
}

TEST(independent_chains_share_only_a_root_and_their_join) {
    struct bench bench = bench_open();
    int calls = 0;
    CHECK_OK(reel_capture_begin(bench.stream, NULL));
    for (size_t i = 0; i < 8; i++) add(&bench, i % 2, i % 2, 1);
    CHECK_OK(reel_call(bench.stream, count_call, &calls, (reel_arg[]){reel_in(bench.words)}, 1));
    reel_graph graph = end_capture(bench.fixture);
    CHECK_OUTLINE(graph, "builtin_copy add<0 add<0 add~1 add~2 add~3 add~4 add~5 add~6 host<7<8");
    CHECK_EQUAL(after_launch(&bench, graph, 1), 4);
    CHECK_EQUAL(calls, 1);
    rig_close(bench.fixture);
}

TEST(cooperative_and_cluster_launches_keep_their_attributes_and_ordinary_edges) {
    struct bench bench = bench_open();
    reel_shape cooperative = ONE_THREAD, clustered = reel_grid(2, 1, 1, 1, 1, 1);
    cooperative.flags = REEL_LAUNCH_COOPERATIVE;
    memcpy(clustered.cluster, (uint32_t[]){2, 1, 1}, sizeof clustered.cluster);
    CHECK_OK(reel_capture_begin(bench.stream, NULL));
    add(&bench, 0, 0, 1);
    CHECK_OK(
        REEL_LAUNCH(bench.stream, bench.add, cooperative, reel_out(bench.words), reel_in(bench.words), reel_u32(1)));
    CHECK_OK(REEL_LAUNCH(bench.stream, bench.add, clustered, reel_out(bench.words), reel_in(bench.words), reel_u32(1)));
    reel_graph graph = end_capture(bench.fixture);
    CHECK_OUTLINE(graph, "add add<0 add<1");
    CHECK_EQUAL(node_at(built(graph), 1)->cooperative.cooperative, 1);
    CHECK_EQUAL(node_at(built(graph), 2)->cluster.clusterDim.x, 2);
    rig_close(bench.fixture);
}

/* The driver's patch leaves a node's attributes as they are. */
TEST(a_step_that_changes_a_launchs_attributes_is_not_patched) {
    struct bench bench = bench_open();
    reel_shape shape = reel_grid(4, 1, 1, 1, 1, 1);
    size_t patches = shim->calls_of("cuGraphExecKernelNodeSetParams"), launches = shim->calls_of("cuGraphLaunch");
    for (int round = 0; round < 24; round++) {
        if (round == 6 || round == 12) memcpy(shape.cluster, (uint32_t[]){round / 3, 1, 1}, sizeof shape.cluster);
        if (round == 18) shape.flags = REEL_LAUNCH_COOPERATIVE;
        CHECK_OK(reel_step_begin(bench.stream));
        for (int i = 0; i < 8; i++)
            CHECK_OK(
                REEL_LAUNCH(bench.stream, bench.add, shape, reel_out(bench.words), reel_in(bench.words), reel_u32(1)));
        CHECK_OK(reel_step_end(bench.stream));
    }
    CHECK(shim->calls_of("cuGraphLaunch") > launches);
    CHECK_EQUAL(shim->calls_of("cuGraphExecKernelNodeSetParams"), patches);
    rig_close(bench.fixture);
}

TEST(a_cooperative_kernel_is_patched_only_while_its_grid_stays) {
    struct bench bench = bench_open();
    for (uint32_t round = 0; round < 12; round++) {
        reel_shape shape = reel_grid(round < 6 ? 1 : round, 1, 1, 1, 1, 1);
        shape.flags = REEL_LAUNCH_COOPERATIVE;
        size_t patches = shim->calls_of("cuGraphExecKernelNodeSetParams");
        CHECK_OK(reel_step_begin(bench.stream));
        CHECK_OK(
            REEL_LAUNCH(bench.stream, bench.add, shape, reel_out(bench.words), reel_in(bench.words), reel_u32(round)));
        CHECK_OK(reel_step_end(bench.stream));
        CHECK_EQUAL(shim->calls_of("cuGraphExecKernelNodeSetParams") - patches, round >= 2 && round < 6);
    }
    rig_close(bench.fixture);
}

/* ---- Conditionals ---- */

TEST(a_branch_is_one_deciding_kernel_and_an_if_for_each_side) {
    struct bench bench = bench_open();
    reel_graph then = chain(&bench, 1, 2, 1, 0), otherwise = chain(&bench, 1, 1, 100, 0);
    CHECK_OK(reel_capture_begin(bench.stream, NULL));
    CHECK_OK(reel_if(bench.stream, word_of(bench.words, 0), then, otherwise));
    reel_graph graph = end_capture(bench.fixture);
    CHECK_OUTLINE(graph, "decide if<0(add add~0) if<1(add)");
    CHECK_EQUAL(after_launch(&bench, graph, 1), 100);
    add(&bench, 0, 0, 7);
    CHECK_EQUAL(after_launch(&bench, graph, 1), 102);
    rig_close(bench.fixture);
}

TEST(a_switch_may_have_more_cases_than_one_kernel_decides) {
    enum { CASES = 35 };
    struct bench bench = bench_open();
    reel_graph cases[CASES];
    for (uint32_t i = 0; i < CASES; i++) cases[i] = chain(&bench, 1, 1, i + 1, 0);
    CHECK_OK(reel_capture_begin(bench.stream, NULL));
    CHECK_OK(reel_switch(bench.stream, word_of(bench.words, 0), cases, CASES));
    reel_graph graph = end_capture(bench.fixture);
    CHECK_EQUAL(built(graph)->count, 3 + CASES);
    for (uint32_t selector = 0; selector <= CASES; selector++) {
        CHECK_OK(reel_upload(bench.stream, reel_slice(bench.words, 0, 8), (uint32_t[]){selector, 0}, 8));
        CHECK_EQUAL(after_launch(&bench, graph, 1), selector < CASES ? selector + 1 : 0);
    }
    rig_close(bench.fixture);
}

TEST(an_inner_loop_counts_its_rounds_anew_in_each_outer_round) {
    struct bench bench = bench_open();
    reel_graph graph = chain(&bench, 1, 1, 1, 0);
    for (uint64_t rounds = 3; rounds <= 4; rounds++) {
        CHECK_OK(reel_capture_begin(bench.stream, NULL));
        CHECK_OK(reel_while(bench.stream, word_of(bench.words, 0), graph, rounds));
        graph = end_capture(bench.fixture);
    }
    CHECK_EQUAL(after_launch(&bench, graph, 1), 0);
    add(&bench, 0, 0, 1);
    CHECK_EQUAL(after_launch(&bench, graph, 1), 12);
    CHECK_EQUAL(after_launch(&bench, graph, 1), 24);
    rig_close(bench.fixture);
}

/* ---- Patches ---- */

TEST(setting_a_value_patches_only_its_node) {
    struct bench bench = bench_open();
    CHECK_OK(reel_capture_begin(bench.stream, NULL));
    add(&bench, 1, 0, 1);
    CHECK_OK(launch_add(bench.stream, bench.add, word_of(bench.words, 2), word_of(bench.words, 1),
                        reel_named("amount", reel_u32(10))));
    add(&bench, 3, 2, 100);
    reel_graph graph = end_capture(bench.fixture);
    CUgraph running = instantiated(graph);
    size_t builds = shim->calls_of("cuGraphInstantiateWithFlags");
    size_t patches = shim->calls_of("cuGraphExecKernelNodeSetParams");
    CHECK_OK(reel_graph_set(graph, "amount", reel_u32(20)));
    CHECK_EQUAL(after_launch(&bench, graph, 3), 121);
    CHECK_EQUAL(triggers(node_at(running, 1)), 1);
    CHECK_EQUAL(shim->calls_of("cuGraphExecKernelNodeSetParams"), patches + 1);
    CHECK_EQUAL(shim->calls_of("cuGraphInstantiateWithFlags"), builds);
    rig_close(bench.fixture);
}

TEST(binding_patches_a_copy_node_a_selector_and_a_body) {
    enum { SIZE = 64 << 10 };
    struct bench bench = bench_open();
    reel_buffer from = host_buffer(bench.fixture, SIZE), other = host_buffer(bench.fixture, SIZE);
    bench.words = fixture_buffer(bench.fixture, NULL, SIZE);
    reel_graph body = chain(&bench, 1, 1, 1, 0);
    CHECK_OK(reel_capture_begin(bench.stream, NULL));
    CHECK_OK(reel_copy(bench.stream, bench.words, from));
    CHECK_OK(reel_while(bench.stream, word_of(bench.words, 0), body, 5));
    reel_graph graph = end_capture(bench.fixture);
    CHECK_EQUAL(built(graph)->first->kind, COPY_NODE);
    memcpy(address_of(other), (uint32_t[]){1, 30}, 8);
    reel_buffer replacement = fixture_buffer(bench.fixture, NULL, SIZE);
    CHECK_OK(reel_graph_bind(graph, from, other));
    CHECK_OK(reel_graph_bind(graph, bench.words, replacement));
    bench.words = replacement;
    CHECK_EQUAL(after_launch(&bench, graph, 1), 35);
    CHECK_EQUAL(fixture_graph_info(graph).rebuilds, 0);
    rig_close(bench.fixture);
}

TEST(a_step_patches_its_host_call) {
    struct bench bench = bench_open();
    int calls[8] = {0};
    size_t patches = shim->calls_of("cuGraphExecHostNodeSetParams");
    for (size_t round = 0; round < COUNT_OF(calls); round++) {
        CHECK_OK(reel_step_begin(bench.stream));
        for (int i = 0; i < 16; i++) add(&bench, 0, 0, 1);
        CHECK_OK(reel_call(bench.stream, count_call, &calls[round], NULL, 0));
        CHECK_OK(reel_step_end(bench.stream));
    }
    CHECK_OK(reel_stream_sync(bench.stream));
    for (size_t round = 0; round < COUNT_OF(calls); round++) CHECK_EQUAL(calls[round], 1);
    CHECK(shim->calls_of("cuGraphExecHostNodeSetParams") > patches);
    rig_close(bench.fixture);
}

static bool stamps_a_ring(CUgraph graph, size_t index) {
    return ((const struct stamp_job *)node_at(graph, index)->arguments)->ring != NULL;
}

TEST(the_native_form_of_a_graph_with_spans_stamps_nothing_and_follows_changes) {
    struct bench bench = bench_open();
    reel_span_stats stats;
    CHECK_OK(reel_capture_begin(bench.stream, NULL));
    CHECK_OK(reel_span_begin(bench.stream, "adding"));
    CHECK_OK(launch_add(bench.stream, bench.add, bench.words, bench.words, reel_named("amount", reel_u32(1))));
    CHECK_OK(reel_span_end(bench.stream));
    reel_graph graph = end_capture(bench.fixture);
    CUgraph lent = instantiated(graph);
    CHECK_OK(reel_graph_launch(beside(bench.fixture).stream, graph));
    CHECK(instantiated(graph) == lent && !stamps_a_ring(lent, 0) && !stamps_a_ring(lent, 2));

    CHECK_OK(reel_graph_set(graph, "amount", reel_u32(5)));
    CHECK_OK(reel_graph_launch(bench.stream, graph));
    CHECK_EQUAL(*(const uint32_t *)node_at(instantiated(graph), 1)->pointers[2], 5);
    CHECK_EQUAL(read_word(bench.fixture, bench.words, 0), 6);
    CHECK_OK(reel_device_sync(bench.fixture.device));
    CHECK_OK(reel_span_get_stats(bench.fixture.device, "adding", &stats));
    CHECK_EQUAL(stats.count, 2);

    reel_buffer others = fixture_buffer(bench.fixture, NULL, bench.words.size);
    CHECK_OK(reel_graph_bind(graph, bench.words, others));
    CHECK(*(void *const *)node_at(instantiated(graph), 1)->pointers[0] == address_of(others));
    rig_close(bench.fixture);
}
