/* The hooks on graphs and executables. But for launches and deferred patches, the program's own executable takes every
 * call first, so the statuses are the driver's. */
#include "run/hooks.h"
#include "run/real.h"
#include "run/registry.h"

/* ---- Instantiating and destroying ---- */

static CUresult follow(CUresult result, const CUgraphExec *exec, CUgraph graph, uint64_t flags) {
    if (result == CUDA_SUCCESS) rl_follow(*exec, graph, flags);
    return result;
}

CUresult cuGraphInstantiate(CUgraphExec *out, CUgraph graph, CUgraphNode *out_node, char *log, size_t log_size) {
    return follow(rl_real.cuGraphInstantiate(out, graph, out_node, log, log_size), out, graph, 0);
}

CUresult cuGraphInstantiate_v2(CUgraphExec *out, CUgraph graph, CUgraphNode *out_node, char *log, size_t log_size) {
    return follow(rl_real.cuGraphInstantiate_v2(out, graph, out_node, log, log_size), out, graph, 0);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph, unsigned long long flags) {
    return follow(rl_real.cuGraphInstantiateWithFlags(out, graph, flags), out, graph, flags);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *out, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters) {
    CUresult result = rl_real.cuGraphInstantiateWithParams(out, graph, parameters);
    return follow(result, out, graph, parameters ? parameters->flags : 0);
}

CUresult cuGraphInstantiateWithParams_ptsz(CUgraphExec *out, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters) {
    CUresult result = rl_real.cuGraphInstantiateWithParams_ptsz(out, graph, parameters);
    return follow(result, out, graph, parameters ? parameters->flags : 0);
}

CUresult cuGraphExecDestroy(CUgraphExec exec) {
    struct follower *follower = rl_follower_enter(exec);
    if (follower) {
        for (size_t i = 0; i < follower->nodes.count; i++) rl_followed_node_at(follower, i)->has_deferred_patch = false;
        rl_follower_end(follower, false);
        rl_follower_remove(follower);
    }
    return rl_real.cuGraphExecDestroy(exec);
}

/* A deferred patch names its node in the source graph, so it is applied while that node is still there. */
static void apply_deferred(struct follower *follower, void *unused) {
    (void)unused;
    rl_follower_apply_deferred(follower);
}

static void apply_and_forget_source(struct follower *follower, void *unused) {
    apply_deferred(follower, unused);
    follower->has_source_nodes = false;
}

CUresult cuGraphDestroy(CUgraph graph) {
    if (graph) rl_for_each_follower(graph, apply_and_forget_source, NULL);
    return rl_real.cuGraphDestroy(graph);
}

static void stop_if_changed(struct follower *follower, void *node) {
    if (rl_map_find(&follower->nodes, (uintptr_t)node))
        rl_follower_stop(follower, "the program destroyed a node that it had changed");
}

CUresult cuGraphDestroyNode(CUgraphNode node) {
    rl_for_each_follower(NULL, stop_if_changed, node);
    return rl_real.cuGraphDestroyNode(node);
}

/* ---- Launching ---- */

static CUresult launch(CUgraphExec exec, CUstream stream) {
    struct follower *follower = rl_follower_enter(exec);
    if (!follower) return rl_real.cuGraphLaunch(exec, stream);
    CUresult result = rl_follower_launch(follower, stream);
    rl_follower_leave(follower);
    return result;
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
    return launch(exec, stream);
}

CUresult cuGraphLaunch_ptsz(CUgraphExec exec, CUstream stream) {
    return launch(exec, stream ? stream : CU_STREAM_PER_THREAD);
}

/* ---- Updates ---- */

/* A refused update leaves the executable as it was, and so it must have its patches. */
static struct follower *begin_update(CUgraphExec exec) {
    struct follower *follower = rl_follower_enter(exec);
    if (follower) rl_follower_apply_deferred(follower);
    return follower;
}

static CUresult end_update(struct follower *follower, CUgraph graph, CUresult result) {
    if (!follower) return result;
    if (result == CUDA_SUCCESS) rl_follower_note_update(follower, graph, rl_follower_has_source(follower, graph));
    rl_follower_leave(follower);
    return result;
}

CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphNode *out_node, void *out_result) {
    struct follower *follower = begin_update(exec);
    return end_update(follower, graph, rl_real.cuGraphExecUpdate(exec, graph, out_node, out_result));
}

CUresult cuGraphExecUpdate_v2(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo *out_info) {
    struct follower *follower = begin_update(exec);
    return end_update(follower, graph, rl_real.cuGraphExecUpdate_v2(exec, graph, out_info));
}

/* ---- Single nodes ---- */

/* Each setter's arguments are put into the driver's general form, in which Reel follows them all. */
struct node_patch {
    CUgraphNodeParams parameters;
    CUgraphNode node;
    struct follower *follower;
};

static void describe(struct node_patch *patch, CUgraphNode node, CUgraphNodeType type) {
    memset(patch, 0, sizeof *patch);
    patch->parameters.type = type;
    patch->node = node;
}

/* True if Reel has taken it, and then the call is over. */
static bool defer(struct node_patch *patch, CUgraphExec exec) {
    patch->follower = rl_follower_enter(exec);
    if (!patch->follower || !rl_follower_defer_patch(patch->follower, patch->node, &patch->parameters)) return false;
    rl_follower_leave(patch->follower);
    return true;
}

static CUresult note(struct node_patch *patch, CUresult result) {
    if (!patch->follower) return result;
    if (result == CUDA_SUCCESS) rl_follower_note_patch(patch->follower, patch->node, &patch->parameters);
    rl_follower_leave(patch->follower);
    return result;
}

/* `real_call` is made only if Reel does not defer the patch. */
#define PATCH(patch, exec, real_call) (defer(patch, exec) ? CUDA_SUCCESS : note(patch, real_call))

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *kernel) {
    struct node_patch patch;
    describe(&patch, node, CU_GRAPH_NODE_TYPE_KERNEL);
    if (kernel) patch.parameters.kernel = *kernel;
    return PATCH(&patch, exec, rl_real.cuGraphExecKernelNodeSetParams_v2(exec, node, kernel));
}

/* The first form of the struct ends before `kern`. */
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode node, const void *kernel) {
    struct node_patch patch;
    describe(&patch, node, CU_GRAPH_NODE_TYPE_KERNEL);
    if (kernel) memcpy(&patch.parameters.kernel, kernel, offsetof(CUDA_KERNEL_NODE_PARAMS, kern));
    return PATCH(&patch, exec, rl_real.cuGraphExecKernelNodeSetParams(exec, node, kernel));
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_MEMCPY3D *copy,
                                        CUcontext context) {
    struct node_patch patch;
    describe(&patch, node, CU_GRAPH_NODE_TYPE_MEMCPY);
    if (copy) patch.parameters.memcpy.copyParams = *copy;
    patch.parameters.memcpy.copyCtx = context;
    return PATCH(&patch, exec, rl_real.cuGraphExecMemcpyNodeSetParams(exec, node, copy, context));
}

/* The general form begins like this one. */
CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *fill,
                                        CUcontext context) {
    struct node_patch patch;
    describe(&patch, node, CU_GRAPH_NODE_TYPE_MEMSET);
    if (fill) memcpy(&patch.parameters.memset, fill, sizeof *fill);
    patch.parameters.memset.ctx = context;
    return PATCH(&patch, exec, rl_real.cuGraphExecMemsetNodeSetParams(exec, node, fill, context));
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_HOST_NODE_PARAMS *host) {
    struct node_patch patch;
    describe(&patch, node, CU_GRAPH_NODE_TYPE_HOST);
    if (host) patch.parameters.host = *host;
    return PATCH(&patch, exec, rl_real.cuGraphExecHostNodeSetParams(exec, node, host));
}

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec exec, CUgraphNode node, CUevent event) {
    struct node_patch patch;
    describe(&patch, node, CU_GRAPH_NODE_TYPE_EVENT_RECORD);
    patch.parameters.eventRecord.event = event;
    return PATCH(&patch, exec, rl_real.cuGraphExecEventRecordNodeSetEvent(exec, node, event));
}

CUresult cuGraphExecEventWaitNodeSetEvent(CUgraphExec exec, CUgraphNode node, CUevent event) {
    struct node_patch patch;
    describe(&patch, node, CU_GRAPH_NODE_TYPE_WAIT_EVENT);
    patch.parameters.eventWait.event = event;
    return PATCH(&patch, exec, rl_real.cuGraphExecEventWaitNodeSetEvent(exec, node, event));
}

static bool is_followed_type(CUgraphNodeType type) {
    return type <= CU_GRAPH_NODE_TYPE_HOST || type == CU_GRAPH_NODE_TYPE_WAIT_EVENT ||
           type == CU_GRAPH_NODE_TYPE_EVENT_RECORD;
}

/* The driver refuses reserved bytes that are not zero, so a patch that has any must reach it. */
static bool has_zero_reserved(const CUgraphNodeParams *given) {
    static const CUgraphNodeParams zeros;
    size_t used = given->type == CU_GRAPH_NODE_TYPE_KERNEL ? sizeof given->kernel : sizeof given->reserved1;
    return !memcmp(given->reserved0, zeros.reserved0, sizeof zeros.reserved0) && !given->reserved2 &&
           !memcmp((const char *)given->reserved1 + used, zeros.reserved1, sizeof zeros.reserved1 - used);
}

CUresult cuGraphExecNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraphNodeParams *parameters) {
    if (!parameters || !is_followed_type(parameters->type) || !has_zero_reserved(parameters)) {
        rl_stop_following(exec);
        return rl_real.cuGraphExecNodeSetParams(exec, node, parameters);
    }
    struct node_patch patch = {.node = node};
    memcpy(&patch.parameters, parameters, sizeof *parameters);
    return PATCH(&patch, exec, rl_real.cuGraphExecNodeSetParams(exec, node, parameters));
}

CUresult cuGraphNodeSetEnabled(CUgraphExec exec, CUgraphNode node, unsigned is_enabled) {
    struct follower *follower = rl_follower_enter(exec);
    CUresult result = rl_real.cuGraphNodeSetEnabled(exec, node, is_enabled);
    if (follower && result == CUDA_SUCCESS) rl_follower_note_enabled(follower, node, is_enabled);
    if (follower) rl_follower_leave(follower);
    return result;
}

/* ---- Calls that Reel does not follow ---- */

void rl_stop_following(CUgraphExec exec) {
    struct follower *follower = rl_follower_enter(exec);
    if (!follower) return;
    rl_follower_stop(follower, "the program changes it with a call that Reel does not follow");
    rl_follower_leave(follower);
}

#define X(symbol, ...)                                                                                                 \
    CUresult symbol(CUgraphExec exec, CUgraphNode node, const void *parameters) {                                      \
        rl_stop_following(exec);                                                                                       \
        return rl_real.symbol(exec, node, parameters);                                                                 \
    }
UNFOLLOWED_HOOKS(X)
#undef X
