/* Branches and loops as conditional nodes. Driver 12.4 has only IF and WHILE, so a switch is one kernel that reads the
 * selector and sets a handle for each case, and then an IF for each. */
#include "cuda/executable.h"

enum { CASES_FOR_A_KERNEL = 16 };

struct decide_job {
    const uint32_t *selector;
    uint64_t count;
    struct {
        CUgraphConditionalHandle handle;
        struct case_op values;
    } cases[CASES_FOR_A_KERNEL];
};

/* Runs before a loop, with `step` 0, and at the end of each round, with `step` 1. */
struct repeat_job {
    const uint32_t *selector;
    uint64_t max_rounds;
    CUgraphConditionalHandle handle;
    uint64_t *rounds, step;
};

union condition_job {
    struct decide_job decide;
    struct repeat_job repeat;
};

_Static_assert(sizeof(struct decide_job) == 272 && sizeof(struct repeat_job) == 40, "as the PTX below declares them");

/* These are written by hand since only the driver can link cudaGraphSetConditional. */
// clang-format off
#define SET_CONDITION                                                                                                  \
    "  selp.u32 %value, 1, 0, %yes;\n"                                                                                 \
    "  { .param .b64 h; .param .b32 v; st.param.b64 [h], %handle; st.param.b32 [v], %value;\n"                         \
    "    call.uni cudaGraphSetConditional, (h, v); }\n"

#define CONDITIONS_PTX(target, wait)                                                                                   \
    ".version 7.8\n.target " target "\n.address_size 64\n"                                                             \
    ".extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);\n"                                  \
    ".visible .entry decide(.param .align 8 .b8 job[272]) {\n"                                                         \
    "  .reg .b64 %at, %left, %handle; .reg .b32 %selector, %low, %high, %value; .reg .pred %yes, %more;\n" wait        \
    "  ld.param.u64 %at, [job]; ld.volatile.u32 %selector, [%at];\n"                                                   \
    "  ld.param.u64 %left, [job+8]; mov.u64 %at, job;\n"                                                               \
    "next:\n"                                                                                                          \
    "  ld.param.u64 %handle, [%at+16]; ld.param.u32 %low, [%at+24]; ld.param.u32 %high, [%at+28];\n"                   \
    "  setp.ge.u32 %yes, %selector, %low; setp.le.and.u32 %yes, %selector, %high, %yes;\n" SET_CONDITION               \
    "  add.u64 %at, %at, 16; sub.u64 %left, %left, 1; setp.ne.u64 %more, %left, 0; @%more bra.uni next;\n"             \
    "  ret;\n}\n"                                                                                                      \
    ".visible .entry repeat(.param .align 8 .b8 job[40]) {\n"                                                          \
    "  .reg .b64 %at, %counter, %most, %handle, %rounds, %step; .reg .b32 %selector, %value; .reg .pred %yes;\n" wait  \
    "  ld.param.u64 %at, [job]; ld.param.u64 %most, [job+8]; ld.param.u64 %handle, [job+16];\n"                        \
    "  ld.param.u64 %counter, [job+24]; ld.param.u64 %step, [job+32];\n"                                               \
    "  ld.global.u64 %rounds, [%counter]; ld.volatile.u32 %selector, [%at];\n"                                         \
    "  mad.lo.u64 %rounds, %rounds, %step, %step; st.global.u64 [%counter], %rounds;\n"                                \
    "  setp.ne.u32 %yes, %selector, 0; setp.lt.and.u64 %yes, %rounds, %most, %yes;\n" SET_CONDITION                    \
    "  ret;\n}\n"
// clang-format on

const char rl_conditions_ptx[] = CONDITIONS_PTX("sm_70", "");
const char rl_early_conditions_ptx[] = CONDITIONS_PTX("sm_90", "  griddepcontrol.wait;\n");

static reel_status load_locked(struct gpu *gpu) {
    CUmodule module;
    if (gpu->conditions) return REEL_OK;
    TRY(CU(ModuleLoadDataEx, &module, gpu->backend.traits.early_start ? rl_early_conditions_ptx : rl_conditions_ptx, 0,
           NULL, NULL));
    reel_status status = CU(ModuleGetFunction, &gpu->decide, module, "decide");
    if (status == REEL_OK) status = CU(ModuleGetFunction, &gpu->repeat, module, "repeat");
    if (status == REEL_OK)
        gpu->conditions = module;
    else
        (void)rl_cu.ModuleUnload(module);
    return status;
}

static reel_status prepare_state(struct gpu *gpu, struct node_state *state, size_t kernels) {
    pthread_mutex_lock(&gpu->vendor_lock);
    reel_status status = load_locked(gpu);
    pthread_mutex_unlock(&gpu->vendor_lock);
    TRY(status);
    TRY(RESERVE(state->nodes, kernels));
    return (state->condition = rl_allocate(kernels, sizeof(union condition_job))) ? REEL_OK : REEL_OUT_OF_MEMORY;
}

static CUDA_KERNEL_NODE_PARAMS one_thread(CUfunction function, void **job) {
    return (CUDA_KERNEL_NODE_PARAMS){.func = function,
                                     .gridDimX = 1,
                                     .gridDimY = 1,
                                     .gridDimZ = 1,
                                     .blockDimX = 1,
                                     .blockDimY = 1,
                                     .blockDimZ = 1,
                                     .kernelParams = job};
}

/* Adds the kernel for the node's next job. */
static reel_status add_decider(const struct builder *builder, struct node_state *state, CUfunction function,
                               struct insertion_point *entry) {
    void *job = (union condition_job *)state->condition + state->nodes.count;
    CUDA_KERNEL_NODE_PARAMS parameters = one_thread(function, &job);
    TRY(rl_add_kernel_node(entry, &parameters, builder->plan->policy.early_start));
    state->nodes.items[state->nodes.count++] = entry->after[0];
    return REEL_OK;
}

/* The bodies of the conditionals in one lane run one after another, so they share their workspaces. */
static struct builder for_bodies_of(const struct builder *builder, size_t index) {
    struct builder inner = *builder;
    inner.line = rl_line_within(builder->line, builder->plan->nodes[index].lane);
    return inner;
}

/* Adds the conditional node for the op at `index`, with its body. `inside` is left behind that body. */
static reel_status add_conditional(const struct builder *builder, size_t index, CUgraphConditionalHandle handle,
                                   struct insertion_point *entry, struct insertion_point *inside) {
    CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    CUgraphNode node;
    parameters.conditional.handle = handle;
    parameters.conditional.type =
        builder->ops[index].kind == OP_WHILE ? CU_GRAPH_COND_TYPE_WHILE : CU_GRAPH_COND_TYPE_IF;
    parameters.conditional.size = 1;
    parameters.conditional.ctx = builder->executable->gpu->context;
    TRY(CU(GraphAddNode, &node, entry->graph, entry->after, NULL, entry->count, &parameters));
    rl_move_behind(entry, node, false);
    inside->graph = parameters.conditional.phGraph_out[0];
    return rl_add_body(builder, index + 1, rl_op_after(builder->ops, index), inside);
}

reel_status rl_add_switch(const struct builder *builder, size_t index, struct insertion_point *entry) {
    struct gpu *gpu = builder->executable->gpu;
    struct node_state *state = &builder->executable->states[index];
    const struct op *ops = builder->ops;
    size_t end = rl_op_after(ops, index), count = 0;
    for (size_t i = index + 1; i < end; i = rl_op_after(ops, i)) count++;
    size_t kernels = (count + CASES_FOR_A_KERNEL - 1) / CASES_FOR_A_KERNEL;
    TRY(prepare_state(gpu, state, kernels));
    union condition_job *jobs = state->condition;
    for (size_t i = index + 1, number = 0; i < end; i = rl_op_after(ops, i), number++) {
        struct decide_job *job = &jobs[number / CASES_FOR_A_KERNEL].decide;
        job->selector = ((const struct switch_op *)ops[index].bytes)->selector;
        job->cases[job->count].values = *(const struct case_op *)ops[i].bytes;
        TRY(CU(GraphConditionalHandleCreate, &job->cases[job->count++].handle, entry->graph, gpu->context, 0, 0));
    }
    for (size_t i = 0; i < kernels; i++) TRY(add_decider(builder, state, gpu->decide, entry));
    struct builder inner = for_bodies_of(builder, index);
    for (size_t i = index + 1, number = 0; i < end; i = rl_op_after(ops, i), number++) {
        struct insertion_point inside = {0};
        TRY(add_conditional(&inner, i,
                            jobs[number / CASES_FOR_A_KERNEL].decide.cases[number % CASES_FOR_A_KERNEL].handle, entry,
                            &inside));
    }
    return REEL_OK;
}

/* The executable frees it. */
static reel_status allocate(struct cuda_executable *executable, size_t size, void **out) {
    TRY(RESERVE(executable->allocations, executable->allocations.count + 1));
    TRY(rl_gpu_allocate(&executable->gpu->backend, size, 0, out));
    executable->allocations.items[executable->allocations.count++] = *out;
    executable->bytes += size;
    return REEL_OK;
}

reel_status rl_add_while(const struct builder *builder, size_t index, struct insertion_point *entry) {
    struct gpu *gpu = builder->executable->gpu;
    struct node_state *state = &builder->executable->states[index];
    const struct while_op *loop = builder->ops[index].bytes;
    struct repeat_job job = {.selector = loop->selector, .max_rounds = loop->max_rounds};
    struct insertion_point inside = {0};
    void *rounds;
    TRY(prepare_state(gpu, state, 2));
    TRY(allocate(builder->executable, sizeof *job.rounds, &rounds));
    TRY(CU(GraphConditionalHandleCreate, &job.handle, entry->graph, gpu->context, 0, 0));
    job.rounds = rounds;
    for (union condition_job *jobs = state->condition; job.step < 2; job.step++) jobs[job.step].repeat = job;
    TRY(add_decider(builder, state, gpu->repeat, entry));
    struct builder inner = for_bodies_of(builder, index);
    TRY(add_conditional(&inner, index, job.handle, entry, &inside));
    return add_decider(builder, state, gpu->repeat, &inside);
}

reel_status rl_patch_condition(struct cuda_executable *executable, struct node_state *state, const struct op *op) {
    for (size_t i = 0; i < state->nodes.count; i++) {
        union condition_job *job = (union condition_job *)state->condition + i;
        void *pointer = job;
        memcpy(job, op->bytes, op->byte_count); /* each job begins with its op's bytes */
        CUDA_KERNEL_NODE_PARAMS parameters =
            one_thread(op->kind == OP_WHILE ? executable->gpu->repeat : executable->gpu->decide, &pointer);
        TRY(CU(GraphExecKernelNodeSetParams, state->exec, state->nodes.items[i], &parameters));
    }
    return REEL_OK;
}
