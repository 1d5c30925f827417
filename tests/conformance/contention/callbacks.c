/* Callbacks that call Reel do not nest without bound, and no thread is kept serving the sink for others. */
#include "conformance/contention/gate.h"

/* The depth that is allowed is small, so that a fault is a failed check and not an overflow of the stack. */
enum { CALLBACKS = 1000, MOST_DEPTH = 2 };

/* All callbacks of a test run on its own thread. */
static struct {
    struct fixture fixtures[2];
    reel_buffer arenas[2], views[CALLBACKS];
    reel_pipeline pipeline;
    int depth, releases, samples, pushes;
} state;

static void enter(void) {
    CHECK_THAT(++state.depth <= MOST_DEPTH, "callbacks are nested %d deep", state.depth);
}

static void leave(void) {
    state.depth--;
}

/* The views take turns on the devices. Each one's callback gets its place in the list. */
static void wrap_views(size_t devices, void (*on_release)(void *view)) {
    memset(&state, 0, sizeof state);
    note_place("a test of callbacks");
    for (size_t i = 0; i < devices; i++) {
        state.fixtures[i] = fixture_open();
        state.arenas[i] = fixture_buffer(state.fixtures[i], NULL, 256 * CALLBACKS);
    }
    for (size_t i = 0; i < CALLBACKS; i++)
        CHECK_OK(reel_buffer_wrap(state.fixtures[i % devices].device,
                                  (char *)address_of(state.arenas[i % devices]) + 256 * i, 256, on_release,
                                  &state.views[i], &state.views[i]));
}

/* A capture keeps the views from being freed one by one, so that many callbacks are due at once. */
static void release_all_views(void) {
    struct fixture f = state.fixtures[0];
    CHECK_OK(reel_capture_begin(f.stream, NULL));
    for (size_t i = 0; i < CALLBACKS; i++) CHECK_OK(reel_fill(f.stream, state.views[i], reel_u32(1)));
    for (size_t i = 0; i < CALLBACKS; i++) CHECK_OK(reel_release(state.views[i].id));
    CHECK_EQUAL(state.releases, 0);
    CHECK_OK(reel_capture_end(f.stream, NULL));
}

/* What a callback releases may be left for the next sync, so each sync need only bring one more callback. */
static void sync_until_all_have_run(const int *count, size_t devices) {
    for (int round = 0; round < CALLBACKS && *count < CALLBACKS; round++)
        for (size_t i = 0; i < devices; i++) CHECK_OK(reel_device_sync(state.fixtures[i].device));
    CHECK_EQUAL(*count, CALLBACKS);
    for (size_t i = 0; i < devices; i++) fixture_close(state.fixtures[i]);
    CHECK_EQUAL(*count, CALLBACKS);
}

static void make_a_call(void *view) {
    struct fixture f = state.fixtures[0];
    (void)view;
    enter();
    switch (state.releases++ % 5) {
    case 0: CHECK_OK(reel_release(new_event(f, 0).id)); break;
    case 1: CHECK_OK(reel_release(fixture_buffer(f, NULL, 4).id)); break;
    case 2: CHECK_OK(reel_stream_sync(f.stream)); break;
    case 3: CHECK_OK(reel_device_sync(f.device)); break;
    default: fixture_info(f); break;
    }
    leave();
}

TEST(many_release_callbacks_that_call_reel_run_one_after_another) {
    wrap_views(1, make_a_call);
    release_all_views();
    CHECK_OK(reel_device_sync(state.fixtures[0].device));
    CHECK_EQUAL(state.releases, CALLBACKS);
    fixture_close(state.fixtures[0]);
}

static void release_the_next(void *view) {
    size_t next = (size_t)((reel_buffer *)view - state.views) + 1, devices = state.fixtures[1].device.id ? 2 : 1;
    enter();
    state.releases++;
    if (next < CALLBACKS) {
        CHECK_OK(reel_release(state.views[next].id));
        CHECK_OK(reel_device_sync(state.fixtures[next % devices].device));
    }
    leave();
}

TEST(a_chain_of_release_callbacks_does_not_nest) {
    wrap_views(1, release_the_next);
    CHECK_OK(reel_release(state.views[0].id));
    sync_until_all_have_run(&state.releases, 1);
}

TEST(a_chain_of_release_callbacks_through_two_devices_does_not_nest) {
    wrap_views(2, release_the_next);
    CHECK_OK(reel_release(state.views[0].id));
    sync_until_all_have_run(&state.releases, 2);
}

static void take_a_sample(struct fixture f) {
    CHECK_OK(reel_span_begin(f.stream, "span"));
    CHECK_OK(reel_span_end(f.stream));
    CHECK_OK(reel_stream_sync(f.stream));
}

static void sample_on_release(void *view) {
    (void)view;
    enter();
    state.releases++;
    take_a_sample(state.fixtures[0]);
    leave();
}

static void release_on_sample(const char *name, double seconds, void *user) {
    (void)name, (void)seconds, (void)user;
    enter();
    if (++state.samples < CALLBACKS) CHECK_OK(reel_release(state.views[state.samples].id));
    CHECK_OK(reel_device_sync(state.fixtures[0].device));
    leave();
}

TEST(a_sink_and_release_callbacks_that_cause_each_other_do_not_nest) {
    wrap_views(1, sample_on_release);
    CHECK_OK(reel_span_set_sink(state.fixtures[0].device, release_on_sample, NULL));
    CHECK_OK(reel_release(state.views[0].id));
    for (int round = 0; round < CALLBACKS; round++) CHECK_OK(reel_device_sync(state.fixtures[0].device));
    sync_until_all_have_run(&state.samples, 1);
}

static void sample_on_sample(const char *name, double seconds, void *user) {
    (void)name, (void)seconds, (void)user;
    enter();
    if (++state.samples < CALLBACKS) take_a_sample(state.fixtures[0]);
    leave();
}

TEST(a_sink_that_takes_samples_does_not_nest) {
    wrap_views(1, NULL);
    CHECK_OK(reel_span_set_sink(state.fixtures[0].device, sample_on_sample, NULL));
    take_a_sample(state.fixtures[0]);
    sync_until_all_have_run(&state.samples, 1);
}

/* The stages do not count towards the depth: they nest only where the test itself pushes. */
static reel_status release_all_in_a_stage(reel_stream stream, void *item) {
    (void)stream, (void)item;
    release_all_views();
    return reel_device_sync(state.fixtures[0].device);
}

TEST(release_callbacks_inside_a_stage_do_not_nest) {
    wrap_views(1, make_a_call);
    CHECK_OK(
        reel_pipeline_create(state.fixtures[0].device, (reel_body[]){release_all_in_a_stage}, 1, 1, &state.pipeline));
    CHECK_OK(reel_pipeline_push(state.pipeline, NULL, REEL_FOREVER));
    CHECK_OK(reel_pipeline_pop(state.pipeline, REEL_FOREVER, &(void *){NULL}));
    sync_until_all_have_run(&state.releases, 1);
}

static reel_status sync_in_a_stage(reel_stream stream, void *item) {
    (void)item;
    return reel_stream_sync(stream);
}

/* The push is refused if this callback runs during another push. */
static void push_on_release(void *view) {
    enter();
    state.releases++;
    reel_status status = reel_pipeline_push(state.pipeline, view, REEL_FOREVER);
    CHECK_THAT(status == REEL_OK || status == REEL_INVALID, "%s", reel_error());
    state.pushes += status == REEL_OK;
    leave();
}

TEST(release_callbacks_that_push_to_a_pipeline_do_not_nest) {
    wrap_views(1, push_on_release);
    reel_device device = state.fixtures[0].device;
    CHECK_OK(reel_pipeline_create(device, (reel_body[]){sync_in_a_stage}, 1, CALLBACKS, &state.pipeline));
    release_all_views();
    CHECK_OK(reel_device_sync(device));
    CHECK_EQUAL(state.releases, CALLBACKS);
    CHECK(state.pushes > 0);
    while (state.pushes--) CHECK_OK(reel_pipeline_pop(state.pipeline, REEL_FOREVER, &(void *){NULL}));
    fixture_close(state.fixtures[0]);
}

/* ---- The sink is served in turn ---- */

/* Whenever the sink runs on the test's thread, another thread finishes one more sample before the sink returns. */
struct supply {
    struct fixture other;
    reel_event event;
    pthread_t test_thread;
    struct worker worker;
    atomic_size_t wanted, begun, heard, heard_by_the_test;
    atomic_bool is_over;
};

static void supply_a_sample(void *user) {
    struct supply *supply = user;
    while (supply->begun >= supply->wanted && !supply->is_over) usleep(50);
    if (supply->is_over) return;
    supply->begun++;
    CHECK_OK(reel_span_begin(supply->other.stream, "other"));
    CHECK_OK(reel_span_end(supply->other.stream));
    CHECK_OK(reel_stream_record(supply->other.stream, supply->event));
    CHECK_OK(reel_event_sync(supply->event));
}

/* The other thread may have to wait for its turn at the sink, so this one does not wait for it without end. */
static void ask_for_more(const char *name, double seconds, void *user) {
    struct supply *supply = user;
    (void)name, (void)seconds;
    supply->heard++;
    if (!pthread_equal(pthread_self(), supply->test_thread) || supply->is_over) return;
    CHECK_THAT(++supply->heard_by_the_test < CALLBACKS, "one call has served %d samples of another thread", CALLBACKS);
    supply->wanted++;
    for (int nap = 0; nap < 1000 && supply->worker.rounds < supply->wanted; nap++) usleep(50);
}

TEST(a_call_that_runs_the_sink_returns_though_samples_keep_coming) {
    struct fixture f = fixture_open();
    struct supply supply = {.other = beside(f), .event = new_event(f, 0), .test_thread = pthread_self()};
    CHECK_OK(reel_span_set_sink(f.device, ask_for_more, &supply));
    start_worker(&supply.worker, supply_a_sample, &supply, UNTIL_STOPPED);
    MUST_RETURN(take_a_sample(f));
    supply.is_over = true;
    stop_worker(&supply.worker);
    CHECK(supply.heard_by_the_test > 0);
    fixture_close(f);
    CHECK_EQUAL(supply.heard, 1 + supply.begun);
}
