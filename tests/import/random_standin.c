/* Random graphs over the stand-in driver: the structure of what Reel makes of them, and their bytes. */
#include "interpreted.h"

#include "cuda/rig.h"

enum { STRUCTURE_SEEDS = 100, BYTES_SEEDS = 25, SEEDS_TO_CATCH = 300 };

static struct machine machine;
static struct worker worker;
static struct gains gains;

static void begin(void) {
    use_standin();
    const char *obstacle = machine_open(&machine);
    if (obstacle) test_skip("%s", obstacle);
    machine.is_standin = true;
    gains = (struct gains){0};
    CHECK_THAT(worker_open(&worker, &machine), "%s", worker.failure);
}

static void end(void) {
    standin->run_kernel = NULL;
    standin->order_seed = 0;
    forget_interpreted_modules();
    CHECK(worker_close(&worker) && machine_close(&machine));
    rig_check_clean();
}

static void pass_seeds(struct trial *trial, uint64_t count) {
    trial->log = stdout;
    for (uint64_t seed = 0; seed < count; seed++)
        CHECK_THAT(try_seed(trial, &worker, seed), "seed %d: %s", (int)seed, worker.failure);
    CHECK_EQUAL(trial->totals.refused_graphs, 0);
}

/* Some seed must fail with those words. */
static void catch_fault(struct trial *trial, const char *words) {
    for (uint64_t seed = 0; seed < SEEDS_TO_CATCH; seed++)
        if (!try_seed(trial, &worker, seed) && strstr(worker.failure, words)) return;
    test_fail(__FILE__, __LINE__, "no seed gave \"%s\"", words);
}

/* ---- Structure ---- */

/* NULL for a graph of empty nodes, of which Reel may keep nothing. */
static CUgraph edited_graph(const struct round *round) {
    void *edited = NULL;
    for (size_t i = 0; i < round->program->count && !edited; i++)
        if (round->program->steps[i].kind < EMPTY) CHECK_OK(reel_graph_get_native(round->graph, &edited, NULL));
    return edited;
}

static bool check_round(const struct round *round) {
    CUgraph edited = edited_graph(round);
    return !edited || check_structure(round, edited, &gains);
}

TEST(random_graphs_keep_the_order_that_they_need_and_gain_none) {
    begin();
    pass_seeds(&(struct trial){.graphs_per_seed = GRAPHS_PER_SEED, .instead_of_launches = check_round},
               STRUCTURE_SEEDS);
    CHECK(gains.freed_pairs && gains.early_edges && gains.fills && gains.copies);
    CHECK(gains.given_early_edges && gains.untraceable_pairs);
    end();
}

TEST(false_declarations_show_as_lost_order) {
    begin();
    catch_fault(&(struct trial){.graphs_per_seed = 1, .lies = true, .instead_of_launches = check_round},
                "with which it conflicts");
    end();
}

/* ---- Damage to a copy of Reel's graph, which the rules must notice ---- */

/* It is given two nodes of one graph, of which the first is the earlier step. It says whether it did anything. */
typedef bool damage(const struct round *round, CUgraphNode from, CUgraphNode to, const struct standin_edge *edge);

static damage *present_damage;

static const CUgraphEdgeData early = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                      .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};

static bool remove_edge(CUgraphNode to, struct standin_edge edge) {
    return machine.cu.GraphRemoveDependencies(to->graph, &edge.from, &to, &edge.data, 1) == CUDA_SUCCESS;
}

static bool add_edge(CUgraphNode from, CUgraphNode to, const CUgraphEdgeData *data) {
    return machine.cu.GraphAddDependencies(to->graph, &from, &to, data, 1) == CUDA_SUCCESS;
}

static bool is_given_early(const struct round *round, CUgraphNode from, CUgraphNode to) {
    return round->program->steps[step_of(round, to)].programmatic & STEP(step_of(round, from));
}

static bool join(const struct round *round, CUgraphNode from, CUgraphNode to, const struct standin_edge *edge) {
    (void)round;
    return !edge && add_edge(from, to, NULL);
}

static bool free_untraceable(const struct round *round, CUgraphNode from, CUgraphNode to,
                             const struct standin_edge *edge) {
    return edge && is_untraceable(round, (size_t)step_of(round, from)) && remove_edge(to, *edge);
}

static bool make_given_edge_full(const struct round *round, CUgraphNode from, CUgraphNode to,
                                 const struct standin_edge *edge) {
    return is_given_early(round, from, to) && remove_edge(to, *edge) && add_edge(from, to, NULL);
}

static bool swap_code_of_producer(const struct round *round, CUgraphNode from, CUgraphNode to,
                                  const struct standin_edge *edge) {
    static struct CUfunc_st other;
    if (!edge || !is_given_early(round, from, to)) return false;
    other = *from->kernel.func;
    from->kernel.func = &other;
    return true;
}

static bool start_early(const struct round *round, CUgraphNode from, CUgraphNode to, const struct standin_edge *edge) {
    (void)round;
    return edge && from->kind == KERNEL_NODE && to->kind == KERNEL_NODE && !edge->programmatic &&
           remove_edge(to, *edge) && add_edge(from, to, &early);
}

/* The edge goes from the writer of a layer's weights to a layer that reads them before its wait. */
static bool hasten_prologue(const struct round *round, CUgraphNode from, CUgraphNode to,
                            const struct standin_edge *edge) {
    const struct step *writer = &round->program->steps[step_of(round, from)];
    const struct step *layer = &round->program->steps[step_of(round, to)];
    if (!has_own_wait(layer) || !layer->programmatic || !slices_overlap(writer->to, layer->extra)) return false;
    return start_early(round, from, to, edge);
}

static bool widen_grid(const struct round *round, CUgraphNode from, CUgraphNode to, const struct standin_edge *edge) {
    (void)round, (void)from, (void)edge;
    return to->kind == KERNEL_NODE && to->kernel.gridDimX++;
}

static bool damage_first_pair(const struct round *round, const struct flat_graph *flat) {
    FOR_EACH_STEP(later, flat->present) FOR_EACH_STEP(earlier, flat->present & (STEP(later) - 1)) {
        CUgraphNode from = flat->nodes[earlier], to = flat->nodes[later];
        const struct standin_edge *edge = NULL;
        for (size_t i = 0; i < to->edge_count; i++)
            if (to->edges[i].from == from) edge = &to->edges[i];
        if (from->graph == to->graph && present_damage(round, from, to, edge)) return true;
    }
    return false;
}

static bool check_damaged(const struct round *round) {
    CUgraph edited = edited_graph(round), copy;
    struct flat_graph flat;
    if (!edited) return true;
    CHECK_EQUAL(machine.cu.GraphClone(&copy, edited), CUDA_SUCCESS);
    CHECK_THAT(flatten(round, copy, &flat), "%s", worker.failure);
    bool passed = !damage_first_pair(round, &flat) || check_structure(round, copy, &gains);
    CHECK_EQUAL(machine.cu.GraphDestroy(copy), CUDA_SUCCESS);
    return passed;
}

TEST(each_rule_of_structure_notices_its_damage) {
    static const struct {
        damage *apply;
        const char *words;
    } cases[] = {{join, "order was added"},
                 {free_untraceable, "though one is untraceable"},
                 {make_given_edge_full, "the given programmatic edge"},
                 {swap_code_of_producer, "has other code"},
                 {start_early, "which is no early copy"},
                 {start_early, "which has no PTX"},
                 {hasten_prologue, "reads before its wait"},
                 {widen_grid, "launched in another way"}};
    begin();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        present_damage = cases[i].apply;
        catch_fault(&(struct trial){.graphs_per_seed = 1, .instead_of_launches = check_damaged}, cases[i].words);
    }
    end();
}

/* ---- Bytes ---- */

static bool interpret(const struct round *round) {
    interpret_round(round);
    standin->run_kernel = interpret_kernel;
    standin->order_seed++;
    return true;
}

TEST(random_graphs_give_the_drivers_bytes_in_any_order_that_their_edges_allow) {
    struct trial trial = {.graphs_per_seed = 4, .before_launches = interpret};
    begin();
    pass_seeds(&trial, BYTES_SEEDS);
    CHECK(trial.totals.early_starts && trial.totals.branched_graphs && trial.totals.patches && trial.totals.rebuilds);
    end();
}

TEST(false_declarations_give_other_bytes) {
    begin();
    catch_fault(&(struct trial){.graphs_per_seed = 1, .lies = true, .before_launches = interpret}, "the bytes differ");
    end();
}

/* Here the generator's kernels do nothing. It is for TSan. */
TEST(threads_import_and_update_at_once) {
    struct trial trial = {.graphs_per_seed = 3, .log = stdout};
    begin();
    CHECK(try_seeds(&trial, &machine, 0, 24, 3));
    end();
}
