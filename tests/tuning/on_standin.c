/* Gives the stand-in the loop's kernel, the PTX interpreter for rewritten kernels, and a time for each plan. */
#include "on_standin.h"

#include "base/hash.h"
#include "interpreter/nodes.h"

static struct interpreter_region memory;
static plan_time *time_of;
static struct {
    uint64_t hash;
    size_t launches;
} plans[MOST_PLANS];
static size_t plan_count, latest;
static bool was_uploaded;

static bool is_rewritten(const struct CUgraphNode_st *node) {
    return node->kind == KERNEL_NODE && !strncmp(node->kernel.func->name, "tuned$", strlen("tuned$"));
}

/* ---- Kernels ---- */

/* A trial alternates between two plans, so a few parsed modules are enough. */
static struct interpreter_module *parse(const char *text) {
    static struct {
        char *text;
        struct interpreter_module *module;
    } parsed[4];
    static size_t count;
    for (size_t i = 0; i < COUNT_OF(parsed); i++)
        if (parsed[i].text && !strcmp(parsed[i].text, text)) return parsed[i].module;
    size_t oldest = count++ % COUNT_OF(parsed);
    free(parsed[oldest].text);
    if (parsed[oldest].module) interpreter_free(parsed[oldest].module);
    parsed[oldest].text = strdup(text);
    parsed[oldest].module = interpreter_load(text);
    CHECK_THAT(parsed[oldest].text && parsed[oldest].module, "%s", interpreter_error());
    return parsed[oldest].module;
}

static void check_access(void *unused, const struct interpreter_access *access) {
    (void)unused;
    CHECK_THAT(access->is_mapped, "a rewritten kernel touches memory outside the loop's rows");
}

static void interpret(const struct CUgraphNode_st *node) {
    CUfunction function = node->kernel.func;
    struct interpreter_launch launch = launch_of_node(node);
    launch.regions = &memory;
    launch.region_count = 1;
    launch.on_access = check_access;
    CHECK_THAT(interpreter_run(parse(function->module->text), &launch), "%s: %s", function->name, interpreter_error());
}

/* An early copy begins with the original's name and parameters. */
static bool run_kernel(const struct CUgraphNode_st *node) {
    if (is_rewritten(node)) {
        interpret(node);
        return true;
    }
    if (strncmp(node->kernel.func->name, "churn", strlen("churn")) != 0) return false;
    run_churn(*(uint32_t **)node->pointers[0], *(uint32_t **)node->pointers[1], *(uint32_t *)node->pointers[2]);
    return true;
}

/* ---- Times ---- */

/* Of its rewritten kernels and their edges, or 0 if it has none. */
static uint64_t hash_of(CUgraph graph) {
    uint64_t hash = 0;
    CUmodule module = NULL;
    for (CUgraphNode node = graph->first; node; node = node->next) {
        if (!is_rewritten(node)) continue;
        CUfunction function = node->kernel.func;
        size_t last = function->parameter_count - 1;
        if (function->module != module)
            hash = rl_mix_bytes(hash, function->module->text, strlen(function->module->text));
        module = function->module;
        hash = rl_mix_bytes(hash, node->arguments + function->offsets[last], function->sizes[last]);
        hash = rl_mix(rl_mix(hash, node->kernel.gridDimX), node->edge_count) | 1;
    }
    return hash;
}

static uint64_t launch_ns(const struct CUgraphExec_st *exec) {
    uint64_t hash = hash_of(exec->graph);
    was_uploaded = exec == standin->last_upload;
    for (latest = 0; latest < plan_count && plans[latest].hash != hash;) latest++;
    if (latest == plan_count) {
        CHECK_THAT(plan_count < MOST_PLANS, "the tuner has tried %d plans", MOST_PLANS);
        plans[plan_count].hash = hash;
        plans[plan_count++].launches = 0;
    }
    size_t launch = plans[latest].launches++;
    if (time_of) return time_of(latest, launch);
    return latest ? FASTER_NS : FIRST_NS;
}

void time_plans_by(plan_time *time) {
    time_of = time;
}

size_t plans_seen(void) {
    return plan_count;
}

size_t last_plan(void) {
    return latest;
}

bool last_plan_was_uploaded(void) {
    return was_uploaded;
}

void run_until_rewritten(struct loop *loop) {
    enum { LONGER_THAN_A_TRIAL = 40 };
    for (size_t in_a_row = 0; in_a_row < LONGER_THAN_A_TRIAL; in_a_row = latest ? in_a_row + 1 : 0)
        run_towards(loop, "a rewritten plan");
}

/* ---- For the loop ---- */

void use_driver(void) {
    use_standin();
    standin->run_kernel = run_kernel;
    standin->takes_rewritten = true;
    standin->launch_ns = launch_ns;
}

void note_rows(reel_buffer rows) {
    memory = (struct interpreter_region){(uintptr_t)address_of(rows), rows.size, address_of(rows)};
    time_of = NULL;
    plan_count = 1;
    plans[0].launches = latest = 0;
}
