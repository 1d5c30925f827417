/* Forked streams and programmatic dependent launch, with the kernels of early.cu. A form's graph has the nodes and
 * edges that capturing such streams would give, but is built node by node, so that the process uses no more streams. */
#include "bare/player.h"
#include "expert/parameters.h"
#include "forks.h"

#include <math.h>
#include <stdio.h>

enum { FIRST_CHIP = 90, NAME_BYTES = 128 };

static const struct layout {
    const char *name;
    bool forked, early_across_lanes;
} LAYOUTS[] = {{"one stream", false, false}, {"forked", true, true}, {"forked with plain joins", true, false}};

/* The largest grids that trigger at once, and after their wait, in blocks for each multiprocessor. */
static const struct policy {
    const char *name;
    double at_once, after_wait;
} POLICIES[] = {{"trigger at once", INFINITY, INFINITY},
                {"trigger after the wait", 0, INFINITY},
                {"trigger by grid size", 0.125, 3},
                {"trigger at the end", 0, 0}};

struct form {
    const struct layout *layout;
    const struct policy *policy; /* NULL for the unmodified kernels and ordinary edges */
    bool in_registers;           /* which of the two GEMV kernels */
};

struct expert {
    struct variant variant;
    reel_module module;
    const struct predecessors *in_line, *forked;
    struct form forms[MOST_FORMS];
    size_t count;
};
_Static_assert(COUNT(LAYOUTS) * COUNT(POLICIES) * 2 + 2 <= MOST_FORMS, "room for every form");

static int trigger_of(const struct policy *policy, const struct op *op, const struct machine *machine) {
    double blocks = (double)op->size / machine->info.multiprocessors;
    if (blocks <= policy->at_once) return TRIGGER_AT_ONCE;
    return blocks <= policy->after_wait ? TRIGGER_AFTER_WAIT : TRIGGER_AT_END;
}

static CUgraphNode add_node(const struct expert *expert, const struct form *form, size_t index) {
    const struct player *player = expert->variant.state;
    const struct op *op = &player->workload->ops[index];
    struct parameters parameters = {0};
    CUDA_KERNEL_NODE_PARAMS kernel = describe_node(player, index, &parameters);
    int trigger = 0;
    void *with_trigger[1 + MOST_ARGUMENTS] = {&trigger};
    if (form->policy) {
        bool in_registers = form->in_registers && op->kernel == KERNEL_gemv;
        trigger = trigger_of(form->policy, op, expert->variant.stage->machine);
        for (size_t i = 0; i < MOST_ARGUMENTS; i++) with_trigger[1 + i] = parameters.pointers[i];
        kernel.func = function_named(expert->module, in_registers ? "gemv_in_registers" : KERNEL_NAMES[op->kernel]);
        kernel.kernelParams = with_trigger;
    }
    CUgraphNode node;
    DRIVER(cuGraphAddKernelNode, &node, player->graph, NULL, 0, &kernel);
    return node;
}

static const char *name_of(const struct form *form) {
    char *name = allocate(NAME_BYTES);
    snprintf(name, NAME_BYTES, "%s, %s%s", form->layout->name, form->policy ? form->policy->name : "plain kernels",
             form->in_registers ? ", long rows in registers" : "");
    return name;
}

static struct variant build(void *state, size_t index) {
    const struct expert *expert = state;
    const struct form *form = &expert->forms[index];
    struct variant variant = expert->variant;
    struct player *player = variant.state;
    CUgraphNode *nodes = allocate(player->workload->count * sizeof *nodes);
    drop_with_attempt(player);
    DRIVER(cuGraphCreate, &player->graph, 0);
    for (size_t op = 0; op < player->workload->count; op++) {
        const struct predecessors *before = &(form->layout->forked ? expert->forked : expert->in_line)[op];
        CUgraphEdgeData edge = {0};
        if (form->policy && (form->layout->early_across_lanes || !before->crosses_lanes))
            edge = (CUgraphEdgeData){.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                     .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
        nodes[op] = add_node(expert, form, op);
        for (size_t i = 0; i < before->count; i++)
            DRIVER(cuGraphAddDependencies_v2, player->graph, &nodes[before->ops[i]], &nodes[op], &edge, 1);
    }
    instantiate(player, player->graph);
    wait_for_player(&variant);
    variant.name = name_of(form);
    return variant;
}

/* Leaves out the forms that would be the same graph as another. */
static void list_forms(struct expert *expert, const struct workload *workload) {
    bool forks = false, joins = false, multiplies = false;
    for (size_t op = 0; op < workload->count; op++) {
        forks |= workload->ops[op].lane != 0;
        joins |= expert->forked[op].crosses_lanes;
        multiplies |= workload->ops[op].kernel == KERNEL_gemv;
    }
    for (const struct layout *layout = LAYOUTS; layout < LAYOUTS + COUNT(LAYOUTS); layout++) {
        bool plain_joins = layout->forked && !layout->early_across_lanes;
        if ((layout->forked && !forks) || (plain_joins && !joins)) continue;
        if (!plain_joins) expert->forms[expert->count++] = (struct form){layout, NULL, false};
        for (const struct policy *policy = POLICIES; policy < POLICIES + COUNT(POLICIES); policy++) {
            expert->forms[expert->count++] = (struct form){layout, policy, false};
            if (multiplies) expert->forms[expert->count++] = (struct form){layout, policy, true};
        }
    }
}

struct forms early_start_forms(struct stage *stage) {
    if (stage->machine->info.compute_capability < FIRST_CHIP) return (struct forms){0};
    struct expert *expert = allocate(sizeof *expert);
    expert->module = open_kernels(stage->machine, REEL_SOURCE_DIR "/bench/expert/early.cu");
    expert->variant = new_workload_player(stage, "an expert's graph", run_graph);
    expert->in_line = find_predecessors(stage->workload, false);
    expert->forked = find_predecessors(stage->workload, true);
    list_forms(expert, stage->workload);
    return (struct forms){expert->count, build, expert};
}
