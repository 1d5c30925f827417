/* Scenarios that patch, disable and update. */
#include "rig.h"

static void patch_and_print(struct line *line, const struct step *step, const char *what) {
    MUST(try_patch(line, *step));
    launch_and_print(line, what);
}

void kernel_patches(void) {
    struct line line;
    struct step *steps = line.steps;
    uint32_t *spare = new_word(9);
    begin_line(&line);
    launch_and_print(&line, "as made");
    patch_twice(&line, &steps[0]);
    patch_twice(&line, &steps[1]);
    patch_and_print(&line, &steps[2], "values");
    steps[1].in = steps[0].out;
    patch_and_print(&line, &steps[1], "a pointer into the other chain");
    steps[2].in = spare;
    patch_and_print(&line, &steps[2], "a pointer into a new allocation");
    steps[3].blocks = 5;
    patch_and_print(&line, &steps[3], "the grid");
    steps[3].threads = 64;
    patch_and_print(&line, &steps[3], "the block");
    steps[2].function = function_named(kernels, "twist");
    patch_and_print(&line, &steps[2], "another function");
    for (steps[4].amount = 7; steps[4].amount < 9; steps[4].amount++) {
        CUgraphNodeParams general = {CU_GRAPH_NODE_TYPE_KERNEL, .reserved1 = {0}};
        general.kernel = parameters_of(&steps[4]);
        MUST(cu.GraphExecNodeSetParams(line.exec, steps[4].node, &general));
        launch_and_print(&line, "the general setter");
    }
    end_line(&line);
    MUST(cu.MemFree((uintptr_t)spare));
}

void refused_patches(void) {
    struct line line;
    begin_line(&line);
    patch_twice(&line, &line.steps[0]);
    struct step crowded = line.steps[0], empty = crowded, stranger = crowded;
    CUgraph other = capture(&stranger, 1);
    CUDA_MEMSET_NODE_PARAMS fill = {(uintptr_t)line.words[0], 0, 1, 4, 1, 1};
    crowded.threads = 2048;
    empty.blocks = 0;
    show("too many threads", try_patch(&line, crowded));
    show("no blocks", try_patch(&line, empty));
    show("a stranger", try_patch(&line, stranger));
    show("a kernel as a memset", cu.GraphExecMemsetNodeSetParams(line.exec, crowded.node, &fill, context));
    launch_and_print(&line, "afterwards");
    CUgraphNodeParams general = {CU_GRAPH_NODE_TYPE_KERNEL, .reserved1 = {0}, .reserved2 = 1};
    general.kernel = parameters_of(&line.steps[0]);
    show("reserved bytes", cu.GraphExecNodeSetParams(line.exec, crowded.node, &general));
    expect_hand_back(&line.expected, "a call that Reel does not follow");
    launch_and_print(&line, "handed back");
    end_line(&line);
    MUST(cu.GraphDestroy(other));
}

/* The driver judges a patch by the kernel's limit at that time. */
void changing_limit(void) {
    enum { BYTES = 100000 };
    const CUfunction_attribute limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    struct line line;
    begin_line(&line);
    CUDA_KERNEL_NODE_PARAMS parameters = parameters_of(&line.steps[0]);
    parameters.sharedMemBytes = BYTES;
    for (int round = 0; round < 5; round++) {
        line.steps[0].amount++;
        MUST(cu.FuncSetAttribute(parameters.func, limit, round == 3 ? BYTES / 2 : BYTES));
        show("a patch", cu.GraphExecKernelNodeSetParams(line.exec, line.steps[0].node, &parameters));
        MUST(cu.FuncSetAttribute(parameters.func, limit, BYTES));
        launch_and_print(&line, "patched");
    }
    MUST(cu.FuncSetAttribute(parameters.func, limit, BYTES / 2));
    MUST(cu.GraphDestroy(line.graph));
    line.graph = NULL;
    launch_and_print(&line, "with a lower limit and no source");
    end_line(&line);
}

/* ---- Other nodes than kernels ---- */

struct host_job {
    const uint32_t *word;
    uint32_t sum;
};

static void add_up(void *user) {
    struct host_job *job = user;
    job->sum = job->sum * 3 + *job->word;
}

struct mixed_graph {
    struct line line;
    CUgraphNode wait, memset, copy, host, record;
    CUDA_MEMSET_NODE_PARAMS fill;
    CUDA_MEMCPY3D move;
    struct host_job jobs[2];
    CUevent events[3];
};

static CUgraphNode add_event_node(CUgraph graph, const CUgraphNode *after, CUgraphNodeType type, CUevent event) {
    CUgraphNodeParams parameters = {type, .reserved1 = {0}};
    CUgraphNode node;
    parameters.eventRecord.event = event;
    MUST(cu.GraphAddNode(&node, graph, after, NULL, after != NULL, &parameters));
    return node;
}

/* It waits for an event, fills, copies, runs the line, adds up on the host and records an event. */
static void begin_mixed_graph(struct mixed_graph *g) {
    plan_line(&g->line, kernels);
    uint32_t **words = g->line.words;
    CUgraph graph = capture(g->line.steps, STEPS);
    for (size_t i = 0; i < 3; i++) MUST(cu.EventCreate(&g->events[i], 0));
    g->fill = (CUDA_MEMSET_NODE_PARAMS){(uintptr_t)words[0], 0, 5, 2, 1, 1};
    g->move = (CUDA_MEMCPY3D){.srcDevice = (uintptr_t)words[1], .dstDevice = (uintptr_t)words[2], .WidthInBytes = 2};
    g->move.srcMemoryType = g->move.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    g->move.Height = g->move.Depth = 1;
    g->jobs[0] = g->jobs[1] = (struct host_job){words[1], 1};
    g->wait = add_event_node(graph, NULL, CU_GRAPH_NODE_TYPE_WAIT_EVENT, g->events[0]);
    MUST(cu.GraphAddMemsetNode(&g->memset, graph, &g->wait, 1, &g->fill, context));
    MUST(cu.GraphAddMemcpyNode(&g->copy, graph, &g->memset, 1, &g->move, context));
    MUST(cu.GraphAddDependencies(graph, &g->copy, &g->line.steps[0].node, NULL, 1));
    MUST(cu.GraphAddHostNode(&g->host, graph, &g->line.steps[STEPS - 1].node, 1,
                             &(CUDA_HOST_NODE_PARAMS){add_up, &g->jobs[0]}));
    g->record = add_event_node(graph, &g->host, CU_GRAPH_NODE_TYPE_EVENT_RECORD, g->events[1]);
    instantiate(&g->line, graph, 0);
}

/* An event has a time only once it has been recorded. */
static void launch_mixed_graph(struct mixed_graph *g, const char *what) {
    float time;
    launch_and_print(&g->line, what);
    printf("%s: the host has %08x and %08x\n", scenario, g->jobs[0].sum, g->jobs[1].sum);
    show("timing the last event", cu.EventElapsedTime(&time, g->events[2], g->events[2]));
}

void other_patches(void) {
    struct mixed_graph g;
    begin_mixed_graph(&g);
    launch_mixed_graph(&g, "as made");
    for (unsigned i = 2; i < ARRAYS; i++) {
        g.fill.dst = g.move.srcDevice = (uintptr_t)g.line.words[i];
        g.move.dstDevice = (uintptr_t)g.line.words[i - 2];
        g.fill.value = i;
        MUST(cu.GraphExecMemsetNodeSetParams(g.line.exec, g.memset, &g.fill, context));
        launch_mixed_graph(&g, "the memset");
        MUST(cu.GraphExecMemcpyNodeSetParams(g.line.exec, g.copy, &g.move, context));
        launch_mixed_graph(&g, "the copy");
    }
    MUST(cu.GraphExecHostNodeSetParams(g.line.exec, g.host, &(CUDA_HOST_NODE_PARAMS){add_up, &g.jobs[1]}));
    launch_mixed_graph(&g, "the host node");
    MUST(cu.GraphExecEventRecordNodeSetEvent(g.line.exec, g.record, g.events[2]));
    MUST(cu.GraphExecEventWaitNodeSetEvent(g.line.exec, g.wait, g.events[1]));
    launch_mixed_graph(&g, "the events");
    end_line(&g.line);
    for (size_t i = 0; i < 3; i++) MUST(cu.EventDestroy(g.events[i]));
}

/* ---- Disabling and updating ---- */

static CUresult update(const struct line *line, CUgraph graph) {
    return cu.GraphExecUpdate(line->exec, graph, &(CUgraphExecUpdateResultInfo){0});
}

/* From a new capture, which leaves the nodes of `line` as they are. */
static CUresult update_with(const struct line *line, struct line other, size_t steps) {
    CUgraph graph = capture(other.steps, steps);
    CUresult result = update(line, graph);
    MUST(cu.GraphDestroy(graph));
    return result;
}

void disabling(void) {
    struct line line;
    begin_line(&line);
    launch_and_print(&line, "as made");
    for (unsigned round = 0; round < 5; round++) {
        unsigned is_enabled = 9;
        MUST(cu.GraphNodeSetEnabled(line.exec, line.steps[2].node, round % 2));
        patch_twice(&line, &line.steps[2]);
        MUST(cu.GraphNodeGetEnabled(line.exec, line.steps[2].node, &is_enabled));
        launch_and_print(&line, is_enabled ? "enabled" : "disabled");
    }
    MUST(update_with(&line, line, STEPS));
    expect_hand_back(&line.expected, "while one of its nodes was disabled");
    launch_and_print(&line, "updated while disabled");
    end_line(&line);
}

void updates(void) {
    struct line line;
    begin_line(&line);
    struct line other = line;
    patch_twice(&line, &line.steps[0]);
    line.steps[1].in = line.steps[0].out;
    CUDA_KERNEL_NODE_PARAMS changed = parameters_of(&line.steps[1]);
    MUST(cu.GraphKernelNodeSetParams(line.steps[1].node, &changed));
    launch_and_print(&line, "a change to the source alone");
    MUST(update(&line, line.graph));
    launch_and_print(&line, "the same graph, changed");
    patch_twice(&line, &line.steps[2]);
    show("a shorter graph", update_with(&line, other, STEPS - 1));
    launch_and_print(&line, "a refused update");
    other.steps[3].function = function_named(kernels, "twist");
    MUST(update_with(&line, other, STEPS));
    launch_and_print(&line, "a new capture");
    expect_hand_back(&line.expected, "after updating it from another graph");
    patch_and_print(&line, &line.steps[0], "a patch after it");
    end_line(&line);
}

/* Two steps change places, and then a handle names the step that stands in its old place. */
void update_with_other_edges(void) {
    static const CUgraphEdgeData ordinary;
    static const size_t order[] = {0, 2, 1, 3};
    struct line line;
    struct step *steps = line.steps;
    begin_line(&line);
    launch_and_print(&line, "as made");
    for (size_t i = 0; i < 3; i++)
        MUST(cu.GraphRemoveDependencies(line.graph, &steps[i].node, &steps[i + 1].node, &ordinary, 1));
    for (size_t i = 0; i < 3; i++)
        MUST(cu.GraphAddDependencies(line.graph, &steps[order[i]].node, &steps[order[i + 1]].node, NULL, 1));
    MUST(update(&line, line.graph));
    launch_and_print(&line, "updated");
    expect_hand_back(&line.expected, "with other edges");
    steps[1].amount = 99;
    patch_and_print(&line, &steps[1], "patched");
    end_line(&line);
}

void update_with_other_clusters(void) {
    struct line line;
    plan_line(&line, kernels);
    line.steps[1].blocks = 2;
    instantiate(&line, capture(line.steps, STEPS), 0);
    launch_and_print(&line, "as made");
    MUST(cu.GraphKernelNodeSetAttribute(line.steps[1].node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                        &(CUlaunchAttributeValue){.clusterDim = {2, 1, 1}}));
    MUST(update(&line, line.graph));
    expect_hand_back(&line.expected, "has clusters");
    launch_and_print(&line, "updated");
    end_line(&line);
}

void frequent_updates(void) {
    struct line line;
    begin_line(&line);
    launch_on(&line, stream);
    line.expected.server = BY_EITHER;
    for (uint32_t round = 0; round < 24; round++) {
        if (round == 16) expect_hand_back(&line.expected, "updates it too often");
        line.steps[0].amount = round;
        MUST(update_with(&line, line, STEPS));
        launch_on(&line, stream);
    }
    end_line(&line);
}

void destroyed_source(void) {
    struct line line;
    begin_line(&line);
    patch_twice(&line, &line.steps[0]);
    patch_twice(&line, &line.steps[1]);
    MUST(cu.GraphDestroy(line.graph));
    line.graph = NULL;
    launch_and_print(&line, "without the source");
    make_unfollowed_call(&line);
    launch_and_print(&line, "handed back");
    end_line(&line);
}

void child_patch(void) {
    struct line line;
    CUgraphNode child;
    plan_line(&line, kernels);
    struct line inner = line;
    CUgraph graph = capture(line.steps, STEPS), first = capture(inner.steps, 3);
    inner.steps[1].amount = 77;
    CUgraph second = capture(inner.steps, 3);
    MUST(cu.GraphAddChildGraphNode(&child, graph, &line.steps[STEPS - 1].node, 1, first));
    instantiate(&line, graph, 0);
    patch_twice(&line, &line.steps[0]);
    launch_and_print(&line, "as made");
    MUST(cu.GraphExecChildGraphNodeSetParams(line.exec, child, second));
    expect_hand_back(&line.expected, "a call that Reel does not follow");
    launch_and_print(&line, "another child");
    end_line(&line);
    MUST(cu.GraphDestroy(first));
    MUST(cu.GraphDestroy(second));
}
