/* The rounds of one seed, and the threads that share a range of seeds. */
#include "trial.h"

#include "base/heap.h"

#include <pthread.h>

enum { MAX_FAILURES = 4, MAX_REFUSALS_SHOWN = 3, REPEATS_AFTER_FAILURE = 20, SEEDS_BETWEEN_TOTALS = 200 };

struct attempt {
    struct trial *trial;
    uint64_t seed, random;
    size_t number;
    const char *how;
    struct program program, previous;
    struct built built;
    struct round round;
    CUgraphExec exec; /* the driver's own */
    struct snapshot wanted, found;
};

/* ---- Giving Reel the graph ---- */

struct declarations {
    reel_node_accesses nodes[MAX_STEPS];
    reel_access accesses[MAX_STEPS][3];
    size_t count;
};

static void declare(struct attempt *attempt, size_t index, struct declarations *out) {
    const struct step *step = &attempt->program.steps[index];
    struct slice slices[] = {step->to, step->from, step->extra};
    reel_access *accesses = out->accesses[out->count];
    size_t count = 0;
    if (attempt->trial->lies) slices[0] = (struct slice){POINTERS_AREA, AREA_BYTES - 1 - (uint32_t)index, 1, 1, 0};
    for (size_t i = 0; i < (attempt->trial->lies ? 1 : COUNT_OF(slices)); i++)
        if (slices[i].width)
            accesses[count++] =
                (reel_access){first_byte(attempt->round.worker, slices[i]), slices[i].width, .writes = i == 0};
    out->nodes[out->count++] = (reel_node_accesses){attempt->built.nodes[index], accesses, .count = count};
    attempt->round.declared |= STEP(index);
}

static bool import(struct attempt *attempt) {
    static const uint32_t plans[16] = {REEL_PLAN_NO_BRANCHES, REEL_PLAN_NO_EARLY_START, REEL_PLAN_AS_WRITTEN};
    struct worker *worker = attempt->round.worker;
    struct declarations declarations = {.count = 0};
    bool declares = draw(&attempt->random, 3) == 0;
    for (size_t i = 0; i < attempt->program.count; i++) {
        const struct step *step = &attempt->program.steps[i];
        if (step->kind != KERNEL || step->parent >= 0) continue;
        if (attempt->trial->lies || (declares && (step->kernel == WITHHELD_MIX || step->kernel == CHASE)))
            declare(attempt, i, &declarations);
    }
    reel_image image = {worker->machine->ptx.bytes, .size = worker->machine->ptx.size};
    reel_import_options options = {.plan = plans[draw(&attempt->random, COUNT_OF(plans))],
                                   .images = &image,
                                   .image_count = 1,
                                   .nodes = declarations.nodes,
                                   .node_count = declarations.count};
    NEED_REEL(reel_graph_import(worker->machine->device, attempt->built.graph, &options, &attempt->round.graph));
    return true;
}

static bool update(struct attempt *attempt) {
    struct worker *worker = attempt->round.worker;
    attempt->round.declared = 0;
    NEED_REEL(reel_graph_update(attempt->round.graph, attempt->built.graph));
    return true;
}

/* ---- Comparing ---- */

static bool launch_in_driver(struct attempt *attempt, size_t launches, struct snapshot *out) {
    struct worker *worker = attempt->round.worker;
    NEED(restore_memory(worker));
    while (launches--) NEED_CU(GraphLaunch, attempt->exec, worker->stream);
    return save_memory(worker, out);
}

static bool launch_in_reel(struct attempt *attempt, size_t launches, struct snapshot *out) {
    struct worker *worker = attempt->round.worker;
    NEED(restore_memory(worker));
    while (launches--) NEED_REEL(reel_graph_launch(worker->reel_stream, attempt->round.graph));
    NEED_REEL(reel_stream_sync(worker->reel_stream));
    return save_memory(worker, out);
}

static size_t first_difference(const struct attempt *attempt) {
    const unsigned char *wanted = (const void *)&attempt->wanted, *found = (const void *)&attempt->found;
    size_t at = memcmp(wanted, found, sizeof attempt->wanted) ? 0 : SIZE_MAX;
    while (at != SIZE_MAX && wanted[at] == found[at]) at++;
    return at;
}

/* Repeating both sides tells a race from a wrong result, and a fault of Reel's from one of the generator's. */
static bool report_difference(struct attempt *attempt, size_t launches) {
    size_t at = first_difference(attempt), in_driver = 0, in_reel = 0;
    for (size_t i = 0; i < REPEATS_AFTER_FAILURE; i++) {
        NEED(launch_in_driver(attempt, launches, &attempt->found));
        in_driver += first_difference(attempt) != SIZE_MAX;
        NEED(launch_in_reel(attempt, launches, &attempt->found));
        in_reel += first_difference(attempt) != SIZE_MAX;
    }
    return fail(attempt->round.worker,
                "the bytes differ from %s+%zu on, after %zu launches; in %d more tries Reel's differed %zu times, and "
                "the driver's own %zu times",
                area_names[at / AREA_BYTES], at % AREA_BYTES, launches, REPEATS_AFTER_FAILURE, in_reel, in_driver);
}

static bool compare_launches(struct attempt *attempt) {
    size_t launches = 1 + attempt->number % 3;
    NEED(launch_in_driver(attempt, launches, &attempt->wanted));
    NEED(launch_in_reel(attempt, launches, &attempt->found));
    return first_difference(attempt) == SIZE_MAX || report_difference(attempt, launches);
}

/* ---- Rounds ---- */

static void report(const struct attempt *attempt, const char *verdict) {
    FILE *log = attempt->trial->log;
    char *explanation = NULL;
    if (!log) return;
    if (attempt->round.graph.id) reel_graph_explain(attempt->round.graph, &explanation);
    flockfile(log);
    fprintf(log, "%s: seed %llu, graph %zu (%s): %s\n", verdict, (unsigned long long)attempt->seed, attempt->number,
            attempt->how, attempt->round.worker->failure);
    print_program(&attempt->program, log);
    if (attempt->number) fputs("The graph before it:\n", log);
    if (attempt->number) print_program(&attempt->previous, log);
    fprintf(log, "%s\n", explanation ? explanation : "Reel has no explanation.");
    fflush(log);
    funlockfile(log);
    free(explanation);
}

static bool give_to_driver(struct attempt *attempt) {
    struct worker *worker = attempt->round.worker;
    NEED(build(worker, &attempt->program, &attempt->built));
    NEED_CU(GraphInstantiateWithFlags, &attempt->exec, attempt->built.graph, 0);
    return true;
}

static bool try_graph(struct attempt *attempt) {
    struct worker *worker = attempt->round.worker;
    struct trial *trial = attempt->trial;
    reel_graph_info info;
    attempt->round.given = attempt->built.graph;
    NEED(attempt->round.graph.id ? update(attempt) : import(attempt));
    NEED(!trial->before_launches || trial->before_launches(&attempt->round));
    if (trial->instead_of_launches) return trial->instead_of_launches(&attempt->round);
    NEED_CU(GraphDestroy, attempt->built.graph);
    attempt->built.graph = NULL;
    NEED(compare_launches(attempt));
    NEED_REEL(reel_graph_get_info(attempt->round.graph, &info));
    trial->totals.graphs++;
    trial->totals.early_starts += info.early_starts;
    trial->totals.branched_graphs += info.lanes > 1;
    return true;
}

static bool try_round(struct attempt *attempt) {
    struct worker *worker = attempt->round.worker;
    bool is_taken = give_to_driver(attempt), passed = !is_taken || try_graph(attempt);
    if (!is_taken && attempt->trial->totals.refused_graphs++ < MAX_REFUSALS_SHOWN) report(attempt, "REFUSED");
    if (!passed) report(attempt, "WRONG");
    if (passed) *worker->failure = 0;
    if (attempt->built.graph) worker->cu->GraphDestroy(attempt->built.graph);
    if (attempt->exec) worker->cu->GraphExecDestroy(attempt->exec);
    attempt->built.graph = NULL;
    attempt->exec = NULL;
    return passed;
}

static bool release_graph(struct attempt *attempt) {
    struct worker *worker = attempt->round.worker;
    reel_graph_info info;
    NEED_REEL(reel_graph_get_info(attempt->round.graph, &info));
    attempt->trial->totals.patches += info.patches;
    attempt->trial->totals.rebuilds += info.rebuilds;
    NEED_REEL(reel_release(attempt->round.graph.id));
    return true;
}

bool try_seed(struct trial *trial, struct worker *worker, uint64_t seed) {
    struct attempt *attempt;
    *worker->failure = 0;
    NEED_REEL(NEW(attempt, 1));
    attempt->trial = trial;
    attempt->seed = seed;
    attempt->random = seed << 32;
    attempt->how = "the import";
    attempt->round = (struct round){.worker = worker, .program = &attempt->program};
    generate(&attempt->program, &attempt->random);
    draw_memory(worker, &attempt->random);
    bool passed = try_round(attempt);
    while (passed && ++attempt->number < trial->graphs_per_seed) {
        attempt->previous = attempt->program;
        attempt->how = change(&attempt->program, &attempt->random);
        passed = try_round(attempt);
    }
    if (attempt->round.graph.id && !release_graph(attempt) && passed) {
        report(attempt, "WRONG");
        passed = false;
    }
    free(attempt);
    trial->totals.failed_seeds += !passed;
    return passed;
}

/* ---- Threads ---- */

struct share {
    struct trial *trial;
    const struct machine *machine;
    _Atomic uint64_t next;
    uint64_t end;
};

static void *work(void *user) {
    struct share *share = user;
    struct trial *trial = share->trial;
    struct worker worker;
    if (worker_open(&worker, share->machine)) {
        for (uint64_t seed; trial->totals.failed_seeds < MAX_FAILURES && (seed = share->next++) < share->end;) {
            try_seed(trial, &worker, seed);
            if (!trial->shows_progress || seed % SEEDS_BETWEEN_TOTALS != SEEDS_BETWEEN_TOTALS - 1) continue;
            print_totals(&trial->totals, trial->log);
        }
        *worker.failure = 0;
        if (worker_close(&worker)) return NULL;
    }
    if (trial->log) fprintf(trial->log, "WRONG: %s\n", worker.failure);
    trial->totals.failed_seeds++;
    return NULL;
}

bool try_seeds(struct trial *trial, const struct machine *machine, uint64_t first, uint64_t count, size_t threads) {
    struct share share = {trial, machine, first, first + count};
    pthread_t workers[MAX_THREADS];
    size_t started = 0;
    while (started < MIN(threads, MAX_THREADS) && !pthread_create(&workers[started], NULL, work, &share)) started++;
    for (size_t i = 0; i < started; i++) pthread_join(workers[i], NULL);
    return started && !trial->totals.failed_seeds && !trial->totals.refused_graphs;
}

void print_totals(const struct totals *totals, FILE *file) {
    fprintf(file,
            "%zu graphs passed: %zu early starts, %zu graphs with more than one lane, %zu patches, %zu rebuilds; "
            "%zu seeds failed, and the driver refused %zu graphs\n",
            (size_t)totals->graphs, (size_t)totals->early_starts, (size_t)totals->branched_graphs,
            (size_t)totals->patches, (size_t)totals->rebuilds, (size_t)totals->failed_seeds,
            (size_t)totals->refused_graphs);
    fflush(file);
}
