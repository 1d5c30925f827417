/* reel_auto in eager ops of two streams. */
#include "scenario.h"

/* Queues the first chain on a stream that is held up, and the second on another. */
static void check_second_stream(struct chain second, bool waits_on_gpu) {
    struct scenario s = {.chains = {{"blend", A, INPUT, .count = HALF}, second}};
    scenario_open(&s);
    struct fixture other = beside(s.f);
    reel_event end = new_event(s.f, 0);
    /* The first launches may load code, and so wait for the device. */
    queue_chain(&s, s.f.stream, 0);
    queue_chain(&s, other.stream, 1);
    CHECK_OK(reel_device_sync(s.f.device));

    bool waits = waits_on_gpu || !s.f.is_gpu;
    uint32_t *flag = lower_barrier(s.f);
    queue_chain(&s, s.f.stream, 0);
    queue_chain(&s, other.stream, 1);
    CHECK_OK(reel_stream_record(other.stream, end));
    bool is_done = reel_event_poll(end, waits ? 50000000 : 10000000000) == REEL_OK;
    lift_barrier(flag);
    CHECK_OK(reel_event_sync(end));
    CHECK_EQUAL(is_done, !waits);
    scenario_close(&s);
}

TEST(streams_that_only_read_one_buffer_wait_for_each_other_on_the_cpu_alone) {
    check_second_stream((struct chain){"blend", B, INPUT, .count = HALF}, false);
}

TEST(a_stream_waits_for_another_that_writes_what_it_reads_or_reads_what_it_writes) {
    check_second_stream((struct chain){"blend", B, A, .count = HALF}, true);
    check_second_stream((struct chain){"blend", INPUT, B, .count = HALF}, true);
}
