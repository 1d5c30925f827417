/* Imports for the library's own users, who wait until the kernels are prepared. An update is a new import, whose graph
 * goes to cuGraphExecUpdate. That carries nodes of any type, and the user objects that the new graph holds. */
#include "cuda/import/calls.h"

#include "cuda/foreign.h"
#include "cuda/import/import.h"
#include "ir/compare.h"

/* What a foreign graph is to become. */
struct graph_version {
    struct import *import;
    CUgraph graph; /* a clone, or NULL if the driver makes none */
    CUgraphExec exec;
};

struct import_request {
    CUgraph native;
    const reel_node_accesses *declared;
    size_t declared_count;
    const struct planning *planning;
    bool needs_exec;
    struct idle_test idle; /* none if the caller has agreed to wait for the whole GPU */
};

static void free_version(struct graph_version *version) {
    if (version->exec) (void)rl_cu.GraphExecDestroy(version->exec);
    if (version->graph) (void)rl_cu.GraphDestroy(version->graph);
    if (version->import) rl_import_free(version->import);
    free(version->import);
    *version = (struct graph_version){0};
}

/* ---- Making a version ---- */

static reel_status attach_declarations(const struct import_request *request, const struct import *import) {
    for (size_t i = 0; i < request->declared_count; i++) {
        CUgraphNode clone = NULL;
        CUresult result = rl_cu.GraphNodeFindInClone(&clone, request->declared[i].native_node, import->root.graph);
        if (result != CUDA_ERROR_INVALID_VALUE) TRY(rl_driver_said("cuGraphNodeFindInClone", result));
        struct given_node *node = rl_import_find(import, clone);
        if (!node || node->type != CU_GRAPH_NODE_TYPE_KERNEL || node->declared)
            return FAIL(REEL_INVALID, "nodes[%zu] is not a kernel node of the graph, or was listed before", i);
        node->declared = &request->declared[i];
    }
    return REEL_OK;
}

static reel_status improve(struct kernel_set *set, const struct import_request *request,
                           struct graph_version *version) {
    reel_status status = rl_import_read(set, version->graph, version->import);
    if (status == REEL_OK) status = attach_declarations(request, version->import);
    TRY(rl_prepare_pending(set, status, request->idle));
    return rl_import_improve(version->import, request->planning);
}

static reel_status make_version(struct kernel_set *set, const struct import_request *request,
                                struct graph_version *out) {
    CUgraph clone = NULL;
    rl_kernel_set_begin_import(set);
    TRY(NEW(out->import, 1));
    TRY(rl_find_import_obstacle(request->native, &out->import->obstacle));
    if (out->import->obstacle.cause) return REEL_OK;
    TRY(CU(GraphClone, &clone, request->native));
    out->graph = clone;
    return improve(set, request, out);
}

static reel_status instantiate(CUgraph native, uint64_t flags, struct graph_version *version) {
    CUgraphExec exec = NULL;
    reel_status status = CU(GraphInstantiateWithFlags, &exec, version->graph ? version->graph : native, flags);
    if (status == REEL_OK) version->exec = exec;
    bool may_have_exec = status == REEL_UNSUPPORTED ||
                         (status == REEL_DRIVER_FAILED && rl_driver_last_failure() == CUDA_ERROR_INVALID_VALUE);
    if (version->graph || !may_have_exec) return status;
    return FAIL(REEL_UNSUPPORTED, "%s, and such a graph has one executable at a time; destroy any other first: %s",
                version->import->obstacle.cause, rl_cause());
}

/* ---- Putting it in place ---- */

static size_t count_changes(const struct given_graph *old, const struct given_graph *graph) {
    size_t changes = 0;
    for (size_t i = 0; i < graph->count; i++) {
        const struct op *a = &old->recording.ops.items[i], *b = &graph->recording.ops.items[i];
        changes += !rl_same_structure(a, b) || !rl_same_arguments(a, b);
        if (graph->nodes[i].child) changes += count_changes(old->nodes[i].child, graph->nodes[i].child);
    }
    return changes;
}

/* A graph that has one executable at a time may be the one that this executable was made from. */
static bool patch_exec(const struct foreign *foreign, CUgraph native, const struct graph_version *version) {
    CUgraphExecUpdateResultInfo info = {0};
    if (!foreign->exec || !foreign->graph != !version->graph) return false;
    if (version->graph && (foreign->import->obstacle.cause || version->import->obstacle.cause)) return false;
    if (version->graph ? version->import->signature != foreign->import->signature
                       : native != foreign->import->root.graph)
        return false;
    return rl_cu.GraphExecUpdate(foreign->exec, version->graph ? version->graph : native, &info) == CUDA_SUCCESS;
}

/* Leaves in `version` what the foreign graph had. */
static reel_status swap(struct foreign *foreign, const struct import_request *request, struct graph_version *version,
                        size_t *out_patches) {
    struct graph_version old = {foreign->import, .graph = foreign->graph};
    *out_patches = SIZE_MAX;
    version->import->flags = foreign->flags;
    if (foreign->is_imported) TRY(rl_import_begin_tuning(version->import));
    if (patch_exec(foreign, request->native, version)) {
        *out_patches = count_changes(&old.import->root, &version->import->root);
    } else if (request->needs_exec) {
        TRY(instantiate(request->native, foreign->flags, version));
        old.exec = foreign->exec;
        foreign->exec = version->exec;
    }
    if (!version->graph) version->import->root.graph = request->native;
    foreign->graph = version->graph;
    version->import->exec = foreign->exec;
    foreign->setbacks = rl_count_setback(foreign->setbacks, foreign->launches);
    foreign->launches = 0;
    pthread_mutex_lock(&foreign->import_lock);
    foreign->import = version->import;
    if (foreign->is_exported && foreign->import->tuner) rl_tuner_stop(foreign->import->tuner, WHY_EXPORTED);
    pthread_mutex_unlock(&foreign->import_lock);
    *version = old;
    return REEL_OK;
}

static reel_status renew_improved(struct foreign *foreign, const struct import_request *request,
                                  struct graph_version *version, size_t *out_patches) {
    struct kernel_set *set = foreign->kernels;
    pthread_mutex_lock(&set->lock);
    reel_status status = make_version(set, request, version);
    pthread_mutex_unlock(&set->lock);
    TRY(status);
    return WITH_FOREIGN(foreign, swap(foreign, request, version, out_patches));
}

static reel_status renew_as_given(struct foreign *foreign, const struct import_request *request,
                                  struct graph_version *version, size_t *out_patches) {
    CUgraph clone = NULL;
    free_version(version);
    TRY(NEW(version->import, 1));
    version->import->obstacle = (struct obstacle){"the driver refused one of Reel's changes to it",
                                                  "set REEL_CHECK=1, under which that is an error with its cause"};
    TRY(CU(GraphClone, &clone, request->native));
    version->graph = clone;
    return WITH_FOREIGN(foreign, swap(foreign, request, version, out_patches));
}

/* Reel takes any graph that the driver takes, so a refusal of its own changes costs only the gain. */
static reel_status renew(struct foreign *foreign, const struct import_request *request, size_t *out_patches) {
    struct graph_version version = {0};
    reel_status status = renew_improved(foreign, request, &version, out_patches);
    if (rl_is_refusal(status) && version.graph && !request->planning->verifies)
        status = renew_as_given(foreign, request, &version, out_patches);
    free_version(&version);
    TRY(status);
    pthread_mutex_lock(&foreign->kernels->lock);
    foreign->kernels->current_import = foreign->kernels->imports;
    pthread_mutex_unlock(&foreign->kernels->lock);
    return REEL_OK;
}

/* ---- The calls ---- */

static reel_status import_into(struct gpu *gpu, struct foreign *foreign, const reel_import_options *options,
                               const struct import_request *request) {
    foreign->flags = options->native_flags & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    foreign->is_imported = true;
    if (options->image_count)
        TRY(rl_kernel_set_create(gpu, options->images, options->image_count, &foreign->kernels));
    else
        foreign->kernels = rl_kernel_set_hold(gpu->program_kernels);
    return renew(foreign, request, &(size_t){0});
}

static reel_status import_graph(struct gpu *gpu, const reel_import_options *options, struct import_request request,
                                void **out_graph) {
    struct foreign *foreign;
    TRY(rl_foreign_create(&foreign));
    reel_status status = import_into(gpu, foreign, options, &request);
    if (status == REEL_OK)
        *out_graph = foreign;
    else
        (void)rl_foreign_destroy(foreign);
    return status;
}

reel_status rl_gpu_import_graph(struct backend *backend, void *native, const reel_import_options *options,
                                const struct planning *planning, void **out_graph) {
    struct import_request request = {native, options->nodes, options->node_count, planning, .needs_exec = true};
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, import_graph((struct gpu *)backend, options, request, out_graph));
}

reel_status rl_gpu_update_graph(struct backend *backend, void *graph, void *native, const struct planning *planning,
                                size_t *out_patches) {
    struct import_request request = {native, .planning = planning, .needs_exec = true};
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, renew(graph, &request, out_patches));
}

reel_status rl_gpu_improve_graph(struct backend *backend, void *graph, const struct planning *planning,
                                 struct idle_test idle) {
    struct foreign *foreign = graph;
    struct import_request request = {foreign->graph, .planning = planning, .idle = idle};
    if (foreign->stands_alone.cause) return REEL_OK;
    foreign->kernels = rl_kernel_set_hold(((struct gpu *)backend)->program_kernels);
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, renew(foreign, &request, &(size_t){0}));
}

static reel_status clone_into(const struct foreign *foreign, struct foreign *copy) {
    CUgraph clone = NULL;
    if (!foreign->graph)
        return FAIL(REEL_UNSUPPORTED, "the imported graph cannot be part of another: %s",
                    foreign->import->obstacle.cause);
    TRY(CU(GraphClone, &clone, foreign->graph));
    copy->graph = clone;
    copy->kernels = rl_kernel_set_hold(foreign->kernels);
    return REEL_OK;
}

static reel_status copy_graph(struct foreign *foreign, void **out_graph) {
    struct foreign *copy;
    TRY(rl_foreign_create(&copy));
    reel_status status = WITH_FOREIGN(foreign, clone_into(foreign, copy));
    if (status == REEL_OK)
        *out_graph = copy;
    else
        (void)rl_foreign_destroy(copy);
    return status;
}

reel_status rl_gpu_copy_graph(struct backend *backend, void *graph, void **out_graph) {
    RETURN_IN_CONTEXT((struct gpu *)backend, RELAXED, copy_graph(graph, out_graph));
}

void rl_gpu_explain_graph(void *graph, struct explanation *explanation) {
    struct foreign *foreign = graph;
    pthread_mutex_lock(&foreign->import_lock);
    if (foreign->import) rl_import_explain(foreign->import, explanation);
    if (foreign->stands_alone.cause)
        rl_explain_finding(explanation, FINDING_UNCHANGED, "native work, which splits the graph into several launches",
                           foreign->stands_alone);
    pthread_mutex_unlock(&foreign->import_lock);
}

reel_status rl_gpu_draw_graph(void *graph, struct picture picture, char **out_text) {
    struct foreign *foreign = graph;
    pthread_mutex_lock(&foreign->import_lock);
    if (!foreign->import->obstacle.cause) {
        picture.ops = foreign->import->root.traced.ops;
        picture.plan = &foreign->import->root.schedule.plan;
    }
    reel_status status = rl_dot(&picture, out_text);
    pthread_mutex_unlock(&foreign->import_lock);
    return status;
}
