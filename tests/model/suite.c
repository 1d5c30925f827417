/* A quick run of random programs, and proof that they catch a library that breaks the order. */
#include "model/search.h"
#include "model/wraps.h"
#include "support/fixture.h"

enum { QUICK_PROGRAMS = 400, MOST_PROGRAMS_FOR_A_MUTANT = 2000 };

static struct tally tally;
static struct runner runner = {.tally = &tally};
static struct finding finding;

static void open_runner(enum mutation wanted) {
    fixture_need_device();
#ifdef __SANITIZE_THREAD__
    if (wanted != INTACT) test_skip("a mutant races on purpose, which the thread sanitizer would report");
#endif
    mutation = wanted;
    CHECK_OK(runner_open(&runner));
}

static bool can_start_early(reel_device device) {
    reel_device_info info;
    CHECK_OK(reel_device_get_info(device, &info));
    return info.is_gpu && info.compute_capability >= 90;
}

TEST_ALONE(random_programs_give_the_bytes_of_the_model) {
    open_runner(INTACT);
    for (uint64_t seed = 0; seed < QUICK_PROGRAMS; seed++) {
        if (try_seed(&runner, seed, &finding)) continue;
        shrink(&runner, &finding, 10);
        finding_print(&finding, stdout);
        test_fail(__FILE__, __LINE__, "seed %d, %s", (int)seed, finding.message);
    }
    for (int kind = 0; kind < KINDS; kind++)
        CHECK_THAT(tally.statements[kind], "no program has a %s", kinds[kind].name);
    CHECK(tally.branched_graphs >= QUICK_PROGRAMS / 8);
    CHECK(tally.patches && tally.rebuilds);
    CHECK(tally.early_starts || !can_start_early(runner.device));
    CHECK_OK(reel_device_close(runner.device));
}

static void catch_mutant(void) {
    uint64_t seed = 0;
    while (seed < MOST_PROGRAMS_FOR_A_MUTANT && try_seed(&runner, seed, &finding)) seed++;
    CHECK_THAT(seed < MOST_PROGRAMS_FOR_A_MUTANT, "no program noticed");
    CHECK_THAT(finding.wrong_bytes, "%s", finding.message);
}

TEST_ALONE(dropping_write_after_read_edges_is_caught) {
    open_runner(NO_WRITE_AFTER_READ_EDGES);
    catch_mutant();
    CHECK_OK(reel_device_close(runner.device));
}

TEST_ALONE(dropping_the_order_between_streams_is_caught_and_shrunk) {
    open_runner(NO_ORDER_BETWEEN_STREAMS);
    catch_mutant();
    /* A race that showed once may never show again, so it may take another seed to get a short program. */
    for (uint64_t seed = finding.seed; finding.length > 10; seed++) {
        struct finding next;
        CHECK_THAT(seed < MOST_PROGRAMS_FOR_A_MUTANT, "no program was shrunk");
        if (try_seed(&runner, seed, &next)) continue;
        shrink(&runner, &next, 3);
        finding = next;
    }
    CHECK_OK(reel_device_close(runner.device));
}

TEST_ALONE(ignoring_the_guards_is_caught) {
    open_runner(NO_GUARDS);
    catch_mutant();
    CHECK_OK(reel_device_close(runner.device));
}

TEST_ALONE(dropping_the_wait_of_early_kernels_is_caught) {
    open_runner(NO_WAIT_IN_EARLY_KERNELS);
    bool applies = can_start_early(runner.device);
    if (applies) catch_mutant();
    CHECK_OK(reel_device_close(runner.device));
    if (!applies) test_skip("for GPUs of compute capability 9.0 and later");
}
