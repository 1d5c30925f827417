/* reel_auto on whole buffers. The first chain is slow, so that the second overtakes it if their order is lost. */
#include "scenario.h"

static void check_lanes_of(struct chain first, struct chain second, size_t lanes) {
    struct scenario s = {.chains = {first, second}};
    s.chains[0].delay = SLOW;
    scenario_open(&s);
    CHECK_LANES(&s, lanes);
    scenario_close(&s);
}

TEST(chains_that_only_read_the_same_input_get_branches) {
    check_lanes_of((struct chain){"blend", A, INPUT, .count = HALF}, (struct chain){"blend", B, INPUT, .count = HALF},
                   2);
}

TEST(chains_that_conflict_keep_their_order) {
    struct chain first = {"blend", A, B, .count = HALF};
    check_lanes_of(first, (struct chain){"blend", C, A, .count = HALF}, 1);
    check_lanes_of(first, (struct chain){"blend", B, C, .count = HALF}, 1);
    check_lanes_of(first, (struct chain){"blend", A, C, .count = HALF}, 1);
}

TEST(parts_of_one_buffer_get_branches_unless_they_share_a_word) {
    struct chain first = {"blend", A, INPUT, .count = 100, .to_at = 50};
    check_lanes_of(first, (struct chain){"blend", A, INPUT, .count = 100, .to_at = 150}, 2);
    check_lanes_of(first, (struct chain){"blend", A, INPUT, .count = 100, .to_at = 149}, 1);
    check_lanes_of(first, (struct chain){"blend", B, A, .count = 50}, 2);
    check_lanes_of(first, (struct chain){"blend", B, A, .count = 51}, 1);
}

TEST(a_declaration_is_never_narrowed) {
    check_lanes_of((struct chain){"blend", A, INPUT, .count = HALF, .passing = AS_DECLARED},
                   (struct chain){"blend", A, INPUT, .count = HALF, .to_at = HALF}, 1);
}

/* ---- Changes ---- */

static void open_two_parts(struct scenario *s, bool in_steps) {
    *s = (struct scenario){
        .chains = {{"blend", A, INPUT, .count = 100, .delay = SLOW}, {"blend", B, A, .count = 100, .from_at = 200}},
        .in_steps = in_steps};
    scenario_open(s);
    CHECK_LANES(s, 2);
}

TEST_OF_CHANGES(a_new_length_is_a_patch_until_it_overlaps) {
    struct scenario s;
    open_two_parts(&s, in_steps);
    set_value(&s, &s.chains[0].count, 200);
    CHECK_PATCHED(&s, 2);
    set_value(&s, &s.chains[0].count, 201);
    CHECK_REBUILT(&s, 1);
    set_value(&s, &s.chains[0].count, HALF);
    CHECK_PATCHED(&s, 1);
    scenario_close(&s);
}

TEST_OF_CHANGES(a_new_offset_is_a_patch_until_it_overlaps) {
    struct scenario s;
    open_two_parts(&s, in_steps);
    set_value(&s, &s.chains[1].from_at, 100);
    CHECK_PATCHED(&s, 2);
    set_value(&s, &s.chains[1].from_at, 99);
    CHECK_REBUILT(&s, 1);
    scenario_close(&s);
}

TEST_OF_CHANGES(two_changes_that_overlap_only_together_are_noticed) {
    struct scenario s;
    open_two_parts(&s, in_steps);
    set_value(&s, &s.chains[0].to_at, 60);
    set_value(&s, &s.chains[1].from_at, 140);
    CHECK_REBUILT(&s, 1);
    scenario_close(&s);
}

TEST_OF_CHANGES(a_launch_that_touched_nothing_may_come_to_conflict) {
    struct scenario s = {.chains = {{"blend", A, INPUT, .count = HALF, .delay = SLOW}, {"blend", B, A, .count = 0}},
                         .in_steps = in_steps};
    scenario_open(&s);
    check_replays(&s);
    set_value(&s, &s.chains[1].count, HALF);
    CHECK_REBUILT(&s, 1);
    scenario_close(&s);
}

TEST_OF_CHANGES(another_buffer_is_a_patch_until_it_overlaps) {
    struct scenario s = {.chains = {{"blend", A, INPUT, .count = HALF, .delay = SLOW}, {"blend", B, C, .count = HALF}},
                         .in_steps = in_steps};
    scenario_open(&s);
    CHECK_LANES(&s, 2);
    bind_slot(&s, C, D);
    CHECK_PATCHED(&s, 2);
    bind_slot(&s, C, INPUT);
    CHECK_PATCHED(&s, 2);
    bind_slot(&s, C, A);
    CHECK_REBUILT(&s, 1);
    scenario_close(&s);
}

TEST_OF_CHANGES(buffers_that_become_one_conflict_only_where_they_are_touched) {
    struct scenario s = {
        .chains = {{"blend", A, INPUT, .count = HALF, .delay = SLOW}, {"blend", B, C, .count = HALF, .from_at = HALF}},
        .in_steps = in_steps};
    scenario_open(&s);
    CHECK_LANES(&s, 2);
    bind_slot(&s, C, A);
    CHECK_PATCHED(&s, 2);
    set_value(&s, &s.chains[1].from_at, HALF - 1);
    CHECK_REBUILT(&s, 1);
    scenario_close(&s);
}

/* ---- Addresses that the arguments do not give ---- */

TEST(a_loaded_index_may_lead_anywhere_in_its_own_buffer) {
    struct scenario s = {
        .chains = {{"scatter", A, INPUT, TABLE, HALF, .delay = SLOW}, {"gather", B, INPUT, TABLE, HALF}}};
    scenario_open(&s);
    make_indexes(&s, TABLE, WORDS - 1, -1);
    CHECK_LANES(&s, 2);
    forget_graph(&s);
    s.chains[1] = (struct chain){"blend", B, A, .count = 1, .from_at = WORDS - 1};
    CHECK_LANES(&s, 1);
    forget_graph(&s);
    s.chains[0] = (struct chain){"gather", A, B, TABLE, HALF, .delay = SLOW};
    s.chains[1] = (struct chain){"blend", B, INPUT, .count = 1, .to_at = WORDS - 1};
    CHECK_LANES(&s, 1);
    scenario_close(&s);
}

TEST(pointers_in_a_struct_reach_what_reel_also_names) {
    struct chain first = {"through_struct", A, B, .count = HALF, .passing = IN_STRUCT};
    check_lanes_of(first, (struct chain){"through_struct", C, D, .count = HALF, .passing = IN_STRUCT}, 2);
    check_lanes_of(first, (struct chain){"blend", C, A, .count = HALF}, 1);
    check_lanes_of(first, (struct chain){"blend", B, C, .count = HALF}, 1);
}

TEST(a_loaded_pointer_reaches_all_that_the_launch_names) {
    static const enum passing passings[] = {ONLY_ALSO, AS_AUTO};
    for (size_t i = 0; i < COUNT_OF(passings); i++) {
        struct scenario s = {
            .chains = {{"through_pointer", A, INPUT, TABLE, HALF, HALF, .delay = SLOW, .passing = passings[i]},
                       {"blend", B, C, .count = HALF, .from_at = HALF}}};
        scenario_open(&s);
        make_pointer(&s, TABLE, A);
        CHECK_LANES(&s, 2);
        forget_graph(&s);
        s.chains[1].from = A;
        CHECK_LANES(&s, 1);
        scenario_close(&s);
    }
}
