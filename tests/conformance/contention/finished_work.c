/* Work that has finished holds up nothing, whatever its stream is doing now. */
#include "conformance/contention/gate.h"

#define LARGE_BYTES (320 * MIB)

enum { MANY_STREAMS = 16 };

struct scene {
    struct fixture f, held;
    struct kernels kernels;
    struct gate gate;
};

static struct scene open_scene(void) {
    struct scene s = {.f = fixture_open()};
    s.held = beside(s.f);
    s.kernels = load_kernels(s.f);
    s.gate = new_gate(s.f, s.kernels);
    return s;
}

static void close_scene(struct scene s) {
    open_gate(s.gate);
    fixture_close(s.f);
}

static reel_graph filling_graph(struct fixture fixture, reel_buffer word) {
    begin_ops(fixture, REPLAYED);
    CHECK_OK(reel_fill(fixture.stream, word, reel_u32(7)));
    return end_capture(fixture);
}

/* Gives a word that a finished launch has filled, on a stream where another graph now waits behind the gate. */
static reel_buffer word_of_a_finished_graph(struct scene s) {
    reel_buffer word = fixture_buffer(s.f, NULL, 4);
    reel_graph first = filling_graph(s.held, word), second = filling_graph(s.held, fixture_buffer(s.f, NULL, 4));
    CHECK_OK(reel_graph_launch(s.held.stream, first));
    CHECK_OK(reel_stream_sync(s.held.stream));
    shut_gate(s.gate, s.held.stream);
    CHECK_OK(reel_graph_launch(s.held.stream, second));
    return word;
}

TEST(a_stream_that_reads_a_finished_graphs_buffer_does_not_wait_for_a_later_graph) {
    struct scene s = open_scene();
    reel_buffer word = word_of_a_finished_graph(s);
    CHECK_EQUAL(MUST_RETURN(read_word(s.f, word, 0)), 7);
    close_scene(s);
}

TEST(the_sync_of_a_finished_graphs_buffer_does_not_wait_for_a_later_graph) {
    struct scene s = open_scene();
    reel_buffer word = word_of_a_finished_graph(s);
    CHECK_RETURNS(reel_buffer_sync(word));
    close_scene(s);
}

TEST(a_released_buffer_whose_work_has_finished_does_not_wait_for_work_after_its_release) {
    struct scene s = open_scene();
    reel_buffer large = fixture_buffer(s.f, NULL, LARGE_BYTES), word = fixture_buffer(s.f, NULL, 4),
                seen = host_buffer(s.f, 4);
    const _Atomic uint32_t *has_finished = address_of(seen);
    CHECK_OK(reel_fill(s.held.stream, word_of(large, 0), reel_u32(1)));
    CHECK_OK(
        REEL_LAUNCH(s.held.stream, s.kernels.count_if_zero, ONE_THREAD, reel_inout(seen), reel_in(word), reel_u32(0)));
    while (!*has_finished) usleep(100);
    CHECK_OK(reel_release(large.id));
    shut_gate(s.gate, s.held.stream);
    fixture_buffer(s.f, NULL, 4);
    CHECK_RETURNS(reel_fill(s.held.stream, word, reel_u32(1)));
    close_scene(s);
}

TEST(new_scratch_does_not_wait_for_a_stream_that_uses_released_scratch) {
    struct scene s = open_scene();
    reel_buffer copy = fixture_buffer(s.f, NULL, 4), first = new_scratch(s.f.stream, 4);
    CHECK_OK(reel_fill(s.f.stream, first, reel_u32(1)));
    shut_gate(s.gate, s.held.stream);
    CHECK_OK(reel_copy(s.held.stream, copy, first));
    CHECK_OK(reel_release(first.id));
    reel_buffer second = new_scratch(s.f.stream, 4);
    CHECK_OK(reel_fill(s.f.stream, second, reel_u32(2)));
    CHECK_EQUAL(MUST_RETURN(read_word(s.f, second, 0)), 2);
    open_gate(s.gate);
    CHECK_EQUAL(read_word(s.f, copy, 0), 1);
    fixture_close(s.f);
}

TEST(a_device_sync_launches_every_open_step_before_it_waits) {
    for (int order = 0; order < 2; order++) {
        struct fixture f = fixture_open(), other = beside(f);
        struct kernels kernels = load_kernels(f);
        reel_stream waiting = order ? f.stream : other.stream, stepping = order ? other.stream : f.stream;
        reel_buffer flag = host_buffer(f, 4), zero = fixture_buffer(f, NULL, 4);
        shut_gate((struct gate){kernels.wait_until_open, address_of(flag)}, waiting);
        CHECK_OK(reel_step_begin(stepping));
        CHECK_OK(
            REEL_LAUNCH(stepping, kernels.count_if_zero, ONE_THREAD, reel_inout(flag), reel_in(zero), reel_u32(0)));
        CHECK_RETURNS(reel_device_sync(f.device));
        CHECK_OK(reel_step_end(stepping));
        fixture_close(f);
    }
}

TEST(a_device_sync_frees_a_buffer_that_many_shared_streams_have_read) {
    struct fixture f = fixture_open();
    reel_buffer read = fixture_buffer(f, NULL, MIB);
    for (int i = 0; i < MANY_STREAMS; i++) {
        reel_stream stream;
        CHECK_OK(reel_stream_create(f.device, &(reel_stream_options){.shared = true}, &stream));
        CHECK_OK(reel_copy(stream, fixture_buffer(f, NULL, 4), word_of(read, 0)));
    }
    CHECK_OK(reel_release(read.id));
    CHECK_OK(reel_device_sync(f.device));
    CHECK(fixture_info(f).memory_used < MIB);
    fixture_close(f);
}
