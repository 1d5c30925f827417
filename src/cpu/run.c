/* Runs one launch of an executable. In a body with several lanes nothing but the plan's edges orders the nodes, as on
 * a GPU, so an edge that is missing shows. */
#include "cpu/executable.h"

struct graph_run {
    struct cpu_executable *executable;
    struct pool *crew;
    unsigned char *work;
    size_t work_bytes;
};

struct body {
    struct job job;
    const struct graph_run *launch;
};

static void run_body(const struct graph_run *launch, uint32_t first, uint32_t end, size_t worker);

static uint32_t read_selector(const uint32_t *selector) {
    return __atomic_load_n(selector, __ATOMIC_ACQUIRE);
}

static void run_switch(const struct graph_run *launch, uint32_t index, size_t worker) {
    const struct cpu_node *nodes = launch->executable->nodes;
    uint32_t value = read_selector(((const struct switch_op *)nodes[index].bytes)->selector);
    for (uint32_t i = index + 1; i < nodes[index].after; i = nodes[i].after) {
        const struct case_op *match = (const struct case_op *)nodes[i].bytes;
        if (match->low <= value && value <= match->high) run_body(launch, i + 1, nodes[i].after, worker);
    }
}

static void run_while(const struct graph_run *launch, uint32_t index, size_t worker) {
    const struct cpu_node *node = &launch->executable->nodes[index];
    const struct while_op *loop = (const struct while_op *)node->bytes;
    for (uint64_t round = 0; round < loop->max_rounds; round++) {
        if (rl_cpu_is_lost(launch->executable->device) || !read_selector(loop->selector)) return;
        run_body(launch, index + 1, node->after, worker);
    }
}

static void run_node(const struct graph_run *launch, uint32_t index, size_t worker) {
    struct cpu_device *device = launch->executable->device;
    const struct cpu_node *node = &launch->executable->nodes[index];
    if (rl_cpu_is_lost(device)) return;
    if (node->task.kind == OP_SWITCH) {
        run_switch(launch, index, worker);
    } else if (node->task.kind == OP_WHILE) {
        run_while(launch, index, worker);
    } else {
        void *work = node->task.work_bytes ? launch->work + worker * launch->work_bytes : NULL;
        rl_task_run(device, &node->task, node->bytes, work);
    }
}

/* Gives the first of the nodes that waited for this one last, and posts the others. */
static struct cpu_node *release_dependents(struct body *body, const struct cpu_node *node) {
    struct cpu_executable *executable = body->launch->executable;
    struct cpu_node *first = NULL;
    for (uint32_t i = 0; i < node->dependent_count; i++) {
        struct cpu_node *dependent = &executable->nodes[executable->dependents[node->first_dependent + i]];
        if (dependent->edge_count > 1) {
            if (atomic_fetch_sub_explicit(&dependent->waiting, 1, memory_order_acq_rel) > 1) continue;
            atomic_store_explicit(&dependent->waiting, dependent->edge_count, memory_order_relaxed);
        }
        if (first)
            rl_cpu_pool_post(body->launch->crew, &body->job, &dependent->ticket);
        else
            first = dependent;
    }
    return first;
}

static void run_chain(struct job *job, struct job_ticket *ticket, size_t worker) {
    struct body *body = (struct body *)job;
    for (struct cpu_node *node = (struct cpu_node *)ticket; node; node = release_dependents(body, node))
        run_node(body->launch, (uint32_t)(node - body->launch->executable->nodes), worker);
}

static void run_body(const struct graph_run *launch, uint32_t first, uint32_t end, size_t worker) {
    struct cpu_node *nodes = launch->executable->nodes;
    if (first == end) return;
    if (!nodes[first].branches) {
        for (uint32_t i = first; i < end; i = nodes[i].after) run_node(launch, i, worker);
        return;
    }
    struct body body = {{run_chain, 0}, launch};
    for (uint32_t i = nodes[first].after; i < end; i = nodes[i].after)
        if (nodes[i].edge_count == 0) rl_cpu_pool_post(launch->crew, &body.job, &nodes[i].ticket);
    run_chain(&body.job, &nodes[first].ticket, worker);
    rl_cpu_pool_finish(launch->crew, &body.job, worker);
}

void rl_cpu_executable_run(struct cpu_executable *executable, struct pool *crew, unsigned char *work,
                           size_t work_bytes) {
    run_body(&(struct graph_run){executable, crew, work, work_bytes}, 0, executable->count, 0);
}
