/* Random programs under forced rewrites, over the stand-in driver, with the kernels in the PTX interpreter. */
#include "interpreted.h"
#include "trial.h"
#include "wraps.h"

#include "cuda/rig.h"
#include "rewriter/corpus.h"
#include "unit/scratch.h"

enum { SEEDS = 96, SEEDS_TO_CATCH = 300, MOST_WORK = 20000 };

static struct machine machine;
static struct worker workers[MIXTURES];

static void begin(void) {
    use_standin();
    standin->multiprocessors = 2; /* so that small grids crowd it, and few blocks are added to prefetch */
    const char *obstacle = machine_open(&machine);
    if (obstacle) test_skip("%s", obstacle);
    for (size_t i = 0; i < MIXTURES; i++) CHECK_THAT(worker_open(&workers[i], &machine, i), "%s", workers[i].failure);
}

static void end(void) {
    stop_interpreting();
    mutation = NO_MUTATION;
    on_rewritten_module = NULL;
    standin->order_seed = 0;
    for (size_t i = 0; i < MIXTURES; i++) CHECK_THAT(worker_close(&workers[i]), "%s", workers[i].failure);
    CHECK(machine_close(&machine));
    rig_check_clean();
}

static bool is_quick(const struct program *program) {
    return work_of(program) <= MOST_WORK;
}

static bool passes(struct trial *trial, uint64_t seed) {
    standin->order_seed = (seed + 1) << 32;
    return try_seed(trial, &workers[seed % MIXTURES], seed);
}

/* From REEL_TEST_SEEDS=FIRST,COUNT. False if that is not set. */
static bool read_chosen_seeds(uint64_t *first, uint64_t *count) {
    char *text = getenv("REEL_TEST_SEEDS");
    if (!text) return false;
    *first = strtoull(text, &text, 10);
    *count = *text == ',' ? strtoull(text + 1, NULL, 10) : 1;
    return true;
}

/* Chosen seeds run whole, as in rewrites_run. */
TEST(rewritten_programs_give_the_eager_bytes) {
    struct trial trial = {.forms_per_seed = 4, .takes = is_quick, .before_run = interpret_run, .log = stdout};
    uint64_t first = 0, count = SEEDS;
    bool chosen = read_chosen_seeds(&first, &count);
    if (chosen) trial.forms_per_seed = FORMS_PER_SEED;
    if (chosen) trial.takes = NULL;
    begin();
    size_t failures = 0;
    for (uint64_t seed = first; seed < first + count; seed++) failures += !passes(&trial, seed);
    if (chosen) print_totals(&trial.totals, stdout);
    CHECK_EQUAL(failures, 0);
    CHECK_THAT(chosen || !never_rewritten(&trial.totals), "no rewritten form was %s", never_rewritten(&trial.totals));
    for (size_t way = 0; way < WAYS && !chosen; way++)
        CHECK_THAT(rewritten_launches[way], "no rewritten kernel ran as %s", way_names[way]);
    end();
}

/* ---- The assembler ---- */

static size_t assembled;

static bool skip_kernel(const struct CUgraphNode_st *node) {
    return node != NULL;
}

static void assemble(const char *text) {
    write_text("in.ptx", text);
    CHECK_EQUAL(run_program((const char *[]){PTXAS, "-arch=sm_90", "--warning-as-error", "in.ptx", "-o", "out", NULL}),
                0);
    assembled++;
}

/* The interpreter takes PTX that ptxas refuses. No kernel runs here, so the bytes show nothing. */
TEST_ALONE(rewritten_modules_assemble) {
    struct trial trial = {.forms_per_seed = 1, .log = stdout};
    uint64_t first = 0, count = 2 * MIXTURES;
    if (access(PTXAS, X_OK) != 0) test_skip("ptxas was not found when the tests were built");
    read_chosen_seeds(&first, &count);
    begin();
    enter_scratch();
    on_rewritten_module = assemble;
    standin->run_kernel = skip_kernel;
    standin->takes_rewritten = true;
    for (uint64_t seed = first; seed < first + count; seed++) CHECK(passes(&trial, seed));
    CHECK(assembled >= count / 2);
    end();
}

/* ---- Mutants ---- */

/* Some seed of that mixture must fail with those words, and pass without the mutant. `likely` is one that does now, and
 * only saves time. */
static void catch_mutant(enum mutation mutant, enum rewrite mixture, uint64_t likely, const char *words) {
    struct trial trial = {.forms_per_seed = FORMS_PER_SEED, .takes = is_quick, .before_run = interpret_run};
    uint64_t seed = likely / MIXTURES * MIXTURES + mixture, last = seed + SEEDS_TO_CATCH * MIXTURES;
    begin();
    mutation = mutant;
    while (seed < last && (passes(&trial, seed) || !strstr(workers[mixture].failure, words))) seed += MIXTURES;
    CHECK_THAT(seed < last, "no seed gave \"%s\"", words);
    mutation = NO_MUTATION;
    CHECK_THAT(passes(&trial, seed), "seed %d fails without the mutant too: %s", (int)seed, workers[mixture].failure);
    end();
}

TEST(wrong_constants_are_caught) {
    catch_mutant(WRONG_CONSTANTS, SPECIALISE, 24, "the eager run");
}

TEST(unrolling_past_the_end_is_caught) {
    catch_mutant(UNROLLS_PAST_THE_END, UNROLL, 33, "the eager run");
}

TEST(prefetching_past_the_end_is_caught) {
    catch_mutant(PREFETCHES_PAST_THE_END, PREFETCH, 10, "prefetches what is not device memory");
}

TEST(merging_dependent_launches_is_caught) {
    catch_mutant(MERGES_DEPENDENT_LAUNCHES, MERGE, 3, "the eager run");
}

TEST(fusing_across_blocks_is_caught) {
    catch_mutant(FUSES_ACROSS_BLOCKS, FUSE, 76, "the eager run");
}

TEST(fusing_without_barriers_is_caught) {
    catch_mutant(FUSES_WITHOUT_BARRIERS, FUSE, 20, "the eager run");
}

TEST(fusing_noncoherent_loads_is_caught) {
    catch_mutant(FUSES_NONCOHERENT_LOADS, FUSE, 44, "loads non-coherently");
}

TEST(fusing_early_returns_is_caught) {
    catch_mutant(FUSES_EARLY_RETURNS, FUSE, 20, "deadlock");
}

TEST(a_missing_guard_of_constants_is_caught) {
    catch_mutant(NO_GUARD_OF_CONSTANTS, SPECIALISE, 64, "the eager run");
}

TEST(a_missing_guard_of_fusing_is_caught) {
    catch_mutant(NO_GUARD_OF_FUSING, FUSE, 100, "the eager run");
}
