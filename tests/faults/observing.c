/* The stages of spans, metrics, traces, pictures, profiles and check mode. */
#include "sweep.h"

static void count_span(const char *name, double seconds, void *user) {
    (void)name, (void)seconds;
    ++*(int *)user;
}

static void expect_text(char *text, const char *part) {
    EXPECT(text && strstr(text, part));
    free(text);
}

STAGE(timing_spans, 0) {
    static int sunk;
    reel_span_stats stats;
    char *text;
    SURVIVE(reel_span_set_sink(scene->device, count_span, &sunk));
    SURVIVE(reel_span_begin(scene->stream, "filling"));
    SURVIVE(reel_fill(scene->stream, scene->words, reel_u32(1)));
    SURVIVE(reel_span_end(scene->stream));
    SURVIVE(reel_stream_sync(scene->stream));
    SURVIVE(reel_span_get_stats(scene->device, "filling", &stats));
    EXPECT(stats.count + stats.dropped >= 1);
    SURVIVE(reel_device_metrics(scene->device, &text));
    expect_text(text, "filling");
    SURVIVE(reel_labelled_metrics(&scene->device, 1, &text));
    expect_text(text, "{device=\"0\",span=\"filling\"}");
}

static reel_status add_in_a_span(reel_stream stream, void *user) {
    reel_span_begin(stream, "adding");
    scene_add(user, stream, 1, 0, reel_u32(4));
    return reel_span_end(stream);
}

STAGE(tracing, NEEDS_KERNEL) {
    reel_graph graph;
    char *text;
    MAKE(graph, reel_capture(scene->stream, NULL, add_in_a_span, scene, &graph));
    SURVIVE(reel_trace_begin(scene->device));
    SURVIVE(reel_graph_launch(scene->stream, graph));
    SURVIVE(reel_trace_end(scene->device, &text));
    expect_text(text, "traceEvents");
    EXPECT(word_in(scene, scene->words, 1) == 4);
}

STAGE(describing_a_graph, NEEDS_KERNEL) {
    reel_graph graph;
    char *text;
    MAKE(graph, reel_capture(scene->stream, NULL, add_in_a_span, scene, &graph));
    SURVIVE(reel_graph_dot(graph, &text));
    expect_text(text, "digraph");
    SURVIVE(reel_graph_explain(graph, &text));
    expect_text(text, "of which 1 are kernels");
    SURVIVE(reel_graph_profile(scene->stream, graph, &text));
    expect_text(text, "add");
    EXPECT(word_in(scene, scene->words, 1) == 4);
}

STAGE(checking, NEEDS_KERNEL | NEEDS_CHECK_MODE) {
    reel_graph graph;
    SURVIVE(scene_add(scene, scene->stream, 0, 2, reel_u32(1)));
    MAKE(graph, reel_capture(scene->stream, NULL, add_in_a_span, scene, &graph));
    SURVIVE(reel_graph_launch(scene->stream, graph));
    EXPECT(word_in(scene, scene->words, 1) == 5);
}

STAGE(lending_a_graph_with_spans, NEEDS_KERNEL | NEEDS_CUDA) {
    reel_graph graph;
    void *exec;
    MAKE(graph, reel_capture(scene->stream, NULL, add_in_a_span, scene, &graph));
    SURVIVE(reel_graph_get_native(graph, NULL, &exec));
    EXPECT(exec);
}
