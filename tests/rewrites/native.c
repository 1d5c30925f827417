/* Makes a program's CUgraph with bare driver calls, as the capture of one stream would be, and gives it to Reel. */
#include "worker.h"

static void describe_launch(const struct worker *worker, const struct action *action, CUgraphNodeParams *out) {
    out->type = CU_GRAPH_NODE_TYPE_KERNEL;
    out->kernel.func = worker->code->functions[action->kernel];
    out->kernel.gridDimX = action->grid[0];
    out->kernel.gridDimY = action->grid[1];
    out->kernel.gridDimZ = action->grid[2];
    out->kernel.blockDimX = action->block[0];
    out->kernel.blockDimY = action->block[1];
    out->kernel.blockDimZ = action->block[2];
    out->kernel.sharedMemBytes = shared_bytes_of(action);
}

static void describe_fill(const struct action *action, const struct operands *job, CUcontext context,
                          CUgraphNodeParams *out) {
    out->type = CU_GRAPH_NODE_TYPE_MEMSET;
    out->memset.dst = (uintptr_t)job->to;
    out->memset.value = (unsigned)action->trips;
    out->memset.elementSize = 4;
    out->memset.width = (size_t)action->length;
    out->memset.height = 1;
    out->memset.ctx = context;
}

static void describe_copy(const struct action *action, const struct operands *job, CUcontext context,
                          CUgraphNodeParams *out) {
    CUDA_MEMCPY3D *copy = &out->memcpy.copyParams;
    out->type = CU_GRAPH_NODE_TYPE_MEMCPY;
    out->memcpy.copyCtx = context;
    copy->srcMemoryType = copy->dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    copy->srcDevice = (uintptr_t)job->from;
    copy->dstDevice = (uintptr_t)job->to;
    copy->WidthInBytes = 4 * (size_t)action->length;
    copy->Height = copy->Depth = 1;
}

static bool add_node(struct worker *worker, const struct program *program, const struct action *action, CUgraph graph,
                     CUgraphNode *last) {
    struct operands job = operands_of(worker, program, action);
    void *apart[] = {&job.to, &job.from, &job.extra, &job.count, &job.trips, &job.stride, &job.factor};
    CUgraphNode before = *last;
    CUcontext context;
    CUgraphNodeParams node;
    memset(&node, 0, sizeof node);
    NEED_CU(CtxGetCurrent, &context);
    switch (action->kind) {
    case LAUNCH:
        describe_launch(worker, action, &node);
        node.kernel.kernelParams = apart; /* the struct begins with `to` */
        break;
    case FILL: describe_fill(action, &job, context, &node); break;
    case COPY: describe_copy(action, &job, context, &node); break;
    case HOST_CALL:
        node.type = CU_GRAPH_NODE_TYPE_HOST;
        node.host = (CUDA_HOST_NODE_PARAMS){change_pinned_area, job.to};
    }
    NEED_CU(GraphAddNode, last, graph, before ? &before : NULL, NULL, before != NULL, &node);
    return true;
}

static bool fill_and_give(struct worker *worker, const struct program *program, CUgraph native, reel_graph *graph) {
    reel_image images[MODULES];
    CUgraphNode last = NULL;
    for (size_t i = 0; i < program->count; i++) NEED(add_node(worker, program, &program->actions[i], native, &last));
    for (size_t i = 0; i < MODULES; i++)
        images[i] = (reel_image){worker->machine->ptx[i].bytes, .size = worker->machine->ptx[i].size};
    reel_import_options options = {.plan = program->plan, .images = images, .image_count = MODULES};
    NEED_REEL(graph->id ? reel_graph_update(*graph, native)
                        : reel_graph_import(worker->device, native, &options, graph));
    return true;
}

bool import_or_update(struct worker *worker, const struct program *program, reel_graph *graph) {
    CUgraph native;
    NEED_CU(GraphCreate, &native, 0);
    bool is_given = fill_and_give(worker, program, native, graph);
    NEED_CU(GraphDestroy, native);
    return is_given;
}
