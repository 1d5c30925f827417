/* Loads, builds, patches and frees a candidate. */
#include "cuda/tuning/candidate.h"

#include "cuda/memory.h"

struct group_kernel {
    struct cuda_kernel own;
    struct parameter table;
    struct program *module;
};

static const uint64_t *variables_of(const struct ptx_member *member) {
    return ((const struct cuda_member *)member)->addresses;
}

/* A group's kernel is written with the wait and the trigger, so it needs no separate early copy. */
static reel_status load_kernel(struct gpu *gpu, struct candidate *candidate, size_t index, struct blob cubin) {
    const struct ptx_group *group = &candidate->rewriting.groups.items[index];
    struct group_kernel *kernel = &candidate->group_kernels[index];
    struct kernel *base = &kernel->own.base;
    TRY(rl_gpu_load_variant(gpu, cubin.bytes, &kernel->module));
    candidate->bytes += cubin.size;
    kernel->table = (struct parameter){0, rl_group_rows_at(group, group->kind_count), VALUE_ANY};
    *base = (struct kernel){PTX_GROUP_NAME, "rewritten", &kernel->table, 1, .parameter_bytes = kernel->table.size};
    TRY(CU(ModuleGetFunction, &kernel->own.plain, rl_gpu_module_of(kernel->module), PTX_GROUP_NAME));
    kernel->own.early = kernel->own.plain;
    candidate->kernels[index] = base;
    return rl_kernel_prepare(gpu, kernel->own.plain, &base->static_shared_bytes, &base->early_block_threads);
}

static reel_status build(const struct graph_owner *owner, struct candidate *candidate, const struct blob *cubins,
                         const struct tuned_launch *launch) {
    const struct rewriting *rewriting = &candidate->rewriting;
    size_t bytes = 0;
    TRY(rl_index_set_create(rewriting->op_count, &candidate->changed_ops));
    TRY(rl_index_set_create(rewriting->nodes.count, &candidate->changed_nodes));
    TRY(NEW(candidate->group_kernels, rewriting->groups.count));
    TRY(NEW(candidate->kernels, rewriting->groups.count));
    for (size_t i = 0; i < rewriting->groups.count; i++) TRY(load_kernel(owner->gpu, candidate, i, cubins[i]));
    TRY(rl_lower(rewriting, launch->ops, launch->schedule, &(struct group_kernels){candidate->kernels, variables_of},
                 &candidate->lowered));
    TRY(owner->calls->build(owner->self, rewriting, &candidate->lowered, &candidate->built, &bytes));
    candidate->bytes += bytes + candidate->lowered.recording.bytes;
    return REEL_OK;
}

reel_status rl_candidate_create(const struct graph_owner *owner, struct tuning_job *job,
                                const struct tuned_launch *launch, struct candidate **out) {
    struct candidate *candidate;
    TRY(NEW(candidate, 1));
    candidate->rewriting = job->rewriting;
    job->rewriting = (struct rewriting){0};
    reel_status status = build(owner, candidate, job->cubins.items, launch);
    rl_job_clear(job);
    if (status == REEL_OK)
        *out = candidate;
    else
        rl_candidate_destroy(owner, candidate);
    return status;
}

void rl_candidate_destroy(const struct graph_owner *owner, struct candidate *candidate) {
    if (candidate->built) owner->calls->destroy(candidate->built);
    for (size_t i = 0; candidate->group_kernels && i < candidate->rewriting.groups.count; i++)
        if (candidate->group_kernels[i].module)
            (void)rl_gpu_unload(&owner->gpu->backend, candidate->group_kernels[i].module);
    rl_lowered_free(&candidate->lowered);
    rl_rewriting_free(&candidate->rewriting);
    rl_index_set_free(&candidate->changed_ops);
    rl_index_set_free(&candidate->changed_nodes);
    free(candidate->group_kernels);
    free((void *)candidate->kernels);
    free(candidate);
}

bool rl_candidate_holds(const struct graph_owner *owner, struct candidate *candidate, const struct op *ops,
                        struct op_watch *watch) {
    struct index_set *changed = &candidate->changed_ops;
    if (!rl_rewriting_holds(&candidate->rewriting, ops, changed->items, changed->count,
                            &(struct allocation_finder){owner->gpu, rl_gpu_find_allocation}, watch->histories))
        return false;
    for (; changed->count; rl_index_set_pop(changed))
        rl_index_set_add(&candidate->changed_nodes,
                         candidate->rewriting.placements[changed->items[changed->count - 1]].node);
    return true;
}

reel_status rl_candidate_patch(const struct graph_owner *owner, struct candidate *candidate, const struct op *ops) {
    const struct traits *traits = &owner->gpu->backend.traits;
    struct plan *plan = &candidate->lowered.plan;
    for (struct index_set *changed = &candidate->changed_nodes; changed->count; rl_index_set_pop(changed)) {
        uint32_t node = changed->items[changed->count - 1];
        struct op *op = &candidate->lowered.recording.ops.items[node];
        rl_lower_again(&candidate->rewriting, ops, traits, &(struct group_kernels){candidate->kernels, variables_of},
                       node, op);
        if (!rl_plan_refit(plan, traits, node, op))
            return FAIL(REEL_UNSUPPORTED, "a block has outgrown its early copy");
        TRY(owner->calls->patch(owner->self, candidate->built, node, op, &plan->nodes[node]));
    }
    return REEL_OK;
}
