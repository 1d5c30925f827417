/* Released memory goes when its own users are done, and is bounded in bytes until then. */
#include "conformance/contention/gate.h"

#define FRAME_BYTES (4 * MIB)
#define BLOCK_BYTES (16 * MIB)
#define LARGE_BYTES (320 * MIB)
/* The bound is about 256 MiB of released buffers, or one larger buffer. This is the allowance for "about". */
#define BOUND_BYTES (256 * MIB)
#define SLACK_BYTES (64 * MIB)

enum { FRAMES = 16 };

struct scene {
    struct fixture f, busy;
    struct gate gate;
    reel_buffer busy_word;
    size_t size, used_at_start;
};

static struct scene open_scene(void) {
    struct scene s = {.f = fixture_open()};
    s.busy = beside(s.f);
    s.gate = new_gate(s.f, load_kernels(s.f));
    s.busy_word = new_word(s.f, 0);
    s.used_at_start = settled_info(s.f).memory_used;
    return s;
}

static void use_and_release(const struct scene *s, reel_stream stream, size_t size) {
    reel_buffer buffer = fixture_buffer(s->f, NULL, size);
    CHECK_OK(reel_fill(stream, word_of(buffer, 0), reel_u32(1)));
    CHECK_OK(reel_release(buffer.id));
}

/* ---- It goes when its own users are done ---- */

static void frame_in_an_op(const struct scene *s) {
    use_and_release(s, s->f.stream, FRAME_BYTES);
}

static void frame_in_a_step(const struct scene *s) {
    CHECK_OK(reel_step_begin(s->f.stream));
    frame_in_an_op(s);
    CHECK_OK(reel_step_end(s->f.stream));
}

static void frame_in_a_graph(const struct scene *s) {
    begin_ops(s->f, REPLAYED);
    frame_in_an_op(s);
    end_ops(s->f, REPLAYED);
}

static void frame_never_used(const struct scene *s) {
    CHECK_OK(reel_release(fixture_buffer(s->f, NULL, FRAME_BYTES).id));
}

static void count_release(void *count) {
    ++*(atomic_int *)count;
}

/* An object is freed inside a later call, such as an allocation or a sync, so the last two frames may still be there.
 */
static void check_that_frames_go(const struct scene *s) {
    void (*const ways[])(const struct scene *) = {frame_in_an_op, frame_in_a_step, frame_in_a_graph, frame_never_used};
    static atomic_int releases;
    reel_buffer wrap;
    releases = 0;
    note_place("making, releasing and syncing frames");
    CHECK_OK(reel_buffer_wrap(s->f.device, address_of(new_word(s->f, 0)), 4, count_release, &releases, &wrap));
    CHECK_OK(reel_fill(s->f.stream, wrap, reel_u32(1)));
    CHECK_OK(reel_release(wrap.id));
    size_t before = fixture_info(s->f).memory_used;
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        for (int frame = 0; frame < FRAMES; frame++) {
            ways[way](s);
            CHECK_OK(reel_stream_sync(s->f.stream));
        }
        size_t used = fixture_info(s->f).memory_used;
        CHECK_THAT(used < before + 3 * FRAME_BYTES, "%zu of the %d finished frames of way %zu are still held",
                   (used - before) / FRAME_BYTES, FRAMES, way);
    }
    CHECK_EQUAL(releases, 1);
}

TEST(released_memory_goes_beside_a_long_op) {
    struct scene s = open_scene();
    shut_gate(s.gate, s.busy.stream);
    check_that_frames_go(&s);
    open_gate(s.gate);
    fixture_close(s.f);
}

TEST(released_memory_goes_beside_an_open_step) {
    struct scene s = open_scene();
    CHECK_OK(reel_step_begin(s.busy.stream));
    CHECK_OK(reel_fill(s.busy.stream, s.busy_word, reel_u32(1)));
    check_that_frames_go(&s);
    CHECK_OK(reel_step_end(s.busy.stream));
    fixture_close(s.f);
}

static void fill_the_busy_word(void *user) {
    struct scene *s = user;
    CHECK_OK(reel_fill(s->busy.stream, s->busy_word, reel_u32(1)));
}

TEST(released_memory_goes_beside_a_full_stream) {
    struct scene s = open_scene();
    struct worker feeder;
    shut_gate(s.gate, s.busy.stream);
    start_until_blocked(&feeder, fill_the_busy_word, &s, UNTIL_STOPPED);
    check_that_frames_go(&s);
    open_gate(s.gate);
    stop_worker(&feeder);
    fixture_close(s.f);
}

TEST(released_memory_goes_before_some_that_was_released_earlier_and_is_still_in_use) {
    struct scene s = open_scene();
    atomic_int releases = 0;
    reel_buffer wrap;
    CHECK_OK(reel_buffer_wrap(s.f.device, address_of(s.busy_word), 4, count_release, &releases, &wrap));
    shut_gate(s.gate, s.busy.stream);
    CHECK_OK(reel_fill(s.busy.stream, wrap, reel_u32(1)));
    CHECK_OK(reel_release(wrap.id));
    check_that_frames_go(&s);
    CHECK_EQUAL(releases, 0);
    open_gate(s.gate);
    CHECK_OK(reel_device_sync(s.f.device));
    CHECK_EQUAL(releases, 1);
    fixture_close(s.f);
}

TEST(released_memory_goes_though_a_stream_that_once_used_it_is_held_up) {
    struct scene s = open_scene();
    reel_buffer buffer = fixture_buffer(s.f, NULL, BLOCK_BYTES);
    CHECK_OK(reel_fill(s.busy.stream, buffer, reel_u32(1)));
    CHECK_OK(reel_stream_sync(s.busy.stream));
    shut_gate(s.gate, s.busy.stream);
    CHECK_RETURNS(reel_release(buffer.id));
    MUST_RETURN(frame_in_an_op(&s));
    CHECK_RETURNS(reel_stream_sync(s.f.stream));
    CHECK(fixture_info(s.f).memory_used < s.used_at_start + BLOCK_BYTES);
    open_gate(s.gate);
    fixture_close(s.f);
}

/* ---- It is bounded meanwhile ---- */

/* Beside the released buffers, one is live. */
static size_t most_bytes_held(const struct scene *s) {
    return (s->size > BOUND_BYTES ? s->size : BOUND_BYTES) + s->size + SLACK_BYTES;
}

static void check_the_peak_and_close(const struct scene *s) {
    reel_device_info info = settled_info(s->f);
    size_t peak = info.memory_peak - s->used_at_start;
    CHECK_THAT(peak <= most_bytes_held(s), "%zu MiB were held at once, in buffers of %zu MiB", peak / MIB,
               s->size / MIB);
    CHECK(info.memory_used < s->used_at_start + s->size);
    fixture_close(s->f);
}

static void run_ahead(void *user) {
    const struct scene *s = user;
    use_and_release(s, s->busy.stream, s->size);
}

static void run_ahead_in_steps(void *user) {
    const struct scene *s = user;
    CHECK_OK(reel_step_begin(s->busy.stream));
    run_ahead(user);
    CHECK_OK(reel_step_end(s->busy.stream));
}

static void run_ahead_in_graphs(void *user) {
    const struct scene *s = user;
    begin_ops(s->busy, REPLAYED);
    run_ahead(user);
    end_ops(s->busy, REPLAYED);
}

/* While the thread waits for its stream, another stream goes on. */
static void check_running_ahead(void (*round)(void *), size_t size) {
    struct scene s = open_scene();
    struct worker runner;
    s.size = size;
    shut_gate(s.gate, s.busy.stream);
    start_until_blocked(&runner, round, &s, 3 * most_bytes_held(&s) / (2 * size));
    CHECK_RETURNS(reel_fill(s.f.stream, s.busy_word, reel_u32(7)));
    CHECK_EQUAL(MUST_RETURN(read_word(s.f, s.busy_word, 0)), 7);
    open_gate(s.gate);
    join_worker(&runner);
    check_the_peak_and_close(&s);
}

TEST(released_memory_is_bounded_for_a_thread_that_runs_ahead_of_its_stream) {
    check_running_ahead(run_ahead, BLOCK_BYTES);
}

TEST(released_memory_is_bounded_for_a_thread_that_runs_ahead_in_steps) {
    check_running_ahead(run_ahead_in_steps, BLOCK_BYTES);
}

TEST(released_memory_is_bounded_for_a_thread_that_runs_ahead_in_graphs) {
    check_running_ahead(run_ahead_in_graphs, BLOCK_BYTES);
}

TEST(released_memory_is_one_buffer_if_that_is_larger_than_the_bound) {
    check_running_ahead(run_ahead, LARGE_BYTES);
}

TEST(released_memory_is_bounded_within_one_long_step) {
    struct scene s = open_scene();
    s.size = BLOCK_BYTES;
    CHECK_OK(reel_step_begin(s.busy.stream));
    for (size_t bytes = 0; 2 * bytes < 3 * most_bytes_held(&s); bytes += s.size) MUST_RETURN(run_ahead(&s));
    CHECK_OK(reel_step_end(s.busy.stream));
    check_the_peak_and_close(&s);
}

TEST(a_release_does_not_wait_even_beyond_the_bound) {
    struct scene s = open_scene();
    reel_buffer buffers[(BOUND_BYTES + 2 * SLACK_BYTES) / BLOCK_BYTES];
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffers[i] = fixture_buffer(s.f, NULL, BLOCK_BYTES);
    shut_gate(s.gate, s.busy.stream);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        CHECK_OK(reel_fill(s.busy.stream, word_of(buffers[i], 0), reel_u32(1)));
    for (size_t i = 0; i < COUNT_OF(buffers); i++) CHECK_RETURNS(reel_release(buffers[i].id));
    CHECK_RETURNS(reel_fill(s.f.stream, s.busy_word, reel_u32(7)));
    CHECK_EQUAL(MUST_RETURN(read_word(s.f, s.busy_word, 0)), 7);
    open_gate(s.gate);
    CHECK_EQUAL(settled_info(s.f).memory_used, s.used_at_start);
    fixture_close(s.f);
}
