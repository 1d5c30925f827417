/* The work of a tuning thread. It holds the GPU's code lock only while it reads kernels, never while it assembles. */
#include "cuda/tuning/job.h"

#include "cuda/assemble.h"
#include "cuda/memory.h"
#include "cuda/tuning/threads.h"

/* ---- One candidate ---- */

static reel_status rewrite(struct tuning_job *job, const struct recipe *recipe) {
    const struct op *ops = job->ops.first.ops.items;
    const struct ptx_member **members;
    TRY(NEW(members, job->conflicts.count));
    for (size_t i = 0; i < job->conflicts.count; i++) {
        const struct cuda_member *member = rl_may_rewrite(&ops[i]) ? rl_member_of(&job->members, &ops[i]) : NULL;
        if (member && !member->base.declined) members[i] = &member->base;
    }
    struct rewrite_input input = {ops,
                                  &job->conflicts,
                                  job->given.count ? &job->given : NULL,
                                  &job->gpu->backend.traits,
                                  {job->gpu, rl_gpu_find_allocation},
                                  members,
                                  job->ops.histories,
                                  job->ops.changed_bytes};
    reel_status status = rl_rewrite(&input, recipe, &job->rewriting);
    free((void *)members);
    return status;
}

/* The text of each of a candidate's kernels. Each is a module of its own, so the cache has those of earlier ones. */
struct kernel_texts {
    char *items[MOST_GROUP_KERNELS];
    size_t count;
};

static struct digest digest_of(const struct rewriting *rewriting, const struct kernel_texts *texts) {
    struct digester digester;
    rl_digest_begin(&digester);
    for (size_t i = 0; i < texts->count; i++) rl_digest_add_text(&digester, texts->items[i]);
    for (const struct rewritten_node *node = rewriting->nodes.items;
         node < rewriting->nodes.items + rewriting->nodes.count; node++) {
        rl_digest_add(&digester, (uint32_t[]){node->op, node->group}, 2 * sizeof(uint32_t));
        rl_digest_add(&digester, node->prefetches, sizeof node->prefetches);
    }
    return rl_digest_end(&digester);
}

/* Gives no texts if the recipe changes nothing, or asks for too much. */
static reel_status write_candidate(struct tuning_job *job, struct kernel_texts *out) {
    uint32_t forced = job->gpu->forced_rewrites;
    struct recipe recipe = forced ? rl_forced_recipe(forced) : rl_search_recipe(&job->search);
    recipe.merges &= job->may_merge;
    reel_status status = rewrite(job, &recipe);
    if (status == REEL_UNSUPPORTED) return REEL_OK;
    TRY(status);
    for (; out->count < job->rewriting.groups.count; out->count++)
        TRY(rl_ptx_write_group(&job->rewriting.groups.items[out->count], &out->items[out->count]));
    return REEL_OK;
}

static void free_cubins(struct tuning_job *job) {
    while (job->cubins.count) free(job->cubins.items[--job->cubins.count].bytes);
}

/* Leaves no cubins if the assembler refuses one. */
static reel_status assemble(struct tuning_job *job, const struct kernel_texts *texts) {
    TRY(RESERVE(job->cubins, texts->count));
    job->cubins.count = texts->count;
    TRY(rl_assemble_all(job->gpu, texts->items, texts->count, &job->is_abandoned, job->cubins.items));
    for (size_t i = 0; i < texts->count; i++) {
        if (job->cubins.items[i].bytes) continue;
        free_cubins(job);
        job->search.has_gaps = true;
        return job->gpu->forced_rewrites ? FAIL(REEL_UNSUPPORTED, "the assembler refused a rewritten kernel") : REEL_OK;
    }
    return REEL_OK;
}

static bool begin_reading(struct tuning_job *job) {
    job->is_stale = job->is_abandoned || !rl_begin_reading_code(job->gpu, job->code_epoch);
    return !job->is_stale;
}

static reel_status prepare_next(struct tuning_job *job) {
    struct kernel_texts texts = {0};
    if (!begin_reading(job)) return REEL_OK;
    reel_status status = write_candidate(job, &texts);
    rl_end_reading_code(job->gpu);
    job->digest = digest_of(&job->rewriting, &texts);
    if (status == REEL_OK && texts.count && !rl_search_has_tried(&job->search, &job->digest))
        status = assemble(job, &texts);
    while (texts.count) free(texts.items[--texts.count]);
    return status;
}

static reel_status prepare(struct tuning_job *job) {
    if (!begin_reading(job)) return REEL_OK;
    reel_status status = rl_read_members(&job->members, job->ops.first.ops.items, job->conflicts.count);
    rl_end_reading_code(job->gpu);
    TRY(status);
    TRY(rl_prove_members(&job->members, job->gpu, &job->is_abandoned));
    while (!rl_search_is_over(&job->search)) {
        TRY(prepare_next(job));
        if (job->is_stale || job->cubins.count || job->gpu->forced_rewrites) return REEL_OK;
        rl_rewriting_free(&job->rewriting);
        rl_search_skip(&job->search);
    }
    return REEL_OK;
}

/* ---- Starting and ending ---- */

void rl_job_clear(struct tuning_job *job) {
    rl_rewriting_free(&job->rewriting);
    free_cubins(job);
}

static void drop(struct tuning_job *job) {
    if (--job->references) return;
    rl_job_clear(job);
    free(job->cubins.items);
    rl_members_free(&job->members);
    rl_conflicts_free(&job->conflicts);
    rl_conflicts_free(&job->given);
    free(job);
}

void rl_job_abandon(struct tuning_job *job) {
    job->is_abandoned = true;
    drop(job);
}

static void run(void *user) {
    struct tuning_job *job = user;
    job->status = prepare(job);
}

static void end(void *user) {
    struct tuning_job *job = user;
    rl_watch_free(&job->ops);
    job->is_running = false;
    drop(job);
}

static reel_status copy_order(const struct conflicts *from, struct conflicts *out) {
    out->count = from->count;
    TRY(NEW(out->before, from->count));
    memcpy(out->before, from->before, from->count * sizeof *out->before);
    for (size_t i = 0; i < from->edges.count; i++) TRY(PUSH(out->edges, from->edges.items[i]));
    return REEL_OK;
}

reel_status rl_job_create(struct gpu *gpu, const struct op *ops, const struct schedule *schedule,
                          struct tuning_job **out) {
    struct tuning_job *job;
    TRY(NEW(job, 1));
    job->gpu = gpu;
    job->references = 1;
    job->may_merge = schedule->planning.policy.lanes > 1;
    reel_status status = rl_find_order_to_keep(ops, schedule, &job->conflicts);
    if (status == REEL_OK && schedule->planning.given) status = copy_order(schedule->planning.given, &job->given);
    if (status == REEL_OK)
        *out = job;
    else
        drop(job);
    return status;
}

reel_status rl_job_start(struct tuning_job *job, const struct op_watch *watch, const struct op *ops,
                         bool *out_has_begun) {
    reel_status status = rl_watch_copy(watch, ops, &job->ops);
    rl_job_clear(job);
    job->code_epoch = job->gpu->code_epoch;
    job->references++;
    job->is_running = true;
    bool is_forced = job->gpu->forced_rewrites;
    if (status == REEL_OK && is_forced) run(job);
    *out_has_begun =
        status == REEL_OK &&
        (is_forced || rl_start_tuning_thread((struct tuning_thread){job->gpu, &job->is_abandoned, run, end, job}));
    if (is_forced || !*out_has_begun) end(job);
    return status;
}
