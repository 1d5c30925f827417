/* REEL_LAUNCH_DEPENDENT, on kernels that Reel has no PTX for. */
#include "scenario.h"

static void check_layers(enum passing passing, uint32_t flags, size_t early_starts) {
    struct scenario s = {.chains = {{"layer", A, INPUT, TABLE, HALF, .delay = SLOW, .passing = passing},
                                    {"layer", B, A, TABLE, HALF, .passing = passing}},
                         .launch_flags = flags};
    if (!*CUBIN_PATH) test_skip("nvcc was not found when the tests were built");
    scenario_open(&s);
    if (!s.f.is_gpu || fixture_info(s.f).compute_capability != 90) {
        scenario_close(&s);
        test_skip("for GPUs of compute capability 9.0");
    }
    s.module = open_module(s.f, CUBIN_PATH, NULL);
    CHECK_LANES(&s, 1);
    CHECK_EQUAL(fixture_graph_info(s.graph).early_starts, early_starts);
    scenario_close(&s);
}

TEST(raw_launches_of_a_cubin_start_early_on_the_users_word) {
    check_layers(AS_RAW, 0, 0);
    check_layers(AS_RAW, REEL_LAUNCH_DEPENDENT, 7);
}

TEST(declared_launches_of_a_cubin_start_early_on_the_users_word) {
    if (!kernels_run) test_skip("the stand-in does not read a cubin's parameters");
    check_layers(AS_DECLARED, 0, 0);
    check_layers(AS_DECLARED, REEL_LAUNCH_DEPENDENT, 7);
    check_layers(AS_AUTO, REEL_LAUNCH_DEPENDENT, 7);
}
