/* Streams and events. */
#include "conformance/basics.h"

#include <limits.h>
#include <unistd.h>

TEST(a_stream_of_any_priority_runs_its_ops_in_order) {
    static const int priorities[] = {0, 1, -1, INT_MAX, INT_MIN};
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = fixture_buffer(f, NULL, 4);
    uint32_t wanted = 0;
    for (size_t i = 0; i < COUNT_OF(priorities); i++) {
        reel_stream stream;
        CHECK_OK(reel_stream_create(f.device, &(reel_stream_options){.priority = priorities[i]}, &stream));
        for (uint32_t round = 0; round < 100; round++) {
            CHECK_OK(launch_affine(stream, affine, word, word, 3, round));
            wanted = wanted * 3 + round;
        }
        CHECK_OK(reel_release(stream.id));
    }
    CHECK_EQUAL(read_word(f, word, 0), wanted);
    fixture_close(f);
}

TEST(a_stream_that_is_held_up_does_not_hold_up_another) {
    struct fixture f = fixture_open(), other = beside(f);
    reel_buffer word = host_buffer(f, 4);
    reel_event held = new_event(f, 0);
    CHECK_OK(reel_fill(other.stream, word, reel_u32(1)));
    uint32_t *barrier = lower_barrier(f);
    CHECK_OK(reel_stream_record(f.stream, held));
    CHECK_OK(reel_fill(other.stream, word, reel_u32(5)));
    CHECK_OK(reel_stream_sync(other.stream));
    CHECK_EQUAL(*(uint32_t *)address_of(word), 5);
    CHECK_STATUS(reel_event_poll(held, 0), REEL_NOT_READY);
    CHECK_FAILS(reel_event_poll(held, 2000000), REEL_NOT_READY, "has not finished");
    lift_barrier(barrier);
    CHECK_OK(reel_event_poll(held, REEL_FOREVER - 1));
    CHECK_OK(reel_event_poll(held, 0));
    fixture_close(f);
}

TEST(a_stream_waits_for_an_event_as_it_was_recorded_at_the_call) {
    struct fixture f = fixture_open(), waiter = beside(f), idle = beside(f);
    reel_event event = new_event(f, 0), behind = new_event(f, 0);
    uint32_t *barrier = lower_barrier(f);
    CHECK_OK(reel_stream_record(f.stream, event));
    CHECK_OK(reel_stream_wait(waiter.stream, event));
    CHECK_OK(reel_stream_record(waiter.stream, behind));
    CHECK_OK(reel_stream_record(idle.stream, event));
    CHECK_OK(reel_event_sync(event));
    CHECK_OK(reel_release(event.id));
    CHECK_STATUS(reel_event_poll(behind, 2000000), REEL_NOT_READY);
    lift_barrier(barrier);
    CHECK_OK(reel_event_sync(behind));
    fixture_close(f);
}

TEST(streams_that_share_a_buffer_keep_the_order_of_the_calls) {
    struct fixture f = fixture_open(), reader = beside(f), writer = beside(f);
    reel_buffer shared = fixture_buffer(f, NULL, 4), seen = fixture_buffer(f, NULL, 4);
    reel_event last = new_event(f, 0);
    CHECK_OK(reel_fill(f.stream, shared, reel_u32(9)));
    CHECK_OK(reel_copy(f.stream, seen, shared));
    uint32_t *barrier = lower_barrier(f);
    CHECK_OK(reel_fill(f.stream, shared, reel_u32(1)));
    CHECK_OK(reel_copy(reader.stream, seen, shared));
    CHECK_OK(reel_fill(writer.stream, shared, reel_u32(2)));
    CHECK_OK(reel_stream_record(writer.stream, last));
    CHECK_STATUS(reel_event_poll(last, 2000000), REEL_NOT_READY);
    lift_barrier(barrier);
    CHECK_EQUAL(read_word(f, seen, 0), 1);
    CHECK_EQUAL(read_word(f, shared, 0), 2);
    fixture_close(f);
}

TEST(an_event_that_was_never_recorded_counts_as_passed) {
    struct fixture f = fixture_open();
    reel_event event = new_event(f, 0);
    CHECK_OK(reel_event_poll(event, 0));
    CHECK_OK(reel_event_sync(event));
    CHECK_OK(reel_stream_wait(f.stream, event));
    CHECK_OK(reel_stream_sync(f.stream));
    fixture_close(f);
}

static void nap_and_count(void *count) {
    usleep(2000);
    ++*(int *)count;
}

TEST(a_device_sync_and_a_close_finish_the_work_of_every_stream) {
    struct fixture f = fixture_open(), other = beside(f), released = beside(f);
    int counts[3] = {0};
    CHECK_OK(reel_call(f.stream, nap_and_count, &counts[0], NULL, 0));
    CHECK_OK(reel_call(other.stream, nap_and_count, &counts[1], NULL, 0));
    CHECK_OK(reel_call(released.stream, nap_and_count, &counts[2], NULL, 0));
    CHECK_OK(reel_release(released.stream.id));
    CHECK_OK(reel_device_sync(f.device));
    CHECK(counts[0] == 1 && counts[1] == 1 && counts[2] == 1);
    CHECK_OK(reel_call(f.stream, nap_and_count, &counts[0], NULL, 0));
    CHECK_OK(reel_call(other.stream, nap_and_count, &counts[1], NULL, 0));
    fixture_close(f);
    CHECK(counts[0] == 2 && counts[1] == 2);
}

TEST(timing_an_unrecorded_a_pending_and_an_untimed_event) {
    struct fixture f = fixture_open();
    reel_event start = new_event(f, REEL_EVENT_TIMED), end = new_event(f, REEL_EVENT_TIMED), plain = new_event(f, 0);
    double seconds = 1;
    CHECK_OK(reel_stream_record(f.stream, start));
    CHECK_OK(reel_stream_record(f.stream, plain));
    CHECK_OK(reel_stream_sync(f.stream));
    CHECK_FAILS(reel_event_elapsed(start, end, &seconds), REEL_INVALID, "the end", "never recorded");
    CHECK_FAILS(reel_event_elapsed(plain, start, &seconds), REEL_INVALID, "the start", "REEL_EVENT_TIMED");
    uint32_t *barrier = lower_barrier(f);
    CHECK_OK(reel_stream_record(f.stream, end));
    CHECK_FAILS(reel_event_elapsed(start, end, &seconds), REEL_NOT_READY, "the end", "pending");
    CHECK(seconds == 0);
    lift_barrier(barrier);
    CHECK_OK(reel_event_sync(end));
    CHECK_OK(reel_event_elapsed(start, end, &seconds));
    CHECK(seconds > 0);
    fixture_close(f);
}
