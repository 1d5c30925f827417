/* A test for each saved plan, and that the text form loses nothing that the planner reads. */
#include "saved.h"

#include "support/test.h"

#define SAVED(name, file)                                                                                              \
    TEST(name) {                                                                                                       \
        check_saved_plan(PLANS_FOLDER file);                                                                           \
    }
#include "saved.inc"

static void check_printed(const char *given, const char *wanted) {
    struct input *input = read_input("the text", given);
    struct text text = {0};
    char *printed;
    print_input(&text, &input->traits, input->recording.ops.items, input->recording.ops.count);
    CHECK_OK(rl_text_finish(&text, &printed));
    CHECK_THAT(!strcmp(printed, wanted), "it prints as:\n%s", printed);
    free(printed);
    free_input(input);
}

TEST(every_field_and_flag_is_printed_as_it_was_read) {
    static const char text[] =
        "traits lanes=1 early_start=1 multiprocessors=2 resident_threads=3 op_ns=4 wave_ns=5 lane_ns=6 roots_ns=7\n"
        "kernel a early_block_threads=64\n"
        "kernel ab declined: it reads a texture\n"
        "1 kernel a grid=2x1x3 block=32 cluster=2x1x1 cooperative barrier rw:1:8 rch:2:4\n"
        "2 switch r:1+4:4 {\n"
        "  3 case\n"
        "  4 case {\n"
        "    5 while r:1:4 {\n"
        "      6 kernel ab\n"
        "    }\n"
        "    7 copy size=5000000000\n"
        "  }\n"
        "}\n"
        "8 gemm m=2 n=3 k=4 batch=5 wa:3:4\n"
        "9 fft rank=2 size=8x16 batch=3 was:3:0\n"
        "10 host call w:0+1:1\n"
        "11 native\n";
    check_printed(text, text);
}

TEST(buffers_are_numbered_by_first_use_and_begin_at_their_lowest_address) {
    check_printed("traits lanes=1 resident_threads=1\n1 native r:9+64:4 w:5+8:4 w:9+16:4\n",
                  "traits lanes=1 resident_threads=1\n1 native r:1+48:4 w:2:4 w:1:4\n");
}
