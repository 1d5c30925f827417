/* Adds a plan's nodes and edges to a graph, and patches them. */
#include "base/callback.h"
#include "base/hash.h"
#include "cuda/executable.h"

/* Past this many patches of host calls, a new build frees the old ones' records. */
enum { SPARE_CALL_RECORDS = 4096, RECENT_CALL_RECORDS = 16 };

static reel_status add_launch(struct insertion_point *entry, const struct kernel_launch *launch, bool waits) {
    TRY(rl_add_kernel_node(entry, &launch->parameters, waits));
    entry->after_other = launch->attribute_count > 0;
    for (unsigned i = 0; i < launch->attribute_count; i++)
        TRY(CU(GraphKernelNodeSetAttribute, entry->after[0], launch->attributes[i].id, &launch->attributes[i].value));
    return REEL_OK;
}

static reel_status add_kernel(struct insertion_point *entry, const struct op *op, const struct node *node) {
    struct kernel_launch launch;
    TRY(rl_launch_describe(op, node, &launch));
    return rl_launch_finish(&launch, op, add_launch(entry, &launch, node->early));
}

static bool is_root(const struct plan *plan, size_t index, size_t begin) {
    const struct node *node = &plan->nodes[index];
    for (uint32_t i = 0; i < node->edge_count; i++)
        if (plan->edges[node->first_edge + i] >= begin) return false;
    return true;
}

/* The driver starts each root from the host, which costs more than a kernel that they all follow. */
reel_status rl_add_start(const struct builder *builder, size_t begin, size_t end, struct insertion_point *entry) {
    const struct backend *backend = &builder->executable->gpu->backend;
    size_t roots = 0;
    for (size_t i = begin; i < end; i = rl_op_after(builder->ops, i)) roots += is_root(builder->plan, i, begin);
    if (roots < 2) return REEL_OK;
    struct op nothing = rl_empty_launch(backend);
    return add_kernel(entry, &nothing, &(struct node){0});
}

/* If any GPU of the machine lacks concurrent managed access, a node may not call managed memory unified. */
static reel_status find_memory_type(const void *address, CUmemorytype *out) {
    unsigned is_managed = 0;
    CUresult result =
        rl_cu.PointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, rl_device_pointer(address));
    *out = is_managed ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_UNIFIED;
    return result == CUDA_ERROR_INVALID_VALUE ? REEL_OK : rl_driver_said("cuPointerGetAttribute", result);
}

static reel_status describe_copy(const struct copy_op *copy, CUDA_MEMCPY3D *out) {
    *out = (CUDA_MEMCPY3D){.srcDevice = rl_device_pointer(copy->from),
                           .dstDevice = rl_device_pointer(copy->to),
                           .WidthInBytes = copy->size,
                           .Height = 1,
                           .Depth = 1};
    TRY(find_memory_type(copy->from, &out->srcMemoryType));
    return find_memory_type(copy->to, &out->dstMemoryType);
}

static reel_status add_copy(const struct gpu *gpu, struct insertion_point *entry, const struct copy_op *copy) {
    CUDA_MEMCPY3D parameters;
    CUgraphNode node;
    TRY(describe_copy(copy, &parameters));
    TRY(CU(GraphAddMemcpyNode, &node, entry->graph, entry->after, entry->count, &parameters, gpu->context));
    return rl_move_behind(entry, node, false);
}

static void run_call(void *user) {
    const struct call_op *call = user;
    rl_run_host_call(call->function, call->user);
}

static reel_status describe_call(struct cuda_executable *executable, const struct call_op *call,
                                 CUDA_HOST_NODE_PARAMS *out) {
    size_t count = executable->calls.count;
    out->fn = run_call;
    for (size_t i = count - MIN(count, (size_t)RECENT_CALL_RECORDS); i < count; i++) {
        out->userData = executable->calls.items[i];
        if (memcmp(out->userData, call, sizeof *call) == 0) return REEL_OK;
    }
    if (count >= executable->node_count + SPARE_CALL_RECORDS)
        return FAIL(REEL_UNSUPPORTED, "its host calls changed too often");
    struct call_op *record;
    TRY(RESERVE(executable->calls, count + 1));
    TRY(NEW(record, 1));
    *record = *call;
    out->userData = executable->calls.items[executable->calls.count++] = record;
    return REEL_OK;
}

static reel_status add_host_call(struct cuda_executable *executable, struct insertion_point *entry,
                                 const struct call_op *call) {
    CUDA_HOST_NODE_PARAMS parameters;
    CUgraphNode node;
    TRY(describe_call(executable, call, &parameters));
    TRY(CU(GraphAddHostNode, &node, entry->graph, entry->after, entry->count, &parameters));
    return rl_move_behind(entry, node, false);
}

/* Only a build checks that a cooperative grid fits the GPU, and one that does not would hang. */
static uint64_t signature_of_kernel(const struct op *op) {
    return op->shape.flags & REEL_LAUNCH_COOPERATIVE ? rl_mix_bytes(0, &op->shape, sizeof op->shape) : 0;
}

static reel_status add_op(const struct builder *builder, size_t index, struct insertion_point *entry) {
    const struct op *op = &builder->ops[index];
    struct gpu *gpu = builder->executable->gpu;
    switch (op->kind) {
    case OP_KERNEL:
        builder->executable->states[index].signature = signature_of_kernel(op);
        return add_kernel(entry, op, &builder->plan->nodes[index]);
    case OP_COPY: return add_copy(gpu, entry, op->bytes);
    case OP_GEMM:
    case OP_FFT: return rl_add_call(builder, index, entry);
    case OP_CALL: return add_host_call(builder->executable, entry, op->bytes);
    case OP_NATIVE: return WITH_FOREIGN(rl_foreign_of(op), rl_add_native(builder, index, entry));
    case OP_WHILE: return rl_add_while(builder, index, entry);
    default: return rl_add_switch(builder, index, entry);
    }
}

static struct tail tail_at(const struct insertion_point *entry) {
    return entry->count ? (struct tail){entry->after[0], !entry->after_other} : (struct tail){0};
}

reel_status rl_add_body(const struct builder *builder, size_t begin, size_t end, struct insertion_point *entry) {
    struct node_state *states = builder->executable->states;
    const struct plan *plan = builder->plan;
    size_t open_ends[MAX_LANES] = {0}; /* each lane's last op, plus 1, while nothing follows it */
    struct tail start = tail_at(entry);
    TRY(rl_prepare_calls(builder, begin, end));
    for (size_t i = begin; i < end; i = rl_op_after(builder->ops, i)) {
        const struct node *node = &plan->nodes[i];
        entry->count = entry->after_other = 0;
        for (uint32_t edge = 0; edge < node->edge_count; edge++) {
            size_t earlier = plan->edges[node->first_edge + edge], *open_end = &open_ends[plan->nodes[earlier].lane];
            if (earlier >= begin) rl_enter_after(entry, states[earlier].tail); /* else its part has ended */
            if (*open_end == earlier + 1) *open_end = 0;
        }
        if (!entry->count && start.node) rl_enter_after(entry, start);
        reel_status status = add_op(builder, i, entry);
        if (status != REEL_OK) return builder->ops[i].inner ? status : rl_name_failed_op(builder, i, status);
        states[i].tail = tail_at(entry);
        open_ends[node->lane] = i + 1;
    }
    entry->count = entry->after_other = 0;
    for (size_t lane = 0; lane < MAX_LANES; lane++)
        if (open_ends[lane]) rl_enter_after(entry, states[open_ends[lane] - 1].tail);
    return REEL_OK;
}

reel_status rl_patch_node(struct cuda_executable *executable, size_t index, const struct op *op,
                          const struct node *node) {
    struct node_state *state = &executable->states[index];
    struct kernel_launch launch;
    CUDA_MEMCPY3D copy;
    CUDA_HOST_NODE_PARAMS call;
    switch (op->kind) {
    case OP_KERNEL:
        if (signature_of_kernel(op) != state->signature)
            return FAIL(REEL_UNSUPPORTED, "its cooperative grid has changed");
        TRY(rl_launch_describe(op, node, &launch));
        return rl_launch_finish(&launch, op,
                                CU(GraphExecKernelNodeSetParams, state->exec, state->tail.node, &launch.parameters));
    case OP_COPY:
        TRY(describe_copy(op->bytes, &copy));
        return CU(GraphExecMemcpyNodeSetParams, state->exec, state->tail.node, &copy, executable->gpu->context);
    case OP_CALL:
        TRY(describe_call(executable, op->bytes, &call));
        return CU(GraphExecHostNodeSetParams, state->exec, state->tail.node, &call);
    case OP_GEMM:
    case OP_FFT: return rl_patch_call(executable, state, op);
    case OP_NATIVE: return WITH_FOREIGN(rl_foreign_of(op), rl_patch_native(executable, state, op));
    case OP_SWITCH:
    case OP_WHILE: return rl_patch_condition(executable, state, op);
    default: return FAIL(REEL_UNSUPPORTED, "a %s cannot be patched", rl_op_name(op));
    }
}
