/* Check mode catches a false declaration wherever the op runs, and lets true ones pass. */
#include "checked.h"

TEST(a_changed_input_is_caught_eagerly_in_a_step_and_in_a_replay) {
    struct fixture f = open_checked();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer input = labelled_buffer(f, "input", 64), from = fixture_buffer(f, NULL, 64);
    reel_arg lie = reel_in(reel_slice(input, 16, 8));
    CHECK_FAILS(store(f, affine, lie, from, 0x100, 2), REEL_CHECK_FAILED, "kernel \"affine\" changed argument 1",
                "first at byte 17 of buffer \"input\" (byte 1 of the slice)");

    CHECK_OK(reel_step_begin(f.stream));
    (void)store(f, affine, lie, from, 0x200, 2);
    CHECK_FAILS(reel_step_end(f.stream), REEL_CHECK_FAILED, "kernel \"affine\"", "byte 17");

    begin_ops(f, REPLAYED);
    CHECK_OK(reel_fill(f.stream, from, reel_u32(1)));
    CHECK_OK(store(f, affine, lie, from, 0x10200, 2));
    CHECK_OK(reel_fill(f.stream, from, reel_u32(2)));
    reel_graph graph = end_capture(f);
    CHECK_OK(reel_set_label(graph.id, "liar"));
    CHECK_FAILS(reel_graph_launch(f.stream, graph), REEL_CHECK_FAILED, "op 2 of graph \"liar\": kernel \"affine\"",
                "byte 18");
    CHECK_EQUAL(read_word(f, from, 0), 1);
    close_checked(f);
}

TEST(a_write_outside_the_declared_slices_is_caught) {
    enum { FAR = 5 << 20 }; /* check mode compares in parts */
    struct fixture f = open_checked();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer output = labelled_buffer(f, "output", FAR + 64), from = fixture_buffer(f, NULL, 64);
    CHECK_OK(store(f, affine, reel_out(reel_slice(output, 8, 16)), from, 1, 4));
    CHECK_FAILS(store(f, affine, reel_out(reel_slice(output, 8, 16)), from, 1, 5), REEL_CHECK_FAILED,
                "kernel \"affine\" wrote outside", "byte 24 of buffer \"output\"",
                "argument 1 declares 16 bytes at offset 8");

    char *far = (char *)address_of(output) + FAR;
    CHECK_FAILS(REEL_LAUNCH(f.stream, affine, ONE_THREAD, reel_bytes(&far, sizeof far), reel_in(from), reel_u32(0),
                            reel_u32(1), reel_u32(1), reel_also(reel_out(word_of(output, 0)))),
                REEL_CHECK_FAILED, numeral("byte ", FAR).text, "argument 6");
    close_checked(f);
}

/* An allocator may lay buffers of this size end to end, and the end of a declared buffer is a fair value. */
TEST(the_address_of_an_undeclared_buffer_is_caught_before_the_kernel_runs) {
    struct fixture f = open_checked();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer from = fixture_buffer(f, NULL, 4096), hidden = labelled_buffer(f, "hidden", 4096);
    for (size_t offset = 0; offset <= 8; offset += 8) {
        char *address = (char *)address_of(hidden) + offset;
        CHECK_FAILS(store(f, affine, reel_bytes(&address, sizeof address), from, 1, 1), REEL_CHECK_FAILED,
                    "argument 1 of kernel \"affine\"", numeral("the address of byte ", offset).text,
                    "buffer \"hidden\"");
        CHECK_EQUAL(read_word(f, hidden, offset / 4), 0);
    }
    close_checked(f);
}

TEST(an_address_inside_a_struct_is_caught_unless_it_is_declared) {
    static const char source[] = "struct view { int value; int *to; };\n"
                                 "extern \"C\" __global__ void store(int unused, view v) { *v.to = v.value; }\n";
    struct fixture f = open_checked();
    reel_kernel kernel = fixture_kernel(fixture_module(f, source), "store");
    reel_buffer hidden = labelled_buffer(f, "hidden", 4), other = fixture_buffer(f, NULL, 4);
    struct {
        int64_t value;
        void *to;
    } view = {7, address_of(hidden)};
    CHECK_FAILS(REEL_LAUNCH(f.stream, kernel, ONE_THREAD, reel_also(reel_in(other)), reel_i32(0),
                            reel_bytes(&view, sizeof view)),
                REEL_CHECK_FAILED, "argument 3 of kernel \"store\" holds, at its byte 8", "buffer \"hidden\"");
    CHECK_OK(REEL_LAUNCH(f.stream, kernel, ONE_THREAD, reel_also(reel_out(hidden)), reel_i32(0),
                         reel_bytes(&view, sizeof view)));
    CHECK_EQUAL(read_word(f, hidden, 0), 7);
    close_checked(f);
}

static void increment(void *word) {
    ++*(uint32_t *)word;
}

TEST(a_host_call_is_held_to_its_accesses) {
    struct fixture f = open_checked();
    reel_buffer word = host_buffer(f, 4);
    CHECK_OK(reel_call(f.stream, increment, address_of(word), (reel_arg[]){reel_inout(word)}, 1));
    CHECK_FAILS(reel_call(f.stream, increment, address_of(word), (reel_arg[]){reel_in(word)}, 1), REEL_CHECK_FAILED,
                "reel_call changed argument 1");
    close_checked(f);
}

TEST(true_declarations_pass_and_give_the_usual_results) {
    struct fixture f = open_checked();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer words = fixture_buffer(f, (uint32_t[]){3, 0, 0}, 12), left = word_of(words, 0), sum = word_of(words, 1);
    void *last = address_of(word_of(words, 2));
    begin_ops(f, REPLAYED);
    CHECK_OK(launch_affine(f.stream, affine, left, left, 1, UINT32_MAX));
    CHECK_OK(launch_affine(f.stream, affine, sum, sum, 10, 1));
    reel_graph body = end_capture(f);
    begin_ops(f, REPLAYED);
    CHECK_OK(reel_span_begin(f.stream, "span"));
    CHECK_OK(reel_while(f.stream, left, body, 100));
    CHECK_OK(reel_span_end(f.stream));
    CHECK_OK(reel_launch_raw(f.stream, affine, ONE_THREAD,
                             (void *[]){&last, &last, &(uint32_t){1}, &(uint32_t){4}, &(uint32_t){1}}));
    reel_graph graph = end_capture(f);
    char *profile;
    launch_often(f, graph, 1);
    CHECK_OK(reel_graph_profile(f.stream, graph, &profile));
    CHECK(holds(f, words, (uint32_t[]){0, 111, 8}));
    CHECK_SAMPLES(f, "span", 2, 0);
    free(profile);
    close_checked(f);
}

TEST(a_failure_inside_a_graphs_span_drops_that_span_alone) {
    struct fixture f = open_checked();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer word = fixture_buffer(f, NULL, 4);
    begin_ops(f, REPLAYED);
    queue_span(f, "before");
    CHECK_OK(reel_span_begin(f.stream, "broken"));
    CHECK_OK(store(f, affine, reel_in(word), word, 1, 1));
    CHECK_OK(reel_span_end(f.stream));
    reel_graph graph = end_capture(f);
    CHECK_OK(reel_span_begin(f.stream, "around"));
    CHECK_STATUS(reel_graph_launch(f.stream, graph), REEL_CHECK_FAILED);
    CHECK_OK(reel_span_end(f.stream));
    CHECK_OK(reel_stream_sync(f.stream));
    CHECK_SAMPLES(f, "before", 1, 0);
    CHECK_SAMPLES(f, "broken", 0, 1);
    CHECK_SAMPLES(f, "around", 1, 0);
    close_checked(f);
}

TEST_ALONE(check_mode_names_the_op_that_faulted) {
    struct fixture f = open_checked();
    reel_kernel fault_if = basic_kernel(f, "fault_if");
    reel_buffer flag = fixture_buffer(f, NULL, 4);
    begin_ops(f, REPLAYED);
    for (uint32_t value = 0; value < 3; value++) {
        CHECK_OK(reel_fill(f.stream, flag, reel_u32(value)));
        CHECK_OK(REEL_LAUNCH(f.stream, fault_if, ONE_THREAD, reel_in(flag)));
    }
    reel_graph graph = end_capture(f);
    CHECK_FAILS(reel_graph_launch(f.stream, graph), REEL_DEVICE_LOST, "op 4 of", "kernel \"fault_if\" failed");
    CHECK_FAILS(reel_stream_sync(f.stream), REEL_DEVICE_LOST, "op 4 of");
    close_checked(f);
}

TEST(a_graph_that_fails_in_a_step_has_its_own_number_there) {
    struct fixture f = open_checked();
    reel_kernel affine = basic_kernel(f, "affine");
    reel_buffer input = fixture_buffer(f, NULL, 64), from = fixture_buffer(f, NULL, 64);
    begin_ops(f, REPLAYED);
    CHECK_OK(store(f, affine, reel_in(input), from, 0x100, 2));
    reel_graph liar = end_capture(f);
    CHECK_OK(reel_step_begin(f.stream));
    CHECK_OK(reel_fill(f.stream, from, reel_u32(1)));
    (void)reel_graph_launch(f.stream, liar);
    CHECK_FAILS(reel_step_end(f.stream), REEL_CHECK_FAILED, "op 2 (reel_graph_launch)");
    fixture_close(f);
}
