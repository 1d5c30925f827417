/* The stand-in's nodes: added, asked and changed. */
#include "parts.h"

/* The kernels that the stand-in knows read their arguments as a struct, which may be padded. */
static size_t room_for_arguments(CUfunction function) {
    enum { LEAST = 1088 };
    size_t count = function->parameter_count;
    return MAX((size_t)LEAST, count ? function->offsets[count - 1] + function->sizes[count - 1] : 0);
}

static void point_at_arguments(CUgraphNode node) {
    for (size_t i = 0; i < node->kernel.func->parameter_count; i++)
        node->pointers[i] = node->arguments + node->kernel.func->offsets[i];
    node->kernel.kernelParams = node->pointers;
}

void copy_arguments(CUgraphNode node) {
    size_t size = room_for_arguments(node->kernel.func);
    node->arguments = memcpy(zeroed(size), node->arguments, size);
    point_at_arguments(node);
}

static CUresult gather_arguments(unsigned char *out, CUfunction function, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    const unsigned char *packed = NULL;
    size_t packed_bytes = 0;
    for (void **extra = parameters->extra; extra && *extra; extra += 2) {
        if ((uintptr_t)*extra == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) packed = extra[1];
        if ((uintptr_t)*extra == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) packed_bytes = *(size_t *)extra[1];
    }
    REQUIRE(!parameters->extra || !parameters->kernelParams);
    for (size_t i = 0; i < function->parameter_count; i++) {
        size_t offset = function->offsets[i], size = function->sizes[i];
        REQUIRE(offset + size <= MAX_ARGUMENT_BYTES);
        REQUIRE(packed ? offset + size <= packed_bytes : parameters->kernelParams != NULL);
        memcpy(out + offset, packed ? packed + offset : parameters->kernelParams[i], size);
    }
    return CUDA_SUCCESS;
}

static CUresult check_cluster(CUfunction function, const unsigned cluster[3]) {
    unsigned most = function->may_have_large_clusters ? MOST_CLUSTER_BLOCKS : PORTABLE_CLUSTER_BLOCKS;
    return cluster[0] * cluster[1] * cluster[2] <= most ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

/* A block of one thread stands for the required one. */
static CUresult check_required_shape(CUfunction function, const CUDA_KERNEL_NODE_PARAMS *given) {
    const unsigned *cluster = function->required_cluster, grid[] = {given->gridDimX, given->gridDimY, given->gridDimZ},
                   block[] = {given->blockDimX, given->blockDimY, given->blockDimZ};
    if (function->required_block[0] && block[0] * block[1] * block[2] > 1 &&
        memcmp(block, function->required_block, sizeof block) != 0)
        return CUDA_ERROR_INVALID_VALUE;
    for (int i = 0; i < 3; i++)
        if (cluster[i] && !function->blocks_are_clusters && grid[i] % cluster[i])
            return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    return check_cluster(function, cluster);
}

/* The arguments may be the node's own, from cuGraphKernelNodeGetParams. */
CUresult set_kernel(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    CUfunction function = parameters->func ? parameters->func : (CUfunction)parameters->kern;
    unsigned threads = parameters->blockDimX * parameters->blockDimY * parameters->blockDimZ;
    REQUIRE(node->kind == KERNEL_NODE && function);
    REQUIRE(parameters->gridDimX && parameters->gridDimY && parameters->gridDimZ && threads && threads <= 1024);
    REQUIRE(parameters->sharedMemBytes <= (unsigned)most_dynamic_shared(function));
    PASS_ON(check_required_shape(function, parameters));
    unsigned char *arguments = zeroed(room_for_arguments(function));
    CUresult result = gather_arguments(arguments, function, parameters);
    free(result ? arguments : node->arguments);
    PASS_ON(result);
    node->arguments = arguments;
    node->kernel = *parameters;
    node->kernel.func = function;
    node->kernel.extra = NULL;
    point_at_arguments(node);
    return CUDA_SUCCESS;
}

CUresult set_attribute(CUgraphNode node, CUlaunchAttributeID id, const CUlaunchAttributeValue *value) {
    REQUIRE(node->kind == KERNEL_NODE);
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: node->cooperative = *value; break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        REQUIRE(standin.chip >= 90);
        PASS_ON(check_cluster(node->kernel.func,
                              (unsigned[]){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z}));
        node->cluster = *value;
        break;
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
        REQUIRE(value->deviceUpdatableKernelNode.deviceUpdatable == 1);
        node->device_updatable = true;
        break;
    default: return complain(__func__, "an attribute that the stand-in knows");
    }
    return CUDA_SUCCESS;
}

static CUresult check_copy_end(struct copy_end end, const CUDA_MEMCPY3D *copy) {
    size_t bytes = (copy->Depth - 1) * end.slice + (copy->Height - 1) * end.pitch + copy->WidthInBytes;
    REQUIRE(end.type >= CU_MEMORYTYPE_HOST && end.type <= CU_MEMORYTYPE_UNIFIED);
    if (end.type == CU_MEMORYTYPE_ARRAY) return CUDA_SUCCESS;
    REQUIRE(end.first && (copy->Height == 1 || end.pitch >= copy->WidthInBytes));
    REQUIRE(copy->Depth == 1 || end.slice >= copy->Height * end.pitch);
    REQUIRE(end.type != CU_MEMORYTYPE_UNIFIED || !standin.lacks_concurrent_managed_access ||
            !is_managed_memory(end.first));
    REQUIRE(end.type != CU_MEMORYTYPE_DEVICE || is_device_memory(end.first, bytes));
    return CUDA_SUCCESS;
}

CUresult set_copy(CUgraphNode node, const CUDA_MEMCPY3D *copy, CUcontext context) {
    REQUIRE(node->kind == COPY_NODE && context == primary_context());
    REQUIRE(copy->WidthInBytes && copy->Height && copy->Depth);
    PASS_ON(check_copy_end(source_of(copy), copy));
    PASS_ON(check_copy_end(target_of(copy), copy));
    node->copy = *copy;
    return CUDA_SUCCESS;
}

CUresult set_memset(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context) {
    size_t row = fill->width * fill->elementSize;
    REQUIRE(node->kind == MEMSET_NODE && context == primary_context());
    REQUIRE(fill->elementSize == 1 || fill->elementSize == 2 || fill->elementSize == 4);
    REQUIRE(fill->width && fill->height && fill->dst % fill->elementSize == 0);
    REQUIRE(fill->height == 1 || (fill->pitch >= row && fill->pitch % fill->elementSize == 0));
    REQUIRE(is_device_memory(as_address(fill->dst), (fill->height - 1) * fill->pitch + row));
    node->memset = *fill;
    return CUDA_SUCCESS;
}

/* Reel declares no member of the union for a child, whose graph comes first. */
CUgraph child_in(const CUgraphNodeParams *parameters) {
    return as_address((CUdeviceptr)parameters->reserved1[0]);
}

static CUresult set_child(CUgraphNode node, CUgraph child) {
    if (!can_be_copied(child)) return CUDA_ERROR_NOT_SUPPORTED;
    CUgraph copy = copy_of(child);
    if (node->inner) free_graph(node->inner);
    node->inner = copy;
    copy->is_child = true;
    return CUDA_SUCCESS;
}

static bool is_zero_after(const CUgraphNodeParams *parameters, size_t used) {
    static const long long zeros[COUNT_OF(parameters->reserved1)];
    return !memcmp(parameters->reserved0, zeros, sizeof parameters->reserved0) && !parameters->reserved2 &&
           !memcmp((const char *)parameters->reserved1 + used, zeros, sizeof zeros - used);
}

CUresult set_parameters(CUgraphNode node, const CUgraphNodeParams *given) {
    REQUIRE((int)node->kind == (int)given->type);
    switch (node->kind) {
    case KERNEL_NODE: REQUIRE(is_zero_after(given, sizeof given->kernel)); return set_kernel(node, &given->kernel);
    case COPY_NODE:
        REQUIRE(is_zero_after(given, sizeof given->memcpy) && !given->memcpy.flags && !given->memcpy.reserved);
        return set_copy(node, &given->memcpy.copyParams, given->memcpy.copyCtx);
    case MEMSET_NODE:
        REQUIRE(is_zero_after(given, sizeof given->memset));
        return set_memset(node,
                          &(CUDA_MEMSET_NODE_PARAMS){given->memset.dst, given->memset.pitch, given->memset.value,
                                                     given->memset.elementSize, given->memset.width,
                                                     given->memset.height},
                          given->memset.ctx);
    case HOST_NODE:
        REQUIRE(is_zero_after(given, sizeof given->host) && given->host.fn);
        node->host = given->host;
        return CUDA_SUCCESS;
    case WAIT_NODE:
    case RECORD_NODE:
        REQUIRE(is_zero_after(given, sizeof given->eventWait) && given->eventWait.event);
        node->event = given->eventWait.event;
        return CUDA_SUCCESS;
    case CHILD_NODE: return set_child(node, child_in(given));
    default: return complain(__func__, "a node whose parameters can be set");
    }
}

/* ---- Adding ---- */

static CUresult add(CUgraphNode *out, CUgraph graph, const CUgraphNode *after, const CUgraphEdgeData *data,
                    size_t count, const struct CUgraphNode_st *node) {
    ENTER();
    bool fits_body = node->kind <= EMPTY_NODE ? node->kind != HOST_NODE : node->kind == CONDITIONAL_NODE;
    REQUIRE(!graph->is_body || fits_body);
    *out = append(graph, node);
    for (size_t i = 0; i < count; i++)
        PASS_ON(cuGraphAddDependencies(graph, &after[i], out, data ? &data[i] : NULL, 1));
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS *parameters) {
    DRAFT(node, KERNEL_NODE);
    PASS_ON(set_kernel(&node, parameters));
    return add(out, graph, after, NULL, count, &node);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_MEMCPY3D *copy, CUcontext context) {
    struct CUgraphNode_st node = {.kind = COPY_NODE};
    PASS_ON(set_copy(&node, copy, context));
    return add(out, graph, after, NULL, count, &node);
}

CUresult cuGraphAddMemsetNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context) {
    struct CUgraphNode_st node = {.kind = MEMSET_NODE};
    PASS_ON(set_memset(&node, fill, context));
    return add(out, graph, after, NULL, count, &node);
}

CUresult cuGraphAddHostNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after, size_t count,
                            const CUDA_HOST_NODE_PARAMS *parameters) {
    return add(out, graph, after, NULL, count, &(struct CUgraphNode_st){.kind = HOST_NODE, .host = *parameters});
}

CUresult cuGraphAddEmptyNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after, size_t count) {
    return add(out, graph, after, NULL, count, &(struct CUgraphNode_st){.kind = EMPTY_NODE});
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after, size_t count,
                                  CUgraph child) {
    ENTER();
    struct CUgraphNode_st node = {.kind = CHILD_NODE};
    PASS_ON(set_child(&node, child));
    return add(out, graph, after, NULL, count, &node);
}

static CUresult add_conditional(CUgraphNode *out, CUgraph graph, const CUgraphNode *after, const CUgraphEdgeData *data,
                                size_t count, CUgraphNodeParams *parameters) {
    CUDA_CONDITIONAL_NODE_PARAMS *conditional = &parameters->conditional;
    REQUIRE(is_zero_after(parameters, sizeof *conditional));
    /* Driver 12.4 has neither ELSE nor SWITCH. */
    REQUIRE(conditional->handle && conditional->size == 1 && conditional->type <= CU_GRAPH_COND_TYPE_WHILE);
    REQUIRE(conditional->ctx == primary_context());
    PASS_ON(add(out, graph, after, data, count,
                &(struct CUgraphNode_st){.kind = CONDITIONAL_NODE, .conditional = *conditional}));
    conditional->phGraph_out = &(*out)->inner;
    (*out)->inner = new_graph();
    (*out)->inner->is_body = true;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddNode(CUgraphNode *out, CUgraph graph, const CUgraphNode *after, const CUgraphEdgeData *data,
                        size_t count, CUgraphNodeParams *parameters) {
    ENTER();
    DRAFT(node, (enum node_kind)parameters->type);
    REQUIRE(node.kind <= CONDITIONAL_NODE);
    if (node.kind == CONDITIONAL_NODE) return add_conditional(out, graph, after, data, count, parameters);
    if (node.kind <= RECORD_NODE && node.kind != EMPTY_NODE) PASS_ON(set_parameters(&node, parameters));
    return add(out, graph, after, data, count, &node);
}

/* ---- Asking and changing ---- */

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *out) {
    *out = (CUgraphNodeType)node->kind;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *out) {
    REQUIRE(node->kind == KERNEL_NODE);
    *out = node->kernel;
    if (out->func->module && out->func->module->is_of_library) out->kern = (CUkernel)out->func;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D *out) {
    REQUIRE(node->kind == COPY_NODE);
    *out = node->copy;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS *out) {
    REQUIRE(node->kind == MEMSET_NODE);
    *out = node->memset;
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *out) {
    REQUIRE(node->kind == CHILD_NODE);
    *out = node->inner;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    ENTER();
    return set_kernel(node, parameters);
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams *parameters) {
    ENTER();
    return set_parameters(node, parameters);
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUlaunchAttributeID id, CUlaunchAttributeValue *out) {
    REQUIRE(node->kind == KERNEL_NODE);
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: *out = node->cooperative; break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        REQUIRE(standin.chip >= 90);
        *out = node->cluster;
        break;
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
        out->deviceUpdatableKernelNode.deviceUpdatable = node->device_updatable;
        break;
    default: return complain(__func__, "an attribute that the stand-in knows");
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUlaunchAttributeID id, const CUlaunchAttributeValue *value) {
    return set_attribute(node, id, value);
}

CUresult cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from) {
    REQUIRE(to->kind == KERNEL_NODE && from->kind == KERNEL_NODE && !to->device_updatable && !from->device_updatable);
    to->cooperative = from->cooperative;
    to->cluster = from->cluster;
    return CUDA_SUCCESS;
}
