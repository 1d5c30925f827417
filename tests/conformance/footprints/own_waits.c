/* Kernels with a griddepcontrol.wait of their own. */
#include "scenario.h"

/* Long enough for the next kernel to begin, also on a GPU that other processes use. */
enum { VERY_SLOW = 20000 };

static void open_layers(struct scenario *s, enum passing passing, bool in_steps) {
    *s = (struct scenario){.chains = {{"layer", A, INPUT, TABLE, HALF, .delay = VERY_SLOW},
                                      {"layer", B, A, OTHER_TABLE, HALF, .delay = VERY_SLOW},
                                      {"layer", C, B, TABLE, HALF}},
                           .plan = passing == AS_RAW ? REEL_PLAN_INFER : 0,
                           .in_steps = in_steps};
    for (size_t i = 0; i < MAX_CHAINS; i++) {
        s->chains[i].passing = passing;
        s->chains[i].is_single = true;
    }
    scenario_open_for_early_starts(s);
}

static void check_early_starts(struct scenario *s, size_t wanted) {
    CHECK_LANES(s, 1);
    if (!s->in_steps) CHECK_EQUAL(fixture_graph_info(s->graph).early_starts, wanted);
}

TEST(layers_that_read_only_weights_before_their_wait_keep_it) {
    for (enum passing passing = AS_AUTO; passing <= AS_RAW; passing++) {
        struct scenario s;
        open_layers(&s, passing, false);
        check_early_starts(&s, 2);
        check_kept_wait(&s, 1, true);
        check_kept_wait(&s, 2, true);
        scenario_close(&s);
    }
}

TEST(a_layer_that_reads_an_earlier_output_before_its_wait_gets_another_wait) {
    for (enum passing passing = AS_AUTO; passing <= AS_RAW; passing++)
        for (enum slot output = A; output <= B; output++) {
            struct scenario s;
            open_layers(&s, passing, false);
            s.chains[2].extra = output;
            check_early_starts(&s, 2);
            check_kept_wait(&s, 1, true);
            check_kept_wait(&s, 2, false);
            scenario_close(&s);
        }
}

TEST(a_raw_layer_gets_another_wait_without_the_flag_to_infer) {
    struct scenario s;
    open_layers(&s, AS_RAW, false);
    s.plan = 0;
    s.chains[1].extra = A;
    check_early_starts(&s, 2);
    check_kept_wait(&s, 1, false);
    scenario_close(&s);
}

/* The third layer has an edge from the second alone, all of whose threads return at once. */
TEST(a_layer_that_returns_before_its_wait_does_not_let_the_next_overtake) {
    struct scenario s;
    open_layers(&s, AS_DECLARED, false);
    s.chains[1].count = 0;
    s.chains[2].to = B;
    s.chains[2].from = A;
    check_early_starts(&s, 2);
    scenario_close(&s);
}

/* The layers conflict as before, so only the guard of the prologue can notice. */
TEST_OF_CHANGES(other_weights_are_a_patch_unless_an_earlier_layer_writes_them) {
    for (enum passing passing = AS_AUTO; passing <= AS_DECLARED; passing++) {
        struct scenario s;
        open_layers(&s, passing, in_steps);
        check_early_starts(&s, 2);
        bind_slot(&s, OTHER_TABLE, D);
        CHECK_PATCHED(&s, 1);
        check_kept_wait(&s, 1, true);
        bind_slot(&s, OTHER_TABLE, A);
        CHECK_REBUILT(&s, 1);
        check_kept_wait(&s, 1, false);
        scenario_close(&s);
    }
}

TEST_OF_CHANGES(an_offset_may_move_a_prologue_onto_an_earlier_output) {
    struct scenario s;
    open_layers(&s, AS_AUTO, in_steps);
    s.chains[1].extra = A;
    s.chains[1].to_at = HALF;
    s.chains[2].kernel = NULL;
    check_early_starts(&s, 1);
    check_kept_wait(&s, 1, true);
    set_value(&s, &s.chains[1].to_at, HALF - 1);
    CHECK_REBUILT(&s, 1);
    check_kept_wait(&s, 1, false);
    scenario_close(&s);
}
