/* Scenarios in which a kernel that polls stands beside a line and a memset behind it, and sees their order. */
#include "rig.h"

#include <dlfcn.h>
#include <string.h>

enum { LAUNCHES = 200, ALL_STEPS = (1 << STEPS) - 1 };

static const char POLL_PTX[] = ".version 7.8\n.target sm_90\n.address_size 64\n"
                               ".visible .entry poll(.param .u64 in, .param .u64 out, .param .u32 amount)\n{\n"
                               ".reg .b64 %in;\n.reg .b32 %a;\n.reg .pred %p;\nld.param.u64 %in, [in];\n"
                               "AGAIN:\nld.volatile.global.u32 %a, [%in];\nsetp.eq.u32 %p, %a, 0;\n@%p bra AGAIN;\n"
                               "ret;\n}\n";

static struct {
    struct line line;
    struct step watcher;
    CUmodule module;
    uint32_t *flag, steps_run; /* a bit for each */
    int sights_out_of_order;
    bool (*run_other)(const struct CUgraphNode_st *node);
} watch;

/* A step's amount is its number. */
static bool run_watching(const struct CUgraphNode_st *node) {
    uint32_t amount, done = watch.steps_run;
    memcpy(&amount, node->pointers[2], sizeof amount);
    if (strstr(node->kernel.func->name, "blend") && amount < STEPS) watch.steps_run |= 1U << amount;
    if (!strstr(node->kernel.func->name, "poll")) return watch.run_other(node);
    watch.sights_out_of_order += (done & (done + 1)) || (*watch.flag && done != ALL_STEPS);
    return true;
}

static bool run_kernel(const struct CUgraphNode_st *node) {
    const char *name = node->kernel.func->name;
    return strstr(name, "blend") || strstr(name, "poll") ? run_watching(node) : watch.run_other(node);
}

static void begin_watching(const char *function, bool is_cooperative) {
    struct standin *settings = dlsym(RTLD_DEFAULT, "standin");
    CUgraphNodeParams parameters = {CU_GRAPH_NODE_TYPE_KERNEL, .reserved1 = {0}};
    CUgraphNode fill;
    watch.run_other = settings->run_kernel;
    settings->run_kernel = run_kernel;
    MUST(cu.ModuleLoadData(&watch.module, POLL_PTX));
    plan_line(&watch.line, kernels);
    watch.flag = new_word(0);
    watch.watcher = (struct step){function_named(strcmp(function, "poll") ? kernels : watch.module, function),
                                  new_word(0),
                                  new_word(0),
                                  .amount = STEPS,
                                  .blocks = 1,
                                  .threads = 1};
    CUgraph graph = capture(watch.line.steps, STEPS);
    parameters.kernel = parameters_of(&watch.watcher);
    MUST(cu.GraphAddNode(&watch.watcher.node, graph, NULL, NULL, 0, &parameters));
    MUST(cu.GraphKernelNodeSetAttribute(watch.watcher.node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                        &(CUlaunchAttributeValue){.cooperative = is_cooperative}));
    MUST(cu.GraphAddMemsetNode(&fill, graph, &watch.line.steps[STEPS - 1].node, 1,
                               &(CUDA_MEMSET_NODE_PARAMS){(uintptr_t)watch.flag, 0, 1, 4, 1, 1}, context));
    instantiate(&watch.line, graph, 0);
}

static void give_watcher(CUmodule module, const char *function) {
    launch_and_print(&watch.line, "before a patch");
    watch.watcher.function = function_named(module, function);
    MUST(try_patch(&watch.line, watch.watcher));
}

static void end_watching(void) {
    for (int i = 0; i < LAUNCHES; i++) {
        MUST(cu.StreamSynchronize(stream));
        *watch.flag = watch.steps_run = 0;
        watch.sights_out_of_order *= i > 0;
        launch_on(&watch.line, stream);
    }
    MUST(cu.StreamSynchronize(stream));
    printf("%s: %d sights out of order\n", scenario, watch.sights_out_of_order);
    end_line(&watch.line);
    MUST(cu.MemFree((uintptr_t)watch.flag));
    MUST(cu.MemFree((uintptr_t)watch.watcher.in));
    MUST(cu.MemFree((uintptr_t)watch.watcher.out));
    MUST(cu.ModuleUnload(watch.module));
    ((struct standin *)dlsym(RTLD_DEFAULT, "standin"))->run_kernel = watch.run_other;
}

void a_kernel_that_polls(void) {
    begin_watching("poll", false);
    end_watching();
}

void a_kernel_that_comes_to_poll(void) {
    begin_watching("blend", false);
    give_watcher(kernels, "twist");
    give_watcher(watch.module, "poll");
    end_watching();
    begin_watching("blend", true);
    give_watcher(watch.module, "poll");
    end_watching();
}
