/* The sink: it gets every sample once, in order, on one thread at a time. */
#include "watch.h"

#include <math.h>
#include <pthread.h>

/* Nothing guards it, so ThreadSanitizer sees it if two threads run the sink at once. */
struct heard {
    struct fixture fixture;
    size_t count;
    double total;
    char initials[16];
};

static void listen(const char *name, double seconds, void *user) {
    struct heard *heard = user;
    if (heard->count < sizeof heard->initials - 1) heard->initials[heard->count] = *name;
    heard->count++;
    heard->total += seconds;
}

TEST(the_sink_gets_each_sample_by_name_until_it_is_taken_away) {
    struct fixture f = fixture_open();
    struct heard heard = {0};
    CHECK_OK(reel_span_set_sink(f.device, listen, &heard));
    reel_graph graph = graph_of_spans(f, "replayed", 2);
    CHECK_OK(reel_span_begin(f.stream, "outer"));
    launch_often(f, graph, 2);
    CHECK_OK(reel_span_end(f.stream));
    CHECK_OK(reel_stream_sync(f.stream));
    CHECK_THAT(!strcmp(heard.initials, "rrrro"), "it heard %s", heard.initials);
    CHECK(fabs(heard.total - stats_of(f, "outer").total - stats_of(f, "replayed").total) < 1e-9);

    CHECK_OK(reel_span_set_sink(f.device, NULL, NULL));
    launch_often(f, graph, 1);
    CHECK_OK(reel_stream_sync(f.stream));
    CHECK_EQUAL(heard.count, 5);
    CHECK_SAMPLES(f, "replayed", 6, 0);
    fixture_close(f);
}

TEST(the_sink_hears_without_a_sync_and_of_the_rest_at_the_close) {
    struct fixture f = fixture_open();
    struct heard heard = {0};
    size_t queued = 0;
    CHECK_OK(reel_span_set_sink(f.device, listen, &heard));
    for (; !heard.count && queued < 30000; queued++) queue_span(f, "span");
    CHECK(heard.count > 0);
    queue_span(f, "span");
    fixture_close(f);
    CHECK_EQUAL(heard.count, queued + 1);
}

static void call_back(const char *name, double seconds, void *user) {
    struct heard *heard = user;
    listen(name, seconds, user);
    CHECK(stats_of(heard->fixture, name).count > 0);
    CHECK_STATUS(reel_device_close(heard->fixture.device), REEL_INVALID);
    if (heard->count == 1) queue_span(heard->fixture, "from the sink");
    CHECK_OK(reel_stream_sync(heard->fixture.stream));
}

TEST(the_sink_may_call_reel_but_not_close_its_device) {
    struct heard heard = {.fixture = fixture_open()};
    CHECK_OK(reel_span_set_sink(heard.fixture.device, call_back, &heard));
    queue_span(heard.fixture, "span");
    CHECK_OK(reel_stream_sync(heard.fixture.stream));
    CHECK_THAT(!strcmp(heard.initials, "sf"), "it heard %s", heard.initials);
    fixture_close(heard.fixture);
}

enum { THREADS = 3, ROUNDS = 100 };

struct worker {
    pthread_t thread;
    struct fixture fixture;
    reel_graph graph;
};

static void *work(void *argument) {
    const struct worker *worker = argument;
    for (int round = 0; round < ROUNDS; round++) {
        char *text;
        queue_span(worker->fixture, "span");
        launch_often(worker->fixture, worker->graph, 1);
        CHECK_OK(reel_device_metrics(worker->fixture.device, &text));
        free(text);
        if (round % 10 == 9) CHECK_OK(reel_stream_sync(worker->fixture.stream));
    }
    return NULL;
}

TEST(threads_share_a_name_a_graph_a_sink_and_a_trace) {
    struct fixture f = fixture_open();
    struct heard heard = {0};
    struct worker workers[THREADS];
    reel_graph graph = graph_of_spans(f, "span", 1);
    char *trace;
    CHECK_OK(reel_span_set_sink(f.device, listen, &heard));
    CHECK_OK(reel_trace_begin(f.device));
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.fixture = i == 2 ? beside(f) : f, .graph = graph};
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) CHECK(pthread_join(workers[i].thread, NULL) == 0);
    CHECK_EQUAL(heard.count, 2 * THREADS * ROUNDS);
    CHECK_SAMPLES(f, "span", 2 * THREADS * ROUNDS, 0);
    CHECK_OK(reel_trace_end(f.device, &trace));
    CHECK_EQUAL(occurrences(trace, "\"ph\":\"X\""), 3 * THREADS * ROUNDS);
    free(trace);
    fixture_close(f);
}
