/* Patches one kernel of an imported graph, at a cost that does not grow with the graph. The plan is never made again
 * here: a node's leeway says which changes it was made for. */
#include "cuda/import/import.h"
#include "ir/compare.h"

enum { SHORT_ARGUMENT_BYTES = 4096 };

bool rl_names_function(const CUDA_KERNEL_NODE_PARAMS *parameters, CUfunction function, CUkernel handle,
                       CUcontext context) {
    if (parameters->func) return parameters->func == function || (void *)parameters->func == (void *)handle;
    return handle && parameters->kern == handle && (!parameters->ctx || parameters->ctx == context);
}

const struct op *rl_import_op(const struct import *import, const struct given_node *node) {
    return &import->root.recording.ops.items[node - import->root.nodes];
}

static reel_status find_leeway(const struct import *import, size_t index, const struct op *op, enum leeway *out) {
    const struct given_graph *graph = &import->root;
    bool keeps_allocations = false;
    if (graph->traced.ops[index].flags & OP_BARRIER && !graph->schedule.plan.nodes[index].keeps_wait) return REEL_OK;
    if (!(op->flags & OP_ANY_VALUES)) {
        *out = LEEWAY_VALUES;
        return REEL_OK;
    }
    TRY(rl_keeps_allocations(&graph->recording.ops.items[index], op, &graph->schedule.planning.finder,
                             &keeps_allocations));
    if (!keeps_allocations) *out = LEEWAY_ARGUMENTS;
    return REEL_OK;
}

/* `op` is a copy of the node's op, with bytes of its own. */
static reel_status patch(struct import *import, const struct given_node *node, struct op *op, enum leeway *out_needed) {
    size_t index = (size_t)(node - import->root.nodes);
    struct schedule *schedule = &import->root.schedule;
    struct op *old = &import->root.recording.ops.items[index];
    if (rl_same_arguments(old, op)) return REEL_OK;
    TRY(find_leeway(import, index, op, out_needed));
    if (*out_needed > node->leeway) return REEL_OK;
    if (!rl_plan_refit(&schedule->plan, schedule->planning.traits, index, op)) {
        *out_needed = LEEWAY_ALL;
        return REEL_OK;
    }
    const struct node *planned = &schedule->plan.nodes[index];
    TRY(import->tuner ? rl_tuner_patch(import->tuner, index, op, planned)
                      : rl_set_kernel(import->exec, node->handle, op, planned));
    import->root.nodes[index].is_patched = true;
    if (import->root.traced.copies) import->root.traced.copies[index].shape = op->shape;
    rl_op_assign(old, op);
    return REEL_OK;
}

reel_status rl_import_patch(struct import *import, const struct given_node *node,
                            const CUDA_KERNEL_NODE_PARAMS *parameters, enum leeway *out_needed) {
    _Alignas(16) unsigned char bytes[SHORT_ARGUMENT_BYTES];
    struct op op = *rl_import_op(import, node);
    *out_needed = LEEWAY_ALL;
    if (op.kind != OP_KERNEL || !node->kernel || op.byte_count > sizeof bytes ||
        !rl_names_function(parameters, node->kernel->own.plain, node->kernel->handle, import->allocations.gpu->context))
        return REEL_OK;
    op.bytes = memset(bytes, 0, op.byte_count);
    if (!rl_read_arguments(op.kernel, parameters, bytes)) return REEL_OK;
    rl_read_launch(op.kernel, parameters, &op.shape);
    *out_needed = node->leeway;
    return patch(import, node, &op, out_needed);
}
