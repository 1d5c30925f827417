/* Raw launches under REEL_PLAN_INFER. */
#include "memory.h"

/* Two chains that share only their input. */
static void open_raw(struct scenario *s) {
    *s = (struct scenario){.chains = {{"blend", A, INPUT, .count = HALF, .delay = SLOW, .passing = AS_RAW},
                                      {"blend", B, INPUT, .count = HALF, .passing = AS_RAW}},
                           .plan = REEL_PLAN_INFER};
    scenario_open(s);
}

static void check_branches_and_conflicts(struct scenario *s) {
    static const struct {
        enum slot to, from;
        uint32_t to_at, lanes;
    } seconds[] = {{B, INPUT, 0, 2}, {B, A, 0, 1}, {INPUT, B, 0, 1}, {A, INPUT, HALF, 2}, {A, INPUT, HALF - 1, 1}};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        s->chains[1].to = seconds[i].to;
        s->chains[1].from = seconds[i].from;
        s->chains[1].to_at = seconds[i].to_at;
        CHECK_LANES(s, seconds[i].lanes);
        forget_graph(s);
    }
}

TEST(raw_launches_on_buffers_are_ordered_by_what_they_touch) {
    struct scenario s;
    open_raw(&s);
    check_branches_and_conflicts(&s);
    scenario_close(&s);
}

TEST(raw_launches_on_the_drivers_memory_are_ordered_by_what_they_touch) {
    struct scenario s;
    open_raw(&s);
    use_device_memory(&s, A);
    use_device_memory(&s, B);
    use_device_memory(&s, INPUT);
    check_branches_and_conflicts(&s);
    scenario_close(&s);
}

TEST(a_named_grid_that_grows_may_make_launches_conflict) {
    static const enum passing passings[] = {AS_RAW, AS_AUTO};
    for (size_t i = 0; i < COUNT_OF(passings); i++) {
        struct scenario s = {
            .chains = {{"blend", A, INPUT, .count = HALF, .delay = SLOW, .blocks = 1, .passing = passings[i]},
                       {"blend", B, A, .count = 128, .from_at = 128, .passing = passings[i]}},
            .plan = REEL_PLAN_INFER};
        scenario_open(&s);
        CHECK_LANES(&s, 2);
        set_blocks(&s, 0, 2);
        CHECK_REBUILT(&s, 1);
        set_blocks(&s, 0, 3);
        CHECK_PATCHED(&s, 1);
        scenario_close(&s);
    }
}

TEST(raw_launches_are_barriers_without_the_flag) {
    struct scenario s;
    open_raw(&s);
    s.plan = 0;
    CHECK_LANES(&s, 1);
    scenario_close(&s);
}

TEST(a_raw_launch_with_a_loaded_pointer_stays_a_barrier) {
    struct scenario s;
    open_raw(&s);
    s.chains[0].kernel = "through_pointer";
    s.chains[0].extra = TABLE;
    s.chains[1].from = C;
    make_pointer(&s, TABLE, C);
    CHECK_LANES(&s, 1);
    scenario_close(&s);
}

TEST(a_raw_launch_that_may_signal_stays_a_barrier) {
    static const char *const kernels[] = {"blend_volatile", "spin"};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        struct scenario s;
        open_raw(&s);
        s.chains[0].kernel = kernels[i];
        s.chains[0].extra = TABLE;
        s.initial[TABLE][0] = 1;
        CHECK_LANES(&s, 1);
        scenario_close(&s);
    }
}

TEST(a_raw_launch_on_pinned_memory_stays_a_barrier) {
    struct scenario s;
    open_raw(&s);
    s.memory[A] = host_buffer(s.f, s.memory[A].size);
    CHECK_LANES(&s, 1);
    scenario_close(&s);
}

TEST(a_raw_launch_on_managed_memory_stays_a_barrier) {
    struct scenario s;
    open_raw(&s);
    use_managed_memory(&s, A);
    CHECK_LANES(&s, 1);
    scenario_close(&s);
}

TEST(raw_launches_on_two_mappings_of_one_allocation_keep_their_order) {
    struct scenario s;
    open_raw(&s);
    use_two_mappings(&s, A, C);
    s.chains[1].from = C;
    CHECK_LANES(&s, 1);
    scenario_close(&s);
}

/* On a GPU that address is likely to be the first of the next allocation, too. */
TEST(a_pointer_to_the_end_of_an_allocation_reaches_back_into_it) {
    struct scenario s;
    open_raw(&s);
    for (enum slot slot = A; s.f.is_gpu && slot <= D; slot++) use_device_memory(&s, slot);
    make_indexes(&s, TABLE, -1, -1);
    s.chains[0] =
        (struct chain){"scatter", A, INPUT, TABLE, HALF, .delay = SLOW, .passing = AS_RAW, .points_to_end = true};
    s.chains[1] = (struct chain){"blend", D, A, .count = HALF, .from_at = HALF, .passing = AS_RAW};
    CHECK_LANES(&s, 1);
    scenario_close(&s);
}

TEST(a_bind_may_move_a_declared_op_onto_the_memory_of_a_raw_launch) {
    static const enum passing passings[] = {AS_DECLARED, AS_AUTO};
    for (size_t i = 0; i < COUNT_OF(passings); i++) {
        struct scenario s;
        open_raw(&s);
        s.chains[1].from = C;
        s.chains[1].passing = passings[i];
        CHECK_LANES(&s, 2);
        bind_slot(&s, C, D);
        CHECK_PATCHED(&s, 2);
        bind_slot(&s, C, A);
        CHECK_REBUILT(&s, 1);
        scenario_close(&s);
    }
}
