/* Buffers, slices, and how long objects live. */
#include "conformance/rounds.h"

TEST(a_new_buffer_is_zeroed_even_in_used_memory) {
    static const size_t sizes[] = {1, 1000, 3 << 20};
    struct fixture f = fixture_open();
    void *zeros = allocate(3 << 20);
    for (size_t i = 0; i < 4 * COUNT_OF(sizes); i++) {
        reel_buffer buffer;
        CHECK_OK(reel_buffer_create(f.device, sizes[i / 4], i & 2 ? REEL_BUFFER_HOST : 0, &buffer));
        CHECK(buffer.offset == 0 && buffer.size == sizes[i / 4] && (uintptr_t)address_of(buffer) % 256 == 0);
        CHECK(holds(f, buffer, zeros));
        CHECK_OK(reel_fill(f.stream, buffer, reel_bytes("x", 1)));
        CHECK_OK(reel_release(buffer.id));
        CHECK_OK(reel_device_sync(f.device));
    }
    free(zeros);
    fixture_close(f);
}

TEST(the_host_and_kernels_share_a_host_buffer) {
    struct fixture f = fixture_open();
    reel_buffer buffer = host_buffer(f, 4000);
    uint32_t *words = address_of(buffer);
    for (uint32_t i = 0; i < 1000; i++) words[i] = i;
    CHECK_OK(launch_affine(beside(f).stream, basic_kernel(f, "affine"), buffer, buffer, 3, 1));
    CHECK_OK(reel_buffer_sync(buffer));
    for (uint32_t i = 0; i < 1000; i++) CHECK_EQUAL(words[i], 3 * i + 1);
    fixture_close(f);
}

TEST(a_slice_of_a_slice_adds_up_the_offsets) {
    struct fixture f = fixture_open();
    reel_buffer buffer = fixture_buffer(f, "abcdefghijklmnop", 16), inner = reel_slice(reel_slice(buffer, 3, 10), 2, 4);
    CHECK(inner.id == buffer.id && inner.offset == 5 && inner.size == 4);
    CHECK((uintptr_t)address_of(inner) == (uintptr_t)address_of(buffer) + 5);
    CHECK(holds(f, inner, "fghi"));
    CHECK_OK(reel_buffer_sync(reel_slice(buffer, 16, 0)));
    fixture_close(f);
}

TEST(a_slice_past_its_buffer) {
    struct fixture f = fixture_open();
    reel_buffer buffer = fixture_buffer(f, NULL, 64);
    CHECK_OK(reel_set_label(buffer.id, "table"));
    const reel_buffer slices[] = {
        reel_slice(buffer, 61, 4),       reel_slice(buffer, 65, 0),
        reel_slice(buffer, SIZE_MAX, 4), reel_slice(reel_slice(buffer, 0, 8), 8, 4),
        reel_slice(buffer, 4, SIZE_MAX), reel_slice(reel_slice(buffer, 0, 128), 0, 4),
    };
    for (size_t i = 0; i < COUNT_OF(slices); i++)
        CHECK_FAILS(reel_copy(f.stream, word_of(buffer, 0), slices[i]), REEL_INVALID, "from is a slice",
                    "\"table\", which has 64");
    fixture_close(f);
}

TEST(retains_and_releases_are_counted) {
    struct fixture f = fixture_open();
    reel_buffer buffer = fixture_buffer(f, NULL, 1000);
    CHECK_OK(reel_retain(buffer.id));
    CHECK_OK(reel_release(buffer.id));
    reel_device_info info = settled_info(f);
    CHECK(info.live_objects == 2 && info.memory_used == 1000);
    CHECK_OK(reel_release(buffer.id));
    CHECK_FAILS(reel_release(buffer.id), REEL_STALE, "released");
    info = settled_info(f);
    CHECK(info.live_objects == 1 && info.memory_used == 0 && info.memory_peak == 1000);
    CHECK_FAILS(reel_release(f.device.id), REEL_INVALID, "reel_device_close");
    fixture_close(f);
}

/* Leaves 3 * bits + 1 in `result`, by way of objects that it releases at once. */
struct borrower {
    reel_module module;
    reel_kernel affine;
    reel_rng rng;
    reel_buffer bits, result;
};

static struct borrower create_borrower(struct fixture f, reel_buffer result) {
    struct borrower made = {.module = basic_module(f), .bits = fixture_buffer(f, NULL, result.size), .result = result};
    made.affine = fixture_kernel(made.module, "affine");
    CHECK_OK(reel_rng_create(f.device, 5, &made.rng));
    return made;
}

static void queue_borrower(struct fixture f, struct borrower borrower) {
    CHECK_OK(reel_rng_seek(f.stream, borrower.rng, 5, 0));
    CHECK_OK(reel_rng_bits(f.stream, borrower.rng, borrower.bits));
    CHECK_OK(launch_affine(f.stream, borrower.affine, borrower.result, borrower.bits, 3, 1));
}

static void release_borrower(struct borrower borrower) {
    CHECK_OK(reel_release(borrower.module.id));
    CHECK_OK(reel_release(borrower.rng.id));
    CHECK_OK(reel_release(borrower.bits.id));
}

TEST(released_while_queued_work_uses_it) {
    struct fixture f = fixture_open();
    reel_buffer result = fixture_buffer(f, NULL, 4096);
    struct borrower borrower = create_borrower(f, result);
    queue_borrower(f, borrower);
    void *wanted = downloaded(f, result);
    CHECK_OK(reel_fill(f.stream, result, reel_u32(0)));
    uint32_t *barrier = lower_barrier(f);
    reel_device_info before = fixture_info(f);
    queue_borrower(f, borrower);
    release_borrower(borrower);
    CHECK_OK(reel_release(new_event(f, 0).id)); /* a chance to free too early */
    CHECK_EQUAL(fixture_info(f).memory_used, before.memory_used);
    lift_barrier(barrier);
    CHECK(holds(f, result, wanted));
    CHECK_EQUAL(settled_info(f).memory_used, before.memory_used - result.size);
    CHECK_EQUAL(fixture_info(f).live_objects, before.live_objects - 3);
    free(wanted);
    fixture_close(f);
}

TEST(released_while_a_graph_uses_it) {
    struct fixture f = fixture_open();
    reel_buffer result = fixture_buffer(f, NULL, 4096);
    reel_device_info before = settled_info(f);
    struct borrower borrower = create_borrower(f, result);
    queue_borrower(f, borrower);
    void *wanted = downloaded(f, result);
    begin_ops(f, REPLAYED);
    queue_borrower(f, borrower);
    release_borrower(borrower);
    reel_graph graph = end_capture(f);
    CHECK(settled_info(f).memory_used >= before.memory_used + result.size);
    CHECK_OK(reel_fill(f.stream, result, reel_u32(0)));
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_OK(reel_release(graph.id));
    CHECK(holds(f, result, wanted));
    CHECK_EQUAL(settled_info(f).memory_used, before.memory_used);
    CHECK_EQUAL(fixture_info(f).live_objects, before.live_objects);
    free(wanted);
    fixture_close(f);
}

TEST(empty_buffers_grids_copies_and_fills) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = fixture_buffer(f, &(uint32_t){7}, 4);
    const reel_buffer empties[] = {fixture_buffer(f, NULL, 0), host_buffer(f, 0), reel_slice(word, 4, 0)};
    IN_BOTH_MANNERS(manner) {
        begin_ops(f, manner);
        for (const reel_buffer *empty = empties; empty < empties + COUNT_OF(empties); empty++) {
            CHECK_OK(reel_copy(f.stream, *empty, empties[0]));
            CHECK_OK(reel_fill(f.stream, *empty, reel_f64(1)));
            CHECK_OK(reel_upload(f.stream, *empty, NULL, 0));
            CHECK_OK(launch_affine(f.stream, affine, *empty, *empty, 0, 0));
            CHECK_OK(REEL_LAUNCH(f.stream, affine, ONE_THREAD, reel_out(*empty), reel_in(*empty), reel_u32(0),
                                 reel_u32(0), reel_u32(0)));
        }
        CHECK_OK(REEL_LAUNCH(f.stream, affine, reel_cover(0, 32), reel_out(word), reel_in(word), reel_u32(0),
                             reel_u32(0), reel_u32(1)));
        end_ops(f, manner);
    }
    CHECK_OK(reel_download(f.stream, NULL, empties[0], 0));
    CHECK_OK(reel_buffer_sync(empties[0]));
    CHECK_EQUAL(read_word(f, word, 0), 7);
    fixture_close(f);
}

/* Each buffer is let go only when its graph is destroyed. */
static void release_a_graph_and_its_buffers(struct fixture f, int count) {
    begin_ops(f, REPLAYED);
    for (int i = 0; i < count; i++) {
        reel_buffer buffer = fixture_buffer(f, NULL, 4096);
        CHECK_OK(reel_fill(f.stream, buffer, reel_u32(1)));
        CHECK_OK(reel_release(buffer.id));
    }
    CHECK_OK(reel_release(end_capture(f).id));
}

/* Whatever is retired waits for the raw work that a shared stream may have by then. */
TEST(a_sync_frees_what_released_objects_held_also_beside_a_shared_stream) {
    struct fixture f = fixture_open();
    CHECK_OK(reel_stream_create(f.device, &(reel_stream_options){.shared = true}, &(reel_stream){0}));
    reel_device_info before = settled_info(f);
    for (int count = 0; count < 4; count++) {
        release_a_graph_and_its_buffers(f, count);
        reel_device_info after = settled_info(f);
        CHECK_EQUAL(after.live_objects, before.live_objects);
        CHECK_EQUAL(after.memory_used, before.memory_used);
    }
    fixture_close(f);
}

TEST(an_allocation_that_fails_has_first_freed_what_released_objects_held) {
    struct fixture f = fixture_open();
    CHECK_OK(reel_stream_create(f.device, &(reel_stream_options){.shared = true}, &f.stream));
    reel_device_info before = settled_info(f);
    hold_up(f.stream);
    release_a_graph_and_its_buffers(beside(f), 2);
    CHECK_STATUS(reel_buffer_create(f.device, (size_t)1 << 60, 0, &(reel_buffer){0}), REEL_OUT_OF_MEMORY);
    CHECK_EQUAL(fixture_info(f).memory_used, before.memory_used);
    fixture_close(f);
}

static void count_release(void *count) {
    ++*(int *)count;
}

TEST(on_release_runs_once_when_no_handle_graph_or_queued_op_uses_the_memory) {
    struct fixture f = fixture_open();
    reel_buffer owner = fixture_buffer(f, NULL, 4), wrapper;
    int releases = 0;
    CHECK_OK(reel_buffer_wrap(f.device, address_of(owner), 4, count_release, &releases, &wrapper));
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(f.stream, wrapper, reel_u32(9)));
    reel_graph graph = end_capture(f);
    CHECK_OK(reel_release(wrapper.id));
    CHECK_OK(reel_device_sync(f.device));
    CHECK_OK(reel_graph_upload(f.stream, graph));
    uint32_t *barrier = lower_barrier(f);
    CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_OK(reel_release(graph.id));
    new_event(f, 0); /* a call that frees what it can */
    CHECK_EQUAL(releases, 0);
    lift_barrier(barrier);
    CHECK_OK(reel_device_sync(f.device));
    CHECK_EQUAL(releases, 1);
    CHECK_EQUAL(read_word(f, owner, 0), 9);
    fixture_close(f);
    CHECK_EQUAL(releases, 1);
}
