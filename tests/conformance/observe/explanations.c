/* What reel_graph_explain says about captured graphs. */
#include "watch.h"

static char *explanation_of(reel_graph graph) {
    char *text;
    CHECK_OK(reel_graph_explain(graph, &text));
    return text;
}

/* Each chain has a buffer of its own, and is long enough to be worth a lane on any device. */
static reel_graph chains(struct fixture f, const reel_buffer *buffers, size_t count, uint32_t plan) {
    enum { LINKS = 100 };
    reel_kernel affine = basic_kernel(f, "affine");
    CHECK_OK(reel_capture_begin(f.stream, &(reel_capture_options){.plan = plan}));
    for (size_t i = 0; i < LINKS * count; i++)
        CHECK_OK(launch_affine(f.stream, affine, buffers[i / LINKS], buffers[i / LINKS], 2, 1));
    return end_capture(f);
}

TEST(an_explanation_counts_nodes_early_starts_and_the_longest_path) {
    struct fixture f = fixture_open();
    reel_buffer buffers[] = {fixture_buffer(f, NULL, 4), fixture_buffer(f, NULL, 4)};
    reel_graph graph = chains(f, buffers, 2, 0);
    char *text = explanation_of(graph), *as_written = explanation_of(chains(f, buffers, 2, REEL_PLAN_AS_WRITTEN));
    CHECK_CONTAINS(text, "Nodes: 200, of which 200 are kernels.");
    CHECK_CONTAINS(text, numeral("Kernels that start early: ", fixture_graph_info(graph).early_starts).text);
    CHECK_CONTAINS(text, "200 as given, and 100 as planned, in 2 lanes.");
    CHECK_EQUAL(occurrences(text, "Nodes that nothing moves past"), 0);
    CHECK_CONTAINS(as_written, "200 as given, and 200 as planned, in 1 lane.");
    CHECK_CONTAINS(as_written, "Kernels that start early: 0.");
    CHECK_EQUAL(occurrences(as_written, "200 x affine"), 1);
    free(text);
    free(as_written);
    fixture_close(f);
}

TEST(an_explanation_follows_a_bind) {
    struct fixture f = fixture_open();
    reel_buffer buffers[] = {fixture_buffer(f, NULL, 4), fixture_buffer(f, NULL, 4)};
    reel_graph graph = chains(f, buffers, 2, 0);
    CHECK_EQUAL(fixture_graph_info(graph).lanes, 2);
    CHECK_OK(reel_graph_bind(graph, buffers[1], buffers[0]));
    char *text = explanation_of(graph);
    CHECK_CONTAINS(text, "200 as given, and 200 as planned, in 1 lane.");
    free(text);
    fixture_close(f);
}

TEST(an_explanation_names_raw_launches_and_the_remedy) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    void *words = address_of(fixture_buffer(f, NULL, 4));
    uint32_t one = 1;
    void *arguments[] = {(void *)&words, (void *)&words, &one, &one, &one};
    begin_ops(f, REPLAYED);
    for (int i = 0; i < 3; i++) CHECK_OK(reel_launch_raw(f.stream, affine, ONE_THREAD, arguments));
    char *text = explanation_of(end_capture(f));
    CHECK_CONTAINS(text, "Nodes that nothing moves past:\n  Because it is a raw launch:\n    3 x affine\n    Remedy: ");
    CHECK_CONTAINS(behind(text, "raw launch"), "REEL_PLAN_INFER");
    free(text);
    fixture_close(f);
}

TEST(an_empty_graph_is_explained_and_bad_arguments_are_refused) {
    struct fixture f = fixture_open();
    reel_graph graph = chains(f, NULL, 0, 0);
    char *text = explanation_of(graph);
    CHECK_CONTAINS(text, "Nodes: 0, of which 0 are kernels.");
    free(text);
    CHECK_FAILS(reel_graph_explain(graph, NULL), REEL_INVALID, "out_text is NULL");
    CHECK_STATUS(reel_graph_explain((reel_graph){f.stream.id}, &text), REEL_INVALID);
    CHECK(!text);
    fixture_close(f);
}
