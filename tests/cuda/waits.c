/* The waits that Reel asks of the driver, for the order between streams and for released memory. */
#include "rig.h"

enum { MANY_STREAMS = 16 };

static size_t waits_so_far(void) {
    return shim->calls_of("cuStreamWaitEvent") + shim->calls_of("cuEventSynchronize") +
           shim->calls_of("cuStreamSynchronize");
}

TEST_ALONE(a_launch_that_was_refused_a_wait_makes_it_the_next_time) {
    use_standin();
    struct fixture f = rig_open();
    reel_buffer from = fixture_buffer(f, NULL, 4), to = fixture_buffer(f, NULL, 4);
    reel_stream shared;
    void *native;
    CUgraph foreign;
    CHECK_OK(reel_stream_create(f.device, &(reel_stream_options){.shared = true}, &shared));
    CHECK_OK(reel_get_native(shared.id, &native));
    CHECK_OK(reel_device_make_current(f.device));
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_copy(f.stream, to, from));
    reel_graph graph = end_capture(f);
    CHECK_OK(reel_fill(shared, from, reel_u32(7)));

    CHECK_EQUAL(shim->real.StreamBeginCapture(native, CU_STREAM_CAPTURE_MODE_RELAXED), CUDA_SUCCESS);
    CHECK_STATUS(reel_graph_launch(f.stream, graph), REEL_CAPTURE_FAILED);
    CHECK_EQUAL(shim->real.StreamEndCapture(native, &foreign), CUDA_SUCCESS);
    CHECK_EQUAL(shim->real.GraphDestroy(foreign), CUDA_SUCCESS);

    size_t waits = waits_so_far();
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_THAT(waits_so_far() > waits, "the graph was launched without a wait for the fill that it reads");
    rig_close(f);
}

TEST_ALONE(an_allocation_gets_the_memory_of_a_released_buffer_that_many_streams_have_read) {
    use_standin();
    struct fixture f = rig_open();
    size_t size = (size_t)600 << 20; /* the stand-in has 1 GiB */
    reel_buffer first = fixture_buffer(f, NULL, size), second;
    for (int i = 0; i < MANY_STREAMS; i++)
        CHECK_OK(reel_copy(beside(f).stream, fixture_buffer(f, NULL, 4), word_of(first, 0)));
    CHECK_OK(reel_release(first.id));
    CHECK_OK(reel_buffer_create(f.device, size, 0, &second));
    rig_close(f);
}
