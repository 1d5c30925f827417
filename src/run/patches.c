/* Follows the program's changes to single nodes. A change that the plan was not made for gives the node more leeway,
 * and the next import allows for it. So a node breaks the plan at most three times. */
#include "ir/shape.h"
#include "run/follower.h"

static reel_status add_node(struct follower *follower, CUgraphNode handle, struct followed_node **out) {
    CUgraphNode in_clone = NULL, in_served = NULL;
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    if (!follower->clone || !follower->has_source_nodes)
        return FAIL(REEL_UNSUPPORTED,
                    "the program changes single nodes after updating it from another graph or with other edges");
    if (rl_cu.GraphNodeFindInClone(&in_clone, handle, follower->clone) != CUDA_SUCCESS)
        return FAIL(REEL_UNSUPPORTED, "the program changes a node inside a child graph");
    TRY(CU(GraphNodeGetType, in_clone, &type));
    TRY(rl_map_reserve(&follower->nodes, (size_t)follower->nodes.count + 1));
    TRY(NEW(*out, 1));
    **out = (struct followed_node){handle, .in_clone = in_clone};
    /* The import may have removed such a node, and the driver must not be asked for it then. */
    bool may_be_gone =
        type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET || type == CU_GRAPH_NODE_TYPE_EMPTY;
    if (follower->served.exec && !may_be_gone &&
        rl_cu.GraphNodeFindInClone(&in_served, in_clone, follower->served.graph) == CUDA_SUCCESS)
        (*out)->imported = rl_import_find(&follower->served.import, in_served);
    return rl_map_put(&follower->nodes, (uintptr_t)handle, (uintptr_t)*out);
}

static reel_status find_node(struct follower *follower, CUgraphNode handle, struct followed_node **out) {
    *out = rl_map_pointer(rl_map_get(&follower->nodes, (uintptr_t)handle));
    return *out ? REEL_OK : add_node(follower, handle, out);
}

static bool is_served_as_given(const struct follower *follower, const struct followed_node *node) {
    return follower->served.exec && node->imported &&
           rl_import_op(&follower->served.import, node->imported)->kind == OP_NATIVE;
}

/* ---- Kernels that Reel serves ---- */

/* A deferred patch cannot fail the program's call, so the driver must be sure to accept it. It has accepted this block
 * for the kernel before. The program may lower the kernel's limit of dynamic shared memory at any time, so a patch with
 * any must reach the driver now. */
static bool is_known_valid(const struct op *op, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    reel_shape shape = op->shape;
    if (op->kind != OP_KERNEL) return false;
    rl_read_launch(op->kernel, parameters, &shape);
    if (rl_check_required_shape(op->kernel, &shape) != REEL_OK) return false;
    if (memcmp(shape.block, op->shape.block, sizeof shape.block) != 0 || shape.shared_bytes) return false;
    return rl_is_valid_grid(shape.grid);
}

/* False if Reel's executable has not taken it. */
static bool patch_served_kernel(struct follower *follower, const struct followed_node *node,
                                const CUDA_KERNEL_NODE_PARAMS *parameters, enum leeway *out_needed) {
    *out_needed = LEEWAY_ALL;
    return node->imported &&
           rl_import_patch(&follower->served.import, node->imported, parameters, out_needed) == REEL_OK &&
           *out_needed <= node->imported->leeway && !is_served_as_given(follower, node);
}

bool rl_follower_defer_patch(struct follower *follower, CUgraphNode handle, const CUgraphNodeParams *parameters) {
    struct followed_node *node;
    enum leeway needed;
    if (!follower->served.exec || parameters->type != CU_GRAPH_NODE_TYPE_KERNEL || !handle) return false;
    if (find_node(follower, handle, &node) != REEL_OK || !node->imported) return false;
    if (!is_known_valid(rl_import_op(&follower->served.import, node->imported), &parameters->kernel)) return false;
    if (!patch_served_kernel(follower, node, &parameters->kernel, &needed)) return false;
    follower->report.patches++;
    return node->has_deferred_patch = true;
}

/* ---- Changes that the program's executable has taken ---- */

static bool has_same_values(const CUDA_KERNEL_NODE_PARAMS *old, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    reel_shape shapes[2] = {0};
    size_t offset = 0, size = 0;
    rl_read_shape(old, &shapes[0]);
    rl_read_shape(parameters, &shapes[1]);
    if (memcmp(&shapes[0], &shapes[1], sizeof *shapes) != 0) return false;
    for (size_t i = 0; rl_cu.FuncGetParamInfo(old->func, i, &offset, &size) == CUDA_SUCCESS; i++)
        if (!old->kernelParams || !parameters->kernelParams ||
            memcmp(old->kernelParams[i], parameters->kernelParams[i], size) != 0)
            return false;
    return true;
}

/* Many programs patch every node before each launch, and most with the values that they had. */
static reel_status find_leeway(const struct follower *follower, const struct followed_node *node,
                               const CUDA_KERNEL_NODE_PARAMS *parameters, enum leeway *out) {
    CUDA_KERNEL_NODE_PARAMS old = {0};
    TRY(CU(GraphKernelNodeGetParams, node->in_clone, &old));
    if (!rl_names_function(parameters, old.func, old.kern, follower->context))
        *out = LEEWAY_ALL;
    else
        *out = node->leeway == LEEWAY_NONE && has_same_values(&old, parameters) ? LEEWAY_NONE : LEEWAY_VALUES;
    return REEL_OK;
}

/* Such a change goes straight to the first plan's executable. */
static void stop_tuning(struct follower *follower) {
    struct tuner *tuner = follower->served.import.tuner;
    if (tuner) rl_tuner_stop(tuner, "the program changes or disables nodes that Reel leaves as they were given");
}

/* The nodes beside a kernel may have lost their order because its function does not wait. */
static bool replaces_planned_function(const struct follower *follower, const struct given_node *node,
                                      const CUgraphNodeParams *parameters) {
    return node->kernel && node->leeway != LEEWAY_ALL &&
           !rl_names_function(&parameters->kernel, node->kernel->own.plain, node->kernel->handle, follower->context);
}

static bool pass_on(struct follower *follower, const struct given_node *node, CUgraphNodeParams *parameters) {
    stop_tuning(follower);
    return !replaces_planned_function(follower, node, parameters) &&
           rl_cu.GraphExecNodeSetParams(follower->served.exec, node->handle, parameters) == CUDA_SUCCESS;
}

static reel_status note_patch(struct follower *follower, CUgraphNode handle, CUgraphNodeParams *parameters) {
    struct followed_node *node;
    enum leeway needed = LEEWAY_ALL;
    bool is_kernel = parameters->type == CU_GRAPH_NODE_TYPE_KERNEL, is_taken = false;
    TRY(find_node(follower, handle, &node));
    node->has_deferred_patch = false;
    if (is_served_as_given(follower, node))
        is_taken = pass_on(follower, node->imported, parameters);
    else if (is_kernel && follower->served.exec)
        is_taken = patch_served_kernel(follower, node, &parameters->kernel, &needed);
    else if (is_kernel)
        TRY(find_leeway(follower, node, &parameters->kernel, &needed));
    node->leeway = MAX(node->leeway, needed);
    if (!is_taken) rl_follower_hand_back(follower);
    return CU(GraphNodeSetParams, node->in_clone, parameters);
}

void rl_follower_note_patch(struct follower *follower, CUgraphNode node, CUgraphNodeParams *parameters) {
    follower->report.patches++;
    if (!follower->has_stopped && note_patch(follower, node, parameters) != REEL_OK)
        rl_follower_stop(follower, rl_cause());
}

/* Nothing is promised of a programmatic edge at a disabled node, so such a node stays as it was given. */
static reel_status note_enabled(struct follower *follower, CUgraphNode handle, bool is_enabled) {
    struct followed_node *node;
    TRY(find_node(follower, handle, &node));
    if (node->is_disabled != is_enabled) return REEL_OK;
    node->is_disabled = !is_enabled;
    node->leeway = LEEWAY_ALL;
    stop_tuning(follower);
    if (is_served_as_given(follower, node))
        return CU(GraphNodeSetEnabled, follower->served.exec, node->imported->handle, is_enabled);
    rl_follower_hand_back(follower);
    return REEL_OK;
}

void rl_follower_note_enabled(struct follower *follower, CUgraphNode node, bool is_enabled) {
    if (!follower->has_stopped && note_enabled(follower, node, is_enabled) != REEL_OK)
        rl_follower_stop(follower, rl_cause());
}
