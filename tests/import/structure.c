/* The rules of an import, checked on sets of ancestors. It shares no code with Reel's planner. */
#include "structure.h"

#include "base/heap.h"

static bool is_named(const struct CUgraphNode_st *node, const char *name) {
    const char *found = node->kernel.func->name;
    return strcspn(found, "$") == strlen(name) && !strncmp(found, name, strlen(name));
}

static bool is_early_copy(const struct CUgraphNode_st *node) {
    return node->kind == KERNEL_NODE && strstr(node->kernel.func->name, "$reel_early");
}

/* ---- Finding the steps ---- */

static int writer_of(const struct round *round, enum step_kind kind, uintptr_t address) {
    for (int i = 0; i < (int)round->program->count; i++) {
        const struct step *step = &round->program->steps[i];
        if (step->kind == kind && (uintptr_t)first_byte(round->worker, step->to) == address) return i;
    }
    return -1;
}

static int index_among(const CUevent *events, CUevent event) {
    for (int i = 0; i < MAX_STEPS; i++)
        if (events[i] == event) return i;
    return -1;
}

static int step_of_kernel(const struct round *round, const struct CUgraphNode_st *node) {
    struct operands job;
    memcpy(&job, node->arguments, sizeof job);
    if (is_named(node, "builtin_fill")) return writer_of(round, MEMSET, (uintptr_t)job.to);
    if (is_named(node, "builtin_copy")) return writer_of(round, COPY, (uintptr_t)job.to);
    for (size_t i = 0; i < KERNELS; i++)
        if (is_named(node, kernel_names[i])) return (int)(job.salt % MAX_STEPS);
    return -1;
}

int step_of(const struct round *round, const struct CUgraphNode_st *node) {
    const CUDA_MEMCPY3D *copy = &node->copy;
    uintptr_t base = copy->dstMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)copy->dstHost : copy->dstDevice;
    switch (node->kind) {
    case KERNEL_NODE: return step_of_kernel(round, node);
    case MEMSET_NODE: return writer_of(round, MEMSET, node->memset.dst);
    case COPY_NODE: return writer_of(round, COPY, base + copy->dstY * copy->dstPitch + copy->dstXInBytes);
    case HOST_NODE: return (int)(((const struct host_job *)node->host.userData)->salt % MAX_STEPS);
    case RECORD_NODE: return index_among(round->worker->recorded, node->event);
    case WAIT_NODE: return index_among(round->worker->awaited, node->event);
    default: return -1;
    }
}

/* ---- Order ---- */

enum { MAX_NODES = 2 * MAX_STEPS };

struct walk {
    const struct round *round;
    struct flat_graph *out;
    steps outside; /* what finished before this graph began */
    struct passed {
        CUgraphNode node;
        steps at_start, at_end;
    } passed[MAX_NODES];
    size_t count;
};

static steps walk_graph(const struct round *round, CUgraph graph, steps outside, struct flat_graph *out);

/* A kernel may trigger before its wait, so behind a programmatic edge only what preceded its start has finished. */
static struct passed walk_node(struct walk *walk, CUgraphNode node) {
    for (size_t i = 0; i < walk->count; i++)
        if (walk->passed[i].node == node) return walk->passed[i];
    struct passed here = {node, walk->outside, walk->outside};
    for (size_t i = 0; i < node->edge_count; i++) {
        struct passed before = walk_node(walk, node->edges[i].from);
        bool is_full = !node->edges[i].data.from_port;
        here.at_start |= is_full ? before.at_end : before.at_start;
        here.at_end |= is_full || node->edges[i].programmatic ? before.at_end : before.at_start;
    }
    int index = step_of(walk->round, node);
    if (index >= 0) {
        if (walk->out->present & STEP(index)) fail(walk->round->worker, "step %d has two nodes", index);
        walk->out->present |= STEP(index);
        walk->out->nodes[index] = node;
        walk->out->finished_at_start[index] = here.at_start;
        walk->out->finished_at_wait[index] = here.at_end;
        here.at_end |= STEP(index);
    }
    if (node->inner) here.at_end = walk_graph(walk->round, node->inner, here.at_end, walk->out);
    return walk->passed[walk->count++] = here;
}

static steps walk_graph(const struct round *round, CUgraph graph, steps outside, struct flat_graph *out) {
    struct walk walk = {.round = round, .out = out, .outside = outside};
    steps finished = outside;
    if (graph->count > MAX_NODES) return fail(round->worker, "the graph has %zu nodes", graph->count);
    for (CUgraphNode node = graph->first; node; node = node->next) finished |= walk_node(&walk, node).at_end;
    return finished;
}

bool flatten(const struct round *round, CUgraph graph, struct flat_graph *out) {
    *out = (struct flat_graph){0};
    walk_graph(round, graph, 0, out);
    for (size_t i = 0; i < MAX_STEPS; i++) {
        bool is_wanted = i < round->program->count && round->program->steps[i].kind < EMPTY;
        if (is_wanted != (out->nodes[i] != NULL)) fail(round->worker, "step %zu is lost, or left over", i);
    }
    return !*round->worker->failure;
}

/* ---- The rules ---- */

struct comparison {
    const struct round *round;
    struct flat_graph given, edited;
    struct touched touched[MAX_STEPS];
    struct gains *gains;
};

bool is_untraceable(const struct round *round, size_t index) {
    const struct step *step = &round->program->steps[index];
    if (step->kind != KERNEL) return step->kind == HOST || step->kind == RECORD || step->kind == WAIT;
    return is_withheld(step) && !(round->declared & STEP(index));
}

static bool reads_before_wait(const struct CUgraphNode_st *node) {
    char entry[sizeof node->kernel.func->name + 16];
    snprintf(entry, sizeof entry, ".entry %s(", node->kernel.func->name);
    const char *body = strstr(node->kernel.func->module->text, entry);
    const char *load = strstr(body, "ld.global"), *wait = strstr(body, "griddepcontrol.wait");
    return load && wait && load < wait;
}

static bool check_pair(const struct comparison *both, size_t earlier, size_t later) {
    const struct round *round = both->round;
    const struct touched *first = &both->touched[earlier], *second = &both->touched[later];
    bool was_ordered = both->given.finished_at_wait[later] & STEP(earlier);
    bool is_ordered = both->edited.finished_at_wait[later] & STEP(earlier);
    if (!was_ordered && conflict(first, second))
        return fail(round->worker, "the generator let steps %zu and %zu race", earlier, later);
    if (!is_ordered && conflict(first, second))
        return fail(round->worker, "step %zu lost its order after step %zu, with which it conflicts", later, earlier);
    if (bytes_meet(&first->writes, &second->before_wait) && reads_before_wait(both->edited.nodes[later]) &&
        !(both->edited.finished_at_start[later] & STEP(earlier)))
        return fail(round->worker, "step %zu reads before its wait what step %zu may still write", later, earlier);
    both->gains->freed_pairs += was_ordered && !is_ordered;
    if (!was_ordered || (!is_untraceable(round, earlier) && !is_untraceable(round, later))) return true;
    both->gains->untraceable_pairs++;
    bool started_after = both->given.finished_at_start[later] & STEP(earlier);
    if (is_untraceable(round, later) && started_after)
        is_ordered = both->edited.finished_at_start[later] & STEP(earlier);
    return is_ordered ||
           fail(round->worker, "steps %zu and %zu lost their order, though one is untraceable", earlier, later);
}

static bool check_order(const struct comparison *both, size_t index) {
    steps added = both->edited.finished_at_wait[index] & ~both->given.finished_at_wait[index];
    if (added)
        return fail(both->round->worker, "order was added from step %d to step %zu", __builtin_ctzll(added), index);
    FOR_EACH_STEP(earlier, both->given.present & (STEP(index) - 1)) NEED(check_pair(both, earlier, index));
    return true;
}

static const struct standin_edge *edge_between(const struct flat_graph *graph, size_t from, size_t to) {
    for (size_t i = 0; i < graph->nodes[to]->edge_count; i++)
        if (graph->nodes[to]->edges[i].from == graph->nodes[from]) return &graph->nodes[to]->edges[i];
    return NULL;
}

static bool has_own_code(const struct comparison *both, const struct flat_graph *graph, size_t index) {
    return graph->nodes[index]->kernel.func ==
           both->round->worker->functions[both->round->program->steps[index].kernel];
}

static bool check_given_edges(const struct comparison *both, size_t index) {
    FOR_EACH_STEP(from, both->round->program->steps[index].programmatic) {
        const struct standin_edge *was = edge_between(&both->given, from, index);
        const struct standin_edge *is = edge_between(&both->edited, from, index);
        both->gains->given_early_edges++;
        if (!was || !is || memcmp(&was->data, &is->data, sizeof is->data) != 0)
            return fail(both->round->worker, "the given programmatic edge from %d to %zu was changed", (int)from,
                        index);
        if (!has_own_code(both, &both->edited, from) || !has_own_code(both, &both->edited, index))
            return fail(both->round->worker, "an end of the given edge from %d to %zu has other code", (int)from,
                        index);
    }
    return true;
}

static bool check_new_edges(const struct comparison *both, size_t index) {
    const struct step *all = both->round->program->steps;
    CUgraphNode node = both->edited.nodes[index];
    for (const struct standin_edge *edge = node->edges; edge && edge < node->edges + node->edge_count; edge++) {
        int from = step_of(both->round, edge->from);
        if (!edge->data.from_port || (from >= 0 && all[index].programmatic & STEP(from))) continue;
        both->gains->early_edges++;
        if (!is_early_copy(node))
            return fail(both->round->worker, "a new programmatic edge leads into step %zu, which is no early copy",
                        index);
        if (from >= 0 && is_untraceable(both->round, (size_t)from))
            return fail(both->round->worker, "step %zu starts early behind step %d, which has no PTX", index, from);
    }
    return true;
}

/* The bytes would show other arguments, but not all of these. */
static bool check_launch(const struct comparison *both, size_t index) {
    const struct step *step = &both->round->program->steps[index];
    CUgraphNode node = both->edited.nodes[index];
    both->gains->fills += step->kind == MEMSET && node->kind == KERNEL_NODE;
    both->gains->copies += step->kind == COPY && node->kind == KERNEL_NODE;
    if (step->kind == COPY && node->kind == KERNEL_NODE && MAX(step->to.area, step->from.area) > PINNED_AREA)
        return fail(both->round->worker, "step %zu became a kernel, which cannot reach pageable memory", index);
    if (step->kind != KERNEL) return true;
    if (!has_own_code(both, &both->given, index)) return fail(both->round->worker, "the given graph was changed");
    bool is_same = is_named(node, kernel_names[step->kernel]) && node->kernel.gridDimX == step->grid &&
                   node->kernel.blockDimX == step->block && node->kernel.sharedMemBytes == step->shared_bytes &&
                   node->cluster.clusterDim.x == step->cluster;
    return is_same || fail(both->round->worker, "step %zu is launched in another way", index);
}

bool check_structure(const struct round *round, CUgraph edited, struct gains *gains) {
    static _Thread_local struct comparison both;
    both.round = round;
    both.gains = gains;
    find_touched(round->program, both.touched);
    NEED(flatten(round, round->given, &both.given) && flatten(round, edited, &both.edited));
    FOR_EACH_STEP(i, both.given.present) {
        NEED(check_launch(&both, i) && check_given_edges(&both, i));
        NEED(check_order(&both, i) && check_new_edges(&both, i));
    }
    return true;
}
