/* Reaches the driver, tells the stand-in what the kernels do, and builds lines of them. */
#include "rig.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { FOR_LEGACY_STREAM = 1, FOR_PER_THREAD_STREAM = 2 };

struct calls cu;
const char *scenario = "the start";
CUcontext context;
CUstream stream;
CUmodule kernels;
_Atomic size_t early_runs;

void check(CUresult result, const char *call, const char *file, int line) {
    if (result == CUDA_SUCCESS) return;
    printf("%s: %s:%d: %s gave %d\n", scenario, file, line, call, (int)result);
    exit(EXIT_FAILURE);
}

void show(const char *what, CUresult result) {
    printf("%s: %s: status %d\n", scenario, what, (int)result);
}

/* ---- The driver ---- */

/* The calls that the scenarios make, with the suffixes that cuda.h gives their symbols. */
// clang-format off
#define LINKED(X)                                                                                                      \
    X(DevicePrimaryCtxRetain, ) X(DevicePrimaryCtxRelease, _v2) X(DevicePrimaryCtxReset, _v2) X(CtxSetCurrent, )       \
    X(ThreadExchangeStreamCaptureMode, ) X(MemAlloc, _v2) X(MemFree, _v2) X(MemcpyAsync, ) X(ModuleLoad, )             \
    X(ModuleLoadData, ) X(ModuleLoadDataEx, ) X(ModuleUnload, ) X(ModuleGetFunction, ) X(StreamCreateWithPriority, )   \
    X(StreamDestroy, _v2) X(StreamSynchronize, ) X(StreamBeginCapture, _v2) X(StreamEndCapture, )                      \
    X(StreamGetCaptureInfo, _v3) X(EventCreate, ) X(EventDestroy, _v2) X(EventElapsedTime, _v2) X(LaunchKernelEx, )    \
    X(GraphCreate, ) X(GraphDestroy, ) X(GraphAddNode, _v2) X(GraphAddMemcpyNode, ) X(GraphAddMemsetNode, )            \
    X(GraphAddHostNode, ) X(GraphAddChildGraphNode, ) X(GraphAddDependencies, _v2) X(GraphConditionalHandleCreate, )   \
    X(GraphKernelNodeSetParams, _v2) X(GraphInstantiateWithFlags, ) X(GraphInstantiateWithParams, ) X(GraphLaunch, )   \
    X(GraphExecDestroy, ) X(GraphExecUpdate, _v2) X(GraphExecNodeSetParams, ) X(GraphNodeSetEnabled, )                 \
    X(GraphNodeGetEnabled, ) X(GraphExecKernelNodeSetParams, _v2) X(GraphExecMemcpyNodeSetParams, )                    \
    X(GraphExecMemsetNodeSetParams, ) X(GraphExecHostNodeSetParams, ) X(GraphExecChildGraphNodeSetParams, )            \
    X(GraphExecEventRecordNodeSetEvent, ) X(GraphExecEventWaitNodeSetEvent, ) X(FuncSetAttribute, )                    \
    X(GraphRemoveDependencies, _v2) X(GraphKernelNodeSetAttribute, )
// clang-format on

#define X(name, suffix) extern __typeof__(*cu.name) cu##name##suffix;
LINKED(X)
#undef X
CUresult cuInit(unsigned flags);

static void use_symbols(void) {
#define X(name, suffix) cu.name = cu##name##suffix;
    LINKED(X)
#undef X
}

/* As a static cudart does, it opens the driver by name, and asks even for the function that it asks with. */
static void look_up(cuuint64_t flags) {
    CUresult (*ask)(const char *, void **, int, cuuint64_t, void *);
    void *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    memcpy(&ask, &address, sizeof address);
    MUST(ask("cuGetProcAddress", (void **)&ask, OLDEST_DRIVER, flags, NULL));
#define X(name, version, ...) MUST(ask("cu" #name, (void **)&cu.name, version, flags, NULL));
    DRIVER_FUNCTIONS(X)
    MORE_DRIVER_FUNCTIONS(X)
#undef X
}

/* The stand-in compiles nothing, so this reads the operation from the module that the kernel is in. The grid counts
 * too, so that a patch of it shows. */
static bool run_kernel(const struct CUgraphNode_st *node) {
    CUfunction function = node->kernel.func;
    struct {
        uint32_t *in, *out, amount;
    } job;
    if (!strstr(function->name, "blend") && !strstr(function->name, "twist")) return false;
    memcpy(&job, node->arguments, sizeof job);
    uint32_t past = *job.out * (strstr(function->name, "blend") ? 3 : 5) + job.amount + node->kernel.gridDimX;
    *job.out = strstr(function->module->text, "xor.b32") ? past ^ *job.in : past + *job.in;
    early_runs += function->waits;
    return true;
}

void open_driver(const char *route) {
    struct standin *settings = dlsym(RTLD_DEFAULT, "standin");
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    char ptx[PTX_BYTES];
    settings->run_kernel = run_kernel;
    settings->order_seed = 1; /* so that a missing edge shows */
    if (strcmp(route, "symbols") == 0)
        use_symbols();
    else
        look_up(strcmp(route, "per-thread") == 0 ? FOR_PER_THREAD_STREAM : FOR_LEGACY_STREAM);
    MUST(cuInit(0));
    MUST(cu.DevicePrimaryCtxRetain(&context, 0));
    MUST(cu.CtxSetCurrent(context));
    MUST(cu.ThreadExchangeStreamCaptureMode(&mode));
    write_ptx(ptx, "add.u32");
    MUST(cu.ModuleLoadData(&kernels, ptx));
    stream = new_stream();
}

/* ---- Kernels and data ---- */

#define KERNEL(name, factor)                                                                                           \
    ".visible .entry " name "(.param .u64 in, .param .u64 out, .param .u32 amount)\n{\n"                               \
    ".reg .b64 %%in, %%out;\n.reg .b32 %%a, %%b, %%amount;\n"                                                          \
    "ld.param.u64 %%in, [in];\nld.param.u64 %%out, [out];\nld.param.u32 %%amount, [amount];\n"                         \
    "ld.global.u32 %%a, [%%in];\nld.global.u32 %%b, [%%out];\nmad.lo.u32 %%b, %%b, " factor ", %%amount;\n"            \
    "%s %%b, %%b, %%a;\nst.global.u32 [%%out], %%b;\nret;\n}\n"

void write_ptx(char out[PTX_BYTES], const char *operation) {
    snprintf(out, PTX_BYTES,
             ".version 7.8\n.target sm_90\n.address_size 64\n" KERNEL("blend", "3") KERNEL("twist", "5")
                 KERNEL("fault", "7"),
             operation, operation, operation);
}

CUfunction function_named(CUmodule module, const char *name) {
    CUfunction function;
    MUST(cu.ModuleGetFunction(&function, module, name));
    return function;
}

uint32_t *new_word(uint32_t value) {
    uint32_t *word;
    CUdeviceptr address;
    MUST(cu.MemAlloc(&address, sizeof *word));
    memcpy(&word, &address, sizeof word);
    *word = value;
    return word;
}

CUstream new_stream(void) {
    CUstream made;
    MUST(cu.StreamCreateWithPriority(&made, CU_STREAM_NON_BLOCKING, 0));
    return made;
}

/* ---- Lines ---- */

void point_at_words(struct line *line) {
    for (size_t i = 0; i < STEPS; i++) {
        size_t from = i % 2 * 2 + i / 2 % 2;
        line->steps[i].in = line->words[from];
        line->steps[i].out = line->words[from ^ 1];
    }
}

void plan_line(struct line *line, CUmodule module) {
    *line = (struct line){0};
    for (uint32_t i = 0; i < ARRAYS; i++) line->words[i] = new_word(1000 + i);
    for (uint32_t i = 0; i < STEPS; i++)
        line->steps[i] = (struct step){function_named(module, "blend"), .amount = i, .blocks = 1, .threads = 1};
    point_at_words(line);
}

CUDA_KERNEL_NODE_PARAMS parameters_of(struct step *step) {
    memcpy(step->arguments, (void *[]){&step->in, &step->out, &step->amount}, sizeof step->arguments);
    return (CUDA_KERNEL_NODE_PARAMS){
        step->function, step->blocks, 1, 1, step->threads, 1, 1, .kernelParams = step->arguments};
}

CUgraph capture(struct step *steps, size_t count) {
    CUgraph graph;
    MUST(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (struct step *step = steps; step < steps + count; step++) {
        CUlaunchConfig shape = {step->blocks, 1, 1, step->threads, 1, 1, .hStream = stream};
        CUstreamCaptureStatus status;
        const CUgraphNode *tails;
        const CUgraphEdgeData *edges;
        size_t tail_count;
        MUST(cu.LaunchKernelEx(&shape, step->function, parameters_of(step).kernelParams, NULL));
        MUST(cu.StreamGetCaptureInfo(stream, &status, NULL, NULL, &tails, &edges, &tail_count));
        step->node = tails[0];
    }
    MUST(cu.StreamEndCapture(stream, &graph));
    return graph;
}

/* The two calls take turns. */
void instantiate(struct line *line, CUgraph graph, unsigned flags) {
    static int executables;
    line->graph = graph;
    line->expected = (struct expectation){.number = ++executables};
    if (executables % 2)
        MUST(cu.GraphInstantiateWithFlags(&line->exec, graph, flags));
    else
        MUST(cu.GraphInstantiateWithParams(&line->exec, graph, &(CUDA_GRAPH_INSTANTIATE_PARAMS){.flags = flags}));
}

void begin_line(struct line *line) {
    plan_line(line, kernels);
    instantiate(line, capture(line->steps, STEPS), 0);
}

static void print_words(const struct line *line, const char *what) {
    uint32_t *const *words = line->words;
    printf("%s: %s: %08x %08x %08x %08x\n", scenario, what, *words[0], *words[1], *words[2], *words[3]);
}

void end_line(struct line *line) {
    print_words(line, "at the end");
    print_expectation(&line->expected, scenario);
    MUST(cu.GraphExecDestroy(line->exec));
    if (line->graph) MUST(cu.GraphDestroy(line->graph));
    for (size_t i = 0; i < ARRAYS; i++) MUST(cu.MemFree((uintptr_t)line->words[i]));
}

CUresult try_patch(const struct line *line, struct step step) {
    CUDA_KERNEL_NODE_PARAMS parameters = parameters_of(&step);
    return cu.GraphExecKernelNodeSetParams(line->exec, step.node, &parameters);
}

void launch_on(struct line *line, CUstream on) {
    MUST(cu.GraphLaunch(line->exec, on));
    count_launch(&line->expected);
}

/* The stand-in draws another order for each launch. */
void launch_and_print(struct line *line, const char *what) {
    for (int i = 0; i < 3; i++) launch_on(line, stream);
    MUST(cu.StreamSynchronize(stream));
    print_words(line, what);
}

void patch_twice(struct line *line, struct step *step) {
    for (int i = 0; i < 2; i++) {
        step->amount += 10;
        MUST(try_patch(line, *step));
        launch_on(line, stream);
    }
}

/* The driver refuses it, since the node is no child graph. Reel has handed the graph back by then. */
void make_unfollowed_call(struct line *line) {
    struct step step = line->steps[0];
    CUgraph other = capture(&step, 1);
    show("a kernel as a child graph", cu.GraphExecChildGraphNodeSetParams(line->exec, step.node, other));
    MUST(cu.GraphDestroy(other));
    expect_hand_back(&line->expected, "a call that Reel does not follow");
}
