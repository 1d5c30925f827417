/* Finding a module's kernels and variables, and what is known of them. */
#include "forms.h"

static void check_unique_names(struct fixture f, reel_module module, bool is_source) {
    static const struct {
        const char *name;
        uint32_t mark;
    } cases[] = {
        {"plain", 1},
        {"deep", 2},
        {"inner::deep", 2},
        {"outer::inner::deep", 2},
        {"left::twin", 3},
        {"left::plain", 4},
        {"right::twin", 5},
        {"_Z10overloadedPi", 7},
        {"instantiated", 8},
        {"_Z12instantiatedIsLi4EEvPj", 8},
        {"instantiated<short, 4>", 8},
        {"instantiated<int16_t,0x4>", 8},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) CHECK_EQUAL(mark_of(f, module, cases[i].name), cases[i].mark);
    CHECK(fixture_kernel(module, "deep").id == fixture_kernel(module, "inner::deep").id);
    if (!is_source) return;
    CHECK_EQUAL(mark_of(f, module, "listed<float>"), 40);
    CHECK_EQUAL(mark_of(f, module, "listed< double >"), 80);
}

TEST(a_kernel_is_found_by_any_name_that_only_it_fits) {
    check_each_form(check_unique_names);
}

static void check_bad_names(struct fixture f, reel_module module, bool is_source) {
    static const char *const misspelt[] = {"dep", "dee", "eep", "", "outer::deep", "listed<int>", "affine$reel_early"};
    reel_kernel kernel;
    CHECK_OK(reel_set_label(module.id, "zoo"));
    for (size_t i = 0; i < COUNT_OF(misspelt); i++)
        CHECK_FAILS(reel_module_get_kernel(module, misspelt[i], &kernel), REEL_NOT_FOUND,
                    "module \"zoo\" has no kernel", misspelt[i], "outer::inner::deep", "affine", "reverse");
    CHECK_FAILS(reel_module_get_kernel(module, "twin", &kernel), REEL_NOT_FOUND, "\"twin\" is ambiguous", "left::twin",
                "right::twin");
    CHECK_FAILS(reel_module_get_kernel(module, "overloaded", &kernel), REEL_NOT_FOUND, "fits 2", "_Z10overloadedPi",
                "_Z10overloadedPj");
    CHECK_FAILS(reel_module_get_kernel(module, "instantiated<short, 5>", &kernel), REEL_NOT_FOUND,
                "instantiated<short, 4> (_Z12instantiatedIsLi4EEvPj)");
    CHECK_FAILS(reel_module_get_kernel(module, "listed", &kernel), REEL_NOT_FOUND,
                is_source ? "ambiguous" : "has no kernel");
    CHECK(!strstr(reel_error(), "reel_early"));
    check_affine(f, module);
}

TEST(a_misspelt_or_ambiguous_name_lists_the_kernels) {
    check_each_form(check_bad_names);
}

static reel_kernel_info info_of(reel_module module, const char *name) {
    reel_kernel_info info;
    CHECK_OK(reel_kernel_get_info(fixture_kernel(module, name), &info));
    CHECK(info.best_block_threads > 0 && info.best_block_threads <= info.max_block_threads);
    return info;
}

static void check_info(struct fixture f, reel_module module, bool is_source) {
    reel_kernel_info bounded = info_of(module, "reverse"), unbounded = info_of(module, "affine");
    CHECK_EQUAL(bounded.parameters, 2);
    CHECK_EQUAL(bounded.max_block_threads, 256);
    CHECK_EQUAL(bounded.registers > 0, f.is_gpu);
    /* A cubin may count the kilobyte that the driver keeps for itself. */
    CHECK_THAT(bounded.static_shared_bytes == 1024 || (!is_source && bounded.static_shared_bytes == 2048),
               "static_shared_bytes is %u", bounded.static_shared_bytes);
    CHECK_EQUAL(unbounded.parameters, 5);
    CHECK_EQUAL(unbounded.max_block_threads, 1024);
    CHECK_EQUAL(unbounded.static_shared_bytes, 0);
    CHECK_EQUAL(info_of(module, "raise_tally").parameters, 0);
    CHECK_FAILS(REEL_LAUNCH(f.stream, fixture_kernel(module, "reverse"), reel_cover(1, 257), reel_null(), reel_u32(0)),
                REEL_INVALID, "\"reverse\"", "1 to 256 threads", "257");
}

TEST(info_describes_a_kernel) {
    check_each_form(check_info);
}

static reel_buffer variable(reel_module module, const char *name) {
    reel_buffer buffer;
    CHECK_OK(reel_module_get_variable(module, name, &buffer));
    return buffer;
}

static void check_variables(struct fixture f, reel_module module, bool is_source) {
    reel_buffer tally = variable(module, "tally"), weights = variable(module, "weights");
    reel_buffer depth = variable(module, "_ZN5state5depthE"), seen = fixture_buffer(f, NULL, 8);
    CHECK(tally.size == 4 && weights.size == 12 && depth.size == 8 && variable(module, "tally").id == tally.id);
    CHECK(!is_source || (variable(module, "state::depth").id == depth.id && variable(module, "depth").id == depth.id));
    CHECK(holds(f, weights, (uint32_t[]){100, 10, 1}));
    CHECK_EQUAL(mark_of(f, module, "read_variables"), 591);
    reel_kernel reader = fixture_kernel(module, "read_variables");
    IN_BOTH_MANNERS(manner) {
        begin_ops(f, manner);
        CHECK_OK(reel_fill(f.stream, tally, reel_u32(1 + manner)));
        CHECK_OK(reel_upload(f.stream, word_of(weights, 2), &(uint32_t){3 + manner}, 4));
        CHECK_OK(reel_fill(f.stream, depth, reel_u64(6 + manner)));
        CHECK_OK(REEL_LAUNCH(f.stream, reader, ONE_THREAD, reel_out(word_of(seen, manner))));
        CHECK_OK(reel_fill(f.stream, tally, reel_u32(0)));
        end_ops(f, manner);
    }
    CHECK(holds(f, seen, (uint32_t[]){163, 274}));
    CHECK_FAILS(reel_module_get_variable(module, "taly", &tally), REEL_NOT_FOUND, "no variable \"taly\"",
                is_source ? "tally" : "mangled");
}

TEST(a_variable_is_a_buffer_that_is_ordered_with_its_kernels) {
    check_each_form(check_variables);
}

static void check_order(struct fixture f, reel_module module, bool is_source) {
    enum { STEPS = 40 };
    (void)is_source;
    uint32_t tally = 5, wanted[STEPS];
    reel_buffer seen = fixture_buffer(f, NULL, sizeof wanted);
    IN_BOTH_MANNERS(manner) {
        begin_ops(f, manner);
        for (size_t i = 0; i < STEPS; i++) {
            CHECK_OK(reel_launch(f.stream, fixture_kernel(module, "raise_tally"), ONE_THREAD, NULL, 0));
            CHECK_OK(REEL_LAUNCH(f.stream, fixture_kernel(module, "read_variables"), ONE_THREAD,
                                 reel_out(word_of(seen, i))));
            tally = tally * 3 + 1;
            wanted[i] = tally * 100 + 91;
        }
        end_ops(f, manner);
        CHECK(holds(f, seen, wanted));
    }
}

TEST(kernels_that_share_only_a_variable_run_in_the_order_written) {
    check_each_form(check_order);
}

TEST(each_module_has_its_own_variables_and_takes_its_handles_with_it) {
    struct fixture f = fixture_open();
    reel_module first = source_module(f), second = source_module(f);
    reel_kernel raise = fixture_kernel(first, "raise_tally");
    reel_buffer tally = variable(first, "tally");
    CHECK_OK(reel_launch_raw(f.stream, raise, ONE_THREAD, NULL));
    CHECK_EQUAL(read_word(f, tally, 0), 16);
    CHECK_OK(reel_release(first.id));
    CHECK_STATUS(reel_launch(f.stream, raise, ONE_THREAD, NULL, 0), REEL_STALE);
    CHECK_STATUS(reel_fill(f.stream, tally, reel_u32(0)), REEL_STALE);
    CHECK_EQUAL(read_word(f, variable(second, "tally"), 0), 5);
    fixture_close(f);
}
