/* Random graphs on a GPU: Reel's launch gives the bytes of the driver's. */
#include "trial.h"

#include "support/test.h"

static void open_or_skip(struct machine *out) {
    const char *obstacle = machine_open(out);
    if (obstacle) test_skip("%s", obstacle);
}

TEST(random_graphs_give_the_drivers_bytes) {
    struct machine machine;
    struct trial trial = {.graphs_per_seed = 4, .log = stdout};
    open_or_skip(&machine);
    bool passed = try_seeds(&trial, &machine, 0, 200, 4);
    print_totals(&trial.totals, stdout);
    CHECK(passed);
    CHECK(trial.totals.early_starts && trial.totals.branched_graphs && trial.totals.patches && trial.totals.rebuilds);
    CHECK(machine_close(&machine));
}

TEST(false_declarations_give_other_bytes) {
    struct machine machine;
    struct worker worker;
    struct trial trial = {.graphs_per_seed = 1, .lies = true};
    open_or_skip(&machine);
    CHECK_THAT(worker_open(&worker, &machine), "%s", worker.failure);
    for (uint64_t seed = 0; seed < 200 && try_seed(&trial, &worker, seed);) seed++;
    CHECK_CONTAINS(worker.failure, "the bytes differ");
    CHECK(worker_close(&worker) && machine_close(&machine));
}
