/* What a graph's picture says. tests/observe draws it. */
#include "watch.h"

static char *picture_of(reel_graph graph) {
    char *text;
    CHECK_OK(reel_graph_dot(graph, &text));
    return text;
}

/* On a GPU the second kernel starts early, unless `switches` say no. */
static reel_graph chain(struct fixture f, uint32_t switches) {
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer a = labelled_buffer(f, "a", 1024), b = labelled_buffer(f, "b", 2048), c = fixture_buffer(f, NULL, 1024);
    CHECK_OK(reel_capture_begin(f.stream, &(reel_capture_options){.plan = switches}));
    CHECK_OK(launch_affine(f.stream, affine, reel_slice(b, 512, 1024), a, 2, 1));
    CHECK_OK(launch_affine(f.stream, affine, c, reel_slice(b, 512, 1024), 2, 1));
    return end_capture(f);
}

TEST(a_picture_names_ops_shapes_buffers_and_the_cause_of_each_edge) {
    struct fixture f = fixture_open();
    reel_graph graph = chain(f, 0);
    CHECK_OK(reel_set_label(graph.id, "chain"));
    char *text = picture_of(graph);
    CHECK_CONTAINS(text, "label=\"chain\\n2 nodes in 1 lane");
    CHECK_CONTAINS(text, "1: affine   grid 2, block 128\\na &rarr; b+512");
    CHECK_CONTAINS(text, "2: affine   grid 2, block 128\\nb+512 &rarr; buffer 1");
    CHECK_CONTAINS(text, "n0 -> n1 [label=\" b+512\"");
    CHECK_FAILS(reel_graph_dot(graph, NULL), REEL_INVALID, "out_text is NULL");
    free(text);
    fixture_close(f);
}

TEST(a_picture_marks_early_starts_and_says_why_a_kernel_has_none) {
    struct fixture f = fixture_open();
    char *text = picture_of(chain(f, 0)), *switched_off = picture_of(chain(f, REEL_PLAN_NO_EARLY_START));
    bool has_early_start = f.is_gpu && fixture_info(f).compute_capability >= 90;
    CHECK_EQUAL(occurrences(text, "class=early"), has_early_start);
    CHECK_CONTAINS(text, has_early_start ? "not early: it waits for nothing" : "no kernel starts early on this device");
    CHECK_EQUAL(occurrences(switched_off, "class=early"), 0);
    CHECK_EQUAL(occurrences(switched_off, "not early: early start is switched off"), has_early_start ? 2 : 0);
    free(text);
    free(switched_off);
    fixture_close(f);
}

TEST(a_picture_gives_a_products_shape_as_it_was_written) {
    struct fixture f = fixture_open();
    reel_buffer operand = fixture_buffer(f, NULL, 1024), product = fixture_buffer(f, NULL, 1024);
    for (int by_rows = 0; by_rows < 2; by_rows++) {
        reel_gemm_layout layout = {.m = 3, .n = 5, .k = 7, .type = REEL_F32, .row_major = by_rows};
        CHECK_OK(reel_capture_begin(f.stream, NULL));
        CHECK_OK(reel_gemm(f.stream, &layout, 1, operand, operand, 0, product));
        char *text = picture_of(end_capture(f));
        CHECK_CONTAINS(text, "3x5, k 7, f32");
        free(text);
    }
    fixture_close(f);
}

static void do_nothing(void *user) {
    (void)user;
}

/* A host call costs enough that any device runs a line of them beside a long line of fills. */
TEST(a_picture_shows_lanes_and_edges_that_no_buffer_causes) {
    struct fixture f = fixture_open();
    reel_buffer input = fixture_buffer(f, NULL, 64), output = fixture_buffer(f, NULL, 64);
    reel_arg access = reel_in(input);
    char *texts[2];
    for (uint32_t as_written = 0; as_written < 2; as_written++) {
        CHECK_OK(reel_capture_begin(f.stream, &(reel_capture_options){.plan = as_written ? REEL_PLAN_AS_WRITTEN : 0}));
        for (int i = 0; i < 20; i++) CHECK_OK(reel_call(f.stream, do_nothing, NULL, &access, 1));
        for (int i = 0; i < 500; i++) CHECK_OK(reel_fill(f.stream, output, reel_u32(1)));
        texts[as_written] = picture_of(end_capture(f));
    }
    CHECK_CONTAINS(texts[0], "520 nodes in 2 lanes");
    CHECK_EQUAL(occurrences(texts[0], "   lane 1"), 20);
    CHECK_EQUAL(occurrences(texts[0], "   lane 2"), 500);
    CHECK_EQUAL(occurrences(texts[0], "host order"), 19);
    CHECK_CONTAINS(texts[1], "n19 -> n20 [label=\" lane order\"");
    free(texts[0]);
    free(texts[1]);
    fixture_close(f);
}

TEST(a_picture_shows_spans_and_bodies) {
    struct fixture f = fixture_open();
    reel_buffer flag = labelled_buffer(f, "flag", 4);
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(f.stream, flag, reel_u32(0)));
    reel_graph body = end_capture(f);
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_span_begin(f.stream, "loop"));
    CHECK_OK(reel_while(f.stream, flag, body, 9));
    CHECK_OK(reel_span_end(f.stream));
    char *text = picture_of(end_capture(f));
    CHECK_CONTAINS(text, "\"span loop\"");
    CHECK_CONTAINS(text, "\"end of span\"");
    CHECK_CONTAINS(text, "n0 -> n1 [label=\" barrier\"");
    CHECK_CONTAINS(behind(text, "subgraph cluster_1"), "2: while   at most 9 rounds");
    CHECK_CONTAINS(behind(text, "subgraph cluster_1"), "3: reel_fill");
    free(text);
    fixture_close(f);
}

TEST(a_picture_is_of_the_next_launch_and_runs_nothing) {
    struct fixture f = fixture_open();
    reel_buffer old = labelled_buffer(f, "recorded", 4), new = labelled_buffer(f, "bound", 4);
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(f.stream, old, reel_u32(1)));
    reel_graph graph = end_capture(f);
    CHECK_OK(reel_graph_bind(graph, old, new));
    char *text = picture_of(graph);
    CHECK_CONTAINS(text, "&rarr; bound");
    CHECK_EQUAL(read_word(f, new, 0), 0);
    launch_often(f, graph, 1);
    CHECK_EQUAL(read_word(f, new, 0), 1);
    CHECK_EQUAL(read_word(f, old, 0), 0);
    free(text);
    fixture_close(f);
}
