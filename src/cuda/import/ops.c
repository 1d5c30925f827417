/* Makes an op for each node. A node of which Reel knows nothing, or which must stay as it is, is a native op and a
 * barrier. */
#include "cuda/import/import.h"

struct op_maker {
    struct import *import;
    struct given_graph *graph;
    const struct backend *backend;
    bool may_lower;
    ARRAY(struct range) ranges;
    ARRAY(unsigned char) bytes;
};

static reel_status append(struct op_maker *maker, struct op op) {
    op.ranges = maker->ranges.items;
    op.range_count = (uint32_t)maker->ranges.count;
    return rl_recording_append(&maker->graph->recording, &op, 1);
}

static const char *title_of(const struct given_node *node) {
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return node->kernel ? node->kernel->own.base.name : "kernel";
    case CU_GRAPH_NODE_TYPE_MEMCPY: return "copy";
    case CU_GRAPH_NODE_TYPE_MEMSET: return "memset";
    case CU_GRAPH_NODE_TYPE_HOST: return "host node";
    case CU_GRAPH_NODE_TYPE_GRAPH: return "child graph";
    case CU_GRAPH_NODE_TYPE_EMPTY: return "empty node";
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return "wait for an event";
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return "record of an event";
    default: return "node of another type";
    }
}

static reel_status add_as_given(struct op_maker *maker, const struct given_node *node) {
    maker->ranges.count = 0;
    return append(maker, (struct op){.kind = OP_NATIVE, .flags = OP_BARRIER, .call = title_of(node)});
}

/* ---- Kernels ---- */

static bool read_packed_arguments(const struct kernel *kernel, void *const *extra, void *out) {
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; *extra; extra += 2) {
        if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            size = extra[1];
        else
            return false;
    }
    if (!buffer || !size || *size != kernel->parameter_bytes) return false;
    memcpy(out, buffer, *size);
    return true;
}

bool rl_read_arguments(const struct kernel *kernel, const CUDA_KERNEL_NODE_PARAMS *parameters, void *out) {
    if (parameters->extra) return !parameters->kernelParams && read_packed_arguments(kernel, parameters->extra, out);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        if (!parameters->kernelParams || !parameters->kernelParams[i]) return false;
        memcpy((char *)out + kernel->parameters[i].offset, parameters->kernelParams[i], kernel->parameters[i].size);
    }
    return true;
}

static uint32_t flags_of_kernel(const struct given_node *node) {
    if (node->declared) return 0;
    return OP_BARRIER | (node->kernel->may_signal ? OP_MAY_SIGNAL : 0) |
           (node->leeway == LEEWAY_VALUES ? OP_ANY_VALUES : 0) |
           (node->leeway == LEEWAY_ARGUMENTS || node->is_watched ? OP_UNTRACED : 0);
}

static reel_status add_kernel_ranges(struct op_maker *maker, const struct given_node *node) {
    for (size_t i = 0; i < node->kernel->variables.count; i++)
        TRY(PUSH(maker->ranges, node->kernel->variables.items[i]));
    for (size_t i = 0; node->declared && i < node->declared->count; i++) {
        const reel_access *access = &node->declared->accesses[i];
        uint8_t flags = access->writes ? RANGE_READ | RANGE_WRITE : RANGE_READ;
        TRY(PUSH(maker->ranges,
                 (struct range){(uintptr_t)access->address, access->size, .at = NOWHERE, .flags = flags}));
    }
    return REEL_OK;
}

static reel_status add_kernel(struct op_maker *maker, struct given_node *node) {
    const struct kernel *kernel = &node->kernel->own.base;
    CUDA_KERNEL_NODE_PARAMS given = {0};
    TRY(CU(GraphKernelNodeGetParams, node->handle, &given));
    TRY(RESERVE(maker->bytes, (size_t)kernel->parameter_bytes + 1));
    memset(maker->bytes.items, 0, kernel->parameter_bytes);
    if (!rl_read_arguments(kernel, &given, maker->bytes.items)) {
        node->why_unchanged = "its arguments are in a form that Reel does not know";
        return add_as_given(maker, node);
    }
    rl_read_launch(kernel, &given, &node->shape);
    if (kernel->may_overflow_stack) rl_suspect_stack(kernel->name);
    TRY(add_kernel_ranges(maker, node));
    return append(maker, (struct op){.kind = OP_KERNEL,
                                     .flags = flags_of_kernel(node),
                                     .bytes = maker->bytes.items,
                                     .byte_count = kernel->parameter_bytes,
                                     .call = kernel->name,
                                     .kernel = kernel,
                                     .shape = node->shape});
}

/* ---- Memsets and copies ---- */

enum memory_kind {
    OTHER_MEMORY,
    PINNED_MEMORY, /* which a kernel can address, but the host may be watching */
    OWN_MEMORY,
};

static bool is_mapped_host_memory(uintptr_t address) {
    unsigned type = 0;
    CUdeviceptr mapped = 0;
    return rl_cu.PointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) == CUDA_SUCCESS &&
           type == CU_MEMORYTYPE_HOST &&
           rl_cu.PointerGetAttribute(&mapped, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address) == CUDA_SUCCESS &&
           mapped == address;
}

static reel_status add_range(struct op_maker *maker, uintptr_t address, size_t size, uint8_t flags,
                             enum memory_kind *out) {
    struct allocation allocation;
    *out = OTHER_MEMORY;
    TRY(rl_find_known_allocation(&maker->import->allocations, address, &allocation));
    if (allocation.end && size && size <= allocation.end - address)
        *out = allocation.is_private ? OWN_MEMORY : is_mapped_host_memory(address) ? PINNED_MEMORY : OTHER_MEMORY;
    return PUSH(maker->ranges, (struct range){address, size, .at = NOWHERE, .flags = flags});
}

/* The host may be polling its memory, and only the end of a kernel is promised to show it what was written. */
static uint32_t flags_of_lowered(enum memory_kind to, enum memory_kind from) {
    if (to == OWN_MEMORY && from == OWN_MEMORY) return 0;
    return OP_BARRIER | OP_UNTRACED | (to == OWN_MEMORY ? 0 : OP_MAY_SIGNAL);
}

static reel_status add_lowered(struct op_maker *maker, struct given_node *node, enum builtin builtin, void *job,
                               uint32_t flags) {
    const struct kernel *kernel = maker->backend->builtins[builtin];
    node->is_lowered = true;
    return append(maker, (struct op){.kind = OP_KERNEL,
                                     .flags = flags,
                                     .bytes = job,
                                     .byte_count = kernel->parameter_bytes,
                                     .call = title_of(node),
                                     .kernel = kernel,
                                     .shape = rl_builtin_shape(maker->backend, maker->ranges.items[0].size / 16)});
}

/* The driver's node stays. The op tells the passes which bytes it touches. */
static reel_status add_transfer(struct op_maker *maker, const struct given_node *node) {
    struct copy_op copy = {.size = maker->ranges.items[0].size};
    return append(maker,
                  (struct op){.kind = OP_COPY, .bytes = &copy, .byte_count = sizeof copy, .call = title_of(node)});
}

static reel_status add_memset(struct op_maker *maker, struct given_node *node) {
    CUDA_MEMSET_NODE_PARAMS given = {0};
    enum memory_kind kind;
    TRY(CU(GraphMemsetNodeGetParams, node->handle, &given));
    if (!given.height || given.elementSize - 1 > 3) return add_as_given(maker, node);
    size_t row = given.width * given.elementSize, size = (given.height - 1) * given.pitch + row;
    TRY(add_range(maker, given.dst, size, RANGE_WRITE, &kind));
    struct fill_job job = {rl_address(given.dst), size, given.value & (UINT32_MAX >> (32 - 8 * given.elementSize)),
                           given.elementSize};
    bool is_cheaper = kind == OWN_MEMORY || (kind == PINNED_MEMORY && size <= HOST_COPY_KERNEL_BYTES);
    if (maker->may_lower && is_cheaper && (given.height == 1 || given.pitch == row))
        return add_lowered(maker, node, BUILTIN_FILL, &job, flags_of_lowered(kind, OWN_MEMORY));
    return kind == OWN_MEMORY ? add_transfer(maker, node) : add_as_given(maker, node);
}

/* One side of a copy. */
struct pitched {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    size_t x, y, z, pitch, height;
};

static reel_status add_side(struct op_maker *maker, const CUDA_MEMCPY3D *copy, struct pitched side, uint8_t flags,
                            enum memory_kind *out) {
    uintptr_t base = side.type == CU_MEMORYTYPE_HOST ? (uintptr_t)side.host : side.device;
    size_t first_row = side.z * side.height + side.y, rows = (copy->Depth - 1) * side.height + copy->Height - 1;
    /* Where a copy leaves the pitch or the height out, only the driver knows what it takes for them. */
    bool is_plain = (!(first_row | rows) || side.pitch >= side.x + copy->WidthInBytes) &&
                    ((!side.z && copy->Depth == 1) || side.height >= side.y + copy->Height);
    size_t size = is_plain && side.type != CU_MEMORYTYPE_ARRAY ? rows * side.pitch + copy->WidthInBytes : 0;
    return add_range(maker, base + first_row * side.pitch + side.x, size, flags, out);
}

static reel_status add_copy(struct op_maker *maker, struct given_node *node) {
    CUDA_MEMCPY3D c = {0};
    enum memory_kind to, from;
    TRY(CU(GraphMemcpyNodeGetParams, node->handle, &c));
    if (!c.Height || !c.Depth) return add_as_given(maker, node);
    struct pitched target = {c.dstMemoryType, c.dstHost, c.dstDevice, c.dstXInBytes,
                             c.dstY,          c.dstZ,    c.dstPitch,  c.dstHeight};
    struct pitched source = {c.srcMemoryType, c.srcHost, c.srcDevice, c.srcXInBytes,
                             c.srcY,          c.srcZ,    c.srcPitch,  c.srcHeight};
    TRY(add_side(maker, &c, target, RANGE_WRITE, &to));
    TRY(add_side(maker, &c, source, RANGE_READ, &from));
    const struct range *ranges = maker->ranges.items;
    struct copy_job job = {rl_address(ranges[0].address), rl_address(ranges[1].address), c.WidthInBytes};
    bool is_own = to == OWN_MEMORY && from == OWN_MEMORY;
    bool is_line = c.Height == 1 && c.Depth == 1 && !rl_ranges_overlap(&ranges[0], &ranges[1]);
    bool is_cheaper = MAX(to, from) == OWN_MEMORY && MIN(to, from) != OTHER_MEMORY &&
                      job.size <= (is_own ? maker->backend->copy_kernel_bytes : HOST_COPY_KERNEL_BYTES);
    if (maker->may_lower && is_line && is_cheaper)
        return add_lowered(maker, node, BUILTIN_COPY, &job, flags_of_lowered(to, from));
    return is_own ? add_transfer(maker, node) : add_as_given(maker, node);
}

/* ---- All nodes ---- */

/* Without an empty node that joins many nodes, each of those behind it could need an edge from each. Beside a special
 * edge, an ordinary one in its place could join the same two nodes, which the driver refuses. */
static bool is_needless(const struct op_maker *maker, const struct given_node *node) {
    enum { MOST_JOINED = 8 };
    const struct given_graph *graph = maker->graph;
    return !graph->has_special_edges && graph->order.before[node - graph->nodes].count <= MOST_JOINED;
}

static reel_status add_node(struct op_maker *maker, struct given_node *node) {
    maker->ranges.count = 0;
    if (node->leeway == LEEWAY_ALL && !node->why_unchanged) node->why_unchanged = "the program replaces or disables it";
    if (node->why_unchanged) return add_as_given(maker, node);
    if (node->kernel) return add_kernel(maker, node);
    if (node->is_watched && node->type != CU_GRAPH_NODE_TYPE_EMPTY) return add_as_given(maker, node);
    if (node->type == CU_GRAPH_NODE_TYPE_MEMSET) return add_memset(maker, node);
    if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY) return add_copy(maker, node);
    if (node->type == CU_GRAPH_NODE_TYPE_EMPTY && is_needless(maker, node))
        return append(maker, (struct op){.kind = OP_EMPTY, .call = title_of(node)});
    return add_as_given(maker, node);
}

reel_status rl_record_nodes(struct import *import, struct given_graph *graph, const struct policy *policy) {
    struct op_maker maker = {import, graph, &import->allocations.gpu->backend,
                             .may_lower = policy->early_start || policy->lanes > 1};
    reel_status status = REEL_OK;
    for (size_t i = 0; i < graph->count && status == REEL_OK; i++) status = add_node(&maker, &graph->nodes[i]);
    free(maker.ranges.items);
    free(maker.bytes.items);
    return status;
}
