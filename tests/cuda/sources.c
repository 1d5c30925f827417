/* Graphs to import, and the module of their kernels. */
#include "sources.h"

#define ADD_KERNEL(name, more)                                                                                         \
    ".visible .entry " name "(.param .u64 to, .param .u64 from, .param .u32 amount) {\n"                               \
    "    .reg .b64 %to, %from;\n"                                                                                      \
    "    .reg .b32 %word, %amount;\n"                                                                                  \
    "    ld.param.u64 %to, [to];\n"                                                                                    \
    "    ld.param.u64 %from, [from];\n"                                                                                \
    "    ld.param.u32 %amount, [amount];\n"                                                                            \
    "    ld.global.u32 %word, [%from];\n"                                                                              \
    "    add.u32 %word, %word, %amount;\n" more "    st.global.u32 [%to], %word;\n"                                    \
    "    ret;\n"                                                                                                       \
    "}\n"
#define ADD_BIAS "    ld.global.u32 %amount, [bias];\n    add.u32 %word, %word, %amount;\n"
#define HEADER ".version 7.0\n.target sm_70\n.address_size 64\n.visible .global .align 4 .u32 bias;\n"

static const char PTX[] = HEADER ADD_KERNEL("add", "") ADD_KERNEL("add_biased", ADD_BIAS);

const reel_image source_image = {PTX, .size = sizeof PTX - 1};

#define IN_CONTEXT(source, call)                                                                                       \
    do {                                                                                                               \
        CHECK_EQUAL(shim->real.CtxPushCurrent((source)->context), CUDA_SUCCESS);                                       \
        CHECK_EQUAL(shim->real.call, CUDA_SUCCESS);                                                                    \
        CHECK_EQUAL(shim->real.CtxPopCurrent(&(CUcontext){NULL}), CUDA_SUCCESS);                                       \
    } while (0)

struct source_graph source_begin(reel_device device, void *words) {
    struct source_graph source = {.words = words};
    void *context;
    CHECK_OK(reel_get_native(device.id, &context));
    source.context = context;
    IN_CONTEXT(&source, GraphCreate(&source.graph, 0));
    return source;
}

void source_destroy(const struct source_graph *source) {
    IN_CONTEXT(source, GraphDestroy(source->graph));
}

void source_load(struct source_graph *source, const char *ptx) {
    static CUmodule kept[32]; /* so that none counts as a leak */
    static size_t count;
    CHECK(count < COUNT_OF(kept));
    IN_CONTEXT(source, ModuleLoadDataEx(&kept[count], ptx, 0, NULL, NULL));
    source->module = kept[count++];
}

CUgraphNode source_node(struct source_graph *source, CUgraphNodeParams *parameters) {
    CUgraphNode after = source->last;
    IN_CONTEXT(source,
               GraphAddNode(&source->last, source->graph, after ? &after : NULL, NULL, after ? 1 : 0, parameters));
    return source->last;
}

/* The driver wants the whole union zeroed, which an initialiser of one member does not promise. */
static void clear_parameters(CUgraphNodeParams *parameters, CUgraphNodeType type) {
    memset(parameters, 0, sizeof *parameters);
    parameters->type = type;
}

CUgraphNode source_add(struct source_graph *source, const char *kernel, size_t to, size_t from, uint32_t amount) {
    static CUmodule module;
    uint32_t *target = source->words + to, *origin = source->words + from;
    void *arguments[] = {(void *)&target, (void *)&origin, &amount};
    CUgraphNodeParams node;
    clear_parameters(&node, CU_GRAPH_NODE_TYPE_KERNEL);
    if (!module) IN_CONTEXT(source, ModuleLoadDataEx(&module, PTX, 0, NULL, NULL));
    IN_CONTEXT(source, ModuleGetFunction(&node.kernel.func, source->module ? source->module : module, kernel));
    node.kernel.gridDimX = node.kernel.gridDimY = node.kernel.gridDimZ = 1;
    node.kernel.blockDimX = node.kernel.blockDimY = node.kernel.blockDimZ = 1;
    node.kernel.kernelParams = arguments;
    return source_node(source, &node);
}

CUgraphNode source_memset(struct source_graph *source, size_t to, uint32_t value) {
    CUgraphNodeParams node;
    clear_parameters(&node, CU_GRAPH_NODE_TYPE_MEMSET);
    node.memset.dst = (uintptr_t)(source->words + to);
    node.memset.value = value;
    node.memset.elementSize = sizeof value;
    node.memset.width = node.memset.height = 1;
    node.memset.ctx = source->context;
    return source_node(source, &node);
}

CUgraphNode source_child(struct source_graph *source, const struct source_graph *child) {
    CUgraphNode after = source->last;
    IN_CONTEXT(source, GraphAddChildGraphNode(&source->last, source->graph, after ? &after : NULL, after ? 1 : 0,
                                              child->graph));
    return source->last;
}
