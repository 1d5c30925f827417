/* Each metric counts what it says. */
#include "watch.h"

#include <math.h>

static double metric(struct fixture f, const char *name) {
    char *text, start[128];
    snprintf(start, sizeof start, "\nreel_%s ", name);
    CHECK_OK(reel_device_metrics(f.device, &text));
    double value = strtod(behind(text, start), NULL);
    free(text);
    return value;
}

TEST(the_metrics_count_ops_launches_patches_and_rebuilds) {
    struct fixture f = fixture_open();
    reel_buffer a = fixture_buffer(f, NULL, 64), b = fixture_buffer(f, NULL, 64);
    for (int i = 0; i < 3; i++) CHECK_OK(reel_fill(f.stream, a, reel_u32(1)));
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(f.stream, a, reel_named("value", reel_u32(2))));
    CHECK_OK(reel_fill(f.stream, b, reel_u32(3)));
    reel_graph graph = end_capture(f);
    launch_often(f, graph, 4);
    CHECK_OK(reel_graph_set(graph, "value", reel_u32(5)));
    launch_often(f, graph, 1);
    CHECK_EQUAL(metric(f, "eager_ops_total"), 3);
    CHECK_EQUAL(metric(f, "graph_launches_total"), 5);
    CHECK_EQUAL(metric(f, "graph_patches_total"), 1);
    CHECK_EQUAL(metric(f, "graph_rebuilds_total"), 0);

    CHECK_OK(reel_graph_bind(graph, b, a)); /* now the two ops conflict */
    launch_often(f, graph, 1);
    CHECK_EQUAL(metric(f, "graph_rebuilds_total"), 1);
    CHECK_EQUAL(metric(f, "graph_builds_total"), 2);
    CHECK_FAILS(reel_device_metrics(f.device, NULL), REEL_INVALID, "out_text is NULL");
    fixture_close(f);
}

TEST(the_metrics_show_memory_in_use_and_at_its_peak) {
    struct fixture f = fixture_open();
    fixture_buffer(f, NULL, 4096);
    CHECK_OK(reel_release(fixture_buffer(f, NULL, 1 << 20).id));
    queue_span(f, "its ring does not count");
    CHECK_EQUAL(settled_info(f).live_objects, metric(f, "live_objects"));
    CHECK_EQUAL(metric(f, "memory_used_bytes"), 4096);
    CHECK_EQUAL(metric(f, "memory_peak_bytes"), 4096 + (1 << 20));
    fixture_close(f);
}

static void step_of(struct fixture f, reel_buffer buffer, int ops) {
    CHECK_OK(reel_step_begin(f.stream));
    for (int i = 0; i < ops; i++) CHECK_OK(reel_fill(f.stream, buffer, reel_u32(1)));
    CHECK_OK(reel_step_end(f.stream));
}

TEST(the_metrics_tell_a_reused_step_from_one_that_is_not) {
    struct fixture f = fixture_open();
    reel_buffer buffer = fixture_buffer(f, NULL, 64);
    for (int ops = 1; ops <= 10; ops++) step_of(f, buffer, ops);
    CHECK_EQUAL(metric(f, "step_hits_total"), 0);
    CHECK_EQUAL(metric(f, "step_misses_total"), 10);
    for (int round = 0; round < 10; round++) step_of(f, buffer, 11);
    CHECK_EQUAL(metric(f, "step_hits_total"), 8);
    CHECK_EQUAL(metric(f, "step_misses_total"), 12);
    CHECK_EQUAL(metric(f, "step_evictions_total"), 0);

    CHECK_OK(reel_stream_create(f.device, &(reel_stream_options){.step_cache_bytes = 1}, &f.stream));
    for (int round = 0; round < 4; round++) step_of(f, buffer, 11);
    CHECK_EQUAL(metric(f, "step_hits_total"), 8);
    CHECK(metric(f, "step_evictions_total") > 0);
    fixture_close(f);
}

TEST(the_metrics_of_a_span_are_its_stats) {
    struct fixture f = fixture_open();
    for (int i = 0; i < 7; i++) queue_span(f, "s");
    CHECK_OK(reel_stream_sync(f.stream));
    reel_span_stats stats = stats_of(f, "s");
    CHECK_EQUAL(metric(f, "span_seconds_count{span=\"s\"}"), 7);
    CHECK_EQUAL(metric(f, "span_dropped_total{span=\"s\"}"), 0);
    CHECK(fabs(metric(f, "span_seconds_sum{span=\"s\"}") - stats.total) < 1e-12);
    CHECK(fabs(metric(f, "span_last_seconds{span=\"s\"}") - stats.last) < 1e-12);
    CHECK(fabs(metric(f, "span_min_seconds{span=\"s\"}") - stats.min) < 1e-12);
    CHECK(fabs(metric(f, "span_max_seconds{span=\"s\"}") - stats.max) < 1e-12);
    fixture_close(f);
}

TEST(labelled_metrics_hold_several_devices_with_each_family_once) {
    struct fixture f = fixture_open(), g = fixture_open();
    char *text;
    CHECK_OK(reel_set_label(f.device.id, "left \"one\""));
    CHECK_OK(reel_fill(f.stream, fixture_buffer(f, NULL, 4), reel_u32(1)));
    queue_span(g, "s");
    CHECK_OK(reel_stream_sync(g.stream));
    CHECK_OK(reel_labelled_metrics((reel_device[]){f.device, g.device}, 2, &text));
    CHECK_CONTAINS(text, "# TYPE reel_eager_ops_total counter\n"
                         "reel_eager_ops_total{device=\"left \\\"one\\\"\"} 1\n"
                         "reel_eager_ops_total{device=\"1\"} 2\n# HELP");
    CHECK_CONTAINS(text, "\nreel_span_seconds_count{device=\"1\",span=\"s\"} 1\n");
    CHECK_EQUAL(occurrences(text, "\nreel_"), occurrences(text, "{device="));
    CHECK_EQUAL(occurrences(text, "# TYPE reel_span_seconds "), 1);
    free(text);

    CHECK_OK(reel_device_metrics(f.device, &text));
    CHECK(!strstr(text, "device=")); /* a label alone does not ask for it */
    free(text);
    CHECK_OK(reel_set_label(g.device.id, "left \"one\""));
    CHECK_FAILS(reel_labelled_metrics((reel_device[]){f.device, g.device}, 2, &text), REEL_INVALID, "devices[1]",
                "reel_set_label");
    CHECK_FAILS(reel_labelled_metrics(&f.device, 0, &text), REEL_INVALID, "count is 0");
    fixture_close(g);
    fixture_close(f);
}
