/* Makes a program's CUgraph with bare driver calls. */
#include "worker.h"

#include "base/heap.h"

enum { PORT_LAUNCH_ORDER = 2 };

static bool build_peers(struct worker *worker, const struct program *program, int parent, CUgraph *out,
                        CUgraphNode *nodes);

static bool add_kernel(struct worker *worker, CUgraph graph, const struct step *step, CUgraphNode *out) {
    /* The stand-in runs one node at a time, so a delay would show nothing there. */
    struct operands job = {first_byte(worker, step->to),
                           first_byte(worker, step->from),
                           first_byte(worker, step->extra),
                           step->count,
                           step->value,
                           worker->machine->is_standin ? step->delay % 2 : step->delay,
                           step->first};
    /* These kernels find that slice by themselves, and an argument would give it away. */
    if (step->kernel == CHASE || step->kernel == KEEP) job.to = NULL;
    if (step->kernel == WEIGH) job.extra = NULL;
    void *apart[] = {&job.to, &job.from, &job.extra, &job.count, &job.salt, &job.delay, &job.first}, *whole = &job;
    CUgraphNodeParams node;
    memset(&node, 0, sizeof node);
    node.type = CU_GRAPH_NODE_TYPE_KERNEL;
    node.kernel.func = worker->functions[step->kernel];
    node.kernel.gridDimX = step->grid;
    node.kernel.blockDimX = step->block;
    node.kernel.gridDimY = node.kernel.gridDimZ = node.kernel.blockDimY = node.kernel.blockDimZ = 1;
    node.kernel.sharedMemBytes = step->shared_bytes;
    node.kernel.kernelParams = step->kernel == BUNDLE ? &whole : apart;
    NEED_CU(GraphAddNode, out, graph, NULL, NULL, 0, &node);
    CUlaunchAttributeValue cluster = {.clusterDim = {step->cluster, 1, 1}};
    if (step->cluster) NEED_CU(GraphKernelNodeSetAttribute, *out, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &cluster);
    return true;
}

static bool add_memset(struct worker *worker, CUgraph graph, const struct step *step, CUgraphNode *out) {
    CUgraphNodeParams node;
    memset(&node, 0, sizeof node);
    node.type = CU_GRAPH_NODE_TYPE_MEMSET;
    node.memset.dst = (uintptr_t)first_byte(worker, step->to);
    node.memset.pitch = step->to.pitch;
    node.memset.value = step->value >> (32 - 8 * step->element_size);
    node.memset.elementSize = step->element_size;
    node.memset.width = step->to.width / step->element_size;
    node.memset.height = step->to.rows;
    node.memset.ctx = worker->context;
    NEED_CU(GraphAddNode, out, graph, NULL, NULL, 0, &node);
    return true;
}

struct named_end {
    CUmemorytype type;
    unsigned char *host;
    CUdeviceptr device;
    size_t x, y, pitch, height;
};

/* With an origin, the pointer lies before the first byte, and the coordinates make up for it. */
static struct named_end name_end(const struct worker *worker, const struct step *step, struct slice slice) {
    struct named_end end = {.type = slice.area < PINNED_AREA ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST};
    if (step->is_unified && slice.area <= PINNED_AREA) end.type = CU_MEMORYTYPE_UNIFIED;
    if (step->has_origin) {
        end.x = MIN(slice.offset, slice.rows > 1 ? slice.pitch - slice.width : 24);
        end.y = slice.rows > 1 && slice.offset - end.x >= slice.pitch;
    }
    end.pitch = slice.rows > 1 ? slice.pitch : end.x + slice.width;
    end.height = end.y + slice.rows;
    unsigned char *base = (unsigned char *)first_byte(worker, slice) - end.x - end.y * end.pitch;
    if (end.type == CU_MEMORYTYPE_HOST) end.host = base;
    if (end.type != CU_MEMORYTYPE_HOST) end.device = (uintptr_t)base;
    return end;
}

static bool add_copy(struct worker *worker, CUgraph graph, const struct step *step, CUgraphNode *out) {
    struct named_end from = name_end(worker, step, step->from), to = name_end(worker, step, step->to);
    CUDA_MEMCPY3D copy = {.srcXInBytes = from.x,
                          .srcY = from.y,
                          .srcMemoryType = from.type,
                          .srcHost = from.host,
                          .srcDevice = from.device,
                          .srcPitch = from.pitch,
                          .srcHeight = from.height,
                          .dstXInBytes = to.x,
                          .dstY = to.y,
                          .dstMemoryType = to.type,
                          .dstHost = to.host,
                          .dstDevice = to.device,
                          .dstPitch = to.pitch,
                          .dstHeight = to.height,
                          .WidthInBytes = step->to.width,
                          .Height = step->to.rows,
                          .Depth = 1};
    NEED_CU(GraphAddMemcpyNode, out, graph, NULL, 0, &copy, worker->context);
    return true;
}

static void run_host_job(void *user) {
    const struct host_job *job = user;
    for (size_t i = 0; i < job->count; i++) job->to[i] = job->to[i] * 17 + job->salt;
}

static bool add_host_call(struct worker *worker, CUgraph graph, const struct step *step, CUgraphNode *out) {
    struct host_job *job = &worker->jobs[worker->builds % 2][step->value % MAX_STEPS];
    *job = (struct host_job){first_byte(worker, step->to), step->count, step->value};
    NEED_CU(GraphAddHostNode, out, graph, NULL, 0, &(CUDA_HOST_NODE_PARAMS){run_host_job, job});
    return true;
}

static bool add_event(struct worker *worker, CUgraph graph, const struct step *step, CUgraphNode *out) {
    CUgraphNodeParams node;
    memset(&node, 0, sizeof node);
    node.type = step->kind == WAIT ? CU_GRAPH_NODE_TYPE_WAIT_EVENT : CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    node.eventWait.event = (step->kind == WAIT ? worker->awaited : worker->recorded)[step->value % MAX_STEPS];
    NEED_CU(GraphAddNode, out, graph, NULL, NULL, 0, &node);
    return true;
}

static bool add_child(struct worker *worker, CUgraph graph, const struct program *program, size_t index,
                      CUgraphNode *nodes) {
    CUgraph child;
    NEED(build_peers(worker, program, (int)index, &child, nodes));
    CUresult added = worker->cu->GraphAddChildGraphNode(&nodes[index], graph, NULL, 0, child);
    NEED_CU(GraphDestroy, child);
    return driver_agrees(worker, "cuGraphAddChildGraphNode", added);
}

static bool add_step(struct worker *worker, CUgraph graph, const struct program *program, size_t index,
                     CUgraphNode *nodes) {
    const struct step *step = &program->steps[index];
    switch (step->kind) {
    case KERNEL: return add_kernel(worker, graph, step, &nodes[index]);
    case MEMSET: return add_memset(worker, graph, step, &nodes[index]);
    case COPY: return add_copy(worker, graph, step, &nodes[index]);
    case HOST: return add_host_call(worker, graph, step, &nodes[index]);
    case CHILD: return add_child(worker, graph, program, index, nodes);
    case EMPTY: NEED_CU(GraphAddEmptyNode, &nodes[index], graph, NULL, 0); return true;
    default: return add_event(worker, graph, step, &nodes[index]);
    }
}

static bool add_edges(struct worker *worker, CUgraph graph, const struct program *program, size_t index,
                      const CUgraphNode *nodes) {
    const struct step *step = &program->steps[index];
    /* NVIDIA does not say what a wait covers behind the port of launch order, so a GPU is not given that port. */
    bool by_launch_order = worker->machine->is_standin && index % 3 == 0;
    CUgraphEdgeData early = {.from_port = by_launch_order ? PORT_LAUNCH_ORDER : CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                             .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    FOR_EACH_STEP(i, step->after) {
        NEED_CU(GraphAddDependencies, graph, &nodes[i], &nodes[index], step->programmatic & STEP(i) ? &early : NULL, 1);
    }
    return true;
}

static bool fill_graph(struct worker *worker, CUgraph graph, const struct program *program, int parent,
                       CUgraphNode *nodes) {
    size_t order[MAX_STEPS] = {0}, count = 0;
    uint64_t random = program->order_of_adding;
    for (size_t i = 0; i < program->count; i++) {
        if (program->steps[i].parent != parent) continue;
        size_t place = program->order_of_adding ? draw(&random, (uint32_t)count + 1) : count;
        order[count++] = order[place];
        order[place] = i;
    }
    for (size_t i = 0; i < count; i++) NEED(add_step(worker, graph, program, order[i], nodes));
    for (size_t i = 0; i < count; i++) NEED(add_edges(worker, graph, program, order[i], nodes));
    return true;
}

static bool build_peers(struct worker *worker, const struct program *program, int parent, CUgraph *out,
                        CUgraphNode *nodes) {
    NEED_CU(GraphCreate, out, 0);
    if (fill_graph(worker, *out, program, parent, nodes)) return true;
    worker->cu->GraphDestroy(*out);
    *out = NULL;
    return false;
}

bool build(struct worker *worker, const struct program *program, struct built *out) {
    worker->builds++;
    return build_peers(worker, program, -1, &out->graph, out->nodes);
}
