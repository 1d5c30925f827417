/* Check mode reports an op that runs on another stream during a capture, if the two conflict. */
#include "checked.h"

static reel_buffer labelled(struct fixture f, const char *label) {
    reel_buffer buffer = fixture_buffer(f, NULL, 64);
    CHECK_OK(reel_set_label(buffer.id, label));
    return buffer;
}

#define CHECK_END_FAILS(f, ...)                                                                                        \
    CHECK_FAILS(reel_capture_end((f).stream, &(reel_graph){0}), REEL_CHECK_FAILED, "no replay", __VA_ARGS__)

TEST(a_write_on_another_stream_fails_the_capture_whichever_came_first) {
    struct fixture f = open_checked(), g = beside(f);
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer a = labelled(f, "a"), b = labelled(f, "b");
    CHECK_OK(reel_set_label(g.stream.id, "other"));
    for (int stray_is_first = 0; stray_is_first < 2; stray_is_first++) {
        begin_ops(f, REPLAYED);
        CHECK_OK(reel_fill(f.stream, b, reel_u32(0)));
        if (!stray_is_first) CHECK_OK(reel_copy(f.stream, b, a));
        CHECK_OK(launch_affine(g.stream, affine, word_of(a, 3), word_of(a, 3), 1, 1));
        if (stray_is_first) CHECK_OK(reel_copy(f.stream, b, a));
        CHECK_END_FAILS(f, "kernel \"affine\" ran on stream \"other\" and wrote buffer \"a\"", "op 2", "reads");
    }
    CHECK_EQUAL(read_word(f, a, 3), 2);
    close_checked(f);
}

TEST(a_download_a_launch_and_a_step_on_another_stream_count_too) {
    struct fixture f = open_checked(), g = beside(f);
    reel_buffer a = labelled(f, "a");
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(f.stream, a, reel_u32(1)));
    reel_graph graph = end_capture(f);
    for (int way = 0; way < 3; way++) {
        begin_ops(f, REPLAYED);
        CHECK_OK(reel_fill(f.stream, a, reel_u32(2)));
        if (way == 0) CHECK_EQUAL(read_word(g, a, 0), 0);
        if (way == 1) CHECK_OK(reel_graph_launch(g.stream, graph));
        if (way == 2) {
            CHECK_OK(reel_step_begin(g.stream));
            CHECK_OK(reel_fill(g.stream, a, reel_u32(3)));
            CHECK_OK(reel_step_end(g.stream));
        }
        CHECK_END_FAILS(f, way ? "wrote buffer \"a\"" : "read buffer \"a\"");
    }
    close_checked(f);
}

static reel_status copy_word_raw(struct fixture f, reel_kernel affine, reel_buffer to, reel_buffer from) {
    void *addresses[] = {address_of(to), address_of(from)};
    uint32_t one = 1, zero = 0;
    return reel_launch_raw(f.stream, affine, ONE_THREAD, (void *[]){&addresses[0], &addresses[1], &one, &zero, &one});
}

TEST(a_raw_launch_on_either_side_counts_by_its_pointers) {
    struct fixture f = open_checked(), g = beside(f);
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer a = labelled(f, "a"), b = labelled(f, "b"), c = labelled(f, "c");
    for (int stray_is_raw = 0; stray_is_raw < 2; stray_is_raw++) {
        begin_ops(f, REPLAYED);
        CHECK_OK(reel_fill(stray_is_raw ? f.stream : g.stream, a, reel_u32(1)));
        CHECK_OK(copy_word_raw(stray_is_raw ? g : f, affine, b, word_of(a, 2)));
        CHECK_END_FAILS(f, "kernel \"affine\"", "buffer \"a\"");
    }
    begin_ops(f, REPLAYED);
    CHECK_OK(copy_word_raw(f, affine, b, a));
    CHECK_OK(copy_word_raw(g, affine, c, a));
    end_ops(f, REPLAYED);
    CHECK_EQUAL(read_word(f, b, 0) + read_word(f, c, 0), 2);
    close_checked(f);
}

TEST(other_streams_may_share_reads_and_use_other_bytes_during_a_capture) {
    struct fixture f = open_checked(), g = beside(f);
    reel_buffer a = labelled(f, "a"), b = labelled(f, "b");
    CHECK_OK(reel_fill(g.stream, a, reel_u32(7)));
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_copy(f.stream, word_of(b, 0), word_of(a, 0)));
    CHECK_OK(reel_copy(g.stream, word_of(b, 1), word_of(a, 0)));
    end_ops(f, REPLAYED);
    CHECK_EQUAL(read_word(f, b, 0) + read_word(f, b, 1), 14);
    close_checked(f);
}

TEST(a_new_buffer_at_the_address_of_a_strays_is_another_buffer) {
    struct fixture f = open_checked(), g = beside(f);
    void *address = address_of(labelled(f, "memory"));
    reel_buffer old, fresh;
    CHECK_OK(reel_buffer_wrap(f.device, address, 64, NULL, NULL, &old));
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(g.stream, old, reel_u32(1)));
    CHECK_OK(reel_release(old.id));
    CHECK_OK(reel_buffer_wrap(f.device, address, 64, NULL, NULL, &fresh));
    CHECK_OK(reel_fill(f.stream, fresh, reel_u32(2)));
    end_ops(f, REPLAYED);
    CHECK_EQUAL(read_word(f, fresh, 0), 2);
    close_checked(f);
}

TEST(outside_check_mode_a_stray_only_runs_once) {
    struct fixture f = fixture_open(), g = beside(f);
    reel_buffer a = labelled(f, "a"), b = labelled(f, "b");
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(g.stream, a, reel_u32(5)));
    CHECK_OK(reel_copy(f.stream, b, a));
    end_ops(f, REPLAYED);
    CHECK_EQUAL(read_word(f, b, 0), 5);
    fixture_close(f);
}
