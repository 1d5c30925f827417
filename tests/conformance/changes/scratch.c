/* Scratch buffers: eager, in a capture and in a step. */
#include "conformance/rounds.h"

enum { MEGABYTE = 1 << 20 };

/* Passes the word through a line of temporaries, two alive at a time, each of which adds 1. Gives a digest of their
 * addresses. */
static uintptr_t pass_through(reel_stream stream, reel_kernel affine, reel_buffer word, size_t count, size_t size) {
    reel_buffer from = word;
    uintptr_t digest = 0;
    CHECK_OK(reel_retain(word.id));
    for (size_t i = 0; i < count; i++) {
        reel_buffer to = word_of(new_scratch(stream, size), size / 4 - 1);
        CHECK(address_of(to) != address_of(from));
        digest = digest * 31 + (uintptr_t)address_of(to);
        CHECK_OK(launch_affine(stream, affine, to, from, 1, 1));
        CHECK_OK(reel_release(from.id));
        from = to;
    }
    CHECK_OK(reel_copy(stream, word, from));
    CHECK_OK(reel_release(from.id));
    return digest;
}

TEST(scratch_of_any_size_is_an_ordinary_buffer) {
    static const size_t sizes[] = {0, 1, 256, 257, MEGABYTE + 1};
    struct fixture f = fixture_open();
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        reel_buffer scratch = new_scratch(f.stream, sizes[i]);
        unsigned char *bytes = random_bytes(sizes[i], i);
        CHECK(scratch.size == sizes[i] && (uintptr_t)address_of(scratch) % 256 == 0);
        CHECK_OK(reel_upload(f.stream, scratch, bytes, sizes[i]));
        CHECK(holds(f, scratch, bytes));
        CHECK_STATUS(reel_fill(f.stream, reel_slice(scratch, sizes[i], 1), reel_bytes("x", 1)), REEL_INVALID);
        CHECK_OK(reel_release(scratch.id));
        CHECK_STATUS(reel_buffer_sync(scratch), REEL_STALE);
        free(bytes);
    }
    reel_buffer none;
    CHECK_STATUS(reel_buffer_scratch(f.stream, SIZE_MAX, &none), REEL_OUT_OF_MEMORY);
    fixture_close(f);
}

TEST(eager_scratch_is_used_again_in_stream_order) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = new_word(f, 0);
    reel_device_info before = settled_info(f);
    hold_up(f.stream);
    pass_through(f.stream, affine, word, 500, MEGABYTE);
    CHECK_EQUAL(read_word(f, word, 0), 500);
    reel_device_info after = settled_info(f);
    CHECK(after.memory_peak <= before.memory_peak + 2 * MEGABYTE);
    CHECK(after.memory_used == before.memory_used && after.live_objects == before.live_objects);
    fixture_close(f);
}

TEST(scratch_that_another_stream_still_reads_is_not_overwritten) {
    struct fixture f = fixture_open(), reader = beside(f);
    reel_buffer seen = new_word(f, 0), first = new_scratch(f.stream, 4);
    CHECK_OK(reel_fill(f.stream, first, reel_u32(1)));
    hold_up(reader.stream);
    CHECK_OK(reel_copy(reader.stream, seen, first));
    CHECK_OK(reel_release(first.id));
    reel_buffer second = new_scratch(f.stream, 4);
    CHECK_OK(reel_fill(f.stream, second, reel_u32(2)));
    CHECK_EQUAL(read_word(f, seen, 0), 1);
    fixture_close(f);
}

TEST(a_capture_of_a_thousand_temporaries_of_a_megabyte_holds_at_most_sixteen) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = new_word(f, 0);
    size_t before = settled_info(f).memory_used;
    begin_ops(f, REPLAYED);
    pass_through(f.stream, affine, word, 1000, MEGABYTE);
    reel_graph graph = end_capture(f);
    size_t held = fixture_graph_info(graph).bytes_held;
    CHECK_THAT(held >= 2 * MEGABYTE && held <= 16000000, "the graph holds %zu bytes", held);
    CHECK_EQUAL(settled_info(f).memory_used, before + held);
    for (int i = 0; i < 2; i++) CHECK_OK(reel_graph_launch(f.stream, graph));
    CHECK_OK(reel_release(graph.id));
    CHECK_EQUAL(read_word(f, word, 0), 2000);
    CHECK_EQUAL(settled_info(f).memory_used, before);
    fixture_close(f);
}

TEST(scratch_that_a_graph_holds_is_not_given_out_again) {
    struct fixture f = fixture_open();
    reel_buffer earlier = new_scratch(f.stream, MEGABYTE);
    begin_ops(f, REPLAYED);
    reel_buffer own = new_scratch(f.stream, MEGABYTE);
    void *held[] = {address_of(earlier), address_of(own)};
    CHECK_OK(reel_copy(f.stream, own, earlier));
    CHECK_OK(reel_release(earlier.id));
    CHECK_OK(reel_release(own.id));
    end_capture(f);
    IN_BOTH_MANNERS(manner) {
        reel_buffer later[8];
        begin_ops(f, manner);
        for (size_t i = 0; i < 2 * COUNT_OF(later); i++) {
            if (i >= COUNT_OF(later)) CHECK_OK(reel_release(later[i % COUNT_OF(later)].id));
            void *address = address_of(later[i % COUNT_OF(later)] = new_scratch(f.stream, MEGABYTE));
            CHECK(address != held[0] && address != held[1]);
        }
        end_ops(f, manner);
    }
    fixture_close(f);
}

TEST(scratch_of_a_capture_that_another_graph_is_bound_to_is_not_used_again) {
    struct fixture f = fixture_open(), other = beside(f);
    reel_buffer recorded = new_word(f, 0), seen = new_word(f, 0);
    reel_graph reader = affine_graph(f, basic_kernel(f, "affine"), seen, recorded, 1, 0);
    begin_ops(f, REPLAYED);
    reel_buffer bound = new_scratch(f.stream, 4 * MEGABYTE);
    CHECK_OK(reel_fill(other.stream, bound, reel_u32(1)));
    CHECK_OK(reel_graph_bind(reader, recorded, bound));
    CHECK_OK(reel_release(bound.id));
    CHECK_OK(reel_fill(f.stream, new_scratch(f.stream, 4 * MEGABYTE), reel_u32(2)));
    end_ops(f, REPLAYED);
    CHECK_OK(reel_graph_launch(f.stream, reader));
    CHECK_EQUAL(read_word(f, seen, 0), 1);
    fixture_close(f);
}

TEST(scratch_has_the_same_addresses_in_each_round_of_a_step) {
    struct fixture f = fixture_open();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = new_word(f, 0);
    uintptr_t digests[8];
    for (size_t round = 0; round < COUNT_OF(digests); round++) {
        CHECK_OK(reel_step_begin(f.stream));
        digests[round] = pass_through(f.stream, affine, word, 5, 1000);
        digests[round] += 3 * pass_through(f.stream, affine, word, 2, MEGABYTE);
        CHECK_OK(reel_step_end(f.stream));
        CHECK(digests[round] == digests[0]);
        if (round > 3) CHECK_OK(reel_device_sync(f.device));
    }
    CHECK_EQUAL(read_word(f, word, 0), 7 * COUNT_OF(digests));
    struct tally tally = tally_now(f);
    CHECK(tally.builds == 1 && tally.patches == 0);
    fixture_close(f);
}
