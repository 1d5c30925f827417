/* Keeps a graph that the driver captured, and the one executable that it may have. */
#include "cuda/foreign.h"

#include "cuda/import/import.h"

#include <inttypes.h>

reel_status rl_foreign_create(struct foreign **out) {
    TRY(NEW(*out, 1));
    pthread_mutex_init(&(*out)->lock, NULL);
    pthread_mutex_init(&(*out)->import_lock, NULL);
    return REEL_OK;
}

static reel_status wrap(CUgraph graph, struct foreign **out) {
    size_t count = 0;
    struct obstacle obstacle;
    TRY(CU(GraphGetNodes, graph, NULL, &count));
    if (!count) return REEL_OK;
    TRY(rl_find_import_obstacle(graph, &obstacle));
    TRY(rl_foreign_create(out));
    (*out)->graph = graph;
    (*out)->stands_alone = obstacle;
    return REEL_OK;
}

reel_status rl_foreign_adopt(CUgraph graph, struct foreign **out) {
    *out = NULL;
    reel_status status = wrap(graph, out);
    if (!*out) (void)rl_cu.GraphDestroy(graph);
    return status;
}

static reel_status instantiate(struct foreign *foreign, uint64_t flags) {
    CUgraphExec exec = NULL;
    if (foreign->exec && flags & ~foreign->flags)
        return FAIL(REEL_UNSUPPORTED,
                    "the native work has one executable, made with native_flags 0x%" PRIx64 ", but this capture asks "
                    "for 0x%" PRIx64 "; give them to the capture that first records the work",
                    foreign->flags, flags);
    if (foreign->exec) return REEL_OK;
    TRY(CU(GraphInstantiateWithFlags, &exec, foreign->graph, flags));
    foreign->exec = exec;
    foreign->flags = flags;
    return REEL_OK;
}

reel_status rl_foreign_instantiate(struct foreign *foreign, uint64_t flags) {
    return WITH_FOREIGN(foreign, instantiate(foreign, flags));
}

reel_status rl_foreign_destroy(struct foreign *foreign) {
    reel_status of_exec = foreign->exec ? CU(GraphExecDestroy, foreign->exec) : REEL_OK;
    reel_status of_graph = foreign->graph ? CU(GraphDestroy, foreign->graph) : REEL_OK;
    if (foreign->import) rl_import_free(foreign->import);
    free(foreign->import);
    rl_kernel_set_drop(foreign->kernels);
    pthread_mutex_destroy(&foreign->import_lock);
    pthread_mutex_destroy(&foreign->lock);
    free(foreign);
    return of_graph == REEL_OK ? of_exec : of_graph;
}

struct import_target {
    struct launch_target base;
    const struct import *import;
};

static reel_status launch_import(struct launch_target *target, void *built) {
    return CU(GraphLaunch, rl_import_exec(((struct import_target *)target)->import, built), target->stream);
}

static reel_status upload_import(struct launch_target *target, void *built) {
    return CU(GraphUpload, rl_import_exec(((struct import_target *)target)->import, built), target->stream);
}

static reel_status launch_locked(struct foreign *foreign, CUstream stream, struct tuned_launch *launch) {
    struct import_target target = {{stream, launch->only_uploads ? upload_import : launch_import}, foreign->import};
    launch->setbacks = foreign->setbacks;
    foreign->launches += !launch->only_uploads;
    return rl_import_launch(foreign->import, launch, &target.base);
}

reel_status rl_foreign_launch(struct foreign *foreign, CUstream stream, struct tuned_launch *launch) {
    return WITH_FOREIGN(foreign, launch_locked(foreign, stream, launch));
}

reel_status rl_foreign_report(struct foreign *foreign, bool with_outcomes, struct tuning_report *out) {
    pthread_mutex_lock(&foreign->import_lock);
    reel_status status = foreign->import->tuner ? rl_tuner_report(foreign->import->tuner, with_outcomes, out) : REEL_OK;
    pthread_mutex_unlock(&foreign->import_lock);
    return status;
}

void rl_foreign_note_export(struct foreign *foreign) {
    pthread_mutex_lock(&foreign->import_lock);
    foreign->is_exported = true;
    if (foreign->import && foreign->import->tuner) rl_tuner_stop(foreign->import->tuner, WHY_EXPORTED);
    pthread_mutex_unlock(&foreign->import_lock);
}
